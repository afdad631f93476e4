"""Kernels: plain Python over arrays, interpreted on small input and compiled on large.

A kernel and its helpers only index arrays and take their `len`; the caller allocates. So they
can run on memoryviews, which Python indexes faster than arrays, and compile without reference
counting.
"""

import functools
import importlib
import pkgutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Generic, NamedTuple, ParamSpec, TypeVar

import numpy as np

from schedkit.support.errors import SchedkitError

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

# Work is counted in inner-loop steps. A kernel is interpreted until that has cost about as
# much as loading the compiled code, which is far less once numba is imported.
WORK_BEFORE_IMPORT = 2_000_000
WORK_BEFORE_LOAD = 100_000
# The work in one call of a long kernel, so that Ctrl-C and deadlines are noticed in time.
SLICE = 2_000_000
# The oldest and the newest minor version, as pyproject.toml pins them.
NUMBA_VERSIONS = 62, 68


class Helper(NamedTuple):
    """How a function that kernels call is compiled. The decorators below say what each field is."""

    body: Callable[..., Any]
    inlined: bool
    for_optional_part: bool = False
    otherwise: object = None


HELPERS: dict[Callable[..., Any], Helper] = {}
_lock = threading.RLock()


class PluginFailure(Exception):
    """Ends a compiled kernel whose call of a plugin failed. Each thread keeps the real error."""

    causes = threading.local()


class _WorkClock:
    """Seconds that stand still while code is being compiled or loaded."""

    def __init__(self) -> None:
        self._lost = 0.0
        self._paused_at: float | None = None

    def __call__(self) -> float:
        return (self._paused_at or time.perf_counter()) - self._lost

    @contextmanager
    def paused(self) -> Iterator[None]:
        with _lock:
            began = self._paused_at = time.perf_counter()
            try:
                yield
            finally:
                self._lost += time.perf_counter() - began
                self._paused_at = None


work_clock = _WorkClock()


def helper(function: F) -> F:
    """Let kernels call this function."""
    HELPERS[function] = Helper(function, False)
    return function


def inline(function: F) -> F:
    """A helper for the innermost loops, where passing its arrays would cost more than its work."""
    HELPERS[function] = Helper(function, True)
    return function


def compiled_as(scalar: Callable[..., Any]) -> Callable[[F], F]:
    """Let kernels call an array function, which `scalar` replaces in compiled code."""

    def register(function: F) -> F:
        HELPERS[function] = Helper(scalar, True)
        return function

    return register


def for_optional_part(otherwise: object) -> Callable[[F], F]:
    """An inline helper whose first argument is an optional part: a tuple's last field, or None.

    Callers ask whether the part is there. A kernel is compiled once with it and once without,
    and without it this helper is never compiled: it stands for `otherwise`, which has its type.
    """

    def register(function: F) -> F:
        HELPERS[function] = Helper(function, True, True, otherwise)
        return function

    return register


class Kernel(Generic[P, R]):
    """Decorates a kernel. Call it as `kernel.sized(work)(...)`."""

    numba_loaded = False
    # `schedkit warm` sets this, so that small problems compile what large ones would.
    always_compiled = False

    def __init__(self, function: Callable[P, R]) -> None:
        self._function = function
        self._work_done = 0.0
        self._machine_code: dict[tuple[bool, ...], Callable[P, R]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """By name, since another process cannot rebuild the machine code from a pickle."""
        return pkgutil.resolve_name, (f"{self._function.__module__}:{self._function.__name__}",)

    def sized(self, work: float) -> Callable[P, R]:
        """The quicker way to do this much work, loading time included."""
        self._work_done += work
        threshold = WORK_BEFORE_LOAD if Kernel.numba_loaded else WORK_BEFORE_IMPORT
        return (
            self.compiled
            if self.always_compiled or self._work_done > threshold
            else self.interpreted
        )

    def interpreted(self, *args: P.args, **kwargs: P.kwargs) -> R:
        run: Callable[..., R] = self._function
        return run(*map(as_views, args))

    def compiled(self, *args: P.args, **kwargs: P.kwargs) -> R:
        variant = tuple([arg[-1] is None for arg in args if isinstance(arg, tuple)])
        if variant not in self._machine_code:
            with work_clock.paused():
                if variant not in self._machine_code:  # Another thread may have been first.
                    self._machine_code[variant] = self._compile(args)
                Kernel.numba_loaded = True
        try:
            return self._machine_code[variant](*args, **kwargs)
        except PluginFailure:
            pass
        # Without a cause, Ctrl-C struck on the way into Python.
        raise vars(PluginFailure.causes).pop("error", KeyboardInterrupt())

    def _compile(self, args: tuple[Any, ...]) -> Callable[P, R]:
        compiler = self.compiler("compiler")
        return compiler.machine_code(self._function, args) if compiler else self.interpreted

    @staticmethod
    def compiler(name: str) -> Any:
        """One of the two modules that import numba, or None if NUMBA_DISABLE_JIT is set."""
        disabled = _import_numba().config.DISABLE_JIT
        return None if disabled else importlib.import_module(f"schedkit.engine.{name}")

    def bound(self, work: float, *leading: Any) -> Callable[..., R]:
        """As `sized`, for many small calls that share their leading arguments."""
        if self.sized(work) == self.compiled:
            return functools.partial(self.compiled, *leading)
        return functools.partial(self._function, *map(as_views, leading))


def _import_numba() -> Any:
    """The compiler uses private interfaces of numba, so only the tested versions will do."""
    oldest, newest = NUMBA_VERSIONS
    remedy = f'run  pip install "numba>=0.{oldest},<0.{newest + 1}"'
    try:
        import numba
    except ImportError as error:
        raise SchedkitError(f"numba cannot be imported ({error}); {remedy}") from None
    if not numba.__version__.startswith(tuple(f"0.{n}." for n in range(oldest, newest + 1))):
        raise SchedkitError(f"schedkit does not work with numba {numba.__version__}; {remedy}")
    return numba


def as_views(value: Any) -> Any:
    """The same, with memoryviews in place of arrays, at any depth of tuples."""
    if isinstance(value, np.ndarray):
        return value.data
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(as_views, value))
    return value
