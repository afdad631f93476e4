"""Durations as tools write them, and the same table in a workbook, a data frame or an open file."""

import datetime
import io
import pickle
import random
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

import schedkit as sk

HOUR = datetime.timedelta(hours=1)


def times(cells, title="time", **options):
    text = "\n".join([f"id\t{title}", *(f"t{row}\t{cell}" for row, cell in enumerate(cells))])
    return sk.read(io.StringIO(text), 2, **options).times.tolist()


@pytest.mark.parametrize(
    ("title", "cells", "expected"),
    [
        ("time", ["5 days", "1 day", "2d", "3 days?"], [5, 1, 2, 3]),
        ("time", ["1m 30s", "2m", "500ms"], [90, 120, 0.5]),
        ("time", ["1h30m", "1h30", "1,5 Hours", "1 hour and 5 mins"], [5400, 5400, 5400, 3900]),
        ("time", ["1m30.5s", "250µs", "3ns"], [90.5, 250e-6, 3e-9]),
        ("time", ["1-02:03:04", "02:03:04", "03:04.5"], [93_784, 7384, 184.5]),
        ("time", ["1 day, 2:03:04", "0 days 00:00:01.5", "26:00:00"], [93_784, 1.5, 93_600]),
        ("time", ["PT1H30M", "PT0.5S", "P1DT1H"], [5400, 0.5, 90_000]),
        ("time", ["P3D", "P1D"], [3, 1]),
        ("time (h)", ["2", "30 min", "1:30:00"], [2, 0.5, 1.5]),
        ("time (h:mm)", ["1:30", "0:15"], [1.5, 0.25]),
        ("time [mm:ss]", ["1:30", "90:15"], [1.5, 90.25]),
        ("time (hh:mm:ss)", ["01:30:00"], [5400]),
    ],
)
def test_durations_as_tools_write_them(title, cells, expected):
    assert times(cells, title) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("cells", [["1 day", "4 h"], ["1d 4h"], ["1 week", "2 days"]])
def test_days_beside_hours_need_a_shift(cells):
    with pytest.raises(sk.InputError, match=r"ambiguous.*--shift"):
        times(cells)
    assert sum(times(cells, shift="08:00-16:00")) == (56 if "1 week" in cells else 12)


@pytest.mark.parametrize("cells", [["5 kg"], ["5 min", "3"], ["-5 min"], ["1h -5m"], ["1:75:00"]])
def test_what_is_no_duration_is_refused(cells):
    with pytest.raises(sk.InputError, match=r"line \d, task 't\d', column 'time'"):
        times(cells)


@pytest.mark.parametrize("title", ["unit", "Time unit", "Einheit"])
def test_a_column_of_units(title):
    problem = sk.read(io.StringIO(f"id,time,{title}\na,2,h\nb,30,Min\n"), 2)
    assert problem.times.tolist() == [2, 0.5]
    assert "times in h" in problem.reading


def workbook(*rows, change=lambda sheet: None, xml=("", "")):
    book, saved, changed = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(saved)
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(changed, "w") as new:
        for name in old.namelist():
            new.writestr(
                name,
                old.read(name)
                .decode()
                .replace("<v/>", "<v />")
                .replace("<v></v>", "<v />")
                .replace(*xml),
            )
    return io.BytesIO(changed.getvalue())


def test_a_workbooks_numbers_do_not_pass_through_text():
    book = workbook(["id", "time"], ["a", 1.125], ["b", 3], ["c", "2,5"])
    assert sk.read(book, 2, decimal="comma").times.tolist() == [1.125, 3, 2.5]


@pytest.mark.parametrize(
    ("rows", "xml"),
    [
        ([["time"], [3], ["=A2*2"], [4]], ("", "")),
        ([["id", "time"], ["a", 3], ['="b"', "=B2*2"]], ("", "")),
        ([["id", "time", "due"], ["a", 3, 5], ["b", 3, "=C2"]], ("", "")),
        ([["id", "time"], ["a", 3], ["b", "=B2*2"]], ("<v />", "<v>0</v>")),
    ],
)
def test_a_formula_without_a_value_is_refused(rows, xml):
    with pytest.raises(sk.InputError, match=r"row 3.*no stored value"):
        sk.read(workbook(*rows, xml=xml), 2)


