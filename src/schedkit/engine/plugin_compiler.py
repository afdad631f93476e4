"""Compiling a plugin's plain Python method, and calling it from a kernel through its address.

The code takes the plugin's fields from memory, so it depends on their types and not their values.
"""

import hashlib
import inspect
import linecache
import math
import re
import warnings
from numbers import Integral, Real
from types import CellType, CodeType, FunctionType
from typing import Any

import attrs
import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import (
    intrinsic,
    lower_builtin,
    models,
    overload_method,
    register_model,
    type_callable,
)

from schedkit.engine import callbacks
from schedkit.engine.compiler import OPTIONS, as_compiled, cached, globals_of, instructions, types
from schedkit.engine.kernels import PluginFailure
from schedkit.support.errors import RunError

# A fault in a plugin must be an error, as it is in Python, and never a wrong number.
_OPTIONS = OPTIONS | {"boundscheck": True, "error_model": "python", "forceinline": True}
_OPTIONS |= {"no_cpython_wrapper": True}
_WORD = ir.IntType(64)
_known: dict[str, Any] = {}


def compiled_method(method: callbacks.Method) -> tuple[object, int, int]:
    """What must be kept alive, and the addresses of the method's code and the plugin's fields."""
    plugin, signature = method.plugin, method.signature
    own = _functions_of(type(plugin), signature.name)
    fields = _fields_of(plugin, own)
    field_types = {name: numba.typeof(value) for name, value in fields.items()}
    described = [field_types, signature, *map(_described, own.items())]
    digest = hashlib.sha256(repr(described).encode()).hexdigest()[:16]
    if digest not in _known:
        _known[digest] = _compile(method, own, field_types, digest)
    code = _known[digest]
    words = np.array([word for value in fields.values() for word in _as_words(value)], np.int64)
    address = code.library.get_pointer_to_function(code.fndesc.llvm_func_name)
    return (words, fields), address, words.ctypes.data


def _functions_of(cls: type, name: str) -> dict[FunctionType, str | None]:
    """The method and all the plain functions that it calls, with the names of those on `self`."""
    root = inspect.getattr_static(cls, name)
    if not isinstance(root, FunctionType):
        raise RunError(f"{cls.__name__}.{name} cannot be compiled: it is not a plain method")
    found: dict[FunctionType, str | None] = {root: name}
    waiting = [root]
    for caller in waiting:
        called: list[tuple[Any, str | None]] = [(value, None) for value in _outer_values(caller)]
        called += [(inspect.getattr_static(cls, n, None), n) for n in _names_in(caller.__code__)]
        for function, on_self in called:
            if _is_plain(function) and function not in found:
                found[function] = on_self
                waiting.append(function)
    return found


def _is_plain(value: object) -> bool:
    """numba has its own versions of the functions of NumPy and the standard library."""
    return isinstance(value, FunctionType) and not value.__module__.startswith(("numpy", "random"))


def _names_in(code: CodeType) -> list[str]:
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return [*code.co_names, *(name for one in inner for name in _names_in(one))]


def _outer_values(function: FunctionType) -> list[Any]:
    return [*globals_of(function), *(cell.cell_contents for cell in function.__closure__ or ())]


def _described(pair: tuple[FunctionType, str | None]) -> list[object]:
    function, name = pair
    constants = [function.__defaults__, *_outer_values(function)]
    return [name, function.__name__, *instructions(function.__code__), *map(as_compiled, constants)]


def _fields_of(plugin: Any, functions: dict[FunctionType, str | None]) -> dict[str, Any]:
    """The numbers and arrays that the methods may read from `self`."""
    declared = attrs.fields(type(plugin)) if attrs.has(type(plugin)) else ()
    floats = {field.name for field in declared if field.type in (float, "float")}
    fields: dict[str, Any] = {}
    for name in sorted({name for one in functions for name in _names_in(one.__code__)}):
        value = getattr(plugin, name, None)
        if isinstance(value, Integral | np.bool_) and name not in floats:
            fields[name] = int(value)
        elif isinstance(value, Real):
            fields[name] = float(value)
        elif (array := _as_array(value)) is not None:
            fields[name] = array
    return fields


def _as_array(value: object) -> Any:
    """A read-only view, if it is a table of numbers."""
    if not isinstance(value, np.ndarray | tuple | list):
        return None
    try:
        array = np.ascontiguousarray(value).view()
    except ValueError:
        return None
    array.setflags(write=False)
    return array if array.dtype.kind in "biuf" else None


def _as_words(value: Any) -> list[int]:
    """A field as numba lays it out in a tuple."""
    if isinstance(value, np.ndarray):
        return [0, 0, value.size, value.itemsize, value.ctypes.data, *value.shape, *value.strides]
    return [value if isinstance(value, int) else int(np.float64(value).view(np.int64))]


def _compile(
    method: callbacks.Method,
    functions: dict[FunctionType, str | None],
    field_types: dict[str, Any],
    digest: str,
) -> Any:
    name, argument, least, most, _ = method.signature
    root = next(iter(functions))

    def prepare() -> FunctionType:
        jitted = _jitted(functions, digest)
        fields_at = _loader(field_types, {functions[f]: jitted[f] for f in jitted if functions[f]})
        body = jitted[root]

        def entry(callback: int, step: Any) -> float:
            result = float(body(fields_at(callback), step))
            return result if least <= result <= most else math.nan

        # All code shares one table of symbols, in which a cached name must not meet another.
        entry.__name__ = method.name
        entry.__qualname__ = f"{name}_{digest}"
        return entry  # type: ignore[return-value]

    try:
        with warnings.catch_warnings(action="ignore"):
            signature = types.int64, _tuple_type(argument)
            return cached(root, method.name, signature, digest, prepare)
    except Exception as error:  # numba has no one class for what it cannot compile.
        raise RunError(f"{method.name} cannot be compiled: {_reason(error, functions)}") from None


