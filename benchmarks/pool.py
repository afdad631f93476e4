"""`sk.map` and `sk.Pool` beside `multiprocessing.Pool`, joblib and `ProcessPoolExecutor`.

Each time includes starting the processes, except joblib's, which keeps its own from call to call.
All work is arithmetic. Name some of `loads`, `memory` and `times` to print only those tables.
"""

import functools
import multiprocessing
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from operator import itemgetter
from typing import Any

import joblib
import numpy as np
import psutil

import schedkit as sk
from timing import header, row, shown

WORKERS = 2
REPEATS = 3
ITEM_STEPS = 60_000
LOAD_STEPS = 800_000
Item = tuple[Any, int]
Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
Way = Callable[[], list[Any]]
family = itemgetter(0)


def compute(steps: int) -> int:
    """About a millisecond for each 20,000 steps."""
    return sum(step * step % 7 for step in range(steps))


@functools.lru_cache(maxsize=2)
def load(family: Any) -> int:
    return compute(LOAD_STEPS)


@functools.lru_cache(maxsize=3)
def load_one_of_three(family: Any) -> int:
    return compute(LOAD_STEPS)


def with_load(item: Item) -> int:
    return load(item[0]) + compute(item[1])


def count_loads(item: Item) -> int:
    before = load_one_of_three.cache_info().misses
    load_one_of_three(item[0])
    compute(item[1])
    return load_one_of_three.cache_info().misses - before


def without_load(item: Item) -> int:
    return compute(item[1])


def trivial(number: int) -> int:
    return number + 1


def large(number: int) -> bytes:
    return bytes([number % 256]) * 8_000_000


def submitting(executor: Executor, function: Callable[[Any], Any], items: Iterable[Any]) -> Any:
    futures = [executor.submit(function, item) for item in items]
    return [future.result() for future in futures]


@contextmanager
def opened(name: str, **options: Any) -> Iterator[Map]:
    """The function with which one kind of pool maps. Only ours and `Pool.map` take options."""
    if name == "joblib":
        yield lambda function, items: joblib.Parallel(WORKERS)(map(joblib.delayed(function), items))
    elif name == "Pool.map":
        with multiprocessing.Pool(WORKERS) as pool:
            yield functools.partial(pool.map, **options)
    elif name == "Pool.imap":
        with multiprocessing.Pool(WORKERS) as pool:
            yield pool.imap
    elif name == "ProcessPoolExecutor":
        with ProcessPoolExecutor(WORKERS) as executor:
            yield functools.partial(submitting, executor)
    elif name == "sk.map":
        yield functools.partial(sk.map, workers=WORKERS, **options)
    elif name == "sk.Pool.submit":
        with sk.Pool(WORKERS, **options) as ours:
            yield functools.partial(submitting, ours)
    else:
        with sk.Pool(WORKERS) as ours:
            yield functools.partial(ours.map, **options)


def way(name: str, function: Any, calls: Sequence[Any], feed: Any = list, **options: Any) -> Way:
    """One pool's life, in which it maps over each call's items in the form that `feed` gives."""

    def run() -> list[Any]:
        with opened(name, **options) as mapping:
            return [result for items in calls for result in mapping(function, feed(items))]

    return run


def peers(function: Any, calls: Sequence[Any]) -> dict[str, Way]:
    return {
        name: way(name, function, calls) for name in ("Pool.map", "joblib", "ProcessPoolExecutor")
    }


def least(ways: dict[str, Way], repeats: int = REPEATS) -> dict[str, float]:
    """Each way's least time. They take turns, so that a slow spell of the machine hits all."""
    times: dict[str, list[float]] = {name: [] for name in ways}
    totals = set()
    for _ in range(repeats):
        for name, run in ways.items():
            began = time.perf_counter()
            results = run()
            times[name].append(time.perf_counter() - began)
            totals.add(sum(results))
    assert len(totals) == 1
    return {name: min(seconds) for name, seconds in times.items()}


def report(work: str, ours: float, others: dict[str, float]) -> None:
    best = min(others, key=others.__getitem__)
    rest = "; ".join(f"{name} {shown(others[name])}" for name in others if name != best)
    row(work, shown(ours), f"{best} {shown(others[best])}", f"{others[best] / ours:.2f}×", rest)


def race(work: str, ours: dict[str, Way], others: dict[str, Way], repeats: int = REPEATS) -> None:
    times = least(others | ours, repeats)
    for name in ours:
        report(f"{work}; {name}", times[name], {other: times[other] for other in others})


