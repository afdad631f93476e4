"""Each heuristic as its paper states it: slow, and sharing no code with schedkit."""

import copy
import functools
import math
import statistics

import naive
import naive_model


class Board:
    """A schedule under construction, which times every option afresh. It learns by position."""

    def __init__(self, problem):
        self.facts = facts = naive.Facts(problem)
        self.tasks, self.machines, self.times = facts.tasks, facts.machines, facts.times
        self.equal = all(len(set(row)) == 1 for row in self.times)
        learns = any(factor != 1 for factor in facts.factors[: len(problem)])
        self.ordered = learns or any(problem.setups)
        self.releases, self.available = problem.releases.tolist(), problem.available.tolist()
        self.setups = problem.setups.tolist()
        self.families = [problem.families[index] for index in problem.family_indices]
        self.plan = [[] for _ in self.machines]
        self.starts, self.ends = {}, {}
        pairs = [(a, b) for a in self.machines for b in self.machines if a != b]
        links = [facts.links[a][b] for a, b in pairs] or [facts.links[0][0]]
        self.per_datum = statistics.fmean(1 / link for link in links)

    def ready(self):
        return self.facts.available({task for task, _ in self.ends})

    def free(self, machine):
        row = self.plan[machine]
        return self.ends[row[-1], machine] if row else self.available[machine]

    def at_work(self, machine, time):
        return time

    def free_since(self, machine, now=0):
        """When the machine fell free or, if it is in a break, when it will."""
        back = self.at_work(machine, max(self.free(machine), now))
        return back if back > now else self.free(machine)

    def arrival(self, task, machine):
        return max(self.facts.ready(task, machine, self.ends), self.releases[task])

    def able(self, task):
        return [machine for machine in self.machines if self.times[task][machine] < math.inf]

    def time(self, task, machine):
        row, family = self.plan[machine], self.families[task]
        setup = 0 if row and family and self.families[row[-1]] == family else self.setups[task]
        return setup + self.times[task][machine] * self.facts.factors[len(row)]

    def start(self, task, machine, insert=False):
        """Appended, or in the first gap that is long enough."""
        if not insert or self.ordered:
            return max(self.free(machine), self.arrival(task, machine))
        start = max(self.arrival(task, machine), self.available[machine])
        for other in self.plan[machine]:
            if start + self.time(task, machine) <= self.starts[other, machine]:
                break
            start = max(start, self.ends[other, machine])
        return start

    def finish(self, task, machine, insert=False):
        return self.start(task, machine, insert) + self.time(task, machine)

    def soon(self, task, machine, insert=False):
        """The start, to which unequal machines add the normal time."""
        return self.start(task, machine, insert) + (not self.equal) * self.times[task][machine]

    def best(self, cost, task, **options):
        return min(self.able(task), key=lambda machine: cost(task, machine, **options))

    def idlest(self, task):
        def soon(task, machine):
            start = self.at_work(machine, max(self.free(machine), self.releases[task]))
            return start + (not self.equal) * self.times[task][machine]

        return self.best(soon, task)

    def sender(self, task):
        """The machine that sends the task's last message, if links are equal."""
        homes = dict(self.ends.keys())
        messages = [
            (self.ends[earlier, homes[earlier]] + data * self.per_datum, homes[earlier])
            for earlier, data in sorted(self.facts.before[task])
        ]
        return max(messages, key=lambda message: message[0], default=(0, None))[1]

    def awaited(self, task, machine):
        """The predecessor whose data reaches the machine last, if links are equal."""

        def arrival(edge):
            earlier, data = edge
            ends = [(m, end) for (other, m), end in self.ends.items() if other == earlier]
            return min(end + (m != machine) * data * self.per_datum for m, end in ends)

        return max(sorted(self.facts.before[task]), key=arrival)[0]

    def put(self, task, machine, insert=False):
        start, finish = self.start(task, machine, insert), self.finish(task, machine, insert)
        self.starts[task, machine], self.ends[task, machine] = start, finish
        self.plan[machine].append(task)
        self.plan[machine].sort(key=lambda other: self.starts[other, machine])

    def means(self):
        return [statistics.fmean(filter(math.isfinite, row)) for row in self.times]

    def upward(self, times=None, delays=True):
        times = times or self.means()

        @functools.cache
        def rank(task):
            after = self.facts.after[task]
            paths = (rank(later) + delays * data * self.per_datum for later, data in after)
            return times[task] + max(paths, default=0)

        return [rank(task) for task in self.tasks]

    def downward(self):
        times = self.means()

        @functools.cache
        def rank(task):
            before = self.facts.before[task]
            paths = (rank(other) + times[other] + data * self.per_datum for other, data in before)
            return max(paths, default=0)

        return [rank(task) for task in self.tasks]

    def optimistic(self):
        @functools.cache
        def cost(task, machine):
            def through(later, data):
                return min(
                    cost(later, m) + self.times[later][m] + (m != machine) * data * self.per_datum
                    for m in self.machines
                )

            return max((through(*edge) for edge in self.facts.after[task]), default=0)

        return [[cost(task, machine) for machine in self.machines] for task in self.tasks]

    def by_priority(self, priorities):
        """Each ready task of highest priority. The caller places it."""
        while ready := self.ready():
            yield max(ready, key=priorities.__getitem__)

    def first_come(self):
        """Each task, in the order in which they become ready. The caller places it."""
        if any(self.releases):
            yield from self.by_priority([-release for release in self.releases])
        queue = self.ready()
        for task in queue:
            yield task
            queue.extend([later for later in self.ready() if later not in queue])


