"""Writes NannyML's census data to a folder, and prints its own estimate of ROC-AUC for each chunk."""

import json
import sys
from pathlib import Path

import nannyml

folder, size = Path(sys.argv[1]), int(sys.argv[2])
reference, analysis, targets = nannyml.load_us_census_ma_employment_data()
estimator = nannyml.CBPE(
    y_pred_proba="predicted_probability",
    y_pred="prediction",
    y_true="employed",
    metrics=["roc_auc", "accuracy"],
    chunk_size=size,
    problem_type="classification_binary",
).fit(reference)
found = estimator.estimate(analysis).filter(period="analysis").to_df()
reference.to_parquet(folder / "reference.parquet")
analysis.assign(employed=targets["employed"].to_numpy()).to_parquet(folder / "analysis.parquet")
chunks = zip(found["chunk", "start_index"], found["chunk", "end_index"] + 1, strict=True)
figures = {name: found[name, "value"].tolist() for name in ("roc_auc", "accuracy")}
print(json.dumps({"chunks": [list(map(int, ends)) for ends in chunks], **figures}))
