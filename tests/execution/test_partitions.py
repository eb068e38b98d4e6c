"""Rows that are read and sorted in many partitions give what one machine gives. Dask itself is in test_dask.py."""

import gzip
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import assert_same, dataset_of, everything, judge, write
from sklearn import metrics as sk

import liftgate
from liftgate import InputError
from liftgate.analyses.evaluation import evaluate_dataset
from liftgate.dataset.loading.load import load
from liftgate.execution import fragments
from liftgate.execution.dask.load import read_partitions
from liftgate.execution.partitions import Partitions
from liftgate.pipeline import run_pipeline
from liftgate.schemas.options import Settings
from liftgate.sources import blocks
from liftgate.statistics import sorting
from liftgate.statistics.arrays import BLOCK
from liftgate.statistics.assessment import assess
from liftgate.statistics.design import SamplingDesign
from liftgate.statistics.metrics.of_ranks import ROC_AUC
from liftgate.statistics.sample import Sample


@pytest.fixture(autouse=True)
def small_fragments(monkeypatch):
    monkeypatch.setattr(fragments, "FRAGMENT_ROWS", 200)
    monkeypatch.setattr(sorting, "MOST_WAYS", 4)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 8192)


def load_partitioned(settings):
    return load(settings, partial(read_partitions, Partitions, 1200))


def partitioned(source, **options):
    settings = Settings(source=source, **options)
    loaded = load_partitioned(settings)
    assert len(loaded.partitions) > 3
    return run_pipeline(lambda: loaded, settings).result


def parquet(table):
    table.to_parquet("p.parquet", row_group_size=190)
    return "p.parquet"


def same(source, **options):
    assert_same(partitioned(source, **options).to_dict(), judge(source, **options).to_dict())


def same_error(source, **options):
    messages = []
    for way in (partitioned, judge):
        with pytest.raises(InputError) as error:
            way(source, **options)
        messages.append(error.value.in_full)
    assert messages[0] == messages[1]
    return messages[0]


CLASSES = {"label": "kind", "score": "p_*"}
RULE = {"metric": "roc_auc", "min": 0.91, "slice": "region"}
CASES = {
    "plain": {},
    "ties": {"score": "coarse"},
    "one huge tie": {"score": "mostly_zero"},
    "float32": {"score": "narrow", "cutoff": 0.7},
    "own flags": {"prediction": "acted"},
    "flags alone": {"prediction": "acted", "score": ""},
    "two values": {"score": "acted"},
    "flag rate": {"flag_rate": 0.1, "lower_is_positive": True},
    "inconclusive": {"min_lift": 2.7, "cost_fp": 1, "cost_fn": 5},
    "slices": {
        "slice": ["region", "shift", "region*shift", "age"],
        "bins": {"age": [30, 50]},
        "rules": [RULE],
    },
    "windows": {"time": "at", "every": "month", "max_age": "30d", "date": "2026-04-20"},
    "the monitor": {"time": "at", "every": "week", "slice": ["region"], "cutoff": 0.5},
    "the monitor, with many classes": CLASSES | {"time": "at", "every": "week", "slice": ["shift"]},
    "many classes": CLASSES | {"slice": ["region"]},
    "one of many": CLASSES | {"positive": "mid"},
}


@pytest.mark.simulation
@pytest.mark.parametrize(
    "design", [{}, {"weight": "weight"}, {"weight": "by_class", "count": "copies"}], ids=str
)
@pytest.mark.parametrize("case", CASES)
def test_every_figure_is_the_same(case, design):
    same(parquet(everything()), **CASES[case], **design)


@pytest.mark.simulation
@pytest.mark.parametrize("prevalence", [0, 0.002, 0.5, 0.95, 1])
@pytest.mark.parametrize("order", ["at", "score", "label"])
def test_at_any_balance_and_in_any_order(prevalence, order):
    source = parquet(everything(prevalence=prevalence).sort_values(order))
    same(source, slice=["shift"])
    same(source, weight="weight")


def test_partitions_whose_rows_are_all_left_out():
    table = everything()
    table.loc[:1000, "label"] = None
    table.loc[2500:, "score"] = None
    same(parquet(table), allow_unlabelled=True, drop_missing=True, slice=["shift"], min_rows=1000)


