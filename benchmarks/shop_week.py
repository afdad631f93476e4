"""Whether a week's plan holds when it is made from time sheets, beside one from standard times.

    python benchmarks/shop_week.py [SEEDS]

Each shop is simulated, so its true times are known. It keeps time sheets for half a year. Then
next week's orders are planned twice, with no hand edit: with the workbook that `fit` writes, and
with the standard times and a crew table of skills. Both plans are replayed with the true times.
"""

import datetime
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import schedkit as sk

SEEDS = 3
WORKERS = 10
PRODUCTS = 7
SKILLS = 4
LOGGED_DAYS = 125
ORDERS = 110
HOURS_A_DAY = 8
SHIFT = "08:00-16:00"
MONDAY = datetime.date(2027, 3, 1)
NOISE = 0.12
NOVICE_OVER_STANDARD = 2.1
LOAD = 0.88  # The true work in the orders, as a share of the week.


class Kind(NamedTuple):
    """The troubles of one kind of shop."""

    practised: bool = False
    """Years of work before the log, a floor to learning, and set-ups within the logged times."""
    changing: bool = False
    """Two recent hires, a new product, and a veteran who takes up an old one."""
    mishaps: float = 0.0
    """The share of the rows with a breakdown or a forgotten clock-out."""


KINDS = {
    "novices": Kind(),
    "veterans": Kind(practised=True),
    "changing": Kind(practised=True, changing=True),
    "untidy": Kind(practised=True, changing=True, mishaps=0.03),
}


