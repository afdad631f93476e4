"""A table of machines or workers, with what sets each apart."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import attrs
import numpy as np

from schedkit.core.learning_curve import LearningCurve
from schedkit.core.machine import Machine
from schedkit.core.problem import Problem
from schedkit.io.tables.calendar import WorkingCalendar
from schedkit.io.tables.cells import parts_of
from schedkit.io.tables.column import Column
from schedkit.io.tables.crew_cells import listable, machines_in
from schedkit.io.tables.crew_roles import (
    MACHINES,
    ask_about_leftovers,
    could_be_a_skill,
    place_columns,
    place_skills,
)
from schedkit.io.tables.harmless import has_harmless_title
from schedkit.io.tables.headers import fold, key
from schedkit.io.tables.layout import CREW_SHEETS
from schedkit.io.tables.leftovers import ask_about_sheets
from schedkit.io.tables.opening import Content, table_in
from schedkit.io.tables.options import CREW, TableOptions
from schedkit.io.tables.shifts import Hours, hours_in, shop_week, usual_week, with_breaks
from schedkit.io.tables.sums import check_last_row
from schedkit.io.tables.table import Table
from schedkit.io.tables.times import TimeScale
from schedkit.io.tables.workbook import sheet_names
from schedkit.support.errors import InputError, excerpt
from schedkit.support.files import file_errors
from schedkit.support.limits import MAX_MACHINES, check_limit
from schedkit.support.questions import Answer, Question, Questions


@attrs.frozen(eq=False)
class Crew:
    """Named machines, and the table that they came from if there is one.

    Their `available` waits in that table until the unit of the tasks' durations is known. Its
    `questions` wait too, to be asked with those about the tasks, and so do its `hours`, until
    it is known how long a plan can be. `data` is the content of the table's file.
    """

    machines: tuple[Machine, ...]
    table: Table | None = None
    name: str = "machines"
    questions: tuple[Question, ...] = ()
    hours: tuple[Hours, ...] = ()
    data: Any = attrs.field(default=None, repr=False)

    @property
    def fitted(self) -> bool:
        """Whether it is in a workbook that `fit` wrote, which has a sheet Learning."""
        return self.table is not None and "learning" in map(key, self.table.other_sheets)

    def widened(self, options: TableOptions) -> TableOptions:
        """The options with a working week that has every worker's hours."""
        if not self.hours:
            return options
        if options.start is None:
            raise InputError(
                f"{self.name}: hours, days and leave need the day on which the plan begins, "
                "as in --start 2027-01-04"
            )
        return options.in_week(shop_week(self.hours, usual_week(self.hours, options.week)))

    def at_work(self, problem: Problem) -> Problem:
        """The problem, whose machines these are, with a break wherever one does not work."""
        calendar = problem.calendar
        if not self.hours or self.table is None or not isinstance(calendar, WorkingCalendar):
            return problem
        usual = usual_week(self.hours, self.table.options.week)
        with file_errors(self.name):
            if calendar.unit in ("d", "w") and usual.day != calendar.week.day:
                raise InputError("days of work differ in length here, so give the times in hours")
            crew = with_breaks(problem, self.hours, usual, calendar)
        return attrs.evolve(problem, crew=tuple(crew))

    @property
    def names(self) -> set[str]:
        """The machines' names, folded."""
        return {fold(machine.name) for machine in self.machines} - {""}

    @property
    def families(self) -> set[str]:
        """The families and operations that it names, in cells or as titles, folded."""
        names = {name for machine in self.machines for name in _named_families(machine)}
        free = [] if self.table is None else self.table.free + self.table.roles.get("skill", [])
        names |= {column.title for column in free if could_be_a_skill(column)}
        return {fold(part) for name in names for part in (name, *parts_of(name))}

    def sharing(self, other: Column) -> Column | None:
        """Its column without a role that has some of the words in the tasks' column."""
        words = {word for word in other.parts_seen if not word[0].isdecimal()}
        columns = [] if self.table is None else self.table.free
        return next((column for column in columns if column.parts_seen & words), None)

    def matching(self, column: Column, family: Answer) -> Answer:
        """The answer that matches its column with the tasks' one, which `family` gives a role."""
        assert self.table is not None
        meaning = f"Each task goes to a worker whose {excerpt(column.title)} has it"
        return Answer(meaning, family.added_to(self.table.naming("families", column)))

    def for_tasks(
        self, families: Iterable[str | None], scale: TimeScale, read: Sequence[Table] = ()
    ) -> tuple[Machine, ...]:
        """The machines with their times on this scale, and the families spelled as the tasks'.

        `read` has the other tables that were read, whose sheets are then not asked about.
        """
        questions = Questions(self.questions)
        if self.table is None:
            with file_errors(self.name):
                questions.ask()
            return self.machines
        spelled = {fold(name): name for name in families if name is not None}
        spelled = {fold(listable(name)): name for name in spelled.values()} | spelled
        # A crew may serve many problems, each of which has its own questions.
        table = attrs.evolve(
            self.table, questions=questions, aside=[*self.table.aside], roles=dict(self.table.roles)
        )
        available = np.zeros(len(self.machines))
        with file_errors(self.name):
            place_skills(table, set(spelled))
            ask_about_leftovers(table, set(spelled))
            # The tasks' table asks about the sheets of its own workbook.
            if not self.fitted and not (read and read[0].workbook == table.workbook):
                ask_about_sheets(
                    table, [one.sheet for one in read if one.workbook == table.workbook]
                )
            if (column := table.get("available")) is not None:
                with questions.noting(column.shown):
                    available = scale.moments(table, column)
            questions.ask()
        return tuple(
            _respelled(machine, spelled, time)
            for machine, time in zip(_ticked(self.machines, table), available.tolist(), strict=True)
        )

    def summary(self, problem: Problem) -> list[str]:
        """What was read of the table, and its families that no task has, which may be misspelt."""
        if self.table is None:
            return []
        named = {name for machine in problem.crew or () for name in _named_families(machine)}
        headline = "; ".join([f"The crew in {self.name}", *self.table.remarks])
        if unused := sorted(named.difference(problem.families)):
            headline += f"; no task is of {excerpt(unused)[1:-1]}"
        table = attrs.evolve(
            self.table, roles=dict(self.table.roles), questions=Questions(), aside=[]
        )
        # Any other column of ticks would have been a question.
        ticks = [c for c in table.free if c.sample and could_be_a_skill(c)]
        place_skills(table, {fold(c.title) for c in ticks if not has_harmless_title(c)})
        return [headline, *table.summary()]


