"""Names as the shells of Windows pass them on: with their wildcards and braces."""

import json
import os

import pytest


@pytest.fixture(autouse=True)
def files(write):
    write("data [new]/a.csv", "job,hours\nx,1\ny,2\n")
    write("data [new]/b.csv", "job,hours\nx,10\ny,20\n")
    write("data [new]/~$a.csv", b"\0\1")
    write("data [new]/times.txt", "10\n8\n7\n6.4\n6\n5.6\n")
    write("crew.csv", "name,speed\nAnn,2\n")


def values(result):
    assert result.status == 0, result.err
    return [run["value"] for run in json.loads(result.out)["runs"]]


@pytest.mark.parametrize("pattern", ["data [new]/*.csv", "d*/?.csv", "d*/{a,b}.c*"])
def test_compare_takes_every_match(cli, pattern):
    assert values(cli("compare", pattern, "-m", 1, "-d", "lpt", "--format", "json")) == [3, 30]


@pytest.mark.parametrize("command", ["solve", "compare"])
def test_a_source_and_a_crew_may_each_be_one_match(cli, command):
    result = cli(command, "d*/b.*", "-m", "cr*.csv", "-d", "lpt", "--format", "json")
    assert '"value": 15.0' in result.out


def test_fit_and_generate_take_one_match(cli):
    assert "Fits to 6 timings" in cli("fit", "d*/*.txt").out
    assert len(json.loads(cli("generate", "d*/a.*").out)["tasks"]) == 2


def test_several_matches_are_refused_where_one_file_is_needed(cli):
    result = cli("solve", "d*/*.csv", "-m", 1)
    assert result.status == 2
    assert "matches 2 files" in result.err


def test_a_pattern_without_a_match_is_named(cli):
    result = cli("compare", "d*/*.json", "-m", 1)
    assert result.status == 2
    assert "d*/*.json" in result.err


def test_a_match_is_an_input_and_is_not_overwritten(cli):
    result = cli("compare", "d*/*.csv", "-m", 1, "-o", "data [new]/b.csv")
    assert "is an input" in result.err


@pytest.mark.skipif(os.name == "nt", reason="no name has a wildcard there")
def test_a_file_with_a_wildcard_in_its_name_is_itself(cli, write):
    name = write("data [new]/?.csv", "job,hours\nx,7\n")
    assert values(cli("compare", name, "-m", 1, "-d", "lpt", "--format", "json")) == [7]


def test_a_backslash_before_a_brace_is_part_of_the_path(cli, write):
    write(r"weeks\1.csv", "job,hours\nx,1\n")
    write(r"weeks\2.csv", "job,hours\nx,2\n")
    words = r"weeks\{1,2}.csv", "-m", 1, "-d", "lpt", "--format", "json"
    assert values(cli("compare", *words)) == [1, 2]
