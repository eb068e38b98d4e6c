"""Each tool's export gives the right figures, unaided or by the one command that the error offers."""

import numpy as np
import pandas as pd
import pytest
from exports import (
    CONFIDENCE,
    FORECAST,
    KINDS,
    LIKELIEST,
    LOGITS,
    NAMES,
    OTHER,
    PAIRS,
    ROWS,
    SAVED,
    SCORE,
    TRUTH,
    WEATHER,
    assert_three_classes,
    assert_two_classes,
    by_class,
    figure,
    records,
    save,
    words,
)
from samples import follow, write

import liftgate
from liftgate.dataset.roles.conventions import CONVENTIONS

pytestmark = pytest.mark.integration

YES, SAID = words(TRUTH), words(SAVED)
WEKA_TRUTH = words(TRUTH, "2:no", "1:yes")
UNAIDED = {
    "tidymodels": {".pred_class": SAID, ".pred_No": OTHER, ".pred_Yes": SCORE, "truth": YES},
    "caret": {"pred": SAID, "obs": YES, "No": OTHER, "Yes": SCORE, "rowIndex": range(6), "mtry": [2] * 6},
    "mlr, mlr3": {"row_ids": range(6), "truth": YES, "response": SAID, "prob.Yes": SCORE, "prob.No": OTHER},
    "H2O": {"predict": SAVED, "p0": OTHER, "p1": SCORE, "label": TRUTH},
    "H2O with words": {"predict": SAID, "No": OTHER, "Yes": SCORE, "y_true": YES},
    "Spark ML": {
        "label": TRUTH * 1.0,
        "rawPrediction": PAIRS * 20,
        "probability": PAIRS,
        "prediction": SAVED * 1.0,
    },
    "BigQuery ML": {
        "predicted_churn": SAVED,
        "predicted_churn_probs": records("label", "prob", [0, 1], PAIRS),
        "churn": TRUTH,
    },
    "SageMaker": {
        "label": TRUTH,
        "predicted_label": SAVED,
        "probability": CONFIDENCE,
        "probabilities": PAIRS,
    },
    "PyCaret 3": {
        "target": TRUTH,
        "prediction_label": SAVED,
        **by_class("prediction_score_*", [0, 1], PAIRS),
    },
    "PMML": {"churn": YES, "Predicted_churn": SAID, "Probability_No": OTHER, "Probability_Yes": SCORE},
    "ML.NET's command": {"Label": TRUTH, "Score": -SCORE, "Probability": SCORE, "Assigned": SAVED},
    "OpenML": {
        "fold": [0] * 6,
        **by_class("confidence.*", ["no", "yes"], PAIRS),
        "prediction": SAID,
        "correct": YES,
    },
    "ML.NET": {"Label": TRUTH, "PredictedLabel": SAVED, "Score": -SCORE, "Probability": SCORE},
    "KNIME": {"churn": YES, "P (churn=No)": OTHER, "P (churn=Yes)": SCORE, "Prediction (churn)": SAID},
    "RapidMiner": {
        "churn": YES,
        "confidence(No)": OTHER,
        "confidence(Yes)": SCORE,
        "prediction(churn)": SAID,
    },
    "Azure ML": {"label": TRUTH, "Scored Labels": SAVED, "Scored Probabilities": SCORE},
    "DataRobot": {"churn": TRUTH, "churn_PREDICTION": SAVED, **by_class("churn_*_PREDICTION", [0, 1], PAIRS)},
}
ASKED = {
    "tidymodels with its own target": {
        ".pred_class": SAID,
        ".pred_No": OTHER,
        ".pred_Yes": SCORE,
        "churn": YES,
    },
    "caret with X0 and X1": {
        "pred": words(SAVED, "X0", "X1"),
        "obs": words(TRUTH, "X0", "X1"),
        "X0": OTHER,
        "X1": SCORE,
    },
    "H2O with -1 and 1": {"predict": 2 * SAVED - 1, "p-1": OTHER, "p1": SCORE, "label": 2 * TRUTH - 1},
    "H2O with 1 and 2": {"predict": SAVED + 1, "p1": OTHER, "p2": SCORE, "label": TRUTH + 1},
    "Spark ML with the labels as words": {
        "label": YES,
        "probability": PAIRS[:, ::-1],
        "prediction": 1.0 - SAVED,
    },
    "Hugging Face pipelines": {
        "y_true": TRUTH,
        "label": words(LIKELIEST, "LABEL_0", "LABEL_1"),
        "score": CONFIDENCE,
    },
    "Hugging Face sentiment": {
        "gold": TRUTH,
        "label": words(LIKELIEST, "NEGATIVE", "POSITIVE"),
        "score": CONFIDENCE,
    },
    "Hugging Face, top 1 as a list": {
        "y_true": TRUTH,
        "output": [
            [{"label": f"LABEL_{code}", "score": score}]
            for code, score in zip(LIKELIEST, CONFIDENCE, strict=True)
        ],
    },
    "AutoGluon": {"churn": YES, "No": OTHER, "Yes": SCORE},
    "AutoGluon with 0 and 1": {"class": TRUTH, "0": OTHER, "1": SCORE},
    "PyCaret 3 by default": {"churn": TRUTH, "prediction_label": LIKELIEST, "prediction_score": CONFIDENCE},
    "PyCaret 3 with a threshold": {
        "target": TRUTH,
        "prediction_label": SAVED,
        "prediction_score": np.where(SAVED, SCORE, OTHER),
    },
    "PyCaret 2": {"churn": TRUTH, "Label": LIKELIEST, "Score": CONFIDENCE},
    "PyCaret 2 with raw scores": {"churn": TRUTH, "Label": LIKELIEST, "Score_0": OTHER, "Score_1": SCORE},
    "JPMML": {"observed": TRUTH, "target": LIKELIEST, "probability(0)": OTHER, "probability(1)": SCORE},
    "Weka": {
        "inst#": range(1, 7),
        "actual": WEKA_TRUTH,
        "predicted": words(LIKELIEST, "2:no", "1:yes"),
        "error": words(TRUTH != LIKELIEST, "", "+"),
        "prediction": CONFIDENCE,
    },
    "BlazingText": {
        "truth": words(TRUTH, "ham", "spam"),
        "prob": CONFIDENCE[:, None],
        "label": words(LIKELIEST, "__label__ham", "__label__spam")[:, None],
    },
    "scores in order of size": {
        "label": TRUTH,
        "pred": LIKELIEST,
        "prob_0": CONFIDENCE,
        "prob_1": 1 - CONFIDENCE,
    },
    "scores in order of size, as words": {
        "label": TRUTH,
        "pred": LIKELIEST,
        "p_ok": CONFIDENCE,
        "p_bad": 1 - CONFIDENCE,
    },
    "SPSS Modeler": {
        "churn": YES,
        "$R-churn": words(LIKELIEST),
        "$RC-churn": CONFIDENCE,
        "$RRP-churn": SCORE,
    },
    "words run together": {"predictedvalues": SAVED, "actualvalues": TRUTH, "predprob": SCORE},
    "a score by another name": {"y_true": TRUTH, "y_pred": SAVED, "model_proba": SCORE},
    "a score by no telling name": {
        "y_true": TRUTH,
        "y_pred": SAVED,
        "xgb": SCORE,
        "age": [30, 41, 52, 63, 24, 35],
    },
    "probabilities as predictions": {"y_true": TRUTH, "y_pred": SCORE},
    "the other class's score": {"y_true": TRUTH, "prob_0": OTHER},
    "grades": {"label": TRUTH, "score": ["high", "high", "low", "medium", "low", "very low"]},
}
MANY = {
    "tidymodels": {".pred_class": FORECAST, **by_class(".pred_*"), "truth": WEATHER},
    "Hugging Face, every class": {"label": WEATHER, "output": records()},
    "Hugging Face, every class as a code": {
        "label": KINDS,
        "preds": records(names=["LABEL_0", "LABEL_1", "LABEL_2"]),
    },
    "Hugging Face zero-shot": {
        "truth": WEATHER,
        "labels": [[one["label"] for one in row] for row in records()],
        "scores": [[one["score"] for one in row] for row in records()],
    },
    "Hugging Face Trainer": {"label_ids": KINDS, "predictions": np.log(ROWS) + np.arange(6)[:, None]},
    "BigQuery ML": {
        "predicted_sky": FORECAST,
        "predicted_sky_probs": records("label", "prob"),
        "sky": WEATHER,
    },
    "Vertex AI": {"sky": WEATHER, **by_class("sky_*_scores")},
    "Vertex AI in BigQuery": {
        "sky": WEATHER,
        "predicted_sky": [{"classes": list(NAMES), "scores": list(row)} for row in ROWS],
    },
    "Vertex AI, images": {
        "instance": [{"label": name} for name in WEATHER],
        "prediction": [
            {
                "ids": ["1", "2", "3"],
                "displayNames": [one["label"] for one in row],
                "confidences": [one["score"] for one in row],
            }
            for row in records()
        ],
    },
    "SageMaker": {"label": KINDS, "score": ROWS, "predicted_label": ROWS.argmax(axis=1)},
    "SageMaker Autopilot": {
        "y_true": WEATHER,
        "predicted_label": FORECAST,
        "probability": ROWS.max(axis=1),
        "probabilities": ROWS,
        "labels": [list(NAMES)] * 6,
    },
    "ML.NET": {"Label": WEATHER, "PredictedLabel": FORECAST, **by_class("*")},
    "KNIME": {"sky": WEATHER, **by_class("P (sky=*)"), "Prediction (sky)": FORECAST},
    "prob_class_0": {"y_true": KINDS, "y_pred": ROWS.argmax(axis=1), **by_class("prob_class_*", range(3))},
    "an unusual pattern": {"y_true": KINDS, "y_pred": ROWS.argmax(axis=1), **by_class("net * out", range(3))},
    "labels as codes": {"label": KINDS, **by_class("prob_*")},
    "labels as codes, columns out of order": {"label": KINDS, **dict(sorted(by_class("prob_*").items()))},
    "labels as codes, bare names": {"label": KINDS, **by_class("*")},
    "scores as codes": {"label": WEATHER, "probability": ROWS, "prediction": ROWS.argmax(axis=1)},
    "labels from 1": {"label": KINDS + 1, "probability": ROWS},
    "a record of the classes": {
        "label": WEATHER,
        "probs": [dict(zip(NAMES, row, strict=True)) for row in ROWS],
    },
}


