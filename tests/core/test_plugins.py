import json
import random
import sys
import time
import warnings

import attrs
import numpy as np
import pytest

import schedkit as sk
from schedkit.core.parts import Part
from schedkit.testing import assert_conforms, check, edge_cases

PLUGIN = """
import attrs, schedkit as sk

@attrs.frozen
class Mine(sk.ListDispatcher):
    sign: int = 1
    loud: bool = False

    def priorities(self, problem, context):
        print("chatter")
        return {body}

@sk.hookimpl
def schedkit_dispatchers():
    return {{"{name}": Mine}}
"""


def plugin(name="mine", body="self.sign * problem.durations"):
    return PLUGIN.format(name=name, body=body)


@pytest.fixture
def install(write, tmp_path, monkeypatch):
    """Makes a module visible as an installed package's entry point."""
    monkeypatch.syspath_prepend(tmp_path / "site")

    def install(module, source):
        write(f"site/{module}.py", source)
        write(f"site/{module}-1.dist-info/METADATA", f"Name: {module}\nVersion: 1\n")
        write(f"site/{module}-1.dist-info/entry_points.txt", f"[schedkit]\nsame = {module}\n")
        monkeypatch.delitem(sys.modules, module, raising=False)

    return install


@pytest.mark.parametrize("workers", [1, 2])
def test_a_loose_file_appears_in_compare(cli, write, workers):
    result = cli(
        "compare", "--plugin", write("mine.py", plugin()), "--workers", workers, "--format", "json"
    )
    makespans = {run["dispatcher"]: run["makespan"] for run in json.loads(result.out)["runs"]}
    assert makespans["mine"] == makespans["lpt"] != makespans["snpt"]


def test_list_shows_parameters_and_origin(cli, write):
    listed = cli("list", "--plugin", write("mine.py", plugin())).out
    assert "mine From mine.py. [sign=1, loud=false]" in " ".join(listed.split())


@pytest.mark.parametrize(
    "source",
    [
        "raise RuntimeError('boom')",
        "raise SystemExit(3)",
        "def broken(:",
        plugin().replace("def schedkit_dispatchers", "def schedkit_dispatcher"),
        plugin().replace('{"mine": Mine}', '{"mine": Mine()}'),
        plugin().replace('{"mine": Mine}', "1 / 0"),
    ],
)
def test_a_broken_plugin_costs_one_warning(cli, install, source):
    install("a_broken", source)
    install("b_sound", plugin("sound"))
    result = cli("compare", "-d", "sound", "--workers", 1)
    assert (result.status, result.err.count("warning:")) == (0, 1)
    assert "a_broken" in result.err


def test_a_plugin_is_loaded_once_and_cannot_shadow_another(install, write):
    install("twice", plugin())
    with warnings.catch_warnings(action="error"):
        assert sk.Registry(["site/twice.py"]).dispatcher("mine:sign=-1").sign == -1
    with pytest.warns(sk.SchedkitWarning, match=r"'lpt' from rival\.py.*built in"):
        registry = sk.Registry([write("rival.py", plugin("lpt"))])
    assert registry.dispatcher("lpt") == sk.LPT()


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("lbt", "valid names: .*lpt"),
        ("mine:sing=1", "valid parameters: sign, loud"),
        ("mine:sign=0.5", "sign must be of type int"),
        ("mine:loud=maybe", "loud must be of type bool"),
        ("mine:sign", "key=value"),
        ("ga-rl:mutation=2", "mutation must be between 0 and 1"),
    ],
)
def test_a_bad_spec_lists_what_is_valid(write, spec, message):
    registry = sk.Registry([write("mine.py", plugin())])
    assert registry.dispatcher("Mine: loud=False").loud is False
    with pytest.raises(sk.InputError, match=message):
        registry.dispatcher(spec)


def test_an_exception_shows_the_authors_traceback_and_loses_no_other_row(cli, write):
    result = cli("compare", "--plugin", write("mine.py", plugin(body="1 / 0")))
    assert result.status == 1
    assert "return 1 / 0" in result.err
    assert "schedkit/interfaces" not in result.err
    assert "failed" in result.out
    assert "snpt" in result.out


def test_every_hook_takes_classes_from_a_script(write):
    class Half(sk.LearningCurve):
        def factors(self, n):
            return np.where(np.arange(n), 0.5, 1)

    class Tally(sk.Reader):
        def recognises(self, source):
            return source.head.startswith("I")

        def read(self, source):
            return sk.Problem.from_durations([*map(len, source.text.split())], machines=1)

    class Ones(sk.Generator):
        def generate(self, machines, rng):
            return sk.Problem.from_durations([1, 1], machines=machines)

    class Hooks:
        schedkit_curves = sk.hookimpl(lambda self: {"half": Half})
        schedkit_readers = sk.hookimpl(lambda self: {"tally": Tally})
        schedkit_generators = sk.hookimpl(lambda self: {"ones": Ones})

    sources, registry = [write("t", "II IIII"), "ones"], sk.Registry(plugins=[Hooks()])
    runs = sk.compare(sources, "snpt", machines=1, curve="half", registry=registry).runs
    assert [run.makespan for run in runs] == [4, 1.5]


