import csv
import json
from pathlib import Path

import attrs
import numpy as np
import pytest

import naive
import naive_model
import odd_models
import schedkit as sk
from samples import EVERYTHING, any_plan
from schedkit.io.formats import json_writer
from schedkit.support import files


def test_any_problem_survives_saving(write):
    problems = [naive.random_problem(seed) for seed in range(100)]
    for problem in [
        *problems,
        sk.read("mesh:size=4,tasks=5", 2),
        sk.read("chain", 2, bandwidth=np.inf),
    ]:
        sk.save(problem, "p.json")
        again = sk.read("p.json")
        assert (list(again.ids), again.edges) == (list(problem.ids), problem.edges)
        for name in "duration_table", "factors", "link_bandwidths", "features", "duplicate":
            assert np.array_equal(getattr(again, name), getattr(problem, name))


def test_a_saved_mesh_can_be_measured(write):
    problem = sk.read("mesh:size=6,tasks=9", 2)
    sk.save(problem, "p.json")
    first, second = sk.compare([problem, "p.json"], "lpt", agent="mesh-q").runs
    assert first.total == second.total > 0


@pytest.mark.parametrize("name", ["g.dot", "g.json"])
def test_generate_writes_what_read_reads(cli, name):
    spec = "lu:size=3,heterogeneity=1"
    assert cli("generate", spec, "-m", 3, "--seed", 4, "-o", name).status == 0
    saved, drawn = sk.read(name), sk.read(spec, 3, seed=4)
    assert (saved.times.tolist(), saved.edges) == (drawn.times.tolist(), drawn.edges)
    assert "machines" not in json.loads(cli("generate", "fft").out)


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


RELEASED = [
    (listing.parent / row["file"], int(row["tasks"]), float(row["makespan"]))
    for listing in sorted(Path(__file__).parents[1].glob("released/*/heft.csv"))
    for row in csv.DictReader(listing.read_text().splitlines())
]


@pytest.mark.parametrize(("path", "tasks", "makespan"), RELEASED, ids=[r[0].name for r in RELEASED])
def test_released_files_open_and_are_saved_alike(tmp_path, path, tasks, makespan):
    problem = sk.read(path)
    assert (len(problem), sk.solve(problem, "heft").makespan) == (tasks, pytest.approx(makespan))
    sk.save(problem, tmp_path / path.name)
    assert (tmp_path / path.name).read_text() == path.read_text()


@attrs.frozen
class Coat(sk.Task):
    colour: str
    booth: str = "north"

    @staticmethod
    def saved_keys(tasks):
        return {"booth": tasks[0].booth}, [{"colour": task.colour} for task in tasks]


class CoatReader(sk.SavedTaskReader):
    file_keys = ("booth",)
    task_keys = ("colour",)

    def restore(self, shared, tasks):
        return [Coat(**shared, **keywords) for keywords in tasks]


class Painting:
    @sk.hookimpl
    def schedkit_readers(self):
        return {"coats": CoatReader}


def test_a_plugin_saves_its_own_tasks_and_reads_them_back(write):
    coats = (Coat("door", 2, "red", "south", quantity=3, due=9), Coat("gate", 1, "blue", "south"))
    registry = sk.Registry([Painting()])
    sk.save(sk.Problem.from_tasks(coats, edges=[("door", "gate", 4)], machines=2), "p.json")
    again = sk.read("p.json", registry=registry)
    assert (again.tasks, again.edges) == (coats, [(0, 1, 4)])
    assert sk.read(write("plain.json", EVERYTHING), registry=registry).tasks is None
    with pytest.raises(sk.InputError, match="unknown key 'booth'"):
        sk.read("p.json")
    write("p.json", Path("p.json").read_text().replace(', "colour": "blue"', ""))
    with pytest.raises(sk.InputError, match="colour of task 'gate' is missing"):
        sk.read("p.json", registry=registry)


