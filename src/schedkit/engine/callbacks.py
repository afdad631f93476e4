"""A plugin's method, as a kernel calls it.

A kernel holds only a number, the callback, so a new plugin or parameter never recompiles it. An
interpreted kernel calls the method itself. A compiled one calls through a function pointer, which
leads back into Python until the method has been called often enough to be worth compiling.
"""

import ctypes
import math
import warnings
from collections import Counter
from functools import cache
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from schedkit.engine.kernels import Kernel, PluginFailure, work_clock
from schedkit.support.errors import RunError, SchedkitWarning, plugin_errors

# A callback is the address of these words: the code to call, the code that calls Python, and the
# address of the plugin's fields.
CODE, PYTHON_CODE, FIELDS = range(3)
# This many calls of Python take about as long as loading compiled code from the cache.
_CALLS_BEFORE_COMPILING = 10_000
_methods: WeakValueDictionary[int, "PluginMethod"] = WeakValueDictionary()
_calls: Counter[tuple[type, str]] = Counter()


class Signature(NamedTuple):
    """A method's name, the named tuple that it takes, and the range of what it may return."""

    name: str
    argument: Any
    least: float
    most: float
    rule: str


def call(callback: int, argument: Any) -> float:
    """What the method returns. In compiled code, `engine/plugin_calls.py` replaces this."""
    return _methods[callback](argument)


class PluginMethod:
    """One method of one plugin. Its `callback` holds for as long as this object lives."""

    def __init__(self, plugin: object, signature: Signature) -> None:
        self.plugin = plugin
        self.signature = signature
        self.name = f"{type(plugin).__name__}.{signature.name}"
        self._method = getattr(plugin, signature.name)
        self._compiled: object = None
        python_code = ctypes.cast(_python_code(signature.argument), ctypes.c_void_p).value
        self._words = np.array([python_code, python_code, 0], np.int64)
        self.callback: int = self._words.ctypes.data
        _methods[self.callback] = self

    def __call__(self, argument: Any) -> float:
        try:
            given = self._method(argument)
            result = math.nan if given is None else float(given)
        except Exception:
            with plugin_errors(self.name):  # Entered only now, since it costs more than a call.
                raise
        if not self.signature.least <= result <= self.signature.most:
            shown = "nothing" if given is None else f"{result:g}"
            raise RunError(f"{self.name} gave {shown} for {argument}; {self.signature.rule}")
        return result

    def compile(self) -> None:
        """Let compiled kernels call machine code, or raise a RunError that names the line."""
        with work_clock.paused():
            if self._compiled is None and (compiler := Kernel.compiler("plugin_compiler")):
                self._compiled, code, fields = compiler.compiled_method(self)
                # The fields go first, since another thread may call the code at once.
                self._words[FIELDS] = fields
                self._words[CODE] = code

    def as_kernels_call_it(self, argument: Any) -> float:
        """What the code behind the callback returns, which is NaN if that fails."""
        result = ctypes.c_double(math.nan)
        exception = ctypes.c_void_p()
        code = type(_python_code(self.signature.argument))(int(self._words[CODE]))
        code(ctypes.byref(result), ctypes.byref(exception), self.callback, *argument)
        return result.value

    def from_compiled_code(self, argument: Any) -> float:
        """As a call, and compiles the method once its class has had enough of these."""
        key = type(self.plugin), self.signature.name
        _calls[key] += 1
        if _calls[key] > _CALLS_BEFORE_COMPILING and self._compiled is None:
            try:
                self.compile()
            except RunError as error:
                self._compiled = error
                message = f"{error}. It runs in Python, which is far slower"
                warnings.warn(message, SchedkitWarning, stacklevel=1)
        return self(argument)


@cache
def _python_code(argument: Any) -> Any:
    """A function with numba's calling convention that calls a method in Python."""

    def back_to_python(result: Any, _: int, callback: int, *fields: float) -> int:
        try:
            result[0] = _methods[callback].from_compiled_code(argument(*fields))
        except BaseException as error:  # It cannot pass through machine code.
            PluginFailure.causes.error = error
            result[0] = math.nan
        return 0

    fields = (ctypes.c_int64 if kind is int else ctypes.c_double for kind in field_types(argument))
    outputs = ctypes.POINTER(ctypes.c_double), ctypes.c_void_p
    return ctypes.CFUNCTYPE(ctypes.c_int, *outputs, ctypes.c_int64, *fields)(back_to_python)


def field_types(argument: Any) -> list[type]:
    """int or float, for each field of a named tuple."""
    return list(argument.__annotations__.values())
