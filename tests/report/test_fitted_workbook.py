"""From time sheets to a plan, through the workbook that `fit` writes."""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import schedkit as sk
from time_sheets import FIRST_TIMES, dated, time_sheets

CURVE = "power:rate=0.8"
CREW = [
    sk.Machine("Ann", curve=CURVE, speed=1.25, families=["chair", "table"]),
    sk.Machine("Bob", curve=CURVE, speed=0.8),
]
WEEK = {"start": "2027-01-04", "shift": "08:00-16:00"}
ORDERS = {
    "Order": ["A", "B", "C"],
    "Product": ["table", "shelf", "stool"],
    "Qty": [3, 4, 1],
    "Time per unit (min)": [6, 6, 90],
}


@pytest.fixture(scope="module")
def log():
    return dated(time_sheets(CREW, 400, noise=0.01, setup=0.4))


@pytest.fixture(scope="module")
def fits(log):
    return sk.fit(log)


@pytest.fixture
def shop(fits, tmp_path):
    sk.save_fit(fits, tmp_path / "shop.xlsx")
    return tmp_path / "shop.xlsx"


def fitted(log, folder, **options):
    sk.save_fit(sk.fit(log, **options), folder / "shop.xlsx")
    return folder / "shop.xlsx"


def sheets(path):
    return pd.read_excel(path, sheet_name=None, engine="calamine")


def edit(path, sheet, change):
    book = sheets(path)
    book[sheet] = change(book[sheet])
    with pd.ExcelWriter(path, engine="xlsxwriter") as writer:
        for name, frame in book.items():
            frame.to_excel(writer, sheet_name=name, index=False)


def test_the_plan_has_the_true_times_and_says_whose_they_are(cli, write, log):
    log.to_csv(write("log.csv", ""), index=False)
    pd.DataFrame(ORDERS)[:2].to_csv("orders.csv", index=False)
    assert "plan with -m shop.xlsx" in cli("fit", "log.csv", "-o", "shop.xlsx").err
    solved = cli("solve", "orders.csv", "-m", "shop.xlsx", "--format", "json")
    assert "first time" not in solved.err
    assert "the fitted times for 2 of 2 rows" in solved.out
    made = log.groupby(["Worker", "Product"])["Quantity"].sum()
    slots = sorted(json.loads(solved.out)["slots"], key=lambda slot: slot["task"])
    for slot, product, quantity in zip(slots, ["table", "shelf"], [3, 4], strict=True):
        worker = CREW[slot["machine"]]
        units = made[worker.name, product] + np.arange(1, quantity + 1)
        hours = 0.4 + FIRST_TIMES[product] / worker.speed * np.sum(units ** np.log2(0.8))
        assert slot["end"] - slot["start"] == pytest.approx(60 * hours, rel=0.01)


def test_skills_are_those_of_the_log_and_a_new_product_is_open_to_all(shop):
    problem = sk.read(ORDERS, shop)
    assert sk.simulate(problem, [[2], [0, 1]]).slots[0].end == pytest.approx(90 / 1.25, rel=0.02)
    assert "own times for 'stool'" in problem.reading
    with pytest.raises(sk.SchedkitError):
        sk.simulate(problem, [[1], [0, 2]])


def test_a_worker_who_is_added_by_hand_learns_at_the_usual_rate(shop):
    edit(shop, "Crew", lambda crew: pd.concat([crew, pd.DataFrame({"Name": ["Cy"]})]))
    problem = sk.read({"Product": ["shelf"], "Qty": [2]}, shop)
    hours = 0.4 + FIRST_TIMES["shelf"] * (1 + 0.8)
    assert sk.simulate(problem, [[], [], [0]]).value == pytest.approx(hours, rel=0.02)


@pytest.mark.parametrize(("shift", "week"), [(None, 168), ("08:00-16:00", 40)])
def test_a_half_life_spans_the_same_weeks_in_any_plan(shift, week, tmp_path):
    log = time_sheets(CREW, 400, noise=0.001, half_life=2 * week, transfer=0.3)
    hours = log["Start"]
    if shift is None:
        log = log.drop(columns="Start").assign(Date=pd.Timestamp("2026-01-05"))
    else:
        log = dated(log)
        hours = 8 + hours % 8
    log["Date"] += pd.to_timedelta(hours, "h").dt.round("min")
    shop = fitted(log, tmp_path, shift=shift)
    for hours, plan in {40: WEEK, 96: WEEK | {"shift": "06:00-22:00", "week": "mon-sat"}}.items():
        problem = sk.read(ORDERS, shop, **plan)
        assert problem.learning.half_life == pytest.approx(2 * hours * 60, rel=0.03)
        assert problem.learning.transfer == pytest.approx(0.3, abs=0.05)
        assert "weeks, which is" in problem.reading
    assert f"fitted to weeks of {week} h" in sk.read(ORDERS, shop).reading
    assert sk.read(ORDERS, shop, learning="none").learning == sk.Learning()


