"""Scientific workflows, whose edges carry files: Pegasus DAX and WfFormat."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import attrs

from schedkit.core.problem import Problem
from schedkit.core.reader import Reader
from schedkit.io.formats import json_values as values
from schedkit.io.formats.xml_elements import Element
from schedkit.io.source import BYTES_PER_SECOND, Source
from schedkit.support.errors import InputError, excerpt

_WFFORMAT_VERSIONS = ("1.2", "1.3", "1.4", "1.5", "1.6")


class _Step(NamedTuple):
    id: str
    runtime: float
    reads: set[str]
    writes: dict[str, float]


def _workflow(source: Source, steps: list[_Step], pairs: Iterable[tuple[str, str]]) -> Problem:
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


def _dax_step(node: Element, runtime: float) -> _Step:
    reads, writes = set(), {}
    for use in node.find_all("uses"):
        file, link = use.required("file", "name"), use.required("link").lower()
        if link in ("input", "inout"):
            reads.add(file)
        if link in ("output", "inout"):
            writes[file] = _dax_number(use, "size", node, default="0")
    return _Step(node.required("id"), runtime, reads, writes)


def _dax_number(element: Element, key: str, node: Element, default: str | None = None) -> float:
    """An attribute or, as DAX 3 has it, the text of a <profile> or <metadata> with this key."""
    stated = (
        "".join(child.text)
        for child in element.children
        if child.attributes.get("key", "").lower() == key
        and child.attributes.get("namespace", "pegasus").lower() == "pegasus"
    )
    return values.number(
        element.attributes.get(key) or next(stated, default),
        f"line {element.line}: the {key} of task {excerpt(node.required('id'))}",
    )


@attrs.frozen
class WfFormatReader(Reader):
    """WfCommons workflow instances, schema 1.2 to 1.6."""

    def recognises(self, source: Source) -> bool:
        return isinstance(source.json, dict) and isinstance(source.json.get("workflow"), dict)

    def read(self, source: Source) -> Problem:
        document = values.members(source.json, "the document")
        version, workflow = str(document.get("schemaVersion")), document["workflow"]
        if version not in _WFFORMAT_VERSIONS:
            known = ", ".join(_WFFORMAT_VERSIONS)
            raise InputError(f"WfFormat version {excerpt(version)} is not one of {known}")
        if version < "1.5":
            tasks = values.objects(workflow.get("tasks", workflow.get("jobs")), "workflow.tasks")
            steps = [_step_with_files(task) for task in tasks]
        else:
            specification = values.members(workflow.get("specification"), "workflow.specification")
            tasks = values.objects(specification.get("tasks"), "specification.tasks")
            steps = _executed_steps(tasks, specification, workflow.get("execution"))
        pairs = []
        for step, task in zip(steps, tasks, strict=True):
            pairs += [(parent, step.id) for parent in _names(task, "parents")]
            pairs += [(step.id, child) for child in _names(task, "children")]
        return _workflow(source, steps, pairs)


def _names(task: dict[str, Any], key: str) -> list[str]:
    return [values.name(item, key) for item in values.items(task.get(key, []), key)]


def _size(file: dict[str, Any]) -> float:
    return values.number(file.get("sizeInBytes", file.get("size")), "the size of a file")


def _runtime(task: dict[str, Any], step: str) -> float:
    runtime = task.get("runtimeInSeconds", task.get("runtime"))
    return values.number(runtime, f"the runtime of task {excerpt(step)}")


def _step_with_files(task: dict[str, Any]) -> _Step:
    """Up to 1.4, a task holds its own files and is referred to by name."""
    step = values.name(task.get("name"), "a task's name")
    files = values.objects(task.get("files", []), f"the files of task {excerpt(step)}")
    named = [(values.name(file.get("name"), "a file's name"), file) for file in files]
    reads = {name for name, file in named if file.get("link") == "input"}
    writes = {name: _size(file) for name, file in named if file.get("link") == "output"}
    return _Step(step, _runtime(task, step), reads, writes)


def _executed_steps(
    tasks: list[dict[str, Any]], specification: dict[str, Any], execution: object
) -> list[_Step]:
    files = values.objects(specification.get("files", []), "specification.files")
    sizes = {values.name(file.get("id"), "a file's id"): _size(file) for file in files}
    executed = values.members(execution, "workflow.execution").get("tasks")
    runs = {
        values.name(run.get("id"), "a task's id"): run
        for run in values.objects(executed, "execution.tasks")
    }
    steps = []
    for task in tasks:
        step = values.name(task.get("id"), "a task's id")
        writes = {
            file: values.number(sizes.get(file), f"the size of the file {excerpt(file)}")
            for file in _names(task, "outputFiles")
        }
        runtime = _runtime(runs.get(step, {}), step)
        steps.append(_Step(step, runtime, set(_names(task, "inputFiles")), writes))
    return steps
