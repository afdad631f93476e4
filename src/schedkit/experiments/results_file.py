"""The results file: a line of JSON for each finished run."""

import json
import math
import os
import sys
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, BinaryIO, NamedTuple

import attrs

from schedkit.core.registry import default_registry
from schedkit.core.schedule import TOLERANCE
from schedkit.experiments.dependencies import Inputs, digest_of
from schedkit.experiments.runs import Run, setting_of
from schedkit.support.errors import InputError, excerpt
from schedkit.support.files import PathLike, file_errors

VERSION = 3
_FORMAT = "schedkit-run"
_LEAD = json.dumps({"format": _FORMAT}).encode()[:-1]
_FIGURES = [field.name for field in attrs.fields(Run) if field.type in (float, float | None)]
_PADDING = b" \t\r\n\0"  # A power cut can leave zeros at the end of a file.


class _StoredRun(NamedTuple):
    version: int
    key: str
    run: Run
    inputs: Inputs


def read_runs(path: PathLike) -> list[Run]:
    """The runs in a results file of any version, in the order in which they finished.

    `path` is a file that `compare` wrote under `results`. Failed runs are included, and a run
    that was done again appears twice. Lines that a kill or a full disk cut short are left out.
    """
    with file_errors(path), open(path, "rb") as file:
        entries = _entries(file)[0]
    noisy = _noisy_settings([entry.run for entry in entries if entry.version < VERSION])
    return [
        attrs.evolve(run, factors=run.factors | {"noise": "unknown"})
        if version < VERSION and setting_of(run) in noisy
        else run
        for version, _, run, _ in entries
    ]


class ResultsFile:
    """A results file that is open for resuming. Several processes may append to it at once.

    `finished` holds the runs that need not be done again, by key.
    """

    def __init__(self, path: PathLike) -> None:
        self._path = path
        with self._locked() as file:
            try:
                entries, torn_tail = _entries(file)
            except InputError as error:
                raise InputError(
                    f"{error}, so the file is left as it is; choose another for --results"
                ) from None
            if torn_tail:
                file.truncate(file.tell() - torn_tail)
        current = cache(digest_of)
        self.finished = {
            key: run
            for _, key, run, inputs in entries
            if not run.failed and all(current(path) == then for path, then in inputs.items())
        }

    def append(self, key: str, run: Run, inputs: Inputs | None = None) -> None:
        head = {"format": _FORMAT, "version": VERSION, "key": key}
        if inputs:
            head["inputs"] = inputs
        line = json.dumps(head | attrs.asdict(run, recurse=False)).encode() + b"\n"
        with self._locked() as file:
            # Another writer may have been cut off in the middle of its line.
            file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
            file.write(line if file.read(1) in (b"", b"\n") else b"\n" + line)

    @contextmanager
    def _locked(self) -> Iterator[BinaryIO]:
        with file_errors(self._path):
            if os.path.exists(self._path) and not os.path.isfile(self._path):
                raise InputError("--results needs an ordinary file")
            with open(self._path, "a+b") as file:
                if sys.platform != "win32":
                    import fcntl

                    fcntl.flock(file, fcntl.LOCK_EX)
                yield file


def _entries(file: BinaryIO) -> tuple[list[_StoredRun], int]:
    """The whole records, and the length of a torn piece at the end."""
    file.seek(0)
    entries: list[_StoredRun] = []
    torn_tail = 0
    ours = False
    blank = True
    for number, line in enumerate(file, 1):
        try:
            records = _records(line.removeprefix(b"\xef\xbb\xbf").strip(_PADDING))
            entries += [_entry(record, number) for record in records]
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise InputError(f"line {number} is not a schedkit result") from None
        ours = ours or bool(records) or _LEAD in line
        blank = blank and not line.strip()
        torn_tail = 0 if records or line.endswith(b"\n") else len(line)
    if not (ours or blank):  # A lone "{" is a torn line only among lines of ours.
        raise InputError("it holds no schedkit result")
    return entries, torn_tail if ours else 0


def _records(line: bytes) -> list[Any]:
    """The whole records on a line, where one may follow the torn start of another."""
    try:
        return [json.loads(line)]
    except ValueError:
        before, *pieces = line.split(_LEAD)
    foreign, *torn = before.split(b"{")
    if foreign or not all(_LEAD.startswith(b"{" + start) for start in torn):
        raise ValueError
    records = []
    for piece in pieces:
        with suppress(ValueError):
            records.append(json.loads(_LEAD + piece))
    return records


def _entry(record: dict[str, Any], number: int) -> _StoredRun:
    if record.pop("format") != _FORMAT:
        raise ValueError
    version = record.pop("version")
    if version not in range(1, VERSION + 1):
        raise InputError(
            f"line {number} has version {excerpt(version)}, and this schedkit reads 1 to {VERSION}"
        )
    key = str(record.pop("key", ""))
    inputs = dict(record.pop("inputs", {}))
    if not all(isinstance(record.get(name), int | float | None) for name in _FIGURES):
        raise ValueError
    if version == 1:
        record |= _added_in_2(record)
    if version <= 2:
        record |= _added_in_3(record, version)
    return _StoredRun(version, key, Run(**record), inputs)


def _added_in_2(record: dict[str, Any]) -> dict[str, Any]:
    """The makespan was the only objective."""
    factors = {"machines": record["machines"], "curve": record["curve"]}
    factors |= {"learning": "default", "objective": "makespan"}
    return {"objective": "makespan", "value": record["makespan"], "factors": factors}


def _added_in_3(record: dict[str, Any], version: int) -> dict[str, Any]:
    """Without a hash, files are told apart by their names."""
    registry = default_registry()
    if version == 1:
        generators = [entry.name for entry in registry.entries("generator")]
        was_drawn = record["problem"].partition(":")[0] in generators
    else:
        was_drawn = "edges" not in record["factors"]
    return {
        "content": None if was_drawn else record["problem"],
        "classic_rule": registry.objective(record["objective"]).rules[0],
        "rounding": TOLERANCE * abs(record["value"] or 0),
    }


def _noisy_settings(runs: Sequence[Run]) -> set[Hashable]:
    """Versions 1 and 2 do not state the noise. It shows where a file's times vary with the seed."""
    lengths = defaultdict(list)
    for run in runs:
        critical_path = run.slr and run.makespan and run.makespan / run.slr
        if run.content is not None and (length := critical_path or run.lower_bound):
            lengths[setting_of(run), run.dispatcher].append(length)
    return {key for (key, _), own in lengths.items() if not math.isclose(min(own), max(own))}
