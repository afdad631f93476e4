"""The wider model in tables: orders, the crew, and dates under working hours."""

import datetime
import io
import math

import numpy as np
import openpyxl
import pandas as pd
import pytest

import schedkit as sk

MONDAY = {"start": "2027-01-04", "shift": "08:00-16:00"}
NEVER = math.inf


def table(text):
    return io.StringIO(text.replace(" / ", "\n") + "\n")


def read(text, machines=2, **options):
    crew = table(machines) if isinstance(machines, str) else machines
    return sk.read(table(text), crew, **options)


def test_a_planners_titles_need_no_option():
    problem = read(
        "Order,Customer,Product,Qty,Time per unit (h),Set-up (min),Release date,Due date,Weight / "
        "A7,Acme,Chair,10,1.5,30,2027-01-05,2027-01-08,2 / A8,Bolt,chair,,2,,,,",
        **MONDAY,
    )
    stated = {"family": "Chair", "quantity": 10, "setup": 0.5, "release": 8, "due": 40, "weight": 2}
    assert problem.task(0) == sk.Task("A7", 1.5, **stated)
    assert problem.task(1) == sk.Task("A8", 2, family="Chair")
    assert (problem.objective, problem.cells["Customer"]) == ("tardiness", ["Acme", "Bolt"])


@pytest.mark.parametrize(
    ("titles", "work"),
    [
        ("Qty,Time per unit", 30),
        ("Quantity,Hours/unit", 30),
        ("Units,Unit time (min)", 30),
        ("pcs,Standard time (h/pc)", 30),
        ("Count,minutes each", 30),
        ("Qty,Total time (h)", 3),
        ("Count,Time", 3),
    ],
)
def test_a_quantity_multiplies_only_a_time_for_one_unit(titles, work):
    assert read(f"id,{titles} / a,10,3").durations.tolist() == [pytest.approx(work)]


@pytest.mark.parametrize(
    ("title", "cell"),
    [
        ("curve", "power:rate=0.5"),
        ("Learning rate", "50%"),
        ("Learning rate (%)", "50"),
        ("rate", "0.5"),
        ("Learning index", "-1"),
    ],
)
def test_a_curve_for_each_task(title, cell):
    problem = read(f"id,time,{title} / a,8, / b,8,{cell}", 1)
    assert sk.simulate(problem, [[0, 1]]).makespan == 12
    assert sk.simulate(problem, [[1, 0]]).makespan == 16


@pytest.mark.parametrize(
    ("titles", "machines", "options"),
    [
        ("M1,M2", None, {}),
        ("P_0,P_1", 2, {}),
        ("Time on machine 1 (h),Time on machine 2 (h)", 2, {}),
        ("1,2", 2, {}),
        ("Ann,bob", "name / Ann / Bob", {}),
        ("Time (Ann),Time (Bob)", "name / Ann / Bob", {}),
        ("Ann (h),duration_bob", "name / Ann / Bob", {}),
        ("north,south", None, {"columns": {"duration": ["north", "south"]}}),
    ],
)
def test_a_duration_for_each_machine(titles, machines, options):
    problem = read(f"job,{titles} / a,3, / b,-,4 / c,5,6", machines, **options)
    assert problem.times.tolist() == [[3, NEVER], [NEVER, 4], [5, 6]]


def test_machine_columns_follow_the_crews_order():
    assert read("job,Bob,Ann / a,3,4", "name / Ann / Bob").times.tolist() == [[4, 3]]


@pytest.mark.parametrize(
    "text",
    [
        "name,speed,curve,experience,available,families / "
        "north,1.2,power:rate=0.85,chair:20;table:5,8,chair;table / south,,,3,,",
        "Crew, week 2 /  / Worker;Speed;Learning rate;Experience;Available from;Skills;Phone / "
        'north;120%;0,85;"Chair: 20; Table: 5";8;Chair, Table;555 / south;100%;-;3;;all;556',
        "Mitarbeiter,Speed (%),Rate,Experience,Available (min),Products / "
        'north,120,85%,"chair=20, table=5",480,chair|table / south,,,3,,',
    ],
)
def test_a_table_of_machines(text):
    problem = read("id,time (h),family / a,1,chair / b,2,table", text)
    stated = {"experience": {"chair": 20, "table": 5}, "families": ["chair", "table"]}
    north = sk.Machine("north", speed=1.2, curve="power:rate=0.85", available=8, **stated)
    assert problem.crew == (north, sk.Machine("south", experience=3))
    assert "\n  experience  " in problem.reading