def test_formulas_with_a_value_or_without_a_role_are_read():
    computed = workbook(["time"], [3], ["=A2*2"], xml=("<v />", "<v>6</v>"))
    assert sk.read(computed, 2).times.tolist() == [3, 6]
    aside = workbook(["time", "price"], [3, "=A2*9"], [4, None, None, "a side note"])
    assert sk.read(aside, 2).cells["price"] == [None, None]


def test_a_hidden_row_is_taken_or_left_as_the_user_says():
    def book():
        hide = lambda sheet: sheet.row_dimensions.group(3, hidden=True)  # noqa: E731
        return workbook(["id", "time"], ["a", 1], ["b", 2], ["c", 3], change=hide)

    with pytest.raises(sk.InputError, match=r"(?s)row 3 is hidden.*--hidden take"):
        sk.read(book(), 2)
    assert sk.read(book(), 2, hidden="take").ids == ("a", "b", "c")
    assert sk.read(book(), 2, hidden="leave").ids == ("a", "c")


def test_a_merged_name_holds_for_each_row_and_a_merged_number_is_refused():
    rows = ["id", "family", "time"], ["a", "chair", 1], ["b", None, 2]
    problem = sk.read(workbook(*rows, change=lambda sheet: sheet.merge_cells("B2:B3")), 2)
    assert problem.families == ("chair",)
    with pytest.raises(sk.InputError, match=r"row 3.*merged"):
        sk.read(workbook(*rows, change=lambda sheet: sheet.merge_cells("C2:C3")), 2)


@pytest.mark.parametrize("epoch", [datetime.datetime(1899, 12, 30), datetime.datetime(1904, 1, 1)])
def test_a_cell_of_26_hours_that_shows_as_a_time_of_day(epoch):
    def as_clock(sheet):
        sheet.parent.epoch = epoch
        sheet["A2"].number_format = sheet["A3"].number_format = "h:mm:ss"

    book = workbook(["time"], [26 / 24], [0.5 / 24], change=as_clock)
    assert sk.read(book, 2).times.tolist() == [26, 0.5]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, dict])
def test_a_frame_reads_as_its_file_does(frame):
    columns = {"id": [1, 2, 3], "duration": [30.0, 20.0, 1.125], "pred": [None, 1.0, 2.0]}
    columns |= {"due": [None, 60, None], "Owner": ["ann", None, "bob"]}
    file = sk.read(io.StringIO(pd.DataFrame(columns).to_csv(index=False)), 2)
    problem = sk.read(frame(columns), 2, decimal="comma")
    assert [problem.task(at) for at in range(3)] == [file.task(at) for at in range(3)]
    assert (problem.edges, problem.reading) == ([(0, 1, 0), (1, 2, 0)], file.reading)
    assert pickle.loads(pickle.dumps(problem)).cells["Owner"] == ["ann", None, "bob"]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (pd.DataFrame({"id": [1, 2], "duration": [30, 20]}), {"1": 30, "2": 20}),
        (pl.DataFrame({"id": [1, 2], "duration": [30, 20]}), {"1": 30, "2": 20}),
        (pd.DataFrame({"time": [30, 20]}, index=["a", "b"]), {"a": 30, "b": 20}),
        (
            pd.DataFrame({"x": [7, 7], "job": [5, 6], "time": [3, 2]}).set_index("job"),
            {"5": 3, "6": 2},
        ),
        (pd.DataFrame({"id": [*"abc"], "time": [3, 9, 2]}).iloc[[2, 0]], {"c": 2, "a": 3}),
        (pd.Series({"a": 30, "b": 20}, name="anything"), {"a": 30, "b": 20}),
        (pd.Series({101: 30, 102: 20}), {"101": 30, "102": 20}),
        (pd.Series([3, 9, 2])[1:], {"1": 9, "2": 2}),
        (pd.Series([30, 20], dtype="Int64"), {"0": 30, "1": 20}),
        (pd.Series([HOUR, 26 * HOUR]), {"0": 3600, "1": 93_600}),
        (pl.Series([HOUR, 26 * HOUR]), {"0": 3600, "1": 93_600}),
        (pl.DataFrame({"task": ["a"], "elapsed": [HOUR]}), {"a": 3600}),
    ],
)
def test_from_durations_takes_frames_and_series(given, expected):
    problem = sk.Problem.from_durations(given, machines=2)
    assert dict(zip(problem.ids, problem.times.tolist(), strict=True)) == expected


