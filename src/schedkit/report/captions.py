"""The words under a comparison's tables: what was read and run, and how figures were taken."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from schedkit.engine.goal import OBJECTIVES
from schedkit.experiments.cases import Case
from schedkit.experiments.comparison import Comparison, cases_read
from schedkit.experiments.measures import GAPS, MEASURES, measure_of, references
from schedkit.support.errors import counted

_MOST_ERRORS = 8
_MOST_READINGS = 3
_MOST_WAYS_OF_READING = 6
# Tables of optima are rounded, so a value must be lower by this share to beat one.
_OPTIMUM_ROUNDING = 1e-6


def baseline_name(comparison: Comparison, names: Mapping[str, str]) -> str:
    """The baseline or, if objectives have different ones, each with its objective."""
    baselines = {table.firsts[0].objective: table.baseline for table in comparison.levels}
    own = {objective: names.get(name, name) for objective, name in baselines.items()}
    if len(set(own.values())) == 1:
        return next(iter(own.values()))
    return ", ".join(f"{name} for {objective}" for objective, name in own.items())


def measure_title(comparison: Comparison, measure: str, names: Mapping[str, str]) -> str:
    """What an axis or a title calls a measure."""
    title = names.get(measure, measure_of(measure).title)
    if measure == "value" and len(comparison.objectives) == 1:
        (objective,) = comparison.objectives
        title = MEASURES[objective].title if objective in OBJECTIVES else objective
        title = names.get(objective, names.get(measure, title))
    if measure == "delta":
        title += f" over {baseline_name(comparison, names)}"
    if comparison.unit is not None and measure in ("makespan", "total"):
        title += f" ({comparison.unit})"
    return f"{title} (%)" if measure_of(measure).fraction else title


def signs_note(comparison: Comparison) -> list[str]:
    """How ratios were taken, if any value or bound is 0 or negative."""
    if not any((references(comparison.problems, gap) <= 0).any() for gap in GAPS):
        return []
    note = "Where a best value, bound or optimum is 0 or less, the gap is the total excess over it "
    note += "divided by its total size. If that is 0, it is ∞, or blank for a bound."
    if has_shifted_values(comparison):
        note += " δ then comes from values that are shifted above 0, so read the values too."
    return [note]


def averages_seeds(comparison: Comparison) -> bool:
    """Whether a file's seeds gave one dispatcher several values, so that ARPD is not its gap."""
    table = comparison.problems
    values = table.of_runs("value")
    return bool((table.over_seeds(values, np.fmin) < table.over_seeds(values, np.fmax)).any())


def has_shifted_values(comparison: Comparison) -> bool:
    """Whether some problem's best value is 0 or less, so that its ratios are not plain ones."""
    return bool((comparison.problems.best <= 0).any())


def conditions(comparison: Comparison) -> list[str]:
    """What was read, how the runs were made, and what went wrong."""
    stated = list(comparison.notes)
    if comparison.unit is not None:
        stated.append(f"Wrong answers: {sum(run.wrong or 0 for run in comparison.runs)}.")
    stated += _about_optima(comparison)
    errors = list(dict.fromkeys(run.error for run in comparison.runs if run.error is not None))
    if len(errors) > _MOST_ERRORS:
        errors[_MOST_ERRORS:] = [f"... and {len(errors) - _MOST_ERRORS} more errors."]
    return [*reading_lines(comparison), " ".join(stated), *errors]


def _about_optima(comparison: Comparison) -> list[str]:
    table = comparison.problems
    optima = np.array([run.optimum for run in table.firsts], float)
    notes = []
    if 0 < (known := int(np.isfinite(optima).sum())) < len(table):
        notes.append(f"Optima are known for {known:,} of the {len(table):,} problems.")
    if beaten := int(np.sum(table.best[:, 0] < optima - _OPTIMUM_ROUNDING * abs(optima))):
        notes.append(
            f"Runs beat the stated optimum of {counted(beaten, 'problem')}: "
            "it is not optimal, or it is for another setting."
        )
    return notes


def reading_lines(comparison: Comparison) -> list[str]:
    """A line for each of a few sources. Many share a line if only their sizes differ."""
    cases = cases_read(comparison)
    if len(cases) <= _MOST_READINGS:
        texts = [f"{name}: {case.reading}" for name, case in cases.items()]
    else:
        texts = _shared_readings(cases)
    return [line for text in texts for line in text.splitlines()]


def _shared_readings(cases: Mapping[str, Case]) -> list[str]:
    alike: dict[str, list[str]] = {}
    for name, case in cases.items():
        # A reading gives the size, and then the format in brackets and the rest.
        alike.setdefault(case.reading.partition("(")[2] or case.reading, []).append(name)
    ways = sorted(alike.items(), key=lambda way: len(way[1]), reverse=True)
    lines = []
    for way, names in ways[:_MOST_WAYS_OF_READING]:
        if len(names) == 1:
            lines.append(f"{names[0]}: {cases[names[0]].reading}")
        else:
            tasks = _span([cases[name].factors.get("tasks", 0) for name in names], "task")
            edges = _span([cases[name].factors.get("edges", 0) for name in names], "edge")
            lines.append(f"{counted(len(names), 'source')}: {tasks}, {edges} ({way}")
    if rest := sum(len(names) for _, names in ways[_MOST_WAYS_OF_READING:]):
        lines.append(f"{counted(rest, 'more source')} read in other ways: see --format json.")
    return lines


def _span(counts: Sequence[Any], noun: str) -> str:
    low, high = min(counts), max(counts)
    return counted(low, noun) if low == high else f"{low:,} to {high:,} {noun}s"
