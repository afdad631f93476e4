"""Time sheets that the simulator itself worked out, so that the truth behind them is known."""

import numpy as np
import pandas as pd

import schedkit as sk

FIRST_TIMES = {"chair": 1.0, "table": 2.5, "shelf": 0.6}


def time_sheets(crew, rows=900, noise=0.05, setup=0.0, seed=0, **learning):
    """The workers take turns at random batches, and work without a pause from hour 0."""
    rng = np.random.default_rng(seed)
    workers = [crew[row % len(crew)] for row in range(rows)]
    families = [str(rng.choice(worker.families or list(FIRST_TIMES))) for worker in workers]
    problem = sk.Problem.from_durations(
        [FIRST_TIMES[family] for family in families],
        machines=crew,
        families=families,
        quantities=rng.integers(1, 7, rows),
        setups=np.full(rows, setup),
        learning=sk.Learning(**learning),
    )
    plan = [range(worker, rows, len(crew)) for worker in range(len(crew))]
    slots = sorted(sk.simulate(problem, plan).slots, key=lambda slot: int(slot.task))
    columns = {
        "Worker": [worker.name for worker in workers],
        "Product": families,
        "Quantity": problem.quantities.astype(int),
        "Hours": [slot.end - slot.start for slot in slots] * rng.lognormal(0, noise, rows),
        "Start": [slot.start for slot in slots],
    }
    return pd.DataFrame(columns).sort_values("Start", kind="stable").reset_index(drop=True)


def dated(log, hours_a_day=8):
    """With the date of each row's working day, from Monday 2026-01-05, in place of its start."""
    days = np.busday_offset("2026-01-05", (log["Start"] // hours_a_day).astype(int))
    return log.drop(columns="Start").assign(Date=days)