BUILT_IN = [e.name for e in sk.Registry(installed=False).entries() if e.kind == "dispatcher"]
BUILT_IN = [name for name in BUILT_IN if name not in ("search", "plan")]  # These need parameters.
BUILT_IN += ["search:effort=0.02", "ga-rl:generations=2", "mesh-q", "mesh-q:backend=numpy", "none"]
BUILT_IN += ["power:rate=0.8,theory=cumavg", "exponential:rate=0.9", "measured:times=2/1/3"]


@pytest.mark.parametrize("spec", BUILT_IN)
def test_the_built_ins_conform(spec):
    assert check(spec, parts=Part.ALL) == []


@attrs.frozen
class Rule(sk.ListDispatcher):
    rule: object

    def priorities(self, problem, context):
        return self.rule(problem, context)


@attrs.frozen
class Curve(sk.LearningCurve):
    rule: object

    def factors(self, n):
        return self.rule(n)


class InputOrder(sk.Dispatcher):
    def dispatch(self, problem, context):
        return [list(range(len(problem)))]


class Forgetful(sk.Agent):
    def __init__(self):
        self.done = 0

    def start(self, context):
        return self

    def perform(self, task):
        self.done += 1
        return sk.Outcome(None, 1 / self.done)


def _tamper(problem, context):
    object.__setattr__(problem, "duplicate", not problem.duplicate)
    return problem.durations


def _boast(problem, context):
    context.prove(sk.solve(problem, "lpt").makespan)
    return problem.durations


@pytest.mark.parametrize(
    ("subject", "finding"),
    [
        (Rule(lambda p, _: p.durations - p.durations.max()), "no tasks.*ValueError"),
        (Rule(lambda p, _: np.where(p.durations, 1, np.nan)), "zero times.*NaN"),
        (Rule(lambda p, _: [random.random() for _ in p.ids]), "same seed"),
        (Rule(_tamper), "changed the problem"),
        (Rule(_boast), "proved a bound"),
        (InputOrder(), r'deadlocked.*\n  problem: .*"from": "a"'),
        (Curve(lambda n: np.full(n, 0.5)), "must be 1"),
        (Curve(lambda n: 1 - np.arange(n) / 100), r"f\(102\) = -0.01"),
        (Curve(lambda n: np.linspace(1, 0.5, n)), "changes with the number"),
        (Forgetful(), "start afresh"),
    ],
)
def test_broken_plugins_fail_the_suite(subject, finding):
    with pytest.raises(AssertionError, match=finding):
        assert_conforms(subject)


def test_check_reports_every_finding(cli, write):
    assert cli("check", write("good.py", plugin())).out == "mine: ok\n"
    result = cli("check", write("bad.py", plugin(body="[1, 2]")))
    assert result.status == 1
    assert result.out.count("priorities have shape") > 10
    assert cli("check", write("worse.py", "import absent")).status == 1


def test_the_edge_cases_cover_every_part_and_objective():
    cases = edge_cases(Part.ALL)
    assert {part for case in cases for part in case.parts} == set(Part.ALL)
    assert len({case.objective for case in cases}) == 7
    assert all(case.within(Part.CLASSIC) for case in edge_cases())


ROUND_ROBIN = """
import schedkit as sk

class RoundRobin(sk.Dispatcher):
    def dispatch(self, problem, context):
        order = problem.graph.order.tolist()
        return [order[machine :: problem.machines] for machine in range(problem.machines)]

@sk.hookimpl
def schedkit_dispatchers():
    return {"round-robin": RoundRobin}
"""


def test_a_plugin_must_pass_only_on_the_parts_that_it_declares(cli, write):
    result = cli("check", write("old.py", ROUND_ROBIN))
    assert (result.status, result.out) == (0, "round-robin: ok\n")
    assert "a cost table with blanks" in result.err
    bold = ROUND_ROBIN.replace("    def dispatch", "    knows = sk.Part.ALL\n    def dispatch")
    result = cli("check", write("bold.py", bold))
    assert result.status == 1
    assert "on machines that may take only some families" in result.out
    problem = sk.read(write("found.json", result.out.split("problem: ")[1].splitlines()[0]))
    assert Part.ELIGIBILITY in problem.parts


