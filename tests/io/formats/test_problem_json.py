import pytest

import schedkit as sk
from samples import EVERYTHING


def test_a_file_of_version_1_opens(write):
    text = """{"format": "schedkit", "version": 1, "machines": 2, "speeds": [1, 2],
      "bandwidth": [[null, 4], [1, null]], "curve": "power:rate=0.5", "duplicate": true,
      "tasks": [{"id": "a", "duration": 2}, {"id": "b", "duration": 6}],
      "edges": [{"from": "a", "to": "b", "data": 4}]}"""
    assert sk.simulate(sk.read(write("p.json", text)), [[0], [1]]).makespan == 2 + 1 + 3


def test_every_key_of_version_2_takes_effect(write):
    schedule = sk.simulate(sk.read(write("p.json", EVERYTHING)), [[0], [1]])
    # One half-life leaves an experience of 0.5, so f is taken halfway between positions.
    end = 40 + 0.5 + 6 * ((1 + 1 / 2) / 2 + (1 / 2 + 1 / 3) / 2)
    assert schedule.ends.tolist() == pytest.approx([end, end + 1 + 3])
    assert schedule.value == pytest.approx(2 * end + end + 4)
    assert schedule.late.tolist() == [True, False]
    with pytest.raises(sk.PlanError, match="north may not take task 'b'"):
        sk.simulate(schedule.problem, [[0, 1]])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"half_life"', '"halflife"', "unknown key 'halflife'"),
        ('"speed": 2', '"speed": 0', "machine 'north': speed"),
        ('"available": 30', '"families": []', "no machine may take task 'b'"),
        ('"quantity": 2', '"quantity": 2.5', "task 'a' has quantity 2.5"),
        ('"due": 30', '"due": "soon"', r"tasks\['a'\].due must be a number, not 'soon'"),
        ('"data": 1', '"data": null', r"edges\[0\].data must be a number, not null"),
        ('"data": 1', '"data": -1', "data"),
        ('"duration": 12,', "", r"tasks\['a'\].duration is missing"),
        ('["chair"]', '"chair"', r"machines\['north'\].families must be a list"),
        ('{"chair": 1}', '{"chair": true}', r"experience\['chair'\] must be a number"),
        ('"completion"', '"profit"', "unknown objective"),
        ("power:rate=0.5", "measured:file=secret", "cannot name another file"),
        ("power:exponent=-0.2", "measured:file=secret", "cannot name another file"),
    ],
)
def test_faults_in_version_2_are_named(write, old, new, message):
    with pytest.raises(sk.InputError, match=message):
        sk.read(write("p.json", EVERYTHING.replace(old, new)))
