import asyncio
import concurrent.futures as futures
import gc
import itertools
import os
import textwrap
import threading
import time
import weakref
from pathlib import Path

import pytest

import schedkit as sk
from processes import is_gone, note, notes, wait_for


@pytest.fixture(scope="module")
def pool():
    with sk.Pool(2) as pool:
        yield pool


def held(path):
    """A task that goes on until the file exists."""
    wait_for(Path(path).exists)
    return os.getpid()


def test_it_is_an_executor(pool):
    assert isinstance(pool, futures.Executor)
    assert pool.submit(int, "ff", base=16).result() == 255
    assert list(pool.map(pow, [2, 3, 4], itertools.count(1), chunksize=9)) == [2, 9, 64]
    assert list(pool.map(len, [(1, 2), ()])) == [2, 0]
    assert list(pool.map(abs, [])) == []
    calls = [pool.submit(lambda n=n: n * n) for n in range(20)]
    assert {call.result() for call in futures.as_completed(calls)} == {n * n for n in range(20)}
    assert futures.wait(calls).done == set(calls)


def test_asyncio_and_several_threads_share_it(pool):
    async def serve():
        loop = asyncio.get_running_loop()
        return await asyncio.gather(*(loop.run_in_executor(pool, abs, -n) for n in range(9)))

    def batch(offset):
        return list(pool.map(lambda n: n + offset, range(300), family=lambda n: n % 3))

    with futures.ThreadPoolExecutor(4) as threads:
        batches = threads.map(batch, range(4))
        assert asyncio.run(serve()) == [*range(9)]
        assert list(batches) == [[*range(offset, offset + 300)] for offset in range(4)]


@pytest.mark.parametrize("buffersize", [None, 1, 7])
@pytest.mark.parametrize("source", [list, iter])
def test_hints_never_change_the_results(pool, source, buffersize):
    offered = {"family": [n % 4 for n in range(40)], "duration": max, "features": lambda *p: p}
    for hints in [offered, *({name: hint} for name, hint in offered.items())]:
        results = pool.map(divmod, source(range(40)), [3] * 40, buffersize=buffersize, **hints)
        assert list(results) == [divmod(n, 3) for n in range(40)]


def test_a_buffer_bounds_what_is_read_ahead(pool):
    source = itertools.count()
    results = pool.map(abs, source, buffersize=4)
    assert list(itertools.islice(results, 50)) == [*range(50)]
    assert next(source) <= 49 + 4


def test_nothing_is_kept_of_finished_calls(pool):
    item = {1}
    result = pool.submit(set, item).result()
    references = [weakref.ref(item), weakref.ref(result)]
    del item, result
    wait_for(lambda: gc.collect() >= 0 and not any(each() for each in references))


def test_the_first_failure_is_raised_and_the_rest_is_not_run(tmp_path):
    def work(item):
        note(tmp_path / "started", item)
        if item == 3:
            held(tmp_path / "raised")
        return 1 // (item - 2)

    with sk.Pool(1) as pool:
        results = pool.map(work, range(5000))
        assert [next(results), next(results)] == [-1, -1]
        with pytest.raises(ZeroDivisionError) as caught:
            next(results)
        (tmp_path / "raised").touch()
    assert "return 1 // (item - 2)" in caught.value.__notes__[0]
    assert len(notes(tmp_path / "started")) < 500


@pytest.mark.parametrize("buffersize", [None, 3])
def test_the_failure_of_the_earliest_item_is_raised_though_it_comes_last(tmp_path, buffersize):
    def work(item):
        if item == 5:
            held(tmp_path / "failed")
            raise KeyError(item)
        if item == 6:
            (tmp_path / "failed").touch()
            raise ValueError(item)
        return item

    with sk.Pool(2) as pool:
        results = pool.map(work, iter(range(9)), buffersize=buffersize)
        assert list(itertools.islice(results, 5)) == [*range(5)]
        with pytest.raises(KeyError):
            next(results)


@pytest.mark.parametrize("fresh", [False, True])
def test_a_module_that_a_call_brings_has_a_stream_in_each_pool(write, python, fresh):
    write("late.py", "import random\nrng = random.Random(0)\ndef draw(): return rng.random()")
    text = f"""
        import schedkit as sk
        with sk.Pool(1, fresh={fresh}) as first, sk.Pool(1, fresh={fresh}) as second:
            import late
            print(first.submit(late.draw).result() != second.submit(late.draw).result())
    """
    assert python(write("script.py", textwrap.dedent(text))).stdout == "True\n"


def test_a_crash_or_a_timeout_costs_one_task(tmp_path):
    def work(item):
        note(tmp_path / "started", item)
        return {1: lambda: os._exit(3), 2: lambda: time.sleep(600)}.get(item, int)()

    with sk.Pool(1, timeout=1.5) as pool:
        calls = [pool.submit(work, item) for item in range(4)]
        unsendable = pool.submit(id, threading.Lock())
    errors = [call.exception() for call in calls]
    assert [type(error) for error in errors] == [type(None), sk.RunError, sk.RunError, type(None)]
    assert "exit code 3" in str(errors[1])
    assert "timed out after 1.5 s" in str(errors[2])
    assert "cannot be pickled" in str(unsendable.exception())
    assert notes(tmp_path / "started") == [0, 1, 2, 3]


