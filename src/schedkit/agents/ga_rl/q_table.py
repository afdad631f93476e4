"""The table of Q-values for one block: a hash table from each state to its actions.

A state is the set of (task, machine) pairs placed so far, held as a hash. An action is the number
task × machines + machine. Kernel rules apply.
"""

from typing import NamedTuple

import numpy as np

from schedkit.engine.kernels import inline
from schedkit.engine.rng import randint
from schedkit.support.arrays import FloatArray, IntArray, ints

_MOST_STATES = 2**14
_MOST_ACTIONS = 2**19
# At most half of the rows are in use, which keeps probing short.
_ROWS = 2 * _MOST_STATES
EMPTY_STATE = 0


class QTable(NamedTuple):
    """The actions of the state in row r are the cells from `first[r]` up to `stop[r]`."""

    # For each row. It is in use only if its stamp is the table's, so clearing takes one step.
    state: IntArray
    stamp: IntArray
    first: IntArray
    stop: IntArray
    # For each cell:
    action: IntArray
    q: FloatArray
    # Random numbers, whose product stands for a (task, machine) pair in a state's hash.
    task_hash: IntArray
    machine_hash: IntArray
    current_stamp: IntArray
    rows_used: IntArray
    cells_used: IntArray


def new_q_table(tasks: int, machines: int, rng: "np.random.Generator") -> QTable:
    """An empty table, which has room for the actions of one more state even when it is full."""
    cells = _MOST_ACTIONS + tasks * machines
    return QTable(
        state=ints(_ROWS),
        stamp=ints(_ROWS, -1),
        first=ints(_ROWS),
        stop=ints(_ROWS),
        action=np.empty(cells, np.int64),
        q=np.empty(cells),
        task_hash=rng.integers(2**30, 2**31, tasks),
        machine_hash=rng.integers(2**30, 2**31, machines),
        current_stamp=ints(1),
        rows_used=ints(1),
        cells_used=ints(1),
    )


@inline
def clear(table: QTable) -> None:
    """Forget every state."""
    table.current_stamp[0] += 1
    table.rows_used[0] = table.cells_used[0] = 0


@inline
def is_full(table: QTable) -> bool:
    """Whether the table must be cleared before it takes another state."""
    return bool(table.rows_used[0] >= _MOST_STATES or table.cells_used[0] >= _MOST_ACTIONS)


@inline
def next_state(table: QTable, state: int, task: int, machine: int) -> int:
    """The state with one more pair. The order in which the pairs came leaves no trace."""
    pair: int = table.task_hash[task] * table.machine_hash[machine]
    return state ^ pair


@inline
def find_row(table: QTable, state: int) -> tuple[int, bool]:
    """The state's row, and whether it is new. A new row has no actions yet."""
    row = (state >> 20) & (_ROWS - 1)
    while table.stamp[row] == table.current_stamp[0]:
        if table.state[row] == state:
            return row, False
        row = (row + 1) & (_ROWS - 1)
    table.state[row], table.stamp[row] = state, table.current_stamp[0]
    table.first[row] = table.stop[row] = table.cells_used[0]
    table.rows_used[0] += 1
    return row, True


@inline
def add_action(table: QTable, row: int, action: int) -> None:
    """Give the newest row another action, with a Q-value of 0."""
    cell = table.cells_used[0]
    table.action[cell], table.q[cell] = action, 0.0
    table.stop[row] = table.cells_used[0] = cell + 1


@inline
def random_and_greedy(table: QTable, row: int, rng: IntArray) -> tuple[int, int]:
    """The cells of a random action and of one with the highest Q-value.

    The scan for the second starts at the first, which breaks ties at random.
    """
    first, stop, q = table.first[row], table.stop[row], table.q
    count = stop - first
    drawn = greedy = first + randint(rng, count)
    for at in range(drawn + 1, drawn + count):
        cell = at - count if at >= stop else at
        greedy = cell if q[cell] > q[greedy] else greedy
    return drawn, greedy
