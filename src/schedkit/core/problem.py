"""A problem: tasks, machines, learning, an objective and, optionally, edges."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Protocol, Unpack

import attrs
import numpy as np
from numpy.typing import NDArray

from schedkit.core.conveniences import as_html, problem_from_frame
from schedkit.core.effect import Effect
from schedkit.core.learning import Learning
from schedkit.core.learning_curve import (
    LearningCurve,
    NamedCurve,
    checked_factors,
    resolved_curve,
)
from schedkit.core.machine import Machine
from schedkit.core.objective import NamedObjective, Objective, named_objective
from schedkit.core.parts import Part
from schedkit.core.registry import Registry
from schedkit.core.task import Task
from schedkit.engine import building, checks, lowering
from schedkit.engine.building import Edge, Keywords, checked_ids, graph_from
from schedkit.engine.building import Setting as Setting
from schedkit.engine.calendar import Calendar
from schedkit.engine.details import Details, columns_of
from schedkit.engine.goal import Goal, rounding_of
from schedkit.engine.graph import Graph, Neighbours
from schedkit.engine.model import Model
from schedkit.support import limits
from schedkit.support.arrays import (
    FloatArray,
    IntArray,
    Matrix,
    Numbers,
    ints,
    read_only,
)
from schedkit.support.errors import InputError


class Frame(Protocol):
    """A data frame or a series, of pandas, polars or the like."""

    def to_numpy(self) -> Any: ...


@attrs.frozen(eq=False, repr=False, kw_only=True)
class Problem:
    """Tasks to schedule on machines. Make one with `from_durations`, `from_tasks` or `read`.

    It is immutable, and its arrays are read-only. Tasks and machines are known by their indices.

    Attributes:
        ids: The tasks' names.
        times: The durations of one unit, as given: one for each task, or task × machine.
        graph: The edges, with `order`, `predecessors` and `successors`.
        machines: How many machines there are.
        crew: A `Machine` for each, or None if only their count was given.
        curve: The learning curve of the tasks and machines that have none of their own.
        learning: How experience is counted, transferred and forgotten.
        effect: A rule that changes how long each task takes, or None.
        objective: The spec of what is minimised.
        speeds: Each machine's speed, or None.
        bandwidth: The data that passes in a unit of time: one number, or machine × machine.
        duplicate: Whether a task with successors may run on several machines.
        features: Task × feature, or None.
        details: What the tasks state besides durations, as `releases` and the like give it.
        tasks: The `Task` objects, if the problem was made from any.
        name: What tables and charts call the problem.
        reading: A line that says what was read, if the problem came from a file or a table.
        cells: That table's own columns, by header.
        orders: For each task, the id of the order of which it is a step, or None without steps.
        calendar: The working hours by which its dates were converted, or None.
    """

    ids: Sequence[str]
    times: FloatArray = attrs.field(converter=building.as_times)
    graph: Graph
    machines: int
    crew: tuple[Machine, ...] | None = None
    curve: LearningCurve = attrs.field(default=None, converter=building.as_curve)
    learning: Learning = attrs.field(default=None, converter=building.as_learning)
    effect: Effect | None = attrs.field(default=None, converter=building.as_effect)
    _objective: NamedObjective | None = attrs.field(default=None, converter=building.as_objective)
    speeds: FloatArray | None = attrs.field(default=None, converter=building.optional_floats)
    bandwidth: float | FloatArray = attrs.field(default=1.0, converter=building.as_bandwidth)
    duplicate: bool = False
    features: FloatArray | None = attrs.field(default=None, converter=building.optional_floats)
    details: Details = attrs.field(factory=Details)
    tasks: Sequence[Task] | None = None
    name: str = "problem"
    reading: str = ""
    cells: Mapping[str, Sequence[Any]] | None = None
    orders: Sequence[str] | None = None
    calendar: Calendar | None = None

    @classmethod
    def from_durations(
        cls,
        durations: Numbers | Sequence[Any] | Mapping[Any, Any] | Frame,
        *,
        ids: Iterable[str] | None = None,
        edges: Iterable[Edge] | Graph = (),
        features: Matrix | None = None,
        **keywords: Unpack[Keywords],
    ) -> "Problem":
        """The problem that has tasks of these durations.

        Args:
            durations: A list, an {id: duration} map, or a data frame or series. A duration may
                be a list with a time for each machine, in which None stands for "cannot".
            ids: The tasks' names, by default "0", "1" and so on.
            edges: Tuples of a task's id, its successor's id and, optionally, the data between them.
            features: A row of numbers for each task, which are close for similar tasks.
            **keywords: `machines` (a count, or a list of `Machine`), `curve`, `learning`,
                `effect`, `objective`, `speeds`, `bandwidth`, `duplicate` and `name`. Also
                `families`, `quantities`, `setups`, `releases`, `dues`, `weights` and `curves`,
                each a list of what `Task` has in the singular.
        """
        given: Any = durations
        if building.is_frame(given):
            extras = {"ids": ids, "edges": edges or None, "features": features}
            stated = {key: value for key, value in extras.items() if value is not None}
            problem: Problem = problem_from_frame(given, **stated, **keywords)
            return problem
        named = isinstance(given, Mapping)
        times = building.times_from([*given.values()] if named else given)
        if times.ndim not in (1, 2):
            raise InputError("durations must be a list, a map or a task × machine table")
        limits.check_limit(len(times), limits.MAX_TASKS, "tasks")
        names = checked_ids(given if named and ids is None else ids, len(times))
        fields = building.fields_from(keywords, names, Details(), None)
        if fields.get("machines") is None:
            speeds = fields.get("speeds")
            if speeds is None and times.ndim == 1:
                raise InputError("say how many machines there are, as in machines=4")
            fields["machines"] = times.shape[1] if speeds is None else int(np.size(speeds))
        graph = edges if isinstance(edges, Graph) else graph_from(names, edges)
        return cls(ids=names, times=times, graph=graph, features=features, **fields)

    @classmethod
    def from_tasks(
        cls, tasks: Iterable[Task], *, edges: Iterable[Edge] = (), **setting: Unpack[Setting]
    ) -> "Problem":
        """The problem that has these tasks. Agents are handed the same objects.

        `edges` and the setting, from `machines` to `name`, are as in `from_durations`.
        """
        own = tuple(tasks)
        if not all(isinstance(task, Task) for task in own):
            raise InputError("from_tasks takes instances of schedkit.Task")
        features = [task.features for task in own]
        keywords: dict[str, Any] = columns_of(own) | setting
        problem = cls.from_durations(
            [task.duration for task in own],
            ids=[task.id for task in own],
            edges=edges,
            features=features if any(map(len, features)) else None,
            **keywords,
        )
        return attrs.evolve(problem, tasks=own)

    @classmethod
    def from_networkx(
        cls,
        graph: Any,
        *,
        duration: str = "weight",
        data: str | None = "weight",
        **keywords: Unpack[Keywords],
    ) -> "Problem":
        """The problem that a directed NetworkX graph describes.

        `duration` names the nodes' attribute, and `data` the edges', or None for no delays. The
        other keywords are those of `from_durations`, with lists in the order of the nodes.
        """
        durations = building.networkx_durations(graph, duration)
        return cls.from_durations(durations, edges=building.networkx_edges(graph, data), **keywords)

    def replace(self, **keywords: Unpack[Keywords]) -> "Problem":
        """The same durations and edges, with these keywords of `from_durations` changed."""
        return attrs.evolve(
            self, **building.fields_from(keywords, self.ids, self.details, self.crew)
        )

    def resolved(self, registry: Registry) -> "Problem":
        """With the curves that only this registry knows, and with its name for the objective."""
        problem = self
        crew = self.crew or ()
        own = self.details.curves
        if any(isinstance(machine.curve, NamedCurve) for machine in crew):
            problem = attrs.evolve(self, crew=tuple(machine.resolved(registry) for machine in crew))
        if own is not None and any(isinstance(curve, NamedCurve) for curve in own.values):
            curves = [resolved_curve(curve, registry) for curve in own.values]
            problem = problem.replace(curves=[curves[index] for index in own.indices])
        named = self._objective and named_objective(self._objective, registry)
        return problem if named == self._objective else problem.replace(objective=named)

    def __attrs_post_init__(self) -> None:
        machines = limits.check_whole(self.machines, "the machine count", 1, limits.MAX_MACHINES)
        object.__setattr__(self, "machines", machines)
        checks.check_tasks(self)
        checks.check_machines(self)
        if self.crew is not None:
            object.__setattr__(self, "crew", building.at_speeds(self.crew, self.speeds))
        checks.check_crew(self)
        checks.check_aim(self)

    def __len__(self) -> int:
        return len(self.times)

    def __repr__(self) -> str:
        size = f"{len(self)} tasks, {len(self.graph)} edges, {self.machines} machines"
        return f"<Problem {self.name!r}: {size}, {self.curve}>"

    def _repr_html_(self) -> str:
        return as_html(self)

    def task(self, index: int) -> Task:
        """The task at an index. Its duration is the mean normal time of one unit."""
        if self.tasks is not None:
            return self.tasks[index]
        stated = self.details.of(index)
        return Task(
            self.ids[index],
            float(self.durations[index]) / stated.get("quantity", 1),
            features=() if self.features is None else tuple(self.features[index].tolist()),
            cells={header: column[index] for header, column in (self.cells or {}).items()},
            **stated,
        )

    @cached_property
    def parts(self) -> Part:
        """The parts of the model that can change this problem's times or its value."""
        return lowering.parts_of(self)

    def within(self, parts: Part) -> bool:
        """Whether the problem uses no part of the model but these."""
        return self.parts in parts

    @property
    def objective(self) -> str:
        """What is minimised. The default is tardiness if any task is due, or else the makespan."""
        return self._objective or building.default_objective(self.has_due_dates)

    @property
    def criterion(self) -> Objective:
        """The `Objective` that `objective` names."""
        return (self._objective or building.default_objective(self.has_due_dates)).instance

    @property
    def edges(self) -> list[tuple[int, int, float]]:
        """Each edge as (task index, successor's index, data)."""
        later = self.graph.successors
        columns = later.owners().tolist(), later.task.tolist(), later.data.tolist()
        return list(zip(*columns, strict=True))

    @property
    def has_edges(self) -> bool:
        """Whether this is a task graph, and not a job list."""
        return len(self.graph) > 0

    @property
    def allows_copies(self) -> bool:
        """Whether some task may be copied: `duplicate` is set, and there are edges."""
        return bool(self.duplicate) and self.has_edges

    @property
    def has_due_dates(self) -> bool:
        """Whether any task is due."""
        return "dues" in self.details.amounts

    @cached_property
    def quantities(self) -> FloatArray:
        """How many units each task has."""
        return self.details.column("quantities", len(self))

    @cached_property
    def setups(self) -> FloatArray:
        """Each task's set-up time."""
        return self.details.column("setups", len(self))

    @cached_property
    def releases(self) -> FloatArray:
        """The time before which each task cannot start."""
        return self.details.column("releases", len(self))

    @cached_property
    def dues(self) -> FloatArray:
        """Each task's due date, which is infinite if it has none."""
        return self.details.column("dues", len(self))

    @cached_property
    def weights(self) -> FloatArray:
        """How much each task counts in the objectives that are sums."""
        return self.details.column("weights", len(self))

    @property
    def families(self) -> tuple[str | None, ...]:
        """The distinct families. None is that of the tasks which name none."""
        return (None,) if self.details.families is None else self.details.families.values

    @cached_property
    def family_indices(self) -> IntArray:
        """For each task, the index of its family in `families`."""
        stated = self.details.families
        return read_only(ints(len(self)) if stated is None else stated.indices)

    @cached_property
    def machine_names(self) -> tuple[str, ...]:
        """What outputs call each machine: its name, or else its number."""
        return tuple([m.name for m in self.crew] if self.crew else map(str, range(self.machines)))

    @cached_property
    def available(self) -> FloatArray:
        """The time from which each machine can work."""
        stated = [machine.available for machine in self.crew or ()]
        return read_only(np.array(stated or np.zeros(self.machines), np.float64))

    @cached_property
    def allowed(self) -> NDArray[np.bool_] | None:
        """Machine × family: whether the machine may take it. None if no family is barred."""
        if self.crew is None or len(self) == 0 or all(m.families is None for m in self.crew):
            return None
        shape = self.machines, len(self.families)
        limits.check_limit(shape[0] * shape[1], limits.MAX_CELLS, "machine × family pairs")
        allowed = np.zeros(shape, bool)
        index = {name: at for at, name in enumerate(self.families)}
        for row, machine in zip(allowed, self.crew, strict=True):
            names = self.families if machine.families is None else machine.families
            row[[index[name] for name in names if name in index]] = True
        return None if allowed.all() else read_only(allowed)

    @cached_property
    def work(self) -> FloatArray:
        """`times` for all of a task's units. A table is divided by the speeds already."""
        work = self.times
        if "quantities" in self.details.amounts:
            work = np.ascontiguousarray(np.transpose(work.T * self.quantities))
        return read_only(work if work.ndim == 1 or self.speeds is None else work / self.speeds)

    @cached_property
    def equal_machines(self) -> bool:
        """Whether every machine may take each task, and has the same normal time for it."""
        if self.allowed is not None:
            return False
        if self.work.ndim == 2:
            return bool((self.work == self.work[:, :1]).all())
        return self.speeds is None or bool((self.speeds == self.speeds[0]).all())

    @cached_property
    def interchangeable_machines(self) -> bool:
        """Whether nothing that can change a time sets the machines apart, links included."""
        traits = [(m.available, m.breaks, m.curve, m.experience) for m in self.crew or ()]
        alike = self.equal_machines and self.equal_links and traits[1:] == traits[:-1]
        return alike and self.effect is None

    @cached_property
    def durations(self) -> FloatArray:
        """Each task's normal time for all its units: the mean over the machines that can do it."""
        if self.work.ndim == 1 and self.speeds is None:
            return self.work
        if self.equal_machines:
            return read_only(np.ascontiguousarray(self.duration_table[:, 0]))
        if self.work.ndim == 2:
            table = self.duration_table
            return read_only(np.asarray(table.mean(axis=1, where=np.isfinite(table))))
        paces = 1 / np.asarray(self.speeds)
        pace: Any = np.mean(paces)
        if self.allowed is not None:
            pace = (paces @ self.allowed / self.allowed.sum(axis=0))[self.family_indices]
        return read_only(np.asarray(self.work * pace))

    @cached_property
    def duration_table(self) -> FloatArray:
        """The normal times, task × machine. They are infinite where a task may not go."""
        table = self.work if self.work.ndim == 2 else self.work[:, None]
        if self.speeds is not None and self.work.ndim == 1:
            table = table / (self.speeds[0] if self.equal_machines else self.speeds)
        if self.allowed is not None:
            table = np.where(self.allowed.T[self.family_indices], table, np.inf)
        return np.broadcast_to(table, (len(self), self.machines))

    @cached_property
    def factors(self) -> FloatArray:
        """f(1) to f(n) of `curve`, or ones if no task can meet any other factor."""
        return self.curve_factors if self.learns else read_only(np.ones(max(len(self), 1)))

    @cached_property
    def curve_factors(self) -> FloatArray:
        """f(1) to f(n) of `curve`, whether or not any task gets that far."""
        return checked_factors(self.curve, max(len(self), 1))

    @cached_property
    def curves_in_use(self) -> lowering.Curves:
        """The curves that can apply to some task, tabulated for kernels."""
        return lowering.curves_of(self)

    @cached_property
    def learns(self) -> bool:
        """Whether a task's time depends on its machine's experience."""
        return Part.LEARNING in self.parts

    @cached_property
    def fixed_times(self) -> bool:
        """Whether a task's time on a machine is the same whatever its place and its start."""
        return not self.parts & (Part.LEARNING | Part.SETUPS | Part.EFFECT | Part.BREAKS)

    @cached_property
    def link_bandwidths(self) -> FloatArray:
        """The bandwidths between different machines; a single value if one was given for all."""
        if isinstance(self.bandwidth, float):
            return read_only(np.array([self.bandwidth]))
        between: FloatArray = self.bandwidth[~np.eye(self.machines, dtype=bool)]
        return read_only(between if len(between) else np.ones(1))

    @cached_property
    def equal_links(self) -> bool:
        """Whether all links have one bandwidth."""
        links = self.link_bandwidths
        return len(links) == 1 or bool((links == links[0]).all())

    @property
    def bandwidth_label(self) -> str:
        """The bandwidth as a caption states it."""
        return f"{self.link_bandwidths[0]:g}" if self.equal_links else "by link"

    def mean_delays(self, neighbours: Neighbours) -> Neighbours:
        """These edges with the mean delay between two machines in place of their data."""
        links = self.link_bandwidths
        if self.equal_links and links[0] == 1:
            return neighbours
        if self.equal_links:
            return neighbours._replace(data=read_only(neighbours.data / links[0]))
        return neighbours._replace(data=read_only(neighbours.data * np.mean(1 / links)))

    @cached_property
    def model(self) -> Model:
        """The arrays by which kernels time tasks."""
        return lowering.model_of(self)

    @cached_property
    def goal(self) -> Goal:
        """The arrays by which kernels value a schedule."""
        return lowering.goal_of(self)

    @cached_property
    def plugin_methods(self) -> lowering.PluginMethods:
        """The methods of its effect and its objective that kernels call."""
        return lowering.plugin_methods_of(self)

    def rounding(self, times: float | FloatArray) -> Any:
        """What rounding alone can add to each of these times."""
        return rounding_of(times, self.durations.sum() + self.setups.sum())
