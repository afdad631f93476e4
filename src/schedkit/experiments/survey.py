"""What a comparison notes about its cases before it runs them."""

from typing import Any

import attrs

from schedkit.core.agent import Agent
from schedkit.core.problem import Problem
from schedkit.core.registry import Registry
from schedkit.experiments.defaults import Suitable, suitable
from schedkit.experiments.runs import Case, Conditions
from schedkit.running.agent_calls import check_agent_fits
from schedkit.support.errors import InputError

_MOST_BANDWIDTHS = 6


class Survey:
    """What is kept of each case's first problem, which itself may be too large to keep.

    With a `registry`, it also notes which of its dispatchers suit each case.
    """

    def __init__(self, shared: Conditions, registry: Registry | None) -> None:
        self._shared, self._registry = shared, registry
        self._bandwidths: dict[str, None] = {}
        self.conditions: dict[Case, Conditions] = {}
        self.suitable: list[Suitable] = []
        self.readings: dict[str, str] = {}
        self.objectives: dict[str, None] = {}
        self.copies = False

    def add(self, case: Case, problem: Problem, agent: Agent[Any, Any] | None) -> None:
        """Take note of a case, and refuse one that its agent cannot perform."""
        conditions = self._shared
        if agent is not None:
            conditions = attrs.evolve(
                conditions, agent=agent, agent_name=str(case.factors["agent"])
            )
            check_agent_fits(agent, conditions.agent_name, problem)
            if problem.objective != "makespan":
                raise InputError("agents' costs give a makespan, and no other objective")
        self.conditions[case] = conditions
        if self._registry is not None:
            self.suitable.append(suitable(problem))
        self.objectives[case.objective] = None
        self.copies |= problem.allows_copies
        if problem.has_edges:
            self._bandwidths[problem.bandwidth_label] = None
        if problem.reading:
            crew = case.factors.get("crew_name")
            other = self.readings.get(case.name, problem.reading) != problem.reading
            self.readings[f"{case.name} with {crew}" if other else case.name] = problem.reading

    def notes(self, seeds: range) -> list[str]:
        """The conditions that a caption should state."""
        shared, bandwidths = self._shared, list(self._bandwidths)
        notes = [f"Seeds {seeds[0]} to {seeds[-1]}." if len(seeds) > 1 else f"Seed {seeds[0]}."]
        if len(self.objectives) == 1 and "makespan" not in self.objectives:
            notes.append(f"Objective: {next(iter(self.objectives))}.")
        if bandwidths:
            more = ", ..." * (len(bandwidths) > _MOST_BANDWIDTHS)
            notes.append(f"Bandwidth: {', '.join(bandwidths[:_MOST_BANDWIDTHS])}{more}.")
        if self.copies:
            notes.append("Tasks may be duplicated.")
        if shared.time_limit is not None:
            notes.append(f"Time limit: {shared.time_limit:g} s.")
        if agents := {own.agent_name: None for own in self.conditions.values() if own.agent}:
            notes.append(f"Performed by {', '.join(agents)} agents.")
        if shared.noise:
            online = ", list rules online" * shared.online
            notes.append(f"Replayed with noise {shared.noise:g}{online}.")
        return notes
