"""What the methods of one search share: the best plan, the bound, and the effort left."""

import copy
import math
import threading
from collections.abc import Iterator

import attrs

from schedkit.core.context import Context
from schedkit.core.dispatcher import Dispatcher
from schedkit.core.objective import Makespan
from schedkit.core.parts import Part
from schedkit.core.problem import Problem
from schedkit.core.schedule import Schedule
from schedkit.core.simulator import simulate
from schedkit.engine.bounds.lower_bound import lower_bound, round_up, time_unit
from schedkit.engine.rng import new_rng
from schedkit.support.arrays import Plan

# Work is counted in rough nanoseconds. A slice of it is short enough for any deadline.
WORK_SLICE = 2_000_000
# Kernels take two values to be equal within this share of a schedule's tolerance.
TIE = 1e-3
# Once the value is proved, the makespan gets this share of the effort, or this much work if less.
_TIE_SHARE = 0.25
_TIE_WORK = 5e8
# Handing a plan in takes up to this many times as long as simulating it.
_HANDING_IN = 3
# A search is still gaining if the second half of its effort took this share off the value.
_QUICK_GAIN = 0.01


def simulation_work(problem: Problem) -> float:
    """The work of turning a method's arrays into a schedule, or a schedule into its arrays."""
    return 100_000 + 200 * len(problem)


@attrs.define
class _Findings:
    """The part of the state that all threads share."""

    best: Schedule
    best_without_copies: Schedule
    # The best value when half of the effort was gone, or else the first.
    halfway_value: float
    bound: float = -math.inf
    # Both are set when the value is proved under an objective that is not the makespan.
    least_makespan: float = math.inf
    share_allowed: float = 1.0
    stopped: bool = False
    lock: threading.RLock = attrs.field(factory=threading.RLock)


