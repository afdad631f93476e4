"""The RL half of GA+RL: tabular Q-learning that schedules one block of tasks at a time.

An episode places the block's tasks one by one, choosing each action ε-greedily. The reward is minus
the growth in the objective's value, and after each action

    Q(state, action) += α × (reward + γ × max Q(next state, ·) − Q(state, action))

A state is the set of (task, machine) pairs placed so far, held as a hash. An action is the number
task × machines + machine. Kernel rules apply.
"""

from typing import NamedTuple

import numpy as np

from schedkit.dispatchers.graphs.list_loop import not_before
from schedkit.engine.clock import append, rewind, runs_on
from schedkit.engine.goal import MAKESPAN, Goal, empty_value, with_task
from schedkit.engine.kernels import SLICE, Kernel, inline
from schedkit.engine.model import Model
from schedkit.engine.partial import Partial
from schedkit.engine.rng import randint, uniform
from schedkit.support.arrays import FloatArray, IntArray, ints

# What placing a task costs, beside looking at its actions and its edges.
_WORK_A_STEP = 20
_MOST_STATES = 2**14
_MOST_ACTIONS = 2**19
# At most half of the rows are in use, which keeps probing short.
_ROWS = 2 * _MOST_STATES
EMPTY_STATE = 0


class QTable(NamedTuple):
    """A hash table of states. That in row r has the actions from `first[r]` to `stop[r]`."""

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
    table.state[row] = state
    table.stamp[row] = table.current_stamp[0]
    table.first[row] = table.stop[row] = table.cells_used[0]
    table.rows_used[0] += 1
    return row, True


@inline
def add_action(table: QTable, row: int, action: int) -> None:
    """Give the newest row another action, with a Q-value of 0."""
    cell = table.cells_used[0]
    table.action[cell] = action
    table.q[cell] = 0.0
    table.stop[row] = table.cells_used[0] = cell + 1


@inline
def random_and_greedy(table: QTable, row: int, rng: IntArray) -> tuple[int, int]:
    """The cells of a random action and of one with the highest Q-value.

    The scan for the second starts at the first, which breaks ties at random.
    """
    first = table.first[row]
    stop = table.stop[row]
    q = table.q
    count = stop - first
    drawn = greedy = first + randint(rng, count)
    for at in range(drawn + 1, drawn + count):
        cell = at - count if at >= stop else at
        greedy = cell if q[cell] > q[greedy] else greedy
    return drawn, greedy


class QParameters(NamedTuple):
    """The parameters of Q-learning, and whether an action may copy a task."""

    episodes: int
    epsilon: float
    alpha: float
    gamma: float
    duplicate: bool


class Chromosome(NamedTuple):
    """The tasks in topological `order`, with a 1 in `cuts` at each position that ends a block.

    `inherited` holds the actions of the first blocks, which its parent has solved already.
    """

    order: IntArray
    cuts: IntArray
    inherited: IntArray


class Progress(NamedTuple):
    """Where the learning stands, so that it can go on in the next call."""

    # The position at which the current block begins, and the episodes that it has had.
    position: IntArray
    episodes: IntArray
    # The current block's best episode.
    best_value: FloatArray
    best_length: IntArray
    best_actions: IntArray
    # For each position that begins a block: the slots of the blocks before it, and their value.
    slots_at: IntArray
    value_at: FloatArray
    # For each task, the last listing of actions that offered its copies, to offer them once.
    offered_in: IntArray
    listings: IntArray


def new_progress(goal: Goal, tasks: int, slots: int) -> Progress:
    """The progress before the first block, for schedules of at most this many slots."""
    return Progress(
        position=ints(1),
        episodes=ints(1),
        best_value=np.zeros(1),
        best_length=ints(1),
        best_actions=np.empty(slots, np.int64),
        slots_at=ints(tasks + 1),
        value_at=np.full(tasks + 1, empty_value(goal)),
        offered_in=ints(tasks, -1),
        listings=ints(1),
    )


