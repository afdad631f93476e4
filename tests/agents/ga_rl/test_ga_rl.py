"""GA+RL's two halves, each against a plain transcription or its definition."""

import itertools

import numpy as np
import pytest

import naive
import naive_heuristics as papers
import odd_models
import schedkit as sk
from interpreting import interpreted  # noqa: F401
from schedkit.agents.ga_rl import block_learning, genetic
from schedkit.engine.rng import randint, uniform


def q_learning(problem, blocks, agent, rng):
    """The (task, machine) pairs of each block's best episode, with Q in a dictionary."""

    def board_after(pairs):
        board = papers.Board(problem)
        for pair in pairs:
            board.put(*pair)
        return board

    def actions(board, block, copying):
        placed, tasks = {task for task, _ in board.ends}, []
        for task in (task for task in block if task not in placed):
            earlier = sorted(other for other, _ in board.facts.before[task])
            tasks += [other for other in earlier if other in placed and copying]
            tasks += [task] * placed.issuperset(earlier)
        pairs = itertools.product(dict.fromkeys(tasks), board.machines)
        return dict.fromkeys((pair for pair in pairs if pair not in board.ends), 0.0)

    def episode(done, block, q):
        board, pairs, last, reward = board_after(done), [], None, 0
        copies = len(block) * problem.machines * problem.allows_copies
        while not {task for task, _ in board.ends}.issuperset(block):
            values = q.setdefault(frozenset(pairs), actions(board, block, copies > 0))
            if last:
                old, action = last
                old[action] += agent.alpha * (
                    reward + agent.gamma * max(values.values()) - old[action]
                )
            listed, drawn = list(values), randint(rng, len(values))
            greedy = max(listed[drawn:] + listed[:drawn], key=values.get)
            pair = listed[drawn] if uniform(rng) < agent.epsilon else greedy
            copies -= any(task == pair[0] for task, _ in board.ends)
            before = max(board.ends.values(), default=0)
            board.put(*pair)
            pairs.append(pair)
            last, reward = (values, pair), before - max(board.ends.values())
        last[0][last[1]] += agent.alpha * (reward - last[0][last[1]])
        return max(board.ends.values()), pairs

    done = []
    for block in blocks:
        q = {}
        episodes = [episode(done, block, q) for _ in range(agent.episodes)]
        done += min(episodes, key=lambda episode: episode[0])[1]
    return done


@pytest.mark.parametrize("seed", range(6))
def test_blocks_are_solved_by_q_learning(seed):
    problem = sk.read("layered:tasks=9,width=3,ccr=2", 2, seed=seed, duplicate=seed % 2 == 1)
    agent = sk.GaRl(episodes=25, epsilon=0.2, alpha=0.5, gamma=0.75)
    solver = genetic._Solver(problem, agent, sk.Context(seed=seed))
    order = np.argsort(-sk.upward_rank(problem)).tolist()
    expected = q_learning(problem, [order[:4], order[4:5], order[5:]], agent, solver._rng.copy())
    solved = solver.solve(bytes([0, 0, 0, 1, 1, 0, 0, 0, 1]), None)
    assert [divmod(action, 2) for action in solved.actions.tolist()] == expected


def test_an_episode_makes_no_more_copies_than_its_block_has_task_machine_pairs():
    problem = sk.read("fork-join:tasks=14", 2, duplicate=True)
    for seed in range(10):
        solver = genetic._Solver(problem, sk.GaRl(episodes=1), sk.Context(seed=seed))
        solved = solver.solve(bytes([1] * 14), None)
        assert np.diff(solved.slots_at).max() <= 3


def test_a_full_table_is_cleared_and_the_learning_goes_on(monkeypatch):
    monkeypatch.setattr(block_learning, "_MOST_STATES", 4)
    monkeypatch.setattr(block_learning, "_ROWS", 8)
    problem = sk.read("layered:tasks=12", 3)
    assert sk.solve(problem, "ga-rl:population=2,generations=1,episodes=5").makespan > 0


def test_a_child_inherits_the_blocks_that_it_shares_with_its_parent():
    problem = sk.read("layered:tasks=12", 4)
    solver = genetic._Solver(problem, sk.GaRl(episodes=1), sk.Context())
    parent = solver.solve(bytes([0, 0, 1, 0, 0, 1, 0, 0, 0, 0, 0, 1]), None)
    child = solver.solve(bytes([0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1]), parent)
    assert child.actions[:6].tolist() == parent.actions[:6].tolist()
    assert child.actions[6:].tolist() != parent.actions[6:].tolist()
    assert sorted(child.actions // 4) == list(range(12))


@pytest.mark.parametrize("mutation", [0, 1])
def test_children_come_from_one_crossing_point_and_at_most_one_flip(mutation):
    planner = sk.GaRl(population=200, mutation=mutation).start(sk.Context())
    parents = [genetic._Individual(0, bytes([gene] * 8 + [1]), None, None, None) for gene in (0, 1)]
    crossings = {
        bytes([a] * point + [b] * (8 - point) + [1])
        for a, b, point in itertools.product((0, 1), (0, 1), range(9))
    }
    children = {cuts for cuts, _ in planner._children(parents)}
    flips = {min(sum(np.not_equal([*one], [*two])) for two in crossings) for one in children}
    assert (max(flips), {cuts[-1] for cuts in children}) == (mutation, {1})
    assert len(children) > 12


def test_the_best_survive_so_no_generation_is_worse():
    problem = sk.read("layered:tasks=14", 3)
    schedule = sk.solve(problem, "ga-rl:population=4,generations=8,episodes=2")
    assert list(schedule.history) == sorted(schedule.history, reverse=True)
    assert schedule.makespan == schedule.history[-1] < schedule.history[0]


@pytest.mark.parametrize(
    ("objective", "best"), [("completion", 10), ("lateness", 0), (odd_models.LongestFlow(), 9)]
)
def test_it_aims_at_the_problems_own_objective(objective, best):
    # By rank the longest task comes first, and every order has the same makespan.
    weights = [1, 3, 6] if isinstance(objective, sk.Objective) else None
    problem = sk.Problem.from_durations(
        [3, 2, 1], machines=1, dues=[6, 3, 1], weights=weights, objective=objective
    )
    assert sk.solve(problem, "ga-rl:population=8,generations=3").value == best


def test_ga_rl_needs_duplication_for_p2_and_reports_each_generation(root):
    problem = sk.read(root / "examples/graphs/P2.json")
    alone = sk.solve(problem, "ga-rl:generations=10")
    copied = sk.solve(problem.replace(duplicate=True), "ga-rl:generations=30")
    assert (len(alone.slots), alone.makespan, copied.makespan) == (15, 420, 400)
    assert len(copied.history) == 31
    assert list(copied.history) == sorted(copied.history, reverse=True)


def test_ga_rl_gives_valid_plans_on_every_kind_of_problem():
    for seed in range(100):
        problem = naive.random_problem(seed, most_tasks=12)
        schedule = sk.solve(problem, sk.GaRl(population=4, generations=3, episodes=10))
        assert schedule.makespan == pytest.approx(
            max(naive.ends_of(problem, schedule.plan).values())
        )
