"""Dask clusters that change. Each is on the loopback address, within this process."""

import os
import platform
import threading

import pytest

import schedkit as sk
from processes import note, notes, wait_for

distributed = pytest.importorskip("distributed")


@pytest.fixture
def client():
    with (
        distributed.LocalCluster(
            n_workers=0,
            threads_per_worker=1,
            processes=False,
            host="127.0.0.1",
            protocol="tcp",
            dashboard_address="127.0.0.1:0",
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_a_map_finishes_though_its_worker_is_asked_to_retire(client, tmp_path):
    client.cluster.scale(2)
    client.wait_for_workers(2)
    asked = tmp_path / "asked"
    started = tmp_path / "started"

    def work(item):
        note(started, item)
        wait_for(asked.exists)
        return -item

    def retire():
        wait_for(lambda: len(notes(started)) == 2)
        client.retire_workers([min(client.nthreads())])
        asked.touch()

    thread = threading.Thread(target=retire)
    thread.start()
    assert sk.map(work, range(6), cluster=client) == [0, -1, -2, -3, -4, -5]
    thread.join()
    assert sorted(notes(started)) == [*range(6)]


def test_a_pool_makes_an_adaptive_cluster_grow_and_ends_cleanly(client, tmp_path):
    def load():
        import atexit

        atexit.register((tmp_path / "tidied").touch)

    client.cluster.adapt(minimum=0, maximum=1, interval="100ms")
    with sk.Pool(cluster=client, initializer=load) as pool:
        pid = pool.submit(os.getpid).result()
        assert list(pool.map(lambda n: (n, os.getpid()), range(3))) == [(n, pid) for n in range(3)]
    assert (tmp_path / "tidied").exists()


def test_a_worker_on_another_python_is_refused(client, monkeypatch):
    client.cluster.scale(1)
    client.wait_for_workers(1)
    caller = threading.current_thread()
    ours = platform.python_version_tuple()
    monkeypatch.setattr(
        platform,
        "_sys_version",
        lambda: ("", ".".join(ours) if threading.current_thread() is caller else "3.9.1"),
    )
    with pytest.raises(sk.InputError, match=r"has Python 3\.9\.1"):
        sk.map(abs, [1], cluster=client)
