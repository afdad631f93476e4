"""The least wait of each task in a graph, against the same rule written without short cuts."""

import math

import pytest

import schedkit as sk
from schedkit.engine.bounds.paths import task_windows


def naive_heads(problem):
    heads, times, inward = [0.0] * len(problem), problem.durations, problem.graph.predecessors
    for task in problem.graph.order:
        edges = range(inward.first[task], inward.first[task + 1])
        if not edges:
            continue
        delays = {inward.task[edge]: inward.data[edge] for edge in edges}
        arrival = {one: heads[one] + times[one] + delay for one, delay in delays.items()}
        senders = sorted(arrival, key=arrival.get, reverse=True)
        options, home = [max(arrival.values())], 0.0
        for count, newest in enumerate(senders, 1):
            kept = senders[:count]
            queue = min(heads[one] for one in kept) + times[kept].sum()
            home = max(home, queue, heads[newest] + times[newest])
            options.append(max([home, *(arrival[one] for one in senders[count:])]))
        most = math.ceil(len(senders) / problem.machines)
        busiest = max(times[senders].sum() / problem.machines, most * times[senders].min())
        heads[task] = max(min(options), min(heads[one] for one in senders) + busiest)
    return heads


@pytest.mark.parametrize("machines", [2, 3, 8])
@pytest.mark.parametrize("ccr", [0, 0.3, 2, 20])
@pytest.mark.parametrize("parents", [2, 7])
def test_heads_are_those_of_the_rule_without_short_cuts(parents, ccr, machines):
    problem = sk.read(f"layered:tasks=80,width=10,parents={parents},ccr={ccr}", machines)
    assert task_windows(problem).heads == pytest.approx(naive_heads(problem))


def test_three_equal_predecessors_take_two_rounds_on_two_machines():
    join = sk.Problem.from_durations([4, 4, 4, 1], machines=2, edges=[(0, 3), (1, 3), (2, 3)])
    assert task_windows(join).heads.tolist() == [0, 0, 0, 8]
