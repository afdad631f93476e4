"""The tables and results that 462626e saved. Its problems are tested with all released ones."""

import csv
import json
import shutil
from pathlib import Path

import attrs
import openpyxl
import pytest

import schedkit as sk
from schedkit.experiments.results_file import read_runs


@pytest.fixture
def saved(root, write):
    shutil.copytree(root / "tests/released/462626e", ".", dirs_exist_ok=True)


@pytest.mark.usefixtures("saved")
def test_the_plan_workbook_gives_its_plan_and_its_times():
    problem = sk.read("orders.csv", "crew.csv", "power:rate=0.9")
    schedule = sk.solve(problem, "plan:file=plan.xlsx")
    assert schedule.value == pytest.approx(2.2003, abs=5e-5)
    rows = list(openpyxl.load_workbook("plan.xlsx")["Plan"].values)[1:]
    for slot, (worker, task, start, end, *_) in zip(schedule.slots, rows, strict=True):
        assert (problem.machine_names[slot.machine], slot.task) == (worker, task)
        assert (slot.start, slot.end) == pytest.approx((start, end))


@pytest.mark.usefixtures("saved")
def test_the_fitted_crew_keeps_every_speed_curve_and_experience():
    rows = list(csv.DictReader(Path("fitted_crew.csv").read_text().splitlines()))
    with pytest.warns(sk.SchedkitWarning, match="must be a first time"):
        crew = sk.read("orders.csv", "fitted_crew.csv").crew
    assert len(crew) == 12
    for machine, row in zip(crew, rows, strict=True):
        gains = (gain.split(":") for gain in row["experience"].split(";"))
        assert (machine.name, machine.speed) == (row["name"], float(row["speed"]))
        assert machine.experience == {family: float(units) for family, units in gains}
        assert machine.curve.factors(2)[1] == pytest.approx(float(row["curve"].split("=")[1]))


@pytest.mark.usefixtures("saved")
def test_the_results_file_opens_whole_and_takes_new_runs():
    before = Path("runs.jsonl").read_text()
    runs = read_runs("runs.jsonl")
    for run, record in zip(runs, map(json.loads, before.splitlines()), strict=True):
        stated = {key: record[key] for key in record.keys() - {"format", "version", "key"}}
        assert stated.items() <= json.loads(json.dumps(attrs.asdict(run))).items()
    source = "uniform:tasks=10,due=0.5"
    again = sk.compare(source, ["edd", "atc"], machines=2, runs=2, results="runs.jsonl")
    assert [run.value for run in again.runs] == [run.value for run in runs] == [11, 18, 90, 133]
    assert Path("runs.jsonl").read_text().startswith(before)
