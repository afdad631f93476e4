"""Sharing tasks among workers that get faster within a family, without a plan made beforehand.

The waiting tasks of a family form a lot. It goes to a worker that has learned the family, or else
into a line from which any worker claims it. A worker takes its lots oldest first. With nothing
left, it takes the far end of another's lot, if it can warm up and do that before the owner would.
All times are estimated from the batches finished so far.
"""

import itertools
import math
import sys
import time
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Hashable
from typing import NamedTuple

import attrs

from schedkit.running.backlog import Backlog, Tasks, joined
from schedkit.running.driver import Finished
from schedkit.running.hints import NO_FAMILY, Lineup, total_work

# Workers get faster, so each batch halves the say that earlier ones have in a worker's pace.
_MEMORY = 0.5
_UNKNOWN_PACE = 1e-6
# A batch below this part of a full one would cost more in messages than it could even out.
_SMALLEST_PART = 32
# New tasks join a lot for this long after its first result, so that no family holds up the rest.
_TURN_SECONDS = 1.0
_FAMILIES_REMEMBERED = 10_000
_LOTS_CONSIDERED = 8
# In a lasting pool a new family may evict one that the next call needs, and so costs two warm-ups.
# That is offset by a share of the time for which the worker has watched others' tasks wait.
_LASTING_WARM_UPS = 2
_LEAST_LASTING_WARM_UP = 0.01
_IDLE_SHARE = 0.1
_ALL_TASKS = range(sys.maxsize)


@attrs.define
class _Pace:
    """Seconds for each unit of expected work."""

    seconds: float = 0.0
    work: float = 0.0

    def add(self, seconds: float, work: float, memory: float = 1.0) -> None:
        self.seconds = self.seconds * memory + seconds
        self.work = self.work * memory + work

    def value(self, default: float) -> float:
        return self.seconds / self.work if self.work else default


@attrs.define(eq=False)
class _Holder:
    """A worker, or the line: its lots, and the work in them. The rest describes a worker."""

    lots: deque["_Lot"] = attrs.Factory(deque)
    work: float = 0.0
    running: dict["_Lot", Tasks] = attrs.Factory(dict)
    # The families that it has met, with the latest last.
    learned: dict[Hashable, None] = attrs.Factory(dict)
    pace: _Pace = attrs.Factory(_Pace)
    # When it last asked for a batch, and how long it has been left idle beside waiting tasks.
    asked: float = 0.0
    idle: float = 0.0
    from_back: bool = False

    @property
    def first_running(self) -> "_Lot":
        return next(iter(self.running))

    def has_just_done(self, family: Hashable) -> bool:
        return bool(self.learned) and next(reversed(self.learned)) == family


@attrs.define(eq=False)
class _Lot:
    """A lot stands among its holder's lots whenever it has tasks."""

    family: Hashable
    holder: _Holder
    age: float
    tasks: Backlog = attrs.Factory(Backlog)
    work: float = 0.0
    closes: float = math.inf
    # With durations alone, the seconds for a task at the front and at the back.
    ends: list[float] | None = None


class _Offer(NamedTuple):
    is_free: bool
    gain: float
    lot: _Lot
    size: int


