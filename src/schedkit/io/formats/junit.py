"""Test times in JUnit XML."""

import math
import re
from collections import Counter, defaultdict

import attrs

from schedkit.core.problem import Problem
from schedkit.core.reader import Reader
from schedkit.io.formats.parsing import Element
from schedkit.io.source import Source
from schedkit.io.tables.numbers import parse_numbers
from schedkit.support.errors import InputError, excerpt

_NOT_RUN = {"skipped", "disabled", "notrun", "ignored", "suppressed", "pending"}
_GO_TEST = re.compile(r"(Test|Benchmark|Example|Fuzz)\S*")
_SUM_TOLERANCE = 0.02  # How far subtests' times may be from adding up to their parent's.
_ROUNDING = 1e-9


@attrs.frozen
class JUnitReader(Reader):
    """JUnit XML: a job for each test case."""

    def recognises(self, source: Source) -> bool:
        return source.xml is not None and source.xml.tag in ("testsuites", "testsuite")

    def read(self, source: Source) -> Problem:
        assert source.xml is not None
        cases = list(source.xml.find_all("testcase"))
        if not cases:
            raise InputError("the report has no test cases")
        names = [_name(case) for case in cases]
        times = parse_numbers(
            [_time(case) for case in cases],
            lambda row: f"line {cases[row].line}, time of test {excerpt(names[row])}",
            decimal=source.options.given.get("decimal"),
        ).tolist()
        shares = _own_shares(names, times)
        kept = [row for row, name in enumerate(names) if shares.get(name, 1)]
        problem = Problem.from_durations(
            [times[row] * shares.get(names[row], 1) for row in kept],
            ids=_numbered([names[row] for row in kept]),
            machines=source.machine_count(),
        )
        if not shares:
            return problem
        remark = f"subtests' time is taken out of their parents, such as {excerpt(min(shares))}"
        return attrs.evolve(problem, reading=remark)


def _name(case: Element) -> str:
    parts = case.attributes.get("classname"), case.attributes.get("name")
    return "::".join(filter(None, parts)) or "unnamed"


def _time(case: Element) -> str:
    """Only a test that never ran to its end may lack a time."""
    if time := case.attributes.get("time"):
        return time
    marks = {case.attributes.get(key, "").lower() for key in ("status", "result")}
    marks |= {child.tag for child in case.children}
    marks |= {key for key, value in case.attributes.items() if value.lower() == "true"}
    return "0" if marks & (_NOT_RUN | {"error"}) or "name" not in case.attributes else ""


def _own_shares(names: list[str], times: list[float]) -> dict[str, float]:
    """For each test whose time includes its subtests', the share that is its own.

    Go reports `TestA` beside `TestA/x` and `TestA/y`, always with their time inside its own. Other
    tools' names may hold a slash by chance, as `GET /a/1` does, so there the times must add up.
    """
    if not any("/" in name for name in names):
        return {}
    totals: dict[str, float] = defaultdict(float)
    for name, time in zip(names, times, strict=True):
        totals[name] += time
    subtests: dict[str, list[str]] = defaultdict(list)
    for name in totals:
        parent = name.rpartition("/")[0]
        while parent and parent not in totals:
            parent = parent.rpartition("/")[0]
        if parent:
            subtests[parent].append(name)
    shares = {}
    for parent in sorted(subtests, key=len, reverse=True):
        total = totals[parent]
        inside = sum(totals[name] for name in subtests[parent])
        is_go = _GO_TEST.fullmatch(parent.partition("::")[2] or parent)
        adds_up = total > 0 and math.isclose(total, inside, rel_tol=_SUM_TOLERANCE)
        if is_go or (adds_up and len(subtests[parent]) > 1):
            shares[parent] = 1 - inside / total if total > inside * (1 + _ROUNDING) else 0.0
            totals[parent] = max(total, inside)  # Parallel subtests outlast their parent.
    return shares


def _numbered(names: list[str]) -> list[str]:
    """A repeated name gets #2, #3 and so on, skipping numbers that another test's name has."""
    taken = set(names)
    if len(taken) == len(names):
        return names
    seen = Counter[str]()
    ids = []
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name}#{seen[name]}" in taken:
            seen[name] += 1
        ids.append(name if seen[name] == 1 else f"{name}#{seen[name]}")
    return ids
