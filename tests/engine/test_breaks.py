"""Times at which machines do not work."""

import pytest

import naive_model
import schedkit as sk
from interpreting import interpreted  # noqa: F401


def slots(durations, breaks, **keywords):
    problem = sk.Problem.from_durations(durations, machines=[sk.Machine(breaks=breaks)], **keywords)
    schedule = sk.simulate(problem, [list(range(len(durations)))])
    return [(slot.start, slot.end) for slot in schedule.slots], schedule.total


def test_work_pauses_in_a_break_and_none_starts_in_one():
    breaks = [(8, 16), (20, 22), (23, 24)]
    assert slots([8, 0, 2, 6], breaks) == ([(0, 8), (16, 16), (16, 18), (18, 27)], 16)
    assert slots([1], breaks, releases=[9]) == ([(16, 17)], 1)
    assert slots([0, 1], [(0, 5)]) == ([(5, 5), (5, 6)], 1)


@pytest.mark.parametrize(("durations", "begin"), [([0.1, 0.2], 0.3), ([0.1, 0.7], 0.8)])
def test_rounding_carries_no_work_across_a_break(durations, begin):
    (_, (_, end), (start, _)), _ = slots([*durations, 1], [(begin, 16)])
    assert (end, start) == (pytest.approx(begin), 16)


def test_experience_fades_in_a_break_but_a_length_is_fixed_at_its_start():
    learning = {"curve": "measured:times=2/1", "learning": sk.Learning(half_life=8)}
    assert slots([4, 4], [(4, 12)], **learning)[0][1] == (12, 15)
    assert slots([4, 4], [(5, 13)], **learning)[0][1] == (4, 14)


def test_breaks_are_sorted_and_joined():
    assert sk.Machine(breaks=[[9, 12], (1, 2), (5, 5), (8, 10), (12, 13)]).breaks == (
        (1, 2),
        (8, 13),
    )


@pytest.mark.parametrize("breaks", [[(3, 2)], [(-1, 2)], [1, 2], [(1, float("inf"))], "8-16", 5])
def test_what_is_no_break_is_refused(breaks):
    with pytest.raises(sk.InputError, match="breaks must be"):
        sk.Machine(breaks=breaks)


@pytest.mark.parametrize("seed", range(100))
def test_random_mixes_with_breaks_equal_brute_force(seed):
    problem = naive_model.with_breaks(naive_model.random_mix(seed, 5, objective=None), seed)
    best, _ = naive_model.optimum(problem)
    schedule = sk.solve(problem)
    assert (schedule.value, schedule.optimal) == (pytest.approx(best), True)
    expected = naive_model.slots_of(problem, schedule.plan)
    found = {int(slot.task): (slot.start, slot.end) for slot in schedule.slots}
    assert found == {task: pytest.approx(span) for task, span in expected.items()}
    assert sk.solve(problem, "heft").lower_bound <= best + 1e-9
