"""How `map` shares its items, on simulated workers with a simulated clock."""

import heapq
import math
from collections import OrderedDict
from types import SimpleNamespace

import numpy as np
import pytest

from schedkit.running import sharing
from schedkit.running.backlog import values_at
from schedkit.running.driver import Finished
from schedkit.running.hints import line_up


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(sharing, "time", SimpleNamespace(perf_counter=lambda: clock.now))
    return clock


@pytest.fixture
def simulate(clock):
    """Gives the makespan, and each worker's items. A worker has one family loaded at a time."""

    def simulate(times, workers, needs=None, load=0.0, family=None, duration=None, features=None):
        clock.now = 0.0
        hints = [None if hint is None else list(hint) for hint in (family, duration, features)]
        queue = sharing.SharedQueue(workers, line_up(range(len(times)), *hints))
        done, running, idle = [[] for _ in range(workers)], [], [*range(workers)]
        while True:
            for worker in idle.copy():
                if batch := queue.take(worker, 1):
                    item, before = batch[0], done[worker][-1:]
                    is_cold = needs is not None and [needs[b] for b in before] != [needs[item]]
                    seconds = float(times[item] + load * is_cold)
                    heapq.heappush(running, (clock.now + seconds, worker, batch[0], seconds))
                    done[worker].append(item)
                    idle.remove(worker)
            if not running:
                assert sorted(item for row in done for item in row) == [*range(len(times))]
                return clock.now, done
            clock.now = min(running[0][0], clock.now + 0.5 if idle else math.inf)
            if clock.now == running[0][0]:
                _, worker, at, seconds = heapq.heappop(running)
                queue.finish(Finished(worker, [at], [None], {}, seconds, 0.0))
                idle.append(worker)

    return simulate


@pytest.mark.parametrize("workers", [2, 4, 8])
@pytest.mark.parametrize("seed", range(3))
def test_skewed_families_come_close_to_one_load_each(simulate, seed, workers):
    needs = np.random.default_rng(seed).zipf(1.5, 2000) % 24
    makespan, _ = simulate([1.0] * 2000, workers, needs, load=20, family=needs)
    assert makespan <= (2000 + 20 * len(set(needs))) / workers + 2 * 20


def test_an_idle_worker_leaves_what_it_could_not_load_in_time(simulate):
    needs = [0] * 40 + [1] * 10
    makespan, done = simulate([1.0] * 50, 2, needs, load=100, family=needs)
    assert (makespan, [*map(len, done)]) == (140, [40, 10])


def test_an_idle_worker_helps_once_a_family_proves_slow(simulate):
    needs, times = [0] * 40 + [1] * 10, [1.0] * 20 + [50.0] * 20 + [1.0] * 10
    assert simulate(times, 2, needs, load=100, family=needs)[0] < 0.65 * (100 + sum(times[:40]))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("hint", ["one family", "families", "features", "random", "reversed"])
def test_wrong_hints_cost_little(simulate, hint, seed):
    rng = np.random.default_rng(seed)
    times = rng.uniform(1, 10, 200)
    hints = {
        "one family": {"family": [0] * 200},
        "families": {"family": rng.zipf(1.5, 200) % 9, "duration": 1 / times},
        "features": {"features": rng.random((200, 3))},
        "random": {"duration": rng.lognormal(0, 3, 200)},
        "reversed": {"duration": 1 / times},
    }
    assert simulate(times, 4, **hints[hint])[0] <= 1.05 * times.sum() / 4


@pytest.mark.parametrize("power", [1, -1])
def test_the_long_item_starts_early_even_if_the_durations_are_reversed(simulate, power):
    times = np.array([1.0] * 20 + [20.0])
    assert simulate(times, 2, duration=times**power)[0] <= 21


def test_neighbours_in_features_follow_each_other(simulate):
    values = np.random.default_rng(0).permutation(100)
    _, done = simulate([1.0] * 100, 2, features=values)
    assert sum(np.count_nonzero(np.diff(values[row]) != 1) for row in done) <= 2


