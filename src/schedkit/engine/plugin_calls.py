"""`callbacks.call` in compiled code: calling a plugin's method through its address."""

import math
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from schedkit.engine import callbacks
from schedkit.engine.compiler import types
from schedkit.engine.kernels import PluginFailure

_WORD = ir.IntType(64)


def tuple_type(argument: Any) -> Any:
    """numba's type for a `Step` or a `Completion`."""
    return numba.typeof(argument(*(kind() for kind in callbacks.field_types(argument))))


def word_at(builder: Any, callback: Any, index: int) -> Any:
    """Emit the reading of one of a callback's words."""
    words = builder.inttoptr(callback, _WORD.as_pointer())
    return builder.load(builder.gep(words, [_WORD(index)]))


@type_callable(callbacks.call)  # type: ignore[untyped-decorator]
def _type_call(_: Any) -> Any:
    return lambda callback, argument: types.float64


@lower_builtin(callbacks.call, types.int64, types.BaseNamedTuple)  # type: ignore[untyped-decorator]
def _lower_call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Call the code. If it fails, call Python, which either says why or gives the result."""
    argument = tuple_type(signature.args[1].instance_class)
    callback = args[0]
    fields = context.cast(builder, args[1], signature.args[1], argument)
    convention = context.call_conv
    parameters = (types.int64, argument)
    pointer = convention.get_function_type(types.float64, parameters).as_pointer()
    result = cgutils.alloca_once(builder, ir.DoubleType())

    exception = cgutils.alloca_once(builder, pointer.pointee.args[1].pointee)
    values = context.get_arg_packer(parameters).as_arguments(builder, (callback, fields))

    def fails(code: Any) -> Any:
        # The code leaves the result alone if it raises.
        builder.store(ir.DoubleType()(math.nan), result)
        builder.call(builder.inttoptr(code, pointer), [result, exception, *values])
        return builder.fcmp_unordered("uno", builder.load(result), builder.load(result))

    code = word_at(builder, callback, callbacks.CODE)
    with cgutils.if_unlikely(builder, fails(code)):
        python = word_at(builder, callback, callbacks.PYTHON_CODE)
        # A failure in Python stands, since Ctrl-C would not strike a second time.
        with builder.if_then(builder.icmp_signed("==", code, python)):
            convention.return_user_exc(builder, PluginFailure)
        with builder.if_then(fails(python)):
            convention.return_user_exc(builder, PluginFailure)
    return builder.load(result)
