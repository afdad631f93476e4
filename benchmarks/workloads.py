"""The paths that everywhere.py times, on the files that sample_files.py writes."""

from collections.abc import Iterator
from typing import NamedTuple

from timing import SCHEDKIT, run

SIZES = 100, 10_000, 100_000
# The slowest paths stop a size earlier, which keeps a full run short.
SMALLER = 100, 1000, 10_000
SLOW = "etf", "dls", "bil", "orders.xlsx"
SHOP = "families=20,quantity=5,setup=0.3,release=0.3,due=0.5,weight=5,crew=0.5"
RULES = "lpt", "rnd", "snpt", "lpt-spt", "wspt", "edd", "slack", "atc", "moore", "batch"
FORMATS = """
    dax.xml frangioni.txt graph.csv graph.dot graph.stg jobs.csv jobs.xlsx junit.xml map.json
    p_cmax.txt problem.json records.json saga.json semicolons.csv version2.json wfformat.json
""".split()  # noqa: SIM905
LEARNING = "power:rate=0.8"
WEEK = "-m {files}/planner/crew.csv --start 2027-01-04 --shift 08:00-16:00"
READ_WEEK = "'{files}/planner/crew.csv', start='2027-01-04', shift='08:00-16:00'"
SHOP_WEEK = WEEK.replace("planner", "shop")
READ_SHOP_WEEK = READ_WEEK.replace("planner", "shop")


class Workload(NamedTuple):
    """`{n}` stands for the size, and `{files}` for the folder of samples of that size.

    `before` is a command that makes an input, and is not timed. `status` is the command's own.
    """

    label: str
    setup: str
    statement: str
    command: str
    sizes: tuple[int, int, int] = SIZES
    before: str = ""
    status: int = 0


def readers() -> Iterator[Workload]:
    for name in FORMATS:
        file = f"{{files}}/{name}"
        yield Workload(
            f"read {name}", "", f"sk.read('{file}', 8)", f"solve {file} -m 8 -d lpt --format csv"
        )
    for name in "orders.csv", "orders.xlsx":
        file = f"{{files}}/planner/{name}"
        yield Workload(
            f"read {name}, with a crew and dates",
            "",
            f"sk.read('{file}', {READ_WEEK})",
            f"solve {file} {WEEK} -d edd --format csv",
            SMALLER if name in SLOW else SIZES,
        )
    setup = "import pandas; frame = pandas.read_csv('{files}/jobs.csv')"
    yield Workload("read a data frame", setup, "sk.read(frame, 8)", "")


def dispatchers() -> Iterator[Workload]:
    listing = [line.split(",") for line in run([*SCHEDKIT, "list", "--format=csv"])[2].splitlines()]
    names = [cells[1] for cells in listing if cells[0] == "dispatcher" and "built in" in cells]
    sources = {"locality": "mesh:", **dict.fromkeys(RULES, f"uniform:{SHOP},")}
    cases = [
        (name, sources.get(name, "layered:"), LEARNING if name in RULES else "none")
        for name in [*names, "ga-rl"]
        if name not in ("spt", "plan")
    ]
    cases += [
        ("lpt", "layered:", "none"),
        *(
            (name, "lognormal:", curve)
            for name in ("lpt", "search")
            for curve in ("none", LEARNING)
        ),
        *((name, f"layered:{SHOP},", LEARNING) for name in ("heft", "search")),
        ("search", f"uniform:{SHOP},", LEARNING),
    ]
    for name, source, curve in cases:
        copies, spec = name == "dsh", source + "tasks={n}"
        marks = {"whole model": SHOP in source, "learning": curve != "none", "duplicates": copies}
        yield Workload(
            ", ".join([name, source.partition(":")[0], *[*filter(marks.get, marks)][:1]]),
            f"problem = sk.read('{spec}', 8, '{curve}', duplicate={copies})",
            f"sk.solve(problem.replace(), '{name}')",
            f"solve {spec} -m 8 -d {name} --curve {curve} --format csv" + " --duplicate" * copies,
            (5, 10, 100) if name == "ga-rl" else SMALLER if name in SLOW else SIZES,
        )


