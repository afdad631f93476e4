import copy
import pickle
import re
import runpy
import warnings
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import odd_models
import schedkit as sk
from schedkit.testing import assert_conforms
from schedkit_gym import PolicyDispatcher, SchedulingEnv

FOLDER = Path(__file__).parent.parent
VARIED = "tasks=9,families=3,quantity=4,setup=0.5,release=0.5,due=0.4,weight=5,crew=0.5,skills=0.6"
SETTING = {"machines": 3, "curve": "power:rate=0.8"}


class Random(PolicyDispatcher):
    def act(self, observation, context):
        return context.rng.choice(np.flatnonzero(observation["action_mask"]))


@pytest.mark.parametrize("source", ["uniform:tasks=6", f"layered:{VARIED}"])
def test_gymnasiums_checker_has_no_complaint(source):
    with warnings.catch_warnings(action="error"):
        check_env(gymnasium.make("schedkit/Scheduling-v0", source=source, **SETTING).unwrapped)


MODELS = [
    {"objective": name} for name in ("makespan", "completion", "lateness", "tardiness", "late")
]
MODELS += [
    {"effect": effect, "objective": objective}
    for effect, objective in zip(odd_models.EFFECTS, odd_models.OBJECTIVES, strict=True)
]


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("generator", ["uniform", "layered"])
def test_rewards_sum_to_minus_the_simulated_value(generator, model):
    setting = SETTING | model | {"learning": "transfer=0.3,half_life=50"}
    environment = SchedulingEnv(f"{generator}:{VARIED}", max_tasks=12, strict=True, **setting)
    for seed in range(4):
        _, info = environment.reset(seed=seed)
        environment.action_space.seed(seed)
        rewards, done = [], False
        while not done:
            action = environment.action_space.sample(info["action_mask"])
            observation, reward, done, _, info = environment.step(action)
            assert observation in environment.observation_space
            rewards.append(reward)
        schedule = sk.simulate(environment.partial.problem, environment.partial.plan)
        assert (len(rewards), -sum(rewards)) == (9, pytest.approx(schedule.value))
        seen = [observation[key][schedule.task_indices] for key in ("machine", "started", "ended")]
        unit = schedule.problem.durations.mean()
        slots = [schedule.machine_indices, schedule.starts / unit, schedule.ends / unit]
        np.testing.assert_allclose(seen, slots, rtol=1e-6)


def small(**options):
    crew = [sk.Machine(), sk.Machine(families=["x"])]
    problem = sk.Problem.from_durations(
        [2, 4, 6], families=[*"xyx"], edges=[("0", "2")], machines=crew, curve="power:rate=0.5"
    )
    environment = SchedulingEnv(problem, **options)
    environment.reset()
    return environment


def test_an_observation_shows_what_each_allowed_action_would_do():
    environment = small(max_tasks=4)
    assert environment.action_masks().tolist() == [1, 1, 1, 0, 0, 0, 0, 0]
    seen = environment.step(1)[0]
    assert (4 * seen["end"]).tolist() == [[0, 0], [4, 0], [8, 5], [0, 0]]
    assert (4 * seen["start"]).tolist() == [[0, 0], [0, 0], [2, 2], [0, 0]]
    assert (4 * seen["rank"]).tolist() == [8, 4, 6, 0]
    assert [seen[key].tolist() for key in ("waiting", "count")] == [[0, 1, 1, 0], [0, 1]]


def test_an_observation_shows_the_edges_and_the_times_of_later_tasks():
    times = [[2, 6], [None, 4], [4, 4]]
    problem = sk.Problem.from_durations(times, edges=[(2, 1, 4.0), (0, 2, 16.0)], bandwidth=2)
    environment = SchedulingEnv(problem, max_edges=3)
    environment.reset()
    seen = environment.step(1)[0]
    assert seen["time"].tolist() == [[0.5, 1.5], [-1, 1], [1, 1]]
    assert seen["edge_index"].tolist() == [[0, 2, 0], [2, 1, 0]]
    assert seen["edge_delay"].tolist() == [2, 0.5, 0]
    assert seen["edge_mask"].tolist() == [1, 1, 0]
    assert seen["last"].tolist() == [-1, 0]
    with pytest.raises(sk.InputError, match="2 edges, but max_edges is 1"):
        SchedulingEnv(problem, max_edges=1)


@pytest.mark.parametrize("source", ["layered:tasks=12", "topcuoglu:tasks=30", "in-tree:tasks=3"])
def test_the_default_leaves_room_for_the_edges_of_other_draws(source):
    environment = SchedulingEnv(source, machines=2)
    for seed in range(100):
        edges = environment.reset(seed=seed)[0]["edge_mask"].sum()
        assert edges == len(environment.partial.problem.graph)


