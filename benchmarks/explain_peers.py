"""Segments, drift and estimates beside pysubgroup, NannyML and Evidently, in one run. Exits 1 if a target is missed."""

import argparse
import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from environments import QUIET, python_of
from sklearn.metrics import accuracy_score, roc_auc_score
from tables import COLUMNS, World, is_planted, rows_of
from timing import medians, missed, print_header, print_row, run_process

import liftgate

PEERS = Path(__file__).parent / "peers"
NOISE = World(fault="noise")
MILLION = 1_000_000


def ask(peer, script, *arguments):
    line = [python_of(peer), PEERS / script, *map(str, arguments)]
    done = subprocess.run(line, env=QUIET, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    return json.loads(done.stdout.splitlines()[-1])


def saved(tables, folder):
    paths = [folder / f"{place}.parquet" for place in range(len(tables))]
    for table, path in zip(tables, paths, strict=True):
        table.to_parquet(path)
    return paths


def seconds(job):
    return medians({"": job}, 3)[""]


def segments(folder, runs):
    rates = []
    for rows in (10_000, 25_000):
        tables = [NOISE.draw(rows, seed) for seed in range(runs)]
        ours = [liftgate.evaluate(table, explain="*").segments for table in tables]
        theirs = ask("pysubgroup", "with_pysubgroup.py", *saved(tables, folder))
        found = [
            (
                bool(own) and is_planted(rows_of(own[0], table), table),
                is_planted(table.index.isin(places), table),
            )
            for table, own, (_, places) in zip(tables, ours, theirs, strict=True)
        ]
        rates.append(np.mean(found, axis=0))
    table = NOISE.draw(MILLION, 0)
    [(their_time, _)] = ask("pysubgroup", "with_pysubgroup.py", *saved([table], folder))
    our_time = seconds(lambda: liftgate.evaluate(table, explain="*"))
    print_header("Segments", "On top at 10,000 rows", "At 25,000", "1M rows")
    for place, (name, time) in enumerate((("liftgate", our_time), ("pysubgroup", their_time))):
        print_row(name, *(f"{rate[place]:.0%}" for rate in rates), f"{time:.2f} s")
    return {"20 times pysubgroup": their_time >= 20 * our_time}


def drift(folder, runs):
    def ours(before, after):
        return liftgate.evaluate(after, reference=before, explain="*").drift

    small = [World().draw(500, seed) for seed in range(2 * runs)]
    large = [World().draw(MILLION, seed) for seed in range(2)]
    flagged = np.mean(
        [any(one.moved for one in ours(*small[i : i + 2]).values()) for i in range(0, 2 * runs, 2)]
    )
    unlabelled = large[1].drop(columns="label")
    our_time = seconds(lambda: ours(large[0], unlabelled))
    print_header("Drift", "Flags a column at 500 rows, with no drift", "1M rows a side")
    print_row("liftgate", f"{flagged:.0%}", f"{our_time:.2f} s")
    print_row("The same with labels, and so with the search", "", f"{seconds(lambda: ours(*large)):.2f} s")
    times = []
    for peer in ("nannyml", "evidently"):
        flagged = np.mean([bool(names) for _, names in ask(peer, "drift.py", peer, *saved(small, folder))])
        times.append(ask(peer, "drift.py", peer, *saved(large, folder))[0][0])
        print_row(peer, f"{flagged:.0%}", f"{times[-1]:.1f} s")
    return {"10 times the faster peer on drift": min(times) >= 10 * our_time}


def census(folder):
    print_header("Mean error on the census data", "ROC-AUC", "Accuracy")
    targets, names = {}, {"label": "employed", "score": "predicted_probability", "prediction": "prediction"}
    for size in (5000, 2000):
        theirs = ask("nannyml", "census.py", folder, size)
        reference, analysis = (
            pd.read_parquet(folder / f"{name}.parquet") for name in ("reference", "analysis")
        )
        chunks = [analysis.iloc[start:end] for start, end in theirs["chunks"]]

        def actual(rows):
            labels, scores, flags = (rows[name] for name in names.values())
            return roc_auc_score(labels, scores), accuracy_score(labels, flags)

        results = [
            liftgate.evaluate(rows.drop(columns="employed"), reference=reference, **names) for rows in chunks
        ]
        guesses = {
            "liftgate": [[one.estimated[name].value for name in ("roc_auc", "accuracy")] for one in results],
            "NannyML": np.column_stack([theirs["roc_auc"], theirs["accuracy"]]),
            "Assuming no change": actual(reference),
        }
        errors = {
            name: np.abs(np.array(list(map(actual, chunks))) - own).mean(axis=0)
            for name, own in guesses.items()
        }
        for name, own in errors.items():
            print_row(f"{name}, chunks of {size:,}", *(f"{error:.5f}" for error in own))
        targets[f"NannyML's error on chunks of {size:,}"] = errors["liftgate"][0] <= errors["NannyML"][0]
    return targets


def scale(folder):
    from pyarrow import Table, parquet

    path = folder / "large.parquet"
    batches = (Table.from_pandas(NOISE.draw(MILLION, seed)) for seed in range(10))
    first = next(batches)
    with parquet.ParquetWriter(path, first.schema, use_dictionary=COLUMNS[14:]) as writer:
        for batch in (first, *batches):
            writer.write_table(batch)
    print_header("`check` on 10M rows of Parquet", "Time", "Memory")
    for name, options in (("Plain", []), ("With 20 columns to explain", ["--explain", "*"])):
        run = run_process(sys.executable, "-m", "liftgate", "check", path, *options, cwd=folder)
        print_row(name, f"{run.seconds:.1f} s", f"{run.peak / 1e9:.2f} GB")
    rng, table, times = np.random.default_rng(0), World().draw(10_000, 0)[["label", "score"]], {}
    print_header("Columns, on 10,000 rows", "Time", "For each pair")
    for width in (20, 80, 300):
        wide = table.join(pd.DataFrame(rng.normal(size=(len(table), width))).add_prefix("n"))
        time = seconds(partial(liftgate.evaluate, wide, explain="*"))
        times[width] = time / (width * (width + 1) / 2)
        print_row(width, f"{time:.1f} s", f"{1000 * times[width]:.2f} ms")
    return {"2 GB": run.peak <= 2e9, "no faster than the pairs": times[300] <= 1.2 * times[20]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["segments", "drift", "census", "scale"])
    parser.add_argument("--runs", type=int, default=20, help="tables behind each share")
    given, targets = parser.parse_args(), {}
    for part in given.parts:
        with tempfile.TemporaryDirectory() as name:
            sampled = {"segments": segments, "drift": drift}.get(part)
            folder = Path(name)
            targets |= (
                sampled(folder, given.runs) if sampled else {"census": census, "scale": scale}[part](folder)
            )
    return missed(targets)


if __name__ == "__main__":
    sys.exit(main())
