"""A table of products, whose times and steps an order without a time of its own takes."""

from collections import defaultdict
from functools import cached_property

import attrs
import numpy as np

from schedkit.io.tables.harmless import has_harmless_title, is_description
from schedkit.io.tables.headers import fold, key
from schedkit.io.tables.layout import PRODUCT_SHEETS
from schedkit.io.tables.leftovers import ask_about, roles_by_title
from schedkit.io.tables.opening import Content, load, table_in
from schedkit.io.tables.options import PRODUCTS, TableOptions
from schedkit.io.tables.roles import Kind, Role, by_words, hinted, place_by_title, place_stated
from schedkit.io.tables.table import Table
from schedkit.io.tables.times import TimeScale, unit_question
from schedkit.io.tables.vocabulary import DURATION, FAMILY, FAMILY_WORDS, JOBS, OPERATION, STEP
from schedkit.io.tables.work import SEVERAL_PIECES, place_duration
from schedkit.support.arrays import FloatArray
from schedkit.support.errors import InputError, excerpt
from schedkit.support.files import file_errors
from schedkit.support.questions import Questions

_KIND = Kind(
    "table of products",
    (
        DURATION,
        attrs.evolve(FAMILY, weak=(*FAMILY_WORDS.weak, "name"), required=True),
        JOBS["setup"],
        STEP,
        OPERATION,
        Role("factor", "factor"),
    ),
    (JOBS["output"],),
)


@attrs.frozen(eq=False)
class Products:
    """A table with a row for each product, or for each of its steps.

    If it is `fitted`, its times replace those of the orders.
    """

    table: Table
    name: str
    fitted: bool

    @cached_property
    def rows(self) -> dict[str, list[int]]:
        """The rows of each product, by its folded name."""
        rows = defaultdict(list)
        for row, name in enumerate(self.table["family"].labels()):
            rows[fold(name)].append(row)
        return dict(rows)

    @property
    def unit(self) -> str | None:
        """The unit of its times."""
        with file_errors(self.name):
            values, unit, _ = self.table["duration"].durations(blank=np.nan)
            if unit is None and self.table.options.start is not None:
                raise unit_question(self.table.roles["duration"], values)
        return unit

    def lengths(self, role: str, scale: TimeScale) -> FloatArray:
        """Its durations or its set-ups on this scale, with NaN where it states none."""
        if role not in self.table.roles:
            return np.full(len(self.table), np.nan)
        with file_errors(self.name):
            return scale.lengths(self.table[role], blank=np.nan)


def read_products(
    options: TableOptions, beside: list[tuple[Content, Table, bool]], questions: Questions
) -> Products | None:
    """The products in the file that the user named, or else on a sheet `beside` another table.

    Each of those comes with its file, and with whether `fit` wrote that.
    """
    options = attrs.evolve(options, prefix=PRODUCTS)
    if (given := options.given.get("products")) is not None:
        content = load(given)
        with file_errors(content.name):
            table = table_in(content.data, _KIND, options)
        return _products(table, content.name, False, questions)
    for content, other, fitted in beside:
        for sheet in other.other_sheets:
            if key(sheet) in PRODUCT_SHEETS or sheet == options.sheet:
                chosen = attrs.evolve(options, chosen_sheet=sheet)
                with file_errors(content.name):
                    table = table_in(content.data, _KIND, chosen)
                # A list of prices is none.
                if by_words(table, DURATION) or hinted(table, DURATION) or options.stated:
                    return _products(table, content.name, fitted, questions)
    return None


def _products(table: Table, name: str, fitted: bool, questions: Questions) -> Products:
    table.strict = True
    with file_errors(name):
        place_stated(table, _KIND)
        place_duration(table)
        place_by_title(table, _KIND)
        if not fitted:
            table.release("factor")
        table.check_hidden()
        for column in table.free:
            if column.sample and not (has_harmless_title(column) or is_description(column)):
                likely = roles_by_title(table, _KIND, column)
                ask_about(table, column, likely)
        if table.undecided:
            table.questions.ask()
        per = table["duration"].header.per[1]
        if per.isdecimal() or per in SEVERAL_PIECES:
            raise InputError(f"{excerpt(table['duration'].title)} must be the time for one unit")
    questions.add(attrs.evolve(question, file=name) for question in table.questions)
    return Products(table, name, fitted)
