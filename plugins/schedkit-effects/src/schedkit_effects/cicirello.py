"""Cicirello's files: weighted tardiness on one machine, with a set-up for each pair of jobs."""

import re

import numpy as np

import schedkit as sk
from schedkit_effects.changeovers import Changeovers


class CicirelloReader(sk.Reader):
    """Cicirello's problems of weighted tardiness with a set-up for each pair of jobs."""

    def recognises(self, source: sk.Source) -> bool:
        return source.head.startswith("Problem Instance:")

    def read(self, source: sk.Source) -> sk.Problem:
        durations = _section(source.text, "Process Times")
        return sk.Problem.from_durations(
            durations,
            machines=source.machine_count(1),
            weights=_section(source.text, "Weights"),
            dues=_section(source.text, "Duedates"),
            effect=Changeovers(table=_table(_section(source.text, "Setup Times"), len(durations))),
        )


def _section(text: str, title: str) -> sk.FloatArray:
    """The numbers between this title and the next line of words."""
    found = re.search(rf"^{title}:((?:\s++-?\d++(?:\.\d++)?)*+)\s++[A-Z]", text, re.MULTILINE)
    if found is None:
        raise sk.InputError(f'the numbers under "{title}:" are missing, damaged or cut short')
    return np.array(found[1].split(), np.float64)


def _table(numbers: sk.FloatArray, jobs: int) -> sk.FloatArray:
    """From lines of `before next time`, in which -1 comes before the first job."""
    refusal = sk.InputError("the set-ups must give one time for each pair of different jobs")
    if len(numbers) != 3 * jobs * jobs:
        raise refusal
    before, after, times = numbers.reshape(-1, 3).T
    pairs = {(one, other) for one in range(-1, jobs) for other in range(jobs) if one != other}
    if set(zip(before.tolist(), after.tolist(), strict=True)) != pairs or (times < 0).any():
        raise refusal
    table = np.zeros((jobs + 1, jobs))
    table[before.astype(int), after.astype(int)] = times
    return table
