"""Orders that take several steps, from their own rows or from those of their product."""

from collections import defaultdict
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from schedkit.engine.building import DistinctIds
from schedkit.io.tables.column import Column
from schedkit.io.tables.headers import fold
from schedkit.io.tables.numbers import is_number
from schedkit.io.tables.products import Products
from schedkit.io.tables.table import Table
from schedkit.io.tables.task_ids import joined_ids
from schedkit.support.arrays import FloatArray, IntArray
from schedkit.support.errors import InputError, excerpt
from schedkit.support.limits import MAX_TASKS, check_limit

OWN_TIME = -1
_MOST_NAMED = 5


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
        joined_ids(table.roles["order"]).texts() if has_steps else ids,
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