def test_every_convention_has_an_example():
    examples = [*UNAIDED, *ASKED, *MANY]
    assert [one.tool for one in CONVENTIONS if not any(name.startswith(one.tool) for name in examples)] == []


@pytest.mark.parametrize("tool", UNAIDED)
def test_an_export_is_read_with_no_options_and_its_own_predictions(cli, tool):
    outcome = follow(cli, save(UNAIDED[tool]))
    assert_two_classes(outcome)
    assert (outcome.offered, figure(outcome, "lr_plus")) == ([], pytest.approx(3))


@pytest.mark.parametrize("tool", ASKED)
def test_the_first_command_offered_gives_the_right_figure(cli, tool):
    assert_two_classes(follow(cli, save(ASKED[tool])), 5 / 6 if tool == "grades" else 8 / 9)


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize("tool", MANY)
def test_many_classes_are_matched_by_name(cli, tool, ending):
    assert_three_classes(follow(cli, save(MANY[tool], ending)))


@pytest.mark.parametrize("tool", [*ASKED, *MANY])
def test_python_offers_the_same_reading_as_keywords(tool):
    table = pd.read_parquet(save((MANY | ASKED)[tool], "parquet"))
    try:
        result, said, answer = liftgate.evaluate(table), "", {}
    except liftgate.InputError as error:
        result, said, answer = liftgate.evaluate(table, **error.answer), str(error), error.answer
    assert all(f"{name}={value!r}" in said for name, value in answer.items())
    expected = 23 / 24 if tool not in ASKED else 5 / 6 if tool == "grades" else 8 / 9
    assert result.metrics["roc_auc"].value == pytest.approx(expected)


