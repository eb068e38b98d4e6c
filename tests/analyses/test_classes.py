"""Many classes, each against the rest."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import judge, judge_for_drop, write, write_csv
from scipy.special import softmax
from sklearn import metrics as sk
from sklearn.dummy import DummyClassifier

import liftgate
from liftgate import InputError
from liftgate.history.trend import with_history
from liftgate.reporting.message import compose
from liftgate.reporting.render import render_files

NAMES = np.array(["high", "low", "mid"])


def table(rows=3000, skill=(2, 2, 2), seed=0, prefix=""):
    rng = np.random.default_rng(seed)
    truth = np.r_[0:3, rng.choice(3, rows - 3, p=[0.2, 0.5, 0.3])]
    chances = softmax(rng.normal(size=(rows, 3)) + np.diag(skill)[truth], axis=1)
    return pd.DataFrame({"label": NAMES[truth]} | {f"{prefix}{NAMES[i]}": chances[:, i] for i in (2, 0, 1)})


@given(st.integers(0, 1000), st.integers(30, 200), st.booleans())
def test_values_agree_with_scikit_learn(seed, rows, weighted):
    frame = table(rows, seed=seed).round(1)
    frame["prediction"] = np.r_[NAMES, frame[NAMES].idxmax(axis=1)[3:]]
    weights = np.random.default_rng(seed).lognormal(size=rows) if weighted else np.ones(rows)
    result = liftgate.evaluate(frame.assign(w=weights), weight="w")
    pair, marks, by = (
        (frame.label, frame.prediction),
        (pd.get_dummies(frame.label), frame[NAMES]),
        {"sample_weight": weights},
    )
    expected = {
        "accuracy": sk.accuracy_score(*pair, **by),
        "balanced_accuracy": sk.balanced_accuracy_score(*pair, **by),
        "precision": sk.precision_score(*pair, average="macro", **by),
        "recall": sk.recall_score(*pair, average="macro", **by),
        "f1": sk.f1_score(*pair, average="macro", **by),
        "roc_auc": sk.roc_auc_score(*marks, **by),
        "pr_auc": sk.average_precision_score(*marks, **by),
    }
    assert {name: result.metrics[name].value for name in expected} == pytest.approx(expected, abs=1e-9)
    each = [result.classes[name].metrics["pr_auc"].value for name in NAMES]
    assert each == pytest.approx(sk.average_precision_score(*marks, average=None, **by), abs=1e-9)
    matrix = [[result.matrix[truth].get(guess, 0) for guess in NAMES] for truth in NAMES]
    assert matrix == pytest.approx(sk.confusion_matrix(*pair, **by) * rows / weights.sum())


@pytest.mark.parametrize(
    ("prefix", "options"), [("", {}), ("proba_", {}), (".pred_", {}), ("net ", {"score": "net *"})]
)
def test_score_columns_are_matched_by_name_in_any_order(prefix, options):
    result = judge(write_csv(table(prefix=prefix)), **options)
    expected = sk.roc_auc_score(table().label, table()[NAMES], multi_class="ovr")
    assert (result.verdict, result.decisions.source) == ("pass", "highest")
    assert result.metrics["roc_auc"].value == pytest.approx(expected)


def test_python_takes_named_columns_or_a_matrix_with_its_classes():
    frame = table()
    expected = liftgate.evaluate(frame).metrics
    assert liftgate.evaluate(frame.label, frame.drop(columns="label")).metrics == expected
    assert (
        liftgate.evaluate(frame.label, frame[NAMES[::-1]].to_numpy(), classes=NAMES[::-1]).metrics == expected
    )
    with pytest.raises(InputError, match="classes="):
        liftgate.evaluate(frame.label, frame[NAMES].to_numpy())


def test_standard_input_and_init_take_many_classes(cli):
    assert cli("check", "-", stdin=table().to_csv(index=False).encode()).code == 0
    assert cli("init", write_csv(table())).code == cli("check").code == 0


def test_rounded_rows_are_fine_and_one_class_can_be_picked():
    source = write("label,low,mid,high\nlow,.33,.33,.33\nmid,.2,.7,.1\nhigh,.1,.2,.7\nlow,.6,.3,.1\n")
    assert judge(source).classes["mid"].metrics["roc_auc"].value == 1
    assert judge(source, positive="mid").confusion.model_dump() == {"tp": 1, "fn": 0, "fp": 0, "tn": 3}


def test_every_class_must_meet_the_default_rules():
    frame = table(skill=(0, 4, 4))
    frame["high"] = np.random.default_rng(1).random(3000)
    result = liftgate.evaluate(frame)
    assert (result.verdict, {rule.of_class for rule in result.rules if rule.status == "fail"}) == (
        "fail",
        {"high"},
    )
    assert 'weakest call is "high"' in result.summary


def test_a_class_with_no_rows_is_undefined_and_so_is_the_average():
    frame = table(prefix="proba_")
    result = liftgate.evaluate(frame[frame.label != "mid"])
    assert (result.verdict, result.classes["mid"].positives) == ("inconclusive", 0)
    assert result.metrics["roc_auc"].reason.startswith('for the class "mid", there is only one class')


def test_rules_reach_the_average_one_class_or_each_in_each_slice():
    rules = [
        {"metric": "recall", "min": 0.5} | scope
        for scope in ({}, {"class": "LOW"}, {"class": "*", "slice": "half"})
    ]
    result = liftgate.evaluate(table().assign(half=np.arange(3000) % 2), rules=rules)
    places = [(rule.of_class, rule.of_slice) for rule in result.rules[6:]]
    assert places == [
        (None, None),
        ("low", None),
        *((name, f"half = {half}") for half in (0, 1) for name in NAMES),
    ]
    assert result.verdict == "pass"


@pytest.mark.simulation
@pytest.mark.parametrize("strategy", ["most_frequent", "stratified", "uniform"])
@pytest.mark.filterwarnings("ignore")
def test_dummies_are_scikit_learns(strategy):
    frame = table(100_000)
    guesses = DummyClassifier(strategy=strategy, random_state=0).fit(frame, frame.label).predict(frame)
    found = liftgate.evaluate(frame).baselines[strategy]
    expected = sk.accuracy_score(frame.label, guesses), sk.f1_score(frame.label, guesses, average="macro")
    assert (found["accuracy"], found["f1"]) == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda f: f.drop(columns="mid"), {}, 'no score column for the class "mid"'),
        (lambda f: f.join(f[NAMES].add_prefix("p_")), {}, "could each be the classes' scores"),
        (lambda f: f.assign(prediction=np.arange(3000) % 3), {}, "not among the labels"),
        (lambda f: f.assign(score=f.low), {}, "One score cannot serve them all"),
        (lambda f: f, {"rules": [{"metric": "mcc", "min": 0}]}, "Give its rule a class"),
        (lambda f: f, {"cutoff": 0}, "cutoff= applies to one class"),
        (
            lambda f: f.assign(old=f.label),
            {"champion_prediction": "old"},
            "a champion or a candidate applies",
        ),
    ],
)
def test_what_does_not_fit_many_classes_is_refused_by_name(change, options, message):
    with pytest.raises(InputError, match=message):
        liftgate.evaluate(change(table()), **options)


@pytest.mark.integration
def test_every_report_takes_hundreds_of_classes_and_their_history():
    labels = np.arange(30_000) % 300
    first, second = (liftgate.evaluate(labels, y_pred=np.where(labels % step, labels, 0)) for step in (7, 9))
    result = with_history(second, [first], 1)
    assert result.history.unchanged_since is None
    assert with_history(second, [second], 1).history.unchanged_since
    card = render_files(result)["card.html"]
    assert (len(card.encode()) < 80_000, "Most often confused" in card, "Run by run" in card) == (
        True,
        True,
        True,
    )
    assert "300 classes" in compose(result, "a@example.test", []).get_body(("html",)).get_content()


def test_a_rule_for_each_class_uses_the_dummies_of_all_the_classes():
    rules = [{"metric": "recall", "class": "*", "over": dummy} for dummy in ("uniform", "most_frequent")]
    assert [rule.threshold for rule in liftgate.evaluate(table(), rules=rules).rules[6:]] == pytest.approx(
        [1 / 3] * 3 + [0, 1, 0]
    )


def test_a_drop_in_one_class_is_not_hidden_by_another():
    labels = np.arange(3000) % 3
    swapped = np.array([0, 2, 1])[labels]
    good, worse = (
        {"label": labels, "prediction": np.where(np.arange(3000) % n, labels, swapped)} for n in (50, 5)
    )
    result = judge_for_drop(liftgate.evaluate(good), 0.2, worse)
    assert (
        liftgate.evaluate(worse).verdict,
        {rule.of_class for rule in result.rules if rule.status == "fail"},
    ) == (
        "pass",
        {"1", "2"},
    )
