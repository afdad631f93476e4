"""XML as a tree that remembers line numbers. It fetches nothing and expands no entities."""

from collections.abc import Iterator
from typing import NamedTuple
from xml.parsers import expat

from schedkit.support.errors import InputError
from schedkit.support.limits import MAX_NESTING, check_limit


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
    """The root element of a document."""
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
