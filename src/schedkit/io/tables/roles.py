"""The one rule that gives each column of a table its role.

1. The user's `columns` and `ignore` come first.
2. A column whose title is one of a role's words has that role.
3. A title or a content that only hints at a role that is still open is taken if the role trusts
   its hints, and is refused with the ways out if not.
4. A weak word counts if the content fits. For a role that must be filled, it counts only if no
   other column fits as well.

Two columns with an equal claim are refused. Any other column is left out.
"""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Literal

import attrs

from schedkit.io.tables.column import Column
from schedkit.io.tables.headers import Header, key
from schedkit.io.tables.options import CREW
from schedkit.io.tables.table import Table, listed
from schedkit.support.errors import InputError, excerpt

_ORDINARY_WORDS = """priority prio rank notes note comment comments status state price cost costs
    budget revenue customer client version colour color rating level stage phase sprint year month
    floor room retries attempts errors failures cpus cores gpus threads memory percent complete
    progress stock paid phone age points"""
# With one of these, as in "Amount due", a title that mentions a role is about something else.
_MEASURES = {"amount", "value", "count", "has"}
_CREW_SHEETS = {"crew", "machines", "workers", "staff", "team", "people"}
_REPEAT = re.compile(r" \(\d+\)$")  # What makes a repeated title unique.
_ORDINARY = frozenset(_ORDINARY_WORDS.split())


def _keys(words: str) -> tuple[str, ...]:
    return tuple(key(word) for word in words.split(",") if word.strip())


@attrs.frozen
class Role:
    """What a column can serve as, and how it is recognised.

    `words` and `weak` are titles with commas between them. One that is in both is vague: a column
    that only hints at the role has as good a claim. `fits` tests a column's content. `several`
    says what happens to equal claims: they are refused, the first word wins, or all are taken.
    """

    name: str
    words: tuple[str, ...] = attrs.field(default="", converter=_keys)
    weak: tuple[str, ...] = attrs.field(default="", converter=_keys)
    fits: Callable[[Column], bool] = lambda column: bool(column.sample)
    hint: Callable[[Header], bool] = lambda header: False
    trusts_hints: bool = False
    several: Literal["refuse", "first", "all"] = "refuse"
    required: bool = False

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


@attrs.frozen
class Kind:
    """A kind of table: its name and its roles.

    The first role marks the header row. `prefix` goes before its roles and titles in options.
    """

    name: str
    roles: tuple[Role, ...]
    prefix: str = ""

    @cached_property
    def titles(self) -> frozenset[str]:
        """The keys of all the titles that its roles know."""
        return frozenset(word for role in self.roles for word in (*role.words, *role.weak))

    @property
    def links(self) -> list[Role]:
        """The roles whose cells name other rows."""
        return [role for role in self.roles if role.several == "all"]

    def suits_sheet(self, name: str) -> bool:
        """Whether a sheet's name is for this kind: a crew's name is for a crew, and no other."""
        return (key(name) in _CREW_SHEETS) == (self.prefix == CREW)


def is_ordinary(header: Header) -> bool:
    """Whether a title names something that tables often hold, and that schedules do not use."""
    return not _ORDINARY.isdisjoint(header.words)


def assign_roles(table: Table, kind: Kind) -> Table:
    """Fills `table.roles` by the rule, and returns the table."""
    place_stated(table, kind)
    place_by_title(table, kind)
    return table


def place_by_title(table: Table, kind: Kind) -> None:
    """Steps 2 to 4 of the rule, for the roles that are still open."""
    for role in kind.roles:
        if role.name not in table.roles:
            _place(table, role, _by_words(table, role))
    if table.options.features:
        table.roles["features"] = [table.named(name) for name in table.options.features]
        if both := [column for column in table.roles["features"] if column in table.ignored]:
            raise InputError(f"{listed(both)} is both a feature and ignored")
    for role in sorted(kind.roles, key=lambda role: not role.required):
        if role.name not in table.roles:
            _place(table, role, _by_hints(table, role) or _by_weak_words(table, role, kind))
        if role.required and role.name not in table.roles:
            raise InputError(
                f"no {role.name} column among {listed(table.columns, 30)}; "
                f'name it with --columns "{kind.prefix}{role.name}=TITLE"'
            )
    order = [role.name for role in kind.roles] + list(table.roles)
    table.roles = {name: table.roles[name] for name in order if name in table.roles}
    table.check_hidden()


