"""Midnights, zones, centuries, serial numbers and time cells, wherever a date can stand."""

import datetime
import io
import random
import warnings
import zoneinfo

import pandas as pd
import polars as pl
import pytest
from workbooks import workbook

import schedkit as sk

DAYS = {"start": "2027-01-04", "shift": "08:00-16:00"}
ALL_DAY = {"start": "2027-01-04", "shift": "00:00-24:00"}
NIGHTS = {"start": "2027-01-04", "shift": "22:00-06:00"}
MONDAY = 46391  # A spreadsheet's number for 4 January 2027.
STAMP = "yyyy-mm-dd hh:mm"


def orders(cells, title="Due"):
    rows = [f"t{row}\t1\t{cell}" for row, cell in enumerate(cells)]
    return io.StringIO("\n".join([f"id\tHours\t{title}", *rows]))


def dues(cells, **options):
    return sk.read(orders(cells), 1, **options).dues.tolist()


def sheet(*rows, **formats):
    return io.BytesIO(workbook(*rows, formats=formats))


def crew(cells):
    return {"name": [f"w{row}" for row in range(len(cells))], "available": cells}


def log(dates):
    return {"date": dates, "hours": [8, 4, 2, 1]}


@pytest.mark.parametrize(
    ("cells", "hours", "expected"),
    [
        (["2027-01-05 00:00", "2027-01-05 24:00"], ALL_DAY, [24, 48]),
        (["2027-01-05 00:00"], ALL_DAY, [24]),
        (["2027-01-05T24:00"], ALL_DAY, [48]),
        (["1/15/2027 12:00 AM", "1/15/2027"], ALL_DAY, [216, 240]),
        (["2027-01-05 00:00", "2027-01-05 12:00", "2027-01-05"], DAYS, [8, 12, 16]),
        (["2027-01-05 24:00"], DAYS, [16]),
        (["2027-01-05 00:00", "2027-01-05"], NIGHTS, [2, 16]),
    ],
)
def test_a_written_midnight_is_a_time(cells, hours, expected):
    assert dues(cells, **hours) == expected


def test_a_column_of_nothing_but_midnights_holds_days():
    assert dues(["2027-01-05 00:00:00", "2027-01-06 00:00:00"], **DAYS) == [16, 24]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, dict])
def test_a_frames_midnight_is_a_time_beside_other_times(frame):
    def read(*hours):
        cells = [datetime.datetime(2027, 1, 5, hour) for hour in hours]
        return sk.read(frame({"hours": [1, 1], "due": cells}), 1, **ALL_DAY).dues.tolist()

    assert read(0, 6) == [24, 30]
    assert read(0, 0) == [48, 48]


def test_a_workbooks_midnight_is_a_day_if_its_format_shows_no_time():
    rows = ["Hours", "Due"], [1, MONDAY + 1], [1, MONDAY + 1.25], [1, MONDAY + 1]
    book = sheet(*rows, B2=STAMP, B3=STAMP, B4="d mmm yyyy")
    assert sk.read(book, 1, **ALL_DAY).dues.tolist() == [24, 30, 48]


def test_midnight_in_a_night_shift_for_releases_crews_and_the_start():
    cells = ["2027-01-05 00:00", "2027-01-05"]
    problem = sk.read(orders(cells, "Release date"), crew(cells), **NIGHTS)
    assert problem.releases.tolist() == problem.available.tolist() == [2, 8]
    assert dues(["2027-01-05 06:00"], start=cells[0], shift="22:00-06:00") == [6]


@pytest.mark.parametrize(
    "zone", [{"start": "2027-01-04T08:00+01:00"}, {"zone": "Europe/Berlin"}, {"zone": "+01:00"}]
)
def test_zones_are_converted(zone):
    cells = ["2027-01-04T14:00+01:00", "2027-01-04T14:00Z", "4 Jan 2027 8:00 AM -0500"]
    cells += ["2027-01-04 14:00:00 UTC", "2027-01-04 14:00"]
    assert dues(cells, **DAYS | zone) == [6, 7, 6, 7, 6]
    problem = sk.read(orders(cells, "Release date"), crew(cells), **DAYS | zone)
    assert problem.releases.tolist() == problem.available.tolist() == [6, 7, 6, 7, 6]


