"""What a workbook's XML says and its reader does not: what is hidden, formats, formulas, sizes."""

import re
import zipfile
from collections.abc import Iterator
from functools import cache
from xml.etree import ElementTree

from schedkit.io.tables.cells import Unreadable
from schedkit.support.errors import InputError

_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row (?=[^<>]*?\bhidden="(?:1|true)")[^<>]*?\br="(\d+)"')
_GROUPED_ROW = re.compile(rb'<(?:\w+:)?row (?=[^<>]*?\boutlineLevel="([1-9])")[^<>]*?\br="(\d+)"')
_COLUMNS = re.compile(rb"<(?:\w+:)?col\s([^<>]*)>")
_ATTRIBUTE = re.compile(rb"""(\w+)=["']([^"']*)""")
_SHARED_FORMULA = re.compile(rb'\bsi="(\d+)"')
_BUILT_IN_CLOCKS = {"18", "19", "20", "21", "22", "32", "33", "45", "46", "47"}
_LITERAL = re.compile(r'"[^"]*"|\\.|\[[^\]]{3,}\]')
_FILLED_CELL = re.compile(rb"""r=["']([A-Za-z]+)(\d+)["'][^<>/]*>""")
_FORMULA_CELL = re.compile(
    rb"<(?:\w+:)?c (?P<attributes>[^<>]*)>\s*"
    rb"<(?:\w+:)?f\b[^<>]*(?:/>|>(?P<formula>[^<]*)</[\w:]+>)\s*"
    rb"(?:<(?:\w+:)?v>(?P<value>[^<]*))?"
)
_SUM = re.compile(rb"SUM\(([A-Z]+)\d+:\1\d+\)|SUBTOTAL\(\d+,(?:([A-Z]+)\d+:\2\d+|\w*\[[^\[@]+\])\)")
_NOT_COMPUTED = Unreadable(
    "its formula has no stored value; open the workbook in a spreadsheet program and save it"
)
SUMS_ROWS = Unreadable("its formula sums up other rows, which would count twice; delete the row")


def sheet_xml(archive: zipfile.ZipFile, name: str) -> bytes:
    """The XML of the sheet that has this name."""
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    sheet = next(sheet for sheet in sheets if sheet.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    parts = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    path = next(part.attrib["Target"] for part in parts if part.get("Id") == link)
    return archive.read(path[1:] if path.startswith("/") else f"xl/{path}")


def size_of(xml: bytes) -> tuple[int, int]:
    """How many rows and columns it takes to reach every cell that holds something."""
    cells = _FILLED_CELL.findall(xml)
    height = max(map(int, {line for _, line in cells}), default=0)
    return height, max(map(_column_number, {letters for letters, _ in cells}), default=0)


def hidden_rows(xml: bytes) -> set[int]:
    """The numbers of the rows that are hidden or filtered out."""
    return set(map(int, _HIDDEN_ROW.findall(xml))) if re.search(b'hidden="[1t]', xml) else set()


def hidden_columns(xml: bytes, width: int) -> frozenset[int]:
    """The numbers of the columns that are hidden, folded away or dragged shut."""
    hidden = bytearray(width + 1)
    for found in _COLUMNS.finditer(xml):
        stated = dict(_ATTRIBUTE.findall(found[1]))
        if stated.get(b"hidden") in (b"1", b"true") or float(stated.get(b"width", 1)) == 0:
            span = slice(int(stated[b"min"]), int(stated[b"max"]) + 1)
            hidden[span] = b"\1" * len(hidden[span])
    return frozenset(number for number, flag in enumerate(hidden) if flag)


def row_depths(xml: bytes) -> dict[int, int]:
    """How many groups each row is in, by its number, if it is in any."""
    found = _GROUPED_ROW.findall(xml) if b'outlineLevel="' in xml else []
    return {int(line): int(depth) for depth, line in found}


def clock_cells(archive: zipfile.ZipFile, xml: bytes) -> set[tuple[int, int]]:
    """The row and column numbers of the cells whose format shows a time of day."""
    if "xl/styles.xml" not in archive.namelist():
        return set()
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    clocks = _BUILT_IN_CLOCKS | {
        form.get("numFmtId")
        for form in styles.iterfind("{*}numFmts/{*}numFmt")
        if "h" in _LITERAL.sub("", form.get("formatCode", "")).lower()
    }
    numbered = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    timed = "|".join(str(number) for number, style in numbered if style.get("numFmtId") in clocks)
    styled = rf'c (?=[^<>]*?\bs="(?:{timed})")[^<>]*?\br="([A-Z]+)(\d+)"'
    cells = re.findall(styled.encode(), xml) if timed else ()
    return {(int(line), _column_number(letters)) for letters, line in cells}


def unusable_formulas(xml: bytes, stale: bool) -> Iterator[tuple[int, int, Unreadable]]:
    """The row and column numbers of formulas that have no value, or that total their own column.

    Programs that cannot compute a formula store nothing for it, or store 0 and mark the workbook
    as `stale`.
    """
    shared_sums = set[bytes]()  # A formula that is filled across stands only in its first cell.
    for cell in _FORMULA_CELL.finditer(xml) if re.search(rb"f(?<=[<:]f)[ >/]", xml) else ():
        attributes, formula, value = cell.groups(b"")
        place = _FILLED_CELL.search(attributes + b">")
        shared = _SHARED_FORMULA.findall(cell[0])
        if (not value and b't="str"' not in attributes) or (stale and value == b"0"):
            if place is None:
                raise InputError(f"a cell is unreadable: {_NOT_COMPUTED.reason}")
            yield int(place[2]), _column_number(place[1]), _NOT_COMPUTED
        elif place and (_sums_column(formula, place[1]) or shared_sums.intersection(shared)):
            shared_sums.update(shared)
            yield int(place[2]), _column_number(place[1]), SUMS_ROWS


def _sums_column(formula: bytes, letters: bytes) -> bool:
    """Such as SUM(B2:B9) in column B, or SUBTOTAL(109,[Hours]) under a formatted table."""
    found = _SUM.fullmatch(formula.replace(b"$", b""))
    return found is not None and (found[1] or found[2]) in (letters, None)


@cache
def _column_number(letters: bytes) -> int:
    """A is 1, and AA is 27."""
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters.upper()[:-9:-1]))
