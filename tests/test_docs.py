import inspect
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import FunctionType

import pytest

import schedkit as sk
import schedkit.testing

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MARKDOWN = [*PAGES, ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md", *ROOT.glob("plugins/*/*.md")]
MEMBERS = FunctionType, property, classmethod
# The tutorial's package is installed into the scratch folder, not into the environment.
PRELUDE = f"""
set -e
export PYTHONPATH="$PWD/site${{PYTHONPATH:+:$PYTHONPATH}}"
schedkit() {{ '{sys.executable}' -m schedkit "$@"; }}
pip() {{ '{sys.executable}' -m pip install -q --no-deps --no-build-isolation -t site "$3"; }}
"""


def blocks(page, language):
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S))


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language)]


@pytest.fixture
def examples(page, write):
    """An empty folder. Only the README, which starts in a clone, has the examples."""
    if page.name == "README.md":
        shutil.copytree(ROOT / "examples", "examples")


@pytest.mark.parametrize("page", pages_with("sh"))
def test_shell_examples_run(page, examples):
    result = subprocess.run(
        ["bash", "-c", PRELUDE + blocks(page, "sh")], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    if page.name == "tutorial.md":
        table = Path("table.tex").read_text()
        assert all(word in table for word in (r"\begin{tabular}", "lpt", "heft", "heavy-edges"))
        assert os.path.getsize("gantt.png") > 5000
    if page.name == "experiments.md":
        assert "HEFT & CPOP & PEFT" in Path("slr.tex").read_text()
        assert "ARPD" in Path("meta.tex").read_text()
        assert "Forgetting" in Path("learning.tex").read_text()
        assert all(os.path.getsize(f"{name}.pdf") > 5000 for name in ("slr", "learning", "ranks"))
    if page.name == "model.md":
        assert result.stdout.count(", optimal") == 5


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_examples_run(page, examples, write, python):
    result = python(write("example.py", blocks(page, "python")))
    assert result.returncode == 0, result.stderr


TYPED = """
import pandas as pd
import polars as pl
import schedkit as sk

by_number: dict[int, float] = {1: 2.0}
frame = pd.DataFrame({"id": ["a"], "duration": [2.0]})
for_each: "pd.Series[float]" = pd.Series([2.0], index=["a"])
sk.Problem.from_durations(by_number, machines=2, curve="power:rate=0.8")
sk.Problem.from_durations(frame, machines=[sk.Machine("a", curve="power:rate=0.9")])
sk.Problem.from_durations(for_each, machines=2).replace(curve="none")
sk.Problem.from_durations(pl.DataFrame({"duration": [2.0]}), machines=2)
sk.Problem.from_durations(pl.Series([2.0]), machines=2)
sk.read(frame, 2, "power:rate=0.8")
sk.compare(frame, machines=2, curve=["none", "power:rate=0.8"])
sk.fit(for_each)
task = sk.Task("a", 2, curve="power:rate=0.8")
version: str = sk.__version__
"""


def test_examples_type_check_and_a_wrong_argument_is_reported(write, python):
    files = [
        write(f"{p.stem.lower()}.py", blocks(p, "python")) for p in PAGES if blocks(p, "python")
    ]
    files.append(write("typed.py", TYPED))
    wrong = write(
        "wrong.py", "import schedkit as sk\nsk.Problem.from_durations([1], machines='2')\n"
    )
    errors = [
        line
        for line in python("-m", "mypy", "--strict", *files, wrong).stdout.splitlines()
        if ": error:" in line
    ]
    assert [error.split(":")[0] for error in errors] == ["wrong.py"]


def test_the_json_example_opens(cli, write):
    assert cli("solve", write("p", blocks(ROOT / "docs/formats.md", "json"))).status == 0


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


@pytest.mark.parametrize("page", MARKDOWN, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def uneven_tables(text):
    """The first line of each table whose rows differ in width."""
    tables = [table.splitlines() for table in re.findall(r"(?:^\|.*\n?)+", text, re.M)]
    return [rows[0] for rows in tables if len({len(re.findall(r"(?<!\\)\|", r)) for r in rows}) > 1]


@pytest.mark.parametrize("page", MARKDOWN, ids=lambda page: page.name)
def test_the_rows_of_a_table_have_one_width(page):
    assert uneven_tables(prose(page)) == []


def test_two_tables_that_are_glued_together_are_noticed():
    assert uneven_tables("| a |\n|---|\n| 1 \\| 2 |\n") == []
    assert uneven_tables("| a |\n|---|\n| b | c |\n|---|---|\n") == ["| a |"]


PUBLIC = [(module, name) for module in (sk, schedkit.testing) for name in module.__all__]


def test_the_reference_names_everything_public():
    reference = "".join((ROOT / "docs" / page).read_text() for page in ("library.md", "plugins.md"))
    assert [name for _, name in PUBLIC if not re.search(rf"[`.]{name}\b", reference)] == []


def test_everything_public_has_a_docstring():
    missing = []
    for module, name in PUBLIC:
        value = getattr(module, name)
        if inspect.isfunction(value) or inspect.isclass(value):
            members = [key for key, member in vars(value).items() if isinstance(member, MEMBERS)]
            missing += [name] * (not value.__doc__)
            missing += [
                f"{name}.{key}"
                for key in members
                if key[0] != "_" and not inspect.getdoc(getattr(value, key))
            ]
    assert missing == []


def test_each_file_with_kernels_says_so():
    sources = {str(path): path.read_text() for path in ROOT.glob("src/**/*.py")}
    marker = re.compile(r"^@(Kernel|inline|helper|for_optional_part|compiled_as)", re.M)
    with_kernels = {name: text for name, text in sources.items() if marker.search(text)}
    assert len(with_kernels) > 20
    assert [n for n, text in with_kernels.items() if "Kernel rules apply." not in text] == []


def test_the_reproductions_run(python):
    table1 = python(
        ROOT / "examples/rudek_table1.py", "--size", 6, "--replications", 1, "--cost", "steps"
    )
    assert table1.stdout.count("\n| 4000 |") == 8, table1.stderr
    assert len(list(Path("rudek").glob("figure*"))) == 7
    table2 = python(
        ROOT / "examples/ga_rl_table2.py", "--seeds", 1, "--agent", "ga-rl:generations=1"
    )
    assert "| P7 | 1025 | 1030 |" in table2.stdout, table2.stderr