def has_crew_sheet(data: bytes, options: TableOptions) -> bool:
    """Whether this is a workbook with a sheet called Crew or such, beside that of the tasks."""
    names = sheet_names(data)
    return len(names) > 1 and any(key(n) in CREW_SHEETS and n != options.sheet for n in names)


def read_crew(
    content: Content, options: TableOptions, make_curve: Callable[[str], LearningCurve]
) -> Crew:
    """The crew in a table that has a row for each machine."""
    questions = Questions()
    with file_errors(content.name), questions.noting():
        table = table_in(content.data, MACHINES, attrs.evolve(options, prefix=CREW))
        questions.add(table.questions)
        table.questions = questions
        table.strict = True
        check_limit(len(table), MAX_MACHINES, "machines")
        check_last_row(table)
        place_columns(table)
        _drop_absent(table)
        machines = machines_in(table, make_curve)
        return Crew(machines, table, content.name, tuple(questions), hours_in(table), content.data)
    return Crew((), None, content.name, tuple(questions))


def _drop_absent(table: Table) -> None:
    if "present" in table.roles and not all(is_present := table["present"].ticks()):
        absent = {row for row, present in enumerate(is_present) if not present}
        table.remarks.append(f"left out {len(absent):,} who cannot work")
        table.drop_rows(absent)


def _ticked(machines: Sequence[Machine], table: Table) -> Sequence[Machine]:
    """The machines with the families that a matrix allows them, if the table has one."""
    if not (ticks := {c.title: c.ticks() for c in table.roles.get("skill", [])}):
        return machines
    return [
        attrs.evolve(one, families=[*(one.families or ()), *(t for t in ticks if ticks[t][row])])
        for row, one in enumerate(machines)
    ]


def _named_families(machine: Machine) -> list[str]:
    practised = machine.experience if isinstance(machine.experience, dict) else ()
    return [*practised, *(machine.families or ())]


def _respelled(machine: Machine, spelled: dict[str, str], available: float) -> Machine:
    """A name with commas is one family if a task has it, and otherwise a list."""
    families = machine.families
    experience = machine.experience
    if families is not None:
        lists = [[name] if fold(name) in spelled else parts_of(name) for name in families]
        families = tuple(spelled.get(fold(name), name) for names in lists for name in names)
    if isinstance(experience, dict):
        experience = {spelled.get(fold(name), name): gain for name, gain in experience.items()}
    return attrs.evolve(machine, families=families, experience=experience, available=available)
