"""An exact dispatcher for schedkit, on OR-Tools' CP-SAT."""

from concurrent.futures import ThreadPoolExecutor, wait
from typing import ClassVar

import attrs

import schedkit as sk

_MAX_CHOICES = 200_000
_POLL_SECONDS = 0.05


@attrs.frozen
class CpSat(sk.Dispatcher):
    """An exact solver for problems without learning or set-ups, which reports the bound it proved.

    It takes job lists and graphs, every objective, release dates, availability and eligibility.
    `effort` is CP-SAT's deterministic time, which applies when there is no time limit.
    """

    knows: ClassVar[sk.Part] = (
        (sk.Part.CLASSIC & ~sk.Part.LEARNING)
        | sk.Part.RELEASES
        | sk.Part.AVAILABILITY
        | sk.Part.ELIGIBILITY
        | sk.Part.OBJECTIVE
    )

    effort: float = attrs.field(default=5.0, validator=attrs.validators.gt(0))

    def declines(self, problem: sk.Problem) -> str | None:
        if problem.learns:
            return "it cannot model a learning curve; use search"
        if not problem.within(self.knows):
            unknown = (part.name for part in problem.parts & ~self.knows)
            return f"it cannot model {', '.join(map(str, unknown)).lower()}; use search"
        pairs = problem.machines if problem.duplicate or not problem.equal_links else 1
        if (len(problem) + len(problem.graph) * pairs) * problem.machines > _MAX_CHOICES:
            return f"its model would have over {_MAX_CHOICES:,} choices; use search"
        return None

    def dispatch(self, problem: sk.Problem, context: sk.Context) -> sk.Plan:
        quick = "heft" if problem.within(sk.Part.CLASSIC) else "batch"
        start = sk.solve(problem, quick, time_limit=context.time_left())
        context.offer(start.plan)
        if start.optimal:
            return start.plan
        # Imported here, since it would slow down every command of schedkit.
        from ortools.sat.python import cp_model

        from schedkit_cpsat.formulation import Formulation

        formulation = Formulation(problem, start)
        solver = cp_model.CpSolver()
        solver.parameters.random_seed = int(context.rng.integers(2**31))
        solver.parameters.catch_sigint_signal = False
        if formulation.has_large_numbers:
            # The presolve of OR-Tools 9.15 loses optima of models with numbers of about 1e10.
            solver.parameters.cp_model_presolve = False
            solver.parameters.use_lns = False  # It presolves neighbourhoods, up to the whole model.
        if (left := context.time_left()) is None:
            # One thread is repeatable, whatever the machine.
            solver.parameters.num_workers = 1
            solver.parameters.max_deterministic_time = self.effort
        else:
            solver.parameters.num_workers = context.threads
            solver.parameters.max_time_in_seconds = left
        # On a thread of its own, so that Ctrl-C reaches this one.
        with ThreadPoolExecutor(1) as pool:
            solving = pool.submit(solver.solve, formulation.model)
            try:
                while not (solving.done() or context.should_stop()):
                    wait([solving], _POLL_SECONDS)
            finally:
                while not solving.done():  # A solver that has yet to begin does not hear it.
                    solver.stop_search()
                    wait([solving], _POLL_SECONDS)
                if solving.result() in (cp_model.OPTIMAL, cp_model.FEASIBLE):
                    context.offer(formulation.plan(solver))
                    context.prove(formulation.value_of(solver.best_objective_bound))
        if (status := solving.result()) in (cp_model.INFEASIBLE, cp_model.MODEL_INVALID):
            raise sk.RunError(
                f"CP-SAT answered {solver.status_name(status)} for a problem that has a plan, "
                "which is a fault in the solver or its model; use search"
            )
        return (context.best or start).plan


@sk.hookimpl
def schedkit_dispatchers() -> dict[str, type[sk.Dispatcher]]:
    return {"cpsat": CpSat}
