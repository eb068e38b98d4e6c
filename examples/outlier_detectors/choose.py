"""Choose among outlier detectors when 1% of the rows are faults, and then gate the winner on rows of its own."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.covariance import EllipticEnvelope
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor
from sklearn.svm import OneClassSVM

import liftgate

rng = np.random.default_rng(0)


def readings(rows):
    """A machine runs in one of two modes. In a fault, one sensor disagrees with the others about which."""
    modes, is_fault = rng.choice([-2.0, 2.0], (rows, 1)).repeat(4, axis=1), rng.random(rows) < 0.01
    modes[is_fault, rng.integers(4, size=is_fault.sum())] *= -0.5
    return modes + rng.normal(0, 0.8, modes.shape), is_fault


unlabelled, _ = readings(4000)
choosing, final = readings(10_000), readings(10_000)
detectors = {
    "Isolation forest": IsolationForest(contamination=0.01, random_state=0),
    "One-class SVM": OneClassSVM(nu=0.01),
    "Local outlier factor": LocalOutlierFactor(50, contamination=0.01, novelty=True),
    "Elliptic envelope": EllipticEnvelope(contamination=0.01, random_state=0),
}
results = {
    name: liftgate.evaluate_estimator(one.fit(unlabelled), *choosing) for name, one in detectors.items()
}

# By the low end, so that a lucky estimate on a hundred faults does not win.
lifts = pd.DataFrame({name: result.to_frame().loc["pr_auc_lift"] for name, result in results.items()}).T
ranking = lifts.sort_values("low", ascending=False)[["value", "low", "high"]]
print(f"PR-AUC lift, where guessing scores 1:\n{ranking.round(1)}\n")

# The best of several looks better than it is on the rows that chose it.
best = ranking.index[0]
result = liftgate.evaluate_estimator(detectors[best], *final, name=best)
Path("card.html").write_text(result.to_html(), "utf-8")
print(result)
result.raise_for_verdict()
