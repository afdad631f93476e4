"""Any text gives a valid document, and what cannot be kept is said."""

import shutil
import subprocess
import warnings
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
import pandas as pd
import pytest

import schedkit as sk

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")


def plan_of(*ids):
    return sk.solve(sk.Problem.from_durations([1] * len(ids), machines=1, ids=ids), "lpt")


def plan_with_remark(remark):
    table = {"job": ["a", "b"], "hours": [2, 1], "remark": ["short", remark]}
    return sk.solve(sk.read(table, 1), "lpt")


def last_cell(name):
    return list(openpyxl.load_workbook(name)["Plan"].values)[-1][-1]


def compile_latex(table, preamble=""):
    document = "\\begin{document}\\listoftables\n" + table + r"\end{document}"
    Path("paper.tex").write_text(r"\documentclass{article}" + preamble + document, "utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert result.returncode == 0, result.stdout
    return Path("paper.log").read_text(errors="replace")


@needs_latex
def test_every_character_compiles_and_fits_the_page(write):
    codes = *range(0x3100), *range(0xFB00, 0xFB10), *range(0xFEF0, 0x10010), 0x1F600, 0x10FFFF
    text = "".join(map(chr, codes))
    ids = [f"<{text[at : at + 20]}>" for at in range(0, len(text), 20)]
    log = compile_latex(sk.render(plan_of(*ids), "latex"))
    assert "Overfull" not in log
    assert "Missing character" not in log


@needs_latex
def test_a_caption_with_any_text_compiles_in_the_list_of_tables_too(write):
    comparison = sk.compare("uniform:tasks=4", "lpt", machines=2)
    table = sk.render(comparison, "latex", caption="Wąs, Þór, Жук, 王", names={"lpt": "Nguyễn"})
    compile_latex(table)
    assert "Overfull" not in compile_latex(table)


@needs_latex
def test_a_huge_cell_compiles_and_says_what_is_left_out(write):
    table = sk.render(plan_of("W" * 250_000), "latex")
    compile_latex(table)
    assert "249,500" in table.replace("\\\\", "")


@needs_latex
def test_a_character_that_the_document_sets_up_is_printed_its_way(write):
    preamble = r"\DeclareUnicodeCharacter{738B}{\typeout{set up by the author}}"
    assert "set up by the author" in compile_latex(sk.render(plan_of("王"), "latex"), preamble)


@pytest.mark.parametrize("name", ["Wąs", "Wa\N{COMBINING OGONEK}s"])
def test_a_latin_letter_stays_a_letter_in_latex(name):
    table = sk.render(plan_of(name, "Müller"), "latex")
    assert r"W{\fontencoding{T1}\selectfont\k{a}}s" in table
    assert "Müller" in table


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize("odd", ["\uffff", "\ufffe", "\x0b\x00", "\U0010ffff\ufdd0", "--> ]]>&"])
def test_charts_and_workbooks_are_well_formed(write, odd):
    table = {"job": [f"a{odd}a", f"<r>{odd}</r>"], "hours": [2, 1], "family": [f"f{odd}f", "g"]}
    plan = sk.solve(sk.read(table, [sk.Machine(name=f"m{odd}m")]), "lpt")
    for chart in sk.plot_gantt(plan), sk.plot_graph(plan.problem):
        sk.save_chart(chart, "chart.svg")
        assert ElementTree.parse("chart.svg").getroot().tag.endswith("svg")
    sk.save_schedule(plan, "plan.xlsx")
    with zipfile.ZipFile("plan.xlsx") as book:
        for part in book.namelist():
            ElementTree.fromstring(book.read(part))


@pytest.mark.parametrize(
    "remark",
    ["x" * 32_768, "<r>" + "x" * 40_000, "x" + "😀" * 20_000],
    ids=["letters", "markup", "emoji"],
)
def test_a_cell_that_is_cut_is_named(write, remark):
    with pytest.warns(sk.SchedkitWarning, match="32,767 characters.*row 3 of 'remark'"):
        sk.save_schedule(plan_with_remark(remark), "plan.xlsx")
    cell = last_cell("plan.xlsx")
    assert cell == remark[: len(cell) - 1] + "…"
    assert len(cell.encode("utf-16-le")) // 2 in (32_766, 32_767)


@pytest.mark.parametrize("remark", ["_x0041_", "<r>_x0041_", "_x005F_x0041_", "a\n <b> &amp;"])
def test_text_that_looks_like_a_workbooks_own_escapes_comes_back(write, remark):
    sk.save_schedule(plan_with_remark(remark), "plan.xlsx")
    assert pd.read_excel("plan.xlsx", engine="calamine")["remark"].tolist() == ["short", remark]


def test_the_longest_cell_is_whole(write):
    with warnings.catch_warnings(action="error"):
        sk.save_schedule(plan_with_remark("x" * 32_767), "plan.xlsx")
    assert last_cell("plan.xlsx") == "x" * 32_767


def test_the_command_line_names_a_cell_that_is_cut(cli, write):
    jobs = write("jobs.csv", f"job,hours,remark\na,2,short\nb,1,{'x' * 40_000}\n")
    result = cli("solve", jobs, "-m", 1, "-d", "lpt", "-o", "plan.xlsx")
    assert result.status == 0
    assert "warning: a workbook's cell holds 32,767 characters" in result.err


@pytest.mark.parametrize("others", [{}, {"Task": ["a", "b"]}])
def test_a_column_of_the_users_does_not_replace_one_of_the_plan(write, others):
    table = {"id": ["a", "b"], "hours": [1, 2], "Planned task": ["old", "older"]} | others
    problem = sk.read(table, 1, columns={"id": "id"})
    sk.save_schedule(sk.solve(problem, "lpt"), "plan.xlsx")
    header, *rows = openpyxl.load_workbook("plan.xlsx")["Plan"].values
    columns = dict(zip(header, zip(*rows, strict=True), strict=True))
    assert columns["Planned task"] == ("b", "a")
    assert columns["Input: Planned task"] == ("older", "old")
    assert sk.solve(problem, "plan:file=plan.xlsx").starts.tolist() == [0, 2]
