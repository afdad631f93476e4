"""Tables and charts for a paper, and what a notebook shows."""

import csv
import io
import re
import shutil
import subprocess
from pathlib import Path

import nbclient
import nbformat
import pytest

import schedkit as sk
from schedkit.report.latex import to_latex
from schedkit.report.result_charts import alike_spans, plot_factor, plot_ranks
from schedkit.report.table import Column, Table, columns_from_rows


@pytest.fixture(scope="module")
def sweep():
    spec = "layered:tasks={8,12},ccr={0.1,1,10},heterogeneity=1"
    return sk.compare(spec, ["heft", "cpop", "peft"], machines=[2, 3], runs=6, by=["tasks", "ccr"])


def test_a_journal_table_has_a_row_for_each_level_and_its_best_in_bold(sweep):
    for measure, choose in ("slr", min), ("speedup", max):
        text = sk.render(sweep, "markdown", measure=measure, names={"heft": "HEFT", "ccr": "CCR"})
        header, _, *rows = [
            line[2:-2].split(" | ") for line in text.splitlines() if line[:1] == "|"
        ]
        assert header == ["tasks", "CCR", "HEFT", "cpop", "peft"]
        assert [row[:2] for row in rows] == [
            [n, c] for n in ("8", "12") for c in ("0.1", "1", "10")
        ]
        records = csv.DictReader(io.StringIO(sk.render(sweep, "csv", measure=measure)))
        for at, (row, record) in enumerate(zip(rows, records, strict=True)):
            means = [getattr(one, measure) for one in sweep.summary[3 * at : 3 * at + 3]]
            assert [float(record[name]) for name in ("heft", "cpop", "peft")] == means
            assert [float(cell.strip("*")) for cell in row[2:]] == pytest.approx(means, abs=1e-3)
            best = row[2 + means.index(choose(means))].strip("*")
            assert ["**" in cell for cell in row[2:]] == [c.strip("*") == best for c in row[2:]]


def test_a_mean_over_fewer_problems_is_never_the_best():
    class Choosy(sk.LPT):
        def declines(self, problem):
            return "too long" if len(problem) > 2 else None

    comparison = sk.compare("uniform:tasks={2,9}", ["lpt", Choosy()], machines=1, by="machines")
    assert re.search(
        r"\| \*\*[\d.]+\*\* \| \([\d.]+\) \|", sk.render(comparison, "markdown", measure="value")
    )


@pytest.mark.parametrize(
    "words",
    [
        *("--measure slr,nonsense", "--measure slr --show pairs", "--label a}b", "--name heft"),
        *("--bare", "--width 8.8 -o t.tex", "--time-limit 2*jobs", "--noise much"),
    ],
)
def test_a_bad_layout_is_refused_before_any_run(cli, write, words):
    assert cli("compare", *words.split(), "--results", "r").status == 2
    assert not Path("r").exists()


