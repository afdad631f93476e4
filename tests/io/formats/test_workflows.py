import pytest

import schedkit as sk
from samples import times


def test_dax_3_and_its_sub_workflows(write):
    text = """<adag><job id="a"><profile namespace="env" key="runtime">9</profile>
      <profile namespace="pegasus" key="runtime"> 2 </profile>
      <uses name="f" link="output"><metadata key="size">4</metadata></uses></job>
      <dax id="b" runtime="3"><uses name="f" link="input"/></dax><dag id="c" runtime="1"/>
      <child ref="b"><parent ref="a"/></child></adag>"""
    assert times(write, text) == {"a": 2, "b": 3, "c": 1}
    assert sk.read("file", 2).edges == [(0, 1, 4)]
    with pytest.raises(sk.InputError, match="runtime of task 'c' is missing"):
        times(write, text.replace(' runtime="1"', ""))
