"""The benchmark formats of plain numbers: for P||Cmax, task graphs (STG) and job shops."""

import re
from abc import abstractmethod
from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice
from pathlib import PurePath
from typing import ClassVar

import attrs
import numpy as np

from schedkit.core.problem import Problem
from schedkit.core.reader import Reader
from schedkit.io.source import Source
from schedkit.support.errors import InputError, excerpt
from schedkit.support.limits import MAX_CELLS, MAX_MACHINES, MAX_TASKS, MAX_VALUE, check_limit

_COMMENT = "#.*"
_PCMAX_COMMENT = "c|#.*"
_SHOP_HEADER = re.compile(r"[0-9]{1,18} [0-9]{1,18}( [0-9]+([.,][0-9]*)?)?")


def _content_lines(text: str, comment: str) -> Iterator[tuple[int, list[str]]]:
    """The number and words of each line that is not blank and does not match `comment`."""
    is_comment = re.compile(comment).fullmatch
    lines = enumerate(map(str.split, text.splitlines()), 1)
    return ((line, words) for line, words in lines if words and not is_comment(words[0]))


def _first_rows(text: str, comment: str, count: int) -> list[list[str]]:
    """The words of the first few such lines, which are all that recognising a format needs."""
    return [words for _, words in islice(_content_lines(text, comment), count)]


class _Tokens:
    """Hands out a file's words in turn. An error names the line and what was expected."""

    def __init__(self, text: str, comment: str) -> None:
        self._words: list[str] = []
        self._lines: list[int] = []
        self._firsts: list[int] = []
        self._taken = 0
        for line, words in _content_lines(text, comment):
            self._lines.append(line)
            self._firsts.append(len(self._words))
            self._words += words

    def __len__(self) -> int:
        """How many words are left."""
        return len(self._words) - self._taken

    def error(self, message: str) -> InputError:
        """About the word taken last."""
        line = self._lines[bisect_right(self._firsts, self._taken - 1) - 1]
        return InputError(f"line {line}: {message}")

    def word(self, what: str) -> str:
        """The next word. `what` names it in an error."""
        if not self:
            raise self.error(f"the file ends where {what} should be")
        self._taken += 1
        return self._words[self._taken - 1]

    def number(self, what: str) -> float:
        """The next word as a number of 0 or more."""
        word = self.word(what)
        try:
            if 0 <= (value := float(word)) <= MAX_VALUE:
                return value
        except ValueError:
            pass
        raise self.error(f"{what} must be a number of 0 or more, not {excerpt(word)}")

    def count(self, what: str, limit: int) -> int:
        """The next word as a whole number within a limit."""
        value = self.number(f"the number of {what}")
        if value % 1:
            raise self.error(f"the number of {what} must be whole, not {value:g}")
        check_limit(int(value), limit, what)
        return int(value)

    def machine(self, task: str, first: int, machines: int) -> int:
        """The next word as the index of a machine, which the file numbers from `first`."""
        number = self.number(f"a machine of task {task}")
        if number % 1 or not first <= number < first + machines:
            last = first + machines - 1
            raise self.error(f"task {task} names machine {number:g}, not one of {first} to {last}")
        return int(number) - first

    def finish(self, count: int, what: str = "tasks") -> None:
        """Refuse any word that is left."""
        if self:
            word = self.word("more")
            raise self.error(f"{excerpt(word)} follows the {count} {what} that the header promises")


@attrs.frozen
class PcmaxReader(Reader):
    """'p p_cmax JOBS MACHINES', then the times and a closing 0 (Akram et al.)."""

    def recognises(self, source: Source) -> bool:
        rows = _first_rows(source.head, _PCMAX_COMMENT, 1)
        return bool(rows) and [word.lower() for word in rows[0][:2]] == ["p", "p_cmax"]

    def read(self, source: Source) -> Problem:
        tokens = _Tokens(source.text, _PCMAX_COMMENT)
        tokens.word("p")
        tokens.word("p_cmax")
        jobs = tokens.count("jobs", MAX_TASKS)
        machines = tokens.count("machines", MAX_MACHINES)
        closed = len(tokens) == jobs + 1
        durations = _durations(tokens, jobs)
        if closed and tokens.number("the closing 0") != 0:
            raise tokens.error(f"there are more than the {jobs} jobs that the header promises")
        if not closed and durations[-1:] == [0]:
            raise tokens.error(
                f"the closing 0 comes before the {jobs} jobs that the header promises"
            )
        tokens.finish(jobs)
        return Problem.from_durations(durations, machines=source.machine_count(machines))


@attrs.frozen
class FrangioniReader(Reader):
    """The machine count, the job count, then the times, several to a line (Frangioni et al.)."""

    def recognises(self, source: Source) -> bool:
        rows = _first_rows(source.head, _COMMENT, 3)
        if len(rows) < 3 or len(rows[0]) != 1 or len(rows[1]) != 1 or len(rows[2]) < 2:
            return False
        return all(word.replace(".", "").isdigit() for word in (*rows[0], *rows[1], *rows[2][:2]))

    def read(self, source: Source) -> Problem:
        tokens = _Tokens(source.text, _COMMENT)
        machines = tokens.count("machines", MAX_MACHINES)
        jobs = tokens.count("jobs", MAX_TASKS)
        durations = _durations(tokens, jobs)
        tokens.finish(jobs)
        return Problem.from_durations(durations, machines=source.machine_count(machines))


def _durations(tokens: _Tokens, jobs: int) -> list[float]:
    return [tokens.number(f"the time of job {job + 1} of {jobs}") for job in range(jobs)]


