"""`run`: performing a schedule on real processes."""

import time
import warnings
from collections.abc import Callable
from functools import partial
from itertools import takewhile
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import attrs
import numpy as np

from schedkit.core.agent import Agent
from schedkit.core.registry import Registry, default_registry
from schedkit.core.schedule import Schedule
from schedkit.core.task import Task
from schedkit.running.agent_calls import check_agent_performs, checked, learner_context
from schedkit.running.driver import Driver, Finished
from schedkit.running.execution import Execution, MeasuredSchedule
from schedkit.running.faults import ClusterLostError, Failure
from schedkit.running.job import MAX_WORKERS, Job, WorkerOptions, check_initializer
from schedkit.running.progress import Progress, counting
from schedkit.running.serving import free_cores
from schedkit.running.streams import Streams
from schedkit.support.errors import InputError, SchedkitWarning, excerpt
from schedkit.support.limits import check_limit, check_whole

if TYPE_CHECKING:
    import typing_extensions

    # A spec does not tell the type of the results. Defaults came to `typing` in Python 3.13.
    R = typing_extensions.TypeVar("R", default=Any)
    T = typing_extensions.TypeVar("T", bound=Task, default=Task)
else:
    T = TypeVar("T")
    R = TypeVar("R")


class RunInterrupted(KeyboardInterrupt):
    """Ctrl-C during `run`. Its `execution` has the tasks that were finished."""

    execution: Execution[Any]


class _Performed(NamedTuple):
    result: Any
    cost: float
    start: float
    end: float


def run(
    schedule: Schedule,
    agent: Agent[Any, R] | Callable[[T], R] | str,
    *,
    seed: int = 0,
    initializer: Callable[[], object] | None = None,
    progress: Progress = False,
    timeout: float | None = None,
    retries: int = 0,
    fresh: bool = True,
    cluster: Any = None,
    registry: Registry | None = None,
) -> Execution[R]:
    """The execution of a schedule, on one long-lived process for each machine that has tasks.

    Each machine performs its tasks in the planned order, and starts each as soon as its
    predecessors have succeeded. The plan's times, such as release dates, are not waited for.
    A task that fails costs only itself and its successors, and there is one warning.

    Args:
        schedule: A schedule, as `solve` returns it.
        agent: A function of a Task, or an Agent or its spec, of which each machine gets a learner.
        seed: The seed of the learners' random numbers.
        initializer: A function that each process calls first, outside every timeout.
        progress: True to show a count on standard error, or a function that is called with the
            number of slots done and their total.
        timeout: The seconds after which a task fails, and its process is replaced.
        retries: How often a task is started again if its process dies.
        fresh: Whether to start new interpreters, which have learned nothing. If False, on Linux,
            the processes are forks of this one, and need nothing pickled but their results.
        cluster: The address of a Dask scheduler, or a Dask client or cluster, to run on.
        registry: The registry that knows the agent's spec.

    Returns:
        An Execution, with the results by id, the failures, the measured schedule and a log.
    """
    if not isinstance(schedule, Schedule):
        raise InputError(f"run takes a Schedule, not {excerpt(schedule)}; see schedkit.solve")
    check_whole(seed, "the seed")
    check_initializer(initializer)
    options = WorkerOptions(cluster=cluster, timeout=timeout, retries=retries, fresh=fresh)
    performer: Any = agent
    name = ""
    if isinstance(agent, str | Agent):
        registry = registry or default_registry()
        performer = registry.agent(agent)
        name = registry.label(performer)
        check_agent_performs(performer, name, schedule.problem)
    elif not callable(agent) or (isinstance(agent, type) and issubclass(agent, Agent)):
        raise InputError(f"run takes a function, a spec or an Agent's instance: {excerpt(agent)}")
    queue = PlanQueue(schedule)
    check_limit(len(queue.slots), MAX_WORKERS, "machines to run on")
    indices = schedule.task_indices.tolist()
    # A machine's tasks travel together, so that what they share is still shared there.
    own = [
        (machine, {slot: schedule.problem.task(indices[slot]) for slot in slots})
        for machine, slots in enumerate(queue.slots)
    ]
    cost_unit = performer.cost_unit if name else None
    performed: dict[int, _Performed] = {}
    failures: dict[int, Failure] = {}
    try:
        if own:
            start = partial(_start, performer, name, seed, initializer)
            job = Job(start, range(len(indices)), Streams(schedule.problem.tasks or ()), own)
            options = attrs.evolve(options, workers=len(own))
            _perform(job, queue, options, progress, performed, failures)
    except KeyboardInterrupt:
        interruption = RunInterrupted()
        interruption.execution = _execution(schedule, performed, failures, cost_unit)
        raise interruption from None
    execution = _execution(schedule, performed, failures, cost_unit)
    if not execution.complete:
        warnings.warn(execution.faults(), SchedkitWarning, stacklevel=2)
    return execution


