"""A genetic algorithm on random keys, which `evaluate` scores and `search` then improves."""

import attrs
import numpy as np

import schedkit as sk


@attrs.frozen
class Genetic(sk.Dispatcher):
    """Evolves the order of the jobs. Each job goes to the machine on which it ends first."""

    population: int = attrs.field(default=100, validator=attrs.validators.ge(5))
    generations: int = 200
    mutation: float = 0.02

    def declines(self, problem: sk.Problem) -> str | None:
        return "random keys ignore edges" if problem.has_edges else None

    def dispatch(self, problem: sk.Problem, context: sk.Context) -> sk.Plan:
        rng = context.rng
        keys = rng.random((self.population, len(problem)))
        elite = self.population // 5
        for _ in range(self.generations):
            keys = keys[sk.evaluate(problem, keys.argsort(axis=1)).argsort(kind="stable")]
            if context.should_stop():
                break
            # Each child has one parent from the elite, which itself survives.
            shape = self.population - elite, len(problem)
            mothers = keys[rng.integers(elite, size=shape[0])]
            fathers = keys[rng.integers(self.population, size=shape[0])]
            children = np.where(rng.random(shape) < 0.5, mothers, fathers)
            keys[elite:] = np.where(rng.random(shape) < self.mutation, rng.random(shape), children)
        partial = sk.PartialSchedule(problem)
        for task in keys[0].argsort():
            partial.place(task, partial.ends(task).argmin())
        return partial.plan


@sk.hookimpl
def schedkit_dispatchers() -> dict[str, type[sk.Dispatcher]]:
    return {"genetic": Genetic}


if __name__ == "__main__":
    jobs = sk.read("lognormal:tasks=40,due=0.3,weight=5", machines=3, curve="power:rate=0.9")
    evolved = sk.solve(jobs, Genetic())
    improved = sk.solve(jobs, "search:effort=0.1", start=evolved)
    print(f"genetic {evolved.value:.1f}, and then search {improved.value:.1f}")
