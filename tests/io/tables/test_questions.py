"""What a shop's tables are asked about, what they are not, and what the answers give."""

import io
import math
import pickle
import zipfile

import numpy as np
import pytest

import schedkit as sk
from shops import answered, book, hours, questions, read, table

ORDERS = "Order,Product,Hours / A,chair,2 / B,table,3"


def beside_orders(title, cells):
    first, second = cells.split("|")
    return f"Order,Product,Hours,{title} / A,chair,2,{first} / B,table,3,{second}"


@pytest.mark.parametrize(
    ("title", "cells"),
    [
        ("Unit price", "12.5|40"),
        ("Sale", "$12|$40"),
        ("Customer phone", "555 0100|555 0101"),
        ("Order date", "2026-12-01|2026-12-02"),
        ("Timber", "oak|walnut"),
        ("People needed", "1|1"),
        ("Status", "Open|Confirmed"),
        ("Anything", "|"),
    ],
)
def test_a_harmless_column_asks_nothing(title, cells):
    assert hours(read(beside_orders(title, cells))) == 5


@pytest.mark.parametrize(
    ("title", "cells"),
    [
        ("Zorp", "4|7"),
        ("Zorp", "2027-01-05|2027-01-06"),
        ("Zorp", "yes|no"),
        ("Zorp", "x|"),
        ("Zorp", "KW 2|KW 3"),
        ("Zorp", "Ann|"),
        ("Zorp", "needs B|nothing"),
        ("Notes", "cancelled|fragile"),
        ("Customer date", "2027-01-05|2027-01-06"),
        ("Due week", "1|2"),
        ("Weight", "120|45.5"),
        ("People needed", "1|2"),
        ("Priority", "High|Low"),
        ("Assigned to", "Zed|Yan"),
    ],
)
def test_any_other_column_of_the_orders_is_a_question(title, cells):
    (question,) = questions(beside_orders(title, cells))
    assert question.cells == {title: [cell for cell in cells.split("|") if cell]}
    (note,) = [one for one in question.answers if one.options == {"columns": {"note": [title]}}]
    problem = read(beside_orders(title, cells), **note.options)
    assert (hours(problem), problem.cells[title]) == (5, cells.split("|"))


def test_a_plain_job_list_is_asked_nothing():
    assert len(sk.read(table(beside_orders("Zorp", "4|7")), 2)) == 2


@pytest.mark.parametrize(
    ("title", "cells"),
    [
        ("Setup time", "5|10"),
        ("Available hours", "40|16"),
        ("FTE", "1|0.4"),
        ("Available", "1|0"),
        ("Notes", "off until May|"),
        ("Role", "chair|table"),
        ("Speed", "100|50"),
    ],
)
def test_such_a_column_of_the_crew_is_a_question(title, cells):
    first, second = cells.split("|")
    (question,) = questions(ORDERS, f"Name,{title} / Ann,{first} / Bob,{second}")
    assert list(question.cells) == [title]


def test_a_crews_harmless_columns_ask_nothing():
    crew = "Name,Role,Phone,Hourly rate,Experience (years) / Ann,Joiner,0771,22,12"
    assert read(ORDERS, crew).crew == (sk.Machine("Ann"),)


def test_a_known_title_of_the_crews_is_no_skill():
    orders = "Order,Product,Hours,Material / A,chair,2,Available"
    (question,) = questions(orders, "Name,Available / Ann,1 / Bob,0")
    assert list(question.cells) == ["Available"]


def test_words_that_both_tables_have_are_a_question():
    tables = "Order,Hours,Site / A,2,north / B,3,south", "Name,Team / Ann,north / Bob,south"
    problem = answered(*tables, choices=[1])
    assert problem.duration_table.tolist() == [[2, math.inf], [math.inf, 3]]


def test_all_questions_come_at_once_and_one_round_settles_them():
    orders = book(
        Orders="Order,Qty,Expected Duration,Due,Fit date / A,5,150,ASAP,2027-01-05 / "
        "B,4,360,05/01/2027,2027-01-06",
        Leave="Who,When / Ann,Monday",
    )
    crew = "Name,Speed,Zorp / Ann,100,a / Bob,50,b"
    asked = questions(orders, crew)
    titles = {title for question in asked for title in question.cells}
    assert titles == {"Fit date", "Leave", "Expected Duration", "Qty", "Due", "Speed", "Zorp"}
    problem = answered(orders, crew, choices=[0] * len(asked))
    assert hours(problem) == 8.5
    assert (problem.dues.tolist(), problem.speeds.tolist()) == ([0, 16 * 60], [1, 0.5])
    assert pickle.loads(pickle.dumps(sk.QuestionError(*asked))).questions == asked


