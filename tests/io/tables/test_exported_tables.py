"""Tables as project tools, clusters, textbooks and time sheets write them."""

import io
import math

import pytest
import xlsxwriter

import schedkit as sk

WEEK = {"start": "2027-01-04", "shift": "08:00-16:00"}
ORDERS = {"id": ["a", "b"], "hours": [1, 2], "family": ["chair", "table"]}


def table(text):
    """An open file in which " / " stood for a line's end."""
    return io.StringIO(text.replace(" / ", "\n") + "\n")


@pytest.mark.parametrize(
    ("text", "durations", "edges"),
    [
        (
            "ID,Name,Duration,Work,Predecessors / 1,Dig,3 days?,24 hrs, / 2,Pour,1 day,8 hrs,1",
            [3, 1],
            1,
        ),
        ("Nr.;Vorgangsname;Dauer;Vorgänger / 1;Graben;3 Tage; / 2;Gießen;1 Tag;1", [3, 1], 1),
        ("N°;Nom;Durée;Prédécesseurs / 1;Creuser;3 jours; / 2;Couler;1 jour;1", [3, 1], 1),
        ("Id;Nombre;Duración;Predecesoras / 1;Cavar;3 días; / 2;Verter;1 día;1", [3, 1], 1),
        ("Aufgabe;Stunden;Tag / a;2;1 / b;3;2", [2, 3], 0),
        ("test,mean (s),score (std) / a,2,0.1 / b,3,0.2", [2, 3], 0),
        ("Activity,Preceding activity,Days / A,None,2 / B,A,3 / C,A and B,1", [2, 3, 1], 3),
        ("Activity,Duration,ES,Predecessors / 1,2,0, / 2,1,3,1 / 3,1,1,2", [2, 1, 1], 2),
        (
            "User,Task,Description,Duration / Ann,,Design,01:30:00 / Ann,,Build,00:30:00",
            [5400, 1800],
            0,
        ),
        (
            "JobID|Elapsed|Timelimit / 101|00:10:00|01:00:00 / 102|1-00:00:00|UNLIMITED",
            [600, 86_400],
            0,
        ),
        ("id,  duration,  pred / a,   3, / b,   4,  a", [3, 4], 1),
        ("package,seconds / core,5 / core.io,4 / core.net,3", [5, 4, 3], 0),
        ("Date,Time,Task,Duration / 2027-01-04,08:00:00,a,3 / 2027-01-04,09:00:00,b,4", [3, 4], 0),
        ("id,duration,kind / a,3,std / b,4,tag", [3, 4], 0),
        ("rows,seconds / 0-100,3 / 100-200,4", [3, 4], 0),
        ("task,hours,range / a,3,1-2 / b,4,1-3 / c,5,2-4", [3, 4, 5], 0),
        ("task,hours / LOAD,7 / dig,3 / pour,4 / SAVE,2 / x,5", [7, 3, 4, 2, 5], 0),
        ("task,hours / Phase 1,7 / Phase 2,3 / Phase 3,4", [7, 3, 4], 0),
        ("task,hours,scope / a,7,all / b,3,some / c,4,some", [7, 3, 4], 0),
        ("task,hours / long,7 /    a,3 /    b,4", [7, 3, 4], 0),
        ("task,hours,helpers / a,3, / b,4,1 / c,2,1 / d,2,", [3, 4, 2, 2], 0),
    ],
)
def test_an_export_is_read(text, durations, edges):
    problem = sk.read(table(text), 2)
    assert (problem.times.tolist(), len(problem.edges)) == (durations, edges)