def writers() -> Iterator[Workload]:
    solved = "schedule = sk.solve(sk.read('lognormal:tasks={n}', 8), 'lpt')"
    solve = "solve lognormal:tasks={n} -m 8 -d lpt"
    for format in "table", "json", "csv", "markdown", "latex":
        statement = f"sk.render(schedule, '{format}')"
        yield Workload(f"write {format}", solved, statement, f"{solve} --format {format}")
    gantt = "sk.save_chart(sk.plot_gantt(schedule), '{files}.png')"
    yield Workload("gantt", solved, gantt, solve + " --gantt {files}.png")
    orders, plan = "{files}/planner/orders.csv", "plan:file={files}/planner/plan.csv"
    read = f"problem = sk.read('{orders}', {READ_WEEK})"
    solved, solve = f"{read}; schedule = sk.solve(problem, 'edd')", f"solve {orders} {WEEK} -d edd"
    yield Workload("write table, with dates", solved, "sk.render(schedule)", solve)
    workbook = "sk.save_schedule(schedule, '{files}.xlsx')"
    yield Workload("write xlsx, with dates", solved, workbook, solve + " -o {files}.xlsx", SMALLER)
    yield Workload("gantt, with dates", solved, gantt, solve + " --gantt {files}.png")
    statement, command = f"sk.solve(problem, '{plan}')", f"solve {orders} {WEEK} -d {plan}"
    yield Workload("a plan from a file", read, statement, command + " --format csv")
    yield Workload(
        "graph chart",
        "problem = sk.read('layered:tasks={n}', 8)",
        "sk.save_chart(sk.plot_graph(problem), '{files}.png')",
        "solve layered:tasks={n} -m 8 -d lpt --graph {files}.png",
        SMALLER,
    )
    for label, source, format in (
        ("json", "layered:", "json"),
        ("dot", "layered:", "dot"),
        ("topcuoglu", "topcuoglu:", "json"),
        ("the whole model", f"uniform:{SHOP},", "json"),
    ):
        spec = source + "tasks={n}"
        statement = f"sk.save(sk.read('{spec}', 8), '{{files}}.{format}')"
        yield Workload(
            f"generate {label}", "", statement, f"generate {spec} -m 8 --format {format}"
        )


def tools() -> Iterator[Workload]:
    for label, file in ("fit", "{files}/jobs.csv"), ("fit a crew", "{files}/planner/log.csv"):
        yield Workload(label, "", f"sk.fit('{file}')", f"fit {file}")
    yield Workload(
        "PartialSchedule",
        "problem = sk.read('layered:tasks={n}', 8)",
        "partial = sk.PartialSchedule(problem)\n"
        "for task in problem.graph.order.tolist():\n"
        "    partial.place(task, int(partial.ends(task).argmin()))",
        "",
    )
    yield Workload("map", "", "sk.map(abs, range({n}), workers=2)", "")
    yield Workload(
        "run, mesh agents",
        "schedule = sk.solve(sk.read('mesh:size=5,tasks={n}', 2), 'lpt')",
        "sk.run(schedule, 'mesh-q')",
        "run mesh:size=5,tasks={n} -m 2 -d lpt --agent mesh-q",
        SMALLER,
    )
    yield Workload(
        "compare, runs",
        "",
        "sk.compare('uniform', ['lpt', 'snpt'], machines=4, runs={n}).summary",
        "compare uniform -m 4 -d lpt -d snpt --runs {n}",
        (10, 500, 5000),
    )
    sweep = "topcuoglu:tasks={{20,40}},ccr={{0.1,1,10}}"
    yield Workload(
        "compare, a sweep's runs",
        "",
        f"sk.render(sk.compare('{sweep}', ['heft', 'cpop'], machines=4, runs={{n}}), 'latex')",
        f"compare {sweep} -m 4 -d heft -d cpop --runs {{n}} --by ccr --format latex",
        (2, 10, 100),
    )
    yield Workload(
        "counterexample, steps",
        "",
        "sk.counterexample('lpt', 'search', steps={n})",
        "counterexample lpt search --steps {n} -o {files}.json",
        (30, 300, 3000),
    )


def models() -> Iterator[Workload]:
    """Effects and objectives, from the plugin schedkit-effects, and `evaluate`."""
    spec = "uniform:tasks={n},due=0.5,weight=5"
    for option, name in ("effect", "fatigue"), ("objective", "earliness-tardiness"):
        for dispatcher in "edd", "heft", "batch", "search":
            yield Workload(
                f"{dispatcher}, {name}",
                f"problem = sk.read('{spec}', 8, {option}='{name}')",
                f"sk.solve(problem.replace(), '{dispatcher}')",
                f"solve {spec} -m 8 --{option} {name} -d {dispatcher} --format csv",
            )
    for label, effect in ("evaluate", None), ("evaluate, fatigue", "fatigue"):
        setup = (
            f"import numpy; problem = sk.read('{spec}', 8, effect={effect!r})\n"
            "orders = numpy.random.default_rng(0).random((20, {n})).argsort()"
        )
        yield Workload(f"{label}, 20 plans", setup, "sk.evaluate(problem, orders)", "")


