"""The rule that gives columns their roles. `leftovers` has the one for those that get none.

1. The user's `columns` and `ignore` come first.
2. A column whose title is one of a role's words has that role.
3. A title that only hints at a role counts if the role trusts its hints.
4. A weak word counts if the content fits. For a role that must be filled, it counts only if no
   other column fits as well.

Two columns with an equal claim are a question.
"""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Literal

import attrs

from schedkit.io.tables.column import Column
from schedkit.io.tables.harmless import is_ordinary
from schedkit.io.tables.headers import Header, key
from schedkit.io.tables.numbers import is_number
from schedkit.io.tables.table import Table, listed
from schedkit.support.errors import InputError, excerpt
from schedkit.support.questions import Answer

MOST_ANSWERS = 6
_UNITS = "h", "min"
_REPEAT = re.compile(r" \(\d+\)$")  # What makes a repeated title unique.
_OF_SEVERAL_COLUMNS = "duration id name predecessors successors note order roster skill away"


def _keys(words: str | tuple[str, ...]) -> tuple[str, ...]:
    if isinstance(words, tuple):
        return words
    return tuple(key(word) for word in words.split(",") if word.strip())


def _words(words: str | frozenset[str]) -> frozenset[str]:
    return frozenset(words.split()) if isinstance(words, str) else words


@attrs.frozen
class Role:
    """What a column can serve as, and how it is recognised.

    Attributes:
        words, weak: Titles, with commas between them. One that is in both is vague: a column that
            only hints at the role has as good a claim.
        fits: The test of a column's content.
        hint: The test of a title that is none of the words.
        several: Whether equal claims are a question, or the first word wins, or all are taken.
        meaning: What the role does to the plan, for an answer that offers it.
        shop: More weak words, which count only in a strict table.
        cues: Single words of a title that make the role a likely answer in a strict table.
        suspect: Whether a strict table's cells may mean something else than their known title.
        remedy: How to change such cells, if they do.
    """

    name: str
    words: tuple[str, ...] = attrs.field(default="", converter=_keys)
    weak: tuple[str, ...] = attrs.field(default="", converter=_keys)
    fits: Callable[[Column], bool] = lambda column: bool(column.sample)
    hint: Callable[[Header], bool] = lambda header: False
    trusts_hints: bool = False
    several: Literal["ask", "first", "all"] = "ask"
    required: bool = False
    meaning: str = ""
    shop: tuple[str, ...] = attrs.field(default="", converter=_keys)
    cues: frozenset[str] = attrs.field(default="", converter=_words)
    suspect: Callable[[Column], bool] = lambda column: False
    remedy: str = ""

    def names(self, header: Header) -> bool:
        """Whether a title is one of the role's words, or a numbered one such as "pred 2"."""
        numbered = self.several == "all" and header.key.rstrip("0123456789") in self.words
        return numbered or header.key in self.words

    def knows(self, header: Header) -> bool:
        """Whether a title is one of the role's words or weak words."""
        return header.key in self.words or header.key in self.weak

    def names_weakly(self, header: Header) -> bool:
        """Whether a title is a weak word, without a unit that speaks against it."""
        return header.key in self.weak and not header.remark

    def answer(self, table: Table, *columns: Column) -> Answer:
        """The answer that gives these columns the role, in place of any that has it."""
        meaning = self.meaning or f"It is the {self.name}"
        if self.several == "all":
            columns = (*table.roles.get(self.name, []), *columns)
        options = table.naming(self.name, *columns)
        if replaced := [c for c in table.roles.get(self.name, []) if c not in columns]:
            meaning += f", in place of {listed(replaced)}"
            options = table.ignoring(*replaced).added_to(options)
        return Answer(meaning, options)


@attrs.frozen
class Caution:
    """Words of a title that point to something that no role holds.

    Such a column `says` it, unless its cells are `idle`. `remedy` is how to change the table.
    """

    cues: frozenset[str] = attrs.field(converter=_words)
    says: str
    remedy: str
    idle: Callable[[Column], bool] = lambda column: False


