"""`check` on effects, objectives and formulas, most of which are broken on purpose."""

import math
import random

import attrs
import numpy as np
import pytest

import odd_models
import schedkit as sk
from schedkit.testing import assert_conforms, check, edge_cases


@pytest.mark.parametrize(
    "plugin", [*odd_models.EFFECTS, *odd_models.OBJECTIVES, "tardiness", "lateness"], ids=str
)
def test_sound_plugins_conform(plugin):
    assert check(plugin) == []


class Shrinking(sk.Effect):
    def time(self, step):
        return step.time - 0.1 * step.start


class Dividing(sk.Effect):
    def time(self, step):
        return step.time**2 / step.normal


class Silent(sk.Effect):
    def time(self, step):
        pass


class Exploding(odd_models.Wear):
    def next_state(self, step):
        return math.inf if step.position > 3 else 0.0


class Counting(sk.Effect):
    calls = 0

    def time(self, step):
        self.calls += 1
        return step.time + self.calls


class Noisy(sk.Effect):
    def time(self, step):
        return step.time * random.random()


class PreparedInPlace(sk.Effect):
    def prepare(self, problem):
        self.extra = len(problem)
        return self

    def time(self, step):
        return step.time + self.extra


@attrs.frozen
class PreparedAtRandom(odd_models.Wear):
    def prepare(self, problem):
        return PreparedAtRandom(random.random())


class Overflowing(sk.Effect):
    def time(self, step):
        return step.time + step.position * 5_000_000_000_000_000_000 % 7


class Tabled(sk.Effect):
    def time(self, step):
        return step.time * WEAR.get(step.position, 1.0)


WEAR = {2: 1.5}


class Boastful(odd_models.Deviation):
    regular = True


class Averaged(odd_models.Deviation):
    combines = "mean"


class Misruled(odd_models.Deviation):
    rules = ("earliest",)


class Logarithmic(sk.Objective):
    def cost(self, done):
        return math.log(done.end)


class Picky(odd_models.Wear):
    def prepare(self, problem):
        if problem.cells is None:
            raise sk.InputError("it needs a table")
        return self


class Misformulated(sk.LearningCurve):
    def factors(self, n):
        return 1 / np.arange(1, n + 1)

    def formula(self, positions):
        return np.maximum(1 / positions, 0.01)


@pytest.mark.parametrize(
    ("plugin", "finding"),
    [
        (Shrinking, r"Shrinking.time gave -.*not negative\n  problem: \{"),
        (Dividing, r"(?s)zero times.*ZeroDivisionError.*step.time\*\*2 / step.normal"),
        (Silent, "Silent.time gave nothing for Step"),
        (Exploding, "next_state gave inf"),
        (Counting, r"(?s)line \d+: `self.calls \+= 1`: it changes self.calls.*must change nothing"),
        (Noisy, "draw no random numbers"),
        (PreparedInPlace, "`prepare` must change nothing"),
        (PreparedAtRandom, "draw no random numbers"),
        (Overflowing, "when compiled"),
        (Tabled, r"line \d+: `return step.time \* WEAR.*WEAR is not a number"),
        (Boastful, r"claims to be regular.*\n  problem: .*Boastful"),
        (Averaged, 'must be "sum" or "max"'),
        (Misruled, "unknown dispatcher 'earliest'"),
        (Logarithmic, "zero times.*ValueError"),
        (Picky, r"refused them all \(it needs a table\)"),
        (Misformulated, r"f\(101\) = 0.01, but factors gives 0.0099"),
    ],
)
def test_broken_plugins_are_found_out(plugin, finding):
    with pytest.raises(AssertionError, match=finding):
        assert_conforms(plugin())


def test_a_plugin_that_needs_data_is_tried_on_the_problems_given():
    problem = sk.read({"duration": [4, 0]}, 1)
    assert check(Picky(), problems=[problem]) == []
    assert [finding.case for finding in check(Dividing(), problems=[problem])] == [problem.name]


def test_a_finding_prints_whatever_its_problem_holds():
    printed = [str(sk.testing.Finding("x", "y", "z", case)) for case in edge_cases(sk.Part.ALL)]
    assert '"effect": "Erratic"' in printed[-1]
    assert '"objective": "NearTen"' in printed[-1]


LOOSE = """
import attrs, numpy as np, schedkit as sk

@attrs.frozen
class Wear(sk.Effect):
    '''Slower.'''
    steps: sk.FloatArray = np.array([1.0, 2.0])
    _prepared: float = 0.0

    def time(self, step):
        return step.time * self.steps[min(step.position, 2) - 1]

class Words(sk.Objective):
    def cost(self, done):
        return sum(done.end for _ in range(2))

@sk.hookimpl
def schedkit_effects():
    return {"wear": Wear}

@sk.hookimpl
def schedkit_objectives():
    return {"words": Words}
"""


def test_the_commands_check_and_list_a_loose_file(cli, write):
    result = cli("check", write("mine.py", LOOSE))
    assert result.status == 1
    assert result.out.startswith("wear: ok\nwords: FAILED\n")
    assert result.out.count("mine.py, line 15: `return sum(") == 1
    listed = " ".join(cli("list", "--plugin", "mine.py").out.split())
    assert "wear Slower. From mine.py. [steps=1.0/2.0] Objectives makespan" in listed
