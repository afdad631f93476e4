"""Executing runs in this process or on workers, so that one run's crash costs only itself."""

import os
import sys
from collections import deque
from collections.abc import Iterator
from functools import partial

import attrs

from schedkit.engine.kernels import work_clock
from schedkit.experiments.dependencies import Inputs, Watched
from schedkit.experiments.runner import Runner, RunSpec
from schedkit.experiments.runs import Run
from schedkit.running.driver import Driver
from schedkit.running.hints import line_up
from schedkit.running.job import MAX_WORKERS, Job, Options
from schedkit.running.serving import free_cores
from schedkit.running.sharing import SharedQueue
from schedkit.support.limits import number, whole

_SAMPLE_SECONDS = 0.2
_WORTH_A_POOL_SECONDS = 1.0
# A run is repeatable, so one that is lost with its Dask worker goes again.
_CLUSTER_RETRIES = 2


@attrs.frozen
class ExecutionOptions:
    """Where runs execute. With `workers` None, all cores join in once the work looks long enough.

    `isolate` keeps even the first runs out of this process, for plugins that might crash it.
    `watch` notes the files that plugins read.
    """

    workers: int | None = attrs.field(validator=whole(1, MAX_WORKERS))
    cluster: str | None
    timeout: float | None = attrs.field(validator=number(1e-3, 1e9))
    isolate: bool
    watch: bool


def execute(
    specs: dict[int, RunSpec], options: ExecutionOptions
) -> Iterator[tuple[int, Run, Inputs]]:
    """Each run as it finishes, under its spec's key. Raises ClusterLostError if Dask goes away."""
    waiting = deque(specs)
    here = options.cluster is None and options.timeout is None and not options.isolate
    if here and options.workers in (None, 1):
        yield from _in_this_process(specs, waiting, options)
    if not waiting:
        return
    keys = list(waiting)
    job = Job(partial(_start_runner, options.watch), [specs[key] for key in keys])
    workers = options.workers if options.cluster is None else None
    retries = 0 if options.cluster is None else _CLUSTER_RETRIES
    pooled = Options(
        workers=workers, cluster=options.cluster, timeout=options.timeout, retries=retries
    )
    with Driver(job, pooled) as driver:
        for done in driver.drive(SharedQueue(driver.machines, line_up(range(len(keys))))):
            for position, result in zip(done.tasks, done.results, strict=True):
                spec = specs[keys[position]]
                failure = done.failures.get(position)
                if failure is None:
                    run, inputs = result
                else:
                    error = f"{spec.name} {failure.reason}"
                    run = spec.result(error=error, traceback=failure.trace or None)
                    inputs = {}
                yield keys[position], run, inputs


def _in_this_process(
    specs: dict[int, RunSpec], waiting: deque[int], options: ExecutionOptions
) -> Iterator[tuple[int, Run, Inputs]]:
    """The runs from the front of `waiting`, until the rest looks long enough for a pool."""
    runner = Watched(Runner(threads=options.workers), options.watch)
    began = work_clock()
    may_share = options.workers is None and free_cores() > 1
    while waiting:
        key = waiting.popleft()
        yield key, *runner(specs[key])
        elapsed = work_clock() - began
        remaining = elapsed / (len(specs) - len(waiting)) * len(waiting)
        is_long = elapsed > _SAMPLE_SECONDS and remaining > _WORTH_A_POOL_SECONDS
        if may_share and is_long and len(waiting) > 1:
            return


def _start_runner(watch: bool, own: None) -> Watched:
    """In a worker. Standard output holds the results, so plugins and their children leave it."""
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return Watched(Runner(threads=1), watch)
