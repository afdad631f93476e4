"""Compiling a plugin's plain Python method.

The code takes the plugin's fields from memory, so it depends on their types and not their values.
"""

import hashlib
import linecache
import math
import os
import re
import warnings
from contextlib import suppress
from numbers import Integral, Real
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import attrs
import numba
import numpy as np
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.extending import intrinsic

from schedkit.engine import callbacks, plugin_rewriting
from schedkit.engine.compiler import as_compiled, cached, instructions, types
from schedkit.engine.plugin_calls import tuple_type, word_at
from schedkit.engine.plugin_rewriting import Rewriter, as_array, plain_function
from schedkit.support.errors import RunError

_OWN_SOURCE = Path(__file__).read_text("utf-8"), Path(plugin_rewriting.__file__).read_text("utf-8")
_VERSION = hashlib.sha256(repr(_OWN_SOURCE).encode()).hexdigest()
# The code for each digest, or else why there is none.
_known: dict[str, Any] = {}
# What numba says, and what that means to a plugin's author.
_REASONS = {
    r"attribute '(\w+)' of type self\(": r"self.\1 is not a number, an array of them or a method",
    r"attribute '(\w+)' of type (Step|Completion)\(": r"a \2 has no \1",
    r"attribute '(\w+)' of type Module\(<module '([\w.]+)'": r"numba has no \2.\1",
    r"Untyped global name '(\w+)'": r"\1 is not a number, an array of them or a plain function",
    r">>> setitem\(readonly": "it changes an array",
    r"exception_match": "an except clause cannot name a class",
    r">>> (\w+\(.*\))": r"numba has no \1",
    r"to signature '\(.*\*, ": "a function cannot have keyword-only parameters",
    r"yield in a closure": "write the generator as a loop",
    r"LOAD_SUPER_ATTR": "name the base class, as in Base.time(self, step)",
    r"IMPORT_NAME": "import at the top of the file",
    r"unsupported opcode|\*\*kwargs|kwarg": "numba does not know this syntax",
    r"(?m)^(?!Failed in)\W*(\w.*?)[.:]?$": r"\1",
}


def compiled_method(method: callbacks.PluginMethod) -> tuple[object, int, int]:
    """What must be kept alive, and the addresses of the method's code and the plugin's fields."""
    root = getattr(method.plugin, method.signature.name)
    if getattr(root, "__self__", None) is not method.plugin or not plain_function(root):
        raise RunError(f"{method.name} cannot be compiled: it is not a plain method")
    functions, described = _reachable(method.plugin, root.__func__)
    fields = _fields_of(method.plugin, functions)
    field_types = {name: numba.typeof(value) for name, value in fields.items()}
    text = repr([_VERSION, field_types, method.signature, described])
    digest = hashlib.sha256(text.encode()).hexdigest()[:16]
    if digest not in _known:
        try:
            _known[digest] = _compile(method, functions[0], field_types, digest)
        except Exception as error:  # numba has no one class for what it cannot compile.
            _known[digest] = _reason(error, functions[0].__code__)
    if isinstance(code := _known[digest], str):
        raise RunError(f"{method.name} cannot be compiled: {code}")
    words = np.array([word for value in fields.values() for word in _as_words(value)], np.int64)
    address = code.library.get_pointer_to_function(code.fndesc.llvm_func_name)
    return (words, fields), address, words.ctypes.data


def _reachable(plugin: object, root: FunctionType) -> tuple[list[FunctionType], list[object]]:
    """The plain functions that the method may call, and all that their code rests on."""
    functions = [root]
    described: list[object] = []
    for caller in functions:
        names = _names_in(caller.__code__)
        members = [vars(cls).get(name) for cls in type(plugin).__mro__ for name in names]
        members += [_attribute(plugin, name) for name in names]
        described += [caller.__name__, caller.__code__.co_varnames, *instructions(caller.__code__)]
        for value in *map(plain_function, members), *_outer_values(caller, names):
            if function := plain_function(value):
                if function not in functions:
                    functions.append(function)
                described.append(["function", functions.index(function)])
            else:
                described.append(
                    as_compiled(value if (array := as_array(value)) is None else array)
                )
    return functions, described


def _names_in(code: CodeType) -> list[str]:
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return [*code.co_names, *(name for one in inner for name in _names_in(one))]


def _attribute(owner: object, name: str) -> Any:
    """None if it cannot be had: the name may be another object's, or a property may fail."""
    with suppress(Exception):
        return getattr(owner, name)
    return None