def shops() -> Iterator[Workload]:
    """Steps, products, each worker's hours, questions, replanning, fitted shops and job shops."""
    shop = "{files}/shop"
    read = f"sk.read('{shop}/steps.csv', {READ_SHOP_WEEK})"
    solve = f"solve {shop}/steps.csv {SHOP_WEEK}"
    yield Workload("read steps and hours", "", read, f"{solve} -d edd --format csv")
    yield Workload(
        "read products",
        "",
        f"sk.read('{shop}/orders.csv', {READ_SHOP_WEEK}, products='{shop}/products.csv')",
        f"solve {shop}/orders.csv {SHOP_WEEK} --products {shop}/products.csv -d edd --format csv",
    )
    yield Workload(
        "questions",
        "import contextlib",
        f"with contextlib.suppress(sk.QuestionError): sk.read('{shop}/unclear.csv', {READ_WEEK})",
        f"solve {shop}/unclear.csv {WEEK}",
        status=2,
    )
    for name in "edd", "batch", "search":
        yield Workload(
            f"{name}, steps and breaks",
            f"problem = {read}",
            f"sk.solve(problem.replace(), '{name}')",
            f"{solve} -d {name} --format csv",
        )
    solved = f"schedule = sk.solve({read}, 'edd')"
    workbook = "sk.save_schedule(schedule, '{files}.xlsx')"
    command = solve + " -d edd -o {files}.xlsx"
    yield Workload("write xlsx, steps and breaks", solved, workbook, command, SMALLER)
    gantt = "sk.save_chart(sk.plot_gantt(schedule), '{files}.png')"
    yield Workload("gantt, steps and breaks", solved, gantt, solve + " -d edd --gantt {files}.png")
    midweek = "2027-01-06T12:00"
    yield Workload(
        "replan",
        f"problem = {read}".replace("2027-01-04", midweek),
        f"sk.replan(problem.replace(), '{shop}/last.csv')",
        f"{solve} --from {shop}/last.csv --format csv".replace("2027-01-04", midweek),
        before=f"{solve} -d edd -o {shop}/last.csv",
    )
    fit = f"fit {shop}/log.csv -o {shop}/fitted.xlsx"
    statement = f"sk.save_fit(sk.fit('{shop}/log.csv'), '{shop}/fitted.xlsx')"
    yield Workload("fit a shop", "", statement, fit)
    orders = "{files}/planner/orders.csv"
    yield Workload(
        "read orders with a fitted workbook",
        "",
        f"sk.read('{orders}', {READ_WEEK})".replace("planner/crew.csv", "shop/fitted.xlsx"),
        f"solve {orders} {WEEK} -d edd".replace("planner/crew.csv", "shop/fitted.xlsx"),
        before=fit,
    )
    for name in "jobs.jsp", "jobs.fjs":
        read = f"sk.read('{shop}/{name}')"
        solve = f"solve {shop}/{name} --format csv"
        yield Workload(f"read {name}", "", read, f"{solve} -d lpt")
        yield Workload(f"search, {name}", f"problem = {read}", "sk.solve(problem.replace())", solve)


def reports() -> Iterator[Workload]:
    """The measures and the convergence of stored runs."""
    runs = 10, 500, 5000
    before = "compare uniform -m 4 -d lpt -d rnd --runs {n} --results {files}.jsonl"
    stored = "sk.Comparison.from_runs(sk.read_runs('{files}.jsonl'))"
    report = "report {files}.jsonl"
    yield Workload("report, runs", "", f"sk.render({stored})", report, runs, before)
    measures = "arpd,best,worst,spread,best_count"
    statement = f"sk.render({stored}, 'latex', measure={measures.split(',')})"
    command = f"{report} --measure {measures} --format latex"
    yield Workload("report, five measures", "", statement, command, runs, before)
    statement = f"sk.save_chart(sk.plot_convergence({stored}), '{{files}}.png')"
    command = report + " --convergence {files}.png"
    yield Workload("report, convergence", "", statement, command, runs, before)


def pools() -> Iterator[Workload]:
    pool = "with sk.Pool(2, family=lambda item: item % 20) as pool: "
    for label, calls in {
        "Pool.map": "list(pool.map(abs, range({n})))",
        "Pool.map, buffered": "list(pool.map(abs, range({n}), buffersize=64))",
        "Pool.submit": "[pool.submit(abs, item) for item in range({n})]",
    }.items():
        yield Workload(label, "", pool + calls, "")


GROUPS = {
    group.__name__: group
    for group in (readers, dispatchers, writers, tools, models, shops, reports, pools)
}
