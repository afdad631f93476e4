"""What `fit` finds in a shop's time sheets: set-ups, floors, earlier practice and mishaps."""

import json

import numpy as np
import pandas as pd
import pytest

import schedkit as sk
from time_sheets import FIRST_TIMES, dated, time_sheets

STEADY = [sk.Machine("Ann"), sk.Machine("Bob", speed=1.25), sk.Machine("Cy", speed=0.8)]
RATES = {"Ann": 0.8, "Bob": 0.9, "Cy": 0.85}
LEARNERS = [sk.Machine(name, curve=f"power:rate={rate}") for name, rate in RATES.items()]


def values(estimates):
    return {name: estimate.value for name, estimate in estimates.items()}


@pytest.mark.parametrize("noise", [0, 0.08])
def test_a_set_up_is_neither_learning_nor_forgetting(noise):
    fits = sk.fit(time_sheets(STEADY, noise=noise, setup=0.4))
    assert not fits.learns
    assert fits.crew.learning == sk.Learning()
    assert values(fits.crew.setups) == pytest.approx(dict.fromkeys(FIRST_TIMES, 0.4), rel=0.15)
    assert values(fits.crew.first_times) == pytest.approx(FIRST_TIMES, rel=0.02)
    assert values(fits.crew.speeds) == pytest.approx({"Ann": 1, "Bob": 1.25, "Cy": 0.8}, rel=0.02)


def test_nothing_is_found_that_is_not_there():
    crew = sk.fit(time_sheets(LEARNERS)).crew
    assert values(crew.rates) == pytest.approx(RATES, abs=0.005)
    assert (crew.setups, crew.practice, crew.floor, crew.set_aside) == ({}, {}, None, ())


def test_a_floor_that_one_of_several_tests_finds_by_chance_is_not_kept():
    crew = sk.fit(time_sheets(LEARNERS, seed=299).drop(columns="Start")).crew
    assert crew.floor is None


def test_veterans_beside_novices_give_the_floor_and_their_earlier_practice():
    curve = "power:rate=0.7,floor=0.4"
    earlier = {"Ann": {"chair": 60, "table": 60}, "Bob": 60, "Cy": 0, "Di": 0}
    shop = [sk.Machine(name, curve=curve, experience=units) for name, units in earlier.items()]
    crew = sk.fit(time_sheets(shop, noise=0.01, setup=0.3)).crew
    assert crew.floor.value == pytest.approx(0.4, abs=0.03)
    assert values(crew.first_times) == pytest.approx(FIRST_TIMES, rel=0.08)
    assert crew.practice["Ann"] == pytest.approx({"chair": 60, "table": 60, "shelf": 0}, rel=0.3)
    assert max(crew.practice["Cy"].values()) == 0
    made = time_sheets(shop).groupby(["Worker", "Product"])["Quantity"].sum()
    assert crew.machines[0].experience["chair"] == pytest.approx(made["Ann", "chair"] + 60, abs=20)


@pytest.mark.parametrize("seed", range(3))
def test_a_knack_for_one_product_is_no_learning(seed):
    log = time_sheets(STEADY, seed=seed).drop(columns="Start")
    log.loc[(log["Worker"] == "Ann") & (log["Product"] == "table"), "Hours"] *= 0.75
    assert not sk.fit(log).learns


def test_noise_is_no_absence_of_learning():
    """Like daily puzzles: the trend explains little of the variance, and is beyond doubt."""
    rates = {"Ann": 0.76, "Bob": 0.89, "Cy": 0.92, "Di": 1, "Ed": 1, "Flo": 1}
    rng = np.random.default_rng(0)
    rows = [
        (name, 100 * day ** np.log2(rate) * rng.lognormal(0, 0.75))
        for name, rate in rates.items()
        for day in range(1, 701)
    ]
    fits = sk.fit(pd.DataFrame(rows, columns=["player", "seconds"]))
    assert fits.learns
    assert values(fits.crew.rates) == pytest.approx(rates, abs=0.04)


@pytest.mark.parametrize("for_the_row", [True, False])
def test_planned_hours_give_times_and_not_ratios(for_the_row):
    log = time_sheets(LEARNERS)
    sizes = np.resize([0.5, 1, 2, 1], len(log))
    planned = 0.5 * log["Product"].map(FIRST_TIMES) * sizes * log["Quantity"] ** for_the_row
    crew = sk.fit(
        log.assign(Hours=log["Hours"] * sizes, Planned=planned).drop(columns="Start")
    ).crew
    assert values(crew.first_times) == pytest.approx(FIRST_TIMES, rel=0.08)
    assert crew.noise == pytest.approx(0.05, rel=0.1)


def test_breakdowns_and_forgotten_clock_outs_are_named_and_still_count_as_practice(cli, write):
    log = dated(time_sheets(LEARNERS))
    log.loc[[40, 700], "Hours"] *= [2, 3]
    log.loc[300, "Hours"] += 16
    log[::-1].to_csv(write("log.csv", ""), index=False)
    found = json.loads(cli("fit", "log.csv", "--format", "json").out)
    lines = [len(log) + 1 - row for row in (700, 300, 40)]
    assert [outlier["row"] for outlier in found["set_aside"]] == lines
    assert found["noise"] == pytest.approx(0.05, rel=0.1)
    units = sum(sum(worker["experience"].values()) for worker in found["machines"])
    assert units == log["Quantity"].sum()
    shown = [line.split()[:3] for line in cli("fit", "log.csv").out.splitlines()]
    assert [str(lines[1]), *log.loc[300, ["Worker", "Product"]]] in shown


def test_the_held_out_weeks_are_not_fitted():
    log = dated(time_sheets(STEADY, noise=0))
    log["Planned hours"] = log["Product"].map(FIRST_TIMES) * log["Quantity"] * 3
    log.loc[720:, "Hours"] *= 1.25
    late = log[720:]
    fits = sk.fit(log)
    test = fits.crew.held_out
    assert (test.rows, test.standard) == (180, "planned")
    assert test.error == pytest.approx(0.2, abs=0.01)
    assert test.standard_error == pytest.approx((late["Planned hours"] / late["Hours"]).mean() - 1)
    assert test.weeks == pytest.approx((late["Date"].max() - late["Date"].min()).days / 7)
    assert "the planned times by" in " ".join(sk.render(fits).split())


def test_the_chart_draws_the_rates_of_the_table():
    fits = sk.fit(time_sheets(LEARNERS))
    lines = sk.plot_fit(fits).get_lines()
    for line, (name, rate) in zip(lines, fits.crew.rates.items(), strict=True):
        units, shares = np.log2(line.get_data())
        assert 2 ** np.polyfit(units, shares, 1)[0] == pytest.approx(rate.value)
        assert line.get_label() == f"{name}: {rate.value:.1%}"


def test_a_passing_drift_is_no_earlier_practice():
    """Two slow spells that have ended. Earlier practice would pass the F-test on them."""
    log = time_sheets(LEARNERS, noise=0.03, transfer=0.5, seed=2).drop(columns="Start")
    is_slow = (log["Worker"] + log["Product"]).isin(["Anntable", "Bobchair"])
    log.loc[is_slow & (log.index > 200) & (log.index < 700), "Hours"] *= 1.3
    assert sk.fit(log).crew.practice == {}