@Kernel
def learn_blocks(
    model: Model,
    goal: Goal,
    partial: Partial,
    table: QTable,
    progress: Progress,
    settings: QParameters,
    chromosome: Chromosome,
    afresh: bool,
    rng: IntArray,
) -> None:
    """Solve blocks for a slice of work, each on top of the schedule so far.

    The first call for a chromosome starts `afresh`, from what it inherited.
    """
    if afresh:
        rewind(partial, 0)
        _perform(model, partial, chromosome.inherited)
    work = 0
    while progress.position[0] < len(chromosome.order) and work < SLICE:
        begin = last = progress.position[0]
        while not chromosome.cuts[last]:
            last += 1
        block = chromosome.order[begin : last + 1]
        slots_before = partial.size[0]
        if progress.episodes[0] == 0:
            clear(table)
            progress.best_value[0] = np.inf
        value, spent = _episode(model, goal, partial, table, progress, settings, block, rng)
        work += spent
        # The state leaves out the order of placing, so the greedy policy need not be the best.
        if value < progress.best_value[0]:
            _keep_episode(model, partial, progress, slots_before, value)
        rewind(partial, slots_before)
        progress.episodes[0] += 1
        if progress.episodes[0] >= settings.episodes:
            _perform(model, partial, progress.best_actions[: progress.best_length[0]])
            progress.slots_at[last + 1] = partial.size[0]
            progress.value_at[last + 1] = progress.best_value[0]
            progress.position[0] = last + 1
            progress.episodes[0] = 0


@inline
def _episode(
    model: Model,
    goal: Goal,
    partial: Partial,
    table: QTable,
    progress: Progress,
    settings: QParameters,
    block: IntArray,
    rng: IntArray,
) -> tuple[float, int]:
    """Place the block once, learning on the way. Returns the value and the work spent."""
    value = progress.value_at[progress.position[0]]
    first_edge = model.predecessors.first
    unplaced = len(block)
    copies_left = len(block) * model.machines if settings.duplicate else 0
    state = EMPTY_STATE
    taken = -1
    reward = 0.0
    work = 0
    while unplaced:
        if is_full(table):
            clear(table)
            taken = -1
        row, is_new = find_row(table, state)
        if is_new:
            _list_actions(model, partial, table, progress, row, block, copies_left > 0)
        drawn, greedy = random_and_greedy(table, row, rng)
        if taken >= 0:
            _update(table, settings, taken, reward, table.q[greedy])
        taken = drawn if uniform(rng) < settings.epsilon else greedy
        task, machine = divmod(table.action[taken], model.machines)
        is_copy = partial.newest_copy[task] >= 0
        copies_left -= is_copy
        unplaced -= not is_copy
        end = append(model, partial, task, machine)
        before = value
        if not is_copy or goal.kind == MAKESPAN:
            value = with_task(goal, value, task, end)
        reward = _counted(before) - _counted(value)
        state = next_state(table, state, task, machine)
        actions = table.stop[row] - table.first[row]
        edges = first_edge[task + 1] - first_edge[task]
        work += _WORK_A_STEP + actions + edges
    _update(table, settings, taken, reward, 0.0)
    return value, work


@inline
def _counted(value: float) -> float:
    """The greatest cost is minus infinity until some task counts, which is then worth 0."""
    return value if value > -np.inf else 0.0


@inline
def _update(
    table: QTable, settings: QParameters, cell: int, reward: float, best_next: float
) -> None:
    table.q[cell] += settings.alpha * (reward + settings.gamma * best_next - table.q[cell])


@inline
def _list_actions(
    model: Model,
    partial: Partial,
    table: QTable,
    progress: Progress,
    row: int,
    block: IntArray,
    copying: bool,
) -> None:
    """An action places a ready task of the block, or copies a predecessor of an unplaced one."""
    first, predecessors, _ = model.predecessors
    listing = progress.listings[0] = progress.listings[0] + 1
    for task in block:
        if partial.newest_copy[task] < 0:
            ready = True
            for edge in range(first[task], first[task + 1]):
                earlier = predecessors[edge]
                if partial.newest_copy[earlier] < 0:
                    ready = False
                elif copying and progress.offered_in[earlier] != listing:
                    progress.offered_in[earlier] = listing
                    _offer_machines(model, partial, table, row, earlier)
            if ready:
                _offer_machines(model, partial, table, row, task)


@inline
def _offer_machines(model: Model, partial: Partial, table: QTable, row: int, task: int) -> None:
    for machine in range(model.machines):
        if not runs_on(partial, task, machine) and not_before(model, task, machine, 0.0) < np.inf:
            add_action(table, row, task * model.machines + machine)


@inline
def _keep_episode(
    model: Model, partial: Partial, progress: Progress, first_slot: int, value: float
) -> None:
    progress.best_value[0] = value
    progress.best_length[0] = partial.size[0] - first_slot
    for slot in range(first_slot, partial.size[0]):
        action = partial.task[slot] * model.machines + partial.machine[slot]
        progress.best_actions[slot - first_slot] = action


@inline
def _perform(model: Model, partial: Partial, actions: IntArray) -> None:
    for action in actions:
        append(model, partial, action // model.machines, action % model.machines)