class PlanQueue:
    """The queue that follows a schedule: each machine's tasks in order, after their predecessors.

    A task's number is the index of its slot. Machines without a task are left out. A task may start
    once some copy of each predecessor has succeeded. If every copy of a task fails, all that
    depends on it is passed over.
    """

    def __init__(self, schedule: Schedule) -> None:
        problem = schedule.problem
        bounds = np.flatnonzero(np.diff(schedule.machine_indices, prepend=-1, append=-1)).tolist()
        self.slots = list(map(range, bounds, bounds[1:]))
        self._left = self.slots.copy()
        self._tasks: list[int] = schedule.task_indices.tolist()
        self._starts = schedule.starts
        self._successors = problem.graph.successors
        self._has_edges = problem.has_edges
        self._waiting: list[int] = problem.graph.predecessors.degrees().tolist()
        self._copies: list[int] = np.bincount(schedule.task_indices).tolist()
        self._succeeded: set[int] = set()
        self._hopeless: set[int] = set()

    def take(self, machine: int, most: int) -> list[int]:
        left = self._left[machine]
        while left and self._tasks[left[0]] in self._hopeless:
            left = self._left[machine] = left[1:]
        return list(takewhile(lambda slot: not self._waiting[self._tasks[slot]], left[:most]))

    def shorten(self, machine: int, count: int) -> None:
        """No other machine may take the rest, so nothing follows from this."""

    def forget(self, machine: int) -> None:
        """The plan stands, whatever the machine knows."""

    def finish(self, finished: Finished) -> None:
        self._left[finished.machine] = self._left[finished.machine][len(finished.tasks) :]
        if not self._has_edges:
            return
        for slot in finished.tasks:
            task = self._tasks[slot]
            if slot in finished.failures:
                self._lose_copy(task)
            elif task not in self._succeeded:
                self._succeeded.add(task)
                for later in self._successors.of(task).tolist():
                    self._waiting[later] -= 1

    def unblock(self) -> bool:
        """When nothing runs, pass over the earliest slot that still waits, if there is one.

        That happens where a copy failed, and the remaining copies stand behind their successors.
        """
        blocked = [machine for machine, left in enumerate(self._left) if left]
        if blocked:
            machine = min(blocked, key=lambda machine: self._starts[self._left[machine][0]])
            self._lose_copy(self._tasks[self._left[machine][0]])
            self._left[machine] = self._left[machine][1:]
        return bool(blocked)

    def _lose_copy(self, task: int) -> None:
        self._copies[task] -= 1
        lost = [] if self._copies[task] else [task]
        while lost:
            later = set(self._successors.of(lost.pop()).tolist()) - self._hopeless
            self._hopeless |= later
            lost += later


def _start(
    performer: Any,
    name: str,
    seed: int,
    initializer: Callable[[], object] | None,
    own: tuple[int, dict[int, Task]],
) -> Callable[[int], tuple[Any, float, float, float]]:
    """In a machine's process: the function that performs and times a slot."""
    machine, tasks = own
    if initializer is not None:
        initializer()
    is_agent = isinstance(performer, Agent)
    if is_agent:
        performer = performer.start(learner_context(seed, machine, free_cores())).perform

    def perform(slot: int) -> tuple[Any, float, float, float]:
        start = time.perf_counter()
        answer = performer(tasks[slot])
        end = time.perf_counter()
        if is_agent:
            return checked(answer, name).result, float(answer.cost), start, end
        return answer, 0.0, start, end

    return perform


def _perform(
    job: Job,
    queue: PlanQueue,
    options: WorkerOptions,
    progress: Progress,
    performed: dict[int, _Performed],
    failures: dict[int, Failure],
) -> None:
    """Note what each slot gives, with its times counted from when all the workers were ready."""
    with Driver(job, options) as driver, counting(progress, len(job.items)) as advance:
        began = time.perf_counter()
        going = True
        try:
            while going:
                for done in driver.drive(queue):
                    shift = done.clock_offset - began
                    for slot, answer in zip(done.tasks, done.results, strict=True):
                        if answer is not None:
                            result, cost, start, end = answer
                            performed[slot] = _Performed(result, cost, start + shift, end + shift)
                    failures.update(done.failures)
                    advance(len(done.tasks))
                going = queue.unblock()
        except ClusterLostError as error:
            failures.update(dict.fromkeys(error.running, error.failure))


def _execution(
    planned: Schedule,
    performed: dict[int, _Performed],
    failed: dict[int, Failure],
    cost_unit: str | None,
) -> Execution[Any]:
    slots = sorted(performed)
    indices = planned.task_indices.tolist()
    costs, starts, ends = np.array([performed[slot][1:] for slot in slots]).reshape(-1, 3).T
    measured = MeasuredSchedule(
        planned.problem,
        planned.task_indices[slots],
        planned.machine_indices[slots],
        starts,
        ends,
        dispatcher=planned.dispatcher,
    )
    # Of a task's copies, the first to be reported gives the result.
    results = {indices[slot]: performed[slot].result for slot in reversed(performed)}
    failures = {indices[slot]: failed[slot] for slot in failed if indices[slot] not in results}
    ids = list(planned.problem.ids)
    return Execution(
        results={ids[task]: results[task] for task in sorted(results)},
        failures={ids[task]: failures[task] for task in sorted(failures)},
        not_run=tuple(id for at, id in enumerate(ids) if at not in results and at not in failures),
        planned=planned,
        measured=measured,
        costs=None if cost_unit is None else costs,
        cost_unit=cost_unit,
    )
