"""Scientific workflows, whose edges carry files: Pegasus DAX and WfFormat."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, NotRequired, Required, TypedDict

import attrs

from schedkit.core.problem import Problem
from schedkit.core.reader import Reader
from schedkit.io.formats.parsing import Element, parse_amount
from schedkit.io.formats.structuring import structure
from schedkit.io.source import BYTES_PER_SECOND, Source
from schedkit.support.errors import InputError, excerpt

_WFFORMAT_VERSIONS = ("1.2", "1.3", "1.4", "1.5", "1.6")


class _WorkflowTask(NamedTuple):
    id: str
    runtime: float
    reads: set[str]
    writes: dict[str, float]


def _workflow(
    source: Source, steps: list[_WorkflowTask], pairs: Iterable[tuple[str, str]]
) -> Problem:
    """An edge carries the files that the parent writes and the child reads."""
    by_id = {step.id: step for step in steps}

    def data(parent: str, child: str) -> float:
        if parent not in by_id or child not in by_id:
            return 0.0  # The problem refuses the edge, by name.
        writes = by_id[parent].writes
        return sum(writes[file] for file in sorted(writes.keys() & by_id[child].reads))

    return Problem.from_durations(
        [step.runtime for step in steps],
        ids=[step.id for step in steps],
        edges=[(parent, child, data(parent, child)) for parent, child in dict.fromkeys(pairs)],
        machines=source.machine_count(),
        bandwidth=BYTES_PER_SECOND,
    )


@attrs.frozen
class DaxReader(Reader):
    """Pegasus DAX workflows whose jobs have a runtime."""

    def recognises(self, source: Source) -> bool:
        return source.xml is not None and source.xml.tag == "adag"

    def read(self, source: Source) -> Problem:
        assert source.xml is not None
        # A <dax> or <dag> is a whole workflow that runs as one task of this one.
        nodes = [node for node in source.xml.children if node.tag in ("job", "dax", "dag")]
        if not nodes:
            raise InputError("the workflow has no jobs")
        runtimes = [_dax_number(node, "runtime", node) for node in nodes]
        steps = list(map(_dax_step, nodes, runtimes))
        pairs = [
            (parent.required("ref"), child.required("ref"))
            for child in source.xml.find_all("child")
            for parent in child.find_all("parent")
        ]
        return _workflow(source, steps, pairs)


def _dax_step(node: Element, runtime: float) -> _WorkflowTask:
    reads = set()
    writes = {}
    for use in node.find_all("uses"):
        file = use.required("file", "name")
        link = use.required("link").lower()
        if link in ("input", "inout"):
            reads.add(file)
        if link in ("output", "inout"):
            writes[file] = _dax_number(use, "size", node, default="0")
    return _WorkflowTask(node.required("id"), runtime, reads, writes)


def _dax_number(element: Element, key: str, node: Element, default: str | None = None) -> float:
    """An attribute or, as DAX 3 has it, the text of a <profile> or <metadata> with this key."""
    stated = (
        "".join(child.text)
        for child in element.children
        if child.attributes.get("key", "").lower() == key
        and child.attributes.get("namespace", "pegasus").lower() == "pegasus"
    )
    return parse_amount(
        element.attributes.get(key) or next(stated, default),
        f"line {element.line}: the {key} of task {excerpt(node.required('id'))}",
    )


class _Named(TypedDict):
    name: str


class _Identified(TypedDict):
    id: str


class _Linked(TypedDict, total=False):
    parents: list[str]
    children: list[str]


class _TaskWithFiles(_Linked):
    """Up to WfFormat 1.4, a task holds its own files and is referred to by name."""

    name: str
    files: NotRequired[list[_Named]]


class _SpecifiedTask(_Linked, total=False):
    id: Required[str]
    inputFiles: list[str]
    outputFiles: list[str]


class _Specification(TypedDict):
    tasks: list[_SpecifiedTask]
    files: NotRequired[list[_Identified]]


class _Execution(TypedDict):
    tasks: list[_Identified]


class _Workflow(TypedDict):
    specification: _Specification
    execution: _Execution


@attrs.frozen
class WfFormatReader(Reader):
    """WfCommons workflow instances, schema 1.2 to 1.6."""

    def recognises(self, source: Source) -> bool:
        return isinstance(source.json, dict) and isinstance(source.json.get("workflow"), dict)

    def read(self, source: Source) -> Problem:
        document: Any = source.json
        version = str(document.get("schemaVersion"))
        if version not in _WFFORMAT_VERSIONS:
            known = ", ".join(_WFFORMAT_VERSIONS)
            raise InputError(f"WfFormat version {excerpt(version)} is not one of {known}")
        tasks: Sequence[_Linked]
        if version < "1.5":
            listed = document["workflow"].get("tasks", document["workflow"].get("jobs"))
            tasks = structure(listed, list[_TaskWithFiles], "workflow.tasks")
            steps = [_step_with_files(task) for task in tasks]
        else:
            workflow = structure(document["workflow"], _Workflow, "workflow")
            tasks = workflow["specification"]["tasks"]
            steps = _executed_steps(workflow)
        pairs = []
        for step, task in zip(steps, tasks, strict=True):
            pairs += [(parent, step.id) for parent in task.get("parents", [])]
            pairs += [(step.id, child) for child in task.get("children", [])]
        return _workflow(source, steps, pairs)


def _size(file: Mapping[str, object], name: str) -> float:
    size = file.get("sizeInBytes", file.get("size"))
    return parse_amount(size, f"the size of the file {excerpt(name)}")


def _runtime(task: Mapping[str, object], name: str) -> float:
    runtime = task.get("runtimeInSeconds", task.get("runtime"))
    return parse_amount(runtime, f"the runtime of task {excerpt(name)}")


def _step_with_files(task: _TaskWithFiles) -> _WorkflowTask:
    files = task.get("files", [])
    reads = {file["name"] for file in files if file.get("link") == "input"}
    outputs = (file for file in files if file.get("link") == "output")
    writes = {file["name"]: _size(file, file["name"]) for file in outputs}
    return _WorkflowTask(task["name"], _runtime(task, task["name"]), reads, writes)


def _executed_steps(workflow: _Workflow) -> list[_WorkflowTask]:
    files = {file["id"]: file for file in workflow["specification"].get("files", [])}
    runs = {run["id"]: run for run in workflow["execution"]["tasks"]}
    steps = []
    for task in workflow["specification"]["tasks"]:
        runtime = _runtime(runs.get(task["id"], {}), task["id"])
        writes = {name: _size(files.get(name, {}), name) for name in task.get("outputFiles", [])}
        steps.append(_WorkflowTask(task["id"], runtime, set(task.get("inputFiles", [])), writes))
    return steps
