import math
from typing import NotRequired, TypedDict, final

import pytest

import schedkit as sk
from schedkit.io.formats.structuring import structure


@final
class Part(TypedDict):
    name: str
    size: float
    tags: NotRequired[list[str] | None]


def test_numbers_and_names_may_be_written_as_each_other():
    parts = [{"name": 7, "size": "2.5", "tags": [1, "x"]}, {"name": "b", "size": 1, "tags": None}]
    expected = [{"name": "7", "size": 2.5, "tags": ["1", "x"]}, parts[1]]
    assert structure(parts, list[Part], "parts") == expected


@pytest.mark.parametrize(
    ("part", "message"),
    [
        ({"size": 1}, "parts[1].name is missing"),
        ({"name": "b"}, "parts['b'].size is missing"),
        ({"name": "b", "size": True}, "parts['b'].size must be a number, not True"),
        ({"name": "b", "size": math.nan}, "parts['b'].size must be a number, not nan"),
        ({"name": "b", "size": None}, "parts['b'].size must be a number, not null"),
        ({"name": "b", "size": 1, "tags": "xy"}, "parts['b'].tags must be a list, not 'xy'"),
        ({"name": "b", "size": 1, "tags": [1.5]}, "parts['b'].tags[0] must be a string, not 1.5"),
        (
            {"name": "b", "size": 1, "mass": 2},
            "parts['b'] has the unknown key 'mass'; valid keys: name, size, tags",
        ),
        (["name", "size"], "parts[1] must be an object, not ['name', 'size']"),
    ],
)
@pytest.mark.parametrize("others", [0, 50])
def test_an_error_gives_the_path_of_the_bad_value(part, message, others):
    good = {"name": "a", "size": 1}
    with pytest.raises(sk.InputError) as raised:
        structure([good, part, *[good] * others], list[Part], "parts")
    assert str(raised.value) == message


def test_reading_other_formats_does_not_import_cattrs(write, python):
    write("jobs.csv", "id,duration\na,1\n")
    code = "import sys, schedkit; schedkit.read('jobs.csv', 2); print('cattrs' in sys.modules)"
    assert python("-c", code).stdout == "False\n"