def test_files_that_differ_in_precision_or_have_no_rows():
    Path("parts").mkdir()
    table = everything()
    for part, rows in enumerate([*np.array_split(table.index, 6), []]):
        table.loc[rows].astype({"score": ["float32", "float64"][part % 2]}).to_parquet(
            f"parts/{part}.parquet"
        )
    same("parts", cutoff=0.7, slice=["shift"])


def test_vectors_logits_codes_and_conditions():
    table = everything()
    table = table.assign(logits=table[["p_low", "p_mid", "p_high"]].to_numpy().tolist())
    options = {"label": "kind", "score": "logits", "classes": "low,mid,high", "where": "shift!=1"}
    same(parquet(table), **options, slice=["region"])


@pytest.mark.integration
def test_a_partition_column_and_no_header():
    for shift, rows in everything().groupby("shift"):
        Path(f"parts/shift={shift}").mkdir(parents=True)
        rows[["label", "score", "weight"]].to_csv(f"parts/shift={shift}/p.csv", index=False, header=False)
    same("parts", label="column1", score="column2", slice=["shift"], where="shift!=0")


NOTES = ['two\nlines, and a "quote"', "café", "plain", "three\n\nlines"]
WRITERS = {
    "p.csv": lambda table: table.to_csv(index=False).encode(),
    "titled.csv": lambda table: (
        "Report\r\n\r\n" + table.to_csv(sep=";", decimal=",", lineterminator="\r\n")
    ).encode("cp1252"),
    "marked.csv": lambda table: table.to_csv(index=False).encode("utf-8-sig").rstrip(),
    "p.jsonl": lambda table: table.to_json(orient="records", lines=True, date_format="iso").encode(),
}


@pytest.mark.integration
@pytest.mark.parametrize("name", WRITERS)
def test_text_is_cut_between_rows(name):
    table = everything().assign(note=NOTES * 750)
    same(write(WRITERS[name](table), name), slice=["note"])


@pytest.mark.integration
@pytest.mark.parametrize("name", ["p.csv", "titled.csv", "p.jsonl", "p.parquet"])
def test_faults_are_placed_in_the_whole_file(name):
    table = everything()
    table.loc[[700, 1900, 2100, 2999], "score"] = None
    source = write(WRITERS[name](table), name) if name in WRITERS else parquet(table)
    first = {
        "p.csv": "lines 702",
        "titled.csv": "lines 704",
        "p.jsonl": "lines 701",
        "p.parquet": "rows 701",
    }[name]
    assert f"4 rows (first: {first}" in same_error(source)


def test_what_only_all_the_partitions_show_is_refused():
    table = everything()
    assert "no row from the last" in same_error(parquet(table), time="at", max_age="1d")
    assert "fewer than 3,001" in same_error(parquet(table), min_rows=3001)
    late = table.assign(label=np.where(table.index < 2990, table["label"], 2))
    assert "One score cannot serve" in same_error(parquet(late))
    sure = table.assign(score=0.5 + table["score"] / 2, acted=table.index < 190 * 4)
    assert "--score-is-confidence" in same_error(parquet(sure), prediction="acted")


@given(st.lists(st.integers(1, 2998), max_size=4), st.integers(0, 3))
def test_stray_quotes_never_lose_a_row(places, offset):
    lines = [f'{i % 2},0.{i:04},"a\nb"' if i % 4 == offset else f"{i % 2},0.{i:04},c" for i in range(3000)]
    for place in places:
        lines[place] = f'{place % 2},0.5,5" disk'
    try:
        assert partitioned(write("\n".join(["label,score,note", *lines]))).rows == 3000
    except InputError as error:
        assert places and "quote" in str(error)  # noqa: PT017, PT018 - a stray quote may be refused


