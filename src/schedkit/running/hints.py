"""From the hints that `map` is given to the order in which its items stand in line."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from datetime import timedelta
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from schedkit.running.backlog import Tasks
from schedkit.support.arrays import FloatArray, IntArray, as_floats, first_invalid, stable_order
from schedkit.support.errors import InputError, excerpt

# A tour from neighbour to neighbour takes quadratic time, so larger sets are halved first.
_TOUR_POINTS = 500
# Even an item that is said to take no time takes this share of the mean.
_LEAST_WORK = 1e-3

Hint = Callable[[Any], Any] | Iterable[Any] | None
# The family of tasks that have none, and so may go anywhere.
NO_FAMILY = object()


class Lineup(NamedTuple):
    """Tasks family by family, and the expected work of each if that is not 1."""

    families: list[tuple[Hashable, Tasks]]
    work: dict[int, float]


def line_up(
    tasks: range,
    families: list[Any] | None = None,
    durations: list[Any] | None = None,
    features: list[Any] | None = None,
) -> Lineup:
    """The heaviest family comes first. Within one, similar items are neighbours.

    Without features, its longest items come first, so that the short ones even out the end.
    """
    if not tasks:
        return Lineup([], {})
    work = {} if durations is None else dict(zip(tasks, _work(durations).tolist(), strict=True))
    ordered = sorted(tasks, key=work.__getitem__, reverse=True) if work else tasks
    groups: dict[Hashable, Any] = {}
    if families is None:  # Neighbours stay together as a family does.
        groups[NO_FAMILY if features is None else object()] = ordered
    else:
        try:
            for task in ordered:
                groups.setdefault(families[task - tasks.start], []).append(task)
        except TypeError as error:
            message = f"a family must be hashable, as a name or a tuple is: {error}"
            raise InputError(message) from None
    if features is not None:
        points = _points(features)
        for family, members in groups.items():
            groups[family] = (_tour(points, np.sort(members) - tasks.start) + tasks.start).tolist()
    return Lineup(sorted(groups.items(), key=lambda group: -total_work(group[1], work)), work)


def total_work(tasks: Tasks, work: dict[int, float]) -> float:
    return sum(work.get(task, 1.0) for task in tasks) if work else len(tasks)


class Hints:
    """The hints of a `map`, whose items may come in portions. `count` is theirs, if it is known."""

    def __init__(self, count: int | None, family: Hint, duration: Hint, features: Hint) -> None:
        self._hints: dict[str, Any] = {"family": family, "duration": duration, "features": features}
        for name, hint in self._hints.items():
            if hint is not None and not callable(hint):
                self._hints[name] = iter(_given_values(hint, name, count))

    def line_up(self, first: int, items: Sequence[Any], apply: Any = map) -> Lineup:
        """The line of the next items, numbered from `first`. `apply` calls a hint on each."""
        values = {}
        for name, hint in self._hints.items():
            if hint is not None:
                own = apply(hint, items) if callable(hint) else islice(hint, len(items))
                values[name] = list(own)
                if len(values[name]) < len(items):
                    raise InputError(f"{name} has fewer values than there are items")
        return line_up(range(first, first + len(items)), *map(values.get, self._hints))


def _given_values(hint: object, name: str, count: int | None) -> Iterable[Any]:
    """A hint that is not a function. It must have `count` values, if that is known."""
    if not isinstance(hint, Iterable) or isinstance(hint, str | bytes | Mapping | set):
        raise InputError(f"{name} must be a function of an item or a sequence, not {excerpt(hint)}")
    # A data frame would give its columns if it were iterated over.
    is_array = isinstance(hint, np.ndarray) or len(getattr(hint, "shape", ())) > 1
    values: Iterable[Any] = np.asarray(hint).tolist() if is_array else hint
    if count is not None:
        values = list(values)
        if len(values) != count:
            raise InputError(f"{name} has {len(values):,} values, for {count:,} items")
    return values


def _work(durations: list[Any]) -> FloatArray:
    """The durations, scaled to a mean of about 1."""
    if isinstance(durations[0], timedelta):
        durations = [d.total_seconds() if isinstance(d, timedelta) else d for d in durations]
    times = as_floats(durations, "durations")
    if times.ndim != 1:
        raise InputError("duration must give one number for each item")
    if (bad := first_invalid(times)) is not None:
        raise InputError(f"item {bad} has the duration {excerpt(durations[bad])}, not 0 or more")
    work: FloatArray = np.maximum(times / (times.mean() or 1), _LEAST_WORK)
    return work


def _points(features: list[Any]) -> FloatArray:
    """Item × feature, with each feature scaled to the same spread."""
    points = as_floats(features, "features").reshape(len(features), -1)
    if points.size == 0 or first_invalid(np.abs(points)) is not None:
        raise InputError("features must be finite numbers, and as many for each item")
    spread = points.std(axis=0)
    scaled: FloatArray = (points - points.mean(axis=0)) / np.where(spread, spread, 1)
    return scaled


def _tour(points: FloatArray, members: IntArray) -> IntArray:
    """The members in an order in which each is close to the one before.

    It starts from the lowest value of the feature that varies most among them.
    """
    if len(members) < 2:
        return members
    own = points[members]
    spreads = own.var(axis=0)
    along = own[:, spreads.argmax()]
    if np.count_nonzero(np.ptp(own, axis=0)) <= 1:
        return members[stable_order(along)]
    if len(members) > _TOUR_POINTS:
        halves = np.array_split(members[stable_order(along)], 2)
        return np.concatenate([_tour(points, half) for half in halves])
    squares = np.square(own).sum(axis=1)
    distances = squares[:, None] + squares - 2 * own @ own.T
    visited = [int(along.argmin())]
    for _ in range(len(members) - 1):
        distances[:, visited[-1]] = np.inf
        visited.append(int(distances[visited[-1]].argmin()))
    return members[visited]
