"""What slices, a champion and many classes cost on 1M rows, beside the plain evaluation and beside fairlearn.

Needs `pip install fairlearn`. Exits 1 if a target is missed.
"""

import math
import sys
from functools import partial

import numpy as np
import pandas as pd
from fairlearn.metrics import MetricFrame
from scipy.special import softmax
from sklearn import metrics as sk
from timing import make_predictions, medians

import liftgate

ROWS = 10**6
OF_FLAGS = {
    "lr_plus": lambda labels, flags: sk.class_likelihood_ratios(labels, flags)[0],
    "precision": sk.precision_score,
    "recall": sk.recall_score,
    "f1": sk.f1_score,
    "accuracy": sk.accuracy_score,
    "balanced_accuracy": sk.balanced_accuracy_score,
    "mcc": sk.matthews_corrcoef,
}
OF_SCORES = {
    "roc_auc": sk.roc_auc_score,
    "pr_auc": sk.average_precision_score,
    "brier": sk.brier_score_loss,
    "log_loss": sk.log_loss,
}


def by_fairlearn(labels, scores, slices):
    """The metrics that scikit-learn has a function for, without intervals."""
    frames = (
        MetricFrame(metrics=metrics, y_true=labels, y_pred=values, sensitive_features=slices).by_group
        for metrics, values in ((OF_FLAGS, (scores >= 0.2).astype(int)), (OF_SCORES, scores))
    )
    return pd.concat(frames, axis=1)


def main():
    rng = np.random.default_rng(1)
    labels, scores = make_predictions(ROWS)
    slices = pd.Series(rng.integers(100, size=ROWS)).map("store {}".format).rename("store")
    classes = rng.integers(10, size=ROWS)
    matrix = softmax(rng.normal(size=(ROWS, 10)) + 2 * np.eye(10)[classes], axis=1)
    plain = partial(liftgate.evaluate, labels, scores, cutoff=0.2)
    jobs = {
        "Plain": (plain, None),
        "100 slices": (partial(plain, slice=slices), 4),
        "A champion": (partial(plain, champion_score=scores ** rng.uniform(0.8, 1.2, ROWS)), 6),
        "10 classes": (partial(liftgate.evaluate, classes, matrix, classes=range(10)), 12),
        "Weights": (partial(plain, weight=rng.lognormal(size=ROWS)), None),
        "100,000 clusters": (partial(plain, cluster=rng.integers(10**5, size=ROWS)), None),
    }
    ours, theirs = (
        jobs["100 slices"][0]().slices["store"]["store 7"].metrics,
        by_fairlearn(labels, scores, slices),
    )
    assert all(math.isclose(ours[name].value, value) for name, value in theirs.loc["store 7"].items())

    took = medians({name: job for name, (job, _) in jobs.items()}, repeats=9)
    print("| Evaluation | Time | Times the plain one | Target |\n|---|--:|--:|--:|")
    for name, (_, target) in jobs.items():
        print(f"| {name} | {took[name]:.3f} s | {took[name] / took['Plain']:.1f} | {target or ''} |")
    peer = medians({"fairlearn": partial(by_fairlearn, labels, scores, slices)}, repeats=1)["fairlearn"]
    print(
        f"\nfairlearn takes {peer:.1f} s for the 100 slices: {peer / took['100 slices']:.0f} times as long."
    )
    missed = [name for name, (_, target) in jobs.items() if target and took[name] > target * took["Plain"]]
    return bool(missed) or peer < 20 * took["100 slices"]


if __name__ == "__main__":
    sys.exit(main())