def test_waiting_calls_can_be_cancelled(tmp_path):
    pool = sk.Pool(1)
    first = pool.submit(held, tmp_path / "go")
    wait_for(first.running)
    calls = [pool.submit(note, tmp_path / "started", item) for item in range(3)]
    late = pool.map(abs, [1], timeout=0)
    dropped = pool.map(abs, [1])
    with pytest.raises(TimeoutError):
        next(late)
    assert [calls[1].cancel(), first.cancel()] == [True, False]
    pool.shutdown(wait=False, cancel_futures=True)
    assert all(call.cancelled() for call in calls)
    with pytest.raises(RuntimeError, match="after shutdown"):
        pool.submit(abs, 1)
    (tmp_path / "go").touch()
    pool.shutdown()
    with pytest.raises(futures.CancelledError):
        next(dropped)
    assert futures.wait(calls).done == set(calls)
    assert notes(tmp_path / "started") == []
    assert is_gone(first.result())


def test_a_pool_that_is_dropped_finishes_its_calls_and_ends():
    call = sk.Pool(1).submit(os.getpid)
    wait_for(lambda: is_gone(call.result()))


def test_a_family_returns_to_the_process_that_knows_it(tmp_path):
    with sk.Pool(2, family=lambda name: name) as pool:
        paths = [tmp_path / "a", tmp_path / "b"]
        calls = [pool.submit(held, path) for path in paths]
        wait_for(lambda: all(call.running() for call in calls))
        for path in paths:
            path.touch()
        owners = [call.result() for call in calls]
        assert owners[0] != owners[1]
        for at in 1, 1, 0, 1, 0, 0:
            assert pool.submit(held, paths[at]).result() == owners[at]


SCRIPT = """
    import dataclasses, functools, numpy, schedkit as sk
    model = None
    seen = []
    options = {"scale": 1}
    rng = numpy.random.default_rng(0)

    @dataclasses.dataclass
    class Item:
        n: int
        offset = 0
        made = []

    def load():
        global model
        model = "loaded"
        Item.made.append("by load")

    @functools.cache
    def slow(n):
        return len(seen)

    def work(item):
        seen.append(item.n)
        Item.made.append(item.n)
        return model, len(seen), len(Item.made), Item(item.n * options["scale"] + Item.offset)

    with sk.Pool(1, initializer=load, fresh=FRESH) as pool:
        assert pool.submit(slow, 0).result() == 0
        assert pool.submit(work, Item(5)).result() == ("loaded", 1, 2, Item(5))
        options["scale"] = 2
        assert list(pool.map(work, [Item(5)])) == [("loaded", 2, 3, Item(10))]
        assert list(pool.map(slow, [0, 1])) == [0, 2]
        Item.offset = 1
        assert pool.submit(lambda: work(Item(5))[3]).result() == Item(11)
        for limit in 1, 2, 1:
            assert list(pool.map(lambda n: n + limit, [0])) == [limit]
        for helper in lambda: 1, lambda: 2:
            assert pool.submit(lambda: helper()).result() == helper()
        draws = [pool.submit(lambda n=n: rng.random()).result() for n in range(3)]
        assert len({*draws, numpy.random.default_rng(0).random()}) == 4
    sk.Pool(1, fresh=FRESH).submit(print, "finished at exit")
"""


@pytest.mark.parametrize("fresh", [False, True])
def test_workers_keep_a_scripts_variables_until_it_changes_them(write, python, fresh):
    result = python(write("script.py", textwrap.dedent(SCRIPT).replace("FRESH", str(fresh))))
    assert (result.stdout, result.stderr) == ("finished at exit\n", "")


def test_forks_inherit_the_globals_that_do_not_pickle(write, python):
    text = """
        import multiprocessing, schedkit as sk
        count = multiprocessing.Value("i")
        def work(n):
            count.value += n
        with sk.Pool(1) as pool:
            list(pool.map(work, range(5)))
        print(count.value)
    """
    assert python(write("script.py", textwrap.dedent(text))).stdout == "10\n"


def test_bad_arguments_are_refused(pool):
    for options in {"workers": 0}, {"family": [1]}, {"initializer": 3}:
        with pytest.raises(sk.InputError):
            sk.Pool(**options)
    for options in {"buffersize": 0}, {"family": [1]}, {"family": lambda item: []}:
        with pytest.raises(sk.InputError):
            pool.map(abs, [1, 2], **options)
    with pytest.raises(sk.InputError, match="pickles"):
        pool.submit(threading.Lock().locked)
    with pytest.raises(sk.RunError, match="ZeroDivisionError"):
        sk.Pool(1, initializer=lambda: 1 / 0)
    assert pool.submit(abs, -1).result() == 1
