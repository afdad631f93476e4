"""Rewriting a plugin's functions, in numba's intermediate form, so that they mean what Python does.

numba knows nothing of methods, base classes or plain functions, so each call of one becomes a call
of its compiled copy. And it would make 2 ** -1 the whole number 0.
"""

import functools
import math
import operator
from collections import Counter
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core import compiler, errors, ir, ir_utils
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.dispatcher import Dispatcher
from numba.core.untyped_passes import InlineClosureLikes

from schedkit.engine.compiler import OPTIONS

# A fault in a plugin must be an error, as it is in Python, and never a wrong number.
_OPTIONS = OPTIONS | {"boundscheck": True, "error_model": "python", "forceinline": True}
_OPTIONS |= {"no_cpython_wrapper": True, "_nrt": True}
_WRAPPERS: Any = staticmethod, Dispatcher, type(functools.cache(abs))
_KNOWN_TO_NUMBA = "numpy", "random"
_UNKNOWN = object()


def _power(base: Any, exponent: Any) -> Any:
    return np.power(1.0 * base, 1.0 * exponent)


def _log(number: float, base: float = math.e) -> float:
    if number <= 0 or base <= 0:
        raise ValueError
    return float(np.log(1.0 * number) / np.log(1.0 * base))


def _sqrt(number: float) -> float:
    if number < 0:
        raise ValueError
    return float(np.sqrt(1.0 * number))


def _clip(a: Any, a_min: Any, a_max: Any) -> Any:
    return np.minimum(np.maximum(a, a_min), a_max)


# numba's own versions take fewer kinds of arguments, or give a number where Python raises.
_STAND_INS = {id(pow): _power, id(math.log): _log, id(math.sqrt): _sqrt, id(np.clip): _clip}


def plain_function(value: Any) -> FunctionType | None:
    """The Python function behind a value, unless numba has a version of its own."""
    if isinstance(value, MethodType):
        value = value.__func__
    if isinstance(value, _WRAPPERS):
        value = value.__wrapped__
    is_plain = isinstance(value, FunctionType)
    return (
        value if is_plain and str(value.__module__).split(".")[0] not in _KNOWN_TO_NUMBA else None
    )


def as_array(value: object) -> Any:
    """A read-only view, if it is a table of numbers."""
    if not isinstance(value, np.ndarray) and type(value) not in (tuple, list):
        return None
    try:
        array = np.ascontiguousarray(value).view()
    except ValueError:
        return None
    array.setflags(write=False)
    return array if array.dtype.kind in "biuf" and array.dtype.isnative else None