def compiled(tables, options=""):
    """The log of pdflatex, on an article that loads no package."""
    body = "\n".join(f"Some text.\n\n{table}\\clearpage" for table in tables)
    Path("paper.tex").write_text(
        f"\\documentclass[{options}]{{article}}\\begin{{document}}\n{body}\n\\end{{document}}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert result.returncode == 0, result.stdout
    return result.stdout


def awkward_tables(sweep):
    shows = "settings", "summary", "pairs", "rankings"
    tables = [sk.render(sweep, "latex", show=show) for show in shows]
    tables.append(sk.render(sweep, "latex", measure="delta", caption="50% & more", label="tab:a"))
    rules = ["edd", "atc:lookahead={0.125,0.25,0.5,1,2,3,4,5,6,7,8,9}"]
    curves = ["none", "power:rate=0.8,floor=0.25,theory=cumavg"]
    spec = "lognormal:tasks=6,mu={3,12},due=0.5,weight=10,families=2,setup=0.5"
    many = sk.compare(
        spec, rules, machines=2, curve=curves, learning=["none", "half_life=40"], runs=2
    )
    tables += [
        sk.render(many, "latex", **one)
        for one in ({"measure": "value"}, {"show": "settings"}, {"show": "pairs"})
    ]
    tables.append(sk.render(sk.solve(sk.read("uniform:tasks=1200", 3), "lpt"), "latex"))
    nasty = r"""\input{x} $a_b^c$ #1 ~50% [x] <&> "q" --flag `!` * """
    wide = "W" * 90
    columns = columns_from_rows([wide, nasty, "δ", nasty], [[nasty, wide, "-1.5", "9" * 70]] * 9)
    return [
        *tables,
        to_latex(Table(nasty + wide, columns, 2, [nasty + wide], highlighted=range(9))),
    ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("options", ["10pt", "12pt,a4paper"])
def test_every_table_compiles_and_fits_its_page(sweep, write, options):
    log = compiled(awkward_tables(sweep), options)
    assert re.findall(r"Overfull.*|Float too large.*", log) == []
    labels = Path("paper.aux").read_text()
    assert r"\newlabel{tab:a}{{5}" in labels  # The parts of a long table share its number.


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_a_table_fits_the_width_that_it_is_given(write):
    header = ["name", *(f"rule {number}" for number in range(8))]
    table = Table("t", columns_from_rows(header, [["layered", *["123.45"] * 8]]))
    wide = to_latex(table)
    assert "Overfull" not in compiled([wide], "twocolumn")
    assert "Overfull" in compiled([wide.replace("table*", "table")], "twocolumn")
    assert "table*" not in to_latex(table, width=225)
    assert "Overfull" not in compiled([to_latex(table, width=225)], "twocolumn")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_a_bare_table_goes_into_the_authors_own_float(sweep, write):
    bare = sk.render(sweep, "latex", measure=["slr", "arpd"], width=225, bare=True)
    assert not re.search(r"caption|begin{table|better|Seeds", bare)
    assert "Overfull" not in compiled([rf"\begin{{table}}{bare}\end{{table}}"], "twocolumn")


def test_an_authors_latex_passes_through_while_a_files_name_stays_text(cli, write):
    files = [write(name, "1\n2\n3\n") for name in ("$k=1$", "b_1")]
    words = "compare", *files, "-m", 2, "-d", "lpt", "-d", "spt", "--measure", "delta"
    words += "--name", r"spt=$k=1$", "--name", r"lpt=\textsc{Lpt} 5\%", "--caption", r"On $C_\max$"
    text = cli(*words, "--raw-latex", "--format", "latex", "--chart", "c.svg").out
    assert r"& {\textsc{Lpt} 5\%} & {$k=1$} \\" in text
    assert r"\caption{{On $C_\max$}}" in text
    assert re.findall(r"(?m)^(.*) & \\textbf\{0.00", text)[1].startswith(r"b\_1")
    assert "\n" + r"\$k=1\$ &" in text
    labels = set(re.findall("<!-- (.*) -->", Path("c.svg").read_text()))
    assert {"Lpt 5%", "δ over Lpt 5% (%)"} <= labels
    assert r"\caption{On \$C\_\textbackslash{}max\$}" in cli(*words, "--format", "latex").out
    assert "On $C_\\max$\n" in cli(*words, "--raw-latex").out


def test_a_chart_takes_only_the_authors_text_for_mathematics():
    problem = sk.Problem.from_durations([1, 2], machines=1, name="$x$")
    ax = plot_factor(sk.compare(problem, "lpt"), "problem", names={"lpt": sk.raw_latex("$x$")})
    assert ax.get_legend().texts[0].get_text() == "$x$"
    assert ax.get_xticklabels()[0].get_text() == r"\$x\$"


def test_latex_that_a_chart_cannot_draw_is_refused_by_name(sweep):
    with pytest.raises(sk.InputError, match=r"cannot draw.*nonsense"):
        plot_factor(sweep, "ccr", names={"heft": sk.raw_latex(r"$\nonsense$")})


def test_a_bold_cell_is_given_the_room_that_it_needs():
    columns = [Column("name", ["a"]), Column("x", ["1234567890"], best=[0])]
    assert r"\textbf{1234567890}" in to_latex(Table("t", columns))


def test_a_table_that_is_cut_loses_no_cell():
    cells = [[f"r{row}", *(f"{row}x{column}y" for column in range(30))] for row in range(150)]
    text = to_latex(Table("t", columns_from_rows(["name", *map(str, range(30))], cells)))
    assert sorted(re.findall(r"\d+x\d+y", text)) == sorted(
        cell for row in cells for cell in row[1:]
    )
    assert text.count("r149 &") == text.count(r"\begin{table") / 4 > 1


def test_the_chart_of_a_factor_shows_the_summarys_means_and_intervals(sweep):
    ax = plot_factor(sweep, "ccr", names={"peft": "PEFT"})
    rows = [row for row in sweep.split("ccr").summary if row.dispatcher == "peft"]
    line, _, (bars,) = ax.containers[2]
    assert [*line.get_xdata()] == [0.1, 1, 10]
    assert [*line.get_ydata()] == pytest.approx([100 * row.delta for row in rows])
    ends = [y for bar in bars.get_segments() for _, y in bar]
    assert ends == pytest.approx([100 * end for r in rows for end in (r.delta_low, r.delta_high)])
    assert [text.get_text() for text in ax.get_legend().texts] == ["heft", "cpop", "PEFT"]
    drawn_at = {line.get_transform().transform((1, 0))[0] for line, *_ in ax.containers}
    assert len(drawn_at) == 3  # No interval hides another.
    assert [text.get_text() for text in ax.get_xticklabels()] == ["0.1", "1", "10"]
    assert [one.get_xlabel() for one in plot_factor(sweep).figure.axes] == ["tasks", "ccr"]


def test_bars_join_the_ranks_that_are_within_the_critical_difference():
    assert alike_spans([1, 1.5, 2.2, 2.4, 5], 1) == [(1, 1.5), (1.5, 2.4)]
    options = {"machines": 2, "curve": "power:rate=0.7", "runs": 30}
    apart = plot_ranks(sk.compare("uniform", ["lpt", "rnd", "snpt"], **options))
    assert [text.get_text().strip() for text in apart.texts] == [
        "snpt (1.00)",
        "rnd (2.00)",
        "lpt (3.00)",
    ]
    assert apart.get_legend_handles_labels()[1] == ["critical difference, 0.61"]


@pytest.mark.parametrize(
    "words",
    [
        "uniform -m 2 -d lpt",
        "uniform:tasks=0 -m 2 -d lpt -d locality --by m",
        "uniform:due=3 -m 2 -d edd -d lpt --runs 2 --objective {late,lateness} --measure rank",
    ],
)
def test_charts_are_drawn_from_the_thinnest_results(cli, words):
    charts = "--chart a.svg --profile b.svg --ranks c.svg --convergence d.svg --workers 1"
    assert cli("compare", *words.split(), *charts.split()).status == 0
    assert all("<svg" in Path(f"{name}.svg").read_text() for name in "abcd")


def test_a_notebook_shows_tables_and_each_chart_once(write):
    cells = {
        "import schedkit as sk\nproblem = sk.read({'id': ['<b>$a$'], 'duration': [2]}, 2)\n"
        "problem": "text/html",
        "schedule = sk.solve(problem, 'lpt')\nschedule": "text/html",
        "comparison = sk.compare(problem, ['lpt', 'snpt'])\ncomparison": "text/html",
        "sk.fit([100, 81, 69, 65, 59, 57])": "text/html",
        "sk.read('fft:points=512,due=0.5,families=3', 4)": "text/html",
        "sk.plot_gantt(schedule)": "image/png",
        "ax = sk.plot_profile(comparison)": "image/png",
        "import matplotlib\nmatplotlib.use('agg')\nsk.plot_comparison(comparison)": "image/png",
    }
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)])
    nbclient.NotebookClient(notebook, timeout=300).execute()
    shown = [
        [output.data[kind] for output in cell.outputs if kind in output.get("data", ())]
        for cell, kind in zip(notebook.cells, cells.values(), strict=True)
    ]
    assert [len(outputs) for outputs in shown] == [1] * len(cells)
    assert all("<table>" in html and len(html) < 20_000 for (html,) in shown[:5])
    assert all("&lt;b&gt;<span>$</span>a" in html for (html,) in shown[:2])


def test_a_summary_shows_the_values_if_its_ratios_come_from_shifted_ones():
    def summary(*dues):
        problems = [sk.Problem.from_durations([1, 3], machines=1, dues=[due, 9]) for due in dues]
        return sk.render(sk.compare(problems, ["edd", "lpt"]), "markdown", show="summary")

    assert "| value |" in summary(0.5, 2)
    assert re.search(r"lpt \| 2\.750* \|", summary(0.5, 2))
    assert "| value |" not in summary(0.5, 0.25)


@pytest.mark.parametrize(("measure", "need"), [("late", "due dates"), ("gap_to_optimum", "optima")])
def test_a_measure_that_no_run_has_says_what_it_needs(sweep, measure, need):
    assert re.search(f"needs .*{need}", sk.render(sweep, "markdown", measure=measure))
