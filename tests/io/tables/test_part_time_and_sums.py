"""Questions whose answers change the rows or the hours: sums of rows, and part-time work."""

import numpy as np
import pytest

import schedkit as sk
from shops import answered, book, hours, questions, read


def working_hours(machine):
    """Which of the first week's 40 hours it works."""
    return [h for h in range(40) if not any(a <= h + 0.5 < b for a, b in machine.breaks)]


@pytest.mark.parametrize(
    "column", ["FTE,1,0.5", "Hours per week,40,20", "Hours a day,8,4", "Availability,100,50"]
)
def test_part_time_work_ends_each_day_or_the_week_early(column):
    title, full, half = column.split(",")
    tables = "Order,Hours / A,1", f"Name,{title} / Ann,{full} / Bob,{half}"
    ann, bob = answered(*tables, choices=[1]).crew
    assert (ann.breaks, ann.speed, bob.speed) == ((), 1, 1)
    assert working_hours(bob) == [hour for hour in range(40) if hour % 8 < 4]
    assert working_hours(answered(*tables, choices=[2]).crew[1]) == list(range(20))


def test_part_time_hours_are_spread_over_a_workers_own_days():
    crew = "Name,Days,Hours per week / Ann,thu-fri,8"
    (ann,) = answered("Order,Hours / A,1", crew, choices=[1]).crew
    assert working_hours(ann) == [24, 25, 26, 27, 32, 33, 34, 35]


def test_more_than_the_usual_week_is_not_offered_as_part_time():
    (question,) = questions("Order,Hours / A,1", "Name,Hours per week / Ann,48")
    assert not any("columns" in answer.options for answer in question.answers)


def crew_of_mornings(count):
    return {"Name": [f"w{at}" for at in range(count)], "Hours": ["08:00-12:00"] * count}


def test_work_beyond_the_hours_that_can_be_laid_out_is_refused():
    with pytest.raises(sk.InputError, match=r"laid out for .* weeks, and the work may take 50,000"):
        read("Order,Hours / A,500000", crew_of_mornings(1))


def test_all_workers_hours_end_at_the_same_time():
    crew = crew_of_mornings(20)
    crew["Hours"][0] = ""
    problem = read({"Order": np.arange(100), "Hours": [400] * 100}, crew)
    assert len({machine.breaks[-1][1] for machine in problem.crew}) == 1


@pytest.mark.parametrize(
    ("text", "left", "taken"),
    [
        ('Task,Hours / Kitchen,5 / "  saw",2 / "  sand",3 / Bath,4 / "  tile",4', 9, 18),
        ("Task,Hours / a,3 / b,4 / Subtotal,7 / c,5", 12, 19),
        ("Task,Hours / a,3 / b,4 / Total,8", 7, 15),
    ],
)
def test_rows_that_sum_up_others_are_left_out_or_taken(text, left, taken):
    assert [hours(answered(text, choices=[choice])) for choice in (0, 1)] == [left, taken]


def test_links_between_the_parts_outlast_their_sum():
    text = "ID,Hours,Outline level,After / 1,7,1, / 2,3,2, / 3,4,2,2"
    problem = read(text, sums="leave", columns={"note": "Outline level"})
    assert (list(problem.ids), len(problem.edges)) == (["2", "3"], 1)


@pytest.mark.parametrize(
    "text",
    [
        "ID,Hours,After / 1,7, / 1.1,3, / 1.2,4, / 2,5,1",
        "ID,Hours,Due / 1,7,2027-01-05 / 1.1,3, / 1.2,4,",
    ],
)
def test_a_sum_that_has_a_link_or_a_date_is_not_left_out(text):
    (question,) = questions(text, sums="leave")
    assert "to their parts" in question.answers[0].meaning


def test_a_quantity_may_name_its_pieces():
    assert hours(read("Order,Qty,Hours each / A,5 pcs,2 / B,1 pc,3")) == 13


def test_sheets_with_the_same_titles_bring_their_questions_along():
    months = book(Jan="Order,Time / A,2", Feb="Order,Time / B,3")
    assert hours(answered(months, choices=[0, 0])) == 5


def test_an_unknown_status_is_settled_with_its_words():
    text = "Order,Hours,Lage / A,2,erledigt / B,3,läuft / C,4,abgeholt"
    assert hours(answered(text, choices=[0, 0, 1])) == 3


def test_an_unknown_output_is_settled_with_its_quantity():
    text = "Order,Loaves,Cadence / A,300,120"
    (question,) = questions(text)
    assert hours(read(text, **question.answers[-2].options)) == 2.5
