"""Job lists in plain JSON, as test runners and scripts write them."""

from itertools import chain
from typing import Any

import attrs

from schedkit.core.problem import Problem
from schedkit.core.reader import Reader
from schedkit.io.formats import json_values as values
from schedkit.io.formats.problem_json import problem_from
from schedkit.io.source import Source
from schedkit.io.tables.job_table import problem_from_table
from schedkit.support.errors import excerpt
from schedkit.support.limits import MAX_CELLS, check_limit


@attrs.frozen
class JsonListReader(Reader):
    """A JSON list of durations or of records, or an {id: duration} map such as pytest-split's."""

    def recognises(self, source: Source) -> bool:
        return source.json is not None

    def read(self, source: Source) -> Problem:
        listed, ids = source.json, None
        if isinstance(listed, dict):
            ids, listed = list(listed), list(listed.values())
        durations = values.items(listed, "JSON")
        if ids is None and durations and isinstance(durations[0], dict):
            return _from_records(values.objects(durations, "the list"), source)
        if ids is None and durations and all(map(_is_named_time, durations)):
            ids, durations = [pair[0] for pair in durations], [pair[1] for pair in durations]
        if not set(map(type, durations)) <= {int, float}:
            durations = [
                values.number(value, f"the duration of task {excerpt(name)}")
                for name, value in zip(
                    ids or map(str, range(len(durations))), durations, strict=True
                )
            ]
        return Problem.from_durations(durations, ids=ids, machines=source.machine_count())


def _from_records(records: list[dict[str, Any]], source: Source) -> Problem:
    """Records are a table's rows, unless they are plainly the tasks of our own format."""
    keys = dict.fromkeys(chain.from_iterable(records))
    listed = any(isinstance(record.get("duration"), list) for record in records)
    options = source.options.stated or source.options.ignored or source.options.features
    if listed or (keys.keys() <= {"id", "duration", "features"} and not options):
        return problem_from({"tasks": records}, source)
    check_limit(len(keys) * len(records), MAX_CELLS, "cells")
    return problem_from_table({key: [row.get(key) for row in records] for key in keys}, source)


def _is_named_time(entry: object) -> bool:
    """pytest-split's older files are lists of such pairs."""
    return isinstance(entry, list) and len(entry) == 2 and isinstance(entry[0], str)
