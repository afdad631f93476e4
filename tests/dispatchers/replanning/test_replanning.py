"""Planning again from the last plan."""

import json

import attrs
import pytest

import schedkit as sk

QUICK = "search:effort=0.1"
WEEK = {"shift": "08:00-16:00"}


def shop(seed, extra=(), machines=None):
    drawn = sk.read("uniform:tasks=120,families=8,setup=0.3,due=0.3", 6, seed=seed)
    tasks = [*map(drawn.task, range(len(drawn))), *extra]
    crew = [sk.Machine(name) for name in machines or "abcdef"]
    return sk.Problem.from_tasks(tasks, machines=crew, curve="power:rate=0.9")


def hands(schedule):
    return {slot.task: schedule.problem.machine_names[slot.machine] for slot in schedule.slots}


@pytest.mark.parametrize("seed", range(2))
def test_few_tasks_change_hands_and_each_is_listed(seed):
    last = sk.solve(shop(seed))
    same = sk.replan(shop(seed), last, QUICK, seed=1)
    assert len(same.moved) <= 3
    assert same.value <= last.value

    rush = sk.Task("rush", 150, due=170, weight=5)
    rushed = sk.replan(shop(seed, [rush]), last, QUICK)
    old, new = hands(last), hands(rushed)
    assert set(rushed.moved) == {(t, old[t], new[t]) for t in old if old[t] != new[t]}
    assert len(rushed.moved) <= 12
    assert rushed.value < 1.15 * sk.solve(shop(seed, [rush]), QUICK).value


def test_a_new_worker_is_given_work_and_one_who_left_hands_all_over():
    last = sk.solve(shop(0), QUICK)
    more = sk.replan(shop(0, machines="abcdefg"), last, QUICK)
    assert more.value < 0.7 * last.value
    assert 0 < len(more.moved) < 40
    fewer = sk.replan(shop(0, machines="abcde"), last, QUICK)
    assert {m.task for m in fewer.moved} >= {t for t, name in hands(last).items() if name == "f"}


def test_a_gain_of_next_to_nothing_moves_nothing():
    problem = sk.Problem.from_durations([10, 10.01, 10, 10.01], machines=2)
    assert sk.replan(problem, sk.simulate(problem, [[0, 2], [1, 3]])).moved == ()
    assert sk.replan(problem, sk.simulate(problem, [[0, 1, 2], [3]])).makespan < 21


ORDERS = "Order,Hours,Set-up (h),Due\nA,4,1,2027-01-08\nB,20,1,2027-01-29\nC,20,1,2027-01-29\n"
MINE = "Order,Worker\nA,Ann\nB,Ann\nC,Bob\n"
LATER = "Order,Hours,Set-up (h),Due\nB,9,1,2027-01-29\nC,5,1,2027-01-29\nR,2,0,2027-01-06 10:00\n"


@pytest.mark.parametrize("file", ["plan.xlsx", "plan.csv", "plan.json"])
def test_work_that_is_under_way_stays_first_even_before_a_rush_order(cli, write, file):
    crew = "-m", write("crew.csv", "Name\nAnn\nBob\n"), "--shift", "08:00-16:00", "--start"
    mine = f"plan:file={write('mine.csv', MINE)}"
    cli("solve", write("orders.csv", ORDERS), *crew, "2027-01-04", "-d", mine, "-o", file)
    words = "solve", write("later.csv", LATER), *crew, "2027-01-06", "--from", file
    plan = json.loads(cli(*words, "--format", "json").out)
    slots = [(slot["task"], slot["machine_name"], slot["end"]) for slot in plan["slots"]]
    assert slots == [("B", "Ann", 9), ("C", "Bob", 5), ("R", "Bob", 7)]
    assert plan["moved"] == []
    assert "0 changed hands" in cli(*words).out
    unmarked = cli("solve", "orders.csv", *crew, "2027-01-06", "--from", file)
    assert "had ['A'] done by now" in unmarked.err
    assert "is an input" in cli(*words, "-o", file).err


def test_what_moved_is_printed(cli, write):
    last = write("last.csv", "Task,Worker\na,Ann\nb,Ann\n")
    jobs = write("jobs.csv", "Task,Hours\na,5\nb,4\n")
    result = cli("solve", jobs, "-m", write("crew.csv", "Name\nAnn\nBob\n"), "--from", last)
    assert " moves from Ann to Bob\n" in result.out
    assert "makespan 5, optimal, 1 changed hands" in result.out


def test_steps_keep_their_order_and_their_skills():
    problem = sk.read("layered:tasks=30,families=3,ccr=0,due=0.3", 3)
    last = sk.solve(problem, "rnd")
    crew = [sk.Machine(), sk.Machine(), sk.Machine(families=problem.families[:1])]
    new = sk.replan(problem.replace(machines=crew), last, QUICK)
    barred = problem.family_indices[last.task_indices[last.machine_indices == 2]] > 0
    assert len([move for move in new.moved if move.old == "2"]) >= barred.sum() > 0


def test_a_plan_of_other_tasks_or_without_dates_is_refused():
    problem = sk.Problem.from_durations({"a": 1}, machines=1)
    with pytest.raises(sk.InputError, match="none of these tasks"):
        sk.replan(problem, sk.solve(attrs.evolve(problem, ids=["b"])))
    dated = sk.read({"id": ["a"], "hours": [1]}, 1, start="2027-01-04", **WEEK)
    with pytest.raises(sk.InputError, match="only the new one has them"):
        sk.replan(dated, sk.solve(problem))


def test_a_rush_order_of_several_steps_goes_ahead_without_moving_the_others():
    def routed(dues):
        steps = [(order, step) for order in dues for step in range(3)]
        tasks = [
            sk.Task(
                f"{order}-{step}", 2, family=f"op{step}", due=dues[order] if step == 2 else None
            )
            for order, step in steps
        ]
        edges = [(f"{order}-{step - 1}", f"{order}-{step}") for order, step in steps if step]
        crew = [sk.Machine(f"w{at}", families=[f"op{at % 3}"]) for at in range(6)]
        return sk.Problem.from_tasks(tasks, edges=edges, machines=crew)

    dues = {f"A{order}": 60 for order in range(40)}
    rushed = sk.replan(routed(dues | {"rush": 7}), sk.solve(routed(dues), "heft"), "lpt")
    assert (rushed.value, rushed.moved) == (0, ())