def test_naming_the_quantity_does_not_multiply_the_time():
    orders = "Order,Samples,Hours / A,5,2 / B,4,3"
    (question,) = questions(orders, columns={"quantity": "Samples"})
    for answer, total in zip(question.answers, [5, 22], strict=True):
        assert f"makes {total} h in all" in answer.meaning
        assert hours(read(orders, **answer.options)) == total


@pytest.mark.parametrize(
    ("text", "total"),
    [
        ("Order,Qty,SMV / A,50,3 / B,10,9", 4),
        ("Order,Images,Seconds per image / A,500,18 / B,100,54", 4),
        ("Order,Qty,Pcs/hour / A,150,60 / B,30,20", 4),
        ("Order,Source words,Words/hr / A,1000,400 / B,600,400", 4),
        ("Order,Qty,Min/pc,Total hours / A,5,30,2.5 / B,1,90,1.5", 4),
        ("Order,Start,End / A,08:00,10:30 / B,23:00,00:30", 4),
        ("Order,Start,End / A,2027-01-04 15:00,2027-01-05 09:00", 2),
        ("Task,Begin date,End date / A,2027-01-08,2027-01-11", 16),
        ("Order,Time / A,18:30 min / B,41:30 min", 1),
        ("Order,Time / A,04:30 h", 4.5),
        ("Order,Hours / A,2 / B,3 / Total,5", 5),
    ],
)
def test_the_work_is_read_unasked(text, total):
    assert hours(read(text)) == total


def test_units_are_stated_by_title():
    assert hours(read("Order,Time / A,1:30", units={"time": "h:mm"})) == 1.5
    with pytest.raises(sk.InputError, match="'furlong' is no unit"):
        read("Order,Time / A,3", units={"Time": "furlong"})


@pytest.mark.parametrize("column", ["Efficiency,100,50", "Efficiency %,1,0.5", "Speed,100%,50%"])
def test_percentages_are_shares(column):
    title, first, second = column.split(",")
    assert read(ORDERS, f"Name,{title} / Ann,{first} / Bob,{second}").speeds.tolist() == [1, 0.5]


def test_an_order_and_its_line_name_a_task():
    assert list(read("Order,Line,Hours / A,1,2 / A,2,3 / B,1,4").ids) == ["A-1", "A-2", "B-1"]


def test_a_list_of_machines_restricts_a_task():
    rows = " / ".join(f'{job},4,"M1,M3"' for job in "xyz")
    problem = read(f"Job,Hours,Compatible machines / {rows}", "Name / M1 / M2 / M3")
    assert sk.solve(problem, "lpt").makespan == 8


def test_product_types_restrict_the_crew():
    orders = "Order,Product type,Hours / A,chair,2"
    problem = read(orders, "Name,Product types / Ann,table / Bob,chair")
    assert problem.duration_table.tolist() == [[math.inf, 2]]


def test_a_window_is_a_release_and_a_due_date():
    problem = read("Job,Hours,Min start time,Max end time / A,2,2027-01-05,2027-01-06")
    assert (problem.releases.tolist(), problem.dues.tolist()) == ([8], [24])


def test_a_matrix_of_times_says_that_it_is_no_flow_shop():
    assert "takes one of the machines" in sk.read(table("job,M1,M2 / a,3,4")).reading


def test_jobs_across_the_columns_are_named():
    with pytest.raises(sk.InputError, match="across the columns"):
        sk.read(table("Job,A,B,C / Hours,3,4,5"), 2)


def test_sheets_of_one_kind_are_joined_or_chosen():
    months = book(Jan="Order,Hours / A,2", Feb="Order,Hours / B,3")
    assert [hours(answered(months, choices=[choice])) for choice in range(3)] == [5, 2, 3]


def ods(row_attributes=""):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(
        f"<table:table-row {row_attributes}>{''.join(map(cell.format, row))}</table:table-row>"
        for row in (["Job", "Hours"], ["a", "3"], ["b", "4"])
    )
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Jobs">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return content.getvalue()


def test_an_ods_workbook_is_read_unless_it_hides_something():
    assert hours(read(ods())) == 7
    with pytest.raises(sk.InputError, match="hidden rows or columns"):
        read(ods('table:visibility="collapse"'))


def test_a_log_is_asked_only_about_a_column_that_explains_its_times():
    rng = np.random.default_rng(0)
    units = np.arange(1, 61)
    sizes = rng.integers(1, 9, 60)
    log = {"hours": sizes * units**-0.2 * rng.lognormal(0, 0.05, 60), "Zorp": sizes}
    log |= {"Bench": rng.choice(["left", "right"], 60), "Pay": 20 * log["hours"]}
    with pytest.raises(sk.QuestionError) as asked:
        sk.fit(log)
    assert [list(question.cells) for question in asked.value.questions] == [["Zorp"]]
