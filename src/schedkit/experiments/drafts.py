"""Small problems in whole numbers, and the random changes by which a search moves among them."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np

from schedkit.core.learning import Learning
from schedkit.core.machine import Machine
from schedkit.core.problem import Problem, Setting
from schedkit.support.arrays import IntArray
from schedkit.support.errors import InputError, excerpt

VARIABLE = "families", "quantities", "setups", "releases", "dues", "weights"
_NEEDED_BY = {
    "completion": ["weights"],
    "lateness": ["dues"],
    "tardiness": ["dues", "weights"],
    "late": ["dues", "weights"],
}
_MOST_UNITS, _MOST_WEIGHT, _EDGE_CHANCE = 4, 5, 0.3


class Draft(NamedTuple):
    """A column for each thing that varies. `data[i, j]`, for i < j, is an edge's data, or -1."""

    columns: dict[str, IntArray]
    data: IntArray


@attrs.frozen
class Space:
    """The problems that are searched: their setting, and what varies besides the durations."""

    setting: Setting
    graph: bool
    varied: tuple[str, ...]
    families: tuple[str, ...]

    @classmethod
    def of(cls, setting: Setting, graph: bool, vary: Iterable[str]) -> "Space":
        """What the objective, the crew or the learning needs is varied unasked."""
        varied = [*vary, *_NEEDED_BY.get(setting.get("objective") or "", ())]
        for name in varied:
            if name not in VARIABLE:
                raise InputError(f"cannot vary {excerpt(name)}; valid names: {', '.join(VARIABLE)}")
        machines = setting.get("machines")
        families = _families_of(machines if isinstance(machines, Sequence) else ())
        if families or (setting.get("learning") or Learning()).transfer:
            varied.append("families")
        return cls(setting, graph, tuple(dict.fromkeys(varied)), families or ("a", "b", "c"))

    def problem(self, draft: Draft) -> Problem:
        columns: dict[str, Any] = dict(draft.columns)
        if "families" in columns:
            columns["families"] = [self.families[at] for at in columns["families"]]
        edges = [(i, j, draft.data[i, j]) for i, j in np.argwhere(np.triu(draft.data >= 0, 1))]
        return Problem.from_durations(**columns, edges=edges, **self.setting)

    def random(self, tasks: int, top: int, rng: "np.random.Generator") -> Draft:
        """A draft whose durations are at most `top`."""
        linked = rng.random((tasks, tasks)) < _EDGE_CHANCE * self.graph
        data = np.where(linked, rng.integers(0, top + 1, (tasks, tasks)), -1)
        ranges = {name: self._range(name, tasks, top) for name in ("durations", *self.varied)}
        return Draft({name: rng.integers(a, b + 1, tasks) for name, (a, b) in ranges.items()}, data)

    def changed(self, draft: Draft, top: int, rng: "np.random.Generator") -> Draft:
        """The draft with one number changed."""
        tasks, data = len(draft.data), draft.data.copy()
        one, other = rng.choice(tasks, 2, replace=False)
        name = list(draft.columns)[rng.integers(len(draft.columns))]
        column, (least, most) = draft.columns[name].copy(), self._range(name, tasks, top)
        changes = ["draw", "nudge", "tie", *["unlink", "link", "link"] * self.graph]
        change = changes[rng.integers(len(changes))]
        if change == "draw":
            column[one] = rng.integers(least, most + 1)
        elif change == "nudge":
            column[one] = min(max(column[one] + rng.choice([-1, 1]), least), most)
        elif change == "tie":  # Worst cases are full of ties.
            column[one] = column[other]
        else:
            edge = min(one, other), max(one, other)
            data[edge] = -1 if change == "unlink" else rng.integers(0, top + 1)
        return Draft(draft.columns | {name: column}, data)

    def _range(self, name: str, tasks: int, top: int) -> tuple[int, int]:
        return {
            "durations": (1, top),
            "families": (0, len(self.families) - 1),
            "quantities": (1, _MOST_UNITS),
            "setups": (0, top),
            "releases": (0, top * tasks // 4),
            "dues": (0, top * tasks // 2),
            "weights": (1, _MOST_WEIGHT),
        }[name]


def _families_of(crew: Sequence[Machine]) -> tuple[str, ...]:
    """The families that the crew names, and that some machine may take."""
    named = [name for machine in crew for name in machine.families or ()]
    if any(machine.families is None for machine in crew):
        named += [name for m in crew if isinstance(m.experience, dict) for name in m.experience]
        named += ["other"] * bool(named)
    return tuple(dict.fromkeys(named))
