"""A fixture for tests of many small problems, which should not wait for the compiler."""

import pytest

from schedkit.engine.kernels import Kernel


def run_kernels(monkeypatch, way):
    """From now on, every kernel runs "interpreted" or "compiled"."""
    monkeypatch.setattr(Kernel, "sized", lambda kernel, *_: getattr(kernel, way))


@pytest.fixture(autouse=True)
def interpreted(monkeypatch):
    """Interpreted kernels also check every index."""
    run_kernels(monkeypatch, "interpreted")
