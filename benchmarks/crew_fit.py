"""How well `fit` learns a crew: on generated logs, and on held-out rows of two real ones.

    python benchmarks/crew_fit.py [FOLDER]

FOLDER holds allships.csv.xz (Thompson's ships) and remington-data.tsv.xz (Remington, Yuen and
Pashler's timed actions), both from Derek Jones's ESEUR-code-data on GitHub.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import schedkit as sk
from schedkit.curves.fitting.crew_model import CrewModel
from schedkit.curves.fitting.held_out import forecast
from schedkit.curves.fitting.least_squares import solve
from schedkit.curves.fitting.log import read_log
from schedkit.curves.fitting.selection import plain_start, supported_fit
from schedkit.io.tables.options import TableOptions

TRAINING_SHARE = 0.7
LOGS = 400
NOISE = 0.05
POSITIONS = np.arange(1.0, 602)


def generated_log(rng: np.random.Generator) -> tuple[dict[str, list], dict[str, float], float]:
    """600 rows of 5 workers and 4 families with 5% noise, its rates and its transfer."""
    rates = {f"worker {number}": rng.uniform(0.7, 0.95) for number in range(5)}
    first, transfer = rng.uniform(1, 10, 4), rng.uniform(0, 1)
    done = {worker: np.zeros(4) for worker in rates}
    log: dict[str, list] = {"worker": [], "family": [], "time": []}
    for worker, family in zip(rng.choice(list(rates), 600), rng.integers(4, size=600), strict=True):
        experience = (1 - transfer) * done[worker][family] + transfer * done[worker].sum()
        # The model's curves are straight between whole positions.
        factor = np.interp(1 + experience, POSITIONS, POSITIONS ** np.log2(rates[worker]))
        taken = first[family] * factor * rng.lognormal(0, NOISE)
        done[worker][family] += 1
        for title, cell in zip(log, (worker, f"family {family}", taken), strict=True):
            log[title].append(cell)
    return log, rates, transfer


def report_generated() -> None:
    rate_errors, transfer_errors, held, held_transfers = [], [], [], []
    for seed in range(LOGS):
        log, rates, transfer = generated_log(np.random.default_rng(seed))
        crew = sk.fit(log).crew
        rate_errors.append(100 * max(abs(crew.rates[w].value - rates[w]) for w in rates))
        transfer_errors.append(abs(crew.learning.transfer - transfer))
        held += [crew.rates[w].low <= rates[w] <= crew.rates[w].high for w in rates]
        if crew.transfer is not None:
            held_transfers.append(crew.transfer.low <= transfer <= crew.transfer.high)
    print(
        f"| {LOGS} generated logs of 600 rows | Median | Worst | Within target |\n|---|--:|--:|--:|"
    )
    for name, errors, target in [
        ("Largest error in a rate, in points", rate_errors, 2),
        ("Error in transfer", transfer_errors, 0.1),
    ]:
        within = np.mean(np.array(errors) <= target)
        figures = f"{np.median(errors):.3f} | {max(errors):.3f} | {within:.0%}"
        print(f"| {name} (target {target}) | {figures} |")
    print(
        f"\nThe 95% intervals held {np.mean(held):.1%} of the true rates, "
        f"and {np.mean(held_transfers):.1%} of the true transfers.\n"
    )


def ships(folder: Path) -> pd.DataFrame:
    """A yard is a worker, and a kind of ship a family. The hours of some ships are not known."""
    table = pd.read_csv(folder / "allships.csv.xz", na_values=".").dropna(subset="MANHOURS")
    dates = pd.to_datetime(table["DELDATE"], format="%d%b%Y")
    columns = {"worker": table["NAME"], "family": table["TYPE"], "time": table["MANHOURS"]}
    return pd.DataFrame(columns | {"date": dates}).sort_values("date", kind="stable")


def people(folder: Path) -> pd.DataFrame:
    """A person is a worker, and the right answer to a question is its family."""
    table = pd.read_csv(folder / "remington-data.tsv.xz", sep="\t")
    table = table[table["CorrectFlag"] & (table["TimeUsed"] > 0)]
    columns = {"worker": table["SubjectID"], "family": table["Action"], "time": table["TimeUsed"]}
    return pd.DataFrame(columns)


def report_held_out(name: str, log: pd.DataFrame) -> None:
    """Fits each worker's earlier rows, and predicts the later ones in families that were seen."""
    log = log.reset_index(drop=True)
    position = log.groupby("worker").cumcount().to_numpy() + 1
    early = position <= TRAINING_SHARE * log.groupby("worker")["time"].transform("size").to_numpy()
    began = time.process_time()
    read = read_log(log, TableOptions())
    model = CrewModel(read, per_unit=True)
    fit = supported_fit(model, solve(model, plain_start(model), early[read.rows], NOISE))
    seconds = time.process_time() - began
    predicted = np.exp(forecast(model, fit))[np.argsort(read.rows)]
    times = log["time"].to_numpy()
    tested = ~early & log["family"].isin(log["family"][early]).to_numpy()
    tested &= log["worker"].isin(log["worker"][early]).to_numpy()

    pooled = sk.fit(times[early], position[early])["power"]
    one_curve = pooled.first_time * pooled.curve.factors(position.max())[position - 1]
    # The fairer rival also knows the families: one rate, but a first time for each.
    design = np.column_stack([pd.get_dummies(log["family"]), np.log(position)]).astype(float)
    by_family = np.exp(design @ np.linalg.lstsq(design[early], np.log(times[early]))[0])
    errors = [
        np.sqrt(np.mean(np.log(guess / times)[tested] ** 2))
        for guess in (one_curve, by_family, predicted)
    ]
    workers, families = log[early][["worker", "family"]].nunique()
    sizes = f"{early.sum():,} | {tested.sum():,} | {workers} | {families}"
    figures = " | ".join(f"{error:.3f}" for error in errors)
    print(f"| {name} | {sizes} | {figures} | {', '.join(fit.point)} | {seconds:.1f} |")


if __name__ == "__main__":
    report_generated()
    for folder in map(Path, sys.argv[1:2]):
        print("The root mean square error of log time on each worker's last 30% of rows:\n")
        print(
            "| Log | Fitted rows | Held out | Workers | Families | One curve "
            "| One curve, with first times | Crew | Its parts | Seconds |\n|---|" + "--:|" * 9
        )
        report_held_out("Ships by yard", ships(folder))
        report_held_out("People's actions", people(folder))
