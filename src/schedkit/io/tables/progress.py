"""What is done already: rows that are finished, and the part that is left of the others."""

import re

import attrs
import numpy as np

from schedkit.io.tables.cells import NO, YES
from schedkit.io.tables.column import Column
from schedkit.io.tables.contents import holds_dates
from schedkit.io.tables.harmless import FINISHED
from schedkit.io.tables.headers import fold, with_unit
from schedkit.io.tables.numbers import is_number
from schedkit.io.tables.roles import place, titled
from schedkit.io.tables.table import Table
from schedkit.io.tables.times import TimeScale
from schedkit.io.tables.vocabulary import DONE, REMAINING, STATUS
from schedkit.io.tables.work import is_per_unit
from schedkit.support.arrays import FloatArray
from schedkit.support.errors import InputError, excerpt
from schedkit.support.limits import check_limit
from schedkit.support.questions import Answer

_OPEN = re.compile(r"open|new|ready|confirmed|released|planned|to ?do|not started|available|offen")
_STARTED = re.compile(r"in progress|started|wip|doing|under way")
_HELD = re.compile(r"(on )?hold|blocked")
_MOST_STATUSES = 100


def place_progress(table: Table) -> None:
    """Gives the roles status, done and remaining, whose numbers may need a quantity."""
    if table.strict:
        place(table, STATUS, titled(table, STATUS))
        place(table, DONE, [c for c in titled(table, DONE) if is_measurable(table, c)])
        remaining = titled(table, REMAINING)
        if table.is_open("quantity") and is_per_unit(table):  # What remains may be the quantity.
            place(table, REMAINING, remaining)
            if len(remaining) == 1 and remaining[0].header.unit is None:
                table.roles["quantity"] = list(remaining)
        else:
            place(table, REMAINING, [c for c in remaining if is_measurable(table, c)])
    if {"done", "quantity"} <= table.roles.keys() and "done" not in table.options.stated:
        _ask_about_ones(table, table["done"])


def is_measurable(table: Table, column: Column) -> bool:
    """Whether the table shows what a column of progress is measured in."""
    if holds_dates(column):  # Later ones are a plan, and not what happened.
        start = table.options.start
        return start is not None and not (column.dates() > start + np.timedelta64(1, "D")).any()
    is_plain = column.header.unit is not None or _are_marks(table, column) or _are_shares(column)
    return is_plain or "quantity" in table.roles


def _are_marks(table: Table, column: Column) -> bool:
    """Beside a quantity, 1 and 0 are units."""
    if "quantity" in table.roles and column.mostly(is_number):
        return False
    are_flags = all(text in YES | NO or FINISHED.fullmatch(text) for text in column.values_seen)
    return are_flags or holds_dates(column)


def _ask_about_ones(table: Table, column: Column) -> None:
    """A column Done of ones and zeros may count units, or mark whole rows."""
    counts_units = not {"qty", "quantity", "units"}.isdisjoint(column.header.words)
    if counts_units or _are_shares(column) or column.values_seen - {"0"} != {"1"}:
        return
    marks = table.naming("status", column) | {"words": {"1": "skip", "0": "plan"}}
    answers = [Answer("One unit is done", table.naming("done", column))]
    if table.is_open("status"):
        answers.insert(0, Answer("The whole row is finished", marks))
    else:
        answers.append(Answer("The whole row is finished. Write x in its place"))
    table.ask([column], f"what does 1 mean under {excerpt(column.title)}?", *answers)
    table.release("done")


def _are_shares(column: Column) -> bool:
    is_named = "%" in column.title or not {"percent", "progress"}.isdisjoint(column.header.words)
    return is_named or column.header.unit == "%" or any("%" in text for text in column.sample)


def drop_finished(table: Table) -> None:
    """Takes out the rows that need no more work, and counts them in a remark."""
    is_finished = np.zeros(len(table), bool)
    if (status := table.get("status")) is not None:
        is_finished |= skipped_rows(table, status)
    if (remaining := table.get("remaining")) is not None:
        is_finished |= remaining.durations(blank=np.nan).values == 0
    elif "done" in table.roles:
        _settle_percent(table)
        is_finished |= _share_done(table) >= 1
    if is_finished.all():
        raise InputError("every row is finished, so there is nothing to plan")
    if count := int(is_finished.sum()):
        table.remarks.append(f"left out {count:,} finished {'row' if count == 1 else 'rows'}")
        table.keep_rows(np.flatnonzero(~is_finished).tolist())


