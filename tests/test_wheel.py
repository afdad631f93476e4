"""What a researcher writes, held against the package as it is installed."""

import re
import runpy
from pathlib import Path

import schedkit as sk
from schedkit.testing import assert_conforms
from test_docs import ROOT, blocks

GENETIC = ROOT / "examples/genetic.py"


def test_the_guide_and_the_genetic_algorithm_are_strictly_typed_against_the_wheel(write, python):
    pip = "-m", "pip", "--quiet", "--disable-pip-version-check"
    built = python(*pip, "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", "dist", ROOT)
    assert built.returncode == 0, built.stderr
    installed = python(*pip, "install", "--no-deps", "--target", "site", *Path("dist").iterdir())
    assert installed.returncode == 0, installed.stderr
    files = [
        write("guide.py", blocks(ROOT / "docs/own-model.md", "python")),
        write("genetic.py", GENETIC.read_text()),
        write("wrong.py", "import schedkit as sk\ndef f(step: sk.Step) -> str: return step.time\n"),
    ]
    site = str(Path("site").resolve())
    result = python("-m", "mypy", "--strict", "--verbose", *files, PYTHONPATH=site, MYPYPATH="")
    assert re.findall(r"^(\S+):\d+: error:", result.stdout, re.M) == ["wrong.py"], result.stdout
    assert str(Path("site/schedkit/__init__.pyi")) in result.stderr


def test_the_genetic_algorithm_is_short_and_beats_the_rules_and_search_goes_on_from_it():
    example = runpy.run_path(str(GENETIC), run_name="__main__")
    rules = [sk.solve(example["jobs"], rule).value for rule in ("edd", "wspt")]
    assert example["improved"].value < example["evolved"].value < min(rules)
    assert len(GENETIC.read_text().splitlines()) < 60
    assert_conforms(example["Genetic"](5, 2), parts=sk.Part.ALL)
