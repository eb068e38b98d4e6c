"""100M rows on one machine, and on Dask workers that each have less memory than the data. Needs the test extra.

Exits 1 if a target is missed.
"""

import json
import sys
import tempfile
import threading
from contextlib import ExitStack, chdir
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
from distributed import Client
from environments import QUIET
from pyarrow import parquet
from services import serving
from timing import make_predictions, median_runs, missed, print_header, print_row, run_process

ROWS, WORKERS, WORKER_BYTES = 10**8, 3, 700_000_000
_MILLION = 10**6


def write(path, rows, prevalence, spare_columns=0):
    with ExitStack() as stack:
        writer = None
        for seed in range(rows // _MILLION):
            labels, scores = make_predictions(_MILLION, prevalence, seed)
            spare = {f"feature_{place}": scores for place in range(spare_columns)}
            table = pa.table({"label": labels, "score": scores, **spare})
            writer = writer or stack.enter_context(
                parquet.ParquetWriter(path, table.schema, use_dictionary=["label"])
            )
            writer.write_table(table)
    return path


def check(source, *options):
    return run_process(sys.executable, "-m", "liftgate", "check", source, *options, env=QUIET)


def on_one_machine():
    files = {
        "10M rows": write("narrow.parquet", ROWS // 10, 0.05),
        "10M rows, 20 more columns": write("wide.parquet", ROWS // 10, 0.05, 20),
        "100M rows": write("long.parquet", ROWS, 0.05),
    }
    runs = median_runs({name: partial(check, path) for name, path in files.items()}, 3)
    print_header("Parquet, 5% positives", "File", "Time", "Peak memory")
    for name, run in runs.items():
        print_row(
            name,
            f"{Path(files[name]).stat().st_size / 1e6:,.0f} MB",
            f"{run.seconds:.1f} s",
            f"{run.peak / 1e6:,.0f} MB",
        )
    narrow, wide, long = runs.values()
    return {
        "100M rows in 2 GB": long.peak <= 2e9,
        "100M rows in 12 times the time": long.seconds <= 12 * narrow.seconds,
        "no more memory for a wide file": wide.peak <= 1.2 * narrow.peak,
    }


def numbers(value):
    if isinstance(value, dict | list):
        return [n for inner in (value.values() if isinstance(value, dict) else value) for n in numbers(inner)]
    return [value] if isinstance(value, int | float) else []


def stored_numbers():
    return np.array(numbers(json.loads(Path("liftgate-out/result.json").read_text())))


def on_dask(source, kill_after=None):
    """The run, the most memory that a worker used, and the bytes that the workers sent each other."""
    dask, quiet = (
        [sys.executable, "-m", "dask"],
        ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )
    with ExitStack() as stack:
        port = stack.enter_context(serving([*dask, "scheduler", "--port", "{port}", *quiet], env=QUIET))
        address = f"tcp://127.0.0.1:{port}"
        limits = ["--nthreads", 1, "--memory-limit", WORKER_BYTES, "--local-directory", "spill"]
        for _ in range(WORKERS):
            stack.enter_context(
                serving([*dask, "worker", address, "--nanny-port", "{port}", *limits, *quiet], env=QUIET)
            )
        client = stack.enter_context(Client(address))
        client.wait_for_workers(WORKERS)
        workers = [psutil.Process(pid) for pid in client.run(lambda: psutil.Process().pid).values()]
        if kill_after:
            threading.Timer(kill_after, workers[0].kill).start()
        run = check(source, "--dask", address)
        assert [worker.is_running() for worker in workers] == [not kill_after] + [True] * (WORKERS - 1)
        peaks, sent = zip(*client.run(_worker_totals).values(), strict=True)
        return run, max(peaks), sum(sent)


def _worker_totals(dask_worker):
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) * 1024, dask_worker.transfer_outgoing_bytes_total


def beside_dask():
    source = write("balanced.parquet", ROWS, 0.5)
    print_header(
        "100M rows, 50% positives", "Time", "Client", "Fullest worker", "Sent per row", "Largest difference"
    )
    alone, expected = check(source), stored_numbers()
    print_row("One machine", f"{alone.seconds:.0f} s", f"{alone.peak / 1e6:,.0f} MB", "", "", "")
    targets, kill_after = {}, None
    for name in (f"{WORKERS} workers of {WORKER_BYTES / 1e6:.0f} MB", "The same, one killed halfway"):
        run, peak, sent = on_dask(source, kill_after)
        gap = (np.abs(stored_numbers() - expected) / np.maximum(np.abs(expected), 1)).max()
        cells = f"{run.peak / 1e6:.0f} MB", f"{peak / 1e6:.0f} MB", f"{sent / ROWS:.0f} B", f"{gap:.0e}"
        print_row(name, f"{run.seconds:.0f} s", *cells)
        targets[f"the same result: {name}"], kill_after = gap <= 1e-12, run.seconds / 2
    return targets


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        code = missed(on_one_machine() | beside_dask())
    sys.exit(code)
