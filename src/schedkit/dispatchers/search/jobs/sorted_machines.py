"""Each machine's jobs in their best order, with running sums that give a change's load at once.

A machine with k jobs uses the factors f(1) to f(k), and does best to pair its shortest job with
the largest of them, and so on (Hardy, Littlewood and Pólya's rearrangement inequality). So it keeps
its times t ascending and its factors F descending, and its load is Σ t[s] × F[s]. When a job comes
or goes, a run of the others moves by one slot, and a difference of two sums gives the cost of that.

Kernel rules apply.
"""

from typing import NamedTuple

import numpy as np

from schedkit.core.problem import Problem
from schedkit.dispatchers.rules.list_rules import times_on
from schedkit.engine.kernels import helper, inline
from schedkit.support.arrays import FloatArray, IntArray, ints

# The free slots of all machines together, if that is more than one for each job.
_SPARE_SLOTS = 200_000


class SortedMachines(NamedTuple):
    """Machine i fills the slots from `first[i]` up to `stop[i]`, and may grow to `first[i + 1]`."""

    # f(1) to f(n), and a spare.
    curve: FloatArray
    # For each job:
    machine_of: IntArray
    slot_of: IntArray
    # For each machine:
    first: IntArray
    stop: IntArray
    loads: FloatArray
    # The slot that has f(k), and the slot in which f(k + 1) would belong.
    last_factor: IntArray
    next_factor: IntArray
    # For each slot:
    job: IntArray
    time: FloatArray
    factor: FloatArray
    # Σ t[r] × (F[r + 1] - F[r]) and Σ t[r] × (F[r - 1] - F[r]), over the machine's earlier slots.
    moved_up: FloatArray
    moved_down: FloatArray


def sorted_machines(problem: Problem, machine_of: IntArray) -> SortedMachines:
    """The machines under this assignment. Their sums are not valid until `add_up` is called."""
    jobs, machines = len(problem), problem.machines
    counts = np.bincount(machine_of, minlength=machines)
    spare = min(max(jobs, _SPARE_SLOTS) // machines + 4, jobs + 1)
    first = np.concatenate([[0], np.cumsum(counts + spare)])
    times = times_on(problem, machine_of)
    order = np.lexsort((times, machine_of))
    owner = machine_of[order]
    slots = np.arange(jobs) + spare * owner
    factors = problem.factors[slots - first[owner]]
    state = SortedMachines(
        curve=np.append(problem.factors, 0),
        machine_of=machine_of.copy(),
        slot_of=ints(jobs),
        first=first,
        stop=first[:-1] + counts,
        loads=np.zeros(machines),
        last_factor=ints(machines),
        next_factor=ints(machines),
        job=ints(first[-1]),
        time=np.zeros(first[-1]),
        factor=np.zeros(first[-1]),
        moved_up=np.zeros(first[-1]),
        moved_down=np.zeros(first[-1]),
    )
    state.job[slots] = order
    state.time[slots] = times[order]
    state.factor[slots] = factors[np.lexsort((-factors, owner))]
    return state


@inline
def has_room(machines: SortedMachines, machine: int) -> bool:
    """Whether the machine can take one more job. The slot after its last holds the full sums."""
    room: bool = machines.stop[machine] + 1 < machines.first[machine + 1]
    return room


@inline
def load_after(machines: SortedMachines, machine: int, leaving: int, time: float) -> float:
    """The load once the job `leaving` has gone and one of this time has come. -1 means none."""
    load: float = machines.loads[machine]
    slot = machines.last_factor[machine] if time < 0 else _slot_for(machines, machine, time)
    if leaving >= 0:
        vacant = machines.slot_of[leaving]
        load -= machines.time[vacant] * machines.factor[vacant]
        slot -= (time >= 0) & (slot > vacant)
        load += _cost_of_shift(machines, vacant, slot) + max(time, 0.0) * machines.factor[slot]
        return float(load)
    # The job that is now where the new factor belongs takes it, and leaves its own slot vacant.
    added = machines.next_factor[machine]
    factor = machines.curve[machines.stop[machine] - machines.first[machine]]
    if slot != added:
        vacant, slot = (added - 1, slot) if slot < added else (added, slot - 1)
        load += machines.time[vacant] * (factor - machines.factor[vacant])
        load += _cost_of_shift(machines, vacant, slot)
        factor = machines.factor[slot]
    return float(load + time * factor)


@inline
def _cost_of_shift(machines: SortedMachines, vacant: int, wanted: int) -> float:
    """What it adds to move the jobs between two slots towards the vacant one."""
    up: float = machines.moved_up[vacant] - machines.moved_up[min(wanted, vacant)]
    down: float = machines.moved_down[max(wanted, vacant) + 1] - machines.moved_down[vacant + 1]
    return up + down


@inline
def _slot_for(machines: SortedMachines, machine: int, time: float) -> int:
    """The first slot whose time is not below this one, by a bisection without branches."""
    slot: int = machines.first[machine]
    span = machines.stop[machine] - slot
    while span > 1:
        half = span >> 1
        slot += half * (machines.time[slot + half - 1] < time)
        span -= half
    found: int = slot + span * (machines.time[slot] < time)
    return found


@helper
def exchange(machines: SortedMachines, machine: int, leaving: int, job: int, time: float) -> None:
    """Let one job leave the machine and another come, of which one may be -1. Then `add_up`."""
    stop = machines.stop[machine]
    factor = machines.factor
    if job < 0:
        machines.stop[machine] = wanted = stop - 1
        for slot in range(machines.last_factor[machine], wanted):
            factor[slot] = factor[slot + 1]
    else:
        wanted = _slot_for(machines, machine, time)
    if leaving < 0:
        machines.stop[machine] = stop + 1
        vacant = stop
        for slot in range(stop, machines.next_factor[machine], -1):
            factor[slot] = factor[slot - 1]
        factor[machines.next_factor[machine]] = machines.curve[stop - machines.first[machine]]
    else:
        vacant = machines.slot_of[leaving]
        wanted -= job >= 0 and wanted > vacant
    step = 1 if wanted > vacant else -1
    for slot in range(vacant, wanted, step):
        machines.job[slot] = machines.job[slot + step]
        machines.time[slot] = machines.time[slot + step]
    machines.job[wanted] = job
    machines.time[wanted] = time


@helper
def add_up(machines: SortedMachines, machine: int) -> int:
    """Bring a machine's load, sums and jobs' places up to date, and return its number of jobs."""
    first = machines.first[machine]
    stop = machines.stop[machine]
    factor = machines.factor
    last = machines.curve[max(stop - first - 1, 0)]
    following = machines.curve[stop - first]
    load = up = down = 0.0
    last_factor = next_factor = first
    for slot in range(first, stop):
        time = machines.time[slot]
        job = machines.job[slot]
        machines.machine_of[job] = machine
        machines.slot_of[job] = slot
        load += time * factor[slot]
        up += time * (factor[min(slot + 1, stop - 1)] - factor[slot])
        down += time * (factor[max(slot - 1, first)] - factor[slot])
        machines.moved_up[slot + 1] = up
        machines.moved_down[slot + 1] = down
        last_factor += factor[slot] >= last
        next_factor += factor[slot] >= following
    machines.loads[machine] = load
    machines.last_factor[machine] = last_factor - 1
    machines.next_factor[machine] = next_factor
    count: int = stop - first
    return count