def place_stated(table: Table, kind: Kind) -> None:
    """Step 1 of the rule."""
    table.prefix = kind.prefix
    ignored = {table.named(title).title for title in table.options.ignored}
    table.ignored = [c for c in table.columns if {c.title, _REPEAT.sub("", c.title)} & ignored]
    known = [role.name for role in kind.roles]
    for name, titles in table.options.stated.items():
        if name not in known:
            raise InputError(f"a {kind.name} has no role {excerpt(name)}; use {', '.join(known)}")
        columns = table.roles[name] = [table.named(title) for title in titles]
        if len(columns) != 1 and not (
            columns and name in ("duration", "predecessors", "successors")
        ):
            raise InputError(f"name one column for the role {name}")
        if both := [column for column in columns if column.title in ignored]:
            raise InputError(f"{listed(both)} is both the {name} and ignored")
        table.ignored = [column for column in table.ignored if column not in columns]
    if table.options.given.get("hidden") == "leave":
        features = [table.named(name) for name in table.options.features]
        table.aside += [c for c in table.free if c.hidden and c not in features]


def _by_words(table: Table, role: Role) -> list[Column]:
    free = table.free
    found = [column for column in free if role.names(column.header)]
    fitting = [column for column in found if role.fits(column)]
    if role.trusts_hints and found and all(column.header.key in role.weak for column in fitting):
        fitting += [column for column in _hinted(free, role) if column not in found]
    # A column that bears the role's name but does not fit is kept, so that its cells are refused.
    return fitting or [column for column in found if column.sample or role.required]


def _hinted(columns: list[Column], role: Role) -> list[Column]:
    return [column for column in columns if role.hint(column.header) and role.fits(column)]


def _by_hints(table: Table, role: Role) -> list[Column]:
    found = _hinted(table.free, role)
    if role.trusts_hints:
        return found
    for column in found:
        header = column.header
        if not (is_ordinary(header) or _MEASURES & {*header.words} or role.names_weakly(header)):
            raise table.doubt(column, role.name, f"could be the {role.name}")
    return []


def _by_weak_words(table: Table, role: Role, kind: Kind) -> list[Column]:
    free = [*table.free, *table.roles.get("features", [])] if role.required else table.free
    found = [column for column in free if role.names_weakly(column.header) and role.fits(column)]
    if found and role.required and role.several == "refuse":
        found += [
            column
            for column in table.free
            if column.header.key not in kind.titles
            and not is_ordinary(column.header)
            and role.fits(column)
            and not (column is table.columns[0] and counts_rows(column))
        ]
    return found


def counts_rows(column: Column) -> bool:
    """Whether a column starts with whole numbers that rise by one, as row numbers do."""
    first = column.sample[0] if column.sample else ""
    if not first.isdecimal() or len(first) > 18:
        return False
    return column.sample == [str(int(first) + row) for row in range(len(column.sample))]


def _place(table: Table, role: Role, found: list[Column]) -> None:
    if role.several == "first":
        ranks = {word: rank for rank, word in enumerate((*role.words, *role.weak))}
        best = min((ranks.get(column.header.key, 0) for column in found), default=0)
        found = [column for column in found if ranks.get(column.header.key, 0) == best]
    if len(found) > 1 and role.several != "all":
        raise InputError(
            f"the columns {listed(found)} could each be the {role.name}; "
            f'choose one, as in --columns "{table.prefix}{role.name}={found[0].title}"'
        )
    if found:
        table.roles[role.name] = found
