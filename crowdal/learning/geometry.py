"""Turns points into views in which a linear model can draw curved boundaries."""

from typing import Any, Self

import numpy as np
from scipy import linalg, sparse
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils import gen_batches

from crowdal.arrays import Floats
from crowdal.learning.view import View

# Fewer landmarks for a large pool keep its features near two kilobytes an item.
_LANDMARKS = (400, 1500)
_CELLS = 50_000_000
_POINTS_AT_ONCE = 5000
_NEIGHBOURS = 7
_GRAPH_WIDTH = 300
_SMOOTH_NOISE, _GRAPH_NOISE = 0.15, 0.3
# How fast a label fades along the graph; the smaller, the further it spreads.
_FADING = 0.02


class Geometry:
    """Two views, both through a random sample of landmark points.

    The *smooth* view is the Nystrom approximation of an RBF kernel. The *graph* view spreads
    labels along chains of near neighbours, so that unanswered items shape the boundary too.
    """

    def fit(self, points: Floats, rng: np.random.Generator) -> Self:
        count = int(np.clip(_CELLS // len(points), *_LANDMARKS))
        self._centre = points.mean(axis=0)
        drawn = rng.permutation(len(points))[:count]
        # Where nearly all points are the same, a sample could hold just one.
        different = (points != points[drawn[0]]).any(axis=1).argmax()
        self._landmarks = np.unique(points[[*drawn, different]], axis=0) - self._centre
        distances = euclidean_distances(self._landmarks, squared=True)
        self._gamma = 0.5 / float(distances.mean())
        self._whitening = _whitening(np.exp(-self._gamma * distances))
        self._graph_basis = _graph_basis(_links(distances))
        return self

    def transform(self, points: Floats) -> list[View]:
        smooth = np.empty((len(points), self._whitening.shape[1]), np.float32)
        links = []
        for batch in gen_batches(len(points), _POINTS_AT_ONCE):
            centred = points[batch] - self._centre
            distances = euclidean_distances(centred, self._landmarks, squared=True)
            smooth[batch] = np.exp(-self._gamma * distances) @ self._whitening
            links.append(_links(distances))
        identity = sparse.eye_array(smooth.shape[1], dtype=np.float32, format="csr")
        return [
            View(smooth, identity, _SMOOTH_NOISE),
            View(sparse.vstack(links, format="csr"), self._graph_basis, _GRAPH_NOISE),
        ]


def _whitening(kernel: Floats) -> Floats:
    """Maps kernel values against the landmarks to uncorrelated features, strongest first."""
    strengths, directions = linalg.eigh(kernel, driver="evd")
    kept = np.flatnonzero(strengths > 1e-3)[::-1]
    return np.asarray(directions[:, kept] / np.sqrt(strengths[kept]), np.float32)


def _links(distances: Floats) -> Any:
    """Each point's weights on its nearest landmarks; they sum to one."""
    count = min(_NEIGHBOURS + 1, distances.shape[1])
    nearest = np.argpartition(distances, count - 1, axis=1)[:, :count]
    near = np.take_along_axis(distances, nearest, axis=1)
    weights = np.exp(-near / near.mean(axis=1, keepdims=True).clip(min=1e-12))
    weights /= weights.sum(axis=1, keepdims=True)
    starts = np.arange(len(distances) + 1) * count
    return sparse.csr_array((weights.ravel(), nearest.ravel(), starts), shape=distances.shape)


def _graph_basis(links: Any) -> Floats:
    """Features of the landmarks whose inner product is a regularised Laplacian kernel."""
    adjacency = (links + links.T).toarray()
    scale = 1 / np.sqrt(adjacency.sum(axis=1))
    smoothness, modes = linalg.eigh(adjacency * scale * scale[:, None], driver="evd")
    roughness = (1 - smoothness[::-1][:_GRAPH_WIDTH]).clip(min=0)
    basis = modes[:, ::-1][:, :_GRAPH_WIDTH] * scale[:, None] / np.sqrt(_FADING + roughness)
    length = np.sqrt(np.square(links @ basis).sum(axis=1).mean())
    return np.ascontiguousarray(basis / length, np.float32)
