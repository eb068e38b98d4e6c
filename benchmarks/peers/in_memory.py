"""Times one library's areas on arrays that are already in memory."""

import json
import sys
import time

import numpy as np

if sys.argv[1] == "liftgate":
    from liftgate import evaluate

    def areas(labels, scores):
        metrics = evaluate(labels, scores).metrics
        return metrics["roc_auc"].value, metrics["pr_auc"].value

elif sys.argv[1] == "rapidstats":
    from rapidstats.metrics import average_precision, roc_auc

    def areas(labels, scores):
        return roc_auc(labels, scores), average_precision(labels, scores)

else:
    from sklearn.metrics import average_precision_score, roc_auc_score

    def areas(labels, scores):
        return roc_auc_score(labels, scores), average_precision_score(labels, scores)


arrays = list(np.load(sys.argv[2]).values())
# Libraries do some of their loading in the first call.
areas(*(array[:5000] for array in arrays))
start = time.perf_counter()
found = areas(*arrays)
print(json.dumps([time.perf_counter() - start, *found]))
