from math import inf

import pytest

import schedkit as sk


def test_stg_drops_its_dummies(write):
    problem = sk.read(write("g.stg", "2\n0 0 0\n1 2 1 0\n2 3 2 0 1\n3 0 1 2\n# end\n"), 2)
    assert (problem.ids, problem.edges) == (("1", "2"), [(0, 1, 0)])


JSP = "# two jobs\n2 2\n1 3 0 4\n0 5 1 6\n"
FJS = "2 3 1.33\n2  2 1 3 3 4  1 2 5\n1  1 3 6\n"


@pytest.mark.parametrize("name", ["shop.jsp", "shop.txt"])
def test_a_job_shop_gives_a_chain_for_each_job(write, name):
    problem = sk.read(write(name, JSP))
    assert problem.ids == ("1.1", "1.2", "2.1", "2.2")
    assert problem.times.tolist() == [[inf, 3], [4, inf], [5, inf], [inf, 6]]
    assert problem.edges == [(0, 1, 0), (2, 3, 0)]


@pytest.mark.parametrize(("name", "text"), [("shop", FJS), ("SHOP.FJS", FJS.replace(" 1.33", ""))])
def test_a_flexible_shop_counts_machines_from_1(write, name, text):
    problem = sk.read(write(name, text))
    assert problem.ids == ("1.1", "1.2", "2.1")
    assert problem.times.tolist() == [[3, inf, 4], [inf, 5, inf], [inf, inf, 6]]
    assert problem.edges == [(0, 1, 0)]


def test_a_graph_that_starts_with_two_counts_is_no_shop(write):
    assert "(stg)" in sk.read(write("g", "2 2\n0 2 0\n1 3 1\n0 4\n")).reading


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("s.jsp", JSP.replace("1 6", "2 6"), "line 4: task 2.2 names machine 2, not one of 0 to 1"),
        ("s.jsp", JSP.replace(" 6", ""), "ends where the time of task 2.2"),
        ("s.jsp", JSP + "0 1 1 1", "line 5: '0' follows the 2 jobs"),
        ("s.jsp", "1000000000000 2\n0 1 1 1", "limit"),
        ("s.fjs", FJS.replace("1 3 6", "0"), "2.1"),
        ("s.fjs", FJS.replace("1 3 6", "1 0 6"), "machine 0, not one of 1 to 3"),
        ("s.fjs", FJS.replace("3 3 4", "3 1 4"), "two times on machine 1"),
        ("s.fjs", "1 100000 1\n501" + " 1 1 1" * 501, "task × machine pairs"),
    ],
    ids=lambda value: value[:20],
)
def test_faults_in_a_shop_are_named(write, name, text, message):
    with pytest.raises(sk.InputError, match=message):
        sk.read(write(name, text))
