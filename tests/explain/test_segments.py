"""The search for weak segments, against pandas and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from samples import judge
from scipy import special
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score, roc_auc_score
from tables import rows_of

import liftgate

WEB = {"column": "device", "values": ["web"]}
OLD = {"column": "age", "low": 61, "high": None}


def customers(rows=12_000, seed=0, broken=None, prevalence=0.3):
    """Calibrated scores, which are noise for the rows that `broken` picks."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": rng.integers(18, 80, rows),
            "income": np.where(rng.random(rows) < 0.1, np.nan, rng.lognormal(10.5, 0.6, rows).round(2)),
            "device": rng.choice(["web", "ios", "android"], rows),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 100, rows), "D"),
        }
    )
    labels = rng.random(rows) < prevalence
    scores = special.expit(2 * rng.normal(2 * labels - 1) + special.logit(prevalence))
    is_noise = np.zeros(rows, bool) if broken is None else broken(table)
    return table.assign(label=labels * 1, score=np.where(is_noise, rng.permutation(scores), scores))


def old_on_web(table):
    return (table["device"] == "web") & (table["age"] >= 61)


def wheres(result):
    return [segment["where"] for segment in result.to_dict()["segments"]]


def said(result, code):
    return [finding.text for finding in result.findings if finding.code == code]


def test_a_broken_pair_is_named_with_its_own_figures_and_leaves_the_verdict_alone():
    table = customers(30_000, broken=old_on_web)
    result, inside = liftgate.evaluate(table, explain="*", cutoff=0.5), old_on_web(table)
    [segment] = result.segments
    assert (wheres(result), segment.kind, result.verdict) == ([[WEB, OLD]], "wrong", "pass")
    assert (segment.rows, segment.positives) == (inside.sum(), table["label"][inside].sum())
    here, elsewhere, overall = (
        roc_auc_score(own["label"], own["score"]) for own in (table[inside], table[~inside], table)
    )
    assert (segment.metrics["roc_auc"].value, segment.against["roc_auc"]) == pytest.approx((here, elsewhere))
    assert segment.metrics["recall"].value == pytest.approx(
        recall_score(table["label"][inside], table["score"][inside] >= 0.5)
    )
    assert segment.cost == pytest.approx(elsewhere - overall, rel=0.01)
    assert said(result, "weak_segment")[0].startswith(
        'The model is wrong where device is "web" and age is 61 or more'
    )


@pytest.mark.parametrize(
    ("broken", "where"),
    [
        (lambda t: t["income"].isna(), {"column": "income", "values": [None]}),
        (lambda t: t["joined"] >= "2020-03-21", {"column": "joined", "low": "2020-03-21", "high": None}),
        (lambda t: t["age"].between(30, 39), {"column": "age", "low": 30, "high": 40}),
        (lambda t: t["device"] == "web", WEB),
    ],
)
@pytest.mark.parametrize("form", ["table", "csv", "semicolons"])
def test_every_kind_of_column_is_searched_however_it_is_saved(broken, where, form):
    table = customers(broken=broken)
    table.to_csv("rows.csv", index=False, **({"sep": ";", "decimal": ","} if form == "semicolons" else {}))
    result = liftgate.evaluate(table, explain="*") if form == "table" else judge("rows.csv", explain="*")
    assert wheres(result) == [[where]]


def test_distinct_segments_come_by_their_cost():
    result = liftgate.evaluate(
        customers(30_000, broken=lambda t: t["income"].isna() | (t["age"] < 33)), explain="*"
    )
    assert [where[0]["column"] for where in wheres(result)] == ["age", "income"]


def test_scores_that_are_too_low_are_found_though_they_rank_as_well():
    table = customers()
    table.loc[old_on_web(table), "score"] /= 20
    result = liftgate.evaluate(table, explain="*", cutoff=0.5)
    assert wheres(result)[0] == [WEB, OLD]
    assert "recall is 0%" in said(result, "weak_segment")[0]
    assert "times higher there than the scores say" in said(result, "weak_segment")[0]


