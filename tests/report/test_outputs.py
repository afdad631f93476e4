"""What a schedule's outputs say about the whole model."""

import csv
import datetime
import io
import json

import attrs
import numpy as np
import openpyxl
import pytest

import naive_model
import schedkit as sk
from samples import any_plan


@pytest.fixture
def schedule():
    """Ann sets up for 1, and ends a at 3 and b at 6, which is 2 late. Bob has c, and Eve idles."""
    problem = sk.Problem.from_durations(
        {"a": 2, "b": 3, "=c": 4},
        families=["chair", "chair", None],
        setups=[1, 1, 0],
        dues=[3, 4, None],
        weights=[1, 5, 1],
        machines=[sk.Machine("Ann"), sk.Machine("Bob", available=1), sk.Machine("Eve")],
    )
    return sk.simulate(attrs.evolve(problem, reading="as it was read"), [[0, 1], [2]])


def test_json_and_csv_hold_the_whole_model(schedule):
    document = json.loads(sk.render(schedule, "json"))
    assert [document[key] for key in ("objective", "value", "makespan")] == ["tardiness", 10, 6]
    assert document["reading"] == "as it was read"
    keys = "task", "machine", "machine_name", "family", "setup", "due", "late"
    assert [[slot[key] for key in keys] for slot in document["slots"]] == [
        ["a", 0, "Ann", "chair", 1, 3, False],
        ["b", 0, "Ann", "chair", 0, 4, True],
        ["=c", 1, "Bob", None, 0, None, False],
    ]
    assert list(csv.reader(io.StringIO(sk.render(schedule, "csv"))))[2:] == [
        ["b", "Ann", "3.0", "6.0", "chair", "0.0", "4.0", "True"],
        ["'=c", "Bob", "1.0", "5.0", "", "0.0", "", "False"],
    ]


@pytest.mark.parametrize("format", ["table", "markdown", "latex"])
def test_tables_mark_the_late_task_alone(schedule, format):
    text = sk.render(schedule, format)
    (marked,) = [line for line in text.splitlines() if "late by 2" in line]
    assert {"Ann", "chair", "b"} <= set(marked.split())
    assert all(part in text for part in ("tardiness 10,", "1 of 3 tasks late", "as it was read"))


def test_no_output_shows_an_infinity():
    for seed in range(60):
        problem = naive_model.random_mix(seed, objective=None)
        schedule = sk.simulate(problem, any_plan(problem))
        for format in "table", "json", "csv":
            text = sk.render(schedule, format).lower()
            assert "inf" not in text
            assert "nan" not in text


def test_the_gantt_chart_shows_the_whole_model(schedule):
    ax = sk.plot_gantt(schedule)
    drawn = dict(zip(*reversed(ax.get_legend_handles_labels()), strict=True))

    def spans(label):
        return [tuple(path.get_extents().intervalx) for path in drawn[label].get_paths()]

    assert [label.get_text() for label in ax.get_yticklabels()] == ["Ann", "Bob", "Eve"]
    assert (spans("chair"), spans("no family")) == ([(0, 3), (3, 6)], [(1, 5)])
    assert spans("set-up") == spans("not available") == [(0, 1)]
    assert not np.array_equal(drawn["chair"].get_facecolor(), drawn["no family"].get_facecolor())
    assert drawn["late"].get_xdata().tolist() == [4.5]


@pytest.mark.parametrize(("factor", "drawn_end", "axes"), [(1.5, 3, 0), (1000, 2, 1)])
def test_a_measured_schedule_is_drawn_under_the_plan(factor, drawn_end, axes):
    planned = sk.simulate(sk.Problem.from_durations([2], machines=1), [[0]])
    ax = sk.plot_gantt(planned, measured=attrs.evolve(planned, ends=planned.ends * factor))
    upper, lower = (bars.get_paths()[0].get_extents() for bars in ax.collections)
    assert (upper.x1, lower.x1, len(ax.child_axes)) == (2, pytest.approx(drawn_end), axes)
    assert upper.y1 < lower.y0


def test_each_edge_of_a_small_graph_is_an_arrow():
    ax = sk.plot_graph(sk.read("fork-join:tasks=6", 2))
    assert (len(ax.patches), len(ax.get_legend().texts)) == (8, 2)


def test_a_workbook_carries_any_cell(tmp_path):
    day, span = datetime.datetime(2027, 1, 4, 8), datetime.timedelta(hours=26)
    mixed = ["<r>&</r>", "{=A1}", "http://a", day, span, True, 0.125, None]
    columns = {"duration": [1] * 8, "mixed": mixed, "code": ["007"] * 8, "text": ["12"] * 8}
    sk.save_schedule(sk.simulate(sk.read(columns, 1), [range(8)]), tmp_path / "plan.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "plan.xlsx")["Plan"].values)[1:]
    assert [row[-3:] for row in rows] == [(cell, "007", 12) for cell in mixed]


def test_a_workbook_has_the_dates_and_the_extent_that_readers_expect(tmp_path):
    moments = [datetime.datetime(1900, 2, 28), datetime.datetime(1900, 3, 1), datetime.time(8, 30)]
    problem = sk.read({"duration": [1] * 3, "remark": moments}, 1)
    sk.save_schedule(sk.simulate(problem, [range(3)]), tmp_path / "plan.xlsx")
    # In this mode it reads no further than the extent that the sheet states.
    book = openpyxl.load_workbook(tmp_path / "plan.xlsx", read_only=True)
    assert [row[-1] for row in book["Plan"].values] == ["remark", *moments]
    book.close()


def test_a_workbook_keeps_text_as_text_and_marks_late_rows(schedule, tmp_path):
    sk.save_schedule(schedule, tmp_path / "plan.xlsx")
    book = openpyxl.load_workbook(tmp_path / "plan.xlsx")
    assert list(book["Plan"].values) == [
        ("Worker", "Task", "Start", "End", "Set-up", "Status", "Late by", "Family", "Due"),
        ("Ann", "a", 0, 3, 1, None, None, "chair", 3),
        ("Ann", "b", 3, 6, None, "late", 2, "chair", 4),
        ("Bob", "=c", 1, 5, None, None, None, None, None),
    ]
    assert book["Plan"]["B4"].data_type == "s"
    assert [cell.fill.fill_type for cell in book["Plan"]["A"]] == [None, None, "solid", None]
    assert list(book["Summary"].values)[1:4] == [
        ("Ann", 2, 6, 6, 1),
        ("Bob", 1, 4, 5, 0),
        ("Eve", 0, 0, None, 0),
    ]


@pytest.mark.parametrize("ids", [[], ["a, b", 'c"}, {"task": "', "d\ne", "100%s", "\u2028"]])
def test_the_json_of_a_schedule_keeps_any_id(ids):
    problem = sk.Problem.from_durations([1] * len(ids), ids=ids, machines=1)
    slots = json.loads(sk.render(sk.solve(problem, "lpt"), "json"))["slots"]
    assert slots == [
        {"task": name, "machine": 0, "start": at, "end": at + 1} for at, name in enumerate(ids)
    ]
