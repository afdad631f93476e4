"""Ending a run early: by Ctrl-C, and by an event."""

import threading

import attrs
import pytest

import schedkit as sk

PROBLEM = sk.Problem.from_durations([3, 4, 5], machines=2)


@attrs.frozen
class Pressed(sk.Dispatcher):
    offers: bool = True

    def dispatch(self, problem, context):
        for plan in [[[0, 1, 2]], [[0, 1], [2]], [[0], [1, 2]]] if self.offers else []:
            context.offer(plan)
        raise KeyboardInterrupt


def test_ctrl_c_ends_the_callers_loop_and_keeps_the_best_plan():
    with pytest.raises(KeyboardInterrupt) as caught:
        [sk.solve(PROBLEM, Pressed()) for _ in range(3)]
    assert isinstance(caught.value, sk.Interrupted)
    assert (caught.value.schedule.makespan, caught.value.schedule.interrupted) == (7, True)


def test_ctrl_c_before_any_plan_has_no_schedule():
    with pytest.raises(sk.Interrupted) as caught:
        sk.solve(PROBLEM, Pressed(offers=False))
    assert caught.value.schedule is None


@pytest.mark.parametrize("time_limit", [None, 10**6])
@pytest.mark.parametrize("spec", ["search:effort=1e6", "ga-rl:generations=1000000"])
def test_an_event_ends_a_run_that_would_take_days(spec, time_limit):
    problem, stop = sk.read("layered:tasks=30,ccr=2", 4), threading.Event()
    threading.Timer(0.3, stop.set).start()
    schedule = sk.solve(problem, spec, time_limit=time_limit, stop=stop)
    assert stop.is_set()
    assert schedule.value <= min(schedule.history)


def test_an_event_that_is_never_set_changes_nothing():
    problem = sk.read("layered:tasks=15", 3)
    plans = [
        sk.solve(problem, "search:effort=0.01", stop=s).plan for s in (None, threading.Event())
    ]
    assert plans[0] == plans[1]


def test_stop_must_be_an_event():
    with pytest.raises(sk.InputError, match=r"threading\.Event"):
        sk.solve(PROBLEM, stop=True)
