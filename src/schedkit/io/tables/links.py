"""Cells that name other rows: reading them, and noticing them under any title."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import count, islice

import attrs

from schedkit.io.tables.cells import is_nothing
from schedkit.io.tables.column import Column
from schedkit.io.tables.dates import is_date
from schedkit.io.tables.numbers import is_number
from schedkit.support.errors import InputError, excerpt
from schedkit.support.limits import MAX_EDGES, check_limit

_WITH_DATA = re.compile(r"(.+?)\s*[:(]\s*(\d+(?:[.,]\d*)?(?:[eE][-+]?\d+)?)\s*\)?")
# As project tools write a link: its type, then its lag.
_LAG = r" ?[-+] ?(\d[\d.,]*) ?(?:[a-z]+\??|%)?"
_TYPED = re.compile(rf"(.+?) ?([FS][FS])(?:{_LAG})?", re.IGNORECASE)
_LAGGED = re.compile(rf"(.+)(){_LAG}", re.IGNORECASE)
_CLOCK = re.compile(r"\d+:\d\d")
_WHOLE = re.compile(r"0*(\d+?)(?:\.0+)?")
_SEPARATORS = tuple(map(re.compile, (r"[;|\n、]", r",(?!\d+\))", r" and |&", r"\s+")))
_BRACKETS = "[]", "{}", "()"
_NOBODY = {"0", "0.0", "-1"}
_LONGEST_LINK = 300
_JUDGED_ROWS = 2000


class _OutOfScopeError(InputError):
    """A link is to a task, but of a kind that schedules here do not have."""


@attrs.frozen(eq=False)
class Targets:
    """A column of ids that links may refer to."""

    column: Column

    @cached_property
    def _rows(self) -> dict[str, int]:
        """Made only once a cell is known to name a row, which most long tables are spared."""
        return dict(zip(self.column.ids, count()))

    @cached_property
    def _padded_rows(self) -> dict[str, list[int]]:
        """The rows whose id is a whole number with needless zeros, such as 01 or 1.0."""
        rows: dict[str, list[int]] = {}
        for row, name in enumerate(self.column.ids):
            if (name[:1] == "0" or "." in name) and (whole := _whole(name)) and whole != name:
                rows.setdefault(whole, []).append(row)
        return rows

    def row_of(self, name: str) -> int | None:
        """The row that has this id. Spreadsheets and data frames turn 1 into 1.0, and 01 into 1."""
        if name in self.column.distinct_ids:
            return self._rows[name]
        if (whole := _whole(name)) is None:
            return None
        rows = self._padded_rows.get(whole, [])
        if whole in self.column.distinct_ids:
            return None if rows else self._rows[whole]
        return rows[0] if len(rows) == 1 else None

    def plainly_named(self, text: str) -> list[tuple[int, float]] | None:
        """What `named_in` gives, but quickly, if the cell is only ids with ; or , between them."""
        rows = self._rows
        try:
            parts = [text] if text in rows else text.split(";" if ";" in text else ",")
            return [(rows[part.strip()], 0.0) for part in parts]
        except KeyError:
            return None

    def named_in(self, text: str, level: int = 0) -> Iterator[tuple[int, float]]:
        """The row and the data of each link in a cell.

        Ids may hold commas and spaces, so a cell is split only as far as it takes to reach them.
        """
        if (row := self.row_of(text)) is not None:
            yield row, 0.0
        elif text in _NOBODY or is_nothing(text):
            return
        elif len(text) < _LONGEST_LINK and (link := self._decorated(text)) is not None:
            yield link
        elif level == 0 and text[0] + text[-1] in _BRACKETS:  # A list, as programs print it.
            yield from self.named_in(text[1:-1].strip(), 1)
        elif level < len(_SEPARATORS):
            for part in _SEPARATORS[level].split(text):
                yield from self.named_in(part.strip(), level + 1)
        else:
            raise InputError(f"{excerpt(text)} is not the id of any task")

    def _decorated(self, text: str) -> tuple[int, float] | None:
        if text[0] in "'\"" and (row := self.row_of(text.strip(text[0]))) is not None:
            return row, 0.0
        if (found := _WITH_DATA.fullmatch(text)) and (row := self.row_of(found[1])) is not None:
            if re.search(r":\s*\d+,", text):
                raise InputError(
                    f"{excerpt(text)} is ambiguous; write data as a(1,5) or a:1.5, "
                    "with ; between tasks"
                )
            return row, float(found[2].replace(",", "."))
        found = _TYPED.fullmatch(text) or _LAGGED.fullmatch(text)
        if found and (row := self.row_of(found[1])) is not None:
            if (found[2] or "FS").upper() != "FS" or (found[3] or "").strip("0.,"):
                raise _OutOfScopeError(
                    f"{excerpt(text)} has a lag, or is not finish-to-start; "
                    "only plain finish-to-start links can be scheduled"
                )
            return (row, 0.0) if found[2] else None
        return None

    def rows_named(self, text: str) -> list[int] | None:
        """The rows that a cell names, or None if it holds anything but links."""
        try:
            return [row for row, _ in self.named_in(text)]
        except _OutOfScopeError:
            return [-1]
        except InputError:
            return None

    def loosely_named(self, text: str) -> list[int] | None:
        """The same, but also in another letter case and with marks that are not read as links."""
        if (rows := self.rows_named(text)) is not None:
            return rows
        spellings = (str, str.upper, str.lower, str.capitalize)
        found = [
            next((row for spell in spellings if (row := self.row_of(spell(name))) is not None), -1)
            for name in re.findall(r"[^+/#>;,\s]+", text[:_LONGEST_LINK])
        ]
        return found if found and -1 not in found else None


def _whole(name: str) -> str | None:
    found = _WHOLE.fullmatch(name) if len(name) < 30 else None
    return found[1] if found else None


def links_in(column: Column, targets: Targets) -> tuple[list[int], list[int], list[float]]:
    """For each link in a column: the row that it stands in, the row that it names, and its data."""
    own, named, data = [], [], []
    for row, text in enumerate(column.texts()):
        try:
            for other, amount in targets.plainly_named(text) or targets.named_in(text):
                own.append(row)
                named.append(other)
                data.append(amount)
        except InputError as error:
            place = f"{column.rows.place(row)}, task {excerpt(targets.column.ids[row])}"
            raise InputError(f"{place}: {error}, in the column {excerpt(column.title)}") from None
        if len(own) > MAX_EDGES:
            check_limit(len(own), MAX_EDGES, "edges")
    return own, named, data


def looks_like_links(column: Column, targets: Targets) -> bool:
    """Whether a column names other rows' ids, never its own, and leaves some rows without any.

    Counts and priorities also equal numeric ids by chance. So single numbers must mostly be ids,
    and form no cycle. Where 0 would stand for "nobody", they must also vary more than flags do.
    """
    if not any(map(targets.loosely_named, column.sample)):
        return False
    if column.mostly(lambda text: is_date(text) or _CLOCK.match(text)):
        return False
    texts = column.first(_JUDGED_ROWS)
    texts = texts if all(texts) else column.texts()  # A long column is split only if it is sparse.
    filled = list(islice(((row, text) for row, text in enumerate(texts) if text), _JUDGED_ROWS))
    named = [(row, targets.loosely_named(text)) for row, text in filled]
    if any(rows and row in rows for row, rows in named):
        return False
    linking = [rows for _, rows in named if rows]
    strangers = sum(rows is None for _, rows in named)
    if not all(is_number(text) and "," not in text for text in column.sample):
        return strangers <= len(linking) and (len(linking) < len(named) or "" in column.texts())
    pairs = {row: rows[0] for row, rows in named if rows}
    if 2 * strangers > len(linking) or _has_cycle(pairs):
        return False
    if column.has_blanks:
        return True
    distinct = len(set(pairs.values()))
    one_way = len({to < row for row, to in pairs.items()}) == 1
    varied = distinct >= max(2, len(named) / (10 if one_way else 4))
    return varied and len(linking) + strangers < len(named)


def looks_like_row_numbers(column: Column) -> bool:
    """Whether a column lists only the numbers of earlier rows, and is more varied than counts."""
    named = []
    for row, text in enumerate(column.first(_JUDGED_ROWS)):
        if not is_nothing(text):
            parts = re.split(r" ?[;, ] ?", text.removesuffix(".0"))
            if not all(
                len(part) < 9 and part.isdecimal() and 0 < int(part) <= row for part in parts
            ):
                return False
            named += parts
    return len(set(named)) >= max(2, len(named) / 2)


def _has_cycle(following: dict[int, int]) -> bool:
    for _ in range(len(following).bit_length() + 1):  # Each round doubles the steps taken.
        following = {row: following[to] for row, to in following.items() if to in following}
    return bool(following)
