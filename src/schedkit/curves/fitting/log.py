"""A log of timed tasks: who did what, how long it took, and in which order."""

from typing import Any, NamedTuple

import attrs
import numpy as np

from schedkit.curves.fitting.log_clock import MOMENT_ROLES, Clock, in_time
from schedkit.curves.fitting.log_roles import place_columns
from schedkit.curves.fitting.timings import timings_from
from schedkit.io.tables.opening import table_in
from schedkit.io.tables.options import TableOptions
from schedkit.io.tables.sums import check_last_row
from schedkit.io.tables.table import Table
from schedkit.io.tables.times import durations_in, quantities_in
from schedkit.io.tables.vocabulary import TIMINGS
from schedkit.support.arrays import FloatArray, IntArray
from schedkit.support.errors import InputError
from schedkit.support.limits import MAX_VALUE


class Groups(NamedTuple):
    """The distinct names in a column, and for each row the index of its own."""

    names: list[str]
    of: IntArray


@attrs.frozen(eq=False)
class Log:
    """Timed tasks, in the order in which they were done.

    `done` is how many units of the same family the worker had finished before each. It is more
    than the log's own rows show where the log states positions.
    """

    table: Table
    times: FloatArray
    workers: Groups
    families: Groups
    quantities: FloatArray
    done: FloatArray
    clock: Clock | None

    @property
    def of_a_crew(self) -> bool:
        """Whether it has more to tell than one curve can hold."""
        named = "worker" in self.table.roles or "family" in self.table.roles
        return named or bool((self.quantities != 1).any())

    @property
    def series(self) -> IntArray:
        """For each row, a number that is the same for the same worker and family."""
        return _series(self.workers, self.families)


def read_log(data: Any, options: TableOptions) -> Log:
    """The log in a file's bytes or in a frame, ordered by its dates, positions or rows."""
    table = table_in(data, TIMINGS, options)
    check_last_row(table)
    place_columns(table)
    times, unit, _ = durations_in(table, table["duration"])
    workers, families = _groups(table, "worker"), _groups(table, "family")
    quantities, positions = np.ones(len(times)), None
    if "quantity" in table.roles:
        quantities = quantities_in(table["quantity"])
    if "position" in table.roles:
        positions = timings_from(times, table["position"].numbers(-MAX_VALUE)).positions

    # Positions either state each row's experience, or only number the rows of the whole log.
    done = None
    if positions is not None and (quantities == 1).all() and _restart(positions, workers, families):
        done = positions - 1
        if len(workers.names) == len(families.names) == 1:
            table.release(*MOMENT_ROLES)
    order, clock = in_time(table, times, unit, workers.of)
    if clock is None and positions is not None and done is None:
        order = np.argsort(positions, kind="stable")

    times, quantities = (times / _normal(table, unit))[order], quantities[order]
    workers, families = (Groups(names, of[order]) for names, of in (workers, families))
    done = earlier_sum(quantities, _series(workers, families)) if done is None else done[order]
    return Log(table, times, workers, families, quantities, done, clock)


def _series(workers: Groups, families: Groups) -> IntArray:
    return workers.of * len(families.names) + families.of


def earlier_sum(values: FloatArray, groups: IntArray) -> FloatArray:
    """For each row, the sum of the values in the earlier rows of its group."""
    order = np.argsort(groups, kind="stable")
    before = np.cumsum(values[order]) - values[order]
    sums = np.empty(len(values))
    sums[order] = before - before[np.searchsorted(groups[order], groups[order])]
    return sums


def _groups(table: Table, role: str) -> Groups:
    if role not in table.roles:
        return Groups([""], np.zeros(len(table), np.int64))
    labels = table[role].categories()
    index = {name: at for at, name in enumerate(dict.fromkeys(labels))}
    if role == "worker" and "" in index:
        raise InputError(f"{table[role].where(labels.index(''))}: the worker is missing")
    return Groups(list(index), np.array([index[label] for label in labels], np.int64))


def _restart(positions: FloatArray, workers: Groups, families: Groups) -> bool:
    """Whether positions count within each worker and family, and not across them."""

    def repeat(*groups: IntArray) -> bool:
        return len(np.unique(np.column_stack([positions, *groups]), axis=0)) < len(positions)

    some_change_family = len(np.unique(_series(workers, families))) > len(workers.names)
    if some_change_family:
        return repeat(workers.of)
    return len(workers.names) == 1 or repeat()


def _normal(table: Table, unit: str | None) -> FloatArray | float:
    """Each task's planned time, if those differ: a larger task is not a slower worker."""
    if "normal" in table.roles:
        normal = table["normal"].durations(target=unit).values
        if normal.min() > 0 and normal.max() > normal.min():
            return normal
        table.release("normal")
    return 1.0
