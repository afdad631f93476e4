"""Executing runs in this process or on workers, so that one run's crash costs only itself."""

import os
import sys
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import attrs

from schedkit.engine.kernels import work_clock
from schedkit.experiments.dependencies import Inputs, Watched, keys_of
from schedkit.experiments.results_file import ResultsFile
from schedkit.experiments.runner import Runner, RunSpec
from schedkit.experiments.runs import Run
from schedkit.running.driver import Driver
from schedkit.running.faults import ClusterLostError
from schedkit.running.hints import line_up
from schedkit.running.job import Job, WorkerOptions
from schedkit.running.serving import free_cores
from schedkit.running.sharing import SharedQueue
from schedkit.support.errors import SchedkitWarning
from schedkit.support.files import PathLike

_SAMPLE_SECONDS = 0.2
_WORTH_A_POOL_SECONDS = 1.0
# A run is repeatable, so one that is lost with its Dask worker goes again.
_CLUSTER_RETRIES = 2


# A spec's place in the experiment, its run, and the files that it read.
_Done = tuple[int, Run, Inputs]


def execute(
    specs: Sequence[RunSpec],
    options: WorkerOptions,
    isolate: bool,
    results: PathLike | None,
    progress: Callable[[int, int], None],
) -> tuple[list[Run], str | None]:
    """The finished runs in the order of their specs, and why any others are not finished.

    With no number of workers, all cores join in once the work looks long enough. `isolate` keeps
    even the first runs out of this process, for plugins that might crash it.
    """
    store = None if results is None else ResultsFile(results)
    keys = [] if results is None else keys_of(specs, results)
    stored = {} if store is None else store.finished
    finished = {
        at: attrs.evolve(stored[key], factors=specs[at].factors, optimum=specs[at].optimum)
        for at, key in enumerate(keys)
        if key in stored
    }
    progress(len(finished), len(specs))
    waiting = deque(at for at in range(len(specs)) if at not in finished)
    watch = store is not None
    stages = [_on_workers]
    is_plain = options.cluster is None and options.timeout is None and not isolate
    if is_plain and options.workers in (None, 1):
        stages.insert(0, _in_this_process)
    lost = None
    try:
        for stage in stages:
            for at, run, inputs in stage(specs, waiting, options, watch):
                finished[at] = run
                if store is not None:
                    store.append(keys[at], run, inputs)
                progress(len(finished), len(specs))
    except ClusterLostError as error:
        if not finished:
            raise
        lost = str(error)
        warnings.warn(lost, SchedkitWarning, stacklevel=3)
    return [finished[at] for at in sorted(finished)], lost


def _in_this_process(
    specs: Sequence[RunSpec], waiting: deque[int], options: WorkerOptions, watch: bool
) -> Iterator[_Done]:
    """The runs from the front of `waiting`, until the rest looks long enough for a pool."""
    runner = Watched(Runner(threads=options.workers), watch)
    began = work_clock()
    count = len(waiting)
    may_share = options.workers is None and free_cores() > 1
    while waiting:
        at = waiting.popleft()
        yield at, *runner(specs[at])
        if may_share and len(waiting) > 1:
            elapsed = work_clock() - began
            remaining = elapsed / (count - len(waiting)) * len(waiting)
            if elapsed > _SAMPLE_SECONDS and remaining > _WORTH_A_POOL_SECONDS:
                return


def _on_workers(
    specs: Sequence[RunSpec], waiting: deque[int], options: WorkerOptions, watch: bool
) -> Iterator[_Done]:
    if not (places := list(waiting)):
        return
    job = Job(partial(_start_runner, watch), [specs[at] for at in places])
    if options.cluster is not None:
        options = attrs.evolve(options, workers=None, retries=_CLUSTER_RETRIES)
    with Driver(job, options) as driver:
        for done in driver.drive(SharedQueue(driver.machines, line_up(range(len(places))))):
            for task, result in zip(done.tasks, done.results, strict=True):
                if (failure := done.failures.get(task)) is None:
                    run, inputs = result
                else:
                    spec = job.items[task]
                    error = f"{spec.name} {failure.reason}"
                    run = spec.result(error=error, traceback=failure.trace or None)
                    inputs = {}
                yield places[task], run, inputs


def _start_runner(watch: bool, own: None) -> Watched:
    """In a worker. Standard output holds the results, so plugins and their children leave it."""
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return Watched(Runner(threads=1), watch)
