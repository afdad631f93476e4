"""A log of timed tasks: who did what, how long it took, and in which order."""

from typing import Any, NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from schedkit.curves.fitting.log_clock import MOMENT_ROLES, Clock, in_time
from schedkit.curves.fitting.log_leftovers import ask_about_leftovers, residuals
from schedkit.curves.fitting.log_roles import TIMINGS, place_columns
from schedkit.curves.fitting.timings import timings_from
from schedkit.io.tables.calendar import WorkingWeek
from schedkit.io.tables.opening import table_in
from schedkit.io.tables.options import TableOptions
from schedkit.io.tables.sums import check_last_row
from schedkit.io.tables.table import Table
from schedkit.io.tables.units import SECONDS
from schedkit.io.tables.work import durations_in, quantities_in
from schedkit.support.arrays import FloatArray, IntArray
from schedkit.support.errors import InputError
from schedkit.support.limits import MAX_VALUE

_MINUTES_AN_HOUR = 60
_SLIP_TOLERANCE = 0.8  # In log time.
_MOST_SLIPS = 0.05  # As a share of the rows. More are no slips.
_MOST_NAMED_ROWS = 10
_ROUNDING = 0.01
_AROUND_THE_CLOCK = WorkingWeek(weekdays="1111111")


class Groups(NamedTuple):
    """The distinct names in a column, and for each row the index of its own."""

    names: list[str]
    of: IntArray

    def means(self, values: FloatArray) -> FloatArray:
        """For each name, the mean of its rows' values."""
        return np.bincount(self.of, values) / np.bincount(self.of)

    def deviations(self, values: FloatArray) -> FloatArray:
        """Each row's value, less the mean for its name."""
        return values - self.means(values)[self.of]


@attrs.frozen(eq=False)
class Log:
    """Timed tasks, in the order in which they were done.

    Attributes:
        rows: The row of the table that each task came from.
        planned: The time that was planned for one unit of each, if the log says.
        done: How many units of the same family the worker had finished before each. It is more
            than the log's own rows show where the log states positions.
        remarks: They name the rows that were set aside in reading.
    """

    table: Table
    rows: IntArray
    times: FloatArray
    unit: str | None
    planned: FloatArray | None
    workers: Groups
    families: Groups
    quantities: FloatArray
    done: FloatArray
    clock: Clock | None
    remarks: tuple[str, ...] = ()

    @property
    def of_a_crew(self) -> bool:
        """Whether it has more to tell than one curve can hold."""
        named = "worker" in self.table.roles or "family" in self.table.roles
        return named or bool((self.quantities != 1).any())

    @property
    def series(self) -> IntArray:
        """For each row, a number that is the same for the same worker and family."""
        return _series(self.workers, self.families)

    @property
    def hours_a_week(self) -> float | None:
        """How many hours of a week its clock counts, if it has dates."""
        if self.clock is None or self.clock.week is None:
            return None
        return (self.table.options.week or _AROUND_THE_CLOCK).seconds["w"] / SECONDS["h"]

    @property
    def sizes(self) -> FloatArray:
        """Each planned time over its family's usual one: a larger task is not a slower worker."""
        if self.planned is None:
            return np.ones(len(self.times))
        return np.exp(self.families.deviations(np.log(self.planned)))

    @property
    def varies_in_size(self) -> NDArray[np.bool_]:
        """For each family, whether its units have different planned times."""
        return self.families.means(np.abs(np.log(self.sizes))) > _ROUNDING


def read_log(data: Any, options: TableOptions) -> Log:
    """The log in a file's bytes or in a frame, ordered by its dates, positions or rows."""
    table = table_in(data, TIMINGS, options)
    check_last_row(table)
    with table.questions.noting():
        place_columns(table)
        if "duration" not in table.roles:
            table.questions.ask()
        log = _log(table)
    table.questions.ask()
    return log


def _log(table: Table) -> Log:
    remarks = _set_aside(table, _without_output(table), "nothing was made")
    leftovers = table.free
    times, unit, _ = durations_in(table, table["duration"])
    workers = _groups(table, "worker")
    families = _groups(table, "family")
    quantities = np.ones(len(times))
    if "quantity" in table.roles:
        quantities = quantities_in(table["quantity"])
    positions = None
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

    planned = _planned(table, unit, quantities, families)
    series = _series(workers, families)
    done = earlier_sum(quantities[order], series[order]) if done is None else done[order]
    log = Log(
        table=table,
        rows=order,
        times=times[order],
        unit=unit,
        planned=None if planned is None else planned[order],
        workers=Groups(workers.names, workers.of[order]),
        families=Groups(families.names, families.of[order]),
        quantities=quantities[order],
        done=done,
        clock=clock,
        remarks=remarks,
    )
    if times.min() <= 0 or not (leftovers or "quantity" in table.roles):
        return log

    slopes = [np.log(log.quantities), np.log(log.done + np.ceil(log.quantities / 2))]
    left = residuals(np.log(log.times / log.sizes), [log.workers.of, log.families.of], slopes)
    slips = order[np.abs(left - np.log(_MINUTES_AN_HOUR)) < _SLIP_TOLERANCE]
    if "quantity" in table.roles and 0 < len(slips) < _MOST_SLIPS * len(times):
        remarks += _set_aside(table, np.sort(slips), "the time is some 60 times the usual")
        log = _log(table)
        return attrs.evolve(log, remarks=remarks + log.remarks)
    ask_about_leftovers(table, leftovers, order, left)
    return log


def _without_output(table: Table) -> IntArray:
    """The rows with a quantity of 0, and those of a family such as Holiday that never has one."""
    if "quantity" not in table.roles:
        return np.zeros(0, np.int64)
    quantities = table["quantity"].counts(blank=np.nan)
    families = _groups(table, "family").of
    is_counted = np.bincount(families, ~np.isnan(quantities)) > 0
    return np.flatnonzero((quantities == 0) | (~is_counted[families] & is_counted.any()))


def _set_aside(table: Table, rows: IntArray, why: str) -> tuple[str, ...]:
    """Takes these rows out of the table, and returns a remark that names them."""
    if not len(rows):
        return ()
    named = ", ".join(str(table.rows.numbers[row]) for row in rows[:_MOST_NAMED_ROWS].tolist())
    if len(rows) > _MOST_NAMED_ROWS:
        named += f" and {len(rows) - _MOST_NAMED_ROWS:,} more"
    table.drop_rows(set(rows.tolist()))
    return (f"set aside {table.rows.noun} {named}, where {why}",)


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


def _planned(
    table: Table, unit: str | None, quantities: FloatArray, families: Groups
) -> FloatArray | None:
    """The planned time of one unit. The column is for whole rows if it grows with the quantity."""
    if "normal" not in table.roles:
        return None
    stated = table["normal"].durations(target=unit).values
    if stated.min() <= 0:
        table.aside += table.roles.pop("normal")
        return None
    readings = stated, stated / quantities
    return min(readings, key=lambda planned: np.var(families.deviations(np.log(planned))))
