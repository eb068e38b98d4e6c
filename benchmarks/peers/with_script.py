"""The least that does the job: pandas, scikit-learn and matplotlib, with no interval and no checks."""

import io

import pandas as pd
from job import CUTOFF, OUT, SOURCE, finish
from matplotlib.figure import Figure
from sklearn import metrics

table = pd.read_csv(SOURCE)
labels, scores = table["label"], table["score"]
roc_auc, pr_auc = metrics.roc_auc_score(labels, scores), metrics.average_precision_score(labels, scores)
lr_plus = metrics.class_likelihood_ratios(labels, scores >= CUTOFF)[0]
figure, chart = Figure(), io.StringIO()
left, right = figure.subplots(1, 2)
left.plot(*metrics.roc_curve(labels, scores)[:2])
right.plot(*metrics.precision_recall_curve(labels, scores)[1::-1])
figure.savefig(chart, format="svg")
(OUT / "report.html").write_text(f"<p>LR+ {lr_plus}, PR-AUC {pr_auc}</p>{chart.getvalue()}")
finish(lr_plus >= 2 and pr_auc >= 2 * labels.mean(), roc_auc=roc_auc, pr_auc=pr_auc, lr_plus=lr_plus)
