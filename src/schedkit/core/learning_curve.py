"""The interface of learning curves."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable

import attrs
import numpy as np

from schedkit.core.registry import Registry, default_registry
from schedkit.engine.formulas import POWER, ClosedForm
from schedkit.support.arrays import FloatArray, as_floats, first_invalid, read_only
from schedkit.support.errors import InputError, UnknownNameError, excerpt, plugin_errors
from schedkit.support.limits import MAX_VALUE

# With knots this share apart, a power law is within a relative 1e-9 of the lines between them.
_KNOT_SPACING = 1e-4


class LearningCurve(ABC):
    """A function f by which a unit of work takes its normal time × f(1 + experience).

    In the simplest case 1 + experience is the task's position on its machine.
    """

    @abstractmethod
    def factors(self, n: int) -> FloatArray:
        """f(1) to f(n): finite, not negative, and with f(1) = 1."""

    def formula(self, positions: FloatArray) -> FloatArray | None:
        """f at any positions from 1, whole or not, if the curve can say so.

        Without this, `factors` is asked for every position that a problem can reach.
        """
        return None

    def knots(self, last: float) -> FloatArray:
        """Positions between which `formula` counts as straight. None beyond `last` is needed."""
        return np.exp(_KNOT_SPACING * np.arange(math.log(last) / _KNOT_SPACING + 2))

    def _closed_form(self) -> ClosedForm | None:
        """One of the shapes that kernels evaluate exactly."""
        return None


@attrs.frozen
class NoLearning(LearningCurve):
    """The flat curve, under which every task takes its normal time."""

    def factors(self, n: int) -> FloatArray:
        return np.ones(n)

    def _closed_form(self) -> ClosedForm:
        return ClosedForm(POWER, 0.0, 0.0)


@attrs.frozen
class NamedCurve(LearningCurve):
    """A spec that no installed plugin knows. It waits for the registry of a later call."""

    spec: str
    refusal: str = attrs.field(repr=False)

    def factors(self, n: int) -> FloatArray:
        raise InputError(self.refusal)


def optional_curve(curve: LearningCurve | str | None) -> LearningCurve | None:
    """The curve that a user gave, as an instance or as a spec."""
    if isinstance(curve, str):
        try:
            return default_registry().curve(curve)
        except UnknownNameError as error:
            return NamedCurve(curve, str(error))
    if curve is not None and not isinstance(curve, LearningCurve):
        raise InputError(
            f"curve must be a LearningCurve or a spec such as power:rate=0.8, not {excerpt(curve)}"
        )
    return curve


def resolved_curve(curve: LearningCurve | None, registry: Registry) -> LearningCurve | None:
    """The curve that this registry has for a name, and any other curve as it is."""
    return registry.curve(curve.spec) if isinstance(curve, NamedCurve) else curve


def identity_of(value: object) -> object:
    """A key that equal curves share. A plugin's curve need not be hashable."""
    try:
        hash(value)
    except TypeError:
        return ("unhashable", id(value))
    return value


def closed_form_of(curve: LearningCurve) -> ClosedForm | None:
    """The curve's closed form, if it has one that agrees with its factors."""
    return curve._closed_form() if _still_holds(curve, "_closed_form") else None


def has_formula(curve: LearningCurve) -> bool:
    """Whether the curve has a `formula` that agrees with its factors."""
    return _still_holds(curve, "formula")


def _still_holds(curve: LearningCurve, method: str) -> bool:
    """A subclass that changes the factors outdates what its parents said of them."""
    for kind in type(curve).__mro__:
        if method in vars(kind) or "factors" in vars(kind):
            return method in vars(kind) and kind is not LearningCurve
    return False


def checked_factors(curve: LearningCurve, n: int) -> FloatArray:
    """f(1) to f(n), or an error that names the curve if they are not valid."""
    if type(curve) is NoLearning:
        return read_only(curve.factors(n))
    return _checked(curve, lambda: curve.factors(n), range(1, n + 1))


def checked_formula(curve: LearningCurve, positions: FloatArray) -> FloatArray:
    """f at these positions, or an error that names the curve if it is not valid."""
    return _checked(curve, lambda: curve.formula(positions.copy()), positions)


def _checked(
    curve: LearningCurve, ask: Callable[[], object], positions: range | FloatArray
) -> FloatArray:
    name = f"the curve {type(curve).__name__}"
    with plugin_errors(name), np.errstate(over="ignore"):
        factors = as_floats(ask(), f"the factors of {name}")
    if factors.shape != (len(positions),):
        raise InputError(f"{name} gave {factors.size} factors when asked for {len(positions)}")
    if (bad := first_invalid(factors)) is not None:
        raise InputError(
            f"{name} gave f({positions[bad]:.10g}) = {factors[bad]:g}; "
            f"factors lie between 0 and {MAX_VALUE:g}"
        )
    if len(positions) and positions[0] == 1 and abs(factors[0] - 1) > 1e-9:
        raise InputError(f"{name} gave f(1) = {factors[0]:g}, which must be 1")
    return factors
