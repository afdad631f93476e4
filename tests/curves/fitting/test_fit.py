"""What `fit` finds in a log, and what it does not claim."""

import datetime
import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import schedkit as sk

RATES = {"Ann": 0.75, "Bob": 0.82, "Cy": 0.9, "Di": 0.86}
FIRST = {"chair": 2.0, "table": 5.0, "shelf": 1.0}


def text(*lines):
    return io.StringIO("\n".join(lines))


def simulated(seed, rows=600, noise=0.05, quantity=1, speeds=(1, 1, 1, 1), **learning):
    """A log of the simulator's own times, with breaks between tasks, and its problem."""
    rng = np.random.default_rng(seed)
    families = rng.choice(list(FIRST), rows, p=[0.6, 0.3, 0.1])
    crew = zip(RATES.items(), speeds, strict=True)
    problem = sk.Problem.from_durations(
        [FIRST[family] for family in families],
        machines=[sk.Machine(name, curve=f"power:rate={r}", speed=s) for (name, r), s in crew],
        families=families.tolist(),
        quantities=rng.integers(1, quantity + 1, rows),
        releases=np.cumsum(rng.choice([0.0, 60.0], rows, p=[0.97, 0.03])),
        learning=sk.Learning(**learning),
    )
    slots = sk.simulate(problem, [range(machine, rows, 4) for machine in range(4)]).slots
    log = pd.DataFrame(slots, columns=["task", "machine", "start", "end"]).sort_values("start")
    tasks = log.pop("task").astype(int)
    log["time"] = (log.pop("end") - log["start"]) * rng.lognormal(0, noise, rows)
    log["worker"] = np.array(list(RATES))[log.pop("machine")]
    return log.assign(family=families[tasks], quantity=problem.quantities[tasks])


def test_stated_positions_are_real_positions():
    units = [10, 20, 40, 80, 160, 320]
    hours = [100 * unit ** np.log2(0.8) for unit in units]
    file = text("unit,hours", *(f"{u},{h:.6f}" for u, h in zip(units, hours, strict=True)))
    for fits in sk.fit(file), sk.fit(hours, units), sk.fit(pd.Series(hours), units):
        assert (fits.best.spec, round(fits.best.first_time, 3)) == ("power:rate=0.8", 100)
    fitted = fits["isotonic"].first_time * fits["isotonic"].curve.factors(320)
    assert fitted[np.array(units) - 1] == pytest.approx(hours, rel=1e-5)


def test_positions_from_zero_count_from_one():
    assert sk.fit([100, 80, 64], [0, 1, 3]).best.spec == "power:rate=0.8"