@attrs.frozen
class TableKind:
    """A kind of table: its name and its roles, of which the first marks the header row.

    `dependent` roles are not given by the rule, since they depend on the other columns.
    """

    name: str
    roles: tuple[Role, ...]
    dependent: tuple[Role, ...] = ()
    cautions: tuple[Caution, ...] = ()

    @cached_property
    def titles(self) -> frozenset[str]:
        """The keys of all the titles that its roles know."""
        roles = *self.roles, *self.dependent
        return frozenset(word for role in roles for word in (*role.words, *role.weak))

    def caution(self, column: Column) -> Caution | None:
        """What a column's title may point to, by any word in it."""
        words = {*column.header.words, *re.findall(r"\w+", column.title.lower())}
        return next((caution for caution in self.cautions if caution.cues & words), None)

    def __getitem__(self, name: str) -> Role:
        return next(role for role in (*self.roles, *self.dependent) if role.name == name)


def assign_roles(table: Table, kind: TableKind) -> Table:
    """Fills `table.roles` by the rule, and returns the table if that leaves no question."""
    place_stated(table, kind)
    place_by_title(table, kind)
    table.check_hidden()
    table.questions.ask()
    return table


def place_stated(table: Table, kind: TableKind) -> None:
    """Step 1 of the rule."""
    ignored = {table.named(title).title for title in table.options.ignored}
    table.ignored = [c for c in table.columns if {c.title, _REPEAT.sub("", c.title)} & ignored]
    known = [role.name for role in (*kind.roles, *kind.dependent)]
    for name, titles in table.options.stated.items():
        if name not in known:
            raise InputError(f"a {kind.name} has no role {excerpt(name)}; use {', '.join(known)}")
        columns = table.roles[name] = list(dict.fromkeys(map(table.named, titles)))
        may_be_several = name in _OF_SEVERAL_COLUMNS.split() or name.endswith("_time")
        if not columns or (len(columns) > 1 and not may_be_several):
            raise InputError(f"name one column for the role {name}")
        if both := [column for column in columns if column.title in ignored]:
            raise InputError(f"{listed(both)} is both the {name} and ignored")
        table.ignored = [column for column in table.ignored if column not in columns]
    if table.options.given.get("hidden") == "leave":
        features = [table.named(name) for name in table.options.features]
        table.aside += [c for c in table.free if c.hidden and c not in features]


def place_by_title(table: Table, kind: TableKind) -> None:
    """Steps 2 to 4 of the rule, for the roles that are still open."""
    for role in kind.roles:
        if table.is_open(role.name):
            place(table, role, by_words(table, role))
    if table.options.features:
        table.roles["features"] = [table.named(name) for name in table.options.features]
        if both := [column for column in table.roles["features"] if column in table.ignored]:
            raise InputError(f"{listed(both)} is both a feature and ignored")
    for role in sorted(kind.roles, key=lambda role: not role.required):
        if table.is_open(role.name):
            place(table, role, hinted(table, role) or _by_weak_words(table, role, kind))
    for role in kind.roles:
        if role.required and table.is_open(role.name):
            _ask_which(table, role)
    order = [role.name for role in kind.roles] + list(table.roles)
    table.roles = {name: table.roles[name] for name in order if name in table.roles}


def by_words(table: Table, role: Role) -> list[Column]:
    """The free columns that step 2 finds for a role."""
    found = [column for column in table.free if role.names(column.header)]
    fitting = [column for column in found if role.fits(column)]
    if found and all(column.header.key in role.weak for column in fitting):
        fitting += [column for column in hinted(table, role) if column not in found]
    # A column that bears the role's name but does not fit is kept, so that its cells are refused.
    return fitting or [column for column in found if column.sample or role.required]


def hinted(table: Table, role: Role) -> list[Column]:
    """The free columns that step 3 finds for a role."""
    columns = table.free if role.trusts_hints else []
    return [column for column in columns if role.hint(column.header) and role.fits(column)]


