"""What a script has done before it calls `map` or `run`. Each script has a process of its own."""

import ctypes.util
import subprocess
import sys
import textwrap

import pytest

linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
PRELUDE = """
import schedkit as sk

def by_run(function, count):
    problem = sk.Problem.from_durations([1] * count, machines=count)
    plan = sk.simulate(problem, [[task] for task in range(count)])
    return [*sk.run(plan, function).results.values()]
"""


@pytest.fixture
def script(tmp_path):
    def run(text, **modules):
        for name, source in {"script": PRELUDE + textwrap.dedent(text), **modules}.items():
            (tmp_path / f"{name}.py").write_text(source)
        command = [sys.executable, "script.py"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@linux
def test_tasks_may_use_polars_after_the_caller_has(script):
    text = """
        import polars, options
        options.scale["by"] = 2

        def total(count):
            frame = polars.DataFrame({"key": [1, 2] * count, "value": 1})
            return frame.group_by("key").sum()["value"].sum() * options.scale["by"]

        total(50_000)
        print(sk.map(total, [50_000], timeout=20))
    """
    assert script(text, options="scale = {'by': 1}") == "[200000]\n"


@linux
def test_a_pool_that_cannot_fork_has_the_variables_but_repeats_no_import_under_way(script):
    job = """
        import polars, options, schedkit as sk
        print("imported", flush=True)
        polars.DataFrame({"key": [1, 2] * 50_000}).group_by("key").len()
        options.SCALE = 2
        with sk.Pool(1) as pool:
            print(pool.submit(options.scale).result())
    """
    options = "SCALE = 1\ndef scale(): return SCALE"
    assert script("import job", job=textwrap.dedent(job), options=options) == "imported\n2\n"


@linux
@pytest.mark.skipif(not ctypes.util.find_library("gomp"), reason="needs GNU OpenMP")
def test_forks_may_use_openmp_after_the_caller_has(script):
    text = """
        import ctypes
        openmp = ctypes.CDLL("libgomp.so.1")

        def team(size):
            members = []
            body = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(members.append)
            openmp.GOMP_parallel(body, None, size, 0)
            return len(members)

        print(team(3), sk.map(team, [3], timeout=10))
    """
    assert script(text) == "3 [3]\n"


DRAWING = """
    import random, numpy as np, early
    rng = np.random.default_rng(SEED)
    legacy = np.random.RandomState(SEED)
    legacy.normal()
    random.seed(SEED)
    np.random.seed(SEED)

    class Holder:
        rng = random.Random(SEED)

    def closure(own):
        return lambda: own.random()

    enclosed = closure(np.random.default_rng(SEED + 1))

    def draw(_):
        return (
            rng.random(), rng.spawn(1)[0].random(), legacy.normal(), Holder.rng.random(),
            enclosed(), random.random(), np.random.rand(), early.rng.random(),
        )

    rows = [row for call in range(2) for row in CALL]
    assert [len(set(column)) for column in zip(*rows)] == [4] * 8, rows
    print(rows)
"""
SEEDED = "import numpy\nrng = numpy.random.default_rng(5)"


@pytest.mark.parametrize("call", ["sk.map(draw, range(2), workers=2)", "by_run(draw, 2)"])
def test_each_worker_and_call_has_a_stream_that_follows_the_seed(script, call):
    def rows(seed):
        text = DRAWING.replace("CALL", call).replace("SEED", str(seed))
        return script(text, early=SEEDED)

    assert rows(1) == rows(1) != rows(2)


@pytest.mark.parametrize("fresh", [False, True])
def test_only_generators_that_workers_share_are_changed(script, fresh):
    text = f"""
        import attrs, os
        from numpy.random import default_rng

        @attrs.frozen
        class Drawing(sk.Task):
            rng: object = attrs.field(kw_only=True)

        options = dict(workers=1, fresh={fresh})
        unused = default_rng(9)

        items = [dict(rng=default_rng(seed)) for seed in range(3)]
        drawn = sk.map(lambda item: item["rng"].random(), items, **options)
        assert drawn == [default_rng(seed).random() for seed in range(3)]

        def around_a_crash(rng):
            try:
                sk.map(lambda item: rng.random() if item else os._exit(1), [1, 0, 1], **options)
            except sk.TaskError as error:
                return error.results[::2]

        tasks = [Drawing("a", 1, rng=default_rng(3))]
        plan = sk.simulate(sk.Problem.from_tasks(tasks, machines=1), [[0]])
        drawn = sk.run(plan, lambda task: task.rng.random(), fresh={fresh}).results["a"]
        assert drawn == default_rng(3).random()

        assert unused.random() == default_rng(9).random()
        before, after = around_a_crash(default_rng(1))
        print(before != after, [before, after] == around_a_crash(default_rng(1)))
    """
    assert script(text) == "True True\n"


def test_map_and_run_have_the_scripts_settings(script):
    text = """
        import decimal, logging, sys, warnings, numpy as np
        decimal.getcontext().prec = 5
        logging.basicConfig(filename="log", level=logging.INFO, format="%(levelname)s %(message)s")
        sys.setrecursionlimit(4321)
        np.seterr(divide="raise")
        warnings.simplefilter("error", UserWarning)

        def look(_):
            logging.info("%d done", 1)
            try:
                warnings.warn("careful")
            except UserWarning:
                third = str(decimal.Decimal(1) / 3)
                return third, sys.getrecursionlimit(), np.geterr()["divide"]

        assert sk.map(look, [0]) == by_run(look, 1) == [("0.33333", 4321, "raise")]
        print(open("log").read(), end="")
    """
    assert script(text) == "INFO 1 done\n" * 2


def test_a_generator_is_found_whatever_its_age(script):
    text = """
        import gc, random
        held = []
        for generation in None, 0, 1, 2:
            sk.map(abs, [0])
            held[:] = [random.Random(0)]
            if generation is not None:
                gc.collect(generation)
            print(len(set(sk.map(lambda _: held[0].random(), range(2), workers=2))), end="")
    """
    assert script(text) == "2222"