@attrs.frozen
class StgReader(Reader):
    """Standard Task Graphs, with or without communication costs."""

    def recognises(self, source: Source) -> bool:
        rows = _first_rows(source.head, _COMMENT, 2)
        if len(rows) < 2 or len(rows[0]) > 2 or len(rows[1]) != 3:
            return False
        return all(map(str.isdigit, rows[0])) and rows[1][0] == rows[1][2] == "0"

    def read(self, source: Source) -> Problem:
        widths = [len(words) for words in _first_rows(source.head, _COMMENT, 5)[:-1]]
        # One dialect states its machines and has no dummy entry and exit.
        dummies = widths[0] == 1
        # With costs, each predecessor has a line of its own, below its task's three numbers.
        with_costs = not dummies or widths[2:4] == [3, 2]
        tokens = _Tokens(source.text, _COMMENT)
        tasks = tokens.count("tasks", MAX_TASKS)
        machines = None if dummies else tokens.count("machines", MAX_MACHINES)
        ids = []
        durations = []
        edges = []
        for _ in range(tasks + 2 if dummies else tasks):
            ids.append(task := tokens.word(f"one of the {tasks} tasks"))
            durations.append(tokens.number(f"the time of task {task}"))
            for _ in range(tokens.count("predecessors", MAX_TASKS)):
                earlier = tokens.word(f"a predecessor of task {task}")
                edges.append((earlier, task, tokens.number("a cost") if with_costs else 0.0))
        tokens.finish(tasks)
        if dummies:
            if durations[0] or durations[-1]:
                raise InputError("the dummy entry and exit tasks must take no time")
            edges = [edge for edge in edges if edge[0] != ids[0] and edge[1] != ids[-1]]
            ids = ids[1:-1]
            durations = durations[1:-1]
        machines = source.machine_count(machines)
        return Problem.from_durations(durations, ids=ids, edges=edges, machines=machines)


class _ShopReader(Reader):
    """The counts of jobs and machines, and then each job's steps, which follow each other."""

    suffix: ClassVar[str]

    @abstractmethod
    def is_unmistakable(self, header: list[str], job: list[str]) -> bool:
        """Whether a file that starts with these two lines can be in no other format."""

    @abstractmethod
    def steps(self, tokens: _Tokens, job: int, machines: int) -> Iterator[dict[int, float]]:
        """For each step of the next job, its time on each machine that can do it."""

    def recognises(self, source: Source) -> bool:
        rows = _first_rows(source.head, _COMMENT, 2)
        if len(rows) < 2 or not _SHOP_HEADER.fullmatch(" ".join(rows[0])):
            return False
        suffix = PurePath(source.name).suffix.lower()
        if suffix in (JobShopReader.suffix, FlexibleShopReader.suffix):
            return suffix == self.suffix
        return self.is_unmistakable(*rows)

    def read(self, source: Source) -> Problem:
        tokens = _Tokens(source.text, _COMMENT)
        jobs = tokens.count("jobs", MAX_TASKS)
        machines = tokens.count("machines", MAX_MACHINES)
        for _ in _first_rows(source.head, _COMMENT, 1)[0][2:]:
            tokens.word("the mean number of machines for a step")
        ids: list[str] = []
        choices = []
        edges = []
        for job in range(1, jobs + 1):
            for step, times in enumerate(self.steps(tokens, job, machines), 1):
                ids.append(f"{job}.{step}")
                choices.append(times)
                if step > 1:
                    edges.append((ids[-2], ids[-1]))
            check_limit(len(ids), MAX_TASKS, "tasks")
            check_limit(len(ids) * machines, MAX_CELLS, "task × machine pairs")
        tokens.finish(jobs, "jobs")
        table = np.full((len(ids), machines), np.inf)
        for row, times in zip(table, choices, strict=True):
            row[list(times)] = list(times.values())
        return Problem.from_durations(table, ids=ids, edges=edges)


class JobShopReader(_ShopReader):
    """Job shops (.jsp): for each job, as many pairs of a machine and a time as machines."""

    suffix = ".jsp"

    def is_unmistakable(self, header: list[str], job: list[str]) -> bool:
        machines = int(header[1])
        if len(header) != 2 or machines < 2 or len(job) != 2 * machines:
            return False
        return set(job[::2]) == set(map(str, range(machines)))

    def steps(self, tokens: _Tokens, job: int, machines: int) -> Iterator[dict[int, float]]:
        for step in range(1, machines + 1):
            machine = tokens.machine(f"{job}.{step}", 0, machines)
            yield {machine: tokens.number(f"the time of task {job}.{step}")}


class FlexibleShopReader(_ShopReader):
    """Flexible job shops (.fjs), in which each step lists the machines that can do it."""

    suffix = ".fjs"

    def is_unmistakable(self, header: list[str], job: list[str]) -> bool:
        tokens = _Tokens(" ".join(job), _COMMENT)
        try:
            steps = list(self.steps(tokens, 1, int(header[1])))
        except InputError:
            return False
        return len(header) == 3 and bool(steps) and all(steps) and not tokens

    def steps(self, tokens: _Tokens, job: int, machines: int) -> Iterator[dict[int, float]]:
        for step in range(1, tokens.count(f"steps of job {job}", MAX_TASKS) + 1):
            task = f"{job}.{step}"
            times: dict[int, float] = {}
            for _ in range(tokens.count(f"machines for task {task}", MAX_MACHINES)):
                machine = tokens.machine(task, 1, machines)
                time = tokens.number(f"a time of task {task}")
                if times.setdefault(machine, time) != time:
                    raise tokens.error(f"task {task} has two times on machine {machine + 1}")
            yield times
