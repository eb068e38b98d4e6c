"""A real scheduler and workers, as separate processes on loopback."""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from distributed import Client
from samples import assert_same, everything, free_port, stored, wait_for
from servers import PASSWORD, serving

from liftgate.execution.dask import connection, partitions
from liftgate.execution.dask.source import NOT_DISTRIBUTED
from liftgate.schemas.declare import flag

pytestmark = pytest.mark.integration


@contextmanager
def dask_cluster(folder, workers):
    port = free_port()
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    # The workers' own environment must not be able to switch the checks off.
    how = {"cwd": folder, "env": os.environ | {"PANDERA_VALIDATION_ENABLED": "False"}}
    with ExitStack() as stack:
        stack.enter_context(serving([*dask, "scheduler", "--port", str(port), *quiet], port, cwd=folder))
        log, started = stack.enter_context(Path(folder, "workers.log").open("w")), []
        for _ in range(workers):
            line = [
                *dask,
                "worker",
                address,
                "--no-nanny",
                "--nthreads",
                "2",
                "--local-directory",
                folder,
                *quiet,
            ]
            started.append(stack.enter_context(subprocess.Popen(line, stderr=log, **how)))
            stack.callback(started[-1].kill)
        with Client(address, set_as_default=False) as client:
            if workers:
                client.wait_for_workers(workers, timeout=120)
            yield SimpleNamespace(address=address, client=client, workers=started, log=Path(log.name))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with dask_cluster(tmp_path_factory.mktemp("dask"), 2) as running:
        yield running


@pytest.fixture(autouse=True)
def parts(in_empty_folder, monkeypatch):
    monkeypatch.setattr(partitions, "MAX_PARTITION_CELLS", 1)
    Path("parts").mkdir()
    for seed in range(4):
        everything(2000, 0.5, seed).to_parquet(f"parts/{seed}.parquet")


def assert_as_on_one_machine(cli, address, *options, source="parts"):
    ours = cli("check", source, *options, "--dask", address, "--out", "dask")
    assert (ours.code, ours.err.count("Error")) == (cli("check", source, *options).code, 0)
    assert_same(stored("dask"), stored())


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--score mostly_zero --prediction acted --weight weight --slice region*shift",
        "--label kind --score p_* --count copies --slice region",
        "--time at --every month --slice age --bins age=30,50 --min-lift 1.83",
        "--time at --every week --slice region --cutoff 0.5 --reference parts/0.parquet --max-drop 0.5",
    ],
)
def test_the_result_is_that_of_one_machine(cli, cluster, options):
    assert_as_on_one_machine(cli, cluster.address, *options.split())
    assert stored()["verdict"] != "error"
    wait_for(lambda: not any(cluster.client.has_what().values()))


def test_workers_read_from_s3_themselves(cli, bucket, tmp_path):
    Path("parts").rename(bucket / "parts")
    with dask_cluster(tmp_path, 1) as running:
        assert_as_on_one_machine(cli, running.address, source="s3://models/parts")
    assert stored()["rows"] == 8000


def test_the_flow_uses_dask_inside_its_evaluate_task(cli, cluster):
    assert (
        cli("run", "parts", "--dask", cluster.address, "--out", "flow").code
        == cli("check", "parts").code
        == 0
    )
    assert_same(stored("flow")["metrics"], stored()["metrics"])


def test_bad_rows_give_the_usual_error_and_reach_no_log(cli, cluster):
    everything().astype({"score": str}).assign(score=PASSWORD).to_parquet("parts/9.parquet")
    ours, theirs = cli("check", "parts", "--dask", cluster.address), cli("check", "parts")
    assert (ours.code, ours.err) == (2, theirs.err)
    assert PASSWORD in ours.err
    # This one is raised on a worker, and Dask logs it there.
    everything().rename(columns={"label": PASSWORD}).to_parquet("parts/9.parquet")
    ours = cli("check", "parts", "--dask", cluster.address)
    assert (ours.code, ours.err) == (2, cli("check", "parts").err)
    assert "usual name" in cluster.log.read_text()
    assert PASSWORD not in cluster.log.read_text()


def after_fetches(monkeypatch, number, act):
    fetch, done = partitions.DaskPartitions._fetch, []

    def counted(*arguments):
        done.append(fetch(*arguments))
        if len(done) == number:
            act(arguments[0].client)
        return done[-1]

    monkeypatch.setattr(partitions.DaskPartitions, "_fetch", counted)


