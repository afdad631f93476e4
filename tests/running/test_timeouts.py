import logging
import subprocess
import time

import psutil
import pytest

import schedkit as sk


def test_a_task_does_not_go_on_when_its_child_is_killed(monkeypatch, tmp_path):
    kill = psutil.Process.kill

    def kill_on_a_busy_computer(process):
        kill(process)
        time.sleep(0.3)

    def work(_):
        subprocess.run(["sleep", "600"])
        (tmp_path / "went on").touch()

    monkeypatch.setattr(psutil.Process, "kill", kill_on_a_busy_computer)
    with pytest.raises(sk.TaskError, match="timed out"):
        sk.map(work, [0], timeout=0.3)
    assert not (tmp_path / "went on").exists()


def test_a_late_result_fails_though_the_caller_was_busy():
    def dawdle(done, total):
        if done == 1:
            time.sleep(2.5)

    with pytest.raises(sk.TaskError) as caught:
        sk.map(time.sleep, [0, 1.6], workers=1, timeout=1.5, progress=dawdle)
    assert caught.value.failures == {1: sk.Failure("timed out after 1.5 s")}


def test_a_task_that_keeps_logging_times_out(caplog):
    def chatter(_):
        while True:
            logging.getLogger("chatter").warning("still here")
            time.sleep(0.001)

    with pytest.raises(sk.TaskError, match="timed out"):
        sk.map(chatter, [0], timeout=1.5, fresh=True)
    assert "still here" in caplog.text
