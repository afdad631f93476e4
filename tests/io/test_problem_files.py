"""schedkit's own JSON in version 2, and what DOT refuses."""

import json
from pathlib import Path

import numpy as np
import pytest

import naive_model
import schedkit as sk
from samples import any_plan
from schedkit.io.formats import json_writer
from schedkit.support import files

EVERYTHING = """{
  "format": "schedkit", "version": 2, "objective": "completion", "curve": "power:rate=0.8",
  "learning": {"counts": "tasks", "transfer": 0.25, "half_life": 40},
  "machines": [
    {"name": "north", "speed": 2, "curve": "power:rate=0.5", "experience": {"chair": 1},
     "available": 0, "families": ["chair"]},
    {"name": "south", "available": 30}
  ],
  "tasks": [
    {"id": "a", "duration": 12, "family": "chair", "quantity": 2, "setup": 0.5, "release": 40,
     "due": 30, "weight": 2},
    {"id": "b", "duration": [null, 3], "family": "table", "curve": "power:exponent=-0.2"}
  ],
  "edges": [{"from": "a", "to": "b", "data": 1}]
}"""


def test_every_key_of_version_2_takes_effect(write):
    schedule = sk.simulate(sk.read(write("p.json", EVERYTHING)), [[0], [1]])
    # One half-life leaves an experience of 0.5, so f is taken halfway between positions.
    end = 40 + 0.5 + 6 * ((1 + 1 / 2) / 2 + (1 / 2 + 1 / 3) / 2)
    assert schedule.ends.tolist() == pytest.approx([end, end + 1 + 3])
    assert schedule.value == pytest.approx(2 * end + end + 4)
    assert schedule.late.tolist() == [True, False]
    with pytest.raises(sk.PlanError, match="north may not take task 'b'"):
        sk.simulate(schedule.problem, [[0, 1]])


def test_any_mix_of_the_model_survives_saving(write):
    for seed in range(150):
        problem = naive_model.random_mix(seed, objective=None)
        sk.save(problem, "p.json")
        again = sk.read("p.json")
        plan = any_plan(problem)
        first, second = (sk.simulate(each, plan) for each in (problem, again))
        assert (first.slots, first.value) == (second.slots, second.value)
        assert (again.machine_names, again.parts) == (problem.machine_names, problem.parts)
        assert "Infinity" not in Path("p.json").read_text()


class Halving(sk.LearningCurve):
    def factors(self, n):
        return 1 / np.arange(1, n + 1)


def test_an_unknown_curve_is_saved_as_far_as_quantities_reach(write):
    crew = [sk.Machine("w", curve=Halving(), experience=7)]
    problem = sk.Problem.from_durations([1, 2], quantities=[30, 40], machines=crew)
    sk.save(problem, "p.json")
    assert sk.simulate(sk.read("p.json"), [[0, 1]]).slots == sk.simulate(problem, [[0, 1]]).slots


def test_a_curve_from_a_file_is_saved_without_it(write):
    write("t", "8\n4\n2\n")
    sk.save(sk.read("uniform:tasks=3", 1, "measured:file=t"), "p.json")
    Path("t").unlink()
    assert sk.read("p.json").factors.tolist() == [1, 0.5, 0.25]


@pytest.mark.parametrize(
    "new",
    [
        {"machines": [sk.Machine("a"), sk.Machine("b")]},
        {"families": ["x", None]},
        {"curves": ["none", None]},
        {"quantities": [1, 2]},
        {"setups": [1, 0]},
        {"releases": [1, 0]},
        {"dues": [None, 0], "objective": "makespan"},
        {"weights": [1, 2]},
        {"learning": sk.Learning(transfer=0.5)},
        {"objective": "completion"},
    ],
    ids=lambda new: next(iter(new)),
)
def test_only_what_is_new_needs_version_2_and_dot_refuses_it(write, new):
    plain = sk.Problem.from_durations([1, 2], machines=2, weights=[1, 1], objective="makespan")
    for problem, version in (plain, 1), (plain.replace(**new), 2):
        sk.save(problem, "p.json")
        assert json.loads(Path("p.json").read_text())["version"] == version
    with pytest.raises(sk.InputError, match="DOT cannot hold"):
        sk.save(problem, "p.dot")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"half_life"', '"halflife"', "unknown key 'halflife'"),
        ('"speed": 2', '"speed": 0', "machine 'north': speed"),
        ('"available": 30', '"families": []', "no machine may take task 'b'"),
        ('"quantity": 2', '"quantity": 2.5', "task 'a' has quantity 2.5"),
        ('"due": 30', '"due": "soon"', "the due of task 'a'"),
        ('"completion"', '"profit"', "unknown objective"),
        ("power:rate=0.5", "measured:file=secret", "cannot name another file"),
        ("power:exponent=-0.2", "measured:file=secret", "cannot name another file"),
    ],
)
def test_faults_in_version_2_are_named(write, old, new, message):
    with pytest.raises(sk.InputError, match=message):
        sk.read(write("p.json", EVERYTHING.replace(old, new)))


@pytest.mark.parametrize("name", ["p.json", "p.dot"])
def test_a_file_that_could_not_be_read_is_not_written(write, monkeypatch, name):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 1000)
    with pytest.raises(sk.InputError, match="can read again"):
        sk.save(sk.read("uniform", 2), name)
    assert not Path(name).exists()


def test_a_file_that_is_far_too_large_is_refused_from_a_sample(write, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 10**6)
    monkeypatch.setattr(json_writer, "_head", None)
    with pytest.raises(sk.InputError, match="can read again"):
        sk.save(sk.read("uniform:tasks=300000", 2), "p.json")
