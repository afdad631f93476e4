import os
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from schedkit.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# A shell starts background jobs with Ctrl-C ignored, and the tests of Ctrl-C must still feel it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True, scope="session")
def forks_despite_polars():
    """Some test modules import polars, which would change how every other test's workers start.

    The tests of that choice run in processes of their own.
    """
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("schedkit.running.local._has_library_threads", lambda: False)
        yield


@pytest.fixture
def root():
    return Path(__file__).parent.parent


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file into a scratch working folder, and returns its name."""
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write


@pytest.fixture
def cli(write, capsys):
    """Runs the command line in this process."""

    def run(*words):
        status = main([str(word) for word in words])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run


@pytest.fixture
def python(write):
    """Runs Python in a new process."""

    def run(*words, **environment):
        command = [sys.executable, *map(str, words)]
        return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)

    return run