class WholeModelBoard(Board):
    """A board for breaks and effects, timed by `naive_model`. Links must have a bandwidth of 1."""

    def __init__(self, problem):
        super().__init__(problem)
        self.problem = problem
        self.histories = [[] for _ in self.machines]

    def at_work(self, machine, time):
        for begin, until in self.problem.crew[machine].breaks:
            if begin <= time < until:
                time = until
        return time

    def slot(self, task, machine):
        ends = {done: (at, end) for (done, at), end in self.ends.items()}
        slot = naive_model.next_slot(self.problem, task, machine, self.histories[machine], ends)
        return slot or (math.inf, math.inf)

    def start(self, task, machine, insert=False):
        return self.at_work(machine, super().start(task, machine))

    def time(self, task, machine):
        return self.slot(task, machine)[1] - self.start(task, machine)

    def put(self, task, machine, insert=False):
        _, *left = self.slot(task, machine)
        super().put(task, machine)
        self.histories[machine].append((self.problem.tasks[task], *left))


def list_rule(board, priority):
    """`priority(task, now, arrived)` is asked whenever a machine is free and tasks have arrived."""
    now = 0
    while ready := board.ready():
        arrivals = {task: board.arrival(task, board.sender(task) or 0) for task in ready}
        pairs = [(task, m) for task in ready for m in board.able(task)]
        now = min(board.at_work(m, max(arrivals[task], board.free(m), now)) for task, m in pairs)
        arrived = [task for task in ready if arrivals[task] <= now]
        asking = min((board.free_since(m, now), m) for task, m in pairs if task in arrived)[1]
        offered = [task for task in arrived if asking in board.able(task)]
        task = max(offered, key=lambda task: priority(task, now, arrived))
        board.put(task, board.best(board.soon, task))


def lpt(board):
    list_rule(board, lambda task, *_: board.means()[task])


def snpt(board):
    list_rule(board, lambda task, *_: -board.means()[task])


def hlfet(board):
    levels = board.upward(delays=False)
    list_rule(board, lambda task, *_: levels[task])


def heft(board):
    for task in board.by_priority(board.upward()):
        board.put(task, board.best(board.finish, task, insert=True), insert=True)


def cpop(board):
    upward = board.upward()
    path = [max(board.ready(), key=upward.__getitem__)]
    while after := sorted(board.facts.after[path[-1]]):
        path.append(max(after, key=lambda edge: upward[edge[0]] + edge[1] * board.per_datum)[0])
    times = [[board.times[task][machine] for task in path] for machine in board.machines]
    costs = [(row.count(math.inf), sum(filter(math.isfinite, row))) for row in times]
    home = min(board.machines, key=(board.available if board.equal else costs).__getitem__)
    for task in board.by_priority([a + b for a, b in zip(upward, board.downward(), strict=True)]):
        pinned = task in path and home in board.able(task)
        machine = home if pinned else board.best(board.finish, task, insert=True)
        board.put(task, machine, insert=True)


def peft(board):
    costs = board.optimistic()
    for task in board.by_priority([statistics.fmean(row) for row in costs]):
        machine = board.best(lambda t, m: board.finish(t, m, insert=True) + costs[t][m], task)
        board.put(task, machine, insert=True)


