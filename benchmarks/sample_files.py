"""Files of any size in every format that schedkit reads."""

import json
import sys
from datetime import date, datetime, timedelta
from pathlib import Path

import openpyxl

import schedkit as sk

SHOP = "families=20,quantity=5,setup=0.3,release=0.3,due=0.5,weight=5,crew=0.5"
OPERATIONS = "cut", "sew", "press", "pack"


def write_samples(folder: Path, tasks: int) -> None:
    problem = sk.read(f"layered:tasks={tasks}", 8)
    times = [int(time) for time in problem.durations]
    jobs = list(enumerate(times))
    parents = [problem.graph.predecessors.of(task).tolist() for task in range(tasks)]
    graph = [(task, time, parents[task]) for task, time in jobs]
    listed = " ".join(map(str, times))
    specification = {
        "tasks": [
            {"id": t, "parents": before, "inputFiles": before, "outputFiles": [t]}
            for t, _, before in graph
        ],
        "files": [{"id": t, "sizeInBytes": time} for t, time in jobs],
    }
    execution = {"tasks": [{"id": t, "runtimeInSeconds": time} for t, time in jobs]}
    saga = {
        "tasks": [{"name": t, "cost": time} for t, time in jobs],
        "dependencies": [{"source": a, "target": b, "size": data} for a, b, data in problem.edges],
    }
    dax = [
        f'<job id="{t}" runtime="{time}"><uses file="{t}" link="output" size="9"/></job>'
        for t, time in jobs
    ]
    dax += [f'<child ref="{b}"><parent ref="{a}"/></child>' for a, b, _ in problem.edges]
    stg = [f"{t + 1} {time} {len(b)} {' '.join(str(a + 1) for a in b)}" for t, time, b in graph]
    lines = {
        "jobs.csv": ["id,duration", *(f"j{t},{time}.5" for t, time in jobs)],
        "semicolons.csv": ["id;duration", *(f"j{t};{time},5" for t, time in jobs)],
        "graph.csv": [
            "id,duration,preds",
            *(f"{t},{time},{';'.join(map(str, b))}" for t, time, b in graph),
        ],
        "map.json": [json.dumps({f"j{t}": time for t, time in jobs})],
        "records.json": [json.dumps([{"name": f"j{t}", "time": time} for t, time in jobs])],
        "junit.xml": [
            "<testsuite>",
            *(f'<testcase name="{t}" time="{time}"/>' for t, time in jobs),
            "</testsuite>",
        ],
        "p_cmax.txt": [f"p p_cmax {tasks} 8", f"{listed} 0"],
        "frangioni.txt": ["8", str(tasks), listed],
        "graph.stg": [str(tasks), "0 0 0", *stg, f"{tasks + 1} 0 0"],
        "dax.xml": ["<adag>", *dax, "</adag>"],
        "saga.json": [json.dumps({"task_graph": saga})],
        "wfformat.json": [
            json.dumps(
                {
                    "schemaVersion": "1.5",
                    "workflow": {"specification": specification, "execution": execution},
                }
            )
        ],
    }
    folder.mkdir()
    for name, content in lines.items():
        (folder / name).write_text("\n".join(content))
    sk.save(problem, folder / "problem.json")
    sk.save(problem, folder / "graph.dot")
    sk.save(sk.read(f"uniform:tasks={tasks},{SHOP}", 8), folder / "version2.json")
    write_workbook(folder / "jobs.xlsx", [("id", "duration"), *jobs])
    write_planner_samples(folder / "planner", times)
    write_shop_samples(folder / "shop", times)
    write_job_shops(folder / "shop", times)


