"""What is registered, as `schedkit list` shows it."""

import textwrap
from itertools import groupby
from typing import Any

import attrs

from schedkit.core.registry import BUILT_IN, Entry, Registry
from schedkit.core.specs import parameters, value_text
from schedkit.report.formats import Records, Report, Screen
from schedkit.report.table import USUAL_WIDTH, Table, columns_of
from schedkit.report.text import plain

_LONGEST_NAME = 14
_NARROWEST = 40


@attrs.frozen
class RegistryReport(Report):
    """Each entry's name, parameters, origin and summary, kind by kind."""

    registry: Registry

    def tables(self) -> list[Table]:
        tables = []
        for title, entries in self._kinds():
            records = Records.from_rows(list(map(_record, entries)))
            del records["kind"]
            tables.append(Table(title, columns_of(records), len(records)).without_empty_columns())
        return tables

    def terminal(self, screen: Screen) -> str:
        width = max(screen.width or USUAL_WIDTH, _NARROWEST)
        return "\n".join(_section(title, entries, width) for title, entries in self._kinds())

    def records(self) -> Records:
        return Records.from_rows(list(map(_record, self.registry.entries())))

    def document(self) -> dict[str, Any]:
        return {"registered": self.records()}

    def _kinds(self) -> list[tuple[str, list[Entry]]]:
        kinds = groupby(self.registry.entries(), lambda entry: entry.kind)
        return [(f"{kind.capitalize()}s", list(entries)) for kind, entries in kinds]


def _record(entry: Entry) -> dict[str, str]:
    return {
        "kind": entry.kind,
        "name": entry.name,
        "parameters": _parameters(entry, shared=None),
        "origin": entry.origin,
        "summary": entry.summary,
    }


def _section(title: str, entries: list[Entry], width: int) -> str:
    """A name in the margin and prose beside it, which wraps better than a table's columns."""
    margin = min(max(len(entry.name) for entry in entries), _LONGEST_NAME) + 4
    lines = [title]
    sharing = ""

    def add(name: str, text: str) -> None:
        first = f"  {name}  ".ljust(margin)
        wrapper = textwrap.TextWrapper(width, first, " " * margin, break_on_hyphens=False)
        lines.extend(wrapper.wrap(plain(text)) or [first.rstrip()])

    for entry in entries:
        origin = "" if entry.origin == BUILT_IN else f" From {entry.origin}."
        add(entry.name, entry.summary + origin)
        shared = _parameters(entry, shared=True)
        if own := _parameters(entry, shared=False):
            add("", f"[{own}, *]" if shared else f"[{own}]")
        sharing = sharing or shared
    if sharing:
        add("*", f"[{sharing}]")
    return "\n".join([*lines, ""])


def _parameters(entry: Entry, shared: bool | None) -> str:
    """With their defaults: all of them, or those that many classes do, or do not, share."""
    return ", ".join(
        _with_default(key, field.default)
        for key, field in parameters(entry.cls).items()
        if shared in (None, "shared" in field.metadata) and not field.name.startswith("_")
    )


def _with_default(key: str, default: object) -> str:
    is_stated = default is not None and default is not attrs.NOTHING
    text = value_text(default) if is_stated and not hasattr(default, "factory") else ""
    return f"{key}={text}" if text else key
