import schedkit as sk
from samples import GRAPHS


def test_a_saga_link_may_be_infinitely_fast(write):
    problem = sk.read(write("file", GRAPHS["saga"].replace('"speed": 8', '"speed": Infinity')))
    assert sk.simulate(problem, [[0], [1]]).makespan == 5
