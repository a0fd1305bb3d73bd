import os

import dask
import pytest
from command import run
from distributed import Client, LocalCluster
from warehouse import parted, sales, written

from tradeoff import Polynomial, TradeoffError, select
from tradeoff.runtime import cluster

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}


def test_two_workers_give_one_threads_answer_and_a_lost_one_is_named(tmp_path):
    data, model = written(sales(4_000), tmp_path / "data", count=2), tmp_path / "m"
    commands = [
        ["select", data, "--target", "y", "--degree", "1,3", "--no-diagnosis", "--save", model],
        ["predict", model, data, "--interval", "0.9"],
        ["check", model, data, "--json"],
    ]
    alone = [run(*command, "--jobs", "1").out for command in commands]
    assert all(alone)
    with (
        dask.config.set({"scheduler": None, "distributed.scheduler.allowed-failures": 0}),
        LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as own,
    ):
        address = own.scheduler_address
        assert [run(*command, "--scheduler", address).out for command in commands] == alone
        assert own.scheduler.n_tasks > 20
        table = parted(sales())
        fatal = table.map_partitions(lambda _: os._exit(1), meta=table._meta)
        with Client(own), pytest.raises(TradeoffError, match="Dask cluster lost"):
            select(fatal, "y", Polynomial(1))


def test_a_cluster_without_workers_is_not_waited_for_for_ever(monkeypatch):
    monkeypatch.setattr(cluster, "_WAIT_SECONDS", 0.1)
    with (
        dask.config.set(scheduler=None),
        LocalCluster(n_workers=0, **LOOPBACK) as own,
        Client(own),
        pytest.raises(TradeoffError, match="has had no worker"),
    ):
        select(parted(sales()), "y", Polynomial(1))
