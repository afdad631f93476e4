"""Set-ups that depend on both the task and the one before it."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

import schedkit as sk

_START = "start"
_AFTER = "after "
_MAX_FILE_MIB = 64


@attrs.frozen(eq=False)
class Changeovers(sk.Effect):
    """A set-up for each pair of families or jobs, from a file or from columns titled "after X".

    Args:
        file: A CSV table with a row for what came before and a column for what comes next.
        table: The same by task index, without titles. Its last row is for a machine's first task.
    """

    file: str | None = None
    table: sk.FloatArray = attrs.field(factory=lambda: np.zeros(0))
    _rows: sk.IntArray = attrs.field(factory=lambda: np.zeros(0, np.int64))
    _columns: sk.IntArray = attrs.field(factory=lambda: np.zeros(0, np.int64))

    def time(self, step: sk.Step) -> float:
        return step.time + float(self.table[self._rows[step.previous], self._columns[step.task]])

    def prepare(self, problem: sk.Problem) -> "Changeovers":
        if self._rows.size:  # It was saved with its problem, and needs no file or cells again.
            if len(self._columns) != len(problem):
                raise sk.InputError(f"these changeovers are for {len(self._columns)} tasks")
            return self
        tasks = np.arange(len(problem))
        if self.file is not None:
            befores, nexts, table = _from_file(self.file)
            rows = _places(befores, problem, "row")
            columns = _places(nexts, problem, "column")
        elif self.table.size:
            table = self.table
            rows = columns = tasks
            if table.shape != (len(tasks) + 1, len(tasks)):
                raise sk.InputError(f"the changeovers must be {len(tasks) + 1} × {len(tasks)}")
        else:
            befores, table = _from_cells(problem)
            rows = _places(befores, problem, 'column "after X"')
            columns = tasks
        # A first task's `previous` is -1, which so leads to the table's last row.
        return Changeovers(None, np.asarray(table, np.float64), np.append(rows, -1), columns)


def _from_file(file: str) -> tuple[list[str], list[str], sk.FloatArray]:
    try:
        if Path(file).stat().st_size > _MAX_FILE_MIB * 2**20:
            raise sk.InputError(f"{file} is too large; the limit is {_MAX_FILE_MIB} MiB")
        text = Path(file).read_text(encoding="utf-8-sig")
        lines = csv.reader(text.splitlines(), delimiter=max(";\t,", key=text.count))
        # This leaves out empty rows, and a title above the table.
        rows = [row for row in lines if "".join(row[1:]).strip()]
    except (OSError, UnicodeError, csv.Error) as error:
        raise sk.InputError(f"{file} cannot be read as CSV in UTF-8: {error}") from None
    if len(rows) < 2 or len({len(row) for row in rows}) > 1:
        raise sk.InputError(f"{file} must have titles and rows of one length")
    befores, table = _with_start_last([(row[0], row[1:]) for row in rows[1:]], len(rows[0]) - 1)
    return befores, rows[0][1:], table


def _from_cells(problem: sk.Problem) -> tuple[list[str], sk.FloatArray]:
    cells = (problem.cells or {}).items()
    after = [(title[len(_AFTER) :], row) for title, row in cells if _key(title).startswith(_AFTER)]
    return _with_start_last(after, len(problem))


def _with_start_last(
    rows: list[tuple[str, Sequence[Any]]], width: int
) -> tuple[list[str], sk.FloatArray]:
    """The names of what came before, and their rows. An empty cell or an absent start is 0."""
    start = next((row for row in rows if _key(row[0]) == _START), (_START, [0] * width))
    rows = [*(row for row in rows if row is not start), start]
    try:
        table = np.array([[float(cell or 0) for cell in cells] for _, cells in rows])
    except (TypeError, ValueError) as error:
        raise sk.InputError(f"a changeover must be a number: {error}") from None
    if not ((table >= 0) & np.isfinite(table)).all():
        raise sk.InputError("a changeover must be finite and not negative")
    return [name for name, _ in rows[:-1]], table


def _places(names: list[str], problem: sk.Problem, what: str) -> sk.IntArray:
    """Each task's place among the names: that of its family, or of its id if none is a family."""
    places = {_key(name): place for place, name in enumerate(names)}
    if len(places) < len(names):
        raise sk.InputError(f"the changeovers have a {what} twice")
    families = [problem.families[index] or "" for index in problem.family_indices]
    by_family = any(_key(family) in places for family in families)
    keys = [_key(name) for name in (families if by_family else problem.ids)]
    for task, family, key in zip(problem.ids, families, keys, strict=True):
        if key not in places:
            named = f"task {task!r} of family {family!r}" if family else f"task {task!r}"
            raise sk.InputError(f"the changeovers have no {what} for {named}")
    return np.array([places[key] for key in keys], np.int64)


def _key(title: str) -> str:
    return title.strip().lower()