@pytest.mark.parametrize("title", ["date", "Finished", "Datum", "timestamp"])
@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%d%b%Y"])
def test_a_log_is_ordered_by_its_dates(title, form):
    days = [datetime.date(2027, 1, 9) + datetime.timedelta(unit // 2) for unit in range(1, 21)]
    rows = [f"{day:{form}},{100 * unit ** np.log2(0.8)}" for unit, day in enumerate(days, 1)]
    assert sk.fit(text(f"{title},hours", *rows[::-1])).best.spec == "power:rate=0.8"


def test_faint_learning_shows_in_a_long_log():
    noise = np.random.default_rng(0).lognormal(0, 0.27, 2000)
    faint = sk.fit(np.arange(1, 2001) ** -0.05 * noise)
    assert faint.best.r_squared < 0.05
    assert faint.best.curve.rate == pytest.approx(2**-0.05, abs=0.01)


def test_noise_gets_no_recommendation():
    rng = np.random.default_rng(0)
    flat = sk.fit(rng.lognormal(0, 0.27, 2000))
    assert (flat.best.spec, flat.learns) == ("none", False)
    assert "--curve" not in sk.render(flat)
    alarms = [sk.fit(rng.lognormal(0, 0.3, size)).best.spec != "none" for size in [5, 12] * 25]
    assert sum(alarms) <= 2


@pytest.mark.parametrize(("seed", "transfer"), [(0, 0), (1, 0.3), (2, 0.8)])
def test_600_rows_give_the_rates_and_the_transfer(seed, transfer):
    crew = sk.fit(simulated(seed, transfer=transfer).drop(columns="start")).crew
    assert {name: rate.value for name, rate in crew.rates.items()} == pytest.approx(RATES, abs=0.02)
    assert crew.learning.transfer == pytest.approx(transfer, abs=0.1)
    assert {f: time.value for f, time in crew.first_times.items()} == pytest.approx(FIRST, rel=0.05)
    assert (crew.half_life, crew.speeds, crew.transfer is None) == (None, {}, transfer == 0)


def test_without_noise_the_fit_is_the_simulators_model():
    learning = {"transfer": 0.3, "half_life": 80}
    log = simulated(3, 200, noise=0, quantity=6, speeds=(1, 2, 0.5, 1), **learning)
    crew = sk.fit(log.sample(frac=1, random_state=0)).crew
    assert {name: rate.value for name, rate in crew.rates.items()} == pytest.approx(RATES, abs=1e-3)
    assert [crew.transfer.value, crew.half_life.value] == pytest.approx([0.3, 80], rel=0.01)
    assert crew.speeds["Bob"].value / crew.speeds["Cy"].value == pytest.approx(4, rel=0.01)
    assert not crew.per_unit
    assert crew.speeds["Ann"] == pytest.approx((1, 1, 1), abs=0.01)


def test_a_half_life_is_found_in_dates_and_is_not_invented():
    for half_life in 80, None:
        log = simulated(4, transfer=0.3, half_life=half_life).rename(columns={"time": "hours"})
        log["date"] = pd.Timestamp("2027-01-04") + pd.to_timedelta(log.pop("start"), "h")
        crew = sk.fit(log).crew
        assert crew.learning.half_life == (half_life and pytest.approx(half_life, rel=0.15))
        assert crew.clock_unit == "h"


def test_the_intervals_hold_the_truth_about_as_often_as_they_claim():
    held = [
        rate.low <= RATES[name] <= rate.high
        for seed in range(15)
        for name, rate in sk.fit(
            simulated(seed, 120, transfer=0.4).drop(columns="start")
        ).crew.rates.items()
    ]
    assert 0.85 <= np.mean(held) < 1


def test_a_crew_that_does_not_learn_gets_no_curves():
    log = simulated(5, 200).assign(time=np.random.default_rng(0).lognormal(0, 0.2, 200))
    fits = sk.fit(log)
    assert {machine.curve for machine in fits.crew.machines} == {sk.NoLearning()}
    assert "no learning" in sk.render(fits)
    assert not fits.learns


def test_positions_that_restart_for_each_worker_are_their_own():
    rows = [
        (name, at, 9 * at ** np.log2(rate)) for name, rate in RATES.items() for at in (5, 9, 40)
    ]
    crew = sk.fit(pl.DataFrame(rows, ["operator", "trial", "secs"], orient="row")).crew
    assert {name: rate.value for name, rate in crew.rates.items()} == pytest.approx(RATES, abs=1e-3)
    assert [machine.experience for machine in crew.machines] == [40] * 4


def test_the_command_gives_json_and_a_crew_that_plans(cli, write):
    log = simulated(1, transfer=0.3)
    log.replace({"Ann": "=Ann", "chair": "-chair; oak"}).to_csv(write("log.csv", ""), index=False)
    document = json.loads(cli("fit", "log.csv", "--format", "json").out)
    assert document["learning"] == {"transfer": pytest.approx(0.3, abs=0.1), "half_life": None}
    rates = {machine["name"].lstrip("="): machine["rate"] for machine in document["machines"]}
    assert rates == pytest.approx(RATES, abs=0.02)
    assert "-m crew.csv --learning transfer=" in cli("fit", "log.csv", "-o", "crew.csv").err
    with pytest.warns(sk.SchedkitWarning, match="must be a first time"):
        crew = sk.read(write("jobs.csv", "family,time\ntable,5\n"), "crew.csv").crew
    assert crew == sk.fit("log.csv").crew.machines
    assert sum(machine.overall_experience for machine in crew) == 600


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["date,time", "01/02/2027,3", "02/02/2027,2", "03/02/2027,1"], "ambiguous"),
        (["date,time", "2027-01-01,3", ",2", "2027-01-03,1"], "line 3.*date is missing"),
        (["a,b,time", *(f"2027-01-0{d},2027-02-0{9 - d},{d}" for d in (1, 2, 3))], "'a' orders"),
        (["worker,time", "a,3", ",2", "a,1"], "line 3.*worker is missing"),
        (["worker,time", "a,3", "a,0", "a,1"], "line 3.*above 0"),
        (["worker,family,time", "a,x,3", "a,x,2", "a,x,1", "b,y,2"], "too few"),
        (["Einheit,hours", "10,48", "20,38", "40,30", "80,24"], "could have the role position"),
        (["no,hours", "4,24", "3,30", "2,38", "1,48"], "could have the role position"),
        (["worker,units,hours", "a,10,48", "a,5,38", "a,40,30"], "could have the role quantity"),
        (["qty,time", "5,30", "5,20", "5,17", "5,15"], "one unit of 'qty'"),
        (["worker,time", *(f"w{n % 501},3" for n in range(1600))], "too many workers"),
    ],
)
def test_a_log_in_doubt_is_refused(lines, message):
    with pytest.raises(sk.InputError, match=message):
        sk.fit(text(*lines))
