"""The rule for columns that got no role: what is not understood is asked about.

A strict table, which is one with a crew or a calendar, loses a column unasked only if that is
plainly harmless. A plain job list is asked only about a column that is likely to have a role.
"""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Sequence

from schedkit.io.tables.column import Column
from schedkit.io.tables.harmless import is_harmless_sheet, is_ordinary
from schedkit.io.tables.roles import Kind, Role, Unmodelled
from schedkit.io.tables.table import Table, listed
from schedkit.support.errors import excerpt
from schedkit.support.questions import Answer, Question

_NEGATIONS = {"not", "cannot", "never", "except", "excluded", "exclude", "avoid", "keep"}
# With one of these, as in "Amount due", a title that mentions a role is about something else.
_MEASURES = {"amount", "value", "count", "has"}


def roles_by_title(table: Table, kind: Kind, column: Column) -> list[Role]:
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


def ask_about(
    table: Table,
    column: Column,
    likely: Sequence[Role],
    offers: Callable[[Role], list[Answer]],
    others: Sequence[Answer] = (),
) -> None:
    """Asks what a column is. Leaving it out comes after the likely roles, and before the others."""
    lists_names = any(role.name in ("worker", "families") for role in likely)
    if lists_names and _NEGATIONS.intersection(column.header.words):  # The role says the opposite.
        likely = []
        others = [Answer("It says who may not. List those who may, under Worker or Skills")]
    guess = (
        f"could have the role {likely[0].name}" if likely else "is not understood, and may matter"
    )
    answers = [Answer(role.remedy) for role in likely if role.remedy and role.suspect(column)]
    answers += [answer for role in likely for answer in offers(role)]
    text = f"the column {excerpt(column.title)} {guess}"
    table.ask([column], text, *answers, table.ignoring(column), *others)


def ask_about_unmodelled(
    table: Table,
    kind: Kind,
    columns: Iterable[Column],
    offers: Callable[[Column], list[Answer]],
) -> None:
    """One question for the columns of each thing that plans cannot hold.

    `offers` gives a column's answers by which it would have a role after all.
    """
    groups: dict[Unmodelled, list[Column]] = defaultdict(list)
    for column in columns:
        words = {*column.header.words, *column.title.lower().split()}
        if about := next((one for one in kind.unmodelled if one.cues & words), None):
            if about.matters(column):
                groups[about].append(column)
            else:
                table.aside.append(column)
    for about, group in groups.items():
        table.ask(
            group,
            f"{listed(group)} may say {about.says}, which a plan cannot take into account",
            Answer(about.remedy),
            table.ignoring(*group, meaning=about.otherwise),
            *(answer for column in group for answer in offers(column)),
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