def test_tasks_that_save_different_keys_are_not_mixed(write):
    problem = sk.Problem.from_tasks([sk.Task("a", 1), Coat("b", 1, "red")], machines=1)
    with pytest.raises(sk.InputError, match="cannot mix"):
        sk.save(problem, "p.json")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (({"curve": "x"}, [{}]), "'curve' is the format's own"),
        (({}, [{"due": 1}]), "'due' is the format's own"),
        (({}, []), "shorter"),
    ],
)
def test_faulty_saved_keys_are_blamed(write, keys, message):
    class Faulty(sk.Task):
        saved_keys = staticmethod(lambda tasks: keys)

    with pytest.raises(sk.RunError, match=f"Faulty.saved_keys .*{message}"):
        sk.save(sk.Problem.from_tasks([Faulty("a", 1)], machines=1), "p.json")


def test_a_saved_key_that_is_not_json_is_refused(write):
    with pytest.raises(sk.InputError, match="JSON cannot hold"):
        sk.save(sk.Problem.from_tasks([Coat("a", 1, {"red"})], machines=1), "p.json")


@attrs.frozen(eq=False)
class Surcharge(sk.Effect):
    extra: sk.FloatArray = attrs.field(factory=lambda: np.zeros(0))

    def prepare(self, problem):
        return self if self.extra.size else Surcharge(np.array(problem.cells["paint"], float))

    def time(self, step):
        return step.time + self.extra[step.task]


class ForgetfulSurcharge(Surcharge):
    def prepare(self, problem):
        cells = problem.cells or {"paint": [0] * len(problem)}
        return ForgetfulSurcharge(np.array(cells["paint"], float))


class OddModels:
    @sk.hookimpl
    def schedkit_effects(self):
        kinds = [*map(type, odd_models.EFFECTS), Surcharge, ForgetfulSurcharge]
        return {f"odd-{kind.__name__}": kind for kind in kinds}

    @sk.hookimpl
    def schedkit_objectives(self):
        return {f"odd-{kind.__name__}": kind for kind in map(type, odd_models.OBJECTIVES)}


def test_effects_and_objectives_survive_saving(write):
    registry = sk.Registry([OddModels()])
    for seed in range(40):
        problem = odd_models.odd_mix(seed)
        sk.save(problem, "p.json", registry=registry)
        assert json.loads(Path("p.json").read_text())["version"] == 3
        again = sk.read("p.json", registry=registry)
        first, second = (sk.simulate(each, any_plan(problem)) for each in (problem, again))
        assert (first.slots, first.value) == (second.slots, second.value)


def test_breaks_need_version_3(write):
    crew = [sk.Machine(breaks=[(8, 16)])]
    sk.save(sk.Problem.from_durations([10], machines=crew), "p.json")
    saved = json.loads(Path("p.json").read_text())
    assert (saved["version"], saved["machines"][0]["breaks"]) == (3, [[8, 16]])
    assert sk.simulate(sk.read("p.json"), [[0]]).makespan == 18


@pytest.mark.parametrize(
    "new", [{"effect": odd_models.Hurry()}, {"objective": odd_models.Waves()}], ids=min
)
def test_an_unregistered_plugin_is_refused_and_so_is_dot(write, new):
    problem = sk.Problem.from_durations([1, 2], machines=2, **new)
    with pytest.raises(sk.InputError, match=f"not registered.*schedkit_{min(new)}s"):
        sk.save(problem, "p.json")
    with pytest.raises(sk.InputError, match="DOT cannot hold"):
        sk.save(problem, "p.dot")


def test_what_an_effect_takes_from_cells_is_saved_or_refused(write):
    registry = sk.Registry([OddModels()])
    problem = sk.read(write("t.csv", "id,duration,paint\na,1,10\nb,2,20\n"), 1)
    sk.save(problem.replace(effect=Surcharge()), "p.json", registry=registry)
    assert sk.simulate(sk.read("p.json", registry=registry), [[0, 1]]).makespan == 33
    with pytest.raises(sk.InputError, match="pass it as --effect"):
        sk.save(problem.replace(effect=ForgetfulSurcharge()), "p.json", registry=registry)


@pytest.mark.parametrize("key", ["effect", "objective"])
def test_a_stored_spec_cannot_name_another_file(write, key):
    with pytest.raises(sk.InputError, match=f"{key} cannot name another file"):
        sk.read(write("p.json", json.dumps({"tasks": [], key: "any:file=other.csv"})), 1)
