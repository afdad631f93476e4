"""JSON and CSV."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from schedkit.report.text import plain

_FORMULA = re.compile(r" *[=+\-@]")
_FORMULA_AMONG_LINES = re.compile(r"\n *[=+\-@]")


def to_json(document: Mapping[str, Any], **tables: Mapping[str, list[Any]]) -> str:
    """A line for each key, and for each record of a list.

    `tables` are further lists of records, given as columns of single values, which is quicker.
    """
    lines = []
    for key, value in document.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            # A quote inside a string is escaped, so this can only match between records.
            first = json.dumps(next(iter(value[0])))
            records = json.dumps(value)[1:-1].replace(f"}}, {{{first}", f"}},\n    {{{first}")
            lines.append(f"  {json.dumps(key)}: [\n    {records}\n  ]")
        else:
            lines.append(f"  {json.dumps(key)}: {json.dumps(value)}")
    lines += [f"  {json.dumps(key)}: {_records(columns)}" for key, columns in tables.items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _records(columns: Mapping[str, list[Any]]) -> str:
    if not any(columns.values()):
        return "[]"
    record = ", ".join(json.dumps(name).replace("%", "%%") + ": %s" for name in columns)
    # A line break inside a string is escaped, so these can only fall between values.
    cells = (json.dumps(own, separators=("\n", ":"))[1:-1].split("\n") for own in columns.values())
    rows = map(f"    {{{record}}}".__mod__, zip(*cells, strict=True))
    return "[\n" + ",\n".join(rows) + "\n  ]"


def finite(records: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """JSON has no infinity, so it becomes null."""
    return [
        {key: None if isinstance(v, float) and math.isinf(v) else v for key, v in record.items()}
        for record in records
    ]


def to_csv(columns: Mapping[str, Sequence[Any]]) -> str:
    """CSV from columns by their headers."""
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(zip(*map(_as_text, columns.values()), strict=True))
    return out.getvalue()


def records_to_csv(records: Sequence[Mapping[str, Any]]) -> str:
    """CSV with a row for each record. Tracebacks are left out."""
    keys = [key for key in records[0] if key != "traceback"]
    return to_csv({key: [record[key] for record in records] for key in keys})


def _as_text(column: Sequence[Any]) -> Sequence[Any]:
    """A leading apostrophe keeps a spreadsheet from running a cell as a formula."""
    kinds = set(map(type, column))
    if str not in kinds:
        return column
    if kinds == {str} and "".join(column).isprintable():  # noqa: SIM102
        if not _FORMULA_AMONG_LINES.search("\n" + "\n".join(column)):
            return column
    return [
        "'" * bool(_FORMULA.match(cell)) + plain(cell) if isinstance(cell, str) else cell
        for cell in column
    ]