def _by_weak_words(table: Table, role: Role, kind: TableKind) -> list[Column]:
    free = [*table.free, *table.roles.get("features", [])] if role.required else table.free
    shop = role.shop if table.strict else ()
    named = [c for c in free if role.names_weakly(c.header) or c.header.key in shop]
    found = [column for column in named if role.fits(column)]
    if found and role.required and role.several == "ask":
        found += [
            column
            for column in table.free
            if column.header.key not in kind.titles
            and not is_ordinary(column.header)
            and role.fits(column)
            and not (column is table.columns[0] and column.counts_rows)
        ]
    return found


def place(table: Table, role: Role, found: list[Column]) -> None:
    """Gives the role to the columns that claim it, or asks which of them has it."""
    if table.strict:
        found = [column for column in found if not role.suspect(column)]
    if role.several == "first":
        ranks = {word: rank for rank, word in enumerate((*role.words, *role.weak, *role.shop))}
        best = min((ranks.get(column.header.key, 0) for column in found), default=0)
        found = [column for column in found if ranks.get(column.header.key, 0) == best]
    if len(found) > 1 and role.several != "all":
        answers = [_rather(table, role, column, found) for column in found[:MOST_ANSWERS]]
        if role.name == "duration" and table.strict:
            answers.append(Answer("They are parts of the work. Add them up in a new column"))
        table.ask(found, f"the columns {listed(found)} could each be the {role.name}", *answers)
        table.undecided.add(role.name)
    elif found:
        table.roles[role.name] = found


def titled(table: Table, role: Role) -> list[Column]:
    """The free columns with one of a role's titles and its kind of cells, if the role is open."""
    columns = table.free if table.is_open(role.name) else []
    return [column for column in columns if role.knows(column.header) and role.fits(column)]


def _rather(table: Table, role: Role, column: Column, rivals: list[Column]) -> Answer:
    options = table.naming(role.name, column)
    if table.strict:  # The others would be the next question.
        options = table.ignoring(*(c for c in rivals if c is not column)).added_to(options)
    return Answer(f"The {role.name} is {excerpt(column.title)} alone", options)


def _as_duration(table: Table, column: Column) -> list[Answer]:
    """With its unit, where that would be the next question."""
    meaning = f"The duration is {excerpt(column.title)}"
    options = table.naming("duration", column)
    if table.options.start is None or column.header.unit or not column.mostly(is_number):
        return [Answer(meaning, options)]
    return [Answer(f"{meaning}, in {u}", options | {"units": {column.name: u}}) for u in _UNITS]


def _as_output(table: Table, column: Column, numeric: list[Column]) -> Answer:
    """With the quantity, if only one other column could be it."""
    meaning = f"{excerpt(column.title)} is the number of units made in an hour"
    answer = Answer(meaning, table.naming("output", column) | {"units": {column.name: "h"}})
    others = [other for other in numeric if other is not column]
    if len(others) != 1 or not table.is_open("quantity"):
        return answer
    options = answer.added_to(table.naming("quantity", *others))
    return Answer(f"{meaning}, and {listed(others)} the quantity", options)


def _ask_which(table: Table, role: Role) -> None:
    """A role that must be filled has no column, so any whose cells fit may have it."""
    text = f"no {role.name} column among {listed(table.columns, 30)}"
    fitting = [column for column in table.free if role.fits(column)]
    fitting = sorted(fitting, key=lambda column: is_ordinary(column.header))[:MOST_ANSWERS]
    answers = [
        Answer(f"The {role.name} is {excerpt(column.title)}", table.naming(role.name, column))
        for column in fitting
    ]
    if role.name == "duration" and table.has_notes and table.strict:
        if len(fitting) > 1:
            answers = [answer for column in fitting for answer in _as_duration(table, column)]
        answers += [_as_output(table, column, fitting) for column in fitting]
    remedy = f"Add a column called {role.name}"
    if table.other_sheets:
        remedy += f", perhaps with a look-up in the sheet {excerpt(next(iter(table.other_sheets)))}"
    table.ask(fitting, text, *answers, Answer(remedy))
    table.undecided.add(role.name)
    if len(fitting) == 1:  # What would be asked next can be asked now.
        table.roles[role.name] = fitting
