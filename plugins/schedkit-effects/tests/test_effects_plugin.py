import math
import subprocess
import sys
from itertools import pairwise, permutations

import numpy as np
import pytest

import schedkit as sk
from schedkit.testing import assert_conforms
from schedkit_effects.changeovers import Changeovers

make = sk.Problem.from_durations
ORDERS = list(permutations(range(6)))
seeds = pytest.mark.parametrize("seed", range(3))


def six(seed):
    return np.random.default_rng(seed).integers(1, 30, 6)


@pytest.mark.parametrize("spec", ["deterioration", "fatigue", "earliness-tardiness", "late-work"])
def test_conforms(spec):
    assert_conforms(spec)


def test_changeovers_conform():
    effect = Changeovers(table=np.arange(42.0).reshape(7, 6))
    assert_conforms(effect, problems=[make(six(0), machines=2)])


@seeds
def test_under_deterioration_the_shortest_job_goes_first(seed):
    problem = make(six(seed), machines=1, effect="deterioration:rate=0.2")
    least = sum(p * 1.2**later for later, p in enumerate(sorted(six(seed), reverse=True)))
    assert sk.evaluate(problem, ORDERS).min() == pytest.approx(least)
    assert sk.simulate(problem, [np.argsort(six(seed))]).makespan == pytest.approx(least)


@seeds
def test_under_proportional_deterioration_every_order_ends_alike(seed):
    problem = make(six(seed), machines=1, effect="deterioration:rate=0.1,proportional=true")
    assert sk.evaluate(problem, ORDERS) == pytest.approx((np.prod(1 + 0.1 * six(seed)) - 1) / 0.1)


def test_without_rest_fatigue_depends_on_the_time_worked_alone():
    schedule = sk.simulate(make(six(0), machines=1, effect="fatigue"), [range(6)])
    fatigue = 1 - np.exp(-0.01 * schedule.starts)
    assert schedule.busy == pytest.approx(six(0) * (1 + 0.5 * fatigue))


def test_rest_takes_fatigue_away():
    effect = f"fatigue:slowdown=1,tiring={math.log(2) / 8},recovery={math.log(2) / 5}"
    problem = make([8, 8, 8], machines=1, releases=[0, 18, 1e4], effect=effect)
    # The first task leaves a fatigue of a half, which two half-lives cut to an eighth.
    assert sk.simulate(problem, [[0, 1, 2]]).busy == pytest.approx([8, 9, 8])


@seeds
def test_the_makespan_under_changeovers_is_the_length_of_a_path(seed):
    table = np.random.default_rng(seed).integers(0, 20, (7, 6))
    problem = make(six(seed), machines=1, effect=Changeovers(table=table))
    paths = [sum(table[pair] for pair in pairwise((6, *order))) for order in ORDERS]
    assert sk.evaluate(problem, ORDERS) == pytest.approx(six(seed).sum() + np.array(paths))


PAINTS = {"id": ["a", "b", "c"], "duration": [1, 1, 1], "family": ["red", "white", "red"]}


@pytest.mark.parametrize(
    "text",
    [
        "from,white,red\nred,9,0\nstart,1,2\nwhite,,4\n",
        "\ufeff, red , white\r\n\r\nStart,2,1\r\nwhite,4,0\r\nred,0,9\r\nblue,7,7\r\n",
        "Paints;;\nfrom;White;RED\nred;9;0\nstart;1;2\nwhite;0;4\n",
        ",a,b,c\na,0,9,0\nb,4,0,4\nc,0,9,0\nstart,2,1,2\n",
    ],
)
def test_changeovers_from_a_file_go_by_family_or_by_job(tmp_path, text):
    (tmp_path / "t.csv").write_text(text, encoding="utf-8")
    problem = sk.read(PAINTS, 1).replace(effect=Changeovers(str(tmp_path / "t.csv")))
    assert sk.evaluate(problem, [[0, 1, 2], [1, 0, 2]]).tolist() == [3 + 2 + 9 + 4, 3 + 1 + 4]