def skewed_families(rng: np.random.Generator) -> None:
    shares = 1 / np.arange(1, 17)
    families = rng.choice(len(shares), 150 * WORKERS, p=shares / shares.sum())
    calls = [[(int(each), ITEM_STEPS) for each in families]]
    hinted = functools.partial(way, function=with_load, calls=calls, family=family)
    ways = {
        "`sk.map`": hinted("sk.map"),
        "`submit`": hinted("sk.Pool.submit"),
        "`map` of a generator": hinted("sk.Pool.map", feed=iter),
        "the same with `buffersize=64`": hinted("sk.Pool.map", feed=iter, buffersize=64),
    }
    by_hand = {
        f"Pool.map, chunks of {size}": way("Pool.map", with_load, calls, sorted, chunksize=size)
        for size in (10, 20, 40, 75)
    }
    times = least(ways | by_hand, 2)
    in_arrival_order = least(peers(with_load, calls), 1)
    for name in ways:
        report(f"Skewed families; {name}", times[name], in_arrival_order)
    best = min(by_hand, key=times.__getitem__)
    report(
        "Skewed families; `sk.map`, the peer's input sorted", times["`sk.map`"], {best: times[best]}
    )


def nothing_to_learn(rng: np.random.Generator) -> None:
    steps = (ITEM_STEPS * rng.lognormal(0, 1, 120 * WORKERS)).astype(int)
    items = [(None, count) for count in steps.tolist()]
    once = functools.partial(way, function=without_load, calls=[items])
    ways = {
        "`sk.map`": once("sk.map"),
        "`map`": once("sk.Pool.map"),
        "`submit`": once("sk.Pool.submit"),
        "wrong families": once("sk.map", family=rng.zipf(1.5, len(items)) % 10),
        "durations reversed": once("sk.map", duration=1 / steps),
        "random features": once("sk.map", features=rng.random((len(items), 2))),
    }
    race("Nothing to learn, one call", ways, peers(without_load, [items]), 2)
    calls = [items[start::10] for start in range(10)]
    ways = {f"`{name}`": way(f"sk.Pool.{name}", without_load, calls) for name in ("map", "submit")}
    race("Nothing to learn, ten calls", ways, peers(without_load, calls), 2)


def times(rng: np.random.Generator) -> None:
    header(f"Work, on {WORKERS} processes", "schedkit", "Best peer", "Speed-up", "Other peers")
    calls = [range(100_000)]
    ways = {"`sk.map`": way("sk.map", trivial, calls), "`map`": way("sk.Pool.map", trivial, calls)}
    race("100,000 trivial items", ways, {"Pool.map": way("Pool.map", trivial, calls)}, 7)
    way("joblib", trivial, [range(WORKERS)])()
    skewed_families(rng)
    nothing_to_learn(rng)


def loads(rng: np.random.Generator) -> None:
    header("Ten calls over six families, on two workers that each hold three", "Loads")
    families = np.arange(30) % 6
    calls = [[(int(each), ITEM_STEPS) for each in rng.permutation(families)] for _ in range(10)]
    ways = {
        name: way(name, count_loads, calls, family=family)
        for name in ("sk.Pool.map", "sk.Pool.submit", "sk.map")
    }
    for name, run in (ways | peers(count_loads, calls)).items():
        row(name, str(sum(run())))


def extra_megabytes(name: str, options: dict[str, Any]) -> float:
    """The caller's greatest growth, while it spends a few milliseconds on each result."""
    process = psutil.Process()
    with opened(name, **options) as mapping:
        before = most = process.memory_info().rss
        for _ in mapping(large, range(200)):
            compute(2 * ITEM_STEPS)
            most = max(most, process.memory_info().rss)
    return float(most - before) / 1e6


def memory(rng: np.random.Generator) -> None:
    header("200 results of 8 MB", "More memory in the caller")
    for name, options in ("sk.Pool.map", {"buffersize": 4}), ("Pool.imap", {}):
        with ProcessPoolExecutor(1) as caller:  # A process keeps memory that it has once used.
            megabytes = caller.submit(extra_megabytes, name, options).result()
        given = [f"{option}={value}" for option, value in options.items()]
        row(", ".join([name, *given]), f"{megabytes:.0f} MB")


def main() -> None:
    for table in memory, times, loads:
        if table.__name__ in sys.argv[1:] or not sys.argv[1:]:
            table(np.random.default_rng(0))


if __name__ == "__main__":
    # Under this file's own name joblib's processes import the cache, which they cannot unpickle.
    import pool

    pool.main()