def test_rows_that_the_model_knows_nothing_of_are_hard_and_not_wrong():
    table = customers()
    table.loc[table["income"].isna(), "score"] = 0.3
    result = liftgate.evaluate(table, explain="*")
    assert [(segment.kind, segment.where[0].column) for segment in result.segments] == [("hard", "income")]


def test_neither_a_strong_feature_nor_more_positives_is_a_weakness():
    rng, table = np.random.default_rng(1), customers(60_000)
    log_odds = (table["age"] - 50) / 8 + rng.normal(0, 0.5, len(table))
    labels = rng.random(len(table)) < special.expit(log_odds + (table["device"] == "web"))
    result = liftgate.evaluate(table.assign(label=labels * 1, score=special.expit(log_odds)), explain="*")
    assert (result.segments, len(said(result, "no_segment"))) == ([], 1)


def test_a_challenger_is_set_beside_its_champion():
    table = customers().assign(live=lambda t: t["score"])
    table["score"] = customers(broken=old_on_web)["score"]
    [segment] = liftgate.evaluate(table, explain="*", champion_score="live").segments
    inside = table[rows_of(segment, table)]
    assert (segment.kind, len(inside)) == ("behind_champion", old_on_web(table).sum())
    assert segment.against["roc_auc"] == pytest.approx(roc_auc_score(inside["label"], inside["live"]))


@pytest.mark.parametrize("as_one_file", [True, False])
def test_a_fall_is_traced_to_what_is_new_and_not_to_what_was_always_weak(as_one_file):
    before = customers(20_000, 1, broken=lambda t: t["income"].isna())
    after = customers(20_000, 2, broken=lambda t: t["income"].isna() | old_on_web(t))
    if as_one_file:
        table = pd.concat([before, after], ignore_index=True)
        table["at"] = pd.Timestamp("2026-01-01") + pd.to_timedelta(table.index // 2000, "D")
        result = liftgate.evaluate(
            table, time="at", every="day", reference="2026-01-01..2026-01-10", explain="*"
        )
    else:
        result = liftgate.evaluate(after, reference=before, explain="*")
    assert [(one.kind, one.where[0].column) for one in result.segments] == [
        ("fall", "device"),
        ("wrong", "income"),
    ]
    assert wheres(result)[0] == [WEB, OLD]


def test_many_classes_and_bare_decisions_are_searched_too():
    table, rng = customers(broken=old_on_web), np.random.default_rng(3)
    decided = table.assign(prediction=(table["score"] > 0.5) * 1).drop(columns="score")
    assert wheres(liftgate.evaluate(decided, explain="*"))[0] == [WEB, OLD]
    labels, guesses = rng.integers(4, size=(2, len(table)))
    is_right = rng.random(len(table)) < np.where(old_on_web(table), 0.2, 0.9)
    many = liftgate.evaluate(
        decided.assign(label=labels, prediction=np.where(is_right, labels, guesses)), explain="*"
    )
    assert (wheres(many), list(many.segments[0].metrics)) == ([[WEB, OLD]], ["accuracy"])


def test_copies_of_rows_confirm_nothing():
    assert liftgate.evaluate(pd.concat([customers(600)] * 20, ignore_index=True), explain="*").segments == []


@pytest.mark.parametrize(
    "leak",
    [
        lambda t, rng: t["label"] * 100 + rng.normal(size=len(t)),
        lambda t, rng: np.where(t["label"], "stolen card", None),
        lambda t, rng: np.where(t["label"] ^ (rng.random(len(t)) < 0.005), rng.random(len(t)), np.nan),
    ],
)
def test_a_column_that_gives_the_label_away_is_a_likely_leak(leak):
    table = customers(3000, prevalence=0.05)
    result = liftgate.evaluate(table.assign(refund=leak(table, np.random.default_rng(0))), explain="*")
    assert [text.split()[0] for text in said(result, "likely_leak")] == ['"refund"']
    assert result.segments == []


def test_ids_and_free_text_are_skipped_and_said_to_be():
    table = customers(3000).assign(row=range(3000), customer_id=lambda t: t["age"] * 1000 + t.index % 7)
    table = table.assign(
        remark=[f"called {i} times" for i in range(3000)], tags=[["a"]] * 3000, store_id=table.index % 9
    )
    result = liftgate.evaluate(table, explain="*", independent=True)
    assert all(f'"{name}"' in said(result, "columns_skipped")[0] for name in ("row", "customer_id", "remark"))
    assert result.profile["explain:store_id"].kind == "category"


def test_columns_may_come_as_arrays_with_the_labels_or_from_an_estimators_table():
    table = customers(broken=old_on_web).assign(id=lambda t: t.index)
    by_arrays = liftgate.evaluate(table["label"], table["score"], explain=table[["age", "device"]])
    joined = liftgate.evaluate(
        table[["id", "score"]], labels=table.drop(columns="score")[::-1], id="id", explain="*"
    )
    inputs = table[["age", "score"]].rename(columns={"score": "signal"})
    model = LogisticRegression().fit(inputs, table["label"])
    fitted = liftgate.evaluate_estimator(model, inputs, table["label"], explain="*")
    assert wheres(by_arrays) == wheres(joined) == [[WEB, OLD]]
    assert fitted.segments[0].where[0].column == "age"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"explain": "agee"}, 'no column "agee" for explain=. Did you mean "age"'),
        ({"explain": "score"}, "is being judged"),
        ({"mistakes": 5}, "needs an id column"),
    ],
)
def test_a_column_that_cannot_serve_is_refused(options, message):
    with pytest.raises(liftgate.InputError, match=message):
        liftgate.evaluate(customers(100), **options)


