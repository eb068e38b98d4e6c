"""skore's metrics table with its ROC and PR curves."""

import io

import pandas as pd
from job import OUT, SOURCE, finish
from replay import Replay
from skore import EstimatorReport

table = pd.read_csv(SOURCE)
report = EstimatorReport(Replay().fit(), X_test=table[["score"]], y_test=table["label"], pos_label=1)
figures = report.metrics.summarize().frame()
page = io.StringIO()
figures.to_frame().to_html(page)
for display in (report.metrics.roc(), report.metrics.precision_recall()):
    display.plot().savefig(page, format="svg")
(OUT / "report.html").write_text(page.getvalue())
finish(figures["roc_auc"] >= 0.7, roc_auc=figures["roc_auc"], recall=figures["recall"])
