"""Compiling kernels, and caching the result. It uses private interfaces of numba.

Each such use says what it gains. The module is imported only when a kernel is first needed as
machine code, because importing numba takes longer than most problems do.
"""

import functools
import hashlib
import importlib
import inspect
import logging
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core import codegen, compiler, serialize
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model
from numba.misc.appdirs import user_cache_dir

from schedkit.engine.kernels import HELPERS
from schedkit.support.collector import without_collecting

# numba's type stubs leave out most of these types.
types: Any = numba.core.types
# Counting references to the arrays in a tuple would cost a helper far more than its own work.
OPTIONS = {"nopython": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_CHECKSUM_BYTES = 32


def machine_code(function: Any, args: tuple[Any, ...]) -> Any:
    """The kernel for arguments of these types."""

    def prepare() -> Any:
        importlib.import_module("schedkit.engine.plugin_calls")  # It teaches numba callbacks.
        for callee in helpers_of(function):
            _declare(callee)
        return function

    signature = tuple(numba.typeof(arg) for arg in args)
    name = function.__name__.strip("_").replace("_", " ")
    compiled = cached(function, name, signature, fingerprint(function, args), prepare)
    # The dispatcher refuses arguments of any other type, which the code would misread.
    kernel = numba.njit(function)
    kernel.add_overload(compiled)
    kernel.disable_compile()
    return kernel


def cached(
    origin: Any, name: str, signature: tuple[Any, ...], version: object, prepare: Callable[[], Any]
) -> Any:
    """The code from the cache beside `origin`, or else that of the function from `prepare`."""
    with global_compiler_lock, without_collecting():
        paths = _cache_paths(origin, (signature, version))
        if (compiled := _load(paths)) is None:
            logging.getLogger("schedkit").info("compiling '%s', once per install", name)
            compiled = _compile(prepare(), signature, _KernelLibrary, nogil=True)
            _save(paths, compiled)
    return compiled


def _cache_paths(function: Any, variant: object) -> list[Path]:
    """Where the code may be kept, in order of preference. The name covers all that it rests on."""
    platform = sys.version, numba.__version__, cpu_target.target_context.codegen().magic_tuple()
    options = numba.config.BOUNDSCHECK, int(numba.config.OPT)
    digest = hashlib.sha256(repr((platform, options, variant)).encode())
    for module in "compiler", "plugin_calls":
        digest.update(Path(__file__).with_stem(module).read_bytes())
    folders = [user_cache_dir("schedkit")]
    if (source := Path(inspect.getfile(function))).is_file():
        folders.insert(0, source.parent / "__pycache__")
    if numba.config.CACHE_DIR:
        folders = [Path(numba.config.CACHE_DIR, "schedkit")]
    return [Path(at, f"{function.__name__}-{digest.hexdigest()[:24]}.nbc") for at in folders]


def _load(paths: list[Path]) -> Any:
    """Unlike numba's own loader, it checks the bytes, and does not import the whole compiler."""
    for path in paths:
        with suppress(OSError):
            stored = path.read_bytes()
            checksum, data = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if hashlib.sha256(data).digest() == checksum:
                parts = pickle.loads(data)
                return compiler.CompileResult._rebuild(cpu_target.target_context, *parts)
    return None


def _save(paths: list[Path], compiled: Any) -> None:
    """If no folder can be written, the next process compiles again."""
    if compiled.library.has_dynamic_globals:
        return
    data = serialize.dumps(compiled._reduce())
    for path in paths:
        draft = path.with_suffix(f".{os.getpid()}.tmp")
        with suppress(OSError):
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(hashlib.sha256(data).digest() + data)
                draft.replace(path)
                return
            finally:
                draft.unlink(missing_ok=True)


class _KernelLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """A kernel's code, optimised once. numba's other passes serve to remove reference counting."""

    def add_ir_module(self, module: Any) -> None:
        """The wrapper that takes the arguments from Python is long, but runs only once a call."""
        for function in module.functions:
            if function.name.startswith("_ZN7cpython"):
                function.attributes.add("noinline")
                function.attributes.add("optnone")
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _HelperLibrary(_KernelLibrary):
    """A helper's code. Making machine code of each helper alone took a third of the first run."""

    def _optimize_final_module(self) -> None:
        """Each kernel that links the helper does that."""

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _WholeTuple(types.NamedTuple):  # type: ignore[misc]
    """A helper's named tuple. Passing it as one value, not hundreds, makes less code to compile."""


@register_model(_WholeTuple)
class _WholeTupleModel(models.TupleModel):  # type: ignore[misc]
    def get_argument_type(self) -> Any:
        return self.get_value_type()

    def as_argument(self, builder: Any, value: Any) -> Any:
        return value

    from_argument = as_argument


def _compile(function: Any, args: tuple[Any, ...], kind: type, **options: bool) -> Any:
    flags = compiler.Flags()
    cpu_target.options.parse_as_flags(flags, OPTIONS | options)
    flags.no_compile = flags.no_cpython_wrapper
    typing, target = cpu_target.typing_context, cpu_target.target_context
    library = kind(target.codegen(), function.__name__)
    library.enable_object_caching()
    return compiler.compile_extra(typing, target, function, args, None, flags, {}, library)


def _compile_helper(function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
    whole = tuple(
        _WholeTuple(arg.types, arg.instance_class) if isinstance(arg, types.NamedTuple) else arg
        for arg in args
    )
    return _compile_once(function, whole)


@functools.cache
def _compile_once(function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
    helper = HELPERS[function]
    options = {"no_cpython_wrapper": True, "forceinline": helper.inlined}
    return _compile(helper.body, args, _HelperLibrary, **options)


@functools.cache
def _declare(function: Callable[..., Any]) -> None:
    """Let compiled code call a helper."""
    body, _, for_optional_part, otherwise = HELPERS[function]
    parameters = inspect.signature(body)
    # A key of its own spares the helper numba's demand that its module be importable.
    key = functools.partial(function)

    @infer_global(function, typing_key=key)
    class Typing(AbstractTemplate):  # type: ignore[misc]
        def generic(self, args: tuple[Any, ...], keywords: Any) -> Any:
            given = parameters.bind(*args, **keywords).arguments
            args = tuple(
                types.unliteral(given[name]) if name in given else numba.typeof(parameter.default)
                for name, parameter in parameters.parameters.items()
            )
            if for_optional_part and args[0] == types.none:
                result = numba.typeof(otherwise)
            else:
                result = _compile_helper(function, args).signature.return_type
            return numba.core.typing.signature(result, *args).replace(pysig=parameters)

    @lower_builtin(key, types.VarArg(types.Any))  # type: ignore[untyped-decorator]
    def call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if for_optional_part and signature.args[0] == types.none:
            return context.get_constant_generic(builder, signature.return_type, otherwise)
        compiled = _compile_helper(function, signature.args)
        context.add_linking_libs([compiled.library])
        return context.call_internal(builder, compiled.fndesc, compiled.signature, args)


def fingerprint(kernel: Any, args: tuple[Any, ...]) -> list[object]:
    """The code of a kernel and its helpers, each constant in them, and its arguments' fields."""
    parts: list[object] = [*_fields_in(args)]
    for function in [kernel, *helpers_of(kernel)]:
        body, *how = HELPERS.get(function, (function,))
        parts += [function.__name__, how, body.__defaults__, *instructions(body.__code__)]
        parts += map(as_compiled, globals_of(body))
    return parts


def helpers_of(kernel: Any) -> list[Any]:
    """The helpers that a kernel calls, directly or not, in a repeatable order."""
    found = [kernel]
    for caller in found:
        for value in globals_of(HELPERS[caller].body if caller in HELPERS else caller):
            if isinstance(value, FunctionType) and value in HELPERS and value not in found:
                found.append(value)
    return found[1:]


def instructions(code: CodeType) -> Iterator[object]:
    """All that decides what some code does, without its line numbers."""
    yield code.co_code, code.co_names
    for constant in code.co_consts:
        yield from instructions(constant) if isinstance(constant, CodeType) else [constant]


def globals_of(function: Any) -> list[Any]:
    """The values of its global names, and of those that it takes from modules and classes."""
    names = function.__code__.co_names
    values = [function.__globals__[name] for name in names if name in function.__globals__]
    opened = set()
    for value in values:
        if isinstance(value, ModuleType | type) and value not in opened:
            opened.add(value)
            # NumPy's contents depend on what has been imported, and never change the code.
            values += [] if value is np else [vars(value)[n] for n in names if n in vars(value)]
    return values


def as_compiled(value: Any) -> object:
    """What the compiler copies of a global value into the code."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, tuple):
        return getattr(value, "_fields", ()), [*map(as_compiled, value)]
    if isinstance(value, int | float | str | np.generic):
        return value
    return getattr(value, "__name__", None), getattr(value, "_fields", None)


def _fields_in(values: tuple[Any, ...]) -> Iterator[tuple[str, ...]]:
    for value in values:
        if isinstance(value, tuple):
            # The cached code names the tuple's class by its module.
            yield type(value).__module__, *getattr(value, "_fields", ())
            yield from _fields_in(value)
