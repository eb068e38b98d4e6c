"""Values against scikit-learn, and properties that every declared metric must have."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import ENGINE_HEALTH, LABELS, SCORES, from_counts, scored
from scipy.stats import ks_2samp
from simulate import true_metrics
from sklearn import metrics as sk
from sklearn.dummy import DummyClassifier

import liftgate
from liftgate.statistics.metrics import METRICS
from liftgate.statistics.metrics.of_counts import _share

each_metric = pytest.mark.parametrize("metric", METRICS.values(), ids=METRICS)
probabilities = st.one_of(st.sampled_from([0, 0.1, 0.3, 0.5, 0.7, 1]), st.floats(0, 1))
# The fixed rows fill every cell of the confusion matrix, so that scikit-learn defines every metric.
tables = st.lists(st.tuples(st.booleans(), probabilities), max_size=80).flatmap(
    lambda rows: st.permutations([*rows, (True, 0.7), (True, 0.3), (False, 0.5), (False, 0.1)])
)


@given(tables)
def test_every_metric_agrees_with_scikit_learn_with_ties_in_any_order(rows):
    labels, scores = map(np.array, zip(*rows, strict=True))
    found = liftgate.evaluate(labels, scores, cutoff=0.5).metrics
    expected = true_metrics(labels, scores, None, 0.5)
    assert {name: estimate.value for name, estimate in found.items()} == pytest.approx(expected, abs=1e-9)
    for name, estimate in found.items():
        low, high = METRICS[name].bounds
        assert low <= estimate.low <= estimate.value <= estimate.high <= high


@pytest.mark.simulation
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("decimals", [2, 9])
def test_areas_agree_with_scikit_learn_across_blocks_and_threads(dtype, decimals):
    labels, scores = scored(1_100_000, 0.2).values()
    order = np.random.default_rng(1).permutation(len(labels))
    labels, scores = labels[order], scores[order].round(decimals).astype(dtype)
    found = liftgate.evaluate(labels, scores).metrics
    # scikit-learn sums in the scores' own precision.
    scores = scores.astype(float)
    assert found["roc_auc"].value == pytest.approx(sk.roc_auc_score(labels, scores), abs=1e-9)
    assert found["pr_auc"].value == pytest.approx(sk.average_precision_score(labels, scores), abs=1e-9)
    assert found["brier"].value == pytest.approx(sk.brier_score_loss(labels, scores.astype(float)), abs=1e-9)


def test_row_order_changes_no_figure():
    labels, scores = scored(500).values()
    order = np.random.default_rng(2).permutation(500)
    first, second = (liftgate.evaluate(labels[o], scores.round(1)[o]) for o in (slice(None), order))
    assert (first.metrics, first.curves, first.rules) == (second.metrics, second.curves, second.rules)


@each_metric
def test_a_perfect_model_reaches_the_best_value(metric):
    result = liftgate.evaluate([1, 1, 1, 0, 0, 0], [1, 1, 1 - 1e-12, 1e-12, 0, 0])
    best = 2 if metric.name == "pr_auc_lift" else metric.bounds[metric.higher_is_better]
    estimate = result.metrics[metric.name]
    assert estimate.value == pytest.approx(best, abs=1e-9)
    assert estimate.low < estimate.high


@pytest.fixture(scope="module")
def resampled():
    """A result with a champion, and each difference in 40 resamples of its rows."""
    table = pd.DataFrame(scored(1500, skill=1.5))
    table["live"] = (table["y_score"] + np.random.default_rng(1).random(1500)) / 2
    draws = (table.groupby("y_true").sample(frac=1, replace=True, random_state=seed) for seed in range(40))
    results = [
        liftgate.evaluate(rows, champion_score="live", cutoff=0.5, independent=True)
        for rows in (table, *draws)
    ]
    return [result.champion.difference for result in results]


@each_metric
def test_the_error_of_a_difference_is_the_bootstraps(metric, resampled):
    first, *others = (differences[metric.name] for differences in resampled)
    assert first.se == pytest.approx(np.std([one.value for one in others]), rel=0.35)


@pytest.mark.parametrize(
    "design", [{"weight": np.tile([1, 1.01], 200)}, {"cluster": np.arange(400)}], ids=["weights", "clusters"]
)
def test_a_slight_design_leaves_every_interval_about_as_wide(design, monkeypatch):
    """With a share that is better when low, of which there may be none built in."""
    falling = _share(
        lambda c: (c.fp, c.negatives), name="falling", label="", meaning="", higher_is_better=False
    )
    monkeypatch.setitem(METRICS, "falling", falling)
    plain, designed = (liftgate.evaluate(**scored(400), **how).metrics for how in ({}, design))
    for name, estimate in plain.items():
        assert 0.8 < (designed[name].high - designed[name].low) / (estimate.high - estimate.low) < 1.5, name


@each_metric
def test_the_no_skill_value_is_what_an_uninformed_score_gets(metric):
    labels = np.tile([1, 0, 0, 0], 3)
    scores = np.repeat([0.25 - 1e-9, 0.25, 0.25 + 1e-9], 4)
    estimate = liftgate.evaluate(labels, scores, cutoff=0.25).metrics[metric.name]
    assert estimate.no_skill == (pytest.approx(estimate.value, abs=1e-6) if metric.no_skill else None)


@pytest.mark.simulation
@pytest.mark.parametrize("prevalence", [0.1, 0.63])
@pytest.mark.parametrize(
    ("name", "strategy"),
    [("most_frequent",) * 2, ("stratified",) * 2, ("uniform",) * 2, ("always_positive", "constant")],
)
@pytest.mark.filterwarnings("ignore")
def test_baselines_are_what_scikit_learns_dummies_score(name, strategy, prevalence):
    rows = scored(200_000, prevalence)
    labels, features = rows["y_true"].astype(bool), np.zeros((200_000, 1))
    dummy = DummyClassifier(strategy=strategy, constant=True, random_state=0).fit(features, labels)
    chances = dummy.predict_proba(features)[:, 1]
    expected = true_metrics(labels, dummy.predict(features).astype(float), None, 0.5)
    expected |= {"brier": sk.brier_score_loss(labels, chances), "log_loss": sk.log_loss(labels, chances)}

    result = liftgate.evaluate(**rows)
    defined = {metric: value for metric, value in result.baselines[name].items() if value is not None}
    assert defined == pytest.approx({metric: expected[metric] for metric in defined}, rel=0.04, abs=0.006)
    assert (
        (len(defined) < len(METRICS))
        == (name in result.baseline_reasons)
        == (chances.std() == 0 != chances[0] - 0.5)
    )


def test_ks_is_scipys_one_sided_statistic_so_a_backward_model_gets_none():
    labels, scores = scored(3000, skill=1).values()
    expected = ks_2samp(
        scores[labels == 0], scores[labels == 1], alternative="greater", method="asymp"
    ).statistic
    rules = [{"metric": "ks", "min": 0.3}]
    forward, backward = (liftgate.evaluate(labels, sign * scores, rules=rules) for sign in (1, -1))
    assert forward.metrics["ks"].value == pytest.approx(expected, abs=1e-12)
    assert backward.metrics["ks"].value < 0.01
    assert (forward.rules[2].status, backward.rules[2].status) == ("pass", "fail")


def test_engine_health():
    result = liftgate.evaluate(**from_counts(*ENGINE_HEALTH)).to_dict()
    lr_plus = result["metrics"]["lr_plus"]
    assert [round(lr_plus[end], 3) for end in ("value", "low", "high")] == [1.228, 1.193, 1.266]
    assert round(result["metrics"]["accuracy"]["value"], 3) == 0.658
    assert round(result["baselines"]["most_frequent"]["accuracy"], 3) == 0.630
    assert (result["verdict"], result["curve"], result["rows"], result["positives"]) == (
        "fail",
        None,
        5861,
        3695,
    )
    assert result["summary"] == (
        "A flag raises the chance of a positive from 63% to 68%. "
        "Always guessing positive is right 63% of the time; this model, 66%."
    )


@pytest.mark.parametrize(
    ("labels", "scores", "roc_auc", "pr_auc"),
    [
        (LABELS, SCORES, 5 / 6, 5 / 6),
        ([1] + [0] * 9, [0.3] * 10, 0.5, 0.1),
        ([1, 0, 1, 0, 0], [0.7, 0.7, 0.4, 0.4, 0.1], 2 / 3, 0.5),
        ([0, 0, 1, 1], [40, 41, 42, 43], 1, 1),
        ([0, 1, 0, 1], [-1e308, 1e308, -0.0, 0.0], 7 / 8, 5 / 6),
    ],
)
def test_worked_examples(labels, scores, roc_auc, pr_auc):
    found = liftgate.evaluate(labels, scores).metrics
    assert (found["roc_auc"].value, found["pr_auc"].value) == pytest.approx((roc_auc, pr_auc))


@pytest.mark.parametrize("scores", [[40, 41, 42, 43], [0, 0, 1, 1], [-0.1, 0.2, 0.3, 0.4]])
def test_only_probabilities_get_losses(scores):
    assert not {"brier", "log_loss"} & liftgate.evaluate([0, 0, 1, 1], scores).metrics.keys()


def test_infinity_and_undefined_values_are_strict_json():
    result = liftgate.evaluate(**from_counts(3, 1, 0, 2))
    assert result.metrics["lr_plus"].value == math.inf
    assert result.to_dict()["metrics"]["lr_plus"]["value"] == "inf"
    undefined = liftgate.evaluate(**from_counts(0, 3, 0, 3)).to_dict()["metrics"]["lr_plus"]
    assert (undefined["value"], undefined["reason"]) == (None, "nothing was flagged")


@pytest.mark.parametrize(("prevalence", "curve"), [(0.01, "pr"), (0.2, "roc"), (0.63, "roc"), (0.9, "pr")])
def test_the_class_balance_chooses_the_curve(prevalence, curve):
    rows = scored(5000, prevalence)
    result = liftgate.evaluate(**rows)
    assert result.curve == curve
    assert ("pr_negatives" in result.curves) == (prevalence == 0.9)
    assert liftgate.evaluate(**rows, pr_below=0.001).curve == "roc"


def test_the_thinned_curves_enclose_their_areas():
    labels, scores = scored(100_000, 0.9, skill=1.2).values()
    curves = liftgate.evaluate(labels, scores).curves
    assert curves["pr_negatives"].area == pytest.approx(sk.average_precision_score(1 - labels, -scores))
    for curve in curves.values():
        assert len(curve.x) < 800
        assert np.trapezoid(curve.y, curve.x) == pytest.approx(curve.area, abs=0.003)