def test_german_orders_read_as_english_ones_do():
    rows = " / 1;Stuhl;10;1,5;5;15.01.2027 / 2;Tisch;2;30;10;06.01.2027"
    german = "Auftrag;Produkt;Menge;Zeit pro Stück (min);Rüstzeit (min);Liefertermin"
    english = "Order;Product;Qty;Time per unit (min);Setup (min);Due date"
    ours, theirs = (sk.read(table(header + rows), 2, **WEEK) for header in (english, german))
    assert [theirs.task(0), theirs.task(1)] == [ours.task(0), ours.task(1)]
    assert (theirs.task(0).quantity, theirs.task(0).due) == (10, 80 * 60)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "Task Name\tDuration / Build\t5 days /    Dig\t3 days /    Pour\t4 days",
            "'Build' sums up",
        ),
        ("JobID|Elapsed / 7|0:10:00 / 7.batch|0:10:00 / 7.extern|0:10:00", "'7' sums up"),
        ("Order,Product,Hours / 1,x,3 / 2,x,6 / ,x Total,9 / 3,y,1", "line 4: 'x Total' sums up"),
        ("Product,Hours / A,3 / B,6 / C,2 / ,11", "line 5: this row sums up"),
        ("Task,Hours / GROUND,7 / dig,3 / pour,4 / WALLS,5 / frame,5", "'GROUND' sums up"),
        ("Task,Hours / Phase 1,7 / dig,3 / pour,4", "'Phase 1' sums up"),
        ("Activity,Duration / 1-2,4 / 1-3,5 / 2-4,3 / 3-4,2", "'Activity' names arcs"),
        ("Task Name,Duration,Predecessors / Dig,3d, / Pour,4d,1", "links are row numbers"),
        ("Task,Days,Vorg / Dig,3, / Pour,4,1 / Cure,1,2 / Frame,2,2;3", "'Vorg'.*earlier rows"),
        ("id,duration,vor / 1,3,2 / 2,4, / 3,5,2", "'vor' lists other rows"),
        ("Auftrag;Menge;Dauer / A;12;2,5 / B;8;3", "one unit of 'Menge'"),
        ("Order,Hours,Available / a,2,120 / b,3,40", "'Available' could have the role release"),
        ("task,hours,due / a,3,ASAP / b,4,next week", "'ASAP', 'next week' in place"),
        ("Task,Hours / Design,3 / Design,4", 'repeats the id.*--ignore "Task"'),
    ],
)
def test_an_export_that_would_be_misread_is_refused(text, message):
    with pytest.raises(sk.InputError, match=f"(?s){message}"):
        sk.read(table(text), 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Worker,chair,table / Ann,2,1 / Bob,3,", "'chair' and 'table' are families"),
        ("Machine,Count,Speed / lathe,3,1 / mill,2,2", "'Count' may say how many machines"),
        ("Name,Sped / Ann,1.2 / Bob,1", "crew.speed=Sped"),
    ],
)
def test_a_crew_that_would_be_misread_is_refused(text, message):
    with pytest.raises(sk.InputError, match=f"(?s){message}"):
        sk.read(ORDERS, table(text))


def test_a_crew_in_german_with_other_columns():
    text = "Mitarbeiter;Geschwindigkeit;Schicht;Größe (m) / Ann;1,2;1;1,7 / Bob;1;2;1,8"
    others = ["crew.Schicht", "crew.Größe (m)"]
    assert [m.speed for m in sk.read(ORDERS, table(text), ignore=others).crew] == [1.2, 1]


def log(header, row, units=range(1, 9)):
    """A log of an exact 80% curve, whose `row` is a template of the unit n and its time t."""
    rows = [row.format(n=n, t=100 * n ** math.log2(0.8)) for n in units]
    return table(" / ".join([header, *rows]))


def test_a_time_of_day_beside_the_date_orders_a_log():
    shuffled = log("Date,Time,Duration", "2027-01-04,1{n}:00,{t}", [3, 1, 2, 8, 5, 4, 7, 6])
    assert sk.fit(shuffled).best.spec == "power:rate=0.8"


@pytest.mark.parametrize(
    ("header", "row", "message"),
    [
        ("Unit,Cumulative hours", "{n},{t}", "'Cumulative hours' is cumulative"),
        ("run,seconds", "88000{n},{t}", "may hold ids.*--ignore"),
    ],
)
def test_a_log_that_would_be_misread_is_refused(header, row, message):
    with pytest.raises(sk.InputError, match=f"(?s){message}"):
        sk.fit(log(header, row))


def workbook(change):
    """Three jobs in a workbook that another library wrote than the other tests use."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        book.add_chartsheet().set_chart(chart := book.add_chart({"type": "bar"}))
        chart.add_series({"values": "=Jobs!$B$2:$B$4"})
        sheet = book.add_worksheet("Jobs")
        for at, row in enumerate([["id", "time", "after"], ["a", 3], ["b", 4], ["c", 5]]):
            sheet.write_row(at, 0, row)
        change(sheet)
    return io.BytesIO(content.getvalue())


def add_totals(sheet):
    columns = [{"header": "id", "total_string": "Yhteensä"}]
    columns += [{"header": "time", "total_function": "sum", "total_value": 12}]
    sheet.add_table("A1:B5", {"total_row": True, "columns": columns})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (add_totals, "row 5.*sums up other rows"),
        (lambda sheet: sheet.write_formula("B2", "=SUM(B3:B4)", None, 9), "row 2.*sums up"),
        (lambda sheet: sheet.write_formula("C3", "=#REF!", None, "#REF!"), "row 3.*'#REF!'"),
        (lambda sheet: sheet.set_row(2, None, None, {"hidden": True}), "row 3 is hidden"),
        (lambda sheet: sheet.write("XFD1048576", 1), "cells"),
    ],
)
def test_a_workbook_that_would_be_misread_is_refused(change, message):
    with pytest.raises(sk.InputError, match=f"(?s){message}"):
        sk.read(workbook(change), 2)


def test_a_sum_of_another_column_is_a_duration():
    book = workbook(lambda sheet: sheet.write_formula("B2", "=SUM(E2:E3)", None, 9))
    assert sk.read(book, 2).times.tolist() == [9, 4, 5]
