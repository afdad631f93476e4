import schedkit as sk


def test_stg_drops_its_dummies(write):
    problem = sk.read(write("g.stg", "2\n0 0 0\n1 2 1 0\n2 3 2 0 1\n3 0 1 2\n# end\n"), 2)
    assert (problem.ids, problem.edges) == (("1", "2"), [(0, 1, 0)])
