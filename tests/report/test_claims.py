"""What outputs claim: the guarantee, and who is late. The figures are worked out by hand."""

import csv
import io
import json
import re

import openpyxl
import pytest
from matplotlib.colors import to_hex

import odd_models
import schedkit as sk

# In the order of the slots, the late tasks are the second and third. In the input, they are not.
ORDERS = "job,hours,due\na,1,5\nb,2,7\nc,3,4\nd,4,3\ne,5,9\n"
PLAN = "task,machine\ne,0\na,0\nd,1\nb,1\nc,2\n"
LATE_BY = {"a": 1, "d": 1}
FOR_PEOPLE = "table", "markdown", "latex"


@pytest.fixture
def plan(write):
    """e 0-5 and a 5-6; d 0-4 and b 4-6; c 0-3."""
    problem = sk.read(write("orders.csv", ORDERS), 3)
    return sk.solve(problem, f"plan:file={write('plan.csv', PLAN)}")


def solved(durations, dispatcher):
    return sk.solve(sk.Problem.from_durations(durations, machines=2), dispatcher)


@pytest.mark.parametrize("format", FOR_PEOPLE)
def test_the_guarantee_is_a_share_of_the_bound(format):
    text = sk.render(solved([1, 1, 2], "spt"), format).replace("\\%", "%")
    assert "makespan 3, at most 50.00% above the optimum (bound 2)" in text


def test_the_chart_and_the_workbook_give_the_same_guarantee(write):
    schedule = solved([3, 3, 2, 2, 2], "lpt")
    claim = "lpt: makespan 7, at most 16.67% above the optimum (bound 6)"
    assert sk.plot_gantt(schedule).get_title("left") == claim
    sk.save_schedule(schedule, "plan.xlsx")
    assert claim in [row[0] for row in openpyxl.load_workbook("plan.xlsx")["Summary"].values]


def test_without_a_bound_nothing_is_claimed(write):
    objective = odd_models.Deviation()
    problem = sk.Problem.from_durations([1, 1, 2], machines=2, objective=objective)
    schedule = sk.solve(problem, "spt")
    claim = "spt: Deviation 42.5000, makespan 3"
    for text in *(sk.render(schedule, format) for format in FOR_PEOPLE), schedule._repr_html_():
        assert claim in text
        assert not re.search("optim|bound|inf", text)
    document = json.loads(sk.render(schedule, "json"))
    assert document["lower_bound"] is None
    assert document["optimal"] is False
    assert sk.plot_gantt(schedule).get_title("left") == claim
    sk.save_schedule(schedule, "plan.xlsx")
    assert claim in [row[0] for row in openpyxl.load_workbook("plan.xlsx")["Summary"].values]


def test_only_a_plan_that_meets_its_bound_is_called_optimal():
    assert sk.render(solved([1, 1, 2], "lpt")).endswith("makespan 2, optimal\n")
    assert "at most 0.01% above" in sk.render(solved([1, 1, 100_000], "spt"))


@pytest.mark.parametrize("format", FOR_PEOPLE)
def test_tables_mark_the_late_rows(plan, format):
    text = sk.render(plan, format)
    rows = re.findall(r"(?m)^.*late by.*$", text)
    marked = {re.search(r"\b[a-e]\b", row)[0]: re.search(r"late by (\S+)", row)[1] for row in rows}
    assert marked == {task: str(hours) for task, hours in LATE_BY.items()}
    assert "2 of 5 tasks late" in text


def test_data_files_mark_the_late_rows(plan):
    slots = json.loads(sk.render(plan, "json"))["slots"]
    assert {slot["task"] for slot in slots if slot["late"]} == LATE_BY.keys()
    rows = csv.DictReader(io.StringIO(sk.render(plan, "csv")))
    assert {row["task"] for row in rows if row["late"] == "True"} == LATE_BY.keys()


def test_the_workbook_marks_the_late_rows(plan):
    sk.save_schedule(plan, "plan.xlsx")
    book = openpyxl.load_workbook("plan.xlsx")
    header, *rows = book["Plan"].rows
    assert len(rows) == 5
    for row in rows:
        cells = {title.value: cell.value for title, cell in zip(header, row, strict=True)}
        late = cells["Task"] in LATE_BY
        assert cells["job"] == cells["Task"]
        assert cells["Status"] == ("late" if late else None)
        assert cells["Late by"] == LATE_BY.get(cells["Task"])
        assert {cell.fill.fgColor.rgb == "FFFFC7CE" for cell in row} == {late}
    assert [row[-1] for row in book["Summary"].values][:4] == ["Late tasks", 1, 1, 0]


def test_the_gantt_chart_marks_the_late_bars(plan):
    ax = sk.plot_gantt(plan)
    (red,) = [bars for bars in ax.collections if to_hex(bars.get_edgecolor()[0]) == "#cb181d"]
    boxes = [path.get_extents() for path in red.get_paths()]
    outlined = [(round((box.y0 + box.y1) / 2), box.x0, box.x1) for box in boxes]
    assert outlined == [(0, 5, 6), (1, 0, 4)]
    (marks,) = [line for line in ax.lines if line.get_label() == "late"]
    assert [(round(y), x) for x, y in marks.get_xydata()] == [(0, 5.5), (1, 2)]


def test_a_task_that_ends_when_it_is_due_is_not_marked():
    schedule = sk.solve(sk.read({"hours": [0.1, 0.2], "due": [0.1, 0.3]}, 1), "edd")
    assert "late by" not in sk.render(schedule)
    assert "late" not in [line.get_label() for line in sk.plot_gantt(schedule).lines]