def test_machines_may_be_a_count_a_list_a_path_or_a_frame(write, cli):
    crew = [sk.Machine("Ann", speed=2), sk.Machine("Bob")]
    path = write("crew.csv", "name,speed\nAnn,2\nBob,1\n")
    for source in write("jobs.json", "[4, 2]"), write("jobs.txt", "4\n2\n"), "uniform":
        for machines in crew, path, pd.read_csv(path):
            assert sk.read(source, machines).crew == tuple(crew)
        assert sk.read(source, "3").machines == 3
    for machines in "crow.csv", "2.5", "0", [], [2], 2.5:
        with pytest.raises(sk.InputError, match="machine"):
            sk.read("jobs.txt", machines)


def test_learning_and_objective_are_reading_options():
    problem = read("id,time / a,1", learning="transfer=0.25,half_life=40", objective="completion")
    assert problem.learning == sk.Learning(transfer=0.25, half_life=40)
    assert problem.objective == "completion"
    with pytest.raises(sk.InputError, match="no parameter 'halflife'"):
        read("id,time / a,1", learning="halflife=3")


@pytest.mark.parametrize(
    ("title", "machines"),
    [("Worker", "name / Bob / Ann"), ("Assigned to", "name / Bob / Ann"), ("Fixed to", 2)],
)
def test_an_order_stays_with_its_worker(title, machines):
    problem = read(f"id,time,{title} / a,3,ann / b,4,ANN / c,1,", machines)
    schedule = sk.solve(problem, "lpt")
    names = {slot.task: problem.machine_names[slot.machine].lower() for slot in schedule.slots}
    assert (names["a"], names["b"], schedule.makespan) == ("ann", "ann", 7)


def test_the_crew_shows_which_column_is_the_family():
    problem = read("id,time,Type / a,3,chair / b,4,table", "name,skills / Ann,chair / Bob,table")
    assert problem.duration_table.tolist() == [[3, NEVER], [NEVER, 4]]


@pytest.mark.parametrize(
    ("orders", "crew", "message"),
    [
        ("id,time,worker / a,3,Anne", "name / Ann", "line 2.*'Anne' is not one of"),
        ("id,time,Owner / a,3,Ann", "name / Ann", "'Owner' could have the role worker"),
        (
            "id,time,Art / a,3,chair",
            "name,experience / Ann,chair:9",
            "'Art' could have the role family",
        ),
        ("id,Ann / a,3", "name / Ann / Bob", "'Bob' has no column"),
        ("id,time,Ann,Bob / a,3,x,", "name / Ann / Bob", "'Ann' bears a machine's name"),
        ("id,M1,M2 / a,3,4", "name / Ann / Bob", "do not name the crew"),
        ("id,M1,M2 / a,3,4", 3, "for 2 machines, not 3"),
        ("id,M1,M2 / b,1,2 / a,,", 2, "no machine may take task 'a'"),
        ("id,time per unit,qty / a,3,2.5", 2, "line 2.*not a whole number"),
        ("id,time,curve / a,3,measured:file=x", 2, "line 2.*another file"),
        ("time / 3", "name / Ann / Ann", "line 3 repeats the name"),
        ("time / 3", "name,speed / Ann,0", "line 2.*speed"),
        ("time / 3", "name,Rate / Ann,85", "is the learning rate.*--ignore crew.Rate"),
        ("time / 3", "name,experience / Ann,lots", "'lots' is not a count"),
        ("time / 3", "name,available / Ann,2027-01-05", "--start"),
        ("time / 3", "id,duration / a,3", "not those of a crew"),
    ],
)
def test_what_orders_and_crew_leave_in_doubt_is_refused(orders, crew, message):
    with pytest.raises(sk.InputError, match=f"(?s){message}"):
        read(orders, crew)


def test_options_reach_the_crews_table():
    crew = "Wer,Tempo,Rate / Ann,2,85"
    options = {"columns": {"crew.name": "Wer", "crew.speed": "Tempo"}, "ignore": ["crew.Rate"]}
    assert read("time / 3", crew, **options).crew == (sk.Machine("Ann", speed=2),)


def test_orders_and_crew_in_one_workbook(write):
    book, day = openpyxl.Workbook(), datetime.datetime
    for row in ["Name", "Hours", "Due"], ["a", 3, day(2027, 1, 5)], ["b", 4, day(2027, 1, 5, 12)]:
        book.active.append(row)
    crew = book.create_sheet("Crew")
    for row in ["Name", "Phone", "Available"], ["Ann", 40, datetime.date(2027, 1, 6)]:
        crew.append(row)
    book.save("week.xlsx")
    problem = sk.read("week.xlsx", "week.xlsx", **MONDAY)
    assert (problem.dues.tolist(), problem.available.tolist()) == ([8, 12], [16])


def dues(*cells, title="time (h)", **options):
    rows = [f"t{row}\t1\t{cell}" for row, cell in enumerate(cells)]
    return read(" / ".join([f"id\t{title}\tDue date", *rows]), **MONDAY | options).dues.tolist()


