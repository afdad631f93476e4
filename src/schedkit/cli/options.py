"""The options that several commands share, and the checks on the files that they name."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias, TypedDict, cast, get_args

import attrs
from cyclopts import Group, Parameter, Token

from schedkit.cli import terminal
from schedkit.core.registry import Registry
from schedkit.core.specs import split_spec
from schedkit.io.options import FLAGS, LOG_OPTIONS, Flag, ReadOptions, SourceOptions
from schedkit.report.canvas import check_chart_path, save_chart
from schedkit.report.formats import Format, Report, Screen, check_page
from schedkit.support.errors import InputError, excerpt
from schedkit.support.files import files_in, format_for, matching, replacing

# These come first in --help. An option that names one by its title joins it.
_PROBLEM = Group("Problem", sort_key=1)
_PLANNING = Group("Planning", sort_key=2)


def option(help: str, group: Group | str | None = None, alias: str | None = None) -> Parameter:
    """An option's help, the group under which that is shown, and its short name."""
    if group is None:  # Given to cyclopts, that would take the option out of the help.
        return Parameter(help=help, alias=alias)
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
Dispatcher = Annotated[str, option("Who plans: see `schedkit list`.", _PLANNING, "-d")]
Machines = Annotated[
    str | None,
    ONE_FILE,
    option("A count, or a table of machines, unless the file states them.", _PROBLEM, "-m"),
]
Curve = Annotated[str | None, option("Learning curve, such as power:rate=0.8.", _PROBLEM)]
Duplicate = Annotated[bool, option(FLAGS["duplicate"].help, _PROBLEM)]
Bandwidth = Annotated[float | None, option(FLAGS["bandwidth"].help, _PROBLEM)]
Learning = Annotated[str | None, option(FLAGS["learning"].help, _PROBLEM)]
Effect = Annotated[str | None, option(FLAGS["effect"].help, _PROBLEM)]
Plugins = Annotated[
    tuple[str, ...], option("A Python file with plugins. May be repeated.", _PLANNING)
]
Seed = Annotated[int, option("The seed of every random choice.", _PLANNING)]
LastPlan = Annotated[
    Path | None,
    option("The last plan, which changes only where that pays.", _PLANNING),
    Parameter(name="--from"),
]
TimeLimit = Annotated[
    float | None, option("Seconds for each run, in place of its default effort.", _PLANNING)
]
AnyFormat = Annotated[Format | None, option("By default table, or as --output ends.", "Output")]
OutputFile = Annotated[Path | None, option("Write to this file.", "Output", "-o")]


def _titles(_: type, tokens: Sequence[Token]) -> list[str]:
    titles = (title.strip() for token in tokens for title in token.value.split(","))
    return [title for title in titles if title]


def _pairs(_: type, tokens: Sequence[Token]) -> dict[str, list[str]]:
    """A name may come more than once. A comma that no name follows is part of a value."""
    pairs: dict[str, list[str]] = {}
    for token in tokens:
        for part in re.split(r",(?=[^,=]+=)", token.value):
            name, _equals, value = part.partition("=")
            if not value.strip():
                raise InputError(f"{token.keyword} takes NAME=VALUE, not {excerpt(part)}")
            pairs.setdefault(name.strip(), []).append(value.strip())
    return pairs


def _annotation(flag: Flag) -> Any:
    parameter = Parameter(help=flag.help, group=flag.group)
    if flag.typed in (list, dict):
        converter = _titles if flag.typed is list else _pairs
        return Annotated[tuple[str, ...], parameter, Parameter(converter=converter)]
    return Annotated[Literal[flag.choices] if flag.choices else flag.typed, parameter]


def _flags(names: Iterable[str]) -> Any:
    fields = {name: _annotation(FLAGS[name]) for name in names}
    return TypedDict("Flags", fields, total=False)  # type: ignore[operator]


# The reading options as flags, which a command takes as `**reading: Unpack[Reading]`.
# To a type checker they are the library's keywords, which is what they are parsed into.
if TYPE_CHECKING:
    Reading: TypeAlias = ReadOptions
    Sources: TypeAlias = SourceOptions
    Tables: TypeAlias = SourceOptions
else:
    Reading = _flags(FLAGS)
    Sources = _flags(SourceOptions.__annotations__)
    Tables = _flags(LOG_OPTIONS)


@Parameter(name="*", group="Output")
@attrs.frozen(kw_only=True)
class Output:
    """Where a result goes, and in which format."""

    format: AnyFormat = None
    output: OutputFile = None
    width: Annotated[float | None, option("Points for a LaTeX table. By default 345.")] = None
    bare: Annotated[bool, option("In LaTeX, only the tabular: no caption or notes.")] = False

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


def files_in_options(options: SourceOptions) -> list[object]:
    """The options that may name a file, which no output may replace."""
    return [options.get("holidays"), options.get("products")]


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
