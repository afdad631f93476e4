"""What is registered, as `schedkit list` shows it."""

import textwrap
from itertools import groupby
from typing import Any

import attrs

from schedkit.core.registry import BUILT_IN, Entry, Registry
from schedkit.core.specs import parameters, value_text
from schedkit.report.data import records_to_csv, to_json
from schedkit.report.formats import Format, Screen, render_grids
from schedkit.report.grid import Grid, Row
from schedkit.report.text import plain

_LONGEST_NAME = 14


def render_registry(registry: Registry, format: Format, screen: Screen) -> str:
    """Each entry's name, parameters, origin and summary, kind by kind."""
    if format == "table":
        kinds = groupby(registry.entries(), lambda entry: entry.kind)
        return "\n".join(_section(kind, list(found), screen.width or 80) for kind, found in kinds)
    records: list[dict[str, Any]] = [
        {
            "kind": entry.kind,
            "name": entry.name,
            "parameters": _parameters(entry, shared=None),
            "origin": entry.origin,
            "summary": entry.summary,
        }
        for entry in registry.entries()
    ]
    if format == "json":
        return to_json({"registered": records})
    if format == "csv":
        return records_to_csv(records)
    header = "name", "parameters", "origin", "summary"
    grids = []
    for kind, found in groupby(records, lambda record: record["kind"]):
        rows = [Row([record[key] for key in header]) for record in found]
        grids.append(Grid(f"{kind.capitalize()}s", header, rows, 4).without_empty_columns())
    return render_grids(grids, format, screen)


def _section(kind: str, entries: list[Entry], width: int) -> str:
    """A name in the margin and prose beside it, which wraps better than a table's columns."""
    margin = min(max(len(entry.name) for entry in entries), _LONGEST_NAME) + 4
    lines, sharing = [f"{kind.capitalize()}s"], ""

    def add(name: str, text: str) -> None:
        first, rest = f"  {name}  ".ljust(margin), " " * margin
        wrapper = textwrap.TextWrapper(max(width, 40), first, rest, break_on_hyphens=False)
        lines.extend(wrapper.wrap(plain(text)) or [first.rstrip()])

    for entry in entries:
        add(entry.name, entry.summary + f" From {entry.origin}." * (entry.origin != BUILT_IN))
        shared = _parameters(entry, shared=True)
        if own := _parameters(entry, shared=False):
            add("", f"[{own}{', *' * bool(shared)}]")
        sharing = sharing or shared
    if sharing:
        add("*", f"[{sharing}]")
    return "\n".join([*lines, ""])


def _parameters(entry: Entry, shared: bool | None) -> str:
    """With their defaults: all of them, or those that many classes do, or do not, share."""
    return ", ".join(
        key if field.default in (attrs.NOTHING, None, ()) else f"{key}={value_text(field.default)}"
        for key, field in parameters(entry.cls).items()
        if shared in (None, "shared" in field.metadata)
    )
