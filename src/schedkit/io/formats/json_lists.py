"""Job lists in plain JSON, as test runners and scripts write them."""

from itertools import chain
from typing import Any

import attrs

from schedkit.core.problem import Problem
from schedkit.core.reader import Reader
from schedkit.io.formats.parsing import parse_amount
from schedkit.io.formats.problem_json import problem_from
from schedkit.io.source import Source
from schedkit.io.tables.job_table import problem_from_table
from schedkit.support.errors import InputError, excerpt
from schedkit.support.limits import MAX_CELLS, check_limit


@attrs.frozen
class JsonListReader(Reader):
    """A JSON list of durations or of records, or an {id: duration} map such as pytest-split's."""

    def recognises(self, source: Source) -> bool:
        return source.json is not None

    def read(self, source: Source) -> Problem:
        document: Any = source.json
        if isinstance(document, dict):
            return _from_durations(list(document.values()), list(document), source)
        if document and isinstance(document[0], dict):
            return _from_records(document, source)
        if document and all(map(_is_named_time, document)):
            ids = [name for name, _ in document]
            return _from_durations([time for _, time in document], ids, source)
        return _from_durations(document, None, source)


def _from_durations(durations: list[Any], ids: list[str] | None, source: Source) -> Problem:
    if not {int, float}.issuperset(map(type, durations)):
        names = ids or map(str, range(len(durations)))
        durations = [
            parse_amount(duration, f"the duration of task {excerpt(name)}")
            for name, duration in zip(names, durations, strict=True)
        ]
    return Problem.from_durations(durations, ids=ids, machines=source.machine_count())


def _from_records(records: list[dict[str, Any]], source: Source) -> Problem:
    """Records are a table's rows, unless they are plainly the tasks of our own format."""
    if not {dict}.issuperset(map(type, records)):
        stray = next(record for record in records if not isinstance(record, dict))
        raise InputError(f"an entry of the list must be an object, not {excerpt(stray)}")
    keys = dict.fromkeys(chain.from_iterable(records))
    has_table = any(isinstance(record.get("duration"), list) for record in records)
    options = source.options.stated or source.options.ignored or source.options.features
    if has_table or (keys.keys() <= {"id", "duration", "features"} and not options):
        return problem_from({"tasks": records}, source)
    check_limit(len(keys) * len(records), MAX_CELLS, "cells")
    return problem_from_table({key: [row.get(key) for row in records] for key in keys}, source)


def _is_named_time(entry: object) -> bool:
    """pytest-split's older files are lists of such pairs."""
    return isinstance(entry, list) and len(entry) == 2 and isinstance(entry[0], str)
