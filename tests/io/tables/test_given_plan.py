"""From a planner's two workbooks to a dated plan, and plans that are made by hand."""

import json
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest

import naive_model
import schedkit as sk
from samples import any_plan

WEEK = "orders.xlsx", "-m", "crew.xlsx", "--start", "2027-01-04", "--shift", "08:00-16:00"


def jan(day, hour=0, minute=0):
    return datetime(2027, 1, day, hour, minute)


def workbook(name, *rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(name)


@pytest.fixture
def orders(write):
    """Only Ann may make chairs, and Bob, who starts on Friday, must make the table."""
    workbook(
        "orders.xlsx",
        ("Order", "Customer", "Product", "Qty", "Time per unit (h)", "Due date", "Worker"),
        ("007", "Mill", "chair", 4, 2, jan(4), None),
        ("A-2", "Inn", "chair", 3, 1.5, jan(5), None),
        (12, "School", "table", 2, 5, jan(8), "Bob"),
    )
    workbook("crew.xlsx", ("Name", "Families", "Available"), ("Ann",), ("Bob", "table", jan(8)))


def test_the_workbook_has_dates_names_and_the_orders_own_cells(cli, orders):
    result = cli("solve", *WEEK, "-d", "edd", "-o", "plan.xlsx")
    assert (result.status, result.out) == (0, "")
    assert all(part in result.err for part in ("quantity  'Qty'", "1 of 3 tasks late"))
    header, *rows = openpyxl.load_workbook("plan.xlsx")["Plan"].values
    assert header[:6] == ("Planned worker", "Task", "Start", "End", "Status", "Late by (h)")
    assert [row[:6] for row in rows] == [
        ("Ann", "007", jan(4, 8), jan(4, 16), None, None),
        ("Ann", "A-2", jan(5, 8), jan(5, 12, 30), None, None),
        ("Bob", "12", jan(8, 8), jan(11, 10), "late", 2),
    ]
    own = list(openpyxl.load_workbook("orders.xlsx").active.values)
    assert [row[6:] for row in (header, *rows)] == own


def test_the_chart_and_the_text_have_dates(cli, orders):
    problem = sk.read("orders.xlsx", "crew.xlsx", start="2027-01-04", shift="08:00-16:00")
    ax = sk.plot_gantt(sk.solve(problem, "edd"))
    assert ax.get_xticks().tolist() == [0, 8, 16, 24, 32, 40]
    assert [tick.get_text() for tick in ax.get_xticklabels()][-2:] == ["Fri\n8 Jan", "Mon\n11 Jan"]
    assert "Fri 2027-01-08 08:00  Mon 2027-01-11 10:00" in cli("solve", *WEEK, "-d", "edd").out
    last = json.loads(cli("solve", *WEEK, "-d", "edd", "--format", "json").out)["slots"][-1]
    assert (last["end"], last["end_date"]) == (42, "2027-01-11T10:00:00")


def test_an_edited_workbook_is_scored(cli, orders):
    cli("solve", *WEEK, "-d", "edd", "-o", "plan.xlsx")
    book = openpyxl.load_workbook("plan.xlsx")
    book["Plan"]["C2"] = jan(6)  # 007 now comes after A-2, and ends 4.5 hours late.
    book.save("plan.xlsx")
    words = "compare", *WEEK, "-d", "plan:file=plan.xlsx", "-d", "edd", "--format", "json"
    assert [run["value"] for run in json.loads(cli(*words).out)["runs"]] == [6.5, 2]


def test_replanning_midweek(cli, write):
    write("rest.csv", "Order,Product,Hours,Worker\na,chair,6,\nb,chair,2,Bob\n")
    write("crew.csv", "Name,Experience,Available\nAnn,chair:3,2027-01-06 15:00\nBob,,2027-01-07\n")
    words = "solve rest.csv -m crew.csv --start 2027-01-06T12:00 --shift 08:00-16:00 --format json"
    slots = json.loads(cli(*words.split(), "--curve", "power:rate=0.5").out)["slots"]
    assert [(s["task"], s["machine_name"], s["start_date"], s["end_date"]) for s in slots] == [
        ("a", "Ann", "2027-01-06T15:00:00", "2027-01-07T08:30:00"),
        ("b", "Bob", "2027-01-07T08:00:00", "2027-01-07T10:00:00"),
    ]


@pytest.mark.parametrize("name", ["plan.csv", "plan.json", "plan.xlsx"])
def test_our_own_output_is_the_same_plan(write, name):
    odd = sk.Problem.from_durations({"=a": 1, " b": 0, "007": 0, "7": 2, "-1": 1}, machines=3)
    for problem in odd, *(naive_model.random_mix(seed, 6) for seed in range(12)):
        sk.save_schedule(schedule := sk.simulate(problem, any_plan(problem)), name)
        assert sk.solve(problem, f"plan:file={name}").slots == schedule.slots


@pytest.fixture
def problem():
    crew = [sk.Machine("Ann"), sk.Machine("Bob", families=["x"])]
    durations, families = {"a": 1, "b": 2, "c": 3}, ["x", "x", "y"]
    return sk.Problem.from_durations(
        durations, families=families, edges=[("a", "b")], machines=crew
    )


@pytest.mark.parametrize(
    "text",
    [
        "task,machine\nc,Ann\na,ann\nb,Bob\n",
        "task,machine\nc,0\na,0\nb,1\n",
        "My plan\n\nWorker;Order;Position\nAnn;a;2\nBob;b;1\nAnn;c;1\n",
        "ID,Task,Worker,Start\na,dig,Ann,\nb,pour,Bob,3\nc,paint,Ann,7.5\n",
        "job,worker,start\na,Ann,10:30:00\nb,Bob,9:00:00\nc,Ann,9:00:00\n",
    ],
)
def test_a_plan_as_people_write_it(write, problem, text):
    assert sk.solve(problem, f"plan:file={write('mine.csv', text)}").plan == [[2, 0], [1]]


def test_alike_machines_take_any_names(write):
    write("mine.csv", "task,machine\n0,1\n1,2\n2,1\n")
    problem = sk.Problem.from_durations([1, 2, 3], machines=2)
    assert sk.solve(problem, "plan:file=mine.csv").plan == [[0, 2], [1]]
    with pytest.raises(sk.PlanError, match="line 3: task '1' is on '2'"):
        sk.solve(problem.replace(speeds=[1, 2]), "plan:file=mine.csv")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,Ann b,Ann d,Ann", "line 4: there is no task 'd'"),
        ("a,Ann b,Eve c,Ann", "line 3: task 'b' is on 'Eve', which is not one of .*'Ann', 'Bob'"),
        ("a,Ann b,Ann", "task 'c' is missing"),
        ("a,Ann b,Ann c,Ann a,Bob", "task 'a' is repeated"),
        ("a,Ann b,Ann c,Bob", "Bob may not take task 'c'"),
        ("b,Ann a,Ann c,Ann", "task 'b' .* waits for 'a'"),
    ],
)
def test_an_invalid_plan_is_explained(write, problem, rows, message):
    write("mine.csv", "\n".join(["task,machine", *rows.split()]))
    with pytest.raises(sk.PlanError, match=f"(?s){message}"):
        sk.solve(problem, "plan:file=mine.csv")


@pytest.mark.parametrize("target", ["crew.xlsx", "mine.csv"])
def test_neither_the_crew_nor_the_given_plan_is_overwritten(cli, write, orders, target):
    write("mine.csv", "task,machine\n007,Ann\nA-2,Ann\n12,Bob\n")
    before = Path(target).read_bytes()
    assert cli("solve", *WEEK, "-d", "plan:file=mine.csv", "-o", target).status == 2
    assert Path(target).read_bytes() == before
