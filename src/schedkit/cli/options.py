"""The options that several commands share."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, cast, get_args

import attrs
from cyclopts import Group, Parameter, Token

from schedkit.cli import terminal
from schedkit.core.registry import Registry
from schedkit.core.specs import split_spec
from schedkit.report.canvas import check_chart_path, save_chart
from schedkit.report.formats import Format, Report, Screen, check_page
from schedkit.support.errors import InputError
from schedkit.support.files import files_in, format_for, matching, replacing

# These come first in --help. An option that names one by its title joins it.
_PROBLEM = Group("Problem", sort_key=1)
_PLANNING = Group("Planning", sort_key=2)


def _option(help: str, group: Group | str, alias: str | None = None) -> Parameter:
    return Parameter(help=help, group=group, alias=alias)


def _one_match(_: type, tokens: Sequence[Token]) -> str:
    given = tokens[0].value
    first, *others = matching(given)
    if others:
        raise InputError(f"{given} matches {1 + len(others):,} files, and only one can be taken")
    return first


# The shells of Windows leave wildcards to the program.
ONE_FILE = Parameter(converter=_one_match)
Source = Annotated[
    str, ONE_FILE, Parameter(help="A file, - for standard input, or a generator spec.")
]
Dispatcher = Annotated[str, _option("Who plans: see `schedkit list`.", _PLANNING, "-d")]
Machines = Annotated[
    str | None,
    ONE_FILE,
    _option("A count, or a table of machines, unless the file states them.", _PROBLEM, "-m"),
]
Curve = Annotated[str | None, _option("Learning curve, such as power:rate=0.8.", _PROBLEM)]
Duplicate = Annotated[bool, _option("Let tasks run on several machines.", _PROBLEM)]
Bandwidth = Annotated[float | None, _option("Data per unit of time between machines.", _PROBLEM)]
Plugins = Annotated[
    tuple[str, ...], _option("A Python file with plugins. May be repeated.", _PLANNING)
]
Seed = Annotated[int, _option("The seed of every random choice.", _PLANNING)]
LastPlan = Annotated[
    Path | None,
    _option("The last plan, which changes only where that pays.", _PLANNING),
    Parameter(name="--from"),
]
TimeLimit = Annotated[
    float | None, _option("Seconds for each run, in place of its default effort.", _PLANNING)
]
Chart = Annotated[Path | None, _option("Draw a chart into this PNG, SVG or PDF file.", "Output")]


@Parameter(name="*", group="Output")
@attrs.frozen(kw_only=True)
class Output:
    """Where a result goes, and in which format."""

    format: Annotated[Format | None, Parameter(help="By default table, or as --output ends.")] = (
        None
    )
    output: Annotated[Path | None, Parameter(alias="-o", help="Write to this file.")] = None
    width: Annotated[float | None, Parameter(help="Points for a LaTeX table. By default 345.")] = (
        None
    )
    bare: Annotated[bool, Parameter(help="In LaTeX, only the tabular: no caption or notes.")] = (
        False
    )

    def __attrs_post_init__(self) -> None:
        # What cannot be honoured is refused before any work.
        check_page(self.chosen_format(), self.width, self.bare)

    def chosen_format(self) -> Format:
        """The format that --format or the name of the file asks for."""
        return cast(Format, format_for(self.output, self.format, get_args(Format)))

    def write(self, report: Report) -> None:
        """Write a report to the file or to standard output."""
        screen = terminal.screen() if self.output is None else Screen()
        write_text(report.render(self.chosen_format(), screen, self.width, self.bare), self.output)


def write_text(text: str, path: Path | None) -> None:
    """To the file, or without one to standard output."""
    if path is None:
        terminal.show(text)
    else:
        with suppress(BrokenPipeError), replacing(path) as scratch:
            scratch.write_text(text, encoding="utf-8", errors="backslashreplace")


def save_charts(*charts: tuple[Path | None, Callable[[], Any]]) -> None:
    """Draw and save each chart that has a path. One that fails does not cost the others.

    Call it once the results are written, so that it cannot cost those either.
    """
    failures = []
    for path, plot in charts:
        try:
            if path is not None:
                save_chart(plot(), path)
        except InputError as error:
            failures.append(str(error))
    if failures:
        raise InputError("; ".join(failures))


def load_plugins(files: Sequence[str]) -> Registry:
    """The registry with these files' plugins. What they print on loading is kept out of results."""
    with terminal.working():
        return Registry(files)


def check_targets(
    inputs: Iterable[object],
    files: Sequence[Path | None],
    charts: Sequence[Path | None] = (),
    appended: Path | None = None,
) -> None:
    """Before any work: no target may be an input or another target, and each must be writable.

    An input is a file, a folder, or a spec that names a file. The results file, `appended`, guards
    itself against being an input.
    """
    for chart in filter(None, charts):
        check_chart_path(chart)
    targets = [path for path in (*files, *charts) if path is not None]
    written = [path.resolve() for path in (*targets, appended) if path is not None]
    if len(set(written)) < len(written):
        raise InputError("two outputs have the same file")
    read = [file for given in inputs if given and targets for file in _files_of(str(given))]
    for target in targets:
        if os.path.isdir(target) or not os.path.isdir(target.parent):
            raise InputError(f"{target}: this must name a file in a folder that exists")
        if os.path.isfile(target) and any(map(target.samefile, read)):
            raise InputError(f"{target} is an input, and is never overwritten")


def _files_of(given: str) -> list[Any]:
    if given == "-":
        return ["/dev/stdin"] if os.path.exists("/dev/stdin") else []
    if os.path.exists(given):
        return files_in(given) if os.path.isdir(given) else [given]
    values = split_spec(given)[1].values() if "=" in given else ()
    return [value for value in values if os.path.isfile(value)]
