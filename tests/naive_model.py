"""The whole model, transcribed from its definition, with brute force and random mixes of it."""

import itertools
import math
import random

import attrs

import schedkit as sk

OBJECTIVES = "makespan", "completion", "lateness", "tardiness", "late"
CURVES = [
    sk.PowerCurve(rate=0.8),
    sk.PowerCurve(exponent=-0.5, floor=0.2),
    sk.PowerCurve(rate=0.7, theory="cumavg"),
    sk.PowerCurve(rate=1.1),
    sk.ExponentialCurve(rate=0.7, floor=0.3),
    sk.MeasuredCurve([1, 0.5, 1.25, 0.25, 0.75]),
]


def random_mix(seed, most_tasks=5, objective="makespan", learning=True, graph=None, least_tasks=1):
    """A problem in which each part of the model is present by chance. `problem.tasks` is set."""
    rng = random.Random(seed)
    count, size = rng.randint(least_tasks, most_tasks), rng.choice([1, 2, 2, 3])
    parts = "family quantity setup release own crew known late bar speed table fade work mix"
    has = {part for part in parts.split() if rng.random() < 0.35}
    objective = objective or rng.choice(OBJECTIVES)

    def maybe(part, value, otherwise=None):
        return value if part in has and rng.random() < 0.75 else otherwise

    def curve(part):
        return maybe(part, rng.choice(CURVES)) if learning else None

    def duration():
        times = [rng.randint(0, 20)] + [rng.choice([None, 3, 8, 15]) for _ in range(size - 1)]
        return times if "table" in has else times[0]

    tasks = [
        sk.Task(
            str(at),
            duration(),
            family=maybe("family", rng.choice("abc")),
            quantity=maybe("quantity", rng.randint(1, 4), 1),
            setup=maybe("setup", rng.randint(0, 6), 0),
            release=maybe("release", rng.randint(0, 25), 0),
            due=rng.randint(0, 45) if at == 0 or rng.random() < 0.8 else None,
            weight=rng.choice([1, 1, 2, 5]) if seed % 2 else 1,
            curve=curve("own"),
        )
        for at in range(count)
    ]
    crew = [
        sk.Machine(
            f"w{at}",
            speed=maybe("speed", rng.choice([0.5, 2]), 1),
            curve=curve("crew"),
            experience=maybe("known", rng.choice([2.5, {"a": 4}, {"b": 1, "z": 3}]), 0),
            available=maybe("late", rng.choice([3, 9, 200]), 0),
            families=maybe("bar", rng.sample("abc", 2)) if at else None,
        )
        for at in range(size)
    ]
    order = rng.sample(range(count), count)
    linked = rng.random() < 0.4 if graph is None else graph
    pairs = itertools.combinations(order, 2) if linked else ()
    return sk.Problem.from_tasks(
        tasks,
        edges=[(a, b, rng.randint(0, 6)) for a, b in pairs if rng.random() < min(0.3, 3 / count)],
        machines=crew,
        curve=rng.choice([None, *CURVES]) if learning else None,
        learning=sk.Learning(
            counts=maybe("work", "work", "tasks"),
            transfer=maybe("mix", rng.choice([0.25, 1]), 0),
            half_life=maybe("fade", 15),
        ),
        objective=objective,
    )


def interpolated(curve, position):
    below = int(position)
    factors = curve.factors(below + 1)
    return factors[below - 1] + (position - below) * (factors[below] - factors[below - 1])


def by_formula(curve, v):
    if isinstance(curve, sk.ExponentialCurve):
        return curve.floor + (1 - curve.floor) * curve.rate ** (v - 1)
    if not isinstance(curve, sk.PowerCurve):
        return interpolated(curve, v)
    a = math.log2(curve.rate) if curve.exponent is None else curve.exponent
    left = v**a if curve.theory == "unit" else v ** (a + 1) - (v - 1) ** (a + 1)
    return curve.floor + (1 - curve.floor) * left


def end_of_work(machine, start, length):
    end = start + length
    for begin, until in machine.breaks:
        if start < begin < end - 1e-10:
            end += until - begin
    return end


def with_breaks(problem, seed):
    """The same mix, with a few breaks for most of its machines."""
    rng = random.Random(seed)

    def breaks():
        begins = [rng.randint(0, 40) for _ in range(rng.randint(0, 4))]
        return [(begin, begin + rng.choice([1, 4, 16])) for begin in begins]

    return problem.replace(machines=[attrs.evolve(one, breaks=breaks()) for one in problem.crew])