class Shop:
    """A crew whose true times are known, which gains practice as it works."""

    def __init__(self, kind: Kind, seed: int) -> None:
        self.kind = kind
        self.rng = rng = np.random.default_rng([seed, kind.practised, kind.changing])
        self.standard = rng.uniform(0.5, 3, PRODUCTS).round(1)
        self.speeds = rng.lognormal(0, 0.15, WORKERS)
        rates = (0.72, 0.86) if kind.practised else (0.84, 0.93)
        self.exponents = np.log2(rng.uniform(*rates, WORKERS))
        self.floor = rng.uniform(0.35, 0.5) if kind.practised else 0
        self.setups = rng.uniform(0.2, 0.6, PRODUCTS) if kind.practised else np.zeros(PRODUCTS)
        # The day from which each worker makes each product.
        self.since = np.zeros((WORKERS, PRODUCTS))
        self.made = np.zeros((WORKERS, PRODUCTS), int)
        if kind.practised:
            ring = (np.arange(PRODUCTS) - 3 * np.arange(WORKERS)[:, None]) % PRODUCTS
            self.since[ring >= SKILLS] = np.inf
            self.made = rng.integers(200, 3000, self.made.shape)
        if kind.changing:
            self.since[0, -2] = 90
            self.since[:, -1] = np.maximum(self.since[:, -1], 70)
            self.since[-2:] = np.maximum(self.since[-2:], [[50], [100]])
        self.made[self.since > 0] = 0
        self.last_product = np.full(WORKERS, -1)

    def hours(self, worker: int, product: int, quantity: int) -> float:
        """The true time for these units now, without a set-up."""
        units = self.made[worker, product] + np.arange(1.0, quantity + 1)
        shares = self.floor + (1 - self.floor) * units ** self.exponents[worker]
        return NOVICE_OVER_STANDARD * self.standard[product] * shares.sum() / self.speeds[worker]

    def make(self, worker: int, product: int, quantity: int) -> float:
        """Does the work, and returns its true time."""
        hours = self.hours(worker, product, quantity)
        if self.last_product[worker] != product:
            hours += self.setups[product]
        self.made[worker, product] += quantity
        self.last_product[worker] = product
        return hours

    def time_sheets(self) -> pd.DataFrame:
        """Half a year's work, in tenths of an hour."""
        rows = []
        dates = pd.bdate_range(end=MONDAY - datetime.timedelta(1), periods=LOGGED_DAYS).date
        for day, date in enumerate(dates):
            for worker in range(WORKERS):
                products = np.flatnonzero(self.since[worker] <= day)
                left = HOURS_A_DAY
                while len(products) and left > 1.5:
                    product = self.rng.choice(products)
                    quantity = int(np.ceil(self.rng.uniform(1, 4.5) / self.standard[product]))
                    hours = self.make(worker, product, quantity) * self.rng.lognormal(0, NOISE)
                    left -= hours
                    if self.rng.random() < self.kind.mishaps:
                        hours += self.rng.choice([self.rng.uniform(2, 5), 24 - HOURS_A_DAY])
                    rows.append((date, f"w{worker}", f"p{product}", quantity, round(hours, 1)))
        self.last_product[:] = -1  # The benches are cleared for the weekend.
        return pd.DataFrame(rows, columns=["Date", "Worker", "Product", "Quantity", "Hours"])

    def orders(self) -> pd.DataFrame:
        """Orders that nearly fill next week, with the times of a practised worker."""
        products = self.rng.integers(PRODUCTS, size=ORDERS)
        able = np.isfinite(self.since)
        unit_hours = np.array(
            [np.mean([self.hours(w, p, 1) for w in np.flatnonzero(able[:, p])]) for p in products]
        )
        mean_hours = LOAD * WORKERS * 5 * HOURS_A_DAY / ORDERS
        quantities = mean_hours * self.rng.uniform(0.4, 1.6, ORDERS) / unit_hours
        days = np.arange(ORDERS) * 5 // ORDERS
        columns = {
            "Order": [f"order {number}" for number in range(ORDERS)],
            "Product": [f"p{product}" for product in products],
            "Quantity": np.maximum(quantities.round(), 1).astype(int),
            "Time per unit (h)": self.standard[products],
            "Due date": [MONDAY + datetime.timedelta(int(day)) for day in days],
        }
        return pd.DataFrame(columns)

    def skills(self) -> pd.DataFrame:
        """The crew table that a planner would write without `fit`."""
        lists = [";".join(f"p{p}" for p in np.flatnonzero(np.isfinite(row))) for row in self.since]
        return pd.DataFrame({"Name": [f"w{w}" for w in range(WORKERS)], "Families": lists})

    def replay(self, schedule: sk.Schedule, orders: pd.DataFrame) -> tuple[float, int, int]:
        """The mean error in an order's time, and how many are late in the plan and in truth."""
        made = self.made.copy()
        clocks = defaultdict(float)
        errors = []
        planned_late = truly_late = 0
        for slot in sorted(schedule.slots, key=lambda slot: slot.start):
            order = orders.iloc[int(slot.task.split()[1])]
            worker = int(schedule.problem.machine_names[slot.machine][1:])
            hours = self.make(worker, int(order["Product"][1:]), order["Quantity"])
            clocks[worker] += hours
            due = HOURS_A_DAY * ((order["Due date"] - MONDAY).days + 1)
            errors.append(abs((slot.end - slot.start) / hours - 1))
            planned_late += slot.end > due + 1e-9
            truly_late += clocks[worker] > due
        self.made = made
        self.last_product[:] = -1
        return float(np.mean(errors)), planned_late, truly_late


def week_of(shop: Shop, folder: Path) -> list[tuple[float, int, int]]:
    """The replays of the plan from standard times, and of the fitted one."""
    workbook = folder / "shop.xlsx"
    sk.save_fit(sk.fit(shop.time_sheets(), shift=SHIFT), workbook)
    orders = shop.orders()
    problems = [
        sk.read(orders, crew, start=MONDAY, shift=SHIFT) for crew in (shop.skills(), workbook)
    ]
    return [shop.replay(sk.solve(problem), orders) for problem in problems]


def main(seeds: int) -> None:
    print(f"The means of {seeds} shops of each kind, with {ORDERS} orders each:\n")
    print("| Shop | Times | Error in an order's time | Worst shop | Planned late | Truly late |")
    print("|---|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for name, kind in KINDS.items():
            weeks = np.array([week_of(Shop(kind, seed), Path(folder)) for seed in range(seeds)])
            for times, replays in zip(("standard", "fitted"), weeks.swapaxes(0, 1), strict=True):
                error, planned, truly = replays.mean(axis=0)
                figures = f"{error:.1%} | {replays[:, 0].max():.1%} | {planned:.1f} | {truly:.1f}"
                print(f"| {name} | {times} | {figures} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else SEEDS)