def test_too_many_columns_are_refused():
    wide = customers(100).join(pd.DataFrame(np.zeros((100, 300))).add_prefix("x"))
    with pytest.raises(liftgate.InputError, match="304 columns, and searches at most 300"):
        liftgate.evaluate(wide, explain="*")


@pytest.mark.parametrize("rows", [2, 59, 61, 200])
@pytest.mark.parametrize("labels", ["both", "one"])
def test_a_tiny_table_has_no_segment(rows, labels):
    table = customers(rows).assign(same=1, empty=None, **({"label": 0} if labels == "one" else {}))
    result = liftgate.evaluate(table, explain="*", reference=table)
    assert (result.segments, [one for one in result.drift.values() if one.moved]) == ([], [])


def test_a_table_of_counts_is_searched_as_its_rows_would_be():
    table = customers(30_000, broken=lambda t: t["device"] == "web").assign(
        score=lambda t: t["score"].round(1)
    )
    counted = table.value_counts(["device", "label", "score"]).reset_index(name="n")
    [segment] = liftgate.evaluate(counted, count="n", explain="*").segments
    assert (segment.where[0].values, segment.rows) == (["web"], (table["device"] == "web").sum())


def test_a_file_in_which_a_category_is_empty_does_not_erase_it_from_the_others():
    customers(broken=lambda t: t["device"] == "web").to_parquet("part-1.parquet")
    customers(500, 1).assign(device=np.nan).to_parquet("part-0.parquet")
    assert wheres(judge("part-*.parquet", explain="*")) == [[WEB]]


def test_a_right_model_is_not_called_wrong_for_its_decisions_or_among_many_classes():
    rng, table = np.random.default_rng(2), customers(20_000).drop(columns="score")
    chances = special.softmax(
        np.outer((table["age"] - 48) / 8, [-1, 0, 1]) + rng.normal(size=(len(table), 3)), axis=1
    )
    labels = (chances.cumsum(axis=1) < rng.random((len(table), 1))).sum(axis=1)
    many = table.assign(label=labels).join(pd.DataFrame(chances).add_prefix("proba_"))
    decided = table.assign(label=labels == 2, prediction=chances[:, 2] > 0.5)
    assert [liftgate.evaluate(own, explain="*").segments for own in (many, decided)] == [[], []]


def test_an_id_that_only_positives_have_is_a_leak():
    table = customers(3000)
    cases = pd.Series([f"case {row}" for row in table.index]).where(table["label"] == 1)
    assert len(said(liftgate.evaluate(table.assign(case_id=cases), explain="*"), "likely_leak")) == 1