def next_slot(problem, index, at, history, ends):
    """(start, end, gain, state) of a task after a `history` of (task, end, gain, state), or None.

    `ends` maps each task that is done to its (machine, end).
    """
    task, machine, learning = problem.tasks[index], problem.crew[at], problem.learning
    duration = task.duration[at] if isinstance(task.duration, list) else task.duration
    if duration is None or (machine.families is not None and task.family not in machine.families):
        return None
    start = max(history[-1][1] if history else 0, machine.available, task.release)
    for earlier, later, data in problem.edges:
        if later == index:
            if earlier not in ends:
                return None
            start = max(start, ends[earlier][1] + (data if ends[earlier][0] != at else 0))
    for begin, until in machine.breaks:
        if begin - 1e-10 <= start < until:
            start = until
    gains = [(done.family, end, gain) for done, end, gain, _ in history]
    if isinstance(machine.experience, dict):
        gains += [(family, 0, gain) for family, gain in machine.experience.items()]
    else:
        gains.append((task.family, 0, machine.experience))
    x = sum(
        gain
        * (1 if family == task.family else learning.transfer)
        * 2 ** (-(start - end) / (learning.half_life or math.inf))
        for family, end, gain in gains
    )
    f, p, q = task.curve or machine.curve or problem.curve, duration / machine.speed, task.quantity
    if learning.counts == "tasks":
        time, gain = p * sum(interpolated(f, x + unit) for unit in range(1, q + 1)), q
    else:
        time, gain = p * q * by_formula(f, 1 + x), p * q
    spared = history and task.family is not None and history[-1][0].family == task.family
    time += 0 if spared else task.setup
    if problem.effect is None:
        return start, end_of_work(machine, start, time), gain, 0
    previous = problem.tasks.index(history[-1][0]) if history else -1
    idle = start - (history[-1][1] if history else machine.available)
    state = history[-1][3] if history else 0
    step = sk.Step(index, at, previous, len(history) + 1, start, idle, p * q, x, time, state)
    effect = problem.effect.prepare(problem)
    return start, end_of_work(machine, start, effect.time(step)), gain, effect.next_state(step)


def slots_of(problem, plan):
    """{task: (start, end)} for a valid plan without copies."""
    histories, ends, slots = [[] for _ in plan], {}, {}
    for _ in range(len(problem)):
        for at, (row, history) in enumerate(zip(plan, histories, strict=True)):
            for index in row[len(history) : len(history) + 1]:
                if slot := next_slot(problem, index, at, history, ends):
                    history.append((problem.tasks[index], *slot[1:]))
                    ends[index], slots[index] = (at, slot[1]), slot[:2]
    return slots


def value_of(problem, ends, objective=None):
    """`ends` maps tasks to their ends."""
    if (objective or problem.objective) not in OBJECTIVES:
        own = problem.criterion.prepare(problem)
        dues, weights, releases = problem.dues, problem.weights, problem.releases
        done = [sk.Completion(i, end, dues[i], weights[i], releases[i]) for i, end in ends.items()]
        costs = list(map(own.cost, done))
        return sum(costs) if own.combines == "sum" else max(costs, default=-math.inf)
    done = [(problem.tasks[index], end) for index, end in ends.items()]
    due = [(task.weight, end - task.due) for task, end in done if task.due is not None]
    return {
        "makespan": max(ends.values(), default=0),
        "completion": sum(task.weight * end for task, end in done),
        "lateness": max((lateness for _, lateness in due), default=-math.inf),
        "tardiness": sum(weight * max(lateness, 0) for weight, lateness in due),
        "late": sum(weight for weight, lateness in due if lateness > 1e-10),
    }[objective or problem.objective]


def optimum(problem):
    """The least (value, makespan) of any plan without copies, by appending in order of start."""
    best = math.inf, math.inf

    def extend(histories, ends, last_start):
        nonlocal best
        times = {index: end for index, (_, end) in ends.items()}
        so_far = round(value_of(problem, times), 10), max(times.values(), default=0)
        if so_far >= best and problem.objective in OBJECTIVES:  # Other values may fall again.
            return
        if len(ends) == len(problem):
            best = min(best, so_far)
        for index, at in itertools.product(range(len(problem)), range(problem.machines)):
            slot = index not in ends and next_slot(problem, index, at, histories[at], ends)
            if slot and slot[0] >= last_start:
                longer = [*histories[at], (problem.tasks[index], *slot[1:])]
                others = [*histories[:at], longer, *histories[at + 1 :]]
                extend(others, ends | {index: (at, slot[1])}, slot[0])

    extend([[] for _ in range(problem.machines)], {}, 0)
    return best
