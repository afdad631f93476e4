"""Orders that take several steps, from their own rows or from a table of products."""

from collections import defaultdict
from functools import cached_property
from itertools import pairwise, product
from typing import NamedTuple

import attrs
import numpy as np

from schedkit.engine.building import DistinctIds
from schedkit.io.tables.column import Column, combined
from schedkit.io.tables.harmless import has_harmless_title, is_description
from schedkit.io.tables.headers import fold, key
from schedkit.io.tables.layout import PRODUCT_SHEETS
from schedkit.io.tables.leftovers import ask_about, roles_by_title
from schedkit.io.tables.numbers import is_number
from schedkit.io.tables.opening import Content, load, table_in
from schedkit.io.tables.options import PRODUCTS, TableOptions
from schedkit.io.tables.roles import Role, TableKind, by_words, hinted, place_by_title, place_stated
from schedkit.io.tables.table import Table
from schedkit.io.tables.times import TimeScale, unit_question
from schedkit.io.tables.vocabulary import DURATION, FAMILY, FAMILY_WORDS, JOBS, OPERATION, STEP
from schedkit.io.tables.work import SEVERAL_PIECES, place_duration
from schedkit.support.arrays import FloatArray, IntArray
from schedkit.support.errors import InputError, excerpt
from schedkit.support.files import file_errors
from schedkit.support.limits import MAX_TASKS, check_limit
from schedkit.support.questions import Questions

OWN_TIME = -1
_MOST_NAMED = 5
_KIND = TableKind(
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


class Routing(NamedTuple):
    """For each task: its order, its place among that order's steps, and its operation.

    `product_rows` has the row of the products whose time it takes, or `OWN_TIME`.
    """

    orders: list[str]
    places: list[float]
    operations: list[str]
    product_rows: IntArray

    def stages(self) -> list[list[list[int]]]:
        """Each order's tasks, step by step. Those with the same place may run together."""
        tasks: dict[str, dict[float, list[int]]] = defaultdict(lambda: defaultdict(list))
        for task, (order, place) in enumerate(zip(self.orders, self.places, strict=True)):
            tasks[order][place].append(task)
        return [[steps[place] for place in sorted(steps)] for steps in tasks.values()]

    def edges(self) -> list[tuple[int, int]]:
        """From each step to the next."""
        steps = (pair for stages in self.stages() for pair in pairwise(stages))
        return [edge for before, after in steps for edge in product(before, after)]

    def dues(self, stated: FloatArray) -> FloatArray:
        """Only an order's last step is due, at the latest date that the order's rows give."""
        dues = np.full(len(stated), np.inf)
        for stages in self.stages():
            dates = stated[[task for stage in stages for task in stage]]
            if np.isfinite(dates).any():
                dues[stages[-1]] = dates[np.isfinite(dates)].max()
        return dues


def routed(table: Table, products: Products | None) -> Routing | None:
    """The orders' steps, if any. A row that takes its product's steps is repeated for each."""
    if products is None and table.roles.keys().isdisjoint(("step", "operation")):
        return None
    ids = list(table.rows.ids or map(str, range(len(table))))
    has_steps = "step" in table.roles and "order" in table.roles
    own = Routing(
        combined(table.roles["order"]).texts() if has_steps else ids,
        _places(table["step"]) if has_steps else [0] * len(table),
        table.names("operation"),
        np.full(len(table), OWN_TIME),
    )
    return own if products is None else _with_products(table, own, ids, products)


def _places(steps: Column) -> list[float]:
    """Steps that are named, and not numbered, follow each other as their rows do."""
    if steps.mostly(is_number):
        return list(steps.numbers(blank=0).tolist())
    return list(range(len(steps.cells())))


def _with_products(table: Table, own: Routing, ids: list[str], products: Products) -> Routing:
    steps = products.table.names("step")
    operations = products.table.names("operation")
    places = list(map(float, range(len(steps))))
    if "step" in products.table.roles:
        places = _places(products.table["step"])
    sources = _sources(table, own, products)
    check_limit(sum(map(len, sources)), MAX_TASKS, "tasks")
    pairs = [(row, source) for row, found in enumerate(sources) for source in found]
    rows = [row for row, _ in pairs]
    is_repeated = np.bincount(rows) > 1
    routing = Routing([], [], [], np.array([source for _, source in pairs]))
    names = []
    for row, source in pairs:
        routing.orders.append(own.orders[row])
        routing.places.append(places[source] if is_repeated[row] else own.places[row])
        operation = "" if source == OWN_TIME else operations[source]
        routing.operations.append(own.operations[row] or operation)
        step = steps[source] or operation if is_repeated[row] else ""
        names.append(f"{ids[row]}-{step}" if step else ids[row])
    if len(set(names)) < len(names):
        raise InputError(f"{products.name}: each row of a product needs a Step of its own")
    table.keep_rows(rows)
    table.rows.ids = DistinctIds(names)
    if is_repeated.any():
        for title, cells in ("Step", steps), ("Operation", operations):
            if any(cells) and title.lower() not in table.roles:
                table.add_note(title, ["" if at == OWN_TIME else cells[at] for _, at in pairs])
    return routing


def _sources(table: Table, own: Routing, products: Products) -> list[list[int]]:
    """For each row, the products' rows that it takes. One that names a step takes only that."""
    steps = products.table.names("step")
    operations = [*map(fold, products.table.names("operation"))]
    untimed = {at for at, text in enumerate(products.table["duration"].labels()) if not text}
    has_time = np.any([[*map(bool, c.labels())] for c in table.roles["duration"]], axis=0)
    families = table.names("family")
    sources = []
    kept = {}
    for row, (family, step) in enumerate(zip(families, table.names("step"), strict=True)):
        found = products.rows.get(fold(family), [])
        if own.operations[row] and any(operations[at] for at in found):
            found = [at for at in found if operations[at] == fold(own.operations[row])]
        elif step:
            found = [at for at in found if steps[at] == step]
        if has_time[row] and not (products.fitted and found and found[0] not in untimed):
            found = [OWN_TIME]
            kept[family] = True
        elif not found or (untimed and not untimed.isdisjoint(found)):
            raise InputError(
                f"{table.rows.place(row)} has no time, and the products in {products.name} "
                f"have none for {excerpt(family)}{f', step {step}' if step else ''}"
            )
        sources.append(found)
    if taken := sum(found != [OWN_TIME] for found in sources):
        whose = "fitted" if products.fitted else "products'"
        table.remarks.append(f"the {whose} times for {taken:,} of {len(table):,} rows")
    if products.fitted and kept:
        table.remarks.append(f"the orders' own times for {excerpt([*kept][:_MOST_NAMED])[1:-1]}")
    return sources


def carried_over(
    edges: list[tuple[int, int, float]], origins: list[int], routing: Routing | None
) -> list[tuple[int, int, float]]:
    """Edges between the rows of a file, as edges between the tasks that those rows became.

    What waited for a row that was left out waits for that row's predecessors.
    """
    tasks = defaultdict(list)
    for task, row in enumerate(origins):
        tasks[row].append(task)
    if routing is not None:
        for own in tasks.values():
            own.sort(key=routing.places.__getitem__)
    before = defaultdict(list)
    for source, target, data in edges:
        before[target].append((source, data))
    carried = []
    for target, own in tasks.items():
        waiting = list(before[target])
        passed = set()
        while waiting:
            source, data = waiting.pop()
            if source in tasks:
                carried.append((tasks[source][-1], own[0], data))
            elif source not in passed:
                passed.add(source)
                waiting += [(earlier, 0.0) for earlier, _ in before[source]]
    return carried
