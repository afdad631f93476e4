"""Steps, products, skills, and work that is done already."""

import math

import pytest

import schedkit as sk
from shops import answered, book, hours, questions, read, table

NEVER = math.inf
PRODUCTS = (
    "Product,Step,Operation,Time per unit (min),Set-up (min) / "
    "chair,20,sand,30, / chair,10,cut,60,15 / shelf,10,cut,90,"
)


def links(problem):
    return sorted((problem.ids[a], problem.ids[b]) for a, b, _ in problem.edges)


def test_steps_follow_each_other_by_number_and_the_last_is_due():
    problem = read(
        "Job,Step,Hours,Due / J,30,1,2027-01-05 / K,10,2,2027-01-04 / J,10,3,2027-01-05 / J,20,4,"
    )
    assert links(problem) == [("J-10", "J-20"), ("J-20", "J-30")]
    assert problem.dues.tolist() == [16, 8, NEVER, NEVER]
    assert list(problem.orders) == ["J", "K", "J", "J"]


def test_each_line_of_an_order_has_its_own_steps():
    problem = read("Order,Product,Step,Hours / A,x,1,1 / A,x,2,1 / A,y,1,1 / A,y,2,1")
    assert links(problem) == [("A-x-1", "A-x-2"), ("A-y-1", "A-y-2")]


def test_rows_of_one_order_without_numbers_are_a_question():
    orders = "Job,Operation,Hours / J,cut,1 / J,sand,2"
    assert links(answered(orders, choices=[0])) == [("J-cut", "J-sand")]
    assert answered(orders, choices=[1]).edges == []


@pytest.mark.parametrize(
    "crew",
    [
        "Name,Skills / Ann,cut / Bob,sand;shelf",
        "Name,Cut,Sand,Shelf / Ann,x,, / Bob,no,yes,yes",
    ],
)
def test_orders_take_their_products_steps_and_go_to_workers_with_the_skill(crew):
    orders = "Order,Product,Qty,Due / A,Chair,2,2027-01-04 / B,shelf,1,"
    problem = read(orders, crew, products=table(PRODUCTS))
    assert list(problem.ids) == ["A-20", "A-10", "B"]
    assert problem.duration_table.tolist() == [[NEVER, 60], [120, NEVER], [90, 90]]
    assert (links(problem), problem.setups.tolist()) == ([("A-10", "A-20")], [0, 15, 0])
    assert problem.dues.tolist() == [480, NEVER, NEVER]


def test_only_an_order_without_a_time_takes_the_products():
    orders = "Order,Product,Qty,Total hours,After / A,shelf,2,5, / B,chair,2,,A / C,shelf,2,,B"
    problem = read(book(Orders=orders, Products=PRODUCTS))
    assert problem.durations.tolist() == [5, 1, 2, 3]
    assert links(problem) == [("A", "B-10"), ("B-10", "B-20"), ("B-20", "C")]


def test_an_order_whose_product_has_no_time_is_refused():
    with pytest.raises(sk.InputError, match=r"line 2 has no time.*'bed'"):
        read("Order,Product,Qty / A,bed,2", products=table(PRODUCTS))


def test_fitted_times_replace_the_orders_own_and_a_new_product_is_open_to_all():
    fitted = book(
        Crew="Name,Skills / Ann,chair / Bob,table",
        Products="Product,Time per unit (h) / chair,2 / table,5",
        Learning="Transfer / 0",
    )
    problem = read("Order,Product,Qty,Time per unit (h) / A,chair,3,1 / B,bed,1,4", fitted)
    assert problem.duration_table.tolist() == [[6, NEVER], [4, 4]]
    assert "fitted times for 1 of 2 rows; the orders' own times for 'bed'" in problem.reading


@pytest.mark.parametrize(
    ("title", "cells", "left"),
    [
        ("Status", "Shipped|open|", 16),
        ("Qty done", "4|1|", 14),
        ("Remaining", "0|3|", 14),
        ("Remaining (min)", "0|90|", 9.5),
        ("% Complete", "100|25|0", 14),
        ("% Complete", "100|1|0", 15.92),
        ("Done", "4|1|0", 14),
        ("Done", "x||", 16),
        ("Completed on", "2026-12-30||", 16),
    ],
)
def test_what_is_finished_is_left_out_and_counted(title, cells, left):
    rows = [f"{name},4,2,{cell}" for name, cell in zip("ABC", cells.split("|"), strict=True)]
    problem = read(" / ".join([f"Order,Qty,Hours each,{title}", *rows]))
    assert (list(problem.ids), hours(problem)) == (["B", "C"], left)
    assert "left out 1 finished row" in problem.reading


def test_a_one_beside_a_quantity_is_a_unit_or_a_mark():
    orders = "Order,Qty,Hours each,Done / A,4,2,1 / B,4,2,0"
    assert [hours(answered(orders, choices=[choice])) for choice in (0, 1)] == [8, 14]


def test_an_unknown_status_is_a_question():
    orders = "Order,Hours,Status / A,1,Fixed / B,2,In progress / C,4,open"
    assert len(questions(orders)) == 2
    assert hours(answered(orders, choices=[1, 0])) == 6


def test_what_waited_for_a_cancelled_task_waits_for_its_predecessors():
    problem = read("Task,Hours,After,Status / a,1,, / b,1,a,cancelled / c,1,b,")
    assert links(problem) == [("a", "c")]


def test_the_template_plans_as_it_is_and_is_never_overwritten(cli):
    assert cli("template", "shop.xlsx", "--start", "2027-01-04").status == 0
    problem = sk.read("shop.xlsx", start="2027-01-04")
    assert (len(problem), len(problem.edges), problem.machines) == (10, 6, 3)
    assert sk.solve(problem, "edd").value == 0
    assert cli("template", "shop.xlsx").status == 2


def test_a_matrix_may_have_the_skill_of_a_finished_step():
    orders = "Order,Step,Operation,Hours,Status / A,1,Cut,5,done / A,2,Sew,6,open"
    problem = read(orders, "Name,Cut,Sew / Ann,x, / Bob,,x")
    assert problem.duration_table.tolist() == [[float("inf"), 6]]
