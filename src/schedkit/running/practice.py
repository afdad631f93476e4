"""Measuring the learning curve of an agent."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from schedkit.core.agent import Agent
from schedkit.core.registry import Registry, default_registry
from schedkit.running.learners import Learners
from schedkit.support.arrays import FloatArray
from schedkit.support.limits import check_whole


def measure_curve(
    agent: str | Agent[Any, Any],
    probe: Any,
    practice: Sequence[Any],
    *,
    seed: int = 0,
    registry: Registry | None = None,
) -> FloatArray:
    """The costs of one task to a new learner after none, one, two ... of the practice tasks.

    A third party's learners each start in a fresh process, so none profits from another.

    Args:
        agent: An Agent, or its spec.
        probe: The task whose cost is measured.
        practice: The tasks that are performed before it, in this order.
        seed: The seed of the learners' random numbers.
        registry: The registry that knows the agent's spec.

    Returns:
        An array of `len(practice) + 1` costs, which `fit` and `MeasuredCurve` take.
    """
    registry = registry or default_registry()
    chosen = registry.agent(agent)
    sequences = [[*practice[:count], probe] for count in range(len(practice) + 1)]
    with Learners(chosen, registry.label(chosen)) as learners:
        outcomes = learners.perform(sequences, check_whole(seed, "the seed"), all_results=False)
    return np.array([row[-1].cost for row in outcomes], np.float64)
