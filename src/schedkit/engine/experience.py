"""The formula of the model, on plain numbers: what a machine knows, and how long a task takes it.

    experience at time t = Σ over earlier tasks: gain × transfer × 2^(−(t − their end) / half_life)
    time = set-up + normal time × f(1 + experience)

The sum is kept as two running totals: of the gains in the task's own family, and of all gains.
Each is as it stood at some time, and fades from then. Kernel rules apply.
"""

import math

from schedkit.engine.curve_tables import factor_at, mean_factor
from schedkit.engine.kernels import inline
from schedkit.engine.model import Extensions


@inline
def faded(extensions: Extensions, gains: float, elapsed: float) -> float:
    """What is left of some gains after this time."""
    return gains * math.exp(-extensions.fading * elapsed) if extensions.fading else gains


@inline
def gain_of(extensions: Extensions, task: int, normal: float) -> float:
    """What a task adds to its machine's experience when it ends."""
    return normal if extensions.by_work else float(extensions.quantities[task])


@inline
def setup_time(extensions: Extensions, task: int, previous_family: int) -> float:
    """The set-up that a task needs after one of that family."""
    family = extensions.family[task]
    spared = family == previous_family and family != extensions.unnamed
    return 0.0 if spared else extensions.setups[task]


@inline
def experience_from(extensions: Extensions, in_family: float, overall: float) -> float:
    """The experience that helps a task, given the two totals at its start."""
    return in_family + extensions.transfer * (overall - in_family)


@inline
def factor_for(
    extensions: Extensions, task: int, machine: int, in_family: float, overall: float
) -> float:
    """What a task's normal time is multiplied by, given the two totals at its start."""
    experience = experience_from(extensions, in_family, overall)
    curve = extensions.task_curve[task] if len(extensions.task_curve) else -1
    curve = extensions.machine_curve[machine] if curve < 0 else curve
    if extensions.by_work:
        return factor_at(extensions.curves, curve, experience)
    return mean_factor(extensions.curves, curve, experience, extensions.quantities[task])