class SharedQueue:
    """The queue of tasks that any machine may perform.

    Args:
        line: The tasks. Without them the queue is a lasting one, to which `add` brings them.
        companions: Asked of a batch's first task just before it starts. It gives the tasks that
            may share a batch with it, or none at all if the task is to be dropped.
    """

    def __init__(
        self,
        machines: int,
        line: Lineup | None = None,
        companions: Callable[[int], range] = lambda task: _ALL_TASKS,
    ) -> None:
        self._workers = [_Holder() for _ in range(machines)]
        self._line = _Holder()
        self._is_lasting = line is None
        self._companions = companions
        self._open: dict[Hashable, _Lot] = {}
        self._ages = itertools.count()
        self._work: dict[int, float] = {}
        self._waiting = 0
        self._warm = _Pace()
        self._cold = _Pace()
        self._cold_starts = 0
        if line is not None:
            self.add(line)

    def add(self, line: Lineup) -> None:
        self._work |= line.work
        for family, tasks in line.families:
            lot = self._open.get(family)
            if lot is None or time.perf_counter() > lot.closes:
                knowing = [worker for worker in self._workers if family in worker.learned]
                holder = min(knowing, key=lambda worker: worker.work, default=self._line)
                lot = self._open[family] = _Lot(family, holder, next(self._ages))
                if family is NO_FAMILY and line.work:
                    lot.ends = [math.inf, 0.0]
            # What an idle worker did last is the surest to be still loaded.
            first = bool(lot.holder.has_just_done(family) and not lot.holder.running)
            self._insert(lot, tasks, first or lot.age < 0, at_back=True)

    def take(self, machine: int, most: int) -> Tasks:
        worker = self._workers[machine]
        # Batches shrink towards the end, so that the workers finish together.
        share = self._waiting // (2 * len(self._workers))
        size = min(most, max(share, most // _SMALLEST_PART, 1))
        while not worker.running and (lot := self._next_lot(worker) or self._take_over(worker)):
            worker.from_back = self._back_is_longer(lot, worker)
            if companions := self._companions(lot.tasks.peek(worker.from_back)):
                self._fill_batch(worker, lot, size, companions)
            else:
                self._retire(lot, self._remove(lot, 1, worker.from_back))
        worker.asked = time.perf_counter()
        return joined(list(worker.running.values()))

    def _next_lot(self, worker: _Holder) -> _Lot | None:
        """The older of the worker's first lot and the line's."""
        if worker.lots and not (self._line.lots and self._line.lots[0].age < worker.lots[0].age):
            return worker.lots[0]
        return self._line.lots[0] if self._line.lots else None

    def _fill_batch(self, worker: _Holder, lot: _Lot, room: int, companions: range) -> None:
        """Give the worker tasks of this lot, and then any whole lots that there is room for."""
        from_back = worker.from_back
        while True:
            if lot.holder is not worker and lot.family is not NO_FAMILY:
                self._move(lot, worker)
            runs = []
            while room and lot.tasks.count and lot.tasks.peek(from_back) in companions:
                run = self._remove(lot, room, from_back)
                runs.append(list(reversed(run)) if from_back else run)
                room -= len(run)
            worker.running[lot] = joined(runs)
            later = None if from_back else self._next_lot(worker)
            if not later or later.ends or later.tasks.count > room:
                return
            if later.tasks.peek(at_back=False) not in companions:
                return
            lot = later

    def shorten(self, machine: int, count: int) -> None:
        worker = self._workers[machine]
        excess = sum(map(len, worker.running.values())) - count
        while excess > 0:
            lot, tasks = worker.running.popitem()
            returned = tasks[-excess:]
            if kept := tasks[:-excess]:
                worker.running[lot] = kept
            excess -= len(returned)
            in_order = returned[::-1] if worker.from_back else returned
            self._insert(lot, in_order, first=True, at_back=worker.from_back)

    def finish(self, finished: Finished) -> None:
        worker = self._workers[finished.machine]
        self.shorten(finished.machine, len(finished.tasks))
        if worker.running:
            self._time(worker, finished)
        for lot, tasks in worker.running.items():
            lot.closes = min(lot.closes, time.perf_counter() + _TURN_SECONDS)
            self._retire(lot, tasks)
            if lot.ends is not None:
                lot.ends[worker.from_back] = finished.seconds / len(tasks)
            if lot.family is not NO_FAMILY:
                lot.age = -1  # A lot that is begun comes before any other.
                worker.learned.pop(lot.family, None)
                worker.learned[lot.family] = None
                if len(worker.learned) > _FAMILIES_REMEMBERED:
                    del worker.learned[next(iter(worker.learned))]
        worker.running = {}
        worker.asked = time.perf_counter()

    def forget(self, machine: int) -> None:
        self._workers[machine].learned.clear()

    def _insert(self, lot: _Lot, tasks: Tasks, first: bool, at_back: bool) -> None:
        """Put tasks into a lot. An empty one becomes its holder's `first` lot, or else its last."""
        if not lot.tasks.count:
            lot.holder.lots.insert(0 if first else len(lot.holder.lots), lot)
        lot.tasks.put(tasks, at_back)
        work = total_work(tasks, self._work)
        lot.work += work
        lot.holder.work += work
        self._waiting += len(tasks)

    def _remove(self, lot: _Lot, most: int, from_back: bool) -> Tasks:
        tasks = lot.tasks.cut(most, from_back)
        if not lot.tasks.count:
            lot.holder.lots.remove(lot)
        work = total_work(tasks, self._work)
        lot.work -= work
        lot.holder.work -= work
        self._waiting -= len(tasks)
        return tasks

    def _move(self, lot: _Lot, worker: _Holder) -> None:
        lot.holder.lots.remove(lot)
        lot.holder.work -= lot.work
        lot.holder = worker
        worker.lots.appendleft(lot)
        worker.work += lot.work

    def _retire(self, lot: _Lot, tasks: Tasks) -> None:
        """Keep nothing of tasks that are over."""
        if self._work:
            for task in tasks:
                self._work.pop(task, None)
        if not lot.tasks.count and self._open.get(lot.family) is lot:
            del self._open[lot.family]

    def _back_is_longer(self, lot: _Lot, worker: _Holder) -> bool:
        """Whether tasks sorted by their expected durations prove to be in the wrong order.

        The second worker to come begins with the task that should be the quickest, to find out.
        """
        if lot.ends is None:
            return False
        ends = [other.from_back for other in self._workers if lot in other.running]
        is_probe = ends == [False] and not lot.ends[1]
        return is_probe or lot.ends[1] > lot.ends[0]

    def _time(self, worker: _Holder, finished: Finished) -> None:
        """Learn the warm pace or the cold one from a batch."""
        families = [lot.family for lot in worker.running if lot.family is not NO_FAMILY]
        work = total_work(finished.tasks, self._work)
        cold_starts = sum(family not in worker.learned for family in families)
        goes_on = len(families) == 1 and worker.has_just_done(families[0])
        if not goes_on:
            worker.pace = _Pace()
        if cold_starts:
            self._cold.add(finished.seconds, work)
            self._cold_starts += cold_starts
        # A family from longer ago may have been loaded again, unless the batch was too quick.
        elif families and (
            goes_on or finished.seconds < self._cold.seconds / self._cold_starts / 2
        ):
            worker.pace.add(finished.seconds, work, _MEMORY)
            self._warm.add(finished.seconds, work)

    def _take_over(self, idle: _Holder) -> _Lot | None:
        """The lot that an idle worker takes from a busy one, if any."""
        owners = [worker for worker in self._workers if worker.running and worker.lots]
        if owners and self._is_lasting:
            since = max(idle.asked, min(owner.asked for owner in owners))
            idle.idle += time.perf_counter() - since
        offers = [
            self._offer(idle, owner, lot)
            for owner in owners
            for lot in itertools.islice(reversed(owner.lots), _LOTS_CONSIDERED)
        ]
        offers = [offer for offer in offers if offer.gain > 0]
        if not offers:
            return None
        is_free, _, lot, size = max(offers, key=lambda offer: (offer.is_free, offer.gain))
        if not is_free:
            idle.idle = 0.0
        if size == lot.tasks.count and lot not in lot.holder.running:
            self._move(lot, idle)
            return lot
        part = _Lot(lot.family, idle, lot.age)
        while part.tasks.count < size:
            tasks = self._remove(lot, size - part.tasks.count, from_back=True)
            self._insert(part, tasks, first=True, at_back=False)
        return part

    def _offer(self, idle: _Holder, owner: _Holder, lot: _Lot) -> _Offer:
        warm_up = self._warm_up()
        left, pace = self._estimate(owner, warm_up)
        if lot.family not in owner.learned and owner.first_running is not lot:
            return _Offer(True, left, lot, lot.tasks.count)  # It costs one warm-up, whoever has it.
        is_free = lot.family in idle.learned
        if not is_free:
            left -= max(warm_up - _IDLE_SHARE * idle.idle, 0.0)
        if left <= 0:
            return _Offer(is_free, 0.0, lot, 0)
        # Both finish together if the newcomer gets half of what is left after its warm-up.
        works = list(
            itertools.accumulate(self._work.get(task, 1.0) for task in reversed(lot.tasks))
        )
        size = max(bisect_right(works, left / 2 / pace), 1)
        seconds = pace * works[size - 1]
        return _Offer(is_free, min(seconds, left - seconds), lot, size)

    def _warm_up(self) -> float:
        """The seconds that a new family costs a worker. They are 0 until they have been seen."""
        seconds = 0.0
        if self._cold_starts and self._warm.work:
            excess = self._cold.seconds - self._cold.work * self._warm.value(0.0)
            seconds = max(excess / self._cold_starts, 0.0)
        if self._is_lasting:
            return _LASTING_WARM_UPS * max(seconds, _LEAST_LASTING_WARM_UP)
        return seconds

    def _estimate(self, worker: _Holder, warm_up: float) -> tuple[float, float]:
        """The seconds until the worker has done its lots, and its seconds for a unit of work."""
        pace = worker.pace.value(self._warm.value(self._cold.value(_UNKNOWN_PACE)))
        running = sum(total_work(tasks, self._work) for tasks in worker.running.values())
        elapsed = time.perf_counter() - worker.asked
        if not worker.has_just_done(worker.first_running.family):
            elapsed = max(elapsed - warm_up, 0.0) if self._is_lasting else elapsed - warm_up
        if elapsed > pace * running:
            # The batch is late, so the estimate was wrong. It may take as long again.
            late = elapsed - pace * running
            pace = elapsed / running
            return late + pace * worker.work, pace
        return pace * (running + worker.work) - elapsed, pace