def _jitted(functions: dict[FunctionType, str | None], digest: str) -> dict[FunctionType, Any]:
    """Copies of the functions that call each other's compiled versions."""
    jitted = {}
    for function in functions:
        cells = tuple(CellType(cell.cell_contents) for cell in function.__closure__ or ())
        outer = {key: value for key, value in function.__globals__.items() if key != "__name__"}
        copy = FunctionType(function.__code__, outer, None, function.__defaults__, cells)
        copy.__qualname__ += f"_{digest}"
        jitted[function] = numba.jit(**_OPTIONS)(copy)
    for copy in (one.py_func for one in jitted.values()):
        for key, value in copy.__globals__.items():
            copy.__globals__[key] = jitted.get(value, value) if _is_plain(value) else value
        for cell in copy.__closure__ or ():
            if _is_plain(cell.cell_contents):
                cell.cell_contents = jitted[cell.cell_contents]
    return jitted


def _loader(field_types: dict[str, Any], methods: dict[Any, Any]) -> Any:
    """A function from a callback to `self`: a tuple of the fields, which has the methods too."""

    class Fields(types.NamedTuple):  # type: ignore[misc]
        pass

    register_model(Fields)(models.TupleModel)
    for name, jitted in methods.items():
        overload_method(Fields, name, jit_options=OPTIONS, strict=False)(_forwarding(jitted))
    # Not from namedtuple, which refuses private names.
    named = type("self", (tuple,), {"_fields": tuple(field_types), "_asdict": None})
    fields = Fields(tuple(field_types.values()), named)

    def load(context: Any, builder: Any, _: Any, args: Any) -> Any:
        address = _word(builder, args[0], callbacks.FIELDS)
        return builder.load(builder.inttoptr(address, context.get_value_type(fields).as_pointer()))

    return intrinsic(lambda _, callback: (fields(types.int64), load))


def _forwarding(jitted: Any) -> Any:
    return lambda self, *args: lambda self, *args: jitted(self, *args)


def _reason(error: Exception, functions: dict[FunctionType, str | None]) -> str:
    """The innermost line of the plugin's that numba names, and the gist of its long message."""
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    codes = [function.__code__ for function in functions]
    file, line = codes[0].co_filename, codes[0].co_firstlineno
    places = re.findall(r"During: .* at (.+) \((\d+)\)", text)
    if loc := getattr(error, "loc", None):
        places.append((loc.filename, loc.line))
    for found, number in reversed(places):
        if any(found == code.co_filename for code in codes):
            file, line = found, int(number)
    if "NRT required" in text:
        text = "It makes a new list, array or text"
    gist = next(one for one in [*text.splitlines(), "?"] if one.strip() and "pipeline" not in one)
    if field := re.search(r"Unknown attribute '(\w+)' of type self\(", gist):
        gist = f"self.{field[1]} is not a number or an array of numbers"
    source = linecache.getline(file, line).strip()
    return f"{file}, line {line}: `{source}`: {gist.strip().rstrip('.:')}"


def _tuple_type(argument: Any) -> Any:
    return numba.typeof(argument(*(kind() for kind in callbacks.field_types(argument))))


def _word(builder: Any, callback: Any, index: int) -> Any:
    words = builder.inttoptr(callback, _WORD.as_pointer())
    return builder.load(builder.gep(words, [_WORD(index)]))


@type_callable(callbacks.call)  # type: ignore[untyped-decorator]
def _type_call(_: Any) -> Any:
    return lambda callback, argument: types.float64


@lower_builtin(callbacks.call, types.int64, types.BaseNamedTuple)  # type: ignore[untyped-decorator]
def _lower_call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Call the code. If it fails, call Python, which either says why or gives the result."""
    argument = _tuple_type(signature.args[1].instance_class)
    callback, fields = args[0], context.cast(builder, args[1], signature.args[1], argument)
    convention, parameters = context.call_conv, (types.int64, argument)
    pointer = convention.get_function_type(types.float64, parameters).as_pointer()
    result = cgutils.alloca_once(builder, ir.DoubleType())

    exception = cgutils.alloca_once(builder, pointer.pointee.args[1].pointee)
    values = context.get_arg_packer(parameters).as_arguments(builder, (callback, fields))

    def fails(code: Any) -> Any:
        # The code leaves the result alone if it raises.
        builder.store(ir.DoubleType()(math.nan), result)
        builder.call(builder.inttoptr(code, pointer), [result, exception, *values])
        return builder.fcmp_unordered("uno", builder.load(result), builder.load(result))

    code = _word(builder, callback, callbacks.CODE)
    with cgutils.if_unlikely(builder, fails(code)):
        python = _word(builder, callback, callbacks.PYTHON_CODE)
        # A failure in Python stands, since Ctrl-C would not strike a second time.
        with builder.if_then(builder.icmp_signed("==", code, python)):
            convention.return_user_exc(builder, PluginFailure)
        with builder.if_then(fails(python)):
            convention.return_user_exc(builder, PluginFailure)
    return builder.load(result)
