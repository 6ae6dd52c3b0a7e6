"""Printing results."""

import json
from collections.abc import Sequence
from typing import Any

import click


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2, allow_nan=False))


def print_rows(rows: Sequence[Sequence[object]]) -> None:
    """Print rows in aligned columns."""
    cells = [[_one_line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())


def print_records(records: Sequence[dict[str, Any]], as_json: bool, if_none: str) -> None:
    """Print JSON, or a table of the fields that any record fills."""
    if as_json:
        print_json(records)
    elif records:
        fields = [field for field in records[0] if any(_fills(row[field]) for row in records)]
        print_rows([fields, *([record[field] for field in fields] for record in records)])
    else:
        click.echo(if_none, err=True)


def _fills(value: object) -> bool:
    return value is not None and value is not False


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _one_line(cell: object) -> str:
    """Keep users' text from moving the cursor or sending the terminal commands."""
    text = ",".join(cell) if isinstance(cell, list) else "" if cell is None else str(cell)
    return "".join(character if character.isprintable() else " " for character in text)