def mcp(board):
    upward = board.upward()
    latest = [max(upward) - rank for rank in upward]
    lists = [
        [latest[task], *sorted(latest[later] for later, _ in board.facts.after[task]), math.inf]
        for task in board.tasks
    ]
    while ready := board.ready():
        task = min(ready, key=lists.__getitem__)
        board.put(task, board.best(board.soon, task, insert=True), insert=True)


def fcp(board):
    upward, queue = board.upward(), board.ready()
    while queue:
        task = max(sorted(queue[: len(board.machines)]), key=upward.__getitem__)
        pair = sorted({board.idlest(task), board.sender(task)} - {None})
        board.put(task, min(pair, key=functools.partial(board.soon, task)))
        queue.remove(task)
        queue += [later for later in board.ready() if later not in queue]


def mct(board):
    for task in board.first_come():
        board.put(task, board.best(board.finish, task))


def met(board):
    for task in board.first_come():
        board.put(task, board.best(lambda t, m: board.times[t][m], task))


def olb(board):
    for task in board.first_come():
        board.put(task, min(board.able(task), key=board.free_since))


def etf(board):
    levels = board.upward(delays=False)
    while ready := board.ready():
        task = min(ready, key=lambda t: (board.start(t, board.best(board.soon, t)), -levels[t]))
        board.put(task, board.best(board.soon, task))


def dls(board):
    medians = [statistics.median(filter(math.isfinite, row)) for row in board.times]
    static = board.upward(medians, delays=False)

    def descendant_consideration(task, machine):
        if not board.facts.after[task]:
            return 0
        later, data = max(sorted(board.facts.after[task]), key=lambda edge: edge[1])
        times = [
            board.times[later][m] + (m != machine) * data * board.per_datum for m in board.machines
        ]
        return medians[later] - min(times)

    def level(task, machine):
        gain = medians[task] - board.time(task, machine)
        dynamic = static[task] - board.start(task, machine) + gain
        return dynamic + descendant_consideration(task, machine)

    def generalised(task):
        best, *others = sorted((level(task, m) for m in board.able(task)), reverse=True)
        return best + (best - others[0] if others else 0)

    while ready := board.ready():
        task = max(ready, key=generalised)
        board.put(task, max(board.machines, key=functools.partial(level, task)))


def bil(board):
    costs = board.optimistic()

    def imaginary(task, machine):
        return board.start(task, machine) + board.times[task][machine] + costs[task][machine]

    def kth_best(task):
        return sorted(imaginary(task, m) for m in board.able(task))[: len(board.ready())][-1]

    def revised(task, machine):
        crowding = max(len(board.ready()) / len(board.machines) - 1, 0)
        return imaginary(task, machine) + board.times[task][machine] * crowding

    while ready := board.ready():
        task = max(ready, key=kth_best)
        board.put(task, board.best(revised, task))


def _set_by_set(board, pick):
    while ready := board.ready():
        while ready:
            task = pick(ready, key=lambda task: board.finish(task, board.best(board.finish, task)))
            board.put(task, board.best(board.finish, task))
            ready.remove(task)


def minmin(board):
    _set_by_set(board, min)


def maxmin(board):
    _set_by_set(board, max)


def sufferage(board):
    def loss(task):
        best, second, *_ = *sorted(board.finish(task, m) for m in board.machines), math.inf
        return second - best

    while ready := board.ready():
        task = max(ready, key=loss)
        board.put(task, board.best(board.finish, task))


def dsh(board):
    """For times that do not depend on position."""
    order = []

    def with_copies(task, machine):
        """The board after each further copy, until no message is waited for."""
        copies = [task]
        while True:
            trial, late = copy.deepcopy(board, {id(board.facts): board.facts}), None
            for other in sorted(copies, key=order.index):
                if trial.arrival(other, machine) > trial.free(machine):
                    late = trial.awaited(other, machine)
                trial.put(other, machine)
            yield trial.free(machine), trial
            if late is None or late in trial.plan[machine]:
                return
            copies.append(late)

    for task in board.by_priority(board.upward(delays=False)):
        order.append(task)
        trials = (trial for machine in board.machines for trial in with_copies(task, machine))
        vars(board).update(vars(min(trials, key=lambda trial: trial[0])[1]))


ORACLES = {
    oracle.__name__: oracle
    for oracle in (
        *(lpt, snpt, hlfet, heft, cpop, peft, mcp, fcp, mct, met, olb),
        *(etf, dls, bil, minmin, maxmin, sufferage),
    )
}


def plan_of(oracle, problem, kind=Board):
    board = kind(problem)
    oracle(board)
    return board.plan
