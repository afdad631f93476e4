"""Measuring what tasks cost an agent's learners, none of which may profit from another.

A third party's learner may keep what it learns anywhere in its process, as `functools.cache`
does. So each has a process of its own, forked from a clean interpreter that has imported the
agent and never lets it work.
"""

import math
import time
from collections.abc import Sequence
from contextlib import ExitStack, nullcontext
from functools import partial
from typing import Any, NamedTuple, Self

import attrs
import numpy as np

from schedkit.core.agent import Agent, Outcome
from schedkit.core.context import Context
from schedkit.core.registry import Registry, default_registry
from schedkit.core.task import Task
from schedkit.engine.kernels import work_clock
from schedkit.running.agent_calls import is_third_party, learner_context, perform
from schedkit.running.driver import Driver
from schedkit.running.hints import line_up
from schedkit.running.job import Job, WorkerOptions, starting
from schedkit.running.sharing import SharedQueue
from schedkit.support.arrays import FloatArray
from schedkit.support.collector import without_collecting
from schedkit.support.errors import RunError, SchedkitError, plugin_errors
from schedkit.support.limits import check_whole

Sequences = Sequence[Sequence[Any]]
_Timed = tuple[list[Outcome[Any]], float]


@attrs.frozen(eq=False)
class Measurement:
    """Each learner's cost, and how many results their tasks did not accept."""

    costs: FloatArray
    wrong: int


class _Request(NamedTuple):
    sequences: Sequences
    seed: int
    threads: int | None
    cpu_time: bool
    all_results: bool


class Learners:
    """The learners of one agent. The clean interpreter lasts until `close`, or until it is dropped.

    schedkit's own agents keep nothing outside their learners, and work in this process.
    """

    def __init__(self, agent: Agent[Any, Any], name: str, threads: int | None = None) -> None:
        self._agent = agent
        self._name = name
        self._threads = threads
        self._requests: list[_Request | None] = [None]
        self._driver: Driver | None = None
        self._opened = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._driver = None
        self._opened.close()

    def perform(
        self, sequences: Sequences, seed: int, all_results: bool = True
    ) -> list[list[Outcome[Any]]]:
        """The outcomes of a new learner for each sequence.

        Without `all_results`, a result that its task would not check may come back as None.
        """
        if is_third_party(self._agent):
            request = _Request(sequences, seed, self._threads, False, all_results)
            return [outcomes for outcomes, _ in self._apart(request)]
        return perform(self._agent, self._name, sequences, learner_context(seed, 0, self._threads))

    def measure(
        self, sequences: Sequence[Sequence[Task]], seed: int, cpu_time: bool = False
    ) -> Measurement:
        """With `cpu_time`, each learner runs alone, and its cost is in milliseconds of CPU time."""
        if cpu_time:
            timed = self._timed(_Request(sequences, seed, self._threads, True, False))
            outcomes = [row for row, _ in timed]
            costs = [cost for _, cost in timed]
        else:
            outcomes = self.perform(sequences, seed, all_results=False)
            costs = [math.fsum(outcome.cost for outcome in row) for row in outcomes]
        with plugin_errors(self._name):
            wrong = sum(
                not task.accepts(outcome.result)
                for row, results in zip(sequences, outcomes, strict=True)
                for task, outcome in zip(row, results, strict=True)
            )
        return Measurement(np.array(costs), wrong)

    def _timed(self, request: _Request) -> list[_Timed]:
        if is_third_party(self._agent):
            return self._apart(request)
        context = learner_context(request.seed, 0, self._threads)
        learn = partial(_learn, self._agent, self._name, request, context)
        # One task beforehand keeps loading and compiling out of the first learner's time.
        tasks = [task for row in request.sequences for task in row]
        learn(sorted(tasks, key=lambda task: task.duration)[:1])
        return [learn(row) for row in request.sequences]

    def _apart(self, request: _Request) -> list[_Timed]:
        self._requests[0] = request
        try:
            if self._driver is None:
                job = Job(starting(partial(_each_apart, self._agent, self._name)), self._requests)
                with work_clock.paused():  # Starting it counts towards no run's time or timeout.
                    self._driver = self._opened.enter_context(
                        Driver(job, WorkerOptions(fresh=True))
                    )
            timed: list[_Timed] = _only_result(self._driver, self._name)
        except KeyboardInterrupt:
            self.close()
            raise
        return timed


def _each_apart(agent: Agent[Any, Any], name: str, request: _Request) -> list[_Timed]:
    """In the clean interpreter. The learners take turns, so that none slows another down."""
    timed = []
    for learner, sequence in enumerate(request.sequences):
        context = learner_context(request.seed, learner, request.threads)
        job = Job(starting(partial(_learn, agent, name, request, context)), [sequence])
        with Driver(job, WorkerOptions()) as driver:
            timed.append(_only_result(driver, name))
    return timed


def _learn(
    agent: Agent[Any, Any], name: str, request: _Request, context: Context, sequence: Sequence[Any]
) -> _Timed:
    """One learner's outcomes, and the milliseconds of CPU time that it took."""
    _ = context.rng  # Making it is not the learner's work.
    # One collection can take as long as all of a learner's work.
    with without_collecting() if request.cpu_time else nullcontext():
        began = time.process_time()
        (outcomes,) = perform(agent, name, [sequence], context)
        milliseconds = 1e3 * (time.process_time() - began)
    for at, task in enumerate(sequence):
        is_unchecked = getattr(type(task), "accepts", Task.accepts) is Task.accepts
        if is_unchecked and not request.all_results:
            outcomes[at] = Outcome(None, outcomes[at].cost)  # It need not pickle, then.
    return outcomes, milliseconds


def _only_result(driver: Driver, name: str) -> Any:
    (done,) = driver.drive(SharedQueue(1, line_up(range(1))))
    for failure in done.failures.values():
        if isinstance(failure.exception, SchedkitError):
            raise failure.exception
        raise RunError(f"{name} {failure.reason}", failure.trace)
    return done.results[0]


def measure_curve(
    agent: str | Agent[Any, Any],
    probe: Any,
    practice: Sequence[Any],
    *,
    seed: int = 0,
    registry: Registry | None = None,
) -> FloatArray:
    """The costs of one task to a new learner after none, one, two ... of the practice tasks.

    A third party's learners each start in a fresh process, so none profits from another.

    Args:
        agent: An Agent, or its spec.
        probe: The task whose cost is measured.
        practice: The tasks that are performed before it, in this order.
        seed: The seed of the learners' random numbers.
        registry: The registry that knows the agent's spec.

    Returns:
        An array of `len(practice) + 1` costs, which `fit` and `MeasuredCurve` take.
    """
    registry = registry or default_registry()
    chosen = registry.agent(agent)
    sequences = [[*practice[:count], probe] for count in range(len(practice) + 1)]
    with Learners(chosen, registry.label(chosen)) as learners:
        outcomes = learners.perform(sequences, check_whole(seed, "the seed"), all_results=False)
    return np.array([row[-1].cost for row in outcomes], np.float64)
