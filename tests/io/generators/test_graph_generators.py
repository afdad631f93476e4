import numpy as np
import pytest

import schedkit as sk


@pytest.mark.parametrize(
    ("spec", "tasks", "edges", "depth"),
    [
        ("gaussian:size=5", 14, 19, 8),
        ("gauss-jordan:size=5", 15, 20, 5),
        ("fft:points=4", 15, 22, 5),
        ("lu:size=3", 14, 21, 7),
        ("cholesky:size=4", 20, 30, 10),
        ("laplace:size=4", 16, 24, 7),
        ("fork-join:tasks=6", 6, 8, 3),
        ("in-tree:tasks=7", 7, 6, 3),
        ("out-tree:tasks=13,branching=3", 13, 12, 3),
        ("chain:tasks=5", 5, 4, 5),
        ("layered:tasks=12,width=4,parents=1", 12, 8, 3),
    ],
)
def test_shapes(spec, tasks, edges, depth):
    problem = sk.read(spec, 2)
    assert (len(problem), len(problem.edges)) == (tasks, edges)
    assert sk.static_level(problem, np.ones(tasks)).max() == depth
    assert sk.Registry().generator(spec).count() == tasks


def test_ccr_and_heterogeneity():
    problem = sk.read("layered:ccr=5,heterogeneity=1", 4)
    assert np.mean([data for *_, data in problem.edges]) == pytest.approx(
        5 * problem.durations.mean()
    )
    spread = problem.duration_table.max(axis=1) / problem.duration_table.min(axis=1)
    assert 1.5 < spread.max() <= 3


@pytest.mark.parametrize(
    "spec", ["mesh:size=1000000", "uniform:tasks=1000000000000", "lu:size=100000", "fft:points=6"]
)
def test_impossible_sizes_are_refused(spec):
    with pytest.raises(sk.InputError, match=r"limit|power of two"):
        sk.read(spec, 2)


@pytest.mark.parametrize("shape", [0.5, 1, 2])
def test_topcuoglu_graphs_have_the_stated_height_and_out_degree(shape):
    heights = []
    for seed in range(60):
        problem = sk.read(f"topcuoglu:tasks=100,shape={shape},out_degree=2", 2, seed=seed)
        levels = sk.downward_rank(problem.replace(bandwidth=np.inf), np.ones(100)).astype(int)
        room = np.append(np.bincount(levels), 0)[levels + 1]
        assert all(levels[child] == levels[parent] + 1 for parent, child, _ in problem.edges)
        assert (problem.graph.successors.degrees() >= np.minimum(room, 2)).all()
        assert len(problem.edges) < 300
        heights.append(levels.max() + 1)
    assert np.mean(heights) == pytest.approx(10 / shape, rel=0.2)
