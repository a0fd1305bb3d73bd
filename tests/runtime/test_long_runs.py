import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from command import run
from distributed import Client, LocalCluster
from samples import EXAMPLES, plane
from sklearn.linear_model import Ridge as PlainRidge
from threadpoolctl import threadpool_info

import tradeoff
from tradeoff import Estimator, Range, Ridge, TradeoffError, select, simulate
from tradeoff.data.intake import intake
from tradeoff.runtime.fingerprint import fingerprint
from tradeoff.selection.choosing.identity import identity
from tradeoff.selection.choosing.plan import Plan


def logging_ridge(log, stop_at=0, how=None):
    """Adds a byte to `log` for each fit, and stops its process in the given way at one of them."""

    class Logged(PlainRidge):
        def fit(self, X, y):
            with open(log, "ab", buffering=0) as file:
                file.write(b".")
                count = file.tell()
            if count == stop_at and how == "interrupt":
                raise KeyboardInterrupt
            if count == stop_at:
                os.kill(os.getpid(), signal.SIGKILL)
            return super().fit(X, y)

    return Estimator(Logged(), {"alpha": Range(1e-2, 1e2, log=True)})


OPTIONS = {"cv": 2, "outer": 2, "search": "bayes", "budget": 14}


def killed_run(folder):
    family = logging_ridge(Path(folder, "fits"), 90, "kill")
    select(*plane(), family, checkpoint=Path(folder, "run"), **OPTIONS)


@pytest.mark.parametrize("how", ["interrupt", "kill"])
def test_a_stopped_search_resumes_without_redoing_work(how, tmp_path):
    expected = select(*plane(), logging_ridge(tmp_path / "all"), **OPTIONS)
    family = logging_ridge(tmp_path / "fits", 90, how)
    if how == "interrupt":
        with pytest.raises(KeyboardInterrupt):
            select(*plane(), family, checkpoint=tmp_path / "run", **OPTIONS)
    else:
        code = f"from runtime.test_long_runs import killed_run; killed_run({str(tmp_path)!r})"
        ended = subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[1])
        assert ended.returncode == -signal.SIGKILL
    resumed = select(*plane(), family, checkpoint=tmp_path / "run", **OPTIONS)
    assert resumed.to_dict() == expected.to_dict()
    assert (tmp_path / "fits").stat().st_size == (tmp_path / "all").stat().st_size + 1


def test_a_checkpoint_of_something_else_is_refused_and_left_alone(tmp_path):
    (Z, y), path = plane(), tmp_path / "run"
    select(Z, y, Ridge(), checkpoint=path)
    with pytest.raises(TradeoffError, match="other data"):
        select(Z, y + 1e-9, Ridge(), checkpoint=path)
    with pytest.raises(TradeoffError, match="other settings"):
        select(Z, y, Ridge(), seed=1, checkpoint=path)
    with closing(sqlite3.connect(path)) as store:
        store.execute("PRAGMA user_version = 99")
    with pytest.raises(TradeoffError, match="newer"):
        select(Z, y, Ridge(), checkpoint=path)
    for text in ("my notes, which are no checkpoint", "x"):
        path.write_text(text)
        with pytest.raises(TradeoffError, match="checkpoint"):
            select(Z, y, Ridge(), checkpoint=path)
        assert path.read_text() == text


def stored_results(path):
    with closing(sqlite3.connect(path)) as store:
        return dict(store.execute("SELECT task, arrays FROM results"))


def test_a_stored_checkpoint_opens_and_stays_whole(tmp_path):
    path = shutil.copy(Path(__file__).with_name("format-1.checkpoint"), tmp_path / "run")
    before, x, family = stored_results(path), np.arange(12.0), Ridge([0, 1])
    assert len(before) == 5  # three selections and two outer predictions
    resumed = select(x, x**2, family, cv=2, outer=2, checkpoint=path)
    assert resumed.mse.value == pytest.approx(select(x, x**2, family, cv=2, outer=2).mse.value)
    after = stored_results(path)
    assert before.items() <= after.items()
    # The release that wrote it uses the results. Any other does the work again.
    assert (after == before) == (tradeoff.__version__ == "0.1.0")


def test_a_checkpoint_of_format_2_opens_and_a_later_release_does_its_work_again(tmp_path):
    """Release 8b2f54b wrote the file. Its results are spoilt here, so that using one would show."""
    path = shutil.copy(Path(__file__).with_name("format-2.checkpoint"), tmp_path / "run")
    with closing(sqlite3.connect(path)) as store, store:
        assert store.execute("UPDATE results SET arrays = x''").rowcount == 5
    before, x = stored_results(path), np.arange(12.0)
    X, options = pd.DataFrame({"x": x, "kind": list("ab" * 6)}), {"cv": 2, "outer": 2}
    resumed = select(X, x**2, Ridge([0.1, 1]), checkpoint=path, **options)
    assert resumed.to_dict() == select(X, x**2, Ridge([0.1, 1]), **options).to_dict()
    assert before.items() < stored_results(path).items()
    with pytest.raises(TradeoffError, match="other data"):
        select(X, x**3, Ridge([0.1, 1]), checkpoint=path, **options)


