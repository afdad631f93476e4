"""Telling whether a fork can work. It has its parent's memory, but only one of its threads.

A library that has started threads still counts on them in the fork, and waits for ever.
"""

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


def rest_openmp(libraries: ThreadpoolController) -> None:
    """End OpenMP's idle threads. It starts new ones when it needs them, here and in a fork."""
    for library in libraries.select(user_api="openmp").lib_controllers:
        with suppress(AttributeError):  # It is older than OpenMP 5.
            library.dynlib.omp_pause_resource_all(_OMP_PAUSE_SOFT)


def has_threads() -> bool:
    """Whether this process has more than one thread, of any kind."""
    return len(_threads("self")) > 1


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


def is_deadlocked(pid: int) -> bool:
    """Whether all of a worker's threads wait for each other, but for its parent's watcher."""
    waits = [_waits_for_a_thread(thread) for thread in _threads(str(pid))]
    return any(waits) and waits.count(False) <= 1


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
