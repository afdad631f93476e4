import json
import random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import schedkit as sk
from samples import EVERYTHING, GRAPHS, JOB_LISTS, wfformat


@pytest.mark.parametrize("kind", GRAPHS)
@pytest.mark.parametrize("windows", [False, True])
def test_graph_formats_are_recognised(write, kind, windows):
    text = "\ufeff" + GRAPHS[kind].replace("\n", "\r\n") if windows else GRAPHS[kind]
    problem = sk.read(write("file", text), 2)
    assert (problem.durations.tolist(), problem.edges) == ([2, 3], [(0, 1, 4)])
    expected = 125e6 if kind.startswith(("dax", "wf")) else 8 if kind == "saga" else 1
    assert set(problem.link_bandwidths) == {expected}
    assert sk.read("file", 2, bandwidth=5).bandwidth == 5


@pytest.mark.parametrize("kind", JOB_LISTS)
def test_job_list_formats_are_recognised(write, kind):
    assert sk.read(write("file", JOB_LISTS[kind]), 2).durations.tolist() == [2, 3, 4]


def test_machine_counts(write):
    assert sk.read(write("a", JOB_LISTS["p_cmax"])).machines == 2
    assert sk.read("a", 5).machines == 5
    with pytest.raises(sk.InputError, match="speeds are for 2 machines, not 5"):
        sk.read(write("b", GRAPHS["saga"]), 5)
    with pytest.raises(sk.InputError, match="-m 4"):
        sk.read(write("c", JOB_LISTS["list"]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"tasks": [], "latency": 1}', "unknown key 'latency'"),
        ('{"format": "schedkit", "version": 4}', "version 4"),
        ('{"tasks": [], "curve": "measured:file=secret"}', "cannot name another file"),
        ('{"a": 1, "a": 2}', "'a' is repeated"),
        ('{"a": true}', "task 'a'"),
        ('// exported\n{"a": 1}', "comment"),
        ('{"a": 1,\n oops', "line 2"),
        (wfformat("9.9"), "'9.9' is not one of 1.2, 1.3, 1.4, 1.5, 1.6"),
        (GRAPHS["dax"].replace('"3"', '"-3"'), "runtime of task 'b'"),
        ("digraph {\n a [weight=1]\n a -> \n}", "line 4"),
        ("digraph { a [weight=1]; a -> b }", "task 'b' is missing"),
        ("digraph { a [weight=1] } digraph { b [weight=1] }", "more than one graph"),
        ("graph { a [weight=1] }", "digraph"),
        ("p p_cmax 3 2\n1 2 0\n", "closing 0"),
        ("2\n3\n1 2 3 4\n", "line 3: '4' follows"),
        ("p p_cmax 1000000000000 2\n1 0", "limit"),
        ("1000000000000\n0 0 0\n", "limit"),
        ("[" * 100_000, "nesting"),
        ("<testsuite>" * 1000, "nesting"),
        ('<!DOCTYPE a [<!ENTITY x "xx"><!ENTITY y "&x;&x;">]><adag>&y;</adag>', "entities"),
        ('<!DOCTYPE a [<!ENTITY x SYSTEM "other.txt">]><adag>&x;</adag>', "entities"),
        ("<html/>", "neither"),
        (b"PK\x03\x04 not a workbook", "workbook"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_files_are_refused_by_name(write, text, message):
    with pytest.raises(sk.InputError, match=f"^bad: .*{message}"):
        sk.read(write("bad", text), 2)
    assert len(sk.read(write("next", GRAPHS["dot"]), 2)) == 2


def reads_or_refuses(write, data):
    try:
        return isinstance(sk.read(write("fuzz", data), 2), sk.Problem)
    except sk.InputError:
        return False


SAMPLES = [*GRAPHS.values(), *JOB_LISTS.values(), EVERYTHING]


PIECES = [
    *'",;:\n\r\t\0 []{}<>/\\#-.()é²',
    "null",
    "true",
    "1e999",
    "nan",
    "-1",
    "9" * 5000,
    '""',
    "[]",
]


def test_damaged_files_give_a_problem_or_an_input_error(write):
    rng, results = random.Random(0), []
    for _ in range(4000):
        text = rng.choice(SAMPLES)
        for _ in range(rng.randint(1, 3)):
            at, other = rng.randrange(len(text) + 1), rng.randrange(len(text) + 1)
            piece = rng.choice([rng.choice(PIECES), "", text[other : other + 9]])
            text = text[:at] + piece + text[at + rng.choice([0, 1, 1, 5]) :]
        results.append(reads_or_refuses(write, text))
    assert 100 < sum(results) < 3000


def test_json_with_values_of_the_wrong_type_gives_a_problem_or_an_input_error(write):
    sk.save(
        sk.read("mesh:size=2,tasks=1", 2).replace(speeds=[1, 2], bandwidth=[[1, 2], [3, 1]]), "m"
    )
    with open("m") as file:
        documents = [file.read(), *(text for text in SAMPLES if text[0] in "{[")]
    wrong = [None, True, -1, 10**400, 1.5, "", "x", [], [[]], [1], [[1], 2], {}, {"a": 1}]

    def variants(value):
        yield from wrong
        if isinstance(value, dict):
            yield from (value | {key: new} for key in value for new in variants(value[key]))
        elif isinstance(value, list) and value:
            yield from ([new, *value[1:]] for new in variants(value[0]))

    texts = [json.dumps(variant) for text in documents for variant in variants(json.loads(text))]
    assert 0 < sum(reads_or_refuses(write, text) for text in texts) < len(texts)


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.binary(max_size=40) | st.lists(st.sampled_from([*PIECES, "id", "time", "1"])).map("".join)
)
def test_noise_gives_a_problem_or_an_input_error(write, data):
    assert not reads_or_refuses(write, data) or (sk.read("fuzz", 2).durations >= 0).all()
