"""Parsing JSON, XML and the numbers in them, within the limits on input."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple
from xml.parsers import expat

import numpy as np

from schedkit.support.errors import InputError, excerpt
from schedkit.support.files import decode
from schedkit.support.limits import MAX_NESTING, MAX_TASKS, MAX_VALUE, check_limit

_ALL_BUT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}",:'))
_DEPTH_STEPS = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], np.int8)
_CHUNK_BYTES = 2**22


def parse_amount(value: object, what: str, most: float = MAX_VALUE) -> float:
    """A number of 0 or more, which may be written as a string. `what` names it in an error."""
    if value is None:
        raise InputError(f"{what} is missing")
    if isinstance(value, int | float | str) and not isinstance(value, bool):
        try:  # Not `suppress`, which would double the time of this much-used function.
            if 0 <= (amount := float(value)) <= most:
                return amount
        except (ValueError, OverflowError):
            pass
    raise InputError(f"{what} must be a number between 0 and {most:g}, not {excerpt(value)}")


def parse_json(data: bytes) -> object:
    """The document. A repeated key is refused, since the last would win in silence."""
    keys = _survey(data)
    text = decode(data)
    sizes = []

    def counted(members: dict[str, Any]) -> dict[str, Any]:
        sizes.append(len(members))
        return members

    try:
        document = json.loads(text, object_hook=counted)
    except ValueError as error:
        raise InputError(f"not valid JSON: {error}") from None
    if sum(sizes) < keys:  # Parsing into pairs finds the key, and takes half as long again.
        json.loads(text, object_pairs_hook=_check_no_repeats)
    return document


def _survey(data: bytes) -> int:
    """The number of keys. Too much nesting and too many entries are refused before any parsing."""
    unescaped = data.replace(b"\\\\", b"").replace(b'\\"', b"") if b"\\" in data else data
    open_quote = b""
    depth = 0
    commas = 0
    colons = 0
    for begin in range(0, len(unescaped), _CHUNK_BYTES):
        kept = unescaped[begin : begin + _CHUNK_BYTES].translate(None, _ALL_BUT_STRUCTURE)
        marks = np.frombuffer(open_quote + kept + b" ", np.uint8)
        quoted = np.logical_xor.accumulate(marks == ord('"'))
        open_quote = b'"' if quoted[-1] else b""
        marks = marks[~quoted]
        depths = depth + np.cumsum(_DEPTH_STEPS.take(marks), dtype=np.int32)
        check_limit(int(depths.max(initial=0)), MAX_NESTING, "levels of nesting")
        depth = int(depths[-1]) if len(depths) else depth
        commas += int(np.count_nonzero((marks == ord(",")) & (depths == 1)))
        check_limit(commas + 1, MAX_TASKS, "entries")
        colons += int(np.count_nonzero(marks == ord(":")))
    return colons


def _check_no_repeats(pairs: list[tuple[str, Any]]) -> None:
    if len(dict(pairs)) < len(pairs):
        name = Counter(name for name, _ in pairs).most_common(1)[0][0]
        raise InputError(f"the key {excerpt(name)} is repeated")


class Element(NamedTuple):
    """An XML element. Names are in lower case and without a namespace; `text` is in pieces."""

    tag: str
    attributes: dict[str, str]
    line: int
    children: list["Element"]
    text: list[str]

    def find_all(self, tag: str) -> Iterator["Element"]:
        """The descendants with this tag, in document order."""
        for child in self.children:
            if child.tag == tag:
                yield child
            elif child.children:
                yield from child.find_all(tag)

    def required(self, *names: str) -> str:
        """The value of the first of these attributes that is present."""
        for name in names:
            if name in self.attributes:
                return self.attributes[name]
        raise InputError(f"line {self.line}: <{self.tag}> has no {names[0]}")


def parse_xml(data: bytes) -> Element:
    """The root element of a document. Nothing is fetched, and no entity is expanded."""
    parser = expat.ParserCreate()
    open_elements = [Element("", {}, 0, [], [])]
    # A declaration must come first, but editors and scripts leave blank lines above it.
    document = data.lstrip()
    skipped = data.count(b"\n", 0, len(data) - len(document))

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(open_elements) > MAX_NESTING:
            check_limit(len(open_elements), MAX_NESTING, "levels of nesting")
        if not "".join(attributes).islower():
            attributes = {name.lower(): value for name, value in attributes.items()}
        line = parser.CurrentLineNumber + skipped
        element = Element(tag.rpartition(":")[2].lower(), attributes, line, [], [])
        open_elements[-1].children.append(element)
        open_elements.append(element)

    def refuse_entity(*_: object) -> None:
        raise InputError(f"line {parser.CurrentLineNumber + skipped}: entities are not allowed")

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: open_elements.pop()
    parser.buffer_text = True
    parser.CharacterDataHandler = lambda text: open_elements[-1].text.append(text)
    parser.EntityDeclHandler = refuse_entity
    try:
        parser.Parse(document, True)
    except expat.ExpatError as error:
        fault = expat.ErrorString(error.code)
        raise InputError(f"line {error.lineno + skipped}: not valid XML: {fault}") from None
    except (LookupError, ValueError) as error:
        raise InputError(f"not valid XML: {error}") from None
    return open_elements[0].children[0]