def test_an_episode_takes_any_member_of_a_folder_or_a_list(tmp_path):
    def sizes(source):
        environment = SchedulingEnv(source, machines=2)
        return {environment.reset(seed=seed)[0]["waiting"].sum() for seed in range(30)}

    (tmp_path / "a.csv").write_text("duration\n3\n")
    (tmp_path / "b.csv").write_text("duration\n3\n5\n")
    (tmp_path / "notes.txt").write_text("")
    with pytest.warns(sk.SchedkitWarning, match="notes.txt"):
        assert sizes(tmp_path) == {1, 2}
    assert sizes([tmp_path / "b.csv", "chain:tasks=5", sk.read("uniform:tasks=3", 1)]) == {2, 3, 5}
    with pytest.raises(sk.InputError, match="no problem"):
        sizes([])


@pytest.mark.parametrize("twin_of", [copy.deepcopy, lambda one: pickle.loads(pickle.dumps(one))])
def test_a_copy_goes_on_as_the_original_does(twin_of):
    def played(environment):
        return [environment.step(5)[:2] for _ in range(3)], environment.reset()[0]

    environment = SchedulingEnv(f"layered:{VARIED}", effect=odd_models.Tiredness(), **SETTING)
    environment.reset(seed=3)
    environment.step(0)
    twin = twin_of(environment)
    np.testing.assert_equal(played(twin), played(environment))


def test_it_renders_the_plan_so_far():
    rendered = {}
    for mode in "ansi", "rgb_array", None:
        environment = small(render_mode=mode)
        environment.step(1)
        environment.step(2)
        rendered[mode] = environment.render()
    assert (rendered["ansi"], rendered[None]) == ("0: 1\n1: 0\nmakespan 4\n", None)
    drawn = (rendered["rgb_array"] < 255).any(axis=2)
    assert [drawn[60].mean(), drawn[180].mean()] == pytest.approx([1, 0.5], abs=0.01)


def test_a_policy_sees_through_the_wrappers_of_its_training():
    class Ends(gymnasium.ObservationWrapper):
        def observation(self, observation):
            return self.unwrapped.partial.ready_times()[1]

    class EarliestEnd(PolicyDispatcher):
        def wrap(self, environment):
            return Ends(environment)

        def act(self, observation, context):
            return observation.argmin()

    problem = sk.Problem.from_durations([5, 1, 3], machines=2)
    assert sk.solve(problem, EarliestEnd()).plan == [[1, 0], [2]]


def test_a_masked_action_is_replaced_openly_or_refused():
    lenient = small()
    assert (lenient.step(3)[4]["replaced"], lenient.step(2)[4]["replaced"]) == (True, False)
    assert lenient.partial.plan == [[0, 1], []]
    for environment, action in (small(strict=True), 3), (small(), 6), (small(), -1):
        with pytest.raises(sk.PlanError):
            environment.step(action)
    lenient.step(4)
    with pytest.raises(gymnasium.error.ResetNeeded):
        lenient.step(0)


def test_each_kind_of_source_gives_its_problems(tmp_path):
    def durations(environment, **options):
        environment.reset(**options)
        return environment.partial.problem.durations.tolist()

    (file := tmp_path / "jobs.csv").write_text("duration\n3\n5\n")
    assert durations(SchedulingEnv(str(file), machines=2)) == [3, 5]
    drawn = SchedulingEnv("uniform:tasks=9", machines=2)
    assert durations(drawn, seed=1) == durations(drawn, seed=1) != durations(drawn)
    own = SchedulingEnv(lambda seed: sk.Problem.from_durations([7], machines=1), machines=2)
    assert durations(own) == [7]
    with pytest.raises(sk.InputError, match="max_tasks"):
        own.reset(options={"problem": sk.read(file, 2)})


def test_a_policy_is_a_dispatcher_like_any_other():
    class Fixed(Random):
        shape = 5, 2

    assert_conforms(Random())
    sources = [f"uniform:tasks={count}" for count in (4, 6)]
    assert [run.skipped for run in sk.compare(sources, Fixed(), machines=2).runs] == [False, True]


def test_the_example_learns_to_beat_snpt_on_unseen_lists():
    example = runpy.run_path(str(FOLDER / "examples/train.py"))
    trained, untrained = example["Learned"](tuple(example["train"](4, 0))), example["Learned"]()
    problems = [sk.read(example["SOURCE"], 4, example["CURVE"], seed=seed) for seed in range(20)]
    snpt, before, after = (
        np.array([sk.solve(problem, dispatcher).makespan for problem in problems])
        for dispatcher in ("snpt", untrained, trained)
    )
    assert (after / snpt).mean() < 0.95 < 1 < (before / snpt).mean()


def test_the_readme_runs(capsys):
    blocks = re.findall(r"```python\n(.*?)```", (FOLDER / "README.md").read_text(), re.S)
    exec("\n".join(blocks), {"__name__": "readme"})
    assert "EarliestEnd" in capsys.readouterr().out
