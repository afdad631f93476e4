"""How a task fails in a worker process, and the errors that report it."""

from typing import Any

import attrs

from schedkit.support.errors import RunError


@attrs.frozen
class Failure:
    """The reason why one task gave no result.

    Attributes:
        reason: What the task did, such as "raised KeyError: 'x'" or "timed out after 5 s".
        trace: The author's traceback, if the task raised.
        exception: What the task raised, if that could be pickled.
    """

    reason: str
    trace: str = attrs.field(default="", repr=False)
    exception: BaseException | None = attrs.field(default=None, repr=False, eq=False)

    def as_exception(self) -> BaseException:
        """What the task raised, with its traceback as a note, or else a RunError."""
        error = self.exception
        if error is None:
            error = RunError(f"the task {self.reason}", self.trace)
        self.add_trace(error)
        return error

    def add_trace(self, error: BaseException) -> None:
        """Let the error show the task's traceback."""
        if self.trace:
            error.add_note(f"\nIn the worker:\n{self.trace.rstrip()}")


class TaskError(RunError):
    """The error that `map` raises, once all items have been tried, if any of them failed.

    Its message names the first item that failed. The work on the other items is not lost.

    Attributes:
        results: The results in the order of the items, with None for each item that failed.
        failures: The Failure of each item that failed, by the item's index.
        trace: The author's traceback for the first item that failed.
    """

    results: list[Any]
    failures: dict[int, Failure]


class ClusterLostError(RunError):
    """The Dask scheduler, or the last of its workers, went away while tasks were running."""

    # The numbers of the tasks that may or may not have run.
    running: tuple[int, ...] = ()

    @property
    def failure(self) -> Failure:
        """The Failure of each task that was running."""
        return Failure(f"was lost, because {self}")