def test_changeovers_from_the_problems_own_columns():
    columns = {"After red": [0, 9, 0], "After white": [4, None, 4], "after start": [2, 1, 2]}
    problem = sk.read(PAINTS | columns, 1).replace(effect="changeovers")
    spec = sk.Registry().label(problem.effect.prepare(problem), whole=True)
    for one in problem, make([1, 1, 1], machines=1, effect=spec):
        assert sk.evaluate(one, [[0, 1, 2], [1, 0, 2]]).tolist() == [3 + 2 + 9 + 4, 3 + 1 + 4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",red,white\nred,0,1\n", "no row for task 'b' of family 'white'"),
        (",red\nred,0\nwhite,1\n", "no column for task 'b'"),
        (",red,red\nred,0,1\nwhite,1,0\n", "a column twice"),
        (",red,white\nred,0,x\nwhite,1,0\n", "must be a number"),
        (",red,white\nred,0,-1\nwhite,1,0\n", "not negative"),
        (",red,white\nred,0\nwhite,1,0\n", "rows of one length"),
        ("", "must have titles"),
    ],
)
def test_a_bad_table_of_changeovers_is_refused(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(sk.InputError, match=message):
        sk.solve(sk.read(PAINTS, 1).replace(effect=Changeovers(str(tmp_path / "t.csv"))), "lpt")


def test_a_huge_table_of_changeovers_is_refused_unread(tmp_path):
    with (tmp_path / "t.csv").open("wb") as file:
        file.truncate(64 * 2**20 + 1)
    with pytest.raises(sk.InputError, match="the limit is 64 MiB"):
        sk.solve(sk.read(PAINTS, 1).replace(effect=Changeovers(str(tmp_path / "t.csv"))), "lpt")


CICIRELLO = """Problem Instance: 1
Problem Size: 2
Begin Problem Specification
Process Times:
10
20
Weights:
2
3
Duedates:
12
25
Setup Times:
-1\t0\t1
-1\t1\t4
0\t1\t5
1\t0\t7
End Problem Specification
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_of_cicirello_carries_its_effect(tmp_path, newline):
    (tmp_path / "p").write_text(CICIRELLO, newline=newline)
    values = sk.evaluate(sk.read(tmp_path / "p"), [[0, 1], [1, 0]])
    assert values.tolist() == [3 * (36 - 25), 2 * (41 - 12)]


@pytest.mark.parametrize(
    ("old", "new"),
    [("0\t1\t5\n", ""), ("0\t1\t5", "1\t0\t5"), ("20", "2x"), ("\nEnd Problem Specification", "")],
)
def test_a_damaged_file_of_cicirello_is_refused(tmp_path, old, new):
    (tmp_path / "p").write_text(CICIRELLO.replace(old, new))
    with pytest.raises(sk.InputError, match=r"each pair|damaged"):
        sk.read(tmp_path / "p")


@seeds
def test_the_best_order_around_a_common_due_date_is_v_shaped(seed):
    times = np.random.default_rng(seed).permutation(30)[:6] + 1
    due = times.sum() // 2
    problem = make(times, machines=1, dues=[due] * 6, objective="earliness-tardiness:early=0.5")
    values = sk.evaluate(problem, ORDERS)
    misses = times[np.array(ORDERS)].cumsum(axis=1) - due
    assert values == pytest.approx(np.where(misses > 0, misses, -0.5 * misses).sum(axis=1))
    best = times[list(ORDERS[values.argmin()])]
    early, late = best[best.cumsum() <= due], best[best.cumsum() - best >= due]
    assert (np.diff(early) < 0).all()
    assert (np.diff(late) > 0).all()


@seeds
def test_late_work_for_a_common_due_date_is_least_with_the_heaviest_first(seed):
    times, weights = six(seed), six(seed + 10)
    problem = make(times, machines=1, dues=[25] * 6, weights=weights, objective="late-work")
    units = np.sort(np.repeat(weights, times))[::-1]
    assert sk.evaluate(problem, ORDERS).min() == units[25:].sum()


@pytest.mark.parametrize("objective", ["earliness-tardiness", "late-work"])
def test_a_task_without_a_due_date_costs_nothing(objective):
    problem = make([2, 3], machines=1, dues=[None, 4], objective=objective)
    assert sk.simulate(problem, [[0, 1]]).value == 1


def test_other_commands_import_none_of_its_classes():
    script = "import sys, schedkit as sk; sk.solve(sk.read('uniform', 2), 'lpt');"
    script += "print([name for name in sys.modules if name.startswith('schedkit_effects')])"
    assert (
        subprocess.check_output([sys.executable, "-c", script]).strip() == b"['schedkit_effects']"
    )
