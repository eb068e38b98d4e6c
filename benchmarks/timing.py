"""What the speed benchmarks share."""

import json
import statistics
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass

import numpy as np

# A child inherits its parent's peak memory, so a small process in between does the measuring.
_MEASURE = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
done = subprocess.run(sys.argv[1:], capture_output=True, text=True)
seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
peak *= 1 if sys.platform == "darwin" else 1024
print(json.dumps([seconds, peak, done.returncode, done.stdout, done.stderr]))
"""


def make_predictions(rows, prevalence=0.05, seed=0):
    """Labels, and calibrated probabilities with a ROC-AUC near 0.86."""
    rng = np.random.default_rng(seed)
    labels = (rng.random(rows) < prevalence).astype(np.int64)
    logits = 1.5 * rng.normal(1.5 * labels - 0.75) + np.log(prevalence / (1 - prevalence))
    return labels, 1 / (1 + np.exp(-logits))


def medians(jobs, repeats=5):
    """Each job's median seconds. Jobs take turns, so that a slow moment of the machine falls on all."""
    seconds = {name: [] for name in jobs}
    for _ in range(repeats):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            seconds[name].append(time.perf_counter() - start)
    return {name: statistics.median(times) for name, times in seconds.items()}


@dataclass(frozen=True)
class Run:
    seconds: float
    peak: int
    """In bytes."""
    output: str


def run_process(*line, codes=(0,), **how):
    """A whole process from start to exit, which must succeed."""
    launcher = [sys.executable, "-S", "-c", _MEASURE, *map(str, line)]
    seconds, peak, code, output, errors = json.loads(subprocess.check_output(launcher, **how))
    assert code in codes, f"{line} exited {code}:\n{output[-2000:]}{errors[-2000:]}"
    return Run(seconds, peak, output)


def median_runs(jobs, repeats=5):
    """As `medians`, for jobs that return a Run."""
    turns = [{name: job() for name, job in jobs.items()} for _ in range(repeats)]
    return {
        name: Run(
            statistics.median(turn[name].seconds for turn in turns),
            max(turn[name].peak for turn in turns),
            turns[-1][name].output,
        )
        for name in jobs
    }


def write(title, *paragraphs):
    print(title if title.startswith("# ") else f"\n{title}")
    for text in paragraphs:
        print("\n" + textwrap.fill(text, 130, break_on_hyphens=False))


def print_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(first, *rest):
    print(f"\n| {' | '.join((first, *rest))} |\n|---|{'--:|' * len(rest)}")


def missed(targets):
    """Say which targets were missed, and return an exit code."""
    names = [name for name, is_met in targets.items() if not is_met]
    print(f"\nMissed: {'; '.join(names)}." if names else "\nEvery target is met.")
    return int(bool(names))
