"""What a running dispatcher or agent is given besides its problem."""

import math
import os
import threading
from enum import IntEnum

import numpy as np

from schedkit.core.problem import Problem
from schedkit.core.schedule import Schedule
from schedkit.core.simulator import simulate
from schedkit.engine.kernels import work_clock
from schedkit.support.arrays import Plan
from schedkit.support.errors import InputError, RunError, excerpt
from schedkit.support.limits import MAX_VALUE, check_number, check_whole


class Stream(IntEnum):
    """Each user of a run's seed draws from its own stream."""

    GENERATOR = 0
    DISPATCHER = 1
    AGENT = 2
    NOISE = 3

    def rng(self, seed: int) -> "np.random.Generator":
        return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(self.value,)))


def usable_cores() -> int:
    """How many cores this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Context:
    """What a running dispatcher or agent is given: random numbers, the clock and a way to report.

    Args:
        problem: The problem that offered plans are for.
        seed: The seed of `rng`.
        time_limit: The seconds after which `should_stop` is true.
        stop: An event that ends the run as the time limit does, once it is set.
        start: A schedule that the caller wants improved, or None.
        threads: How many threads the run may use, by default one for each core.
        stream: Which of the seed's independent streams `rng` draws from.

    Attributes:
        best: The best schedule offered so far, or None.
        history, history_seconds: The values of the plans offered so far, and their times.
    """

    def __init__(
        self,
        problem: Problem | None = None,
        *,
        seed: int = 0,
        time_limit: float | None = None,
        stop: threading.Event | None = None,
        start: Schedule | None = None,
        threads: int | None = None,
        stream: Stream = Stream.DISPATCHER,
    ) -> None:
        self.time_limit = None if time_limit is None else check_number(time_limit, "the time limit")
        self.threads = (
            usable_cores() if threads is None else check_whole(threads, "threads", 1, 1024)
        )
        if stop is not None and not hasattr(stop, "is_set"):
            raise InputError(f"stop must be a threading.Event, not {excerpt(stop)}")
        self.stop = stop
        self.start = start
        self.history: list[float] = []
        self.history_seconds: list[float] = []
        self.reported: dict[str, float] = {}
        self.best: Schedule | None = None
        self.proved_bound = -math.inf
        self.problem = problem
        self._seed = check_whole(seed, "the seed")
        self._stream = stream
        self._rng: np.random.Generator | None = None
        self._began = work_clock()

    @property
    def rng(self) -> "np.random.Generator":
        """The only source of randomness that keeps a run repeatable."""
        if self._rng is None:
            self._rng = self._stream.rng(self._seed)
        return self._rng

    def elapsed(self) -> float:
        """Seconds since the run began, leaving out compiling."""
        return work_clock() - self._began

    def time_left(self) -> float | None:
        """The seconds until the time limit, or None if there is none. It is 0 once stopped."""
        if self.stop is not None and self.stop.is_set():
            return 0.0
        return None if self.time_limit is None else max(self.time_limit - self.elapsed(), 0.0)

    def should_stop(self) -> bool:
        """Whether the time limit has passed, or the caller has asked to stop."""
        return self.time_left() == 0

    def offer(self, plan: Plan) -> float:
        """Record a plan found on the way, and return its value. Ctrl-C keeps the best."""
        if self.problem is None:
            raise RunError("a plan was offered to a context that has no problem")
        schedule = simulate(self.problem, plan)
        self.record(schedule)
        return schedule.value

    def record(self, schedule: Schedule) -> None:
        """As `offer`, for a plan that has been simulated already."""
        self.history.append(schedule.value)
        self.history_seconds.append(self.elapsed())
        if self.best is None or schedule.beats(self.best):
            self.best = schedule

    def report(self, name: str, number: float) -> None:
        """Keep a figure of this run, such as its generations. `compare` can take its mean."""
        if not (isinstance(name, str) and name.isidentifier()):
            raise InputError(f"a reported figure needs a name such as moves, not {excerpt(name)}")
        self.reported[name] = float(check_number(number, name, -MAX_VALUE, MAX_VALUE))

    def prove(self, bound: float) -> None:
        """Declare that no schedule has a lower value. The run fails if its own has."""
        self.proved_bound = max(self.proved_bound, float(bound))
