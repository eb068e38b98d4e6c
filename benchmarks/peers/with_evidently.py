"""Evidently's classification preset, its curves, and a test on ROC-AUC."""

import pandas as pd
from evidently import BinaryClassification, DataDefinition, Dataset, Report
from evidently.metrics import RocAuc
from evidently.presets import ClassificationPreset
from evidently.tests import gte
from job import CUTOFF, OUT, SOURCE, finish

columns = DataDefinition(classification=[BinaryClassification(target="label", prediction_probas="score")])
data = Dataset.from_pandas(pd.read_csv(SOURCE), data_definition=columns)
run = Report([ClassificationPreset(probas_threshold=CUTOFF), RocAuc(tests=[gte(0.7)])]).run(data)
run.save_html(str(OUT / "report.html"))
found = run.dict()
values = {metric["metric_name"].partition("(")[0]: metric["value"] for metric in found["metrics"]}
passed = all(test["status"] == "SUCCESS" for test in found["tests"])
finish(passed, roc_auc=values["RocAuc"], recall=values["Recall"])
