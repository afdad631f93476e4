"""One graph, a(2) -> b(3) with data 4, and one job list, 2 3 4, in every format."""

import json

import schedkit as sk


def any_plan(problem):
    partial = sk.PartialSchedule(problem)
    while not partial.done:
        partial.place(task := partial.ready[0], int(partial.ends(task).argmin()))
    return partial.plan


def wfformat(version):
    if version >= "1.5":
        tasks = [
            {"id": "a", "name": "same", "outputFiles": ["f", "unread"], "children": ["b"]},
            {"id": "b", "name": "same", "inputFiles": ["f"], "parents": ["a"]},
        ]
        files = [{"id": "f", "sizeInBytes": 4}, {"id": "unread", "sizeInBytes": 9}]
        runs = [{"id": "b", "runtimeInSeconds": 3}, {"id": "a", "runtimeInSeconds": 2}]
        workflow = {"specification": {"tasks": tasks, "files": files}, "execution": {"tasks": runs}}
    else:
        time, size = (
            ("runtimeInSeconds", "sizeInBytes") if version == "1.4" else ("runtime", "size")
        )
        written, read = ({"name": "f", "link": link, size: 4} for link in ("output", "input"))
        tasks = [
            {"name": "a", "id": "1", time: 2, "files": [written]},
            {"name": "b", "id": "2", time: 3, "files": [read], "parents": ["a"]},
        ]
        workflow = {"jobs" if version == "1.2" else "tasks": tasks}
    return json.dumps({"schemaVersion": version, "workflow": workflow})


GRAPHS = {
    "csv": "id,duration,predecessors\na,2,\nb,3,a:4\n",
    "json": '{"tasks": [{"id": "a", "duration": 2}, {"id": "b", "duration": 3}],'
    ' "edges": [{"from": "a", "to": "b", "data": 4}]}',
    "dot": '/* c */ digraph "g" { node [Weight=2]; "a"; subgraph { b [Weight="3"] }'
    ' a -> "b" [weight=4] }',
    "dax": '<adag xmlns="urn:dax"><job id="a" runtime="2"><uses file="f" link="output" size="4"/>'
    '</job><job id="b" runtime="3"><uses file="f" link="input" size="7"/></job>'
    '<child ref="b"><parent ref="a"/></child></adag>',
    "saga": '{"task_graph": {"tasks": [{"name": "a", "cost": 2}, {"name": "b", "cost": 3}],'
    ' "dependencies": [{"source": "a", "target": "b", "size": 4}]}, "network": {"nodes":'
    ' [{"name": "x", "speed": 1}, {"name": "y", "speed": 1}],'
    ' "edges": [{"source": "y", "target": "x", "speed": 8}]}}',
    "stg with costs": "2\n0 0 0\n1 2 1\n 0 0\n2 3 1\n 1 4\n3 0 1\n 2 0\n# end\n",
    "stg without dummies": "# start\n2 2\n0 2 0\n1 3 1\n 0 4\n",
    **{f"wfformat {version}": wfformat(version) for version in ("1.2", "1.3", "1.4", "1.5", "1.6")},
}
JOB_LISTS = {
    "csv": "id;duration\na;2\nb;3,0\nc;4\n",
    "list": "[2, 3, 4.0]",
    "map": '{"tasks": 2, "t[x]": 3, "version": 4}',
    "records": '[{"duration": 2}, {"duration": 3}, {"duration": 4}]',
    "junit": '<testsuites><testsuite><testcase name="t" time="2"/><testsuite><testcase name="t"'
    ' time="3"/></testsuite><testcase classname="c" name="t" time="4"/></testsuite></testsuites>',
    "p_cmax": "p p_cmax 3 2\n2 3 4 0\n",
    "frangioni": "2\n3\n 2 3 4\n",
}


HEURISTICS = {
    entry.name: entry.cls
    for entry in sk.Registry(installed=False).entries("dispatcher")
    if entry.name not in ("search", "plan")
}


EVERYTHING = """{
  "format": "schedkit", "version": 2, "objective": "completion", "curve": "power:rate=0.8",
  "learning": {"counts": "tasks", "transfer": 0.25, "half_life": 40},
  "machines": [
    {"name": "north", "speed": 2, "curve": "power:rate=0.5", "experience": {"chair": 1},
     "available": 0, "families": ["chair"]},
    {"name": "south", "available": 30}
  ],
  "tasks": [
    {"id": "a", "duration": 12, "family": "chair", "quantity": 2, "setup": 0.5, "release": 40,
     "due": 30, "weight": 2},
    {"id": "b", "duration": [null, 3], "family": "table", "curve": "power:exponent=-0.2"}
  ],
  "edges": [{"from": "a", "to": "b", "data": 1}]
}"""


def times(write, text, **options):
    """The durations that are read from this text, by id."""
    problem = sk.read(write("file", text), 2, **options)
    return dict(zip(problem.ids, problem.durations.tolist(), strict=True))
