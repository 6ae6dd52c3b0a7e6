"""Accuracy over time, read off the belief about each run's level of skill. NumPy only."""

from dataclasses import dataclass

import numpy as np

from crowdal.arrays import Floats, Ints


@dataclass(frozen=True)
class Trajectory:
    """Accuracy on a random item, smoothed over time, with its 90% interval. One entry a point."""

    annotator: Ints
    # How many answers they had given by then.
    answers: Ints
    # When the last of those was given; its row number if the answers have no times.
    time: Floats
    accuracy: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class History:
    """One entry per run of answers, sorted by annotator and then time."""

    annotator: Ints
    answers: Ints
    time: Floats
    # (runs, levels)
    belief: Floats
    # (annotators, levels): what each level means for each annotator.
    accuracy: Floats

    @classmethod
    def empty(cls) -> "History":
        nobody = np.empty(0, np.int64)
        return cls(nobody, nobody, np.empty(0), np.empty((0, 2)), np.empty((0, 2)))

    def of(self, annotator: int | None) -> Trajectory:
        runs = slice(None)
        if annotator is not None:
            runs = slice(*np.searchsorted(self.annotator, [annotator, annotator + 1]))
        who = self.annotator[runs]
        summary = summarize(self.belief[runs], self.accuracy[who])
        return Trajectory(who, self.answers[runs], self.time[runs], *summary)


def summarize(belief: Floats, accuracy: Floats) -> tuple[Floats, Floats, Floats]:
    """The mean and the 90% interval by row. A level covers the range that is nearest to it."""
    rising = np.argsort(accuracy, axis=1)
    belief, accuracy = (np.take_along_axis(table, rising, 1) for table in (belief, accuracy))
    middles = (accuracy[:, 1:] + accuracy[:, :-1]) / 2
    # The top level stands for everyone above it too.
    ceiling = np.minimum(2 * accuracy[:, -1:] - accuracy[:, -2:-1], 1)
    edges = np.hstack([accuracy[:, :1], middles, ceiling])
    below = np.cumsum(belief, axis=1) - belief
    mean = (belief * accuracy).sum(axis=1)

    def quantile(share: float) -> Floats:
        covered = np.clip((share - below) / np.maximum(belief, 1e-12), 0, 1)
        value: Floats = edges[:, 0] + (covered * np.diff(edges)).sum(axis=1)
        return value

    return mean, np.minimum(quantile(0.05), mean), np.maximum(quantile(0.95), mean)