@pytest.mark.parametrize(
    "cell",
    [
        "2027-01-13",
        "2027-01-13 00:00:00",
        "2027/1/13",
        "20270113",
        "13/01/2027",
        "1/13/27 4:00 PM",
        "13.01.2027 18:30",
        "13-Jan-27",
        "13JAN2027",
        "Wed, January 13th, 2027",
    ],
)
def test_dates_as_people_write_them(cell):
    assert dues(cell) == [8 * 8]


def test_a_date_that_reads_two_ways_needs_another_or_an_option():
    with pytest.raises(sk.InputError, match=r"(?s)line 2.*05 January 2027: +--dates dmy"):
        dues("05/01/2027", "2027-01-13")
    assert dues("05/01/2027", "13/01/2027") == dues("01/05/2027", "01/13/2027") == [16, 64]
    assert dues("05/01/2027", dates="dmy") == [16]
    with pytest.raises(sk.InputError, match=r"line 3.*another order"):
        dues("13/01/2027", "01/13/2027")


@pytest.mark.parametrize("cell", ["46395", "2027-02-30", "13 Jan", "14:00:00", "9999-12-31"])
def test_what_is_no_date_is_refused(cell):
    with pytest.raises(sk.InputError, match=r"line 2.*not a date"):
        dues(cell)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [-8, 40, 48]),
        ({"week": "Mon-Sat"}, [-16, 48, 56]),
        ({"week": "sun-thu"}, [-8, 32, 48]),
        ({"holidays": "2027-01-06,2027-01-07..2027-01-08"}, [-8, 16, 24]),
        ({"holidays": [datetime.date(2027, 1, 11)]}, [-8, 40, 40]),
        ({"shift": "08:00-12:00,13:00-16:00"}, [-7, 35, 42]),
        ({"shift": "22:00-06:00"}, [-8, 40, 48]),
        ({"start": "2027-01-06 12:00"}, [-28, 20, 28]),
        ({"start": datetime.date(2027, 1, 2)}, [-8, 40, 48]),
        ({"title": "time (min)"}, [-480, 2400, 2880]),
        ({"title": "days", "shift": None}, [-1, 5, 6]),
    ],
)
def test_working_hours(options, expected):
    assert dues("2026-12-31", "2027-01-09", "2027-01-11", **options) == expected


def test_a_date_that_lost_its_format_is_not_taken_for_hours():
    with pytest.raises(sk.InputError, match="'46392' is not a date"):
        read("time / 1", "name,available / Ann,46392", **MONDAY)


def test_a_family_is_the_same_however_it_was_typed():
    problem = read(
        "time,product / 1,Café  table / 1,CAFE\u0301 TABLE.", "name,skills / A,café table;bed"
    )
    assert problem.families == ("Café  table",)
    assert "no task is of 'bed'" in problem.reading


def test_holidays_in_a_file(write):
    file = write("off.csv", "Date,Name\n2027-01-06,Epiphany\n\n# shut\n2027-01-07\n")
    assert dues("2027-01-08", holidays=file) == [24]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shift": None}, "--shift"),
        ({"shift": "9-5"}, "24-hour clock"),
        ({"shift": "08:00-12:00,13:00-13:00"}, "shift"),
        ({"shift": "08:00-12:00,11:00-16:00"}, "shift"),
        ({"week": "weekdays"}, "mon-sat"),
        ({"start": "04/01/2027"}, "--start.*ambiguous"),
        ({"holidays": "xmas.txt"}, "--holidays.*not a date"),
        ({"holidays": "1900-01-01..2999-01-01"}, "too many holidays"),
    ],
)
def test_bad_working_hours_are_refused(options, message):
    with pytest.raises(sk.InputError, match=f"(?s){message}"):
        dues("2027-01-08", **options)


@pytest.mark.parametrize(
    ("shift", "hours"),
    [("08:00-12:00,13:00-16:00", [8, 9, 10, 11, 13, 14, 15]), ("22:00-02:00", [22, 23, 24, 25])],
)
def test_the_calendar_agrees_with_counting_hours_one_by_one(shift, hours):
    calendar = read("hours / 1", start="2027-01-04", shift=shift, holidays="2027-01-12").calendar
    days = [datetime.datetime(2027, 1, day) for day in range(4, 30) if day != 12]
    worked = [day + datetime.timedelta(hours=h) for day in days if day.weekday() < 5 for h in hours]
    times = np.arange(len(worked))
    assert calendar.dates(times).tolist() == worked
    ends = calendar.dates(times + 1, ending=True)
    assert ends.tolist() == [hour + datetime.timedelta(hours=1) for hour in worked]
    assert calendar.times(calendar.dates(times + 0.25)).tolist() == (times + 0.25).tolist()
    starts, dates = calendar.days(len(hours) * 6)
    assert starts.tolist() == [len(hours) * day for day in range(7)]
    assert [date.day for date in dates.tolist()] == [4, 5, 6, 7, 8, 11, 13]
    with pytest.raises(sk.InputError, match="years"):
        calendar.dates([1e50])
