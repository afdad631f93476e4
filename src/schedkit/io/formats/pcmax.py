"""The two benchmark formats for P||Cmax."""

import attrs

from schedkit.core.problem import Problem
from schedkit.core.reader import Reader
from schedkit.io.formats.tokens import Tokens, first_rows
from schedkit.io.source import Source
from schedkit.support.limits import MAX_MACHINES, MAX_TASKS

_COMMENT = "c|#.*"


@attrs.frozen
class PcmaxReader(Reader):
    """'p p_cmax JOBS MACHINES', then the times and a closing 0 (Akram et al.)."""

    def recognises(self, source: Source) -> bool:
        rows = first_rows(source.head, _COMMENT, 1)
        return bool(rows) and [word.lower() for word in rows[0][:2]] == ["p", "p_cmax"]

    def read(self, source: Source) -> Problem:
        tokens = Tokens(source.text, _COMMENT)
        tokens.word("p")
        tokens.word("p_cmax")
        jobs, machines = tokens.count("jobs", MAX_TASKS), tokens.count("machines", MAX_MACHINES)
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
        rows = first_rows(source.head, "#.*", 3)
        if len(rows) < 3 or len(rows[0]) != 1 or len(rows[1]) != 1 or len(rows[2]) < 2:
            return False
        return all(word.replace(".", "").isdigit() for word in (*rows[0], *rows[1], *rows[2][:2]))

    def read(self, source: Source) -> Problem:
        tokens = Tokens(source.text, "#.*")
        machines, jobs = tokens.count("machines", MAX_MACHINES), tokens.count("jobs", MAX_TASKS)
        durations = _durations(tokens, jobs)
        tokens.finish(jobs)
        return Problem.from_durations(durations, machines=source.machine_count(machines))


def _durations(tokens: Tokens, jobs: int) -> list[float]:
    return [tokens.number(f"the time of job {job + 1} of {jobs}") for job in range(jobs)]
