"""The sets of candidates, against Python's own sets."""

import random

import numpy as np
import pytest

from schedkit.dispatchers.rules import ranking as sets


# The sizes lie on both sides of each further level of words.
@pytest.mark.parametrize("tasks", [1, 2, 16, 17, 32, 33, 512, 513, 1024, 1025, 40_000])
def test_a_set_knows_its_members_in_order(tasks):
    rng = random.Random(tasks)
    order = np.random.default_rng(tasks).permutation(tasks)
    ranking = sets.new_ranking(order, 2)
    members = [set(), set()]
    for _ in range(300):
        group = rng.randrange(2)
        places = members[group]
        present = not places or rng.random() < 0.55
        place = rng.choice([0, tasks - 1, rng.randrange(tasks)] if present else sorted(places))
        sets.set_member(ranking, group, order[place], present)
        (places.add if present else places.remove)(place)

        assert sets.has_members(ranking, group) == bool(places)
        if places:
            assert sets.first_member(ranking, group, 0) == order[min(places)]
        start = rng.choice([place, rng.randrange(tasks)])
        later = sorted(at for at in places if at >= start)
        assert sets.next_member(ranking, group, start) == (order[later[0]] if later else -1)
        for height in range(ranking.leaves.bit_length()):
            node = (ranking.leaves + start) >> height
            expected = any(at >> height == start >> height for at in places)
            assert sets.has_member_below(ranking, group, node, height) == expected
