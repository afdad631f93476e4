import random

import numpy as np
import pytest

import schedkit as sk


def test_seeded_generators_leave_the_global_state_alone():
    before = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    first, other, second = (sk.read("lognormal", 2, seed=s).durations.tolist() for s in (1, 2, 1))
    assert first == second != other
    assert before == (random.getstate(), np.random.get_state()[1].tolist())  # noqa: NPY002


ALL = "families=4,quantity=3,setup=0.5,release=0.5,due=0.4,weight=5,crew=0.6,skills=0.4"


@pytest.mark.parametrize("name", ["uniform", "lognormal", "layered"])
def test_the_shared_settings_draw_what_they_say(name):
    plain, problem = (sk.read(f"{name}:tasks=400{more}", 3) for more in ("", f",{ALL}"))
    assert (problem.times.tolist(), problem.edges) == (plain.times.tolist(), plain.edges)
    assert (set(problem.quantities), set(problem.weights)) == ({1, 2, 3}, {1, 2, 3, 4, 5})
    assert len(set(zip(problem.family_indices, problem.setups, strict=True))) == 4
    work = plain.durations * problem.quantities
    assert 0.25 <= problem.setups.mean() / work.mean() <= 0.76
    assert problem.releases.max() == pytest.approx(0.5 * work.sum() / 3, rel=0.05)
    assert (problem.dues >= problem.releases + work).all()
    assert all(0.7 <= machine.speed <= 1.3 for machine in problem.crew)
    assert 4 <= problem.allowed.sum() < 12
    assert problem.objective == "tardiness"


def test_changing_one_shared_setting_leaves_the_other_draws():
    first, second = (sk.read(f"uniform:weight=9,families={count}", 2) for count in (2, 7))
    assert first.weights.tolist() == second.weights.tolist()
