"""Drift that a ceiling must not pass, and sameness that it must not fail."""

import numpy as np
import pandas as pd
import pytest
from test_segments import customers, said

import liftgate

pytestmark = pytest.mark.integration

ROWS = 6000
NORMAL = np.random.default_rng(0).normal(size=(2, ROWS))
PLACE = np.arange(ROWS)


def judged(before, after, rows=ROWS, **options):
    tables = [customers(rows, seed)[["label", "score"]].assign(x=x) for seed, x in enumerate((before, after))]
    return liftgate.evaluate(tables[1], reference=tables[0], **{"explain": "x", "max_drift": 0.2, **options})


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (0, 1000.5),
        (0.7, np.float32(0.8)),
        ((PLACE < 18) * 1, (PLACE < 4200) * 1),
        (PLACE % 2, PLACE % 2 * 999),
        (np.where(PLACE % 5 < 3, 0, NORMAL[0] + 9), np.where(PLACE % 5 < 3, -999, NORMAL[1] + 9)),
        (NORMAL[0], NORMAL[1] * 1.85),
        (NORMAL[0], np.where(PLACE % 3, NORMAL[1], 0)),
        ([f"${x:,.2f}" for x in np.exp(NORMAL[0] + 6)], [f"${x:,.2f}" for x in np.exp(NORMAL[1] + 10)]),
        ([f"a{i % 300}" for i in PLACE], [f"b{i % 300}" for i in PLACE]),
    ],
)
def test_a_change_fails_wherever_it_lies(before, after):
    result = judged(before, after)
    assert (result.verdict, result.drift["x"].moved) == ("fail", True)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (0.7, np.float32(0.7)),
        (PLACE % 2 == 0, PLACE % 2),
        (PLACE % 2, PLACE % 2 == 0),
        (PLACE % 5, np.where(PLACE == 9, "?", PLACE % 5)),
        (np.where(PLACE == 9, "?", PLACE % 5), PLACE % 5),
        ([f"a{i % 300}" for i in PLACE], [f"a{i % 300}" for i in PLACE]),
        (np.maximum(NORMAL[0], 0), np.maximum(NORMAL[1], 0)),
    ],
)
def test_the_same_values_pass_however_they_are_written(before, after):
    result = judged(before, after)
    assert (result.verdict, result.drift["x"].moved) == ("pass", False)


def test_a_reference_too_small_to_cut_shows_a_gross_change_and_vouches_for_nothing():
    assert judged(PLACE[:55] * 1.1, PLACE[:55] * 1.1 + 200, rows=55).drift["x"].moved
    assert judged(PLACE[:55] * 1.1, PLACE[:55] / 3, rows=55).drift["x"].high == 1


def test_a_table_of_counts_drifts_as_its_rows_would():
    def counted(sizes):
        cells = [(tier, label, 0.1 + 0.8 * flag) for tier in (1, 2) for label in (0, 1) for flag in (0, 1)]
        table = pd.DataFrame(cells, columns=["tier", "label", "score"])
        return table.assign(n=np.repeat(sizes, 4) * np.tile([9, 1, 1, 9], 2))

    result = liftgate.evaluate(counted([10, 90]), reference=counted([90, 10]), count="n", explain="*")
    assert result.drift["tier"].distance == pytest.approx(0.8)


def days(count, broken_since=None):
    tables = []
    for day in range(count):
        is_broken = broken_since is not None and day >= broken_since
        table = customers(1200, day, broken=lambda t, is_broken=is_broken: is_broken & (t.index % 4 == 0))
        tables.append(table.assign(at=pd.Timestamp("2026-01-01") + pd.Timedelta(days=day)))
    return pd.concat(tables, ignore_index=True)


def by_day(table):
    return liftgate.evaluate(table, time="at", every="day", explain="age", max_drift=0.2)


def test_a_standing_alarm_does_not_dilute_todays_drift():
    table = days(20, broken_since=8)
    result = by_day(table.assign(age=table["age"].mask(table["at"] == table["at"].max())))
    assert (result.monitor.status, result.verdict, result.drift["age"].distance) == ("dropped", "fail", 1)


def test_a_growing_reference_does_not_take_in_a_break():
    table = days(20)
    assert by_day(table).verdict == "pass"
    result = by_day(
        table.assign(age=table["age"].mask((table["at"] >= "2026-01-04") & (table.index % 10 < 3)))
    )
    assert (result.verdict, result.drift["age"].distance) == ("fail", pytest.approx(0.3))


def test_what_was_not_compared_does_not_pass():
    before, after = (
        customers(ROWS, seed).assign(id=PLACE, store_id=PLACE % 150 + 150 * seed) for seed in (0, 1)
    )
    late = after[["id", "label", "age"]][100:]
    results = [
        liftgate.evaluate(after, reference=before, explain="store_id", max_drift=0.2),
        liftgate.evaluate(
            after,
            reference=liftgate.evaluate(before, explain="age"),
            explain="age",
            cutoff=0.5,
            max_drift=0.2,
        ),
        liftgate.evaluate(
            after.assign(prediction=after.pop("score") > 0.5), reference=before, explain="age", max_drift=0.2
        ),
        liftgate.evaluate(
            before[["id", "score"]],
            labels=late.assign(label=before["label"]),
            id="id",
            reference=before,
            explain="age",
            allow_unlabelled=True,
            max_drift=0.2,
        ),
    ]
    assert [result.rules[-1].status for result in results] == ["inconclusive"] * 4


def test_the_runs_own_columns_and_times_are_not_held_against_it():
    def table(seed):
        rows = customers(ROWS, seed).assign(ref=NORMAL[seed], live=lambda t: t["score"])
        return rows.assign(ts=1.79e9 + PLACE + seed * 1e7, month=f"2026-0{seed + 1}", day=20260101 + seed)

    result = liftgate.evaluate(
        table(1), reference=table(0), id="ref", champion_score="live", explain="*", max_drift=0.2
    )
    assert (result.verdict, list(result.drift)) == ("pass", ["score", "age", "income", "device"])


def test_many_classes_are_held_to_their_confidence_too():
    rng = np.random.default_rng(0)
    scores = rng.dirichlet([0.2] * 3, ROWS)
    labels = (scores.cumsum(axis=1) < rng.random((ROWS, 1))).sum(axis=1)
    before, after = (
        pd.DataFrame(one).add_prefix("proba_").assign(label=labels) for one in (scores, (scores + 3) / 10)
    )
    assert liftgate.evaluate(after, reference=before, max_drift=0.2).rules[-1].status == "fail"


def test_a_small_reference_does_not_make_a_fall_out_of_its_own_luck():
    after = customers(3000, 99)
    results = [liftgate.evaluate(after, reference=customers(300, seed), explain="age") for seed in range(20)]
    assert sum(bool(said(result, "mix")) for result in results) <= 1
