import pytest

import schedkit as sk
from samples import JOB_LISTS, times


def test_junit_numbers_repeated_names(write):
    assert sk.read(write("r.xml", JOB_LISTS["junit"]), 1).ids == ("t", "t#2", "c::t")


def junit(*cases):
    return f"<testsuite>{''.join(cases)}</testsuite>"


@pytest.mark.parametrize(
    ("reported", "expected"),
    [
        ({"TestA": 10, "TestA/x": 5, "TestA/y": 5}, {"TestA/x": 5, "TestA/y": 5}),
        ({"TestA/x": 6, "TestA": 8}, {"TestA/x": 6, "TestA": 2}),
        ({"TestA": 0, "TestA/x": 5, "TestAB": 1}, {"TestA/x": 5, "TestAB": 1}),
        (
            {"TestA": 8, "TestA/x": 6, "TestA/x/a/b": 3},
            {"TestA": 2, "TestA/x": 3, "TestA/x/a/b": 3},
        ),
        ({"a sum": 3, "a sum/x": 1, "a sum/y": 2}, {"a sum/x": 1, "a sum/y": 2}),
        ({"GET /a": 9, "GET /a/1": 1, "GET /a/2": 2}, {"GET /a": 9, "GET /a/1": 1, "GET /a/2": 2}),
    ],
)
def test_junit_counts_a_subtest_once(write, reported, expected):
    cases = (f'<testcase classname="x/p" name="{n}" time="{t}"/>' for n, t in reported.items())
    assert times(write, junit(*cases)) == {f"x/p::{name}": t for name, t in expected.items()}


@pytest.mark.parametrize(
    "odd",
    [
        '<testcase time="0"/>',
        "<testcase/>",
        '<testcase name="d" status="disabled"/>',
        '<testcase name="d" status="notrun" time=""/>',
        '<testcase name="d" disabled="true"/>',
        '<testcase name="d"><error/></testcase>',
    ],
)
def test_one_odd_junit_case_spoils_nothing(write, odd):
    assert list(times(write, junit('<testcase name="a" time="2"/>', odd)).values()) == [2, 0]


def test_a_junit_case_that_ran_needs_a_time(write):
    with pytest.raises(sk.InputError, match="time of test 'a'"):
        times(write, junit('<testcase name="a"/>'))
