"""What a planner pins to the wall: the list by order, each worker's page, and the chart."""

import itertools

import attrs
import numpy as np
import openpyxl
import pytest

import schedkit as sk


def sheets(schedule, tmp_path):
    sk.save_schedule(schedule, tmp_path / "plan.xlsx")
    book = openpyxl.load_workbook(tmp_path / "plan.xlsx")
    rows = {sheet.title: list(sheet.values) for sheet in book}
    return {
        name: [dict(zip(own[0], row, strict=True)) for row in own[1:]] for name, own in rows.items()
    }


def test_the_list_by_order_has_each_end_its_slack_and_what_a_late_one_waited_for(tmp_path):
    tasks = [
        sk.Task("A/1", 3),
        sk.Task("A/2", 2, due=20),
        sk.Task("B/1", 1),
        sk.Task("B/2", 4, due=6),
        sk.Task("C", 1, release=30, due=12),
        sk.Task("D", 9, due=5),
        sk.Task("E", 1, due=5),
    ]
    crew = [sk.Machine("Ann"), sk.Machine("Bob", breaks=[(6, 16)]), sk.Machine("Cleo")]
    edges = [("A/1", "A/2"), ("B/1", "B/2"), ("B/2", "E")]
    problem = attrs.evolve(
        sk.Problem.from_tasks(tasks, edges=edges, machines=crew), orders="AABBCDE"
    )
    sk.save(problem, tmp_path / "orders.json")
    schedule = sk.simulate(sk.read(tmp_path / "orders.json"), [[0, 2, 4], [1, 3], [5, 6]])
    found = [list(row.values()) for row in sheets(schedule, tmp_path)["By order"]]
    assert found == [
        ["A", 5, 20, 15, None, None],
        ["D", 9, 5, -4, "late", "nothing: its own work takes too long"],
        ["B", 19, 6, -13, "late", "Bob's time off (10); Ann, busy with A (3)"],
        ["E", 20, 5, -15, "late", "order B (19)"],
        ["C", 31, 12, -19, "late", "its release (30)"],
    ]


def test_each_worker_has_a_page_whatever_their_name_and_the_plan_is_still_read_back(tmp_path):
    names = ["Ann", "plan", "a/b:[c]", "x" * 40, "x" * 41, "History", "'", "idle"]
    crew = list(map(sk.Machine, names))
    problem = sk.Problem.from_durations([1] * 8, machines=crew, dues=[1] * 8)
    schedule = sk.simulate(problem, [[7, 0], *([task] for task in range(1, 7))])
    _, _, _, *pages = sheets(schedule, tmp_path).items()
    assert [name for name, _ in pages[:3]] == ["Ann", "plan (2)", "a b  c"]
    assert [[row["Task"] for row in rows] for _, rows in pages] == [
        ["7", "0"],
        *map(list, "123456"),
    ]
    assert [row["Status"] for row in pages[0][1]] == [None, "late"]
    assert sk.solve(problem, f"plan:file={tmp_path / 'plan.xlsx'}").plan == schedule.plan


@pytest.mark.parametrize("workers", [3, 10])
def test_every_late_bar_among_200_has_its_number_and_none_covers_another(tmp_path, workers):
    rng = np.random.default_rng(0)
    orders = {
        "Order": [f"WO-{1000 + number}" for number in range(200)],
        "Hours": rng.lognormal(0, 1, 200).round(2) + 0.01,
        "Due": np.busday_offset("2027-01-04", rng.integers(0, 30 // workers, 200)).astype(str),
    }
    schedule = sk.solve(sk.read(orders, workers, start="2027-01-04", shift="08:00-16:00"), "lpt")
    late = {orders["Order"][task] for task in np.flatnonzero(schedule.late)}
    ax = sk.plot_gantt(schedule)
    ax.figure.draw_without_rendering()
    labels = [text for text in ax.texts if text.get_text() in late]
    assert len(labels) == len(late) > 100
    boxes = [label.get_window_extent().padded(-1) for label in labels]
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))
    assert ax.get_title("left").startswith(f"{len(late)} of 200 orders late, by ")