def test_a_zone_is_asked_for(cli, write):
    write("o.csv", orders(["2027-01-04T15:00+01:00", "2027-01-04T15:00Z"]).read())
    words = "solve o.csv -m 1 -d edd --start 2027-01-04 --shift 08:00-16:00".split()  # noqa: SIM905
    assert "--zone" in cli(*words).err
    assert cli(*words, "--zone", "UTC").status == 0
    assert "no known time zone" in cli(*words, "--zone", "Europe").err


def test_the_zone_of_a_start_follows_summer_time():
    start = datetime.datetime(2027, 3, 26, 8, tzinfo=zoneinfo.ZoneInfo("Europe/Berlin"))
    frame = pd.DataFrame({"hours": [1, 1]})
    frame["due"] = pd.to_datetime(["2027-03-26 10:00", "2027-03-29 10:00"], utc=True)
    assert sk.read(frame, 1, start=start, shift="08:00-16:00").dues.tolist() == [3, 12]


def test_a_moment_is_due_alike_in_whatever_zone_it_is_written():
    rng = random.Random(0)
    start = datetime.datetime(2027, 1, 4, tzinfo=datetime.UTC)
    hours = [rng.randrange(1, 500) for _ in range(200)]
    zones = [
        datetime.timezone(datetime.timedelta(minutes=30 * rng.randint(-24, 24))) for _ in hours
    ]
    cells = [
        (start + datetime.timedelta(hours=hour)).astimezone(zone).isoformat()
        for hour, zone in zip(hours, zones, strict=True)
    ]
    assert dues(cells, start=start, shift="00:00-24:00", week="mon-sun") == hours


def test_a_holiday_with_a_zone_is_the_shops_day():
    options = DAYS | {"start": "2027-01-04T08:00+01:00", "holidays": ["2027-01-04T23:00Z"]}
    assert dues(["2027-01-04", "2027-01-05"], **options) == [8, 8]


def test_a_log_is_ordered_on_one_clock():
    stamps = [f"2027-01-04T{time}" for time in ("12:00+03:00", "10:00Z", "12:00+01:00", "12:00Z")]
    in_order = sk.fit([8, 4, 2, 1])["power"].spec
    assert sk.fit(log(stamps), shift="08:00-16:00", zone="UTC")["power"].spec == in_order
    with pytest.raises(sk.InputError, match="--zone"):
        sk.fit(log(stamps), shift="08:00-16:00")
    with pytest.raises(sk.InputError, match="--zone"):
        sk.fit(log([*stamps[:3], "2027-01-04 13:00"]))


@pytest.mark.parametrize(
    "read",
    [
        lambda cell: dues([cell], **DAYS),
        lambda cell: sk.read(orders([cell], "Release date"), 1, **DAYS),
        lambda cell: sk.read(orders([""]), crew([cell]), **DAYS),
        lambda cell: dues([""], holidays=cell, **DAYS),
        lambda cell: dues([""], start=cell, shift="08:00-16:00"),
        lambda cell: sk.fit(log([cell] * 4)),
    ],
)
@pytest.mark.parametrize("cell", ["31.12.99", "31 Dec 99"])
def test_the_century_is_asked_for(read, cell):
    with pytest.raises(sk.InputError, match=r"(?s)2099.*--century 2000.*1999"):
        read(cell)


@pytest.mark.parametrize("century", [1900, 2000])
def test_the_century_settles_only_the_doubtful_years(century):
    in_full = dues([f"31.12.{century + 99}", "15.01.2027"], **DAYS)
    assert dues(["31.12.99", "15.01.27"], century=century, **DAYS) == in_full


def test_a_date_that_may_mean_never_is_asked_about():
    typed = sheet(["Hours", "Due"], [1, datetime.date(1999, 12, 31)], B2="dd.mm.yy")
    for source in typed, orders(["1970-01-01"]), orders(["01.01.1900"]):
        with pytest.raises(sk.InputError, match=r"decades before.*--century 1900"):
            sk.read(source, 1, **DAYS)
    assert dues(["1970-01-01"], century=1900, **DAYS)[0] < 0


@pytest.mark.parametrize(
    "read",
    [
        lambda: dues([MONDAY]),
        lambda: dues([MONDAY], **DAYS),
        lambda: sk.read(orders([MONDAY + 0.5], "Release date"), 1),
        lambda: sk.read(orders([""]), crew([MONDAY, None])),
        lambda: sk.read(sheet(["Hours", "Due date"], [1, MONDAY]), 1),
        lambda: sk.read(pd.DataFrame({"hours": [1], "due": [MONDAY]}), 1),
        lambda: sk.fit(log([MONDAY + day for day in range(4)])),
    ],
)
def test_a_spreadsheets_number_for_a_date_is_asked_about(read):
    with pytest.raises(sk.InputError, match=r"(?s)2027-01-04.*--dates excel.*--dates none"):
        read()


