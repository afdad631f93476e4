"""A cell, whatever its type, as text."""

import datetime
import re

import attrs
import numpy as np

UNREADABLE = "=?"
"""How an `Unreadable` cell shows as text."""

YES = {"yes", "y", "x", "true", "1", "ja", "oui", "si", "sí", "✓", "✔", "☑"}
NO = {"no", "n", "false", "0", "nein", "non", "✗", "✘", "☐"}
_NOTHING = {"", "-", "--", "–", "—"} | {"none", "null", "nil"}
_NOTHING |= {"n/a", "#n/a", "na", "<na>", "nan", "nat"}


@attrs.frozen
class Unreadable:
    """A workbook's cell that has no value to read. It is harmless in a column without a role."""

    reason: str


def is_nothing(text: str) -> bool:
    """Whether a cell is meant to be empty. Nan, Nat and the like are also people's names."""
    return text.lower() in _NOTHING and text not in ("Nan", "Na", "Nat", "Nil")


def text_of(cell: object) -> str:
    """A cell as text. A whole number has no ".0", and a list is joined with semicolons."""
    if isinstance(cell, str):
        return cell.strip()
    if cell is None or isinstance(cell, Unreadable):
        return "" if cell is None else UNREADABLE
    if isinstance(cell, float | np.floating):
        return "" if cell != cell else str(cell).removesuffix(".0")
    if isinstance(cell, datetime.date):
        return cell.isoformat().removesuffix("T00:00:00")
    if isinstance(cell, list | tuple | set | np.ndarray):
        return ";".join(map(text_of, cell))
    return str(cell)


def parts_of(text: str) -> list[str]:
    """The names in a cell such as "M1, M3"."""
    return [part for part in map(str.strip, re.split(r"[,;|/&\n]| or ", text)) if part]