def test_a_large_file_that_cannot_be_cut_is_refused(monkeypatch):
    table = everything()
    packed = write(gzip.compress(table.to_csv().encode()), "p.csv.gz")
    assert load_partitioned(Settings(source=packed)).rows == 3000
    monkeypatch.setattr(fragments, "MAX_UNCUT_BYTES", 10_000)
    monkeypatch.setattr(fragments, "MAX_GROUP_ROWS", 100)
    for source in (packed, parquet(table)):
        with pytest.raises(InputError, match="--dask cannot cut"):
            partitioned(source)


def test_fifths_are_refused_by_name():
    with pytest.raises(InputError, match='--dask cannot yet cut "age" into fifths'):
        partitioned(parquet(everything()), slice=["age"])


def test_a_copied_file_is_refused():
    Path("parts").mkdir()
    for name in "ab":
        everything().to_csv(f"parts/{name}.csv")
    assert "is a copy of" in same_error("parts")


def test_a_file_that_changes_before_a_fragment_is_read_is_refused(monkeypatch):
    def survey_then_change(*arguments):
        found = fragments.survey(*arguments)
        parquet(everything(seed=1))
        return found

    monkeypatch.setattr("liftgate.execution.dask.load.survey", survey_then_change)
    with pytest.raises(InputError, match="changed while it was being judged"):
        partitioned(parquet(everything()))


@pytest.mark.simulation
@pytest.mark.parametrize("share_tied", [0, 0.5, 0.9, 1])
@pytest.mark.parametrize("partitions", [20, 150])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_no_sorted_partition_holds_much_more_than_its_share(share_tied, partitions, is_sorted):
    rng = np.random.default_rng(0)
    labels, scores = rng.random((2, partitions * 2000))
    labels, scores = labels < 0.5, np.where(rng.random(len(scores)) < share_tied, 0.5, scores)
    if is_sorted:
        scores.sort()
    samples = [
        Sample([a], [b], None)
        for a, b in zip(np.split(labels, partitions), np.split(scores, partitions), strict=True)
    ]
    found = assess(Partitions(samples))
    assert max(found.ranking.partitions.collect(lambda ranked: sum(map(len, ranked.by_class)))) < 2.5 * 2000
    assert found.estimate(ROC_AUC).value == pytest.approx(sk.roc_auc_score(labels, scores), abs=1e-12)


@pytest.mark.simulation
@pytest.mark.parametrize("decimals", [2, 5, 15])
def test_a_tally_of_many_batches_agrees_with_scikit_learn(decimals):
    table = everything(8 * BLOCK, 0.5)
    labels, scores, weights = table["label"], table["score"].round(decimals), table["weight"]
    for weight in (None, weights):
        found = liftgate.evaluate(labels, scores, weight=weight).metrics
        for name, truth in {"roc_auc": sk.roc_auc_score, "pr_auc": sk.average_precision_score}.items():
            assert found[name].value == pytest.approx(truth(labels, scores, sample_weight=weight), abs=1e-11)


def test_batches_change_no_interval(monkeypatch):
    table = everything()
    expected = [liftgate.evaluate(table, weight=weight).to_dict() for weight in (None, "weight")]
    monkeypatch.setattr("liftgate.statistics.tally.BLOCK", 7)
    assert_same([liftgate.evaluate(table, weight=weight).to_dict() for weight in (None, "weight")], expected)


def test_weights_are_worth_the_same_by_the_tally_as_row_by_row():
    table = everything()
    labels, scores, row_weight = (
        table["label"].to_numpy(bool),
        table["coarse"].to_numpy(),
        table["weight"].to_numpy(),
    )
    sizes = [
        assess(
            Partitions([Sample([labels], [scores], None, SamplingDesign(row_weight, None, own, True))]),
        ).evidence.sizes
        for own in (None, np.arange(len(table)))
    ]
    assert sizes[0] == pytest.approx(sizes[1], rel=1e-9)


def test_a_dataset_for_ranking_only_ranks_alike_twice_and_leaves_the_original_whole():
    table = everything()
    whole = dataset_of(parquet(table))
    lean = whole.for_ranking_only()
    groups = [evaluate_dataset(one, Settings()).overall.group() for one in (lean, lean, whole)]
    assert groups[0] == groups[1] == groups[2]
    assert lean.classes["1"].local.scores is None
    assert whole.classes["1"].local.scores.tolist() == table["score"].tolist()
