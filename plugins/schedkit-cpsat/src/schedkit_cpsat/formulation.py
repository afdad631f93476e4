"""A schedkit problem as a CP-SAT model."""

import math
from itertools import combinations, product

import numpy as np
from ortools.sat.python import cp_model

import schedkit as sk
from schedkit_cpsat.scales import scales_for

_LARGE_NUMBER = 10**8
_MOST_ORDERED_PAIRS = 2_000


class Formulation:
    """The constraints and the objective, with a known schedule as the solver's first guess.

    `runs[t][m]` says whether task t runs on machine m, and `starts[t][m]` when.
    """

    def __init__(self, problem: sk.Problem, known: sk.Schedule) -> None:
        self.model = model = cp_model.CpModel()
        self._problem, self._scales = problem, scales_for(problem, known)
        self._tasks, self._machines = range(len(problem)), range(problem.machines)
        self._ticks = ticks = self._scales.time
        self._horizon = ticks.down(self._scales.horizon) + 1
        self._times = [[*map(ticks.down, row)] for row in problem.duration_table.tolist()]
        self._makespan = model.new_int_var(0, self._horizon, "makespan")
        self._runs = [[model.new_bool_var("") for _ in self._machines] for _ in self._tasks]
        self._copied = (problem.graph.successors.degrees() > 0) & problem.duplicate
        self._starts: list[list[cp_model.IntVar]] = []
        self._add_assignment()
        # If only the loads count, the order on a machine is free, and the model far smaller.
        if problem.parts & (sk.Part.EDGES | sk.Part.RELEASES | sk.Part.OBJECTIVE):
            self._add_timing()
        few_pairs = math.comb(len(problem), 2) * problem.machines <= _MOST_ORDERED_PAIRS
        if problem.objective != "makespan" and self.has_large_numbers and few_pairs:
            self._add_orders()
        self._add_hints(known)
        model.minimize(self._objective())

    @property
    def has_large_numbers(self) -> bool:
        """Whether the model's times or its objective can run to very many ticks."""
        weighted = self._problem.objective not in ("makespan", "lateness")
        return self._horizon * (self._scales.weight.in_span if weighted else 1) > _LARGE_NUMBER

    def value_of(self, ticks: float) -> float:
        """A value of the model's objective, in the problem's own units."""
        objective, time, weight = self._problem.objective, self._ticks, self._scales.weight
        return self._scales.offset + ticks / (
            (1 if objective == "late" else time.per_one)
            * (1 if objective in ("makespan", "lateness") else weight.per_one)
        )

    def plan(self, solver: cp_model.CpSolver) -> list[list[int]]:
        """The plan of the solver's best solution."""
        plan, order = [], self._problem.graph.order.tolist()
        for machine in self._machines:
            # In topological order, which the stable sort keeps among tasks that take no time.
            row = [task for task in order if solver.value(self._runs[task][machine])]
            if self._starts:
                spans = {
                    t: (solver.value(self._starts[t][machine]), self._times[t][machine])
                    for t in row
                }
                row.sort(key=spans.__getitem__)
            plan.append(row)
        return plan

    def _add_assignment(self) -> None:
        model, problem = self.model, self._problem
        for task in self._tasks:
            (model.add_bool_or if self._copied[task] else model.add_exactly_one)(self._runs[task])
        for task, machine in np.argwhere(np.isinf(problem.duration_table)).tolist():
            model.add(self._runs[task][machine] == 0)
        for machine, available in enumerate(self._scales.available.tolist()):
            runs = [self._runs[task][machine] for task in self._tasks]
            load = cp_model.LinearExpr.weighted_sum(runs, [row[machine] for row in self._times])
            if available:
                used = model.new_bool_var("")
                model.add_max_equality(used, runs)
                load += self._ticks.down(available) * used
            model.add(load <= self._makespan)

    def _add_timing(self) -> None:
        model, problem, ticks = self.model, self._problem, self._ticks
        available = [*map(ticks.down, self._scales.available.tolist())]
        for task, release in enumerate(map(ticks.down, self._scales.releases.tolist())):
            copies = problem.machines if self._copied[task] else 1
            starts = [model.new_int_var(release, self._horizon, "") for _ in range(copies)]
            self._starts.append(starts * (problem.machines // copies))
            for machine, here in enumerate(self._runs[task]):
                model.add(self._end(task, machine) <= self._makespan).only_enforce_if(here)
                if available[machine] > release:
                    model.add(self._starts[task][machine] >= available[machine]).only_enforce_if(
                        here
                    )
        for machine in self._machines:
            model.add_no_overlap(
                model.new_optional_fixed_size_interval_var(
                    self._starts[task][machine],
                    self._times[task][machine],
                    self._runs[task][machine],
                    "",
                )
                for task in self._tasks
            )
        if problem.equal_machines and not problem.duplicate:
            # Redundant, but it lets the solver reason about all the machines at once.
            spans = [
                model.new_fixed_size_interval_var(self._starts[t][0], self._times[t][0], "")
                for t in self._tasks
            ]
            model.add_cumulative(spans, [1] * len(spans), problem.machines)
            for task in self._tasks:
                model.add(self._end(task, 0) <= self._makespan)
        for earlier, later, data in problem.edges:
            if problem.duplicate or not problem.equal_links:
                self._add_edge_by_sender(earlier, later, data)
            else:
                self._add_edge(earlier, later, ticks.down(data / problem.link_bandwidths[0]))

    def _add_orders(self) -> None:
        """Redundant, but the solver then branches on orders, and not on starts, tick by tick."""
        model = self.model
        for one, other in combinations(self._tasks, 2):
            first = model.new_bool_var("")
            for machine in self._machines:
                if self._copied[one] or self._copied[other]:  # They may meet on several machines.
                    first = model.new_bool_var("")
                both = [self._runs[one][machine], self._runs[other][machine]]
                for earlier, later, chosen in (one, other, first), (other, one, ~first):
                    in_order = self._end(earlier, machine) <= self._starts[later][machine]
                    model.add(in_order).only_enforce_if([chosen, *both])

    def _end(self, task: int, machine: int) -> cp_model.LinearExpr:
        return self._starts[task][machine] + self._times[task][machine]

    def _add_edge(self, earlier: int, later: int, delay: int) -> None:
        model, start = self.model, self._starts[later][0]
        model.add(start >= self._starts[earlier][0] + min(self._times[earlier]))
        for machine, here in enumerate(self._runs[earlier]):
            if not self._problem.equal_machines:
                model.add(start >= self._end(earlier, machine)).only_enforce_if(here)
            if delay:
                apart = [here, ~self._runs[later][machine]]
                model.add(start >= self._end(earlier, machine) + delay).only_enforce_if(apart)

    def _add_edge_by_sender(self, earlier: int, later: int, data: float) -> None:
        """Each copy of the later task needs some copy of the earlier one to deliver in time."""
        model, count = self.model, self._problem.machines
        links = np.broadcast_to(self._problem.bandwidth, (count, count))
        sends = [[model.new_bool_var("") for _ in range(count)] for _ in range(count)]
        for target, source in product(range(count), repeat=2):
            delay = 0 if source == target else self._ticks.down(data / links[source, target])
            in_time = self._starts[later][target] >= self._end(earlier, source) + delay
            model.add(in_time).only_enforce_if(sends[target][source])
            model.add_implication(sends[target][source], self._runs[earlier][source])
        for target in range(count):
            model.add_bool_or(sends[target]).only_enforce_if(self._runs[later][target])

    def _add_hints(self, known: sk.Schedule) -> None:
        slots = zip(known.task_indices, known.machine_indices, known.starts.tolist(), strict=True)
        for task, used, start in slots:
            for machine in self._machines:
                self.model.add_hint(self._runs[task][machine], bool(machine == used))
            if self._problem.objective != "makespan":
                ticks = self._ticks.down(start - self._scales.origin)
                self.model.add_hint(self._starts[task][used], ticks)

    def _objective(self) -> cp_model.LinearExprT:
        model, problem = self.model, self._problem
        if problem.objective == "makespan":
            return self._makespan
        weights = [*map(self._scales.weight.down, problem.weights.tolist())]
        if problem.objective == "completion":
            return sum(weights[task] * self._completion(task) for task in self._tasks)
        dues = self._scales.dues
        if problem.objective == "lateness":
            lateness = model.new_int_var(0, self._horizon, "lateness")
            for task, due in dues.items():
                model.add(lateness >= self._completion(task) - self._ticks.up(due))
            return lateness
        cost = self._tardiness if problem.objective == "tardiness" else self._is_late
        return sum(weights[task] * cost(self._completion(task), due) for task, due in dues.items())

    def _last_on_time(self, due: float) -> int:
        """The last tick at which a task with this due date is on time, or -1 if there is none."""
        latest = due + self._scales.grace
        return self._ticks.down(latest) if latest >= 0 else -1

    def _is_late(self, completion: cp_model.LinearExprT, due: float) -> cp_model.IntVar:
        late = self.model.new_bool_var("")
        self.model.add(completion <= self._last_on_time(due)).only_enforce_if(~late)
        return late

    def _tardiness(self, completion: cp_model.LinearExprT, due: float) -> cp_model.IntVar:
        due_tick = self._ticks.up(due)
        free_until = max(self._last_on_time(due), due_tick)
        tardiness = self.model.new_int_var(0, max(self._horizon - due_tick, 0), "")
        self.model.add(tardiness >= completion - free_until)
        if free_until > due_tick:  # A task that is really late pays for its grace too.
            late = self._is_late(completion, due)
            self.model.add(tardiness >= completion - due_tick).only_enforce_if(late)
        return tardiness

    def _completion(self, task: int) -> cp_model.LinearExprT:
        """When the task's first copy ends, or any later time: the objective presses it down."""
        model, runs = self.model, self._runs[task]
        if not self._copied[task]:
            if self._problem.equal_machines:
                return self._end(task, 0)
            return self._starts[task][0] + cp_model.LinearExpr.weighted_sum(runs, self._times[task])
        completion = model.new_int_var(0, self._horizon, "")
        firsts = [model.new_bool_var("") for _ in runs]
        model.add_exactly_one(firsts)
        for machine, first in enumerate(firsts):
            model.add_implication(first, runs[machine])
            model.add(completion >= self._end(task, machine)).only_enforce_if(first)
        return completion