@pytest.mark.parametrize("fetches", [3, 14])
def test_a_worker_killed_midway_changes_nothing(cli, tmp_path, monkeypatch, fetches):
    with dask_cluster(tmp_path, 2) as running:

        def kill_the_fullest(_):
            held = running.client.has_what()
            pid = running.client.run(os.getpid)[max(held, key=lambda worker: len(held[worker]))]
            next(worker for worker in running.workers if worker.pid == pid).kill()

        after_fetches(monkeypatch, fetches, kill_the_fullest)
        assert_as_on_one_machine(cli, running.address, "--weight", "weight", "--slice", "region")
        assert [worker.poll() for worker in running.workers].count(None) == 1


def test_losing_every_worker_ends_the_run(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(partitions, "PATIENCE_SECONDS", 1)
    with dask_cluster(tmp_path, 1) as running:
        after_fetches(monkeypatch, 3, lambda _: running.workers[0].kill())
        for message in ("workers have left", "has no workers"):
            done = cli("check", "parts", "--dask", running.address)
            assert (done.code, done.result["verdict"]) == (4, "error")
            assert message in done.err


def test_a_worker_that_stays_paused_ends_the_run(cli, tmp_path, monkeypatch):
    def pause(dask_worker):
        dask_worker.memory_manager.memory_pause_fraction = 1e-9

    monkeypatch.setattr(partitions, "PATIENCE_SECONDS", 1)
    with dask_cluster(tmp_path, 1) as running:
        after_fetches(
            monkeypatch,
            3,
            lambda client: (
                client.run(pause),
                wait_for(lambda: not partitions._can_go_on(partitions.workers_of(client))),
            ),
        )
        done = cli("check", "parts", "--dask", running.address)
    assert (done.code, "paused for want of memory" in done.err) == (4, True)


def test_workers_with_another_version_are_refused(cli, cluster, monkeypatch):
    monkeypatch.setattr(connection, "VERSION", "9.9")
    assert "need liftgate 9.9" in cli("check", "parts", "--dask", cluster.address).err


def test_a_scheduler_that_is_not_there(cli, monkeypatch):
    monkeypatch.setattr(connection, "_CONNECT_SECONDS", 1)
    done = cli("check", "parts", "--dask", f"tcp://127.0.0.1:{free_port()}")
    assert (done.code, "No Dask scheduler answers" in done.err) == (4, True)
    done = cli("check", "parts", "--dask", "locl")
    assert (done.code, "is not an address" in done.err) == (2, True)


@pytest.mark.parametrize("option", NOT_DISTRIBUTED)
def test_what_is_not_distributed_is_refused_by_name(cli, option):
    value = "0.2" if option == "max_drift" else "tp=1,fn=1,fp=1,tn=1"
    done = cli("check", "parts", "--dask", "local", flag(option), value)
    assert (done.code, f"cannot yet be used with {flag(option)}." in done.err) == (2, True)


def test_the_local_cluster_is_closed_to_others_and_ends_with_the_run(cli, monkeypatch):
    seen = {}

    def look(client):
        ours = [psutil.Process(), *psutil.Process().children(recursive=True)]
        listening = {link.laddr for one in ours for link in one.net_connections() if link.status == "LISTEN"}
        seen.update(hosts={place.ip for place in listening}, address=client.scheduler.address)
        seen["workers"] = [psutil.Process(pid) for pid in client.run(os.getpid).values()]

    after_fetches(monkeypatch, 3, look)
    assert_as_on_one_machine(cli, "local")
    assert seen["hosts"] == {"127.0.0.1"}
    assert seen["address"].startswith("tls://")
    assert not any(worker.is_running() for worker in seen["workers"])


@pytest.mark.parametrize(
    "stop", [lambda pid: os.killpg(pid, signal.SIGINT), lambda pid: os.kill(pid, signal.SIGTERM)]
)
def test_a_local_run_that_is_stopped_leaves_nothing_behind(stop, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    line = [
        sys.executable,
        "-m",
        "liftgate",
        "check",
        "parts",
        "--dask",
        "local",
        "--time",
        "at",
        "--every",
        "day",
    ]
    how = {"env": os.environ | {"TMPDIR": str(scratch)}, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(line, start_new_session=True, **how) as run:
        # A worker that has loaded Arrow's Parquet reader is at work.
        def is_reading():
            return any(
                "parquet" in one.path
                for child in psutil.Process(run.pid).children()
                for one in child.memory_maps()
            )

        wait_for(is_reading)
        children = psutil.Process(run.pid).children()
        stop(run.pid)
        assert "Traceback" not in run.communicate(timeout=120)[1]
    assert (run.returncode, stored()["verdict"], list(scratch.glob("liftgate-*"))) == (4, "error", [])
    wait_for(lambda: not any(child.is_running() and child.status() != "zombie" for child in children))
