"""The workers on this computer."""

import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from threadpoolctl import ThreadpoolController

from schedkit.running.job import Job, WorkerOptions
from schedkit.running.pickling import pack
from schedkit.running.serving import Inheritance, free_cores, limit_libraries
from schedkit.running.settings import CallerSettings
from schedkit.running.worker import Worker
from schedkit.support.errors import RunError

# Long enough that a message costs about 1% of it, and short enough that nobody waits for it.
_BATCH_SECONDS = 0.025
# No task waits for these threads: a notebook's messaging, and an allocator's tidying.
_BYSTANDERS = "ZMQbg", "jemalloc_bg"
# A thread that has just ended is still listed for a moment.
_THREAD_EXIT_SECONDS = 0.005


class LocalBackend:
    """Only Linux forks safely, so elsewhere each process is a fresh one.

    By default they are fresh on Linux too if a fork would lack a library's threads.
    """

    loses_batches = False

    def __init__(self, job: Job, options: WorkerOptions) -> None:
        cores = free_cores()
        self._job = job
        self._machines = options.machines(cores, job)
        self._may_choose = options.fresh is None
        self._library_limits = ExitStack()
        self.limits = options.limits(max(cores // self._machines, 1), _BATCH_SECONDS)
        self.forks = sys.platform == "linux" and not options.fresh
        self.workers: list[Worker] = []

    def start(self) -> None:
        try:
            if self.forks:
                self._fork()
            for machine in range(len(self.workers), self._machines):
                self.workers.append(Worker(self._job.briefing(machine), self.limits))
        except OSError as error:
            raise RunError(f"cannot start {self._machines} processes: {error}") from None

    def _fork(self) -> None:
        job = self._job
        # Setting the limit after a fork restarts OpenBLAS's threads, which then spin for some
        # 60 ms. So the workers inherit it, and this process keeps it until they are done.
        libraries = ThreadpoolController()
        self._library_limits = limit_libraries(self.limits.threads, libraries)
        for machine in range(self._machines):
            inheritance = Inheritance(job.start_of(machine), job.items, libraries, job.streams)
            self.workers.append(Worker(inheritance, self.limits))
            if machine == 0 and self._may_choose and _has_library_threads() and self._can_send():
                self.workers.pop().close()
                self.forks = False
                return

    def _can_send(self) -> bool:
        """Whether the whole job pickles. If so, briefings now tell what a fork would know."""
        with suppress(Exception):
            pack(self._job.items)
            for machine in range(self._machines):
                self._job.briefing(machine)
            self._job.settings = CallerSettings.here(with_variables=True)
            return True
        return False

    def free_libraries(self) -> None:
        """Give this process's numerical libraries their threads back."""
        self._library_limits.close()

    def close(self) -> None:
        with self._library_limits, ExitStack() as killing:
            for worker in self.workers:  # A second Ctrl-C ends the wait, and spares none.
                killing.callback(worker.close, patient=False)
            for worker in self.workers:
                worker.dismiss()
            for worker in self.workers:
                worker.close()


def _has_library_threads() -> bool:
    """Whether compiled code has threads here. Ask just after a fork, which ends OpenBLAS's own."""
    if _count_threads() <= len(sys._current_frames()):
        return False
    time.sleep(_THREAD_EXIT_SECONDS)
    return _count_threads() > len(sys._current_frames())


def _count_threads() -> int:
    count = 0
    for name in Path("/proc/self/task").glob("*/comm"):
        with suppress(OSError):  # The thread has ended.
            count += not name.read_text(errors="replace").startswith(_BYSTANDERS)
    return count