def test_such_numbers_are_dates_or_times_as_the_user_says():
    cells = [MONDAY, MONDAY + 1.5, "2027-01-06"]
    assert dues(cells, dates="excel", **DAYS) == [8, 12, 24]
    assert dues([MONDAY], dates="none") == [MONDAY]
    assert dues([MONDAY], dates="none", units={"Due": "h"}, **DAYS) == [MONDAY]
    assert dues([MONDAY, 8]) == [MONDAY, 8]
    with pytest.raises(sk.InputError, match="--start"):
        dues([MONDAY], dates="excel")


def test_unix_time_is_no_count_of_hours_since_the_start():
    with pytest.raises(sk.InputError, match="not a date"):
        dues([1_799_071_200], **DAYS)


def test_times_are_meant_to_the_second():
    short = 0.005 / 86_400
    book = sheet(["Hours", "Due date"], [6, MONDAY + 14 / 24 - short], B2=STAMP)
    assert sk.solve(sk.read(book, 1, **DAYS), "edd").late.tolist() == [False]
    assert dues(["2027-01-04 13:59:59.995", "2027-01-04 23:59:59.999"], **ALL_DAY) == [14, 24]
    book = sheet(["Time"], [0.25 + short], [1.25 - short], A2="h:mm", A3="[h]:mm")
    assert sk.read(book, 1).times.tolist() == [6, 30]


def test_a_stopwatchs_fractions_stay():
    book = sheet(["Time (s)"], [2.004 / 86_400], [72.5 / 86_400], A2="mm:ss.000", A3="mm:ss.0")
    assert sk.read(book, 1).times.tolist() == pytest.approx([2.004, 72.5])


@pytest.mark.parametrize(
    ("title", "unit", "time"), [("Time (h)", "h", 1.5), ("Minutes", "min", 90)]
)
def test_clock_times_are_in_the_unit_of_their_title(title, unit, time):
    sources = (
        sheet([title, "Due"], [1.5 / 24, 4], A2="h:mm"),
        io.StringIO(f"{title},Due\n1:30:00,4\n"),
        pd.DataFrame({title: [datetime.timedelta(minutes=90)], "Due": [4]}),
    )
    for problem in (sk.read(source, 1) for source in sources):
        assert (problem.times.tolist(), problem.dues.tolist()) == ([time], [4])
        assert f"times in {unit}" in problem.reading


def test_time_cells_are_hours_and_a_bare_number_beside_them_needs_a_unit():
    problem = sk.read(sheet(["Time", "Setup"], [1.5 / 24, 0.5 / 24], A2="h:mm", B2="h:mm"), 1)
    assert (problem.times.tolist(), problem.setups.tolist()) == ([1.5], [0.5])
    with pytest.raises(sk.InputError, match="in which unit"):
        sk.read(sheet(["Time", "Due"], [1.5 / 24, 4], A2="h:mm"), 1)


def test_a_workbooks_numbers_take_the_unit_of_their_own_title():
    book = sheet(["Time (h)", "Setup (min)"], [2, 30])
    assert sk.read(book, 1).setups.tolist() == [0.5]


@pytest.mark.parametrize(("shift", "noon"), [("06:00-06:00", 30), ("00:00-00:00", 36)])
def test_a_shift_that_ends_when_it_starts_is_all_day(shift, noon):
    assert dues(["2027-01-04", "2027-01-05 12:00"], start="2027-01-04", shift=shift) == [24, noon]


def test_no_date_is_made_without_a_unit(python):
    """NumPy 2.5 deprecates those, so its constructor is made to refuse them here."""
    with warnings.catch_warnings(action="error"):
        assert dues(["2027-01-04", ""], holidays="2027-01-06", **DAYS) == [8, float("inf")]
    script = """
import numpy as np

class Strict(np.datetime64):
    def __new__(cls, *parts):
        assert parts != ("NaT",)
        return cls.__base__(*parts)

np.datetime64 = Strict
import schedkit as sk
sk.read({"hours": [1, 1], "due": ["2027-01-04", ""]}, 1, start="2027-01-04", shift="08:00-16:00")
"""
    assert python("-c", script).stderr == ""