def test_a_false_proof_is_found_under_any_objective():
    class Boaster(Rule):
        knows = Part.ALL

    def boast(problem, context):
        if problem.objective == "lateness":
            context.prove(sk.solve(problem, "lpt").value)
        return problem.durations

    assert "lateness" in [finding.case for finding in check(Boaster(boast))]


class Timed(sk.Agent):
    def __init__(self, ticks_a_second):
        self.ticks_a_second = ticks_a_second

    def start(self, context):
        return self

    def perform(self, task):
        began = time.perf_counter()
        result = sum(range(2000))
        return sk.Outcome(result, self.ticks_a_second * (time.perf_counter() - began))


def test_a_cost_may_be_elapsed_time_but_not_just_any_noise():
    class Nanoseconds(Timed):
        cost_unit = "ns"

    class Dice(Timed):
        def perform(self, task):
            return sk.Outcome(None, 1000 + random.random())

    assert check(Timed(1)) == check(Timed(1000)) == check(Nanoseconds(1e9)) == []
    assert "same seed" in check(Dice(1))[0].message


def test_a_new_package_passes_pytest_ruff_and_mypy(cli, python):
    kinds = {"my-rule": "dispatcher", "my-wear": "effect", "my-cost": "objective"}
    for name, kind in kinds.items():
        made = cli("new", name, "--kind", kind)
        command = (made.out + made.err).splitlines()[-1].split()[1:]
        plugin = "--plugin", f"{name}/src/schedkit_{name.replace('-', '_')}/__init__.py"
        assert (made.status, cli(*command, *plugin, "-d", "spt").status) == (0, 0)
        result = python("-m", "pytest", name)
        assert result.returncode == 0, result.stdout
    for tool in ["ruff", "check"], ["ruff", "format", "--check"], ["mypy", "--strict"]:
        result = python("-m", *tool, *kinds)
        assert result.returncode == 0, result.stdout
    assert cli("new", "my-rule").status == cli("new", "lpt").status == 2


def test_check_prints_a_fault_in_full_once_and_names_its_other_cases(cli, write):
    source = """
import schedkit as sk
class Broken(sk.Dispatcher):
    def dispatch(self, problem, context):
        raise ValueError(f"{len(problem)} tasks")
@sk.hookimpl
def schedkit_dispatchers():
    return {"broken": Broken}
"""
    out = cli("check", write("broken.py", source)).out
    assert out.count("Traceback") == out.count("problem:") == 1
    assert all(case in out for case in ("no tasks", "ties", "duplication"))


def test_each_built_in_path_is_the_home_of_a_class_of_its_kind():
    for entry in sk.Registry(installed=False).entries():
        assert entry.path == f"{entry.cls.__module__}:{entry.cls.__name__}"


def test_a_plugin_may_register_a_built_in_class_again_under_its_name_or_another():
    @sk.hookimpl
    def schedkit_dispatchers():
        return {"lpt": sk.LPT, "longest": sk.LPT}

    registry = sk.Registry([schedkit_dispatchers], installed=False)
    assert not registry.failures
    assert registry.label(registry.dispatcher("longest")) == "lpt"


def test_a_name_of_one_kind_does_not_serve_as_another():
    with pytest.raises(sk.InputError, match="unknown agent 'lpt'; valid names: mesh-q, ga-rl"):
        sk.Registry(installed=False).agent("lpt")


def test_a_class_with_two_names_is_shown_under_the_first():
    registry = sk.Registry(installed=False)
    assert registry.label(registry.curve("dejong:rate=0.9")) == "power:rate=0.9"


def test_a_plugin_that_gives_paths_is_imported_on_first_use(write, monkeypatch, tmp_path):
    write("heavy_rules.py", "import schedkit as sk\nclass Rule(sk.LPT):\n    pass\n")
    write("heavy_package.py", "from heavy_rules import Rule\n")
    monkeypatch.syspath_prepend(tmp_path)

    @sk.hookimpl
    def schedkit_dispatchers():
        return {"heavy": "heavy_package:Rule", "lost": "no_such_module:Rule", "odd": "os:getcwd"}

    registry, problem = sk.Registry([schedkit_dispatchers]), sk.read("uniform", 2)
    assert sk.solve(problem, "lpt", registry=registry).dispatcher == "lpt"
    assert "heavy_rules" not in sys.modules
    assert sk.solve(problem, "heavy", registry=registry).dispatcher == "heavy"
    with pytest.raises(sk.RunError, match="importing no_such_module:Rule"):
        registry.dispatcher("lost")
    with pytest.warns(sk.SchedkitWarning, match="left out"):
        names = {entry.name for entry in registry.entries()}
    assert names & {"heavy", "lost", "odd"} == {"heavy"}
