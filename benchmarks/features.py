"""Each feature of the wide table: its columns, how they are saved, and its options."""

import gzip
import sqlite3
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from scipy.special import softmax
from timing import make_predictions


def _sqlite(table, path):
    with closing(sqlite3.connect(path)) as database:
        table.to_sql("predictions", database, index=False, chunksize=10**6)


WRITERS = {
    "csv": lambda table, path: pl.from_pandas(table).write_csv(path, datetime_format="%F %T"),
    "csv.gz": lambda table, path: Path(path).write_bytes(
        gzip.compress(pl.from_pandas(table).write_csv().encode(), 1)
    ),
    "txt": lambda table, path: pl.from_pandas(table).write_csv(path, separator=";", decimal_comma=True),
    "parquet": pd.DataFrame.to_parquet,
    "feather": pd.DataFrame.to_feather,
    "jsonl": lambda table, path: table.to_json(path, orient="records", lines=True),
    "json": lambda table, path: table.to_json(path, orient="records"),
    "xlsx": lambda table, path: table.to_excel(path, index=False),
    "db": _sqlite,
}


def _named(word, numbers):
    return word + pd.Series(numbers).astype(str)


def _ten_classes(table, rng):
    classes = rng.integers(10, size=len(table))
    scores = softmax(rng.normal(size=(len(table), 10)) + 2 * np.eye(10)[classes], axis=1)
    return pd.DataFrame(scores, columns=[f"p_{name}" for name in range(10)]).assign(label=classes)


def _times(table, rng):
    return np.datetime64("2026-01-01") + rng.integers(365 * 86400, size=len(table)).astype("timedelta64[s]")


def _adding(**columns):
    return lambda table, rng: table.assign(**{name: make(table, rng) for name, make in columns.items()})


@dataclass(frozen=True)
class Feature:
    ending: str = "csv"
    change: object = None
    options: dict = field(default_factory=dict)
    is_in_memory: bool = True
    """Whether `liftgate.evaluate` has it: formats and delivery belong to a run."""
    most_rows: int = 10**7

    def tables(self, rows):
        """By the option that takes each."""
        rng = np.random.default_rng(rows)
        table = pd.DataFrame(dict(zip(("label", "score"), make_predictions(rows, seed=rows), strict=True)))
        table = self.change(table, rng) if self.change else table
        if "id" not in self.options:
            return {"source": table}
        return {
            "source": table[["id", "score"]],
            "labels": table[["id", "label"]].sample(frac=1, random_state=0),
        }


def _of_a_run(ending="csv", change=None, most_rows=10**7, **options):
    return Feature(ending, change, options, False, most_rows)


def _feature(change, ending="csv", **options):
    return Feature(ending, change, options)


FEATURES = {
    "CSV, with calibration": Feature(),
    "CSV, decimal commas": _of_a_run("txt"),
    "CSV, gzip": _of_a_run("csv.gz"),
    "CSV, line breaks in values": _of_a_run(
        change=_adding(note=lambda t, r: np.where(t["label"], "two\nlines", "one"))
    ),
    "Parquet": _of_a_run("parquet"),
    "Feather": _of_a_run("feather"),
    "JSON Lines": _of_a_run("jsonl"),
    "JSON": _of_a_run("json"),
    "Excel": _of_a_run("xlsx", most_rows=10**6),
    "SQLite": _of_a_run("db", query="select * from predictions"),
    "Join on numbers": _feature(_adding(id=lambda t, r: r.permutation(len(t)) * 7919), id="id"),
    "Join on text": _feature(_adding(id=lambda t, r: _named("order-", r.permutation(len(t)))), id="id"),
    "Text labels": _feature(
        _adding(label=lambda t, r: np.where(t["label"], "churn", "stay")), positive="churn"
    ),
    "Ties": _feature(_adding(score=lambda t, r: t["score"].round(2))),
    "Scores that are not probabilities": _feature(_adding(score=lambda t, r: np.log(t["score"]))),
    "Weights": _feature(_adding(weight=lambda t, r: r.lognormal(size=len(t))), weight="weight"),
    "Clusters of 10": _feature(
        _adding(user=lambda t, r: r.integers(len(t) // 10, size=len(t))), cluster="user"
    ),
    "100 slices": _feature(
        _adding(store=lambda t, r: _named("store ", r.integers(100, size=len(t)))), slice="store"
    ),
    "A slice cut into fifths": _feature(_adding(spend=lambda t, r: r.lognormal(size=len(t))), slice="spend"),
    "53 weekly windows": _feature(_adding(at=_times), time="at", every="week"),
    "Champion": _feature(
        _adding(live=lambda t, r: t["score"] ** r.uniform(0.2, 1.8, len(t))),
        champion_score="live",
        champion_margin=0.2,
    ),
    "10 classes, Parquet": _feature(_ten_classes, "parquet"),
    "Mail": _of_a_run(email="team@example.test"),
    "1,000 earlier runs": _of_a_run(max_drop=0.2),
}
