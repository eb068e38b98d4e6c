"""Deepchecks' performance, ROC and confusion checks, on every row and not on its default sample."""

import numpy as np
import pandas as pd
from deepchecks.tabular import Dataset, Suite, checks
from job import CUTOFF, OUT, SOURCE, finish

table = pd.read_csv(SOURCE)
scores, every = table["score"].to_numpy(), {"n_samples": len(table)}
suite = Suite(
    "gate",
    checks.SingleDatasetPerformance(scorers=["roc_auc", "recall"], **every),
    checks.RocReport(**every).add_condition_auc_greater_than(0.7),
    checks.ConfusionMatrixReport(**every),
)
run = suite.run(
    Dataset(table, label="label", cat_features=[]),
    y_pred_train=(scores >= CUTOFF).astype(int),
    y_proba_train=np.column_stack([1 - scores, scores]),
)
run.save_as_html(str(OUT / "report.html"))
figures = next(one.value for one in run.results if isinstance(one.check, checks.SingleDatasetPerformance))
finish(run.passed(), **figures.set_index("Metric")["Value"])