def skipped_rows(table: Table, status: Column) -> list[bool]:
    """By their status. A word that is neither plainly open nor plainly finished is a question."""
    says_how_far = "done" in table.roles or "remaining" in table.roles
    labels = status.categories()
    words = [word for word in dict.fromkeys(labels) if word]
    check_limit(len(words), _MOST_STATUSES, f"different cells under {excerpt(status.title)}")
    skipped = set()
    for word in words:
        folded = fold(word)
        said = table.options.words.get(word.casefold())
        if said is None and FINISHED.fullmatch(folded) and not _HELD.fullmatch(folded):
            said = "skip"
        if said == "skip":
            skipped.add(word)
        elif not (said or _OPEN.fullmatch(folded) or (says_how_far and _STARTED.fullmatch(folded))):
            answers = [
                Answer("Plan all the work that they state", {"words": {word: "plan"}}),
                Answer("Leave them out, and let nothing wait for them", {"words": {word: "skip"}}),
            ]
            if _HELD.fullmatch(folded):
                answers.reverse()
            text = f"what of the rows whose {excerpt(status.title)} is {excerpt(word)}?"
            table.ask([status], text, *answers)
    return [label in skipped for label in labels]


def _settle_percent(table: Table) -> None:
    """Whether shares are in percent must be judged before the rows with 100 are gone."""
    done = table["done"]
    if _are_shares(done) and done.shares(blank=0).max() > 1:
        settled = attrs.evolve(done, header=with_unit(done.header, "%"))
        table.columns[table.columns.index(done)] = settled
        table.roles["done"] = [settled]


def _share_done(table: Table) -> FloatArray:
    done = table["done"]
    if _are_shares(done):
        shares = done.shares(blank=0)
        return shares / 100 if done.header.unit == "%" and "%" not in done.joined else shares
    if _are_marks(table, done) or not done.mostly(is_number):
        return np.array(done.ticks(), float)
    return done.numbers(blank=0) / np.maximum(_quantities(table, done), 1)


def _quantities(table: Table, column: Column) -> FloatArray:
    if "quantity" not in table.roles:
        raise InputError(
            f"{excerpt(column.title)} counts units, and the table has no quantity; "
            f'if it holds times or percentages, say so, as in --units "{column.name}=%"'
        )
    return table["quantity"].counts()


def what_is_left(
    table: Table, scale: TimeScale, times: FloatArray, quantities: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """The times for one unit and the quantities, without the work that is done."""
    remaining = table.get("remaining")
    column = remaining or table.get("done")
    if column is None or column is table.get("quantity"):
        return times, quantities
    if column.header.unit not in (None, "%") and remaining is not None:
        whole = quantities * (times if times.ndim == 1 else times.min(axis=1))
        left = scale.lengths(remaining, blank=np.nan) / np.where(whole > 0, whole, 1)
        return np.transpose(times.T * np.nan_to_num(left, nan=1)), quantities
    if remaining is None and _are_shares(column):
        return np.transpose(times.T * (1 - _share_done(table))), quantities
    if remaining is None:
        units = quantities * (1 - _share_done(table))
    else:
        units = remaining.numbers(blank=np.nan)
        units = np.where(np.isnan(units), _quantities(table, remaining), units)
    if (wrong := (units > quantities) | ~np.isclose(units, units.round())).any():
        raise InputError(f"{column.where(int(wrong.argmax()))}: this is no part of the quantity")
    # A row that took several steps from its product counts once.
    firsts = np.unique(table.origins or range(len(table)), return_index=True)[1]
    if finished := int((quantities - units.round())[firsts].sum()):
        table.remarks.append(
            f"left out {finished:,} finished {'unit' if finished == 1 else 'units'}"
        )
    return times, units.round()