def write_planner_samples(folder: Path, times: list[int]) -> None:
    """Orders with dates, a crew, a plan for them, and a time sheet."""
    start, spread = datetime(2027, 1, 4), len(times) // 10
    orders = [("Order", "Customer", "Product", "Qty", "Time per unit (min)", "Due date")]
    orders += [
        (f"o{t}", f"c{t % 97}", f"p{t % 20}", 1 + t % 5, time, start + timedelta(t * 7919 % spread))
        for t, time in enumerate(times)
    ]
    log = [
        (f"w{t % 8}", f"p{t // 8 % 5}", (950 + time) * (1 + t // 40) ** -0.2)
        for t, time in enumerate(times)
    ]
    tables = {
        "orders.csv": orders,
        "crew.csv": [("Name", "Speed", "Experience"), *((f"w{m}", 1 + m / 8, m) for m in range(8))],
        "plan.csv": [("Order", "Worker"), *((f"o{t}", f"w{t % 8}") for t in range(len(times)))],
        "log.csv": [("worker", "family", "time"), *log],
    }
    write_tables(folder, tables)
    write_workbook(folder / "orders.xlsx", orders)


def write_shop_samples(folder: Path, times: list[int]) -> None:
    """Orders in steps or by product, a crew with hours and skills, and dated time sheets."""
    start = date(2027, 1, 4)
    orders = [
        (f"o{n}", f"p{n % 20}", 1 + n % 5, start + timedelta(n * 7919 % (len(times) // 10)))
        for n in range(len(times) // len(OPERATIONS))
    ]
    titles = "Order", "Product", "Qty", "Due date"
    steps = [(*titles, "Step", "Operation", "Time per unit (min)", "Status")]
    for n, order in enumerate(orders):
        status = "done" if n % 10 == 0 else "open"
        for step, operation in enumerate(OPERATIONS):
            steps.append((*order, step, operation, times[n * len(OPERATIONS) + step], status))
    products = [("Product", "Step", "Operation", "Time per unit (min)", "Set-up (min)")]
    products += [
        (f"p{product}", step, operation, 10 + product + step, 15)
        for product in range(20)
        for step, operation in enumerate(OPERATIONS)
    ]
    crew = [("Name", "Hours", "Days", "Away", "Skills")]
    for worker in range(8):
        hours = "08:00-12:00" if worker == 0 else ""
        days = "mon-thu" if worker % 3 == 1 else ""
        skills = ";".join(OPERATIONS[(worker + shift) % len(OPERATIONS)] for shift in (0, 1))
        crew.append((f"w{worker}", hours, days, start + timedelta(worker), skills))
    log = [("Date", "Employee", "Product", "Qty", "Minutes")]
    for n, time in enumerate(times):
        day = date(2010, 1, 4) + timedelta(n // 16)
        minutes = (1 + n % 3) * (95 + time / 10) * (1 + n // 40) ** -0.2
        log.append((day, f"w{n % 8}", f"p{n // 8 % 5}", 1 + n % 3, minutes))
    unclear = [("Order", "Qty", "Hours", "Grade", "Lane")]
    unclear += [(f"o{n}", 1 + n % 5, time, n % 7, n % 3) for n, time in enumerate(times)]
    tables = {
        "steps.csv": steps,
        "orders.csv": [titles, *orders],
        "products.csv": products,
        "crew.csv": crew,
        "log.csv": log,
        "unclear.csv": unclear,
    }
    write_tables(folder, tables)


def write_job_shops(folder: Path, times: list[int]) -> None:
    """Jobs of ten steps on ten machines, with one machine for each step and with two."""
    fixed = [f"{len(times) // 10} 10"]
    flexible = [f"{len(times) // 10} 10 2"]
    for job in range(len(times) // 10):
        steps = [((job + 3 * step) % 10, times[10 * job + step]) for step in range(10)]
        fixed.append(" ".join(f"{machine} {time}" for machine, time in steps))
        choices = (f"2 {m + 1} {time} {(m + 1) % 10 + 1} {time + 5}" for m, time in steps)
        flexible.append("10 " + " ".join(choices))
    (folder / "jobs.jsp").write_text("\n".join(fixed))
    (folder / "jobs.fjs").write_text("\n".join(flexible))


def write_tables(folder: Path, tables: dict[str, list]) -> None:
    folder.mkdir()
    for name, rows in tables.items():
        (folder / name).write_text("\n".join(",".join(map(str, row)) for row in rows))


def write_workbook(path: Path, rows: list) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for cells in rows:
        sheet.append(cells)
    book.save(path)


if __name__ == "__main__":
    write_samples(Path(sys.argv[1]), int(sys.argv[2]))
