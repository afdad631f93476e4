"""Hidden and ignored columns reach no output, and other things that a table must not lose."""

import io
import pickle
import zipfile
from pathlib import Path

import pytest
from workbooks import workbook

import schedkit as sk

ROWS = (
    ["Order", "Time (h)", "Profit", "Customer phone", "Notes"],
    ["A", 2, 918273, "555-0100", "fragile"],
    ["B", 3, 645546, "555-0101", "oak"],
)
PRIVATE = "Profit", "918273", "645546", "phone", "555-01"


def hiding(columns, *rows, width=None):
    options = {"hidden": width is None}
    return workbook(*rows, change=lambda sheet: sheet.set_column(columns, width, None, options))


def content(path):
    if not zipfile.is_zipfile(path):
        return Path(path).read_text()
    with zipfile.ZipFile(path) as archive:
        return "".join(archive.read(name).decode() for name in archive.namelist())


@pytest.mark.parametrize("output", ["plan.xlsx", "plan.csv", "plan.json", "plan.md", "plan.tex"])
def test_no_file_has_a_hidden_or_an_ignored_column(cli, write, output):
    write("orders.xlsx", hiding("C:C", *ROWS))
    done = cli("solve", "orders.xlsx", "-m2", "-dlpt", "--ignore", "Customer phone", "-o", output)
    assert done.status == 0
    assert [word for word in PRIVATE if word in content(output) + done.out + done.err] == []
    assert ("fragile" in content(output)) == output.endswith("xlsx")


@pytest.mark.parametrize("hidden", [None, "take", "leave"])
@pytest.mark.parametrize("width", [None, 0])
def test_the_problem_does_not_hold_them(tmp_path, hidden, width):
    book = io.BytesIO(hiding("C:C", *ROWS, width=width))
    problem = sk.read(book, 2, ignore=["customer phone"], hidden=hidden)
    assert list(problem.cells) == list(problem.task(0).cells) == ["Order", "Time (h)", "Notes"]
    assert "left out  'Notes'; 1 hidden; 1 ignored" in problem.reading
    schedule = sk.solve(problem, "lpt")
    sk.save(problem, tmp_path / "problem.json")
    shown = content(tmp_path / "problem.json") + schedule._repr_html_() + str(pickle.dumps(problem))
    assert [word for word in PRIVATE if word in shown] == []


def test_a_range_of_hidden_columns_beside_a_table_that_starts_further_in():
    book = hiding("D:E", ["Week 1"], *([None, *row] for row in ROWS))
    assert list(sk.read(io.BytesIO(book), 2).cells) == ["Order", "Time (h)", "Notes"]


def test_every_column_of_an_ignored_title_is_left_out():
    problem = sk.read(io.StringIO("id,time,Phone,Phone\na,1,x,y\n"), 1, ignore=["Phone"])
    assert list(problem.cells) == ["id", "time"]


def test_a_hidden_column_gets_a_role_only_if_the_user_says_so():
    def read(**options):
        return sk.read(io.BytesIO(hiding("C:C", ["id", "time", "Due"], ["a", 1, 7])), 1, **options)

    with pytest.raises(sk.InputError, match=r"(?s)'Due' is hidden.*due=Due.*--ignore"):
        read()
    for problem in read(hidden="take"), read(columns={"due": "Due"}, hidden="leave"):
        assert (problem.dues.tolist(), list(problem.cells)) == ([7], ["id", "time"])
    assert not read(hidden="leave").has_due_dates
    assert not read(ignore=["Due"]).has_due_dates


def test_a_hidden_first_column_does_not_become_the_ids_or_the_names():
    book = hiding("A:A", ["Client", "Hours"], ["Acme", 1], ["Bolt", 2])
    with pytest.raises(sk.InputError, match="hidden, and would be the id"):
        sk.read(io.BytesIO(book), 1)
    crew = hiding("A:A", ["Payroll", "Speed"], ["x17", 1], ["x18", 2])
    with pytest.raises(sk.InputError, match="hidden, and would be the name"):
        sk.read({"hours": [1]}, io.BytesIO(crew))


@pytest.mark.parametrize(
    ("text", "line"),
    [("id,time,{}\na,1,x\n", 1), ("id,time,notes\na,1,{}\n", 2), ('id;time;notes\na;1;"{}"\n', 2)],
)
@pytest.mark.parametrize("word", ["xx", "x "])
def test_a_huge_cell_in_the_first_rows_is_named(text, line, word):
    with pytest.raises(sk.InputError, match=rf"line {line}: a cell is longer .* 131,072"):
        sk.read(io.StringIO(text.format(word * 70_000)), 1)


@pytest.mark.parametrize(
    ("times", "grouped", "row"), [([5, 2, 3], [2, 3], 2), ([2, 3, 5], [1, 2], 4)]
)
def test_a_row_that_sums_up_its_group_is_no_task(times, grouped, row):
    def read(times):
        def group(sheet):
            for line in grouped:
                sheet.set_row(line, None, None, {"level": 1})

        rows = zip(["saw", "sand", "oil"], times, strict=True)
        return sk.read(io.BytesIO(workbook(["Order", "Hours"], *rows, change=group)), 1)

    with pytest.raises(sk.InputError, match=f"row {row}: .* sums up the group"):
        read(times)
    assert len(read([4, 4, 4])) == 3


def test_a_sum_that_was_filled_across_is_no_task():
    def total(sheet):
        sheet.write_formula("B4", "=SUM(B2:B3)", None, 30)
        sheet.write_formula("C4", "=SUM(C2:C3)", None, 8)

    rows = ["Task", "Price", "Hours"], ["cut", 10, 3], ["weld", 20, 5], ["Week 1"]
    filled = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(workbook(*rows, change=total))) as old:  # noqa: SIM117
        with zipfile.ZipFile(filled, "w") as new:
            for name in old.namelist():
                xml = old.read(name).replace(b"<f>SUM(C2:C3)</f>", b'<f t="shared" si="0"/>')
                new.writestr(name, xml.replace(b"<f>", b'<f t="shared" ref="B4:C4" si="0">'))
    with pytest.raises(sk.InputError, match=r"row 4.*sums up other rows"):
        sk.read(io.BytesIO(filled.getvalue()), 1)
