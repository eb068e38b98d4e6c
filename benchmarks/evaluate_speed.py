"""liftgate.evaluate, with every metric and interval, beside scikit-learn's two areas with none.

Exits 1 unless it is at least 15 times faster on 10M rows at 5% prevalence.
"""

import math
import sys

from sklearn.metrics import average_precision_score, roc_auc_score
from timing import make_predictions, medians

import liftgate


def compare(rows, prevalence):
    labels, scores = make_predictions(rows, prevalence)

    def theirs():
        return roc_auc_score(labels, scores), average_precision_score(labels, scores)

    ours = liftgate.evaluate(labels, scores).metrics
    assert all(map(math.isclose, theirs(), (ours["roc_auc"].value, ours["pr_auc"].value)))
    took = medians({"ours": lambda: liftgate.evaluate(labels, scores), "theirs": theirs})
    ratio = took["theirs"] / took["ours"]
    print(
        f"| {rows:,} | {prevalence:.0%} | {took['ours']:.3f} s | {took['theirs']:.3f} s | {ratio:.1f}× |",
        flush=True,
    )
    return ratio


if __name__ == "__main__":
    print("| Rows | Positives | liftgate | scikit-learn | Faster by |\n|--:|--:|--:|--:|--:|")
    ratios = {case: compare(*case) for case in [(10**4, 0.05), (10**6, 0.05), (10**7, 0.05), (10**7, 0.5)]}
    sys.exit(ratios[10**7, 0.05] < 15)