@pytest.mark.parametrize("count", [300, 3000])
def test_a_tour_of_several_features_takes_short_steps(count):
    points = np.random.default_rng(0).random((count, 2)) * [1, 1000]
    ((_, order),) = line_up(range(count), None, None, list(points)).families
    steps = np.linalg.norm(np.diff(points[order] / [1, 1000], axis=0), axis=1)
    assert sorted(order) == [*range(count)]
    assert steps.sum() < 1.2 * math.sqrt(count)  # The best tour has about 0.71 √n.


class Lasting:
    """Two simulated workers of a pool, which each hold three families."""

    def __init__(self, clock, load, seconds):
        self.clock = clock
        self.load = load
        self.seconds = seconds
        self.queue = sharing.SharedQueue(2)
        self.held = [OrderedDict(), OrderedDict()]
        self.families = []
        self.loads = 0

    def add(self, families):
        first = len(self.families)
        self.families += families
        self.queue.add(line_up(range(first, len(self.families)), families))

    def drain(self):
        """Yields the worker and the family of each task as it ends."""
        running = {}
        while True:
            for worker in {0, 1} - running.keys():
                if batch := self.queue.take(worker, 1):
                    seconds = self.seconds + self.use(worker, self.families[batch[0]])
                    running[worker] = self.clock.now + seconds, batch, seconds
            if not running:
                return
            worker = min(running, key=running.get)
            self.clock.now = min(running[worker][0], self.clock.now + 0.025)
            if self.clock.now == running[worker][0]:
                _, batch, seconds = running.pop(worker)
                self.queue.finish(Finished(worker, batch, [None], {}, seconds, 0.0))
                yield worker, self.families[batch[0]]

    def use(self, worker, family):
        held = self.held[worker]
        is_loaded = held.pop(family, False)
        held[family] = True
        if len(held) > 3:
            held.popitem(last=False)
        self.loads += not is_loaded
        return 0.0 if is_loaded else self.load


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("load", [0.05, 0.3])
def test_ten_calls_over_six_families_need_at_most_eight_loads(clock, seed, load):
    pool = Lasting(clock, load, 0.003)
    rng = np.random.default_rng(seed)
    for _ in range(10):
        pool.add(rng.integers(6, size=48).tolist())
        assert len(list(pool.drain())) == 48
    assert pool.loads <= 8


def test_a_family_that_stays_in_demand_spreads_to_an_idle_worker(clock):
    pool = Lasting(clock, 1.0, 0.02)
    workers = []
    for _ in range(200):
        pool.add(["hot"] * 10)
        workers = [worker for worker, _ in pool.drain()]
    assert (pool.loads, workers.count(0)) == (2, 5)


def test_busy_families_do_not_starve_another(clock):
    pool = Lasting(clock, 0.1, 0.01)
    pool.add(["a", "b"] * 5 + ["rare"])
    for _, family in pool.drain():
        assert clock.now < 3
        if family == "rare":
            return
        pool.add([family])
    pytest.fail("it never ran")


def test_a_batch_from_the_back_of_a_lot_finds_its_items():
    queue = sharing.SharedQueue(2)
    queue.add(line_up(range(4), None, [4, 3, 2, 1]))
    queue.add(line_up(range(4, 40)))
    assert list(queue.take(0, 1)) == [0]
    assert values_at(range(40), queue.take(1, 3)) == [39, 38, 37]


def test_a_batch_holds_only_companions_and_unwanted_tasks_are_dropped():
    calls = {0: range(0), 1: range(10, 20), 2: range(20, 30)}
    queue = sharing.SharedQueue(1, companions=lambda task: calls[task // 10])
    for tasks in range(3), range(10, 12), range(12, 13), range(20, 30):
        queue.add(line_up(tasks))
    assert list(queue.take(0, 99)) == [10, 11, 12]
