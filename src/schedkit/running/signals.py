"""Signalling workers. Each leads a process group, which holds its children even after its death.

A terminal does not reach those groups, so the caller passes Ctrl-C and Ctrl-Z on.
"""

import os
import signal
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

_groups: set[int] = set()


def lead_a_group() -> None:
    """In a new worker, which has SIGINT blocked until now."""
    if sys.platform != "win32":
        os.setpgid(0, 0)
        _groups.clear()
        relay_ctrl_z()
        # Ignoring SIGINT drops any that came from the terminal, and the others would stop a print.
        for number in signal.SIGINT, signal.SIGTTIN, signal.SIGTTOU:
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    signal.signal(signal.SIGINT, signal.default_int_handler)


def note_worker(pid: int) -> None:
    _groups.add(pid)
    relay_ctrl_z()


def relay_ctrl_z() -> None:
    """Handle SIGTSTP for as long as there are workers, unless the program handles it itself."""
    is_main = threading.current_thread() is threading.main_thread()
    if sys.platform != "win32" and is_main and signal.getsignal(signal.SIGTSTP) in _HANDLERS:
        signal.signal(signal.SIGTSTP, _stop_together if _groups else signal.SIG_DFL)


def _stop_together(*_: object) -> None:
    for pid in _groups.copy():
        to_group(pid, signal.SIGTSTP)
    signal.signal(signal.SIGTSTP, signal.SIG_DFL)
    signal.raise_signal(signal.SIGTSTP)
    relay_ctrl_z()
    for pid in _groups.copy():
        to_group(pid, signal.SIGCONT)


_HANDLERS = signal.SIG_DFL, _stop_together


def to_group(pid: int, number: int) -> None:
    if sys.platform != "win32":  # There, the console itself gives Ctrl-C to every process.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, number)


def descendants(pid: int, suspend: bool = False) -> list[Any]:
    """What a living process has started, even if that has left its group."""
    import psutil

    with suppress(psutil.Error):
        process = psutil.Process(pid)
        if suspend:
            process.suspend()
        return list(process.children(recursive=True))
    return []


def kill_all(processes: Iterable[Any]) -> None:
    for process in processes:
        import psutil

        with suppress(psutil.Error):
            process.kill()


def kill(pid: int, is_alive: bool = True) -> None:
    """Kill a worker's group, and the worker itself, which may not lead one yet."""
    number = signal.SIGTERM if sys.platform == "win32" else signal.SIGKILL
    to_group(pid, number)
    if is_alive:
        with suppress(OSError):
            os.kill(pid, number)
    _groups.discard(pid)
    relay_ctrl_z()
