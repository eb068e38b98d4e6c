"""What the monitor costs, on a long table and on top of a long history. Exits 1 if a target is missed."""

import sys
import tempfile
from functools import partial
from pathlib import Path
from unittest.mock import patch

import pandas as pd
from streams import CUTOFF, Stream
from timing import median_runs, medians, missed, print_header, print_row, run_process

import liftgate
from liftgate.flows import prefect_api, quality_gate

OPTIONS = {"time": "at", "every": "day", "slice": "slice", "cutoff": CUTOFF}
COMMAND = [sys.executable, "-m", "liftgate"]
TEN_YEARS = 3650


def table_of(days, rows_a_day, slices):
    table = Stream(rows=rows_a_day, slices=slices).table(days)
    names = pd.Categorical.from_codes(table["slice"], [f"store {number}" for number in range(slices)])
    return table.assign(slice=names)


def without_monitor(table):
    with patch("liftgate.pipeline.monitor.applies", return_value=False):
        liftgate.evaluate(table, **OPTIONS)


def time_tables():
    print_header("One table, in Python", "Rows", "Windows and slices alone", "With the monitor")
    for days, rows_a_day, slices in (
        (40, 250, 5),
        (365, 2740, 20),
        (500, 20_000, 20),
        (TEN_YEARS, 2000, 100),
    ):
        table = table_of(days, rows_a_day, slices)
        jobs = {
            "without": partial(without_monitor, table),
            "with": partial(liftgate.evaluate, table, **OPTIONS),
        }
        took = medians(jobs, 3)
        print_row(
            f"{days:,} days, {slices} slices", f"{len(table):,}", *(f"{one:.2f} s" for one in took.values())
        )


def time_history(folder):
    table = table_of(TEN_YEARS + 1, 2000, 100)
    # The days must be in the past, as a history's are.
    table["at"] -= pd.Timedelta(days=TEN_YEARS)
    is_last = table["at"] == table["at"].max()
    table[~is_last].to_parquet(folder / "past.parquet")
    table[is_last].to_parquet(today := folder / "today.parquet")
    flags = [text for name, value in OPTIONS.items() for text in (f"--{name}", value)]
    outs = [folder / "new", folder / "old"]
    run_process(*COMMAND, "run", folder / "past.parquet", *flags, "--out", outs[1])

    print_header("One more day, with 100 slices", "No history", "Ten years")
    added = []
    for name in ("check", "run"):
        jobs = {out: partial(run_process, *COMMAND, name, today, *flags, "--out", out) for out in outs}
        took = [run.seconds for run in median_runs(jobs, 3).values()]
        print_row(f"`liftgate {name}`", *(f"{one:.2f} s" for one in took))
        added.append(took[1] - took[0])
    with prefect_api():
        took = medians({out: partial(quality_gate, today, out=out, **OPTIONS) for out in outs}, 3).values()
    print_row("The flow, in a running process", *(f"{one:.2f} s" for one in took))
    return {"ten years add under 1.5 s": max(added) < 1.5}


if __name__ == "__main__":
    time_tables()
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(missed(time_history(Path(scratch))))