class Rewriter:
    """Makes the compiled copies of one method's functions. `self_type` stands for the plugin."""

    def __init__(self, plugin: object, self_type: Any, digest: str) -> None:
        self._plugin = plugin
        self._self_type = self_type
        self._digest = digest
        self._jitted: dict[Any, Any] = {}

    def jitted(self, function: Any) -> Any:
        """The copy, which is rewritten and compiled when compiled code first calls it."""
        if function not in self._jitted:
            # Without a module's name, cached code does not try to import that module.
            outer = {key: value for key, value in function.__globals__.items() if key != "__name__"}
            parts = function.__code__, outer, None, function.__defaults__, function.__closure__
            copy: Any = FunctionType(*parts)
            copy.__qualname__ += f"_{self._digest}"
            copy.rewriter = self
            self._jitted[function] = numba.jit(**_OPTIONS, pipeline_class=_Pipeline)(copy)
        return self._jitted[function]

    def rewrite(self, state: Any) -> None:
        """Change the function that numba is compiling."""
        blocks = state.func_ir.blocks
        statements = [one for block in blocks.values() for one in block.find_insts(ir.Assign)]
        known = {one.target.name: self._value(state, one.target) for one in statements}
        for block in blocks.values():
            if change := next(block.find_insts(ir.SetAttr), None):  # numba would name no line.
                message = f"it changes {change.target.name}.{change.attr}"
                raise errors.TypingError(message, change.loc)
            for statement in list(block.find_insts(ir.Assign)):
                self._rewrite(state, block, statement, known)
        _blank_unused(blocks, known)
        state.func_ir._definitions = ir_utils.build_definitions(blocks)

    def _rewrite(self, state: Any, block: Any, statement: Any, known: dict[str, Any]) -> None:
        expression = statement.value
        loc = statement.loc
        kind = getattr(expression, "op", None)

        def variable(value: Any) -> Any:
            target = block.scope.redefine("$rewritten", loc)
            block.body.insert(_place(block, statement), ir.Assign(value, target, loc))
            return target

        def call(function: Any, args: list[Any], keywords: Any = ()) -> Any:
            callee = variable(ir.Global(function.__name__, self.jitted(function), loc))
            return ir.Expr.call(callee, args, keywords, loc)

        if kind in ("binop", "inplace_binop") and expression.fn in (operator.pow, operator.ipow):
            statement.value = call(_power, [expression.lhs, expression.rhs])
        elif kind == "call" and expression.vararg is None:
            callee: Any = known.get(expression.func.name)
            function = _STAND_INS.get(id(callee)) or plain_function(callee)
            if function and not isinstance(callee, MethodType):
                statement.value = call(function, expression.args, expression.kws)
            elif function and callee.__self__ is self._plugin and self._self_type in state.args:
                index = state.args.index(self._self_type)
                own = block.scope.get_exact(state.func_ir.arg_names[index])
                statement.value = call(function, [own, *expression.args], expression.kws)
        elif isinstance(expression, ir.Global | ir.FreeVar) or (
            kind == "getattr" and isinstance(known.get(expression.value.name), ModuleType | type)
        ):
            value = known[statement.target.name]
            constant = value if isinstance(value, int | float) else as_array(value)
            if constant is not None:
                statement.value = ir.Global("constant", constant, loc)

    def _value(self, state: Any, variable: Any) -> Any:
        """The object that a variable always holds, if that can be told without running."""
        definition = ir_utils.guard(ir_utils.get_definition, state.func_ir, variable)
        kind = getattr(definition, "op", None)
        if isinstance(definition, ir.Arg) and state.args[definition.index] == self._self_type:
            return self._plugin
        if isinstance(definition, ir.Global | ir.FreeVar):
            return definition.value
        if kind == "getattr":
            owner = self._value(state, definition.value)
            if owner is self._plugin or isinstance(owner, ModuleType | type | super):
                return getattr(owner, definition.attr, _UNKNOWN)
        if kind == "call" and self._value(state, definition.func) is super:
            function = state.func_id.func
            cells = dict(
                zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
            )
            if definition.args:
                return super(self._value(state, definition.args[0]), self._plugin)
            return super(cells["__class__"].cell_contents, self._plugin)
        return _UNKNOWN


def _place(block: Any, statement: Any) -> int:
    """By identity, since two statements that read alike are equal."""
    return next(place for place, one in enumerate(block.body) if one is statement)


def _blank_unused(blocks: Any, known: dict[str, Any]) -> None:
    """Put None for the known objects that nothing reads now, as numba has no type for a class."""
    statements = [one for block in blocks.values() for one in block.body]
    mentions = Counter(variable.name for one in statements for variable in one.list_vars())
    # Backwards, since `Base.time` is read before `Base` is free to go.
    for one in reversed(statements):
        if (
            isinstance(one, ir.Assign)
            and not isinstance(one.value, ir.Arg)
            and known.get(one.target.name, _UNKNOWN) is not _UNKNOWN
            and mentions[one.target.name] == 1
        ):
            mentions.subtract(variable.name for variable in one.list_vars())
            one.value = ir.Const(None, one.loc)


@register_pass(mutates_CFG=False, analysis_only=False)
class _Rewriting(FunctionPass):  # type: ignore[misc]
    _name = "schedkit_rewriting"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        state.func_id.func.rewriter.rewrite(state)
        return True


class _Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_Rewriting, InlineClosureLikes)
        passes.finalize()
        return [passes]
