"""The options that say how to read a source.

Each is declared here and nowhere else: the library's keywords, their check, and the command
line's flags and help all come from this declaration.
"""

import datetime
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Annotated, NamedTuple, TypeAlias, TypedDict, get_args

from schedkit.core.effect import Effect
from schedkit.core.learning import Learning
from schedkit.core.objective import Objective
from schedkit.core.problem import Frame
from schedkit.core.specs import build, split_spec
from schedkit.support.errors import InputError, excerpt
from schedkit.support.files import PathLike

DateLike: TypeAlias = str | datetime.date
TABLES = "Reading tables"
CALENDAR = "Dates and working hours"
PROBLEM = "Problem"


class Flag(NamedTuple):
    """An option on the command line: its help, its group, and the type of what is typed.

    A `list` is titles with commas between them, and a `dict` is such a list of NAME=VALUE.
    """

    help: str
    group: str = TABLES
    typed: object = str
    choices: tuple[object, ...] = ()


class SourceOptions(TypedDict, total=False):
    """How to read a table or a problem."""

    column: Annotated[str | None, Flag("The column of durations.")]
    columns: Annotated[
        Mapping[str, str | Sequence[str]] | None,
        Flag("The column for any role, such as duration=Durata,due=Termine.", typed=dict),
    ]
    ignore: Annotated[
        Sequence[str],
        Flag("Columns to keep out of the plan and all outputs, such as Qty,Owner.", typed=list),
    ]
    units: Annotated[
        Mapping[str, str] | None,
        Flag("The unit of any column, such as SMV=min,crew.Speed=%.", typed=dict),
    ]
    words: Annotated[
        Mapping[str, str] | None,
        Flag(
            "What words in cells mean: now or never for a due date, and plan or skip for a status, "
            "as in ASAP=now,Fixed=skip.",
            typed=dict,
        ),
    ]
    products: Annotated[
        PathLike | Frame | Mapping[str, object] | None,
        Flag("A table of products, with the times of the orders that have none."),
    ]
    features: Annotated[
        Sequence[str], Flag("Columns that describe tasks, such as x,y.", typed=list)
    ]
    decimal: Annotated[str | None, Flag("The decimal mark.", choices=("point", "comma"))]
    dates: Annotated[
        str | None,
        Flag(
            "The order of day, month and year, or whether 46391 is a date (excel) or none.",
            choices=("dmy", "mdy", "ymd", "excel", "none"),
        ),
    ]
    century: Annotated[int | None, Flag("The century of the year 99.", choices=(1900, 2000))]
    sheet: Annotated[str | None, Flag("The sheet of a workbook, or all to join them.")]
    hidden: Annotated[
        str | None,
        Flag("What to do with a sheet's hidden rows and columns.", choices=("take", "leave")),
    ]
    sums: Annotated[
        str | None,
        Flag("What to do with rows that seem to sum up others.", choices=("take", "leave")),
    ]
    start: Annotated[
        DateLike | None, Flag("When work starts, such as 2027-01-04 or 2027-01-06T12:00.", CALENDAR)
    ]
    shift: Annotated[
        str | None, Flag("Working hours, such as 08:00-16:00 or 08:00-12:00,13:00-17:00.", CALENDAR)
    ]
    week: Annotated[str | None, Flag("Working days. By default mon-fri.", CALENDAR)]
    holidays: Annotated[
        Iterable[DateLike] | PathLike | None,
        Flag("Days off, such as 2027-01-06,2027-02-01..2027-02-05, or a file.", CALENDAR),
    ]
    zone: Annotated[
        str | datetime.tzinfo | None,
        Flag("The time zone, such as Europe/Berlin. By default that of --start.", CALENDAR),
    ]
    duplicate: Annotated[bool | None, Flag("Let tasks run on several machines.", PROBLEM, bool)]
    bandwidth: Annotated[
        float | None, Flag("Data per unit of time between machines.", PROBLEM, float)
    ]


class ReadOptions(SourceOptions, total=False):
    """With those of which `compare` takes several, and so cannot share the type."""

    learning: Annotated[
        Learning | str | None,
        Flag("How experience adds up, such as transfer=0.25,half_life=40.", PROBLEM),
    ]
    effect: Annotated[
        Effect | str | None,
        Flag("What else changes the times: see `schedkit list`.", PROBLEM),
    ]
    objective: Annotated[
        Objective | str | None,
        Flag(
            "makespan, completion, lateness, tardiness, late, or a plugin's. "
            "By default tardiness if any task is due, and otherwise makespan.",
            PROBLEM,
        ),
    ]


FLAGS: dict[str, Flag] = {
    name: get_args(annotation)[1] for name, annotation in ReadOptions.__annotations__.items()
}
LOG_OPTIONS = [
    name
    for name, flag in FLAGS.items()
    if flag.group != PROBLEM and name not in ("features", "start", "words", "products")
]
"""Those that apply to a timing log."""


def check_options(options: Mapping[str, object], known: Collection[str] = FLAGS.keys()) -> None:
    """Refuses an unknown keyword, and a value that is not among its option's choices."""
    for name, value in options.items():
        if name not in known:
            raise InputError(f"unknown option {name!r}; valid options: {', '.join(known)}")
        choices = FLAGS[name].choices
        if not choices or value is None:
            continue
        if not isinstance(value, type(choices[0])) or value not in choices:
            valid = " or ".join(map(str, choices))
            raise InputError(f"{name} must be {valid}, not {excerpt(value)}")


def learning_from(learning: Learning | str) -> Learning:
    """A way of learning, from itself or from a spec such as "transfer=0.25,half_life=40"."""
    if not isinstance(learning, str):
        return learning
    settings = {} if learning.strip() == "none" else split_spec(f"learning:{learning}")[1]
    return build(Learning, "learning", settings)


def self_contained(spec: str, kind: str) -> str:
    """The spec of a curve, an effect or an objective in a problem, which may open no other file."""
    if "file" in split_spec(spec)[1]:
        raise InputError(f"a problem's {kind} cannot name another file; pass it as --{kind}")
    return spec
