"""What worker processes are asked to do, and where and how they may do it."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

import attrs

from schedkit.running.backlog import Tasks, values_at
from schedkit.running.pickling import PICKLING_ERRORS, Payload, Script, pack
from schedkit.running.serving import Batch, Briefing, Limits, Start
from schedkit.running.settings import CallerSettings
from schedkit.running.streams import Streams
from schedkit.support.errors import InputError, excerpt
from schedkit.support.limits import number, whole

# Windows waits for at most 63 things at once. The standard library's pool has this limit too.
MAX_WORKERS = 61 if sys.platform == "win32" else 1024
# A task can overrun its timeout by as much as a batch may take.
_BATCHES_IN_A_TIMEOUT = 10


@attrs.frozen(kw_only=True)
class WorkerOptions:
    """Where workers run and what they may do. `map` describes these options."""

    workers: int | None = attrs.field(default=None, validator=whole(1, MAX_WORKERS))
    cluster: Any = None
    timeout: float | None = attrs.field(default=None, validator=number(1e-3, 1e9))
    retries: int = attrs.field(default=0, validator=whole(0, 100))
    fresh: bool | None = None

    def machines(self, default: int, job: "Job") -> int:
        """How many processes to start. A job whose items are yet to come may need them all."""
        return min(self.workers or default, len(job.items) or MAX_WORKERS, MAX_WORKERS)

    def limits(self, threads: int, batch_seconds: float) -> Limits:
        if self.timeout is not None:
            batch_seconds = min(batch_seconds, self.timeout / _BATCHES_IN_A_TIMEOUT)
        return Limits(threads, batch_seconds, self.timeout)


def check_initializer(initializer: object) -> None:
    if initializer is not None and not callable(initializer):
        raise InputError(f"the initializer must be a function, not {excerpt(initializer)}")


def starting(
    function: Callable[[Any], Any], initializer: Callable[[], object] | None = None
) -> Start:
    """The start of a process that calls the initializer, and then applies the function."""
    check_initializer(initializer)

    def start(own: Any) -> Callable[[Any], Any]:
        if initializer is not None:
            initializer()
        return function

    return start


@attrs.define(eq=False)
class Job:
    """Items by the numbers of their tasks, and how each process starts the function for them.

    Attributes:
        own: What `start` is given on a machine. By default that is None on all of them.
        streams: With these, each process draws random numbers of its own.
        script: What `start` is packed with, if more functions follow it.
    """

    start: Start
    items: Sequence[Any]
    streams: Streams | None = None
    own: Sequence[Any] = ()
    script: Script | None = None
    _starts: dict[int, Payload] = attrs.field(factory=dict, init=False)
    settings: CallerSettings | None = None

    def start_of(self, machine: int) -> tuple[Start, Any]:
        return self.start, self.own[machine] if self.own else None

    def briefing(self, machine: int) -> Briefing:
        start = self._packed_start(machine)
        self.settings = self.settings or CallerSettings.here(with_variables=False)
        return Briefing(start, self.settings, self.streams.next_place() if self.streams else None)

    def _packed_start(self, machine: int) -> Payload:
        key = machine if self.own else 0
        if key not in self._starts:
            # Packed together, the function and the items' classes share their globals.
            kinds = set(map(type, self.items))
            try:
                self._starts[key] = pack(self.start_of(key), (), kinds, self.script)
            except PICKLING_ERRORS as error:
                raise InputError(
                    f"a fresh process needs a function or agent, and tasks, that pickle: {error}"
                ) from None
            if self.streams:
                self.streams.sent += self._starts[key].rngs
        return self._starts[key]

    def batch(self, machine: int, tasks: Tasks, forked: bool) -> Batch:
        if forked:
            return Batch(tasks)
        return Batch(pack(values_at(self.items, tasks), known=self._packed_start(machine).classes))
