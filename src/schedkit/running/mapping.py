"""`map`: a process pool for workers that get faster."""

import reprlib
from collections.abc import Callable, Hashable, Iterable, Sequence
from datetime import timedelta
from typing import Any, SupportsFloat, TypeVar

from schedkit.running.backlog import Tasks, set_values
from schedkit.running.driver import Driver
from schedkit.running.faults import ClusterLostError, Failure, TaskError
from schedkit.running.hints import Hints, Lineup
from schedkit.running.job import Job, WorkerOptions, starting
from schedkit.running.progress import Progress, counting
from schedkit.running.sharing import SharedQueue
from schedkit.running.streams import Streams
from schedkit.support.errors import InputError, excerpt

T = TypeVar("T")
R = TypeVar("R")
Duration = SupportsFloat | timedelta
Features = SupportsFloat | Iterable[SupportsFloat]


def map(
    function: Callable[[T], R],
    items: Iterable[T],
    *,
    workers: int | None = None,
    family: Callable[[T], Hashable] | Iterable[Hashable] | None = None,
    duration: Callable[[T], Duration] | Iterable[Duration] | None = None,
    features: Callable[[T], Features] | Iterable[Features] | None = None,
    initializer: Callable[[], object] | None = None,
    progress: Progress = False,
    timeout: float | None = None,
    retries: int = 0,
    fresh: bool | None = None,
    cluster: Any = None,
) -> list[R]:
    """The results of a function for each item, worked out on several processes.

    It is `multiprocessing.Pool.map` for workers that get faster, as through a cache or a loaded
    model. The three hints are optional, and each is a function of an item or a sequence with a
    value for each item. They keep similar items on one process, and never change the results.

    Args:
        function: Any function of one item, a lambda or a notebook's function included.
        items: Any finite iterable.
        workers: How many processes to use. By default one for each core, or each Dask thread.
        family: A label that is equal for items that need the same thing loaded or learned.
        duration: A rough time, in any unit. Long items start first.
        features: One number or several. Items with close features follow each other.
        initializer: A function that each process calls first, outside every timeout.
        progress: True to show a count on standard error, or a function that is called with the
            number of items done and their total.
        timeout: The seconds after which an item fails, and its process is replaced.
        retries: How often an item is started again if its process dies.
        fresh: Whether to start new interpreters. By default, on Linux, the processes are forks of
            this one, which start at once and inherit all that it has loaded, unless a library
            such as polars has started threads that a fork would lack.
        cluster: The address of a Dask scheduler, or a Dask client or cluster, to run on.

    Returns:
        The results, in the order of the items.

    Raises:
        TaskError: If any item failed. The others were still performed, and it has their results.
    """
    options = WorkerOptions(
        workers=workers, cluster=cluster, timeout=timeout, retries=retries, fresh=fresh
    )
    if not callable(function):
        raise InputError(f"map takes a function and then the items, not {excerpt(function)}")
    listed: Sequence[Any] = items if isinstance(items, list | range) else list(items)
    if not listed:
        return []
    line = Hints(len(listed), family, duration, features).line_up(0, listed)
    job = Job(starting(function, initializer), listed, Streams(listed))
    results, failures = _perform(job, line, options, progress)
    if failures:
        raise _error(listed, results, dict(sorted(failures.items())))
    return results


def _perform(
    job: Job, line: Lineup, options: WorkerOptions, progress: Progress
) -> tuple[list[Any], dict[int, Failure]]:
    """The results and the failures, by the indices of their items."""
    count = len(job.items)
    results: list[Any] = [None] * count
    failures: dict[int, Failure] = {}
    settled: list[Tasks] = []
    with Driver(job, options) as driver, counting(progress, count) as advance:
        try:
            for done in driver.drive(SharedQueue(driver.machines, line)):
                set_values(results, done.tasks, done.results)
                failures |= done.failures
                settled.append(done.tasks)
                advance(len(done.tasks))
        except ClusterLostError as error:
            not_run = Failure(f"was not run, because {error}")
            failures |= dict.fromkeys(set(range(count)).difference(*settled), not_run)
            failures |= dict.fromkeys(error.running, error.failure)
    return results, failures


def _error(items: Sequence[Any], results: list[Any], failures: dict[int, Failure]) -> TaskError:
    index, first = next(iter(failures.items()))
    names = reprlib.Repr()
    names.maxstring = names.maxother = 80
    message = f"item {index} ({names.repr(items[index])}) {first.reason}; "
    message += f"{len(failures):,} of {len(items):,} failed"
    if len(failures) < len(items):
        message += ", and this error's `results` holds the rest"
    error = TaskError(message, first.trace)
    error.results = results
    error.failures = failures
    error.__cause__ = first.exception
    first.add_trace(error)
    return error
