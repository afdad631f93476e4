"""Compiling kernels, and the cache of their machine code."""

import importlib
import logging
import pickle
import pkgutil
import re
import sys
from collections import namedtuple
from pathlib import Path

import numba
import pytest

import schedkit
from schedkit.engine import compiler
from schedkit.engine.kernels import Kernel

KERNEL = """
import far
from far import Limits, STEP, TABLE, scaled
from schedkit.engine.kernels import Kernel

@Kernel
def total(pair):
    return scaled(pair, shift=STEP) + far.OFFSET + TABLE[1] + Limits.MOST
"""
FAR = """
from enum import IntEnum
import numpy as np
from schedkit.engine.kernels import inline
STEP, OFFSET, FACTOR, TABLE = {step}, {offset}, {factor}, np.array([0, {entry}])

class Limits(IntEnum):
    MOST = {most}

@inline
def scaled(pair, shift, power={power}):
    return pair.values[0] ** power * FACTOR {sign} shift + pair.count[0]
"""
Pair, Swapped = namedtuple("Pair", "values count"), namedtuple("Pair", "count values")
USUAL = {"step": 1, "offset": 0, "factor": 1, "entry": 0, "most": 0, "power": 1, "sign": "+"}


@pytest.fixture
def run(tmp_path, monkeypatch, caplog):
    """Imports a small kernel afresh. Gives its compiled result, and whether it had to compile."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(compiler, "user_cache_dir", lambda name: tmp_path / "user")
    caplog.set_level(logging.INFO, "schedkit")

    def run(kind=Pair, **changes):
        Path(tmp_path, "near.py").write_text(KERNEL)
        Path(tmp_path, "far.py").write_text(FAR.format(**USUAL | changes))
        importlib.invalidate_caches()
        caplog.clear()
        near = importlib.import_module("near")
        pair = kind(values=(5, 0), count=(10, 0))
        result = near.total.compiled(pair)
        del sys.modules["near"], sys.modules["far"]
        assert result == near.total.interpreted(pair)
        return result, "compiling" in caplog.text

    return run


def test_a_kernel_is_compiled_once(run):
    assert [run(), run()] == [(16, True), (16, False)]


@pytest.mark.parametrize("name", [*USUAL])
def test_no_constant_or_helper_in_another_file_escapes_the_hash(run, name):
    run()
    result, compiled = run(**{name: "-" if name == "sign" else 3})
    assert compiled
    assert result != 16


def test_the_order_of_a_tuples_fields_does_not_escape_the_hash(run):
    assert [run(), run(Swapped)] == [(16, True), (16, True)]


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:500], lambda data: data[:900] + bytes(99) + data[999:]],
)
def test_a_damaged_cache_is_replaced(run, tmp_path, damage):
    run()
    (path,) = tmp_path.rglob("*.nbc")
    path.write_bytes(damage(path.read_bytes()))
    assert [run(), run()] == [(16, True), (16, False)]


def test_a_folder_that_cannot_be_written_is_passed_over(run, tmp_path):
    (tmp_path / "__pycache__").write_text("a file in the way")
    (tmp_path / "user").write_text("a file in the way")
    assert [run(), run()] == [(16, True), (16, True)]
    (tmp_path / "user").unlink()
    assert [run(), run()] == [(16, True), (16, False)]


def test_a_full_disk_leaves_no_draft(run, tmp_path, monkeypatch):
    def fill(path, data):
        path.touch()
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill)
    assert run() == (16, True)
    assert not [*tmp_path.rglob("total*")]


def test_warm_reaches_every_kernel(monkeypatch):
    """If this fails for a new kernel, add a problem that needs it to the samples of `warm`."""
    # The other kernels are quick enough without the compiler.
    reached, quick = set(), ("schedkit.dispatchers.search", "schedkit.agents.mesh")

    def compiled(kernel, *args):
        reached.add(kernel)
        return (
            real(kernel, *args)
            if kernel._function.__module__.startswith(quick)
            else kernel.interpreted(*args)
        )

    real = Kernel.compiled
    monkeypatch.setattr(Kernel, "compiled", compiled)
    schedkit.warm()
    modules = pkgutil.walk_packages(schedkit.__path__, "schedkit.")
    loaded = [vars(pkgutil.resolve_name(found.name)) for found in modules]
    kernels = {value for names in loaded for value in names.values() if isinstance(value, Kernel)}
    assert len(kernels) > 20
    assert [kernel._function.__name__ for kernel in kernels - reached] == []
    assert not Kernel.always_compiled


def test_a_kernel_is_pickled_by_name():
    from schedkit.engine.queues import _run_until_blocked

    assert pickle.loads(pickle.dumps(_run_until_blocked)) is _run_until_blocked


LARGE_HEFT = "-m", "schedkit", "solve", "layered:tasks=20000", "-m", 8, "-d", "heft", "-o", "p.csv"


def test_without_the_compiler_kernels_run_interpreted(python):
    assert python(*LARGE_HEFT, NUMBA_DISABLE_JIT="1").stderr == ""
    interpreted = Path("p.csv").read_text()
    assert python(*LARGE_HEFT).returncode == 0
    assert Path("p.csv").read_text() == interpreted


@pytest.mark.parametrize("source", ["__version__ = '0.99.0'", "raise ImportError('old NumPy')"])
def test_a_numba_outside_the_pin_is_one_line(python, write, root, source):
    write("numba.py", source)
    result = python(*LARGE_HEFT)
    (pin,) = re.findall(r'"numba>.*"', (root / "pyproject.toml").read_text())
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert f"pip install {pin}" in result.stderr
