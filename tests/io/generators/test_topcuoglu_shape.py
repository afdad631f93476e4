import numpy as np
import pytest

import schedkit as sk


def widths(spec, seed):
    problem = sk.read(spec, 2, seed=seed).replace(bandwidth=np.inf)
    return np.bincount(sk.downward_rank(problem, np.ones(len(problem))).astype(int))


@pytest.mark.parametrize("spec", ["tasks=2", "tasks=5", "tasks=20", "tasks=20,shape=100"])
def test_every_draw_has_edges(spec):
    assert all(sk.read(f"topcuoglu:{spec}", 2, seed=seed).edges for seed in range(60))


@pytest.mark.parametrize(("tasks", "shape"), [(20, 0.5), (20, 1), (20, 2), (100, 1), (100, 2)])
def test_height_and_width_are_those_that_the_shape_states(tasks, shape):
    draws = [widths(f"topcuoglu:tasks={tasks},shape={shape}", seed) for seed in range(60)]
    width = shape * tasks**0.5
    assert np.mean([len(draw) for draw in draws]) == pytest.approx(tasks / width, rel=0.1)
    assert np.mean([draw.mean() for draw in draws]) == pytest.approx(width, rel=0.1)
    assert max(draw.max() for draw in draws) < 1.6 * width
    assert len({tuple(draw) for draw in draws}) > 3
