"""One column of a table, and its cells as texts, numbers, durations or dates."""

import datetime
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from itertools import islice
from typing import Any, TypeVar

import attrs
import numpy as np
from numpy.typing import NDArray

from schedkit.io.tables.cells import NO, Unreadable, is_nothing, parts_of, text_of
from schedkit.io.tables.dates import Dates, Moments, is_serial, moments_in
from schedkit.io.tables.durations import Times, parse_durations
from schedkit.io.tables.headers import Header, as_typed, fold, parse_header
from schedkit.io.tables.numbers import Where, parse_numbers
from schedkit.io.tables.options import TableOptions
from schedkit.support.arrays import FloatArray
from schedkit.support.errors import InputError, excerpt

_Array = TypeVar("_Array", bound=NDArray[Any])
_SAMPLE = 100
SEEN_ROWS = 10_000
_SHOWN_CELLS = 5
_SHOWN_LETTERS = 30
_NO_DATE = np.datetime64("NaT", "us")
PIECES = re.compile(r"^([\d.,]+) ?(?:pcs?|pieces?|units?|ea|stk|stück|x)\.?$", re.IGNORECASE)
NEVER = "inf", "Inf", "∞", "never"
_FILLED_CELL = re.compile(r"[^\0\s][^\0]*")


@attrs.frozen
class Sheet:
    """How a workbook shows a table: its hidden columns, and the depth of each row in a group.

    Both go by their numbers, which start at 1.
    """

    hidden_columns: frozenset[int]
    row_depths: dict[Any, int]


@attrs.define
class RowNames:
    """How messages name a table's rows: by line or row number and, once they are known, by id.

    `sheet` is there if they come from a workbook.
    """

    numbers: Sequence[int | str]
    noun: str = "line"
    ids: Sequence[str] | None = None
    sheet: Sheet | None = None

    def place(self, row: int) -> str:
        """Such as "line 3"."""
        return f"{self.noun} {self.numbers[row]}"


