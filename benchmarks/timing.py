"""What the speed benchmarks share."""

import statistics
import time

import numpy as np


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
