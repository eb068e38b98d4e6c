"""Drift against SciPy and pandas, the split of a fall, and the ceiling."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from test_segments import customers, said

import liftgate
from liftgate.reporting.message import compose
from liftgate.reporting.render import render_files
from liftgate.statistics.bins import round_edges
from liftgate.statistics.drift.histograms import counts_on, edges_for

BEFORE = customers(5000, 1)


def compared(change, **options):
    after = customers(5000, 2)
    return liftgate.evaluate(after.assign(**change(after)), reference=BEFORE, explain="*", **options)


def moved(result):
    return [name for name, drift in result.drift.items() if drift.moved]


def test_the_distances_are_kuipers_and_the_total_variation():
    after = customers(5000, 2).assign(
        age=lambda t: t["age"] + 12, device=lambda t: t["device"].mask(t.index < 1500, "web")
    )
    result = liftgate.evaluate(after, reference=BEFORE, explain="*", cutoff=0.5)
    assert (list(result.drift), moved(result)) == (
        ["score", "flag_rate", "age", "income", "device"],
        ["age", "device"],
    )
    sides = (stats.ks_2samp(BEFORE["age"], after["age"], side).statistic for side in ("less", "greater"))
    assert result.drift["age"].distance == pytest.approx(sum(sides), abs=0.015)
    shares = [table["device"].value_counts(normalize=True) for table in (BEFORE, after)]
    assert result.drift["device"].distance == pytest.approx((shares[0] - shares[1]).abs().sum() / 2)
    assert [sum(one.after for one in result.drift[name].bins) for name in moved(result)] == pytest.approx(
        [1, 1], abs=1e-4
    )
    assert result.verdict == "pass"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda t: {"age": t["age"].mask(t.index < 200)}, "It is missing in 4% of rows, up from 0%"),
        (
            lambda t: {"device": t["device"].mask(t.index < 150, "tv")},
            'It is "tv", which is new, in 3% of rows',
        ),
        (
            lambda t: {"device": t["device"].mask(t.index < 200, (t.index // 2).astype(str))},
            "a new or rare value in 4%",
        ),
        (lambda t: {"device": None}, "It is missing in 100% of rows"),
        (lambda t: {"age": pd.cut(t["age"], 3, labels=list("abc"))}, "between numbers and text"),
        (lambda t: {"income": t["income"] * 100}, "or more in"),
    ],
)
def test_what_breaks_in_pipelines_is_named(change, words):
    [text] = said(compared(change), "drift")
    assert words in text


def test_another_spelling_is_no_drift_and_a_lost_column_is_told():
    assert moved(compared(lambda t: {"device": t["device"].str.upper(), "age": t["age"].astype(str)})) == []
    shouted = liftgate.evaluate(customers(5000, 2).rename(columns=str.upper), reference=BEFORE, explain="*")
    assert list(shouted.drift) == ["SCORE", "AGE", "INCOME", "DEVICE"]
    result = liftgate.evaluate(
        customers(5000, 2).drop(columns="age"), reference=BEFORE, explain="*", max_drift=0.2
    )
    assert ('"age"' in said(result, "columns_gone")[0], result.verdict) == (True, "inconclusive")


def test_a_slight_shift_is_not_drift_on_any_number_of_rows():
    before, after = customers(100_000, 1), customers(100_000, 2).drop(columns="label")
    drift = liftgate.evaluate(after.assign(age=after["age"] + 3), reference=before, explain="age").drift[
        "age"
    ]
    assert (drift.low > 0.03, drift.moved) == (True, False)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_scores_and_the_flag_rate_are_watched_on_the_models_own_scale(sign):
    before, after = (table.assign(score=sign * table["score"]) for table in (BEFORE, customers(5000, 2)))
    after["score"] /= 2
    result = liftgate.evaluate(
        after, reference=before, explain="age", cutoff=sign * 0.45, lower_is_positive=sign < 0
    )
    rates = [(sign * table["score"] >= 0.45).mean() for table in (after, before)]
    assert moved(result) == ["score", "flag_rate"]
    assert (
        f"The model flags {rates[0]:.0%} of rows, down from {rates[1]:.0%}."
        in said(result, "output_drift")[0]
    )
    change = result.drift["score"].change
    inside = after["score"].between(change.where.low or -9, change.where.high or 9)
    assert change.after == pytest.approx(inside.mean(), abs=1e-3)


def test_weights_count():
    after = customers(5000, 2).assign(w=lambda t: np.where(t["device"] == "web", 4, 1))
    result = liftgate.evaluate(after, reference=BEFORE.assign(w=1), explain="*", weight="w")
    assert (moved(result), result.drift["device"].change.after) == (
        ["device"],
        pytest.approx(2 / 3, abs=0.02),
    )


def test_a_result_can_be_the_reference():
    approved = liftgate.Result.model_validate(liftgate.evaluate(BEFORE, explain="*").to_dict())
    after = customers(5000, 2).assign(age=lambda t: t["age"] + 12)
    by_result, by_table = (
        liftgate.evaluate(after, reference=one, explain="*").drift for one in (approved, BEFORE)
    )
    assert by_result == by_table
    plain = liftgate.evaluate(after, reference=liftgate.evaluate(BEFORE), explain="*")
    assert (list(plain.drift), len(said(plain, "drift_not_measured"))) == (["score"], 1)


@pytest.mark.parametrize(("years", "verdict"), [(0, "pass"), (11, "inconclusive"), (20, "fail")])
def test_a_ceiling_gates(years, verdict):
    result = compared(lambda t: {"age": t["age"] + years}, max_drift=0.19)
    assert (result.verdict, result.rules[-1].kind) == (verdict, "drift")
    assert "Drift" in render_files(result)["summary.md"]


def test_a_ceiling_with_no_reference_does_not_pass():
    assert liftgate.evaluate(BEFORE, max_drift=0.2).verdict == "inconclusive"


@pytest.mark.parametrize(("always_weak", "share"), [("web", 1), ("none", 0)])
def test_a_fall_is_split_between_the_mix_and_the_model(always_weak, share):
    before = customers(20_000, 1, broken=lambda t: t["device"] == always_weak)
    if share:
        pool = customers(40_000, 2, broken=lambda t: t["device"] == "web")
        after = pool[(pool["device"] == "web") | (pool.index % 4 == 0)]
    else:
        after = customers(20_000, 2, broken=lambda t: t.index % 4 == 0)
        after["age"] = np.maximum(after["age"], BEFORE["age"].repeat(4).to_numpy())
    mix = liftgate.evaluate(after, reference=before, explain="*").mix
    assert (mix.columns, mix.share) == (["device" if share else "age"], pytest.approx(share, abs=0.1))


def test_no_report_shows_a_value_that_few_rows_hold():
    def with_secrets(table, rows):
        return table.assign(
            device=table["device"].mask(table.index < rows, f"secret-{rows}"),
            income=table["income"].mask(table.index < rows, 987_654_321),
        )

    after = with_secrets(customers(5000, 2, broken=lambda t: t.index < 29), 29)
    after = after.assign(device=after["device"].replace("ios", "web"), income=after["income"] * 2)
    result = liftgate.evaluate(after, reference=with_secrets(BEFORE, 28), explain="*")
    texts = [
        *render_files(result).values(),
        compose(result, "a@example.test", []).get_body(("html",)).get_content(),
    ]
    assert moved(result) == ["income", "device"]
    assert not any(secret in text for text in texts for secret in ("secret", "987654", "987,654", "1975308"))


@given(
    st.lists(
        st.floats(allow_nan=False, allow_infinity=False, width=32) | st.integers(0, 5),
        min_size=1,
        max_size=300,
    ),
    st.sampled_from([np.float32, np.float64]),
)
def test_edges_rise_and_have_enough_rows_beyond_them(values, kind):
    ordered = np.sort(np.array(values, kind))
    under = ordered.searchsorted(round_edges(ordered, 10, 3).astype(kind))
    assert (np.diff(under) >= 3).all()
    edges = edges_for(ordered)
    assert (np.diff(edges) > 0).all()
    assert counts_on(edges, ordered, None).sum() == len(values)
    assert ((under >= 3) & (under <= len(values) - 3)).all()


def test_a_fall_is_all_mix_when_the_rows_that_were_easy_are_gone():
    def table(spread, seed):
        rng = np.random.default_rng(seed)
        risk = rng.normal(0, spread, 20_000)
        chance = special.expit(2 * risk - 1)
        return pd.DataFrame({"risk": risk, "score": chance, "label": rng.random(20_000) < chance})

    result = liftgate.evaluate(table(0.4, 1), reference=table(1, 0), explain="*")
    assert (result.mix.share, result.segments) == (pytest.approx(1, abs=0.1), [])