def _outer_values(function: FunctionType, names: list[str]) -> list[Any]:
    """Its defaults, globals and closure, and what it may take from those that are namespaces."""
    values = [*(function.__defaults__ or ())]
    values += [function.__globals__.get(name) for name in names]
    values += [_attribute(cell, "cell_contents") for cell in function.__closure__ or ()]
    opened = {np}  # Its contents depend on what has been imported, and never change the code.
    for value in values:
        if isinstance(value, ModuleType | type) and value not in opened:
            opened.add(value)  # type: ignore[arg-type]
            values += [_attribute(value, name) for name in names]
    return values


def _fields_of(plugin: Any, functions: list[FunctionType]) -> dict[str, Any]:
    """The numbers and arrays that the methods may read from `self`."""
    declared = attrs.fields(type(plugin)) if attrs.has(type(plugin)) else ()
    floats = {field.name for field in declared if field.type in (float, "float")}
    fields: dict[str, Any] = {}
    for name in sorted({name for one in functions for name in _names_in(one.__code__)}):
        value = _attribute(plugin, name)
        if isinstance(value, np.ndarray) and value.ndim == 0:
            value = value.item()
        if isinstance(value, bool | np.bool_):
            fields[name] = bool(value)
        elif isinstance(value, Integral) and name not in floats and int(value).bit_length() < 64:
            fields[name] = int(value)
        elif isinstance(value, Real):
            fields[name] = float(value)
        elif (array := as_array(value)) is not None:
            fields[name] = array
    return fields


def _as_words(value: Any) -> list[int]:
    """A field as numba lays it out."""
    if isinstance(value, np.ndarray):
        return [0, 0, value.size, value.itemsize, value.ctypes.data, *value.shape, *value.strides]
    return [value if isinstance(value, int) else int(np.float64(value).view(np.int64))]


def _compile(
    method: callbacks.PluginMethod, root: FunctionType, field_types: dict[str, Any], digest: str
) -> Any:
    name, argument, least, most, _ = method.signature

    def prepare() -> FunctionType:
        # Not from namedtuple, which refuses private names.
        named = type("self", (tuple,), {"_fields": tuple(field_types), "_asdict": None})
        self_type = types.NamedTuple(tuple(field_types.values()), named)
        fields_at = _loader(self_type)
        body = Rewriter(method.plugin, self_type, digest).jitted(root)

        def entry(callback: int, step: Any) -> float:
            result = float(body(fields_at(callback), step))
            return result if least <= result <= most else math.nan

        # All code shares one table of symbols, in which a cached name must not meet another.
        entry.__name__ = method.name
        entry.__qualname__ = f"{name}_{digest}"
        return entry  # type: ignore[return-value]

    rtsys.initialize(cpu_target.target_context)  # Unlike a kernel, a plugin may allocate.
    with warnings.catch_warnings(action="ignore"):
        return cached(root, method.name, (types.int64, tuple_type(argument)), digest, prepare)


def _loader(self_type: Any) -> Any:
    """A function from a callback to `self`, which is a tuple of the fields."""

    def load(context: Any, builder: Any, _: Any, args: Any) -> Any:
        address = word_at(builder, args[0], callbacks.FIELDS)
        values = []
        for field in self_type:
            stored = context.get_value_type(types.int64 if field == types.boolean else field)
            value = builder.load(builder.inttoptr(address, stored.as_pointer()))
            is_flag = field == types.boolean
            values.append(context.is_true(builder, types.int64, value) if is_flag else value)
            address = builder.add(address, address.type(context.get_abi_sizeof(stored)))
        return context.make_tuple(builder, self_type, values)

    return intrinsic(lambda _, callback: (self_type(types.int64), load))


def _reason(error: Exception, code: CodeType) -> str:
    """The first line of the method's file that numba names, and the gist of its long message."""
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    file = code.co_filename
    places = re.findall(r'(?:File "|During: .* at |Raised from )(.+?)(?:", line | \()(\d+)', text)
    lines = (int(line) for named, line in places if os.path.abspath(named) == os.path.abspath(file))
    line = next(lines, code.co_firstlineno)
    matches = ((re.search(pattern, text), meaning) for pattern, meaning in _REASONS.items())
    gist = next((found.expand(meaning) for found, meaning in matches if found), "numba fails on it")
    source = linecache.getline(file, line).strip()
    return f"{file}, line {line}: `{source}`: {gist}" if source else f"{file}, line {line}: {gist}"
