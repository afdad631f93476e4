"""A file as a reader sees it."""

import re
from collections.abc import Callable
from functools import cached_property

import attrs

from schedkit.core.learning_curve import LearningCurve
from schedkit.core.registry import Registry, default_registry
from schedkit.io.formats.parsing import Element, parse_json, parse_xml
from schedkit.io.tables.crew_table import Crew
from schedkit.io.tables.options import TableOptions
from schedkit.support.errors import InputError
from schedkit.support.files import decode

BYTES_PER_SECOND = 125e6
"""The default bandwidth of formats that count bytes: one gigabit a second."""


_JSON = re.compile(r"\{|\[(?![A-Za-z][\w ]*\])")  # But not a title such as "[draft] Jobs".
_WRAPPED_JSON = re.compile(r"((//|#|```)[^\n]*\s*|/\*.*?\*/\s*)++[{\[]", re.DOTALL)


class MachineCountError(InputError):
    """Neither the user nor the file says how many machines there are."""

    @classmethod
    def missing(cls) -> "MachineCountError":
        return cls("say how many machines there are, as in -m 4 (or machines=4)")


@attrs.frozen(eq=False)
class Source:
    """A file that is handed to a `Reader`: its content, and what the user said about it.

    A reader looks at `data`, `head`, `text`, `json` or `xml`, and takes the number of machines
    from `machine_count`. A table of machines, and the other settings, are applied for it.

    Attributes:
        name: The file's name, as messages show it.
        data: The file's bytes.
        make_curve: A function that gives the curve for a spec which the file states.
        machines: The number of machines that the user gave, or None.
        crew: The named machines that the user gave, or None.
        learns: Whether the user gave a learning curve, for the problem or for a machine.
        options: How the user asked for tables to be read, as with `--columns` and `--sheet`.
        registry: The plugins by which the file's specs are resolved.
    """

    name: str
    data: bytes = attrs.field(repr=False)
    make_curve: Callable[[str], LearningCurve] = attrs.field(repr=False)
    machines: int | None = None
    crew: Crew | None = None
    learns: bool = False
    options: TableOptions = attrs.field(factory=TableOptions)
    registry: Registry = attrs.field(factory=default_registry, repr=False)

    @cached_property
    def text(self) -> str:
        """The whole file, which must be UTF-8."""
        return decode(self.data)

    @cached_property
    def head(self) -> str:
        """The start of the file, for recognising its format."""
        return self.data[:65_536].decode("utf-8-sig", "replace").lstrip()

    @cached_property
    def json(self) -> object:
        """The parsed document, or None if the file does not start as JSON does."""
        if _WRAPPED_JSON.match(self.head):
            raise InputError("JSON cannot start with a comment or a ``` fence; remove it")
        return parse_json(self.data) if _JSON.match(self.head) else None

    @cached_property
    def xml(self) -> Element | None:
        """The root element, or None if the file does not start as XML does."""
        return parse_xml(self.data) if self.head.startswith("<") else None

    def machine_count(self, stated: int | None = None) -> int:
        """The user's count, or else the one that the file states."""
        count = stated if self.machines is None else self.machines
        if count is None:
            raise MachineCountError.missing()
        return count
