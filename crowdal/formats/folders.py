"""A folder of images or audio as a table of items."""

import logging
import os
from pathlib import Path

from crowdal.errors import InputError
from crowdal.formats.media import kind_by_suffix
from crowdal.formats.names import listed
from crowdal.formats.table import Table
from crowdal.formats.text import check_cells

log = logging.getLogger(__name__)


def table_from_folder(folder: Path) -> Table:
    """One row per file, in order of its path from the folder, which is also its id."""
    kinds = {path: kind_by_suffix(path) for path in sorted(_visible_files(folder))}
    paths = [path for path, kind in kinds.items() if kind]
    if not paths:
        raise InputError(
            f"{folder} has no images or audio (such as .png, .jpg, .mp3 or .wav); "
            "for other items, name a CSV or JSON Lines file."
        )
    if others := [path for path, kind in kinds.items() if not kind]:
        log.warning("%s: left out what is not an image or audio: %s.", folder, listed(others, 3))
    check_cells(paths, "a file name", lambda row: f"{folder}, {paths[row]!a}")
    columns = {"item": paths}
    for kind in sorted(filter(None, set(kinds.values()))):
        columns[kind] = [path if kinds[path] == kind else "" for path in paths]
    return Table(str(folder), columns, lambda row: str(folder / paths[row]))


def _visible_files(folder: Path) -> list[str]:
    paths = []
    for parent, folders, files in os.walk(folder, onerror=_refuse):
        folders[:] = filter(_is_visible, folders)
        inside = Path(parent).relative_to(folder)
        paths += [(inside / file).as_posix() for file in filter(_is_visible, files)]
    return paths


def _is_visible(name: str) -> bool:
    return not name.startswith(".") and name not in ("__MACOSX", "Thumbs.db", "desktop.ini")


def _refuse(error: OSError) -> None:
    raise InputError(f"{error.filename} cannot be read: {error.strerror}.")
