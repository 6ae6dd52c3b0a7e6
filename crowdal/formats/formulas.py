"""Keeps text that starts like a formula from being run by a spreadsheet, reversibly.

Such a cell gains a leading apostrophe. So does one that only looks escaped already, which is what
makes the escape exact to undo.
"""

import re

_NUMBER_OR_SIGNS = r"(?:[+-][\d.,]+(?:[eE][+-]?\d+)?%?|[+-]+)\Z"
_FORMULA = re.compile(rf"'*\s*(?!{_NUMBER_OR_SIGNS})[=+\-@]")
_ESCAPE_ANYWHERE = re.compile(r"'\s*[=+\-@]")


def escape(cell: str) -> str:
    return "'" + cell if _FORMULA.match(cell) else cell


def unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def may_hold_escapes(text: str) -> bool:
    """One scan of a whole file, which spares most files a look at every cell."""
    return _ESCAPE_ANYWHERE.search(text) is not None