class State:
    """One thread's view of a search. Effort is counted in work or, under a time limit, in time.

    Another thread may replace `best` at any moment, so read it once for each use.

    Args:
        problem: The problem to solve.
        context: The dispatcher's context.
        work: The work allowed if there is no time limit.
        first: The heuristic that gives the first plan.

    Attributes:
        problem: The problem, less any machines that no schedule needs.
        unit: A whole number of which every value is a multiple, or else 0.
        origin: The time before which no task can start. Margins are shares of the time since then.
        rng: This thread's random numbers for kernels. Python code draws from `context.rng`.
        thread: This thread's number, from 0.
        threads: How many threads are searching.
    """

    def __init__(self, problem: Problem, context: Context, work: float, first: Dispatcher) -> None:
        self._asked = problem
        self.context = context
        start = context.start if context.problem is problem else None
        if start is None:  # A start may use any of the machines.
            problem = _without_surplus_machines(problem)
        self.problem = problem
        self.work = work
        self.origin = (
            float(max(problem.releases.min(), problem.available.min())) if len(problem) else 0.0
        )
        self.rng = new_rng(context.rng)
        self.thread = 0
        self.threads = 1
        self._spent = 0.0
        plan = first.dispatch(problem, context)
        planned = context.elapsed()
        schedule = simulate(problem, plan)
        self._found = _Findings(schedule, schedule, schedule.value)
        self._heuristic_seconds = context.elapsed()
        self._reserve = _HANDING_IN * (context.elapsed() - planned)
        self.unit = time_unit(problem)
        self._record(schedule)
        if start is not None:
            self.consider(start.plan)
        self.prove(lower_bound(problem))

    def for_thread(self, thread: int) -> "State":
        """A view for another thread, with the same findings and random numbers of its own."""
        view = copy.copy(self)
        view.thread = thread
        view.rng = new_rng(self.context.rng)
        return view

    @property
    def best(self) -> Schedule:
        """The schedule with the lowest value so far and, among those, the shortest makespan."""
        return self._found.best

    @property
    def best_without_copies(self) -> Schedule:
        """The best of the schedules that run each task once."""
        return self._found.best_without_copies

    @property
    def value(self) -> float:
        """The best schedule's value, which may be zero or negative."""
        return self.best.value

    @property
    def makespan(self) -> float:
        """The best schedule's makespan."""
        return self.best.makespan

    @property
    def bound(self) -> float:
        """A value that no schedule can beat, which may be minus infinity."""
        return self._found.bound

    @property
    def good_enough(self) -> float:
        """A value up to this meets the bound."""
        return self.bound + self.best.tolerance / 2

    @property
    def proved(self) -> bool:
        """Whether the value meets the bound. The makespan is then all that can still improve."""
        return self.value <= self.good_enough

    def consider(self, plan: Plan) -> Schedule:
        """Simulate a plan, keep it if it is the best so far, and return its schedule."""
        schedule = simulate(self.problem, plan)
        found = self._found
        with found.lock:
            if len(schedule.ends) == len(self.problem) and schedule.beats(self.best_without_copies):
                found.best_without_copies = schedule
            if schedule.beats(found.best):
                found.best = schedule
                if self.used <= 1 / 2:
                    found.halfway_value = schedule.value
                self._record(schedule)
                self._notice_proof()
        return schedule

    def prove(self, bound: float) -> None:
        """Declare that no schedule has a lower value."""
        with self._found.lock:
            self._found.bound = max(self.bound, round_up(float(bound), self.unit))
            self._notice_proof()

    def stop(self) -> None:
        """End the search on every thread, as an exact method does once it has broken ties too."""
        self._found.stopped = True

    def spend(self, work: float) -> None:
        """Count this much work as done."""
        self._spent += work

    @property
    def used(self) -> float:
        """The share of the effort that is gone."""
        if self.context.time_limit is None:
            share = self._spent / self.work if self.work else 1.0
        else:
            share = (self.context.elapsed() + self._reserve) / (self.context.time_limit or 1e-300)
        return share / self._found.share_allowed

    @property
    def expected_work(self) -> float:
        """The work that one thread can expect to do in the whole search."""
        return self.work if self.context.time_limit is None else 1e9 * self.context.time_limit

    @property
    def work_left(self) -> float:
        """The part of that work which is still to be done."""
        return max(self.expected_work * (1 - self.used), 0.0)

    @property
    def settled(self) -> bool:
        """Whether nothing is left to gain, in the value or in the makespan."""
        found = self._found
        return found.stopped or (self.proved and self.makespan <= found.least_makespan)

    @property
    def finished(self) -> bool:
        """Whether the search is settled, out of effort, or asked to stop."""
        return self.settled or self.used >= 1 or self.context.should_stop()

    @property
    def cut_short(self) -> bool:
        """Whether the effort ran out while the value was still falling quickly."""
        gain = self._found.halfway_value - self.value
        return self.used >= 1 and not self.proved and gain > _QUICK_GAIN * self.best.scale

    @property
    def has_time_for_a_heuristic(self) -> bool:
        """Whether the time limit leaves room for one more like the first."""
        left = self.context.time_left()
        return left is None or left > self._heuristic_seconds + self._reserve

    def has_time_for(self, work: float) -> bool:
        """Whether the time limit leaves room for this much work that cannot be cut short."""
        left = self.context.time_left()
        return left is None or (left > 1e-9 * work and self.has_time_for_a_heuristic)

    def round(self, share: float = 1.0, work: float = math.inf) -> Iterator[float]:
        """Progress from 0 towards 1, over this share of the effort left or this much work."""
        used = self.used
        spent = self._spent
        while used < 1 and not self.finished:
            progress = max((self.used - used) / (share * (1 - used)), (self._spent - spent) / work)
            if progress >= 1:
                return
            yield progress

    def _record(self, schedule: Schedule) -> None:
        if self.context.problem is self._asked:
            self.context.record(attrs.evolve(schedule, problem=self._asked))

    def _notice_proof(self) -> None:
        """With the value proved, leave a little effort for shortening the makespan."""
        found = self._found
        if (
            Part.OBJECTIVE in self.problem.parts
            and found.least_makespan == math.inf
            and self.proved
        ):
            least = lower_bound(self.problem.replace(objective=Makespan()))
            found.least_makespan = least + float(self.problem.rounding(least))
            share = min(_TIE_SHARE, _TIE_WORK / max(self.expected_work, 1))
            found.share_allowed = min(self.used + share, 1.0)


def _without_surplus_machines(problem: Problem) -> Problem:
    """One interchangeable machine for each task is all that any schedule needs."""
    needed = len(problem)
    if not (0 < needed < problem.machines and problem.interchangeable_machines):
        return problem
    if problem.allows_copies and not problem.criterion.regular:  # Any further copy might gain.
        return problem
    return attrs.evolve(
        problem,
        machines=needed,
        times=problem.times if problem.times.ndim == 1 else problem.times[:, :needed],
        speeds=None if problem.speeds is None else problem.speeds[:needed],
        crew=None if problem.crew is None else problem.crew[:needed],
        bandwidth=problem.link_bandwidths[0],
    )
