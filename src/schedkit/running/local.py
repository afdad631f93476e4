"""The workers on this computer."""

import sys
from contextlib import ExitStack, suppress

from threadpoolctl import ThreadpoolController

from schedkit.running.forking import has_library_threads
from schedkit.running.job import Job, Options
from schedkit.running.pickling import pack
from schedkit.running.serving import Inheritance, free_cores, limit_libraries
from schedkit.running.worker import Worker
from schedkit.support.errors import RunError

# Long enough that a message costs about 1% of it, and short enough that nobody waits for it.
_BATCH_SECONDS = 0.025


class LocalBackend:
    """Only Linux forks safely, so elsewhere each process is a fresh one.

    By default they are fresh on Linux too if a fork would lack a library's threads.
    """

    loses_batches = False

    def __init__(self, job: Job, options: Options) -> None:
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
                self.workers.append(Worker(self._job.briefing(machine, "fresh"), self.limits))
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
            if machine == 0 and self._may_choose and has_library_threads() and self._can_send():
                self.workers.pop().close()
                self.forks = False
                return

    def _can_send(self) -> bool:
        """Whether the whole job pickles. If so, briefings now tell what a fork would know."""
        with suppress(Exception):
            pack(self._job.items)
            for machine in range(self._machines):
                self._job.briefing(machine, "in place of a fork")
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