def stored_identity(path):
    with closing(sqlite3.connect(path)) as store:
        return dict(store.execute("SELECT name, digest FROM identity"))


@pytest.mark.parametrize("name", ["format-1.checkpoint", "format-2.checkpoint"])
def test_another_releases_checkpoint_starts_afresh_for_any_call(name, tmp_path):
    path = shutil.copy(Path(__file__).with_name(name), tmp_path / "run")
    before, (Z, y) = stored_identity(path), plane()
    resumed = select(Z, y, Ridge([0.1, 1]), checkpoint=path)
    assert resumed.to_dict() == select(Z, y, Ridge([0.1, 1])).to_dict()
    assert before.items() < stored_identity(path).items()  # so that release still resumes it


def test_the_loss_and_the_calendar_are_settings_and_a_familys_name_is_not():
    def settings(family, **options):
        return identity(
            intake([1, 2, 4, 8], [1, 2, 3, 5], **options)[0], Plan([family]), 0
        ).settings

    assert settings(Ridge().named("line")) == settings(Ridge())
    assert settings(Ridge().with_calendar()) != settings(Ridge())
    assert settings(Ridge(), loss="poisson") != settings(Ridge())


def test_the_identity_follows_the_table_as_given_and_not_as_read():
    def digest(cells, **read):
        data = intake(pd.DataFrame({"x": [1.0, 2, 4, 8], "c": cells}), [1, 2, 3, 5])[0]
        return identity(replace(data, **read), Plan([Ridge()]), 0).data

    assert digest(list("abab"), values=np.zeros((4, 3))) == digest(list("abab"))
    tables = [list("abab"), list("abba"), list("acac"), ["a", None, "a", "b"], [1, 2, 1, 2]]
    tables += [list("1212"), *(pd.Categorical(list("abab"), list(order)) for order in ("ab", "ba"))]
    assert len({digest(cells) for cells in tables}) == len(tables)


def test_an_edited_default_of_a_users_dataclass_changes_the_fingerprint():
    def options(default):
        @dataclass
        class Options:
            depth: int = default

        return Options()

    assert fingerprint(options(1)) == fingerprint(options(1)) != fingerprint(options(2))


def both_results(**options):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 2))
    chosen = select(X, np.sin(X[:, 0]) + 0.1 * rng.normal(size=60), cv=3, outer=2, **options)
    return chosen.to_dict(), simulate(np.sin, "neighbors", n=9, replicates=9, **options).to_dict()


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_results_do_not_depend_on_the_workers(backend):
    with joblib.parallel_config(backend=backend):
        parallel = both_results(n_jobs=2)
    assert parallel == both_results(n_jobs=1)


def test_tasks_run_on_one_blas_thread():
    from threadpoolctl import threadpool_limits

    seen = []

    class Watching(PlainRidge):
        def fit(self, X, y):
            seen.append({library["num_threads"] for library in threadpool_info()})
            return super().fit(X, y)

    with threadpool_limits(2):
        select(*plane(), Watching(), cv=2, outer=None)
        assert {library["num_threads"] for library in threadpool_info()} == {2}
    assert seen[:3] == [{1}] * 3


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as own,
    ):
        yield own


def test_a_cluster_gives_the_same_answer_though_a_worker_is_killed(client, tmp_path, monkeypatch):
    expected = select(*plane(), logging_ridge(tmp_path / "all"), **OPTIONS)
    sent, scatter = [], client.scatter
    monkeypatch.setattr(client, "scatter", lambda *a, **k: sent.append(a) or scatter(*a, **k))
    with joblib.parallel_config(backend="dask"):
        chosen = select(*plane(), logging_ridge(tmp_path / "fits", 40, "kill"), **OPTIONS)
    assert chosen.to_dict() == expected.to_dict()
    assert (tmp_path / "fits").stat().st_size > (tmp_path / "all").stat().st_size
    assert len(sent) == 1


def test_the_command_runs_on_a_scheduler(client):
    command = [
        "select",
        EXAMPLES / "penguins.csv",
        "--target",
        "body_mass_g",
        "--families",
        "ridge",
    ]
    remote = run(*command, "--json", "--scheduler", client.scheduler.address)
    assert json.loads(remote.out) == json.loads(run(*command, "--json").out)
