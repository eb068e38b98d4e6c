"""liftgate beside skore, MLflow, Evidently, Deepchecks, rapidstats and a bare script, on the same files.

Installs each in its own environment, checks that their figures agree, and exits 1 if a target is missed.
"""

import argparse
import json
import math
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from environments import QUIET, python_of
from timing import make_predictions, median_runs, missed, print_header, print_row, run_process

JOBS = Path(__file__).resolve().parent / "peers"
PEERS = ("skore", "MLflow", "Evidently", "Deepchecks")
# By rows: how many times faster than the fastest peer, and how many turns each tool takes.
FROM_FILES = {5000: (1.7, 5), 10**6: (4, 3), 10**7: (25, 3)}
# By rows and prevalence: how many times faster than rapidstats.
IN_MEMORY = {(10**4, 0.05): 0, (10**6, 0.05): 0, (10**7, 0.05): 6, (10**7, 0.5): 2}


def from_file(tool, source):
    with tempfile.TemporaryDirectory() as out:
        how = {"env": QUIET, "cwd": out}
        if tool != "liftgate":
            python = python_of("liftgate" if tool == "Bare script" else tool.lower())
            return run_process(python, JOBS / f"with_{tool.split()[-1].lower()}.py", source, out, **how)
        run = run_process(
            python_of(tool).with_name(tool), "check", source, "--cutoff", 0.2, "--out", out, **how
        )
        result = json.loads(Path(out, "result.json").read_text())
    figures = {name: metric["value"] for name, metric in result["metrics"].items()}
    return replace(run, output=json.dumps({"passed": result["verdict"] == "pass", **figures}))


def compare_files(folder, sizes):
    tools, source, targets = ("liftgate", *PEERS, "Bare script"), folder / "predictions.csv", {}
    print_header("Rows", *tools, "Faster than the fastest peer")
    for rows in sizes:
        target, turns = FROM_FILES[rows]
        pd.DataFrame(dict(zip(("label", "score"), make_predictions(rows), strict=True))).to_csv(
            source, index=False
        )
        runs = median_runs({tool: partial(from_file, tool, source) for tool in tools}, turns)
        ours = runs["liftgate"]
        for tool, run in runs.items():
            for name, value in json.loads(run.output.splitlines()[-1]).items():
                assert math.isclose(value, json.loads(ours.output)[name], rel_tol=1e-9), (tool, name, value)
        ratio = min(runs[peer].seconds for peer in PEERS) / ours.seconds
        cells = (f"{run.seconds:.2f} s, {run.peak / 1e6:,.0f} MB" for run in runs.values())
        print_row(f"{rows:,}", *cells, f"{ratio:.1f}× (target {target})")
        targets[f"{target} times the peers on {rows:,} rows"] = ratio >= target
        targets[f"the bare script on {rows:,} rows"] = ours.seconds <= runs["Bare script"].seconds
        if rows == max(FROM_FILES):
            targets["a quarter of the memory"] = 4 * ours.peak <= min(runs[peer].peak for peer in PEERS)
    return targets


def in_memory(tool, arrays):
    python = python_of("liftgate" if tool == "scikit-learn" else tool)
    run = run_process(python, JOBS / "in_memory.py", tool, arrays, env=QUIET)
    return replace(run, seconds=json.loads(run.output)[0])


def compare_arrays(folder):
    tools, arrays, targets = ("liftgate", "rapidstats", "scikit-learn"), folder / "arrays.npz", {}
    print_header("Rows", "Positives", *tools, "Faster than rapidstats")
    for (rows, prevalence), target in IN_MEMORY.items():
        np.savez(arrays, *make_predictions(rows, prevalence))
        runs = median_runs({tool: partial(in_memory, tool, arrays) for tool in tools}, 5)
        areas = [json.loads(run.output)[1:] for run in runs.values()]
        assert np.allclose(areas, areas[0], rtol=1e-9, atol=0), areas
        ratio = runs["rapidstats"].seconds / runs["liftgate"].seconds
        cells = (f"{run.seconds:.3f} s" for run in runs.values())
        print_row(
            f"{rows:,}", f"{prevalence:.0%}", *cells, f"{ratio:.1f}×" + f" (target {target})" * bool(target)
        )
        targets[f"{target} times rapidstats at {prevalence:.0%} of {rows:,} rows"] = ratio >= target
    return targets


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="*", choices=FROM_FILES, default=FROM_FILES)
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(
            missed(compare_files(Path(scratch), parser.parse_args().rows) | compare_arrays(Path(scratch)))
        )