@pytest.mark.parametrize("products", [["chair"], ["chair", "table", "shelf"], []])
def test_where_sizes_vary_the_orders_own_times_are_scaled(products, tmp_path):
    """Every task takes three times what was planned. Only the listed products vary in size."""
    rng = np.random.default_rng(0)
    log = pd.DataFrame({"Worker": ["Ann", "Bob"] * 60, "Product": [*FIRST_TIMES] * 40})
    sizes = np.where(log["Product"].isin(products or FIRST_TIMES), rng.uniform(1, 4, 120), 1)
    log["Planned hours"] = log["Product"].map(FIRST_TIMES) * sizes
    log["Hours"] = 3 * log["Planned hours"] * rng.lognormal(0, 0.01, 120)
    shop = fitted(log if products else log.drop(columns="Product"), tmp_path)
    problem = sk.read({"Product": ["chair", "table"], "Hours": [10, 10]}, shop)
    assert problem.times == pytest.approx([30, 7.5 if products == ["chair"] else 30], rel=0.01)
    assert "fitted factor" in problem.reading


def test_names_stay_what_they_are(log, tmp_path):
    names = {"Ann": "=Ann", "chair": "chair; oak", "table": "table, 2:3 | low", "shelf": "007"}
    shop = fitted(log.replace(names), tmp_path)
    ann, bob = sk.read({"Product": [*names.values()][1:], "Hours": [1, 1, 1]}, shop).crew
    assert ann.name == "=Ann"
    assert {*ann.families} == {*ann.experience} == {"chair; oak", "table, 2:3 | low"}
    assert "007" in bob.families


def test_a_fit_loses_nothing_of_the_workbook_that_it_replaces(cli, write, log, shop):
    log.to_csv(write("log.csv", ""), index=False)
    times = {"Hours": [None, "08:00-12:00"], "Away": ["2027-01-04..2027-01-05", None]}
    edit(shop, "Crew", lambda crew: crew.assign(**times)[::-1])
    edited = shop.read_bytes()
    before = sk.read(ORDERS, shop, **WEEK).crew
    for number in 1, 2:
        assert f"shop-before-fit-{number}.xlsx" in cli("fit", "log.csv", "-o", str(shop)).err
    assert shop.with_name("shop-before-fit-1.xlsx").read_bytes() == edited
    assert set(sk.read(ORDERS, shop, **WEEK).crew) == set(before)
    assert all(worker.breaks for worker in before)


def test_a_fitted_crew_without_its_times_is_never_used_in_silence(cli, write, fits, shop):
    write("orders.csv", "Order,Product,Hours\nA,chair,1\n")
    sk.save_fit(fits, "crew.csv")
    assert "With standard times" in cli("solve", "orders.csv", "-m", "crew.csv").err
    sk.save(sk.read("orders.csv", 2), "orders.json")
    with pytest.warns(sk.SchedkitWarning, match="must be a first time"):
        assert sk.read("orders.json", shop).curve == fits.crew.usual_curve
    Path("crew.csv").write_text("name,speed,experience\nAnn,1,20\n")
    with warnings.catch_warnings(action="error"):
        sk.read("orders.csv", "crew.csv")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda sheet: sheet.assign(Transfer=3), "sheet Learning.*transfer"),
        (lambda sheet: sheet.assign(Floor=0.3), "'Floor' is none of the columns"),
        (lambda sheet: pd.concat([sheet, sheet]), "one row"),
    ],
)
def test_a_spoilt_sheet_of_learning_is_refused(shop, change, message):
    edit(shop, "Learning", change)
    with pytest.raises(sk.InputError, match=message):
        sk.read(ORDERS, shop)


def test_plain_timings_make_no_workbook(tmp_path):
    with pytest.raises(sk.InputError, match="workers, families or quantities"):
        sk.save_fit(sk.fit([9, 8, 7]), tmp_path / "shop.xlsx")
