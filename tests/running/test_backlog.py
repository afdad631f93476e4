"""The runs in which tasks wait, against a plain list."""

from hypothesis import given
from hypothesis import strategies as st

from schedkit.running.backlog import Backlog, set_values, values_at

STEPS = st.tuples(st.sampled_from([range, list, "cut"]), st.integers(1, 3000), st.booleans())


@given(st.lists(STEPS, max_size=12))
def test_a_backlog_keeps_the_order_of_a_list(steps):
    backlog = Backlog()
    expected = []
    for number, (kind, count, at_back) in enumerate(steps):
        if kind != "cut":
            tasks = range(3000 * number, 3000 * number + count)
            backlog.put(tasks if kind is range else list(tasks), at_back)
            expected = [*expected, *tasks] if at_back else [*tasks, *expected]
        elif expected:
            assert backlog.peek(at_back) == expected[-1 if at_back else 0]
            cut = list(backlog.cut(count, at_back))
            assert 0 < len(cut) <= count
            end = slice(-len(cut), None) if at_back else slice(len(cut))
            assert cut == expected[end]
            del expected[end]
        assert (backlog.count, [*reversed(backlog)]) == (len(expected), expected[::-1])


def test_a_range_and_a_list_name_the_same_values():
    for tasks in range(1, 3), [1, 2]:
        values = list("abcd")
        assert values_at(values, tasks) == ["b", "c"]
        set_values(values, tasks, ["x", "y"])
        assert values == list("axyd")
