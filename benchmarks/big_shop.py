"""A quarter's plan for a large shop, with its workbook and chart, and a replan for a rush order.

    python benchmarks/big_shop.py [FOLDER]

There are 1,000 orders of 5 steps, and 50 workers with their own hours, days, leave and skills.
The tables and the results stay in the folder, if one is given.
"""

import datetime
import os
import sys
import tempfile

import numpy as np
import pandas as pd

from timing import SCHEDKIT, header, row, run, shown

ORDERS = 1000
WORKERS = 50
PRODUCTS = 20
OPERATIONS = "cut", "drill", "join", "sand", "pack"
HOURS = "06:00-14:00", "14:00-22:00", "08:00-16:00", "08:00-12:00", "07:00-12:00,13:00-16:00"
DAYS = "mon-fri", "mon-fri", "mon-thu", "tue-sat"
MONDAY = datetime.date(2027, 1, 4)
QUARTER = 91


def day(offset: int) -> datetime.date:
    return MONDAY + datetime.timedelta(days=int(offset))


def write_tables(rng: np.random.Generator) -> None:
    products = pd.DataFrame(
        {
            "Product": f"P{product}",
            "Step": 10 * step,
            "Operation": operation,
            "Time per unit (min)": rng.integers(5, 30),
            "Set-up (min)": rng.integers(5, 30),
        }
        for product in range(PRODUCTS)
        for step, operation in enumerate(OPERATIONS, 1)
    )
    crew = pd.DataFrame(
        {
            "Name": f"Worker {worker}",
            "Hours": rng.choice(HOURS),
            "Days": rng.choice(DAYS),
            "Away": f"{day(leave)}..{day(leave + 6)}",
            "Skills": ";".join(rng.choice(OPERATIONS, 2, replace=False)),
        }
        for worker, leave in enumerate(rng.integers(QUARTER, size=WORKERS))
    )
    orders = pd.DataFrame(
        {
            "Order": f"A{order}",
            "Product": f"P{rng.integers(PRODUCTS)}",
            "Qty": rng.integers(2, 21),
            "Due date": day(rng.integers(3, QUARTER)),
        }
        for order in range(ORDERS)
    )
    with pd.ExcelWriter("shop.xlsx") as workbook:
        crew.to_excel(workbook, sheet_name="Crew", index=False)
        products.to_excel(workbook, sheet_name="Products", index=False)
    orders.to_csv("orders.csv", index=False)
    orders.loc[ORDERS] = "Rush", "P0", 10, day(3)
    orders.to_csv("rush.csv", index=False)


def main() -> None:
    write_tables(np.random.default_rng(0))
    commands = {
        "plan": ["orders.csv"],
        "replan": ["rush.csv", "--from", "plan.xlsx"],
    }
    header("Command", "Time", "Memory")
    for name, arguments in commands.items():
        outputs = ["-o", f"{name}.xlsx", "--gantt", f"{name}.png"]
        shop = ["-m", "shop.xlsx", "--start", str(MONDAY)]
        seconds, megabytes, _ = run([*SCHEDKIT, "solve", *arguments, *shop, *outputs])
        row(name, shown(seconds), f"{megabytes:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(sys.argv[1] if sys.argv[1:] else scratch)
        main()
