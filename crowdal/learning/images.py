"""Images as points: a thumbnail, the mix of colours, and the directions of edges."""

from collections.abc import Sequence
from io import BytesIO

import numpy as np
from PIL import Image, ImageOps

from crowdal.arrays import Floats

_SIDE = 32
_THUMBNAIL_CELLS = 8
_EDGE_CELLS = 4
_DIRECTIONS = 8
_COLOUR_LEVELS = 4
_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "AVIF")
# In a mixed table an image weighs as much as this many numeric columns, per description.
_VARIANCE = np.array([16.0, 4.0, 16.0])
_WIDTHS = [3 * _THUMBNAIL_CELLS**2, _COLOUR_LEVELS**3, _DIRECTIONS * _EDGE_CELLS**2]


class ImageEncoder:
    """Takes images as `describe_images` gives them. An unreadable one counts as the average."""

    is_tabular = False

    def fit_transform(self, described: Floats) -> Floats:
        self._mean = np.nanmean(described, axis=0)
        variances = np.add.reduceat(np.nanvar(described, axis=0), np.cumsum([0, *_WIDTHS[:-1]]))
        self._scale = np.repeat(np.sqrt(_VARIANCE / variances.clip(min=1e-6)), _WIDTHS)
        return self.transform(described)

    def transform(self, described: Floats) -> Floats:
        return np.asarray(np.nan_to_num(described - self._mean) * self._scale, np.float32)


def describe_images(cells: Sequence[str | bytes]) -> Floats:
    """A row per cell; all NaN where it holds no readable image, as for a sound."""
    described = np.full((len(cells), sum(_WIDTHS)), np.nan, np.float32)
    for row, cell in enumerate(cells):
        pixels = _decode(cell) if isinstance(cell, bytes) else None
        if pixels is not None:
            parts = (_pooled(pixels, _THUMBNAIL_CELLS), _colours(pixels), _edges(pixels))
            described[row] = np.concatenate(parts)
    return described


def _decode(data: bytes) -> Floats | None:
    """A small square of red, green and blue from 0 to 1, on white where it was transparent."""
    try:
        with Image.open(BytesIO(data), formats=_FORMATS) as image:
            image.draft("RGB", (2 * _SIDE, 2 * _SIDE))
            upright = ImageOps.exif_transpose(image).convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    small = np.asarray(upright.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR), np.float32) / 255
    colour, opacity = small[..., :3], small[..., 3:]
    return np.asarray(colour * opacity + 1 - opacity)


def _pooled(planes: Floats, cells: int) -> Floats:
    step = _SIDE // cells
    return np.asarray(planes.reshape(cells, step, cells, step, -1).mean(axis=(1, 3)).ravel())


def _colours(pixels: Floats) -> Floats:
    levels = (pixels * _COLOUR_LEVELS).astype(int).clip(max=_COLOUR_LEVELS - 1)
    bins = (levels @ _COLOUR_LEVELS ** np.arange(3)).ravel()
    return np.asarray(np.sqrt(np.bincount(bins, minlength=_COLOUR_LEVELS**3) / len(bins)))


def _edges(pixels: Floats) -> Floats:
    down, across = np.gradient(pixels.mean(axis=2))
    angles = np.linspace(0, 2 * np.pi, _DIRECTIONS, endpoint=False, dtype=np.float32)
    along = across[..., None] * np.cos(angles) + down[..., None] * np.sin(angles)
    # Keeps what points within 45 degrees of each direction.
    facing = (along - np.hypot(down, across)[..., None] * np.sqrt(0.5)).clip(min=0)
    strengths = _pooled(facing, _EDGE_CELLS)
    return np.asarray(np.sqrt(strengths / (strengths.sum() + 1e-6)))
