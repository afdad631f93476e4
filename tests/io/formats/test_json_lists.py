import schedkit as sk
from samples import times


def test_the_older_format_of_pytest_split(write):
    assert times(write, '[["a", 2.5], ["b", 4.0]]') == {"a": 2.5, "b": 4}


def test_json_records_are_read_as_a_table(write):
    text = """[{"name": "a", "time_ms": 2, "weight (kg)": 9, "meta": {"x": 1}, "depends_on": []},
               {"name": "b", "time_ms": 3, "weight (kg)": 1, "depends_on": ["a"]}]"""
    assert times(write, text) == {"a": 2, "b": 3}
    assert sk.read("file", 2).edges == [(0, 1, 0)]