@attrs.frozen(eq=False)
class Column:
    """A title and its cells.

    The cells of a text file are stored as one string with NULs between them, which takes a tenth
    of the memory of a string for each.
    """

    title: str
    stored: Any = attrs.field(repr=False)
    rows: RowNames = attrs.field(repr=False)
    options: TableOptions = attrs.field(repr=False)
    commas_likely: bool = False
    hidden: bool = False
    header: Header = attrs.field(repr=False)

    @header.default
    def _parsed_title(self) -> Header:
        return parse_header(self.title)

    @property
    def name(self) -> str:
        """The title as options give it, where commas and equals signs separate."""
        return self.options.prefix + as_typed(self.title)

    @property
    def shown(self) -> dict[str, Sequence[str]]:
        """The title with its first distinct cells, for a question."""
        distinct = list(dict.fromkeys(self.sample))
        return {self.title: [text[:_SHOWN_LETTERS] for text in distinct[:_SHOWN_CELLS]]}

    @cached_property
    def values_seen(self) -> set[str]:
        """The distinct cells of the first rows that hold something, folded."""
        texts = {*self.first(SEEN_ROWS), *self.sample}
        return {fold(text) for text in texts if not is_nothing(text)}

    @cached_property
    def parts_seen(self) -> set[str]:
        """The same, and the parts of those that are lists."""
        return self.values_seen.union(*map(parts_of, self.values_seen))

    @property
    def counts_rows(self) -> bool:
        """Whether it starts with whole numbers that rise by one, as row numbers do."""
        first = self.sample[0] if self.sample else ""
        if not first.isdecimal() or len(first) > 18:
            return False
        return self.sample == [str(int(first) + row) for row in range(len(self.sample))]

    @cached_property
    def sample(self) -> list[str]:
        """The first cells that hold something, as texts, by which the content is judged."""
        if isinstance(self.stored, str):
            texts: Iterable[str] = (cell[0].rstrip() for cell in _FILLED_CELL.finditer(self.stored))
        else:
            texts = map(text_of, self.stored)
        return list(islice((text for text in texts if not is_nothing(text)), _SAMPLE))

    @property
    def last(self) -> str:
        """The last cell as text."""
        cells = self.stored
        return text_of(cells[cells.rfind("\0") + 1 :] if isinstance(cells, str) else cells[-1])

    @cached_property
    def joined(self) -> str:
        """The cells that are texts, with NULs between them, for a quick search."""
        cells = self.stored
        return cells if isinstance(cells, str) else "\0".join(c for c in cells if type(c) is str)

    @cached_property
    def ids(self) -> list[str]:
        """The `texts`, kept for a column that may name the rows, since many checks need them."""
        return self.texts()

    @cached_property
    def distinct_ids(self) -> set[str]:
        """The same as a set."""
        return set(self.ids)

    @cached_property
    def has_blanks(self) -> bool:
        """Whether any cell is empty, or says "nothing"."""
        return any(map(is_nothing, set(map(text_of, self.cells()))))

    @property
    def could_be_serials(self) -> bool:
        """Whether its numbers all look like a spreadsheet's dates that have lost their format."""
        undecided = self.header.unit is None and self.options.date_style.form != "none"
        return undecided and bool(self.sample) and all(map(is_serial, self.sample))

    def mostly(self, test: Callable[[str], object]) -> bool:
        """Whether at least half of the sample passes this test. An empty column does not."""
        half = max((len(self.sample) + 1) // 2, 1)
        return len(list(islice(filter(test, self.sample), half))) == half

    def where(self, row: int) -> str:
        """A cell's place, for a message."""
        task = "" if self.rows.ids is None else f", task {excerpt(self.rows.ids[row])}"
        return f"{self.rows.place(row)}{task}, column {excerpt(self.title)}"

    def first(self, count: int) -> list[str]:
        """The first cells as texts, with the empty ones."""
        cells = self.stored.split("\0", count) if isinstance(self.stored, str) else self.stored
        return [*map(text_of, cells[:count])]

    def cells(self) -> Sequence[Any]:
        """The cells as the table has them."""
        return self.stored.split("\0") if isinstance(self.stored, str) else self.stored

    def values(self) -> Sequence[Any]:
        """The cells, of which one that cannot be read is refused."""
        if self.rows.sheet is not None and Unreadable in map(type, self.stored):
            row = [*map(type, self.stored)].index(Unreadable)
            raise InputError(f"{self.where(row)}: {self.stored[row].reason}")
        return self.cells()

    def texts(self) -> list[str]:
        """The cells as texts, without surrounding spaces."""
        return self._as_texts(self.values())

    def labels(self) -> list[str]:
        """The cells as texts, with "" for any that says "nothing"."""
        texts = self.texts()
        blanks = {text for text in set(texts) if is_nothing(text)}
        return ["" if text in blanks else text for text in texts] if blanks - {""} else texts

    def categories(self) -> list[str]:
        """The labels, of which those that differ only as `fold` allows get the first spelling."""
        labels = self.labels()
        first: dict[str, str] = {}
        spelled = {text: first.setdefault(fold(text), text) for text in dict.fromkeys(labels)}
        return labels if len(first) == len(spelled) else [spelled[text] for text in labels]

    def ticks(self) -> list[bool]:
        """For each cell, whether it holds anything but a no."""
        return [bool(text) and fold(text) not in NO for text in self.labels()]

    def numbers(self, least: float = 0, blank: float | None = None) -> FloatArray:
        """The cells as numbers. An empty cell is `blank`, and is refused if that is None."""
        cells, where, spread = self._filled(blank)
        return spread(self._parse(cells, where, least=least))

    def counts(self, least: float = 0, blank: float = 1) -> FloatArray:
        """The cells as numbers of units, which may be written as "5 pcs"."""
        if not self.mostly(PIECES.fullmatch):
            return self.numbers(least, blank)
        bare = [PIECES.sub(r"\1", text) for text in self.texts()]
        return attrs.evolve(self, stored=bare).numbers(least, blank)

    def shares(self, blank: float) -> FloatArray:
        """The cells as numbers, of which those that are percentages are divided by 100."""
        cells, where, spread = self._filled(blank)
        marked = [isinstance(cell, str) and "%" in cell for cell in cells]
        bare = [c.replace("%", "") if sign else c for c, sign in zip(cells, marked, strict=True)]
        return spread(self._parse(bare, where, least=0) / np.where(marked, 100, 1))

    def durations(
        self, least: float = 0, blank: float | None = None, target: str | None = None
    ) -> Times:
        """The cells as durations in one unit, which is `target` if they name units of their own."""
        cells, where, spread = self._filled(blank)
        numbers = partial(self._parse, least=least)
        if target is None and self.header.unit not in self.options.seconds and self._has_time_cells:
            target = "h"
        times = parse_durations(
            cells, where, numbers, self.name, self.header, self.options.seconds, target
        )
        return times._replace(values=spread(times.values))

    def dates(self, *, required: bool = False, utc: bool = True) -> Dates:
        """The cells as moments on one clock, which is the shop's unless `utc`."""
        return self.moments(required=required, utc=utc).at

    def moments(self, *, required: bool = False, utc: bool = False) -> Moments:
        """The same, and which are whole days. An empty cell is NaT, unless one is `required`."""
        cells, where, spread = self._filled(None if required else _NO_DATE)
        found = moments_in(cells, where, self.options.date_style, utc=utc)
        dates = spread(found.at)
        whole_days = np.zeros(len(dates), bool)
        whole_days[~np.isnat(dates)] = found.whole_days
        return Moments(dates, whole_days)

    @property
    def _has_time_cells(self) -> bool:
        """Whether it has a workbook's cells such as 1:30, which people think of as hours."""
        kinds = datetime.time, datetime.timedelta
        return self.rows.sheet is not None and any(isinstance(c, kinds) for c in self.stored)

    def _as_texts(self, cells: Sequence[Any]) -> list[str]:
        are_texts = isinstance(self.stored, str) or {str}.issuperset(map(type, cells))
        return list(map(str.strip if are_texts else text_of, cells))

    def _parse(self, cells: Sequence[Any], where: Where, least: float) -> FloatArray:
        decimal = self.options.given.get("decimal")
        return parse_numbers(
            cells, where, decimal=decimal, commas_likely=self.commas_likely, least=least
        )

    def _filled(self, blank: object) -> tuple[Sequence[Any], Where, Callable[[_Array], _Array]]:
        """The cells that hold something, their places, and a way to put `blank` back between."""
        cells = self.values()
        texts = [] if blank is None else self._as_texts(cells)
        empty = {t for t in set(texts) if is_nothing(t) or (blank is np.inf and t in NEVER)}
        if not empty:
            return cells, self.where, lambda values: values
        rows = [row for row, text in enumerate(texts) if text not in empty]

        def spread(values: Any) -> Any:
            whole = np.full(len(cells), blank, values.dtype)
            whole[rows] = values
            return whole

        return [cells[row] for row in rows], lambda at: self.where(rows[at]), spread


def combined(columns: Sequence[Column], mark: str = "-") -> Column:
    """The first column, with each row's texts of them all, as Order and Line make SO7-2."""
    if len(columns) == 1:
        return columns[0]
    rows = zip(*(column.texts() for column in columns), strict=True)
    return attrs.evolve(columns[0], stored=[mark.join(filter(None, parts)) for parts in rows])
