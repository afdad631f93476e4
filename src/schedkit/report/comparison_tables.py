"""A comparison in any format, and the choice of its tables."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict, Unpack

import attrs

from schedkit.experiments.comparison import RECORD_KINDS, Comparison, RecordKind
from schedkit.experiments.measures import measures_named
from schedkit.report import result_tables
from schedkit.report.captions import conditions
from schedkit.report.formats import Records, Report, finite
from schedkit.report.latex import check_reference
from schedkit.report.measure_table import measure_records, measure_table
from schedkit.report.table import Table
from schedkit.support.errors import InputError, excerpt

Show: TypeAlias = Literal["auto", "settings", "summary", "pairs", "rankings"]
_MOST_SETTINGS = 24
_FEWEST_TO_POOL = 3
_TABLES: dict[str, Callable[[Comparison, Mapping[str, str]], Table]] = {
    "settings": result_tables.settings_table,
    "summary": result_tables.summary_table,
    "pairs": result_tables.pairs_table,
    "rankings": result_tables.rankings_table,
}


class Layout(TypedDict, total=False):
    """How a comparison is shown.

    Attributes:
        show: Which table: "settings", "summary", "pairs", "rankings" or, by default, "auto".
        measure: Instead, a table of one measure or several, with a column for each dispatcher.
        names: Display names for dispatchers, factors and levels, such as {"heft": "HEFT"}.
        caption: The table's title.
        label: The key by which a LaTeX document refers to the table.
    """

    show: Show
    measure: str | Sequence[str] | None
    names: Mapping[str, str] | None
    caption: str | None
    label: str | None


def check_layout(**layout: Unpack[Layout]) -> None:
    """Refuse a layout that is wrong, which can be known before any run."""
    show = layout.get("show", "auto")
    if unknown := layout.keys() - Layout.__annotations__.keys():
        raise InputError(f"unknown option {min(unknown)!r}")
    if show not in ("auto", *_TABLES):
        raise InputError(f"unknown table {excerpt(show)}; valid names: {', '.join(_TABLES)}")
    if measures_named(layout.get("measure")) and show != "auto":
        raise InputError("--measure makes a table of its own, so leave out --show")
    check_reference(layout.get("label") or "")


@attrs.frozen
class ComparisonReport(Report):
    """JSON holds every table. The other formats hold those that the layout asks for."""

    comparison: Comparison
    layout: Layout

    def __attrs_post_init__(self) -> None:
        check_layout(**self.layout)

    def tables(self) -> list[Table]:
        """The tables that the layout asks for. The last one states the experiment's conditions."""
        comparison = self.comparison
        layout = self.layout
        names = layout.get("names") or {}
        caption = layout.get("caption")
        label = layout.get("label")
        show = layout.get("show", "auto")
        if measures := measures_named(layout.get("measure")):
            tables = [measure_table(comparison, measures, names)]
        else:
            shown = _worth_showing(comparison) if show == "auto" else [show]
            if caption or label:  # Either belongs to one table.
                shown = shown[-1:]
            tables = [_TABLES[one](comparison, names) for one in shown]
        last = tables.pop()
        notes = [*last.notes, *conditions(comparison)]
        title = caption or last.title
        return [*tables, attrs.evolve(last, title=title, notes=notes, reference=label or "")]

    def document(self) -> dict[str, Any]:
        fields = "baseline", "unit", "by", "notes", "readings", "error"
        head = {field: getattr(self.comparison, field) for field in fields}
        if measures := measures_named(self.layout.get("measure")):
            head["measures"] = measure_records(self.comparison, measures)
        return head | {kind: _nested(self.comparison, kind) for kind in RECORD_KINDS}

    def records(self) -> Records:
        comparison = self.comparison
        if measures := measures_named(self.layout.get("measure")):
            return Records.from_rows(measure_records(comparison, measures))
        if (show := self.layout.get("show", "auto")) != "auto":
            if not (records := comparison.records(show)):
                raise InputError(f"there are no {show}: that needs more dispatchers that ran")
            return Records.from_rows(records)
        records = comparison.records("summary" if comparison.by else "runs")
        for record in records:
            if record.get("plan") is not None:
                record["plan"] = json.dumps(record["plan"])
        return Records.from_rows(records)


def _worth_showing(comparison: Comparison) -> list[str]:
    settings = comparison.problems.by_setting().groups.max() + 1
    if comparison.by or settings > _MOST_SETTINGS:
        return ["summary"]
    pooled = any(len(table) >= _FEWEST_TO_POOL for table in comparison.levels)
    return ["settings", "summary"] if pooled else ["settings"]


def _nested(comparison: Comparison, kind: RecordKind) -> list[dict[str, Any]]:
    return [finite(attrs.asdict(row, recurse=False)) for row in getattr(comparison, kind)]
