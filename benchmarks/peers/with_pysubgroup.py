"""pysubgroup's best pair of conditions on half of each table, kept if the other half confirms it."""

import json
import sys
import time

import numpy as np
import pandas as pd
import pysubgroup as ps
from scipy import stats


def search(path):
    """The seconds, and the places of the segment's rows. It looks for a high loss, with each class counting alike."""
    table = pd.read_parquet(path)
    start = time.perf_counter()
    columns = table.drop(columns=["label", "score"])
    columns = columns.astype(dict.fromkeys(columns.select_dtypes("category"), str))
    within = table.groupby("label")["score"]
    placed = stats.norm.ppf((within.rank() - 0.5) / within.transform("size"))
    columns["loss"] = np.where(table["label"] == 1, -placed, placed) / within.transform("size") * len(table)
    first, second = columns.iloc[::2], columns.iloc[1::2]
    space = ps.create_selectors(first, nbins=10, intervals_only=False, ignore=["loss"])
    task = ps.SubgroupDiscoveryTask(
        first, ps.NumericTarget("loss"), space, result_set_size=1, depth=2, qf=ps.StandardQFNumeric(0.5)
    )
    best = ps.BeamSearch().execute(task).results[0][1]
    inside = best.covers(second)
    test = stats.ttest_ind(
        second["loss"][inside], second["loss"][~inside], equal_var=False, alternative="greater"
    )
    seconds = time.perf_counter() - start
    return seconds, np.flatnonzero(best.covers(columns)).tolist() if test.pvalue < 0.05 else []


print(json.dumps([search(path) for path in sys.argv[1:]]))