def test_a_frame_takes_the_other_keywords_and_lists_of_links():
    series = pd.Series({"a": 1, "b": 2})
    problem = sk.Problem.from_durations(series, edges=[("a", "b", 4)], speeds=[1, 2], dues=[1, 5])
    assert (problem.edges, problem.machines, problem.objective) == ([(0, 1, 4)], 2, "tardiness")
    assert problem.reading.startswith("2 tasks, 1 edge")
    frame = pl.DataFrame({"id": [*"abc"], "time": [1, 2, 3], "deps": [[], ["a"], ["a", "b"]]})
    assert len(sk.read(frame, 2).edges) == 3


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (pd.DataFrame({"id": ["a", "b"], "time": [1, np.nan]}), "row 2, task 'b'.*missing"),
        (pl.DataFrame({"id": ["a", "b"], "time": [1, None]}), "row 2, task 'b'.*missing"),
        (pd.Series([HOUR, pd.NaT]), "row 2.*missing"),
        (pd.Series([True, False]), "not a number"),
        (pd.Series(pd.to_datetime(["2027-01-04"])), "not a number"),
        (pd.DataFrame([[1, 30], [2, 20]]), "no duration column"),
        (pd.DataFrame({"code": [*"AB"], "pre": [None, "A"], "dur": [3, 4]}), "'pre' lists"),
        (pd.DataFrame({"time": []}), "no rows"),
        ({"id": ["a"], "time": [1, 2]}, "same length"),
        ([1, 2], "expected a path"),
    ],
)
def test_a_bad_frame_is_refused(given, message):
    with pytest.raises(sk.InputError, match=f"(?s){message}"):
        sk.read(given, 2)


@pytest.mark.parametrize("mode", ["r", "rb"])
def test_an_open_file_is_read_in_any_format(write, mode):
    for name in write("a.csv", "\ufeffid,time\na,1\n"), write("a.json", '{"a": 1}'):
        with open(name, mode) as file:
            problem = sk.read(file, 2)
        assert (problem.name, problem.ids) == (name, ("a",))


ORDERS = """Order,Product,Qty,Time per unit (h),Set-up (min),Release,Due date,After,Worker,Ref
o1,chair,10,1.5,30,2027-01-05,15/01/2027,,Ann,1
o2,table,2,1h 30m,,,08/01/2027 12:00,"o1FS",,2
"""
CREW = """name,speed,learning rate,experience,available,families
Ann,1.2,80%,chair:20;table:5,2027-01-05,chair
Bob,,,3,,
"""
LOG = "date,worker,product,time\n" + "".join(
    f"2027-01-{d:02},{'ab'[d % 2]},x,{9 / d**0.3:.2f}\n" for d in range(1, 9)
)
PIECES = [
    *',;\t"\n-:./()[]%#0 ',
    "1e999",
    "nan",
    "9" * 400,
    "²",
    "٣",
    "2027-13-01",
    "days",
    "=",
    "",
]


@pytest.mark.parametrize("damaged", ["orders", "crew", "log"])
def test_a_damaged_table_is_read_or_refused_and_never_crashes(damaged):
    rng, outcomes = random.Random(0), set()
    for _ in range(40 if damaged == "log" else 300):
        texts = {"orders": ORDERS, "crew": CREW, "log": LOG}
        for _ in range(rng.randint(1, 3)):
            text, at = texts[damaged], rng.randrange(len(texts[damaged]))
            texts[damaged] = text[:at] + rng.choice(PIECES) + text[at + rng.choice([0, 1, 4]) :]
        orders, crew, log = map(io.StringIO, texts.values())
        try:
            sk.fit(log) if damaged == "log" else sk.read(
                orders, crew, start="2027-01-04", shift="8-16"
            )
            outcomes.add("read")
        except sk.InputError:
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}
