"""Rows that await their labels, in one table and from run to run."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import stored, write
from scipy import special
from sklearn.metrics import precision_score, recall_score, roc_auc_score
from test_segments import customers, said

import liftgate
from liftgate.reporting.message import compose, subject
from liftgate.reporting.render import render_files

pytestmark = pytest.mark.integration

REFERENCE = customers(20_000, 1)


def harder(rows=20_000, seed=2):
    """Rows whose scores say less, and still mean what they say."""
    table = customers(rows, seed)
    scores = special.expit(special.logit(table["score"]) / 2)
    return table.assign(score=scores, label=(np.random.default_rng(seed + 99).random(rows) < scores) * 1)


@pytest.mark.parametrize("make", [lambda: customers(20_000, 2), harder])
def test_the_estimate_is_near_what_the_labels_show(make):
    table = make()
    result = liftgate.evaluate(table.drop(columns="label"), reference=REFERENCE, cutoff=0.5)
    flags = table["score"] >= 0.5
    for name, actual in {
        "roc_auc": roc_auc_score(table["label"], table["score"]),
        "recall": recall_score(table["label"], flags),
        "precision": precision_score(table["label"], flags),
    }.items():
        assert result.estimated[name].value == pytest.approx(actual, abs=0.015)
    assert bool(said(result, "estimated_drop")) == (make is harder)


@pytest.mark.parametrize(
    "judge",
    [
        lambda t: liftgate.evaluate(t.drop(columns="label"), reference=REFERENCE, explain="*"),
        lambda t: liftgate.evaluate(t.assign(label=None), reference=REFERENCE, min_lr=0, evidence="estimate"),
        lambda t: liftgate.evaluate(
            t.assign(label=np.nan), reference=REFERENCE, allow_unlabelled=True, max_drift=0.5
        ),
        lambda t: liftgate.evaluate(None, t["score"], reference=liftgate.evaluate(REFERENCE)),
        lambda t: liftgate.evaluate(
            t.drop(columns="label"), reference=REFERENCE.rename(columns={"label": "y"}), label="y"
        ),
    ],
)
def test_an_estimate_never_passes_and_every_report_says_what_it_is(judge):
    result = judge(customers(2000, 2))
    assert (result.verdict, bool(result), result.metrics, result.rows) == ("inconclusive", False, {}, 2000)
    assert liftgate.Result.model_validate(result.to_dict()).estimated == result.estimated
    mail = compose(result, "a@example.test", [])
    bodies = [mail.get_body((kind,)).get_content() for kind in ("plain", "html")]
    for text in (*render_files(result).values(), *bodies, str(result), result._repr_html_()):
        assert "Estimated, not measured" in text
        assert "It assumes that a score means what it did" in text


def test_a_stored_pass_needs_figures_even_if_it_says_that_it_awaits_labels():
    result = liftgate.evaluate(customers(200).drop(columns="label"), reference=REFERENCE)
    with pytest.raises(ValueError, match="not the figures"):
        liftgate.Result.model_validate(result.to_dict() | {"verdict": "pass"})
    with pytest.raises(liftgate.InputError, match="had no labels"):
        liftgate.evaluate(customers(200), reference=result)


@pytest.mark.parametrize("options", [{}, {"allow_unlabelled": True}])
def test_with_no_reference_no_labels_is_still_an_error(options):
    for table in (customers(200).drop(columns="label"), customers(200).assign(label=None)):
        with pytest.raises(liftgate.InputError):
            liftgate.evaluate(table, **options)


def test_many_classes_without_labels_are_watched_by_what_is_predicted():
    labels = np.arange(3000) % 3
    approved = pd.DataFrame({"label": labels, "prediction": labels, "age": labels * 0 + 1})
    later = {"prediction": np.minimum(np.arange(3000) % 9, 2), "age": approved["age"]}
    result = liftgate.evaluate(later, reference=approved, explain="*")
    assert (result.verdict, result.estimated, result.drift["flag_rate"].moved) == ("inconclusive", {}, True)


def test_labels_show_when_the_estimate_was_too_hopeful():
    result = liftgate.evaluate(
        customers(5000, 2, broken=lambda t: t.index % 2 == 0), reference=REFERENCE, allow_unlabelled=True
    )
    [period] = result.estimated_periods
    assert period.actual == pytest.approx(result.metrics["roc_auc"].value)
    assert (period.estimated.value > 0.9, len(said(result, "estimates_too_high")), result.estimated) == (
        True,
        1,
        {},
    )


def days(count=12):
    """The last two have older customers and harder rows."""
    tables = [customers(1500, day) for day in range(count - 2)]
    tables += [harder(1500, day).assign(age=lambda t: t["age"] + 15) for day in (50, 51)]
    return [table.assign(at=f"2026-03-{day:02}") for day, table in enumerate(tables, 1)]


OPTIONS = {
    "time": "at",
    "every": "day",
    "allow_unlabelled": True,
    "explain": "*",
    "reference": "2026-03-01..2026-03-07",
}


def test_the_latest_periods_of_a_file_may_await_their_labels():
    table = pd.concat(days(), ignore_index=True)
    result = liftgate.evaluate(
        table.assign(label=table["label"].where(table["at"] < "2026-03-11")), **OPTIONS
    )
    assert (result.verdict, result.rows, result.drift["age"].moved) == ("pass", 15_000, True)
    assert [one.actual is None for one in result.estimated_periods] == [False] * 3 + [True] * 2
    assert len(said(result, "estimated_drop")) == len(said(result, "estimates_checked")) == 1


def test_a_day_is_watched_before_its_labels_and_checked_after(cli, one_prefect, smtp):
    mailbox, tables = smtp(), days()
    write(
        'time = "at"\nevery = "day"\nallow_unlabelled = true\nexplain = "*"\nreference = "2026-03-01..2026-03-07"\n'
        'name = "Churn"\nemail = "ann@example.test"\n',
        "liftgate.toml",
    )
    pd.concat(tables[:10]).to_csv("first.csv", index=False)
    tables[10].drop(columns="label").to_csv("scored.csv", index=False)
    tables[10].to_csv("labelled.csv", index=False)
    assert cli("run", "first.csv").code == 0
    assert cli("run", "scored.csv").code == 3
    early = stored()
    assert (early["drift"]["age"]["moved"], early["drift"]["device"]["moved"]) == (True, False)
    assert "Estimated, not measured" in mailbox.messages[-1].get_body(("plain",)).get_content()
    cli("run", "labelled.csv")
    checked = stored()["estimated_periods"][-1]
    assert checked["estimated"]["value"] == pytest.approx(early["estimated"]["roc_auc"]["value"])
    assert checked["actual"] == pytest.approx(roc_auc_score(tables[10]["label"], tables[10]["score"]))
    assert (cli("history").code, cli("run", "scored.csv").out[:5]) == (0, "ALARM")

    ledger = next(Path("liftgate-out/monitor").iterdir()).read_bytes()
    assert b"android" in ledger
    assert not any(
        str(value).encode() in ledger for value in tables[0]["income"].dropna() if value * 10 % 1 > 0.01
    )


def test_estimates_are_checked_while_the_reference_is_still_growing():
    table = pd.concat(days(6), ignore_index=True)
    table["label"] = table["label"].where(table["at"] < "2026-03-05")
    result = liftgate.evaluate(table, time="at", every="day", allow_unlabelled=True)
    assert [(one.period[-2:], one.actual is None) for one in result.estimated_periods] == [
        ("04", False),
        ("05", True),
        ("06", True),
    ]


def test_labels_that_follow_an_estimate_from_approved_predictions_are_set_beside_it(cli, one_prefect):
    REFERENCE.to_csv("approved.csv", index=False)
    table, line = harder(3000), ["run", "today.csv", "--reference", "approved.csv"]
    table.to_csv("today.csv", index=False)
    assert cli(*line).result["estimated_periods"] == []
    table.drop(columns="label").to_csv("today.csv", index=False)
    estimate = cli(*line).result["estimated"]["roc_auc"]["value"]
    table.to_csv("today.csv", index=False)
    assert [one["estimated"]["value"] for one in cli(*line).result["estimated_periods"]] == [estimate]
    assert "With labels" in Path("liftgate-out/card.html").read_text("utf-8")


@pytest.mark.parametrize("labels", [None, "", "id,label\n", "id,label\n999999,1\n999998,0\n"])
def test_a_file_of_labels_may_be_absent_empty_or_of_other_rows(cli, labels):
    REFERENCE.to_csv("approved.csv", index=False)
    customers(2000, 2).drop(columns="label").to_csv("today.csv", index_label="id")
    if labels is not None:
        write(labels, "labels.csv")
    line = ["check", "today.csv", "--labels", "labels.csv", "--id", "id", "--allow-extra-labels"]
    outcome = cli(*line, "--allow-unlabelled", "--reference", "approved.csv")
    assert (outcome.code, list(outcome.result["estimated"])) == (3, ["roc_auc"])
    assert cli(*line, "--allow-unlabelled").code == 2


def test_the_latest_days_of_a_window_may_have_no_file_of_labels(cli):
    for day, table in enumerate(days(4), 1):
        table.index += 10_000 * day
        table.drop(columns="label").to_csv(f"scored-2026-03-0{day}.csv", index_label="id")
        if day < 3:
            table["label"].to_csv(f"labels-2026-03-0{day}.csv", index_label="id")
    line = [
        "check",
        "scored-{day}.csv",
        "--labels",
        "labels-{day}.csv",
        "--id",
        "id",
        "--window",
        "4d",
        "--date",
        "2026-03-05",
    ]
    assert cli(*line).code == 2
    assert cli(*line, "--allow-unlabelled").result["coverage"] == 0.5


def test_a_day_on_which_a_class_is_never_predicted_still_has_many_classes():
    labels = np.array(["cat", "dog", "eel"])[np.arange(3000) % 3]
    result = liftgate.evaluate(
        {"prediction": labels[labels != "eel"]}, reference={"label": labels, "prediction": labels}
    )
    assert result.drift["flag_rate"].distance == pytest.approx(1 / 3)


def test_a_champion_that_has_more_labels_is_no_fault():
    table = customers(3000).assign(id=lambda t: t.index)
    ours = table.assign(label=table["label"].where(table.index < 500))
    result = liftgate.evaluate(ours, champion=table, id="id", allow_unlabelled=True)
    assert (result.rows, result.champion.flipped) == (500, 0)


def test_the_subject_says_that_labels_are_awaited_and_what_has_drifted():
    table = customers(2000, 2).drop(columns="label").assign(age=None)
    result = liftgate.evaluate(table, reference=REFERENCE, explain="*", name="Churn")
    assert subject(result) == 'INCONCLUSIVE: Churn (no labels yet, drift in "age")'
