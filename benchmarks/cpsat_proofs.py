"""Checks the proofs of `cpsat` against brute force, on tiny graphs with fractional times."""

import argparse
import random
import sys
from pathlib import Path

import schedkit as sk

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from naive import optimum

SHAPES = (
    "layered:tasks=6",
    "layered:tasks=6,width=3,parents=2",
    "topcuoglu:tasks=6,out_degree=2",
    "fork-join:tasks=6",
    "in-tree:tasks=6",
    "out-tree:tasks=6",
    "gaussian:size=3",
    "gauss-jordan:size=3",
    "laplace:size=2",
    "fft:points=2",
)
ROUNDING = 1e-9


def graph(seed: int) -> tuple[str, sk.Problem]:
    """A spec and its problem, on 2 or 3 machines, sometimes with unequal links or duplication."""
    rng = random.Random(seed)
    heterogeneity = rng.choice([0.1, 0.5, 1, 1.9])
    spec = f"{rng.choice(SHAPES)},heterogeneity={heterogeneity},ccr={rng.choice([0, 0.1, 1, 5])}"
    machines = rng.choice([2, 3])
    problem = sk.read(spec, machines, seed=seed)
    if rng.random() < 0.2:
        links = [[rng.uniform(0.3, 3) for _ in range(machines)] for _ in range(machines)]
        problem = problem.replace(bandwidth=links)
    # With copies, brute force takes minutes on anything larger.
    may_copy = len(problem) * machines <= 12
    return spec, problem.replace(duplicate=may_copy and rng.random() < 0.25)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graphs", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    options = parser.parse_args()
    proved = 0
    false = 0
    for seed in range(options.seed, options.seed + options.graphs):
        spec, problem = graph(seed)
        schedule = sk.solve(problem, "cpsat", seed=seed)
        # Only a plan that is shorter than this could refute the claim.
        claim = schedule.makespan if schedule.optimal else schedule.lower_bound
        best = optimum(problem, claim)
        proved += schedule.optimal
        if best < claim * (1 - ROUNDING):
            false += 1
            print(f"seed {seed}, {spec}: claimed {claim}, but a plan takes {best}")
    print(f"{options.graphs} graphs, {proved} proved optimal, {false} false proofs or bounds")
    return 1 if false else 0


if __name__ == "__main__":
    sys.exit(main())
