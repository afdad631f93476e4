"""Each worker's hours, days and leave, against a walk through the calendar hour by hour."""

import datetime
import random

import pytest

import schedkit as sk
from shops import read

DAYS = "mon", "tue", "wed", "thu", "fri", "sat", "sun"
MONDAY = datetime.datetime(2027, 1, 4)
HOUR = datetime.timedelta(hours=1)


def done(crew, work, **options):
    """When the crew's first worker would end so many hours of work."""
    problem = read(f"Order,Hours / A,{work}", crew, **options)
    end = sk.simulate(problem, [[0], *[[]] * (problem.machines - 1)]).makespan
    return problem.calendar.dates([end], ending=True)[0].item()


@pytest.mark.parametrize("seed", range(25))
def test_work_ends_when_a_walk_through_the_hours_says(seed):
    rng = random.Random(seed)
    first, length = rng.randrange(24), rng.randint(2, 9)
    days = rng.sample(range(7), rng.randint(1, 5))
    leave, holiday = rng.randrange(12), rng.randrange(12)
    work = rng.randint(1, 90)

    def date(day):
        return (MONDAY + 24 * day * HOUR).date()

    ends = [
        MONDAY + (24 * day + first + hour + 1) * HOUR
        for day in range(500)
        if day % 7 in days and day not in (leave, leave + 1, holiday)
        for hour in range(length)
    ]
    crew = (
        f"Name,Hours,Days,Away / Ann,{first:02}:00-{(first + length) % 24:02}:00,"
        f"{';'.join(DAYS[day] for day in days)},{date(leave)}..{date(leave + 1)} / Bob,,,"
    )
    shift = None if first < 8 else "08:00-16:00"
    assert done(crew, work, shift=shift, holidays=[date(holiday)]) == ends[work - 1]


@pytest.mark.parametrize(
    "crew",
    [
        "Name,Hours,Days / Ann,08:00-12:00,mon;wed",
        "Name,Shift start,Shift end,Days off / Ann,08:00,12:00 PM,Tue;Thu-Fri",
        "Name,Mon,Tue,Wed / Ann,08:00-12:00,off,08:00-12:00",
        "Name,Hours,Monday,Tuesday,Wednesday / Ann,08:00-12:00,x,,x",
        "Name,Hours,Leave from,Leave to / Ann,08:00-12:00,2027-01-05,2027-01-05",
    ],
)
def test_a_roster_says_the_same_as_hours_and_days(crew):
    assert done(crew, 6) == datetime.datetime(2027, 1, 6, 10)


def test_a_column_for_saturday_adds_to_the_usual_week():
    assert done("Name,Saturday / Ann,08:00-12:00", 43) == datetime.datetime(2027, 1, 9, 11)


def test_without_a_shift_the_shop_works_when_anyone_does():
    crew = "Name,Hours / Ann,06:00-14:00 / Bob,14:00-22:00"
    assert "working 06:00-22:00" in read("Order,Hours / A,1", crew, shift=None).reading


def test_a_worker_who_is_not_available_gets_nothing():
    problem = read("Order,Hours / A,1", "Name,Available / Ann,Yes / Bob,No")
    assert (problem.machine_names, "left out 1 who" in problem.reading) == (("Ann",), True)


@pytest.mark.parametrize(
    ("crew", "options", "message"),
    [
        ("Name,Hours / Ann,08:00-12:00", {"start": None}, "--start"),
        ("Name,Mon / Ann,4", {}, "say which they are"),
        ("Name,Mon / Ann,off", {}, "'Ann' works on no day"),
        ("Name,Away / Ann,2027-01-08..2027-01-05", {}, "ends before it starts"),
        ("Name,Days / Ann,mon / Bob,soon", {}, "line 3.*'soon'"),
    ],
)
def test_hours_that_cannot_be_planned_are_refused(crew, options, message):
    with pytest.raises(sk.InputError, match=message):
        read("Order,Hours / A,1", crew, **options)
