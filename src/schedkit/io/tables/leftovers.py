"""The rule for columns that got no role: what is not understood is asked about.

A strict table, which is one with a crew or a calendar, loses a column unasked only if that is
plainly harmless. A plain job list is asked only about a column that is likely to have a role.
"""

from collections.abc import Callable, Container, Sequence

from schedkit.io.tables.column import Column
from schedkit.io.tables.harmless import is_harmless_sheet, is_ordinary
from schedkit.io.tables.roles import Caution, Role, TableKind
from schedkit.io.tables.table import Table
from schedkit.support.errors import excerpt
from schedkit.support.questions import Answer, Question

_NEGATIONS = {"not", "cannot", "never", "except", "excluded", "exclude", "avoid", "keep"}
# With one of these, as in "Amount due", a title that mentions a role is about something else.
_MEASURES = {"amount", "value", "count", "has"}


def roles_by_title(table: Table, kind: TableKind, column: Column) -> list[Role]:
    """The roles that a column's title points to, and that its cells fit."""
    header = column.header
    if table.strict:
        words = set(header.words)
        roles = [r for r in kind.roles if r.knows(header) or r.hint(header) or r.cues & words]
    elif is_ordinary(header) or not _MEASURES.isdisjoint(header.words):
        roles = []
    else:
        roles = [role for role in kind.roles if role.hint(header) and not role.names_weakly(header)]
    open_roles = [role for role in roles if table.is_open(role.name) and not role.trusts_hints]
    return [role for role in open_roles if role.fits(column)]


def _plainly(table: Table, column: Column, role: Role) -> list[Answer]:
    return [role.answer(table, column)]


def ask_about(
    table: Table,
    column: Column,
    likely: Sequence[Role],
    possible: Sequence[Role] = (),
    offers: Callable[[Table, Column, Role], list[Answer]] = _plainly,
    caution: Caution | None = None,
) -> None:
    """Asks what a column is. Leaving it out comes after the likely roles, and before the others.

    `offers` gives the answers by which it would have a role.
    """
    remedies = [role.remedy for role in likely if role.remedy and role.suspect(column)]
    guess = "is not understood, and may matter"
    lists_names = any(role.name in ("worker", "families") for role in likely)
    if lists_names and _NEGATIONS.intersection(column.header.words):  # The role says the opposite.
        likely = possible = ()
        remedies = ["It says who may not. List those who may, under Worker or Skills"]
    elif caution is not None:
        guess = f"may say {caution.says}"
        remedies = [caution.remedy]
    elif likely:
        guess = f"could have the role {likely[0].name}"
    table.ask(
        [column],
        f"the column {excerpt(column.title)} {guess}",
        *map(Answer, remedies),
        *(answer for role in likely for answer in offers(table, column, role)),
        table.ignoring(column),
        *(a for role in possible if role not in likely for a in offers(table, column, role)),
    )


def ask_about_sheets(table: Table, taken: Container[str | None]) -> None:
    """Asks before a workbook's other sheets are passed over, but for those that are `taken`."""
    unread = {
        name: cells
        for name, cells in table.other_sheets.items()
        if name not in taken and not is_harmless_sheet(name)
    }
    if unread and table.sheet is not None:
        text = f"only the sheet {excerpt(table.sheet)} is read, not {excerpt([*unread])[1:-1]}"
        answers = (
            Answer("The plan does not depend on them", table.options.choosing(table.sheet)),
            Answer("It does. Bring what matters into the sheet that is read, or into --holidays"),
        )
        table.questions.append(Question(text, answers, unread))