def test_wekas_distribution_has_nameless_columns_and_stars(cli):
    lines = ["=== Predictions on test data ===", "", "inst#,actual,predicted,error,distribution,,"]
    for place, (kind, row) in enumerate(zip(KINDS, ROWS, strict=True)):
        best = row.argmax()
        shares = ",".join("*" * int(i == best) + str(share) for i, share in enumerate(row))
        lines.append(
            f"{place + 1},{kind + 1}:{NAMES[kind]},{best + 1}:{NAMES[best]},{'+' * int(best != kind)},{shares}"
        )
    outcome = follow(cli, write("\n".join(lines)))
    assert_three_classes(outcome)
    assert outcome.offered == []


def test_ml_nets_schema_lines_are_titles(cli):
    head = "#@ TextLoader{\n#@   header+\n#@   sep=tab\n#@   col=Label:BL:0\n#@   col=Score:R4:2\n#@ }\n"
    assert_two_classes(
        follow(cli, write(head + pd.DataFrame(UNAIDED["ML.NET"]).to_csv(sep="\t", index=False), "a.txt"))
    )


def test_autopilots_file_has_no_header(cli):
    columns = {key: cells for key, cells in MANY["SageMaker Autopilot"].items() if key != "probability"}
    outcome = cli(
        "check",
        save(columns, header=False),
        "--label",
        "column1",
        "--prediction",
        "column2",
        "--score",
        "column3",
    )
    assert_three_classes(outcome)


