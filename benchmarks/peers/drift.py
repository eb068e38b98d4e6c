"""A peer's default test of drift on pairs of tables: the seconds, and the columns that it flags."""

import json
import sys
import time

import pandas as pd


def with_nannyml(before, after):
    import nannyml

    start = time.perf_counter()
    calculator = nannyml.UnivariateDriftCalculator(column_names=list(before), chunk_number=10).fit(before)
    found = calculator.calculate(after).filter(period="analysis").to_df()
    flagged = [key[0] for key in found if key[2] == "alert" and found[key].any()]
    return time.perf_counter() - start, flagged


def with_evidently(before, after):
    from evidently import Report
    from evidently.presets import DataDriftPreset

    start = time.perf_counter()
    found = Report([DataDriftPreset()], include_tests=True).run(after, before).dict()
    failed = [test["metric_config"]["params"] for test in found["tests"] if test["status"] != "SUCCESS"]
    return time.perf_counter() - start, [one["column"] for one in failed if "column" in one]


def read(path):
    return pd.read_parquet(path).drop(columns=["label", "score"])


peer, *paths = sys.argv[1:]
compare = {"nannyml": with_nannyml, "evidently": with_evidently}[peer]
print(
    json.dumps(
        [compare(read(before), read(after)) for before, after in zip(paths[::2], paths[1::2], strict=True)]
    )
)
