"""Predictions and small helpers that several test files use."""

import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from liftgate import InputError
from liftgate.dataset.build import build_dataset
from liftgate.dataset.loading.load import load
from liftgate.dataset.loading.loaded import in_memory, load_tables
from liftgate.history.past import Past
from liftgate.pipeline import run_pipeline
from liftgate.schemas.options import Settings, TableOptions
from liftgate.sources.memory import open_table

ROOT = Path(__file__).parent.parent
REPORTS = ("result.json", "card.html", "summary.md", "junit.xml")
# ROC-AUC and PR-AUC are both 5/6.
LABELS, SCORES = [1, 1, 0, 0, 0], [0.9, 0.4, 0.6, 0.2, 0.1]
ENGINE_HEALTH = (3239, 456, 1546, 620)
STRONG = (90, 10, 10, 190)


def from_counts(tp, fn, fp, tn):
    cells = [tp, fn, fp, tn]
    return {"y_true": np.repeat([1, 1, 0, 0], cells), "y_pred": np.repeat([1, 0, 1, 0], cells)}


def scored(rows=2000, prevalence=0.3, skill=2.0, seed=0):
    rng = np.random.default_rng(seed)
    labels = (np.arange(rows) < round(rows * prevalence)).astype(int)
    return {"y_true": labels, "y_score": 1 / (1 + np.exp(-rng.normal(skill * (labels - 0.5))))}


def write_csv(columns, name="predictions.csv"):
    pd.DataFrame(columns).to_csv(name, index=False)
    return name


def write(content, name="predictions.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


@contextmanager
def _errors_as_on_a_terminal():
    try:
        yield
    except InputError as error:
        raise error.reworded(error.in_full.removesuffix(error.sample).strip()) from None


def dataset_of(source, **options):
    settings = Settings(source=source, **options)
    with _errors_as_on_a_terminal():
        return build_dataset(load(settings), settings)


def read(source, **options):
    """The dataset, with its first class's labels and scores at hand."""
    dataset = dataset_of(source, **options)
    sample = next(iter(dataset.classes.values())).local
    return SimpleNamespace(**vars(dataset), positive=sample.is_positive, score=sample.scores)


def judge(source, **options):
    settings = Settings(source=source, **options)
    with _errors_as_on_a_terminal():
        return run_pipeline(partial(load, settings), settings).result


def judge_for_drop(last_pass, max_drop, table, **options):
    """The result of a table, as a run with `max_drop` would give it after this pass."""
    chosen = TableOptions(max_drop=max_drop, **options)
    load_table = partial(load_tables, {"predictions": in_memory(open_table(table), "table", chosen)}, chosen)
    return run_pipeline(load_table, chosen, Past(has_passed=True, last_pass=last_pass)).result


def assert_same(ours, theirs, path=""):
    """Two results, or parts of them, are equal but for the run's time and rounding under 1e-12."""
    if isinstance(ours, dict):
        assert list(ours) == list(theirs), path
        for key in ours.keys() - {"time"}:
            assert_same(ours[key], theirs[key], f"{path}/{key}")
    elif isinstance(ours, list):
        assert len(ours) == len(theirs), path
        for place, pair in enumerate(zip(ours, theirs, strict=True)):
            assert_same(*pair, f"{path}/{place}")
    elif isinstance(ours, float):
        assert ours == pytest.approx(theirs, rel=1e-12, abs=1e-12), path
    else:
        assert ours == theirs, path


def everything(rows=3000, prevalence=0.3, seed=0):
    """A table with a column for every feature."""
    rng = np.random.default_rng(seed)
    labels, kinds = rng.random(rows) < prevalence, rng.integers(3, size=rows)
    scores = 1 / (1 + np.exp(-rng.normal(2 * labels - 1)))
    return pd.DataFrame(
        {
            "label": labels.astype(int),
            "score": scores,
            "coarse": scores.round(1),
            "mostly_zero": np.where(scores > 0.6, scores, 0),
            "narrow": scores.astype(np.float32),
            "acted": (scores + rng.normal(0, 0.3, rows) > 0.5).astype(int),
            "weight": rng.lognormal(size=rows),
            "by_class": np.where(labels, 1, 3),
            "copies": rng.integers(0, 4, rows),
            "region": rng.choice(
                ["north", "South", "south", "", "east"], rows, p=[0.5, 0.2, 0.2, 0.09, 0.01]
            ),
            "shift": np.arange(rows) * 3 // rows,
            "age": rng.normal(40, 10, rows),
            "at": pd.Timestamp("2026-01-01") + pd.to_timedelta(np.sort(rng.integers(100, size=rows)), "D"),
            "kind": np.array(["low", "mid", "high"])[kinds],
            **{f"p_{name}": rng.normal(2 * (kinds == i)) for i, name in enumerate(("low", "mid", "high"))},
        }
    )


def faults(rows=600, seed=0):
    """Readings, of which a tenth are scattered far from the rest, and whether each is such a fault."""
    rng = np.random.default_rng(seed)
    is_fault = rng.random(rows) < 0.1
    readings = rng.normal(size=(rows, 3)) * np.where(is_fault, 5, 1)[:, None] + 2 * is_fault[:, None]
    return pd.DataFrame(readings, columns=["heat", "noise", "load"]), pd.Series(
        is_fault.astype(int), name="label"
    )


def stored(out="liftgate-out"):
    return json.loads(Path(out, "result.json").read_text("utf-8"))


def assert_is_not_kept(secret, outcome):
    files = [*Path("liftgate-out").rglob("*"), *Path(os.environ["PREFECT_HOME"]).rglob("*")]
    assert not [path for path in files if path.is_file() and secret.encode() in path.read_bytes()]
    assert secret not in outcome.out + outcome.err


def command(*args, **how):
    """Run the command as a process of its own."""
    line = [sys.executable, "-m", "liftgate", *map(str, args)]
    return subprocess.run(line, capture_output=True, text=True, timeout=300, stdin=subprocess.DEVNULL, **how)


def program(*names, path=None):
    found = next(filter(None, (shutil.which(name, path=path) for name in names)), None)
    return found or pytest.skip(f"needs the program {names[0]}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return found


def follow(cli, *args, stdin=b""):
    """Run `check`, and then any command that it offers. The outcome's `offered` has the options that this adds."""
    outcome, offered = cli("check", *args, stdin=stdin), []
    if outcome.code == 2:
        assert "If that is right, run:" in outcome.err, outcome.err
        program, *offered = shlex.split(outcome.err.splitlines()[-1])
        assert (program, offered[: len(args) + 1]) == ("liftgate", ["check", *args])
        outcome = cli(*offered, stdin=stdin)
    assert outcome.code in (0, 1, 3), outcome.err
    outcome.offered = offered[len(args) + 1 :]
    return outcome
