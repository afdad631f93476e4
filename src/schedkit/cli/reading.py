"""The reading options as flags. A command takes them as `**reading: Unpack[Reading]`."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypedDict

from cyclopts import Parameter, Token

from schedkit.io.options import FLAGS, LOG_OPTIONS, Flag, ReadOptions, SourceOptions
from schedkit.support.errors import InputError, excerpt

__all__ = ["Reading", "Sources", "Tables", "files_in_options"]


def files_in_options(options: SourceOptions) -> list[object]:
    """The options that may name a file, which no output may replace."""
    return [options.get("holidays"), options.get("products")]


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


# To a type checker these are the library's keywords, which is what they are parsed into.
if TYPE_CHECKING:
    Reading = ReadOptions
    Sources = SourceOptions
    Tables = SourceOptions
else:
    Reading = _flags(FLAGS)
    Sources = _flags(SourceOptions.__annotations__)
    Tables = _flags(LOG_OPTIONS)
