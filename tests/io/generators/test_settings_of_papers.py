import numpy as np
import pytest

import schedkit as sk


@pytest.mark.parametrize("name", ["uniform", "lognormal"])
def test_unrelated_machines_have_independent_times(name):
    times = sk.read(f"{name}:tasks=2000,unrelated=true", 3).times
    assert times.shape == (2000, 3)
    assert np.abs(np.corrcoef(np.log(times.T)) - np.eye(3)).max() < 0.1


def test_each_job_has_a_rate_of_its_own_and_other_draws_stay():
    plain = sk.read("uniform:tasks=300,due=0.5", 2)
    problem = sk.read("uniform:tasks=300,due=0.5,rates=0.7/0.75", 2)
    rates = {problem.task(at).curve.rate for at in range(300)}
    assert rates == {0.7, 0.71, 0.72, 0.73, 0.74, 0.75}
    assert (problem.times.tolist(), problem.dues.tolist()) == (
        plain.times.tolist(),
        plain.dues.tolist(),
    )


@pytest.mark.parametrize(("factor", "ends"), [(0, (0.7, 1.3)), (0.4, (0.3, 0.9)), (0.8, (0, 0.5))])
def test_due_dates_follow_the_tardiness_factor_and_range(factor, ends):
    problem = sk.read(f"uniform:tasks=2000,tardiness_factor={factor},due_range=0.6", 4)
    shares = problem.dues / (problem.times.sum() / 4)
    assert (shares.min(), shares.max()) == pytest.approx(ends, abs=0.005)


@pytest.mark.parametrize(
    "settings",
    [
        *("rates=0.8", "rates=0.9/0.7", "rates=0/1", "due_range=0.5", "tardiness_factor=0.5"),
        *("tardiness_factor=0.5,due_range=0.5,due=1", "tasks=5000000,unrelated=true"),
    ],
)
def test_settings_that_do_not_fit_are_refused(settings):
    with pytest.raises(sk.InputError, match=r"rates takes|together|pairs"):
        sk.read(f"uniform:{settings}", 20)
