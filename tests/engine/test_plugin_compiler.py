"""Many ways to write a method in plain Python. Each gives Python's result, or names its line."""

import dataclasses
import functools
import math
import os
import signal
import sys
import threading
from types import ModuleType

import attrs
import numba
import numpy as np
import pytest

import schedkit as sk
from interpreting import run_kernels
from schedkit.engine import callbacks

STEPS = [
    sk.Step(0, 0, -1, 1, 0.0, 0.0, 2.0, 0.0, 2.0, 0.0),
    sk.Step(2, 1, 0, 2, 3.5, 1.5, 1.0, 1.0, 0.8, 0.25),
    sk.Step(1, 0, 2, 3, 9.0, 0.0, 7.0, 2.0, 5.5, 4.0),
]
LIST = [1, 2.5, 3]
MIXED = 1, 0.9, 0.8


def method_of(effect):
    return sk.Problem.from_durations([1], machines=1, effect=effect).plugin_methods.time


def compiled_results(effect):
    method = method_of(effect)
    method.compile()
    return [method.as_kernels_call_it(step) for step in STEPS]


def scaled(time, by=2.0):
    return time * by


@functools.cache
def remembered(position):
    return 1 / position


@numba.njit
def jitted(time):
    return time + 1


helpers = ModuleType("helpers")
helpers.scaled = scaled


@attrs.frozen
class Base(sk.Effect):
    rate: float = 2.0

    def time(self, step):
        return step.time * self.rate + self.extra(1.0)

    def extra(self, amount, times=3):
        return amount * times


class Helpers(Base):
    def time(self, step):
        own = scaled(step.time) + scaled(1.0, by=3) + helpers.scaled(step.idle)
        return own + remembered(step.position) + jitted(step.start)


class Members(Base):
    LIMIT = 4
    also = Base.extra

    @property
    def exponent(self):
        return math.log2(self.rate * 3)

    @property
    def start(self):
        raise NotImplementedError

    @staticmethod
    def tripled(time):
        return 3 * time

    def doubling(self, times):
        return 1.0 if times == 0 else 2 * self.doubling(times - 1)

    def time(self, step):
        static = self.tripled(step.start) + Members.tripled(1.0) + Members.LIMIT + self.LIMIT
        own = self.extra(times=2, amount=step.time) + self.also(2.0) + self.doubling(step.position)
        return static + own + self.exponent


class NamedBase(Base):
    def time(self, step):
        return Base.time(self, step) + 1

    def extra(self, amount):
        return Base.extra(self, amount, 5) + 1


class Super(NamedBase):
    def time(self, step):
        return 2 * super().time(step)

    def extra(self, amount):
        return super().extra(amount) + super(NamedBase, self).extra(amount)


class Flow(Base):
    def time(self, step):
        def faded(time):
            return self.extra(time) * self.rate + step.idle

        total = 0
        for earlier in range(step.position):
            total += faded(step.time) / (earlier + 1)
        while total > 5:
            total /= 2
        if total < 0:
            raise ValueError("it cannot be")
        return total + sum([k * k for k in range(step.position)]) + max([step.start, 1.5])


class Arithmetic(Base):
    exponent = -2

    def time(self, step):
        powers = step.position**-1 + step.position**self.exponent + pow(2, -step.position)
        powers += (step.position + 9) ** 30 / 1e32
        rounded = round(step.time / 3, 2) + math.ceil(step.start) + step.previous % 3
        logarithms = math.log(step.time, 2) + math.log(step.position) + np.log1p(step.idle)
        return powers + rounded + logarithms + np.clip(step.time, 1, 3) + np.sqrt(step.state)


@attrs.frozen(eq=False)
class Tables(sk.Effect):
    whole: np.ndarray = attrs.field(factory=lambda: np.arange(9).reshape(3, 3))
    turned: np.ndarray = attrs.field(factory=lambda: np.arange(9.0).reshape(3, 3).T)
    count: int = 2
    off: bool = False
    on: bool = True

    def time(self, step):
        cells = self.whole[step.previous][step.task] + self.whole[step.task, : self.count].sum()
        distance = ((self.turned[step.task] - self.turned[step.previous]) ** 2).sum()
        flags = (10 if self.on is True else 20) + (100 if self.off else 200)
        return cells + distance + flags + len(self.whole) + LIST[step.task] + MIXED[step.task]


