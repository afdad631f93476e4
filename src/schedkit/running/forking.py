"""Telling whether a fork can work. It has its parent's memory, but only one of its threads.

A library that has started threads still counts on them in the fork, and waits for ever.
"""

import math
import os
import platform
import sys
import time
from contextlib import suppress
from pathlib import Path

from threadpoolctl import ThreadpoolController

# No task waits for these: a notebook's messaging, and an allocator's tidying.
_BYSTANDERS = "ZMQbg", "jemalloc_bg"
# A thread that has just ended is still listed for a moment.
_EXIT_SECONDS = 0.005
_OMP_PAUSE_SOFT = 1
_FUTEX_CALLS = {"x86_64": "202", "aarch64": "98"}
_FUTEX_PRIVATE = 128
_LOOK_SECONDS = 0.5
# One look can catch threads in the act of waking each other.
_LOOKS_AT_A_DEADLOCK = 4
DEADLOCKED = (
    "waited for a thread of the caller's, which a forked process does not have; pass fresh=True, "
    "or start that thread within the task"
)


def rest_openmp(libraries: ThreadpoolController) -> None:
    """End OpenMP's idle threads. It starts new ones when it needs them, here and in a fork."""
    for library in libraries.select(user_api="openmp").lib_controllers:
        with suppress(AttributeError):  # It is older than OpenMP 5.
            library.dynlib.omp_pause_resource_all(_OMP_PAUSE_SOFT)


def has_library_threads() -> bool:
    """Whether compiled code has threads here. Ask just after a fork, which ends OpenBLAS's own."""
    if not _count_library_threads():
        return False
    time.sleep(_EXIT_SECONDS)
    return _count_library_threads() > 0


def _count_library_threads() -> int:
    names = [_read(thread / "comm") for thread in _threads("self")]
    count = sum(not name.startswith(_BYSTANDERS) for name in names if name)
    return max(count - len(sys._current_frames()), 0)


class DeadlockWatch:
    """Looks now and then at a worker that has just started, if its parent had other threads."""

    def __init__(self, pid: int, forked: bool) -> None:
        self._pid = pid
        self._next_look = 0.0 if forked and len(_threads("self")) > 1 else math.inf
        self._looks = 0

    def is_found(self) -> bool:
        """Whether all its threads keep waiting for each other, but for its parent's watcher."""
        if time.perf_counter() > self._next_look:
            self._next_look = time.perf_counter() + _LOOK_SECONDS
            waits = [_waits_for_a_thread(thread) for thread in _threads(str(self._pid))]
            is_stuck = any(waits) and waits.count(False) <= 1
            self._looks = self._looks + 1 if is_stuck else 0
        return self._looks >= _LOOKS_AT_A_DEADLOCK


def _waits_for_a_thread(thread: Path) -> bool:
    """Whether it sleeps, with no time limit, on a lock that no other process can reach."""
    match _read(thread / "syscall").split():
        case [call, _, operation, _, "0x0", *_] if call == _FUTEX_CALLS.get(platform.machine()):
            return bool(int(operation, 16) & _FUTEX_PRIVATE)
    return False


def _threads(process: str) -> list[Path]:
    folder = Path("/proc", process, "task")
    with suppress(OSError):
        return [folder / name for name in os.listdir(folder)]
    return []


def _read(path: Path) -> str:
    with suppress(OSError):  # The thread has ended.
        return path.read_text(errors="replace")
    return ""
