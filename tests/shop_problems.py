"""Generated shops, for tests and benchmarks. Times are whole numbers."""

import numpy as np

import schedkit as sk


def shop(jobs, **keywords):
    """The problem whose jobs are chains of steps, each a list of times with None for "cannot"."""
    rows, edges = [], []
    for steps in jobs:
        edges += [(len(rows) + step, len(rows) + step + 1) for step in range(len(steps) - 1)]
        rows += steps
    return sk.Problem.from_durations(rows, edges=edges, **keywords)


def job_shop(jobs, machines, seed=0, choices=1, spread=0.0):
    """Each job visits each machine once. Up to `choices` machines may take a step.

    Their times for it differ by up to the share `spread`.
    """
    rng = np.random.default_rng(seed)

    def step(machine):
        able = {machine, *rng.choice(machines, rng.integers(choices)).tolist()}
        times = np.ceil(rng.integers(1, 100) * (1 + spread * rng.uniform(-1, 1, machines)))
        return [times[each] if each in able else None for each in range(machines)]

    return shop([[step(machine) for machine in rng.permutation(machines)] for _ in range(jobs)])


def flow_shop_of(times, widths):
    """The flow shop with these times, job × stage, and this many equal machines at each stage."""
    stage_of = np.repeat(np.arange(len(widths)), widths)
    return shop(
        [
            [[time if at == stage else None for at in stage_of] for stage, time in enumerate(job)]
            for job in times
        ]
    )


def flow_shop(jobs, stages, width=1, seed=0):
    """All jobs pass the stages in one order."""
    times = np.random.default_rng(seed).integers(1, 100, (jobs, stages))
    return flow_shop_of(times.tolist(), [width] * stages)


def routings(orders, workers, seed=0, steps=5, tightness=0.4, in_line=False, setup=0, **keywords):
    """Weighted orders, whose last steps are due at up to 2 × `tightness` × the mean load.

    There are as many trades as steps. Each worker knows one, and every third worker a second.
    An order needs every trade, in an order of its own unless `in_line`.
    """
    rng = np.random.default_rng(seed)
    trades = np.array(
        [np.arange(steps) if in_line else rng.permutation(steps) for _ in range(orders)]
    )
    times = rng.integers(1, 11, (orders, 1)) * rng.integers(1, 11, (orders, steps))
    dues = np.full((orders, steps), None)
    allowance = rng.uniform(0, 2 * tightness * times.sum() / workers, orders)
    dues[:, -1] = (times.sum(axis=1) + allowance.astype(int)).tolist()
    known = [{worker, worker + (worker % 3 == 0)} for worker in range(workers)]
    return sk.Problem.from_durations(
        times.ravel(),
        edges=[(task - 1, task) for task in range(times.size) if task % steps],
        machines=[sk.Machine(families=sorted(str(t % steps) for t in each)) for each in known],
        families=[str(trade) for trade in trades.ravel()],
        setups=[setup] * times.size,
        dues=dues.ravel().tolist(),
        weights=np.repeat(rng.integers(1, 6, orders), steps),
        **keywords,
    )