@dataclasses.dataclass(frozen=True)
class Data(sk.Effect):
    rate: float = 2
    extras: tuple = (1, 2.5, 3)

    def time(self, step):
        return step.time * self.rate + self.extras[step.task]


class Plain(sk.Effect):
    def __init__(self):
        self.__hidden = np.array(3.0)
        self.rows = [[1, 2], [3, 4], [5, 6]]
        self.shape = lambda time: time / 2

    def time(self, step):
        return self.shape(step.time) + self.__hidden + self.rows[step.task][step.machine]


STYLES = [Helpers, Members, NamedBase, Flow, Arithmetic, Tables, Data, Plain]
# From Python 3.12, super() is an instruction that numba does not know.
STYLES += [Super] if sys.version_info < (3, 12) else []


@pytest.mark.parametrize("style", STYLES)
def test_compiled_code_gives_what_python_does(style):
    expected = [style().time(step) for step in STEPS]
    assert compiled_results(style()) == pytest.approx(expected, rel=1e-14)


def test_where_python_raises_compiled_code_gives_no_number():
    class Rooted(sk.Effect):
        def time(self, step):
            return max(1.0, math.sqrt(step.start - 1), math.log(step.idle))

    assert np.isnan(compiled_results(Rooted())).tolist() == [True, False, True]


def test_code_is_not_shared_between_methods_that_differ_only_outside_their_bodies(monkeypatch):
    class Outer(Base):
        def time(self, step):
            return LIST[0] + Members.LIMIT + helpers.scaled(1.0) + self.extra(1.0)

    results = [compiled_results(Outer())[0]]
    for owner, name, value in (
        (sys.modules[__name__], "LIST", [2, 2.5, 3]),
        (Members, "LIMIT", 5),
        (helpers, "scaled", lambda time: 3.0),
        (Base, "extra", lambda self, amount: 4.0),
    ):
        monkeypatch.setattr(owner, name, value)
        results.append(compiled_results(Outer())[0])
    assert results == [10, 11, 12, 13, 14]


def _in_a_helper(step):
    return math.factorial(step.position)


def _changing(self, step):
    self.whole[0, 0] += 1
    return 1.0


@pytest.mark.parametrize(
    ("time", "reason"),
    [
        (lambda self, step: _in_a_helper(step), r"\(step.position\)`: numba has no math.factorial"),
        (lambda self, step: step.duration, "a Step has no duration"),
        (lambda self, step: self.absent, "self.absent is not a number"),
        (lambda self, step: sum(k for k in range(3)), "write the generator as a loop"),
        (_changing, r"`self.whole\[0, 0\] \+= 1`: it changes an array"),
        (staticmethod(lambda step: 1.0), "not a plain method"),
    ],
)
def test_what_cannot_be_compiled_is_explained(time, reason):
    for _ in range(2):  # The second answer is remembered.
        with pytest.raises(sk.RunError, match=f"Mine.time cannot be compiled: .*{reason}"):
            method_of(type("Mine", (Tables,), {"time": time})()).compile()


def test_a_class_without_a_source_file_compiles():
    cell = {"sk": sk, "__name__": "__main__"}
    exec("class Cell(sk.Effect):\n  def time(self, step): return step.time + 0.125", cell)
    assert compiled_results(cell["Cell"]()) == [2.125, 0.925, 5.625]


def test_threads_may_call_a_method_while_one_of_them_compiles_it(monkeypatch):
    class Shared(Base):
        def time(self, step):
            return step.time + self.rate * step.position

    run_kernels(monkeypatch, "compiled")
    problem = sk.Problem.from_durations([1] * 50, machines=1, effect=Shared())
    orders = np.tile(np.arange(50), (400, 1))
    found = []
    threads = [
        threading.Thread(target=lambda: found.extend(sk.evaluate(problem, orders)))
        for _ in range(3)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert found == [50 + 50 * 51] * 1200


@pytest.mark.skipif(os.name == "nt", reason="it sends a signal")
def test_ctrl_c_within_a_method_passes_through_compiled_code(monkeypatch):
    class Interrupting(sk.Effect):
        def time(self, step):
            signal.raise_signal(signal.SIGINT)
            return 1.0

    run_kernels(monkeypatch, "compiled")
    monkeypatch.setattr(callbacks, "_CALLS_BEFORE_COMPILING", math.inf)
    with pytest.raises(KeyboardInterrupt):
        sk.evaluate(sk.Problem.from_durations([1], machines=1, effect=Interrupting()), [[0]])