@pytest.mark.parametrize("pattern", ["logit_*", "logits[*]", "Logit *"])
def test_logits_rank_by_their_softmax(cli, pattern):
    outcome = follow(cli, save({"label": TRUTH, **by_class(pattern, [0, 1], LOGITS)}))
    assert_two_classes(outcome, 1)
    assert "as logits" in outcome.out


@pytest.mark.parametrize("columns", [by_class("score_*", [0, 1], LOGITS), {"predictions": LOGITS}])
def test_what_may_be_logits_is_asked(cli, columns):
    path = save({"label": TRUTH, **columns})
    outcome = follow(cli, path)
    assert_two_classes(outcome, 1)
    assert "--logits" in outcome.offered
    assert_two_classes(cli("check", path, "--no-logits"), 1 / 9)


def test_one_logit_of_two_is_not_judged_unasked(cli):
    path = save({"label": TRUTH, **by_class("logit_*", [0, 1], LOGITS)})
    assert_two_classes(follow(cli, path, "--score", "logit_1"), 1)


def test_a_models_own_output_is_never_offered_as_its_labels(cli):
    scores = np.random.default_rng(0).random(200).round(3)
    path = save(
        {"target": (scores > 0.5).astype(int), "probability(0)": 1 - scores, "probability(1)": scores}
    )
    outcome = cli("check", path)
    assert outcome.code == 2
    assert "looks like the model's own predictions" in outcome.err
    assert "liftgate check" not in outcome.err


def test_predictions_under_the_targets_name_are_told_from_the_labels_beside_them(cli):
    rng = np.random.default_rng(0)
    scores = rng.random(200)
    labels = save({"churn": rng.random(200) < scores, "male": rng.random(200) < 0.5}, name="labels")
    columns = {"churn": scores > 0.3, "calibrated": scores > 0.5, "probability(True)": scores}
    outcome = follow(cli, save(columns | {"probability(False)": 1 - scores}), "--labels", labels)
    assert [outcome.result["provenance"]["columns"][role] for role in ("label", "prediction")] == [
        "churn"
    ] * 2
