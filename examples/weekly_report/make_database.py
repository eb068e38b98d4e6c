"""Stands in for your warehouse: four weeks of scored payments, up to today, and which turned out to be fraud."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd

rng, rows = np.random.default_rng(0), 56_000
is_fraud = rng.random(rows) < 0.02
today = pd.Timestamp.now("UTC").normalize()
payments = pd.DataFrame(
    {
        "day": (today - pd.to_timedelta(np.arange(rows) % 28, "D")).strftime("%Y-%m-%d"),
        "channel": rng.choice(["web", "app", "phone"], rows),
        "risk": 1 / (1 + np.exp(-rng.normal(4 * is_fraud - 6, 2))),
        "is_fraud": is_fraud,
    }
)
with closing(sqlite3.connect("payments.db")) as database:
    payments.to_sql("payments", database, index=False, if_exists="replace")
