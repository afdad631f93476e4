"""An episode so far, as text and as a picture."""

import numpy as np
from numpy.typing import NDArray

import schedkit as sk
from schedkit_gym.observations import Observation

_HEIGHT = 240
_WIDTH = 640
_COLOURS = (68, 119, 170), (238, 102, 119), (34, 136, 51), (204, 187, 68), (170, 51, 119)


def as_text(partial: sk.PartialSchedule) -> str:
    """A line for each machine, with its tasks' ids in order, and one for the value."""
    problem = partial.problem
    rows = zip(problem.machine_names, partial.plan, strict=True)
    lines = [" ".join([f"{name}:", *(problem.ids[task] for task in row)]) for name, row in rows]
    return "\n".join([*lines, f"{problem.objective} {partial.value:g}", ""])


def as_picture(seen: Observation) -> NDArray[np.uint8]:
    """A Gantt chart without labels, coloured by family, as height × width × RGB."""
    picture = np.full((_HEIGHT, _WIDTH, 3), 255, np.uint8)
    tops = np.linspace(0, _HEIGHT, len(seen["free"]) + 1).astype(int)
    scale = _WIDTH / (float(seen["ended"].max()) or 1.0)
    for task in np.flatnonzero(seen["machine"] >= 0):
        machine = int(seen["machine"][task])
        # A pixel's gap parts each bar from its neighbours.
        rows = slice(tops[machine] + 1, tops[machine + 1])
        columns = slice(int(scale * seen["started"][task]) + 1, int(scale * seen["ended"][task]))
        picture[rows, columns] = _COLOURS[int(seen["family"][task]) % len(_COLOURS)]
    return picture
