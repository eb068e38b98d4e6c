"""What the monitor does on two public files of real predictions, which are not part of this project.

python benchmarks/real_streams.py EMPLOYMENT TEMPERATURE

EMPLOYMENT is employment_MA_reference.pq from NannyML's package. TEMPERATURE is the Numenta Anomaly Benchmark's result
of Random Cut Forest on ambient_temperature_system_failure.csv.
"""

import sys

import numpy as np
import pandas as pd
from timing import print_header, print_row

import liftgate
from liftgate.reporting.alarms import move_of, title_of

ROWS_A_DAY = 500


def show(name, table, **options):
    result = liftgate.evaluate(table, time="at", every="day", **options)
    monitor = result.monitor
    areas = np.array([day.metrics["roc_auc"].value for day in result.slices["at"].values()], float)
    areas = areas[~np.isnan(areas)]
    sigmas = (areas[30:] < areas[:30].mean() - 3 * areas[:30].std()).sum() if len(areas) > 30 else "–"
    alarms = [
        f"{title_of(one)} {move_of(one)}: since {one.since}, raised {one.raised}, recovered {one.recovered}"
        for one in (*monitor.alarms, *monitor.recovered)
    ]
    print_row(name, monitor.periods, monitor.status, sigmas, "; ".join(alarms))


def main(employment, temperature):
    print_header("Stream", "Days", "Status", "Days under three sigmas", "Alarms")
    people = pd.read_parquet(employment)
    day = np.arange(len(people)) // ROWS_A_DAY
    people["at"] = np.datetime64("2015-01-01") + day.astype("timedelta64[D]")
    roles = {"label": "employed", "score": "predicted_probability", "slice": ["SEX", "MAR", "RAC1P"]}
    show("Employment", people, **roles)

    # The divorced are 8% of the rows.
    broken = np.flatnonzero((people["MAR"].astype(int) == 3) & (day >= 90))
    outputs = ["predicted_probability", "prediction"]
    people.loc[broken, outputs] = people.loc[np.random.default_rng(0).permutation(broken), outputs].to_numpy()
    show("Employment, with MAR = 3 shuffled from 1 April", people, **roles)

    hours = pd.read_csv(temperature).rename(columns={"timestamp": "at"})
    cutoff = hours["anomaly_score"][: 30 * 24].quantile(0.95)
    roles = {"label": "label", "score": "anomaly_score", "cutoff": cutoff}
    show("Temperature", hours, **roles)
    show(
        "Temperature, with each day a cluster", hours.assign(day=hours["at"].str[:10]), cluster="day", **roles
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
