"""Items to label, from a file, a folder or a frame."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from crowdal.arrays import Content
from crowdal.errors import InputError
from crowdal.formats.checks import clean_labels, first_repeat, read_ids
from crowdal.formats.folders import table_from_folder
from crowdal.formats.frames import table_from_frame
from crowdal.formats.media import Media, MediaKind, column_kind, load_media
from crowdal.formats.names import CONTENT_NAMES, listed, shown
from crowdal.formats.table import Table, read_table

__all__ = ["Items", "Media", "choose_columns", "read_items"]


@dataclass(frozen=True)
class Items:
    ids: list[str] | None  # None when there is no `item` column
    columns: dict[str, list[str]]  # content only: neither ids nor gold
    gold: list[str] | None  # "" where the truth is not known
    where: Callable[[int], str]
    folder: Path  # where relative media paths start

    def __len__(self) -> int:
        return len(self.ids or next(iter(self.columns.values())))

    def default_shown(self) -> list[str]:
        """The columns named text, image or audio, else the only one, else none."""
        if len(self.columns) == 1:
            return list(self.columns)
        return [name for name in self.columns if name in CONTENT_NAMES]

    def feature_columns(
        self, features: str | Sequence[str] | None = None, show: str | Sequence[str] | None = None
    ) -> list[str]:
        """What a model learns from: the columns asked for, else the shown ones, else all."""
        spec = show if features is None else features
        if spec is not None:
            return choose_columns(spec, self.columns)
        return self.default_shown() or list(self.columns)

    def media_kinds(self, names: Iterable[str]) -> dict[str, MediaKind]:
        """Those of the named columns that hold images or audio."""
        return {name: kind for name in names if (kind := column_kind(name, self.columns[name]))}

    def media(self, column: str) -> Iterator[Media | None]:
        """A media column's files in row order; None for an empty cell."""
        kind = self.media_kinds([column])[column]
        return load_media(self.columns[column], kind, self.folder, self.where)

    def content(self, names: Sequence[str]) -> Content:
        """The named columns for a model: text as typed, and media as bytes (b"" for a gap)."""
        content: dict[str, Sequence[str | bytes]] = {name: self.columns[name] for name in names}
        for name in self.media_kinds(names):
            content[name] = [media.data if media else b"" for media in self.media(name)]
        return content


def read_items(source: Any, gold_column: str | None = None) -> Items:
    table, folder = _open(source)
    ids = _read_unique_ids(table) if "item" in table.columns else None
    gold_name = _gold_name(table, gold_column)
    gold = clean_labels(table.coded(gold_name), table.where).values() if gold_name else None
    content = {
        name: cells
        for name, cells in table.columns.items()
        if name not in ("item", "gold", gold_name)
    }
    if ids is None and not content:
        raise InputError(f"{table.name} has only gold labels; add a column such as 'text'.")
    return Items(ids, content, gold, table.where, folder)


def choose_columns(spec: str | Sequence[str], available: Iterable[str]) -> list[str]:
    """The columns that a comma list of names and globs picks, in the list's order."""
    names = list(available)
    if isinstance(spec, str):
        spec = [spec] if spec in names else spec.split(",")
    patterns = [pattern.strip() for pattern in spec if pattern.strip()]
    if patterns == ["none"]:
        return []
    chosen = []
    for pattern in patterns:
        matches = _matching(pattern, names)
        if not matches:
            available_names = f"choose from {listed(names)}" if names else "there are none"
            raise InputError(f"No content column matches {shown(pattern)}; {available_names}.")
        chosen += matches
    return list(dict.fromkeys(chosen))


def _matching(pattern: str, names: list[str]) -> list[str]:
    """A name as typed wins over a glob, and a match in the same case over one in another."""
    if pattern in names:
        return [pattern]
    return [name for name in names if fnmatchcase(name, pattern)] or [
        name for name in names if fnmatchcase(name.casefold(), pattern.casefold())
    ]


def _open(source: Any) -> tuple[Table, Path]:
    if not isinstance(source, str | os.PathLike):
        return table_from_frame(source), Path()
    path = Path(source)
    return (table_from_folder(path), path) if path.is_dir() else (read_table(path), path.parent)


def _read_unique_ids(table: Table) -> list[str]:
    ids = read_ids(table, "item")
    if repeat := first_repeat(ids):
        row, earlier = repeat
        raise InputError(
            f"{table.where(row)}: duplicate item id {shown(ids.names[ids.codes[row]])} "
            f"(also at {table.where(earlier)}); give each item its own."
        )
    return ids.names


def _gold_name(table: Table, wanted: str | None) -> str | None:
    if wanted is None:
        return "gold" if "gold" in table.columns else None
    matches = _matching(wanted.strip(), table.names)
    if len(matches) != 1:
        raise InputError(
            f"{table.name} has no gold column {shown(wanted)}; "
            f"its columns are {listed(table.names)}."
        )
    return matches[0]
