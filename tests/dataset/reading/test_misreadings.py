"""Tables that the conveniences of reading could turn into a wrong figure."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from exports import (
    CONFIDENCE,
    KINDS,
    LIKELIEST,
    PAIRS,
    ROWS,
    SCORE,
    TRUTH,
    assert_three_classes,
    assert_two_classes,
    save,
)
from samples import REPORTS, follow, judge, scored, write

import liftgate
from liftgate import InputError

pytestmark = pytest.mark.integration

GOOD = dict(zip(("label", "score"), scored(400).values(), strict=True))


def test_where_does_not_excuse_the_rows_that_one_model_skipped():
    stacked = pd.DataFrame(
        {"id": [*range(6), *range(4)], "score": [*SCORE, *SCORE[:4]], "model": list("aaaaaabbbb")}
    )
    with pytest.raises(InputError, match="has no prediction in 2 rows"):
        liftgate.evaluate(stacked, labels={"id": range(6), "label": TRUTH}, id="id", where="model=b")


def test_a_code_for_no_label_leaves_the_scores_that_equal_it():
    table = {"label": [*TRUTH, -1], "score": [1, 0.7, -1, 0.6, -1, -1, 0]}
    assert liftgate.evaluate(table, missing="-1", drop_missing=True).rows == 6


def test_a_mark_that_only_the_scores_hold_is_asked_about(cli):
    path = save({"label": [*TRUTH, 1], "score": [*SCORE, -1]})
    assert_two_classes(follow(cli, path, "--missing=-1", "--drop-missing"))
    assert cli("check", path, "--missing", "label=-1", "--drop-missing").result["rows"] == 7


@pytest.mark.parametrize(
    "others",
    [
        ("Score_0", "Score_1"),
        ("Score_Math", "Score_Art"),
        ("credit", "credit_fico_score", "credit_own_score"),
    ],
)
def test_columns_that_resemble_a_tools_do_not_displace_the_usual_ones(others):
    features = np.random.default_rng(0).random((len(others), 400))
    result = liftgate.evaluate(GOOD | dict(zip(others, features, strict=True)))
    assert result.provenance.columns == {"label": "label", "score": "score"}


@pytest.mark.parametrize(
    ("header", "start"),
    [("score,label", "0.{}1"), ("id,score,label", "{},0.5"), ("name,score,label", '"n{}",0.5')],
)
def test_a_stray_last_value_does_not_shift_the_columns(header, start):
    rows = [f"{start.format(place)},{label},{label}" for place, label in enumerate(TRUTH)]
    with pytest.raises(InputError, match="the number of values"):
        judge(write("\n".join([header, *rows])))


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("ending", ["csv", "jsonl"])
@pytest.mark.parametrize("as_records", [False, True])
def test_a_class_that_only_some_rows_score_is_refused(as_records, ending, order):
    cells = [{"cat": 0.9, "dog": 0.1}] * 30_000 + [{"cat": 0.09, "dog": 0.01, "owl": 0.9}] * 3000
    if as_records:
        cells = [[{"label": key, "score": value} for key, value in cell.items()] for cell in cells]
    path = save({"label": ["cat", "dog"] * 16_500, "probs": cells[::order]}, ending)
    with pytest.raises(InputError, match=r"each class"):
        judge(path, positive="cat", drop_missing=True)


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_an_empty_row_cannot_shift_rows_that_are_paired_by_position(ending):
    scores = save({"score": [0.9, None, 0.4, 0.6, 0.2, 0.1]}, ending)
    labels = save({"label": [1, 1, 1, 0, None, 0]}, ending, "labels")
    with pytest.raises(InputError, match="3 is empty"):
        judge(scores, labels=labels, by_position=True)


def test_ids_in_another_order_forbid_pairing_by_position():
    scores, labels = {"id": range(6), "score": SCORE}, {"id": range(6)[::-1], "label": TRUTH[::-1]}
    with pytest.raises(InputError, match='"id", in different orders'):
        liftgate.evaluate(scores, labels=labels, by_position=True)


def test_a_class_with_a_usual_name_does_not_make_a_header():
    rows = [f"{'target' if label else 'other'},{score}" for label, score in zip(TRUTH, SCORE, strict=True)]
    assert judge(write("\n".join(rows)), label="column1", score="column2", positive="target").rows == 6


@pytest.mark.parametrize("folder", ["score=0.91", "target=churn"])
def test_a_folder_above_the_source_is_a_column_only_if_it_is_named(folder):
    Path(folder).mkdir()
    path = save({"y_true": TRUTH, "y_pred": TRUTH}, name=f"{folder}/p")
    assert set(judge(path).provenance.columns.values()) == {"y_true", "y_pred"}
    assert judge(path, label="y_true", score="", slice=[folder.partition("=")[0]]).slices


@pytest.mark.parametrize("ending", ["csv", "jsonl"])
def test_a_key_that_is_a_rows_own_stays_out_of_the_reports(cli, ending):
    reviews = [{f"ann{place % 20}@example.com": {"score": place / 400}} for place in range(400)]
    assert cli("check", save(GOOD | {"reviews": reviews}, ending)).code == 0
    assert [name for name in REPORTS if "example.com" in Path("liftgate-out", name).read_text("utf-8")] == []


def test_names_for_codes_that_count_from_1_are_not_shifted():
    table = {"label": KINDS + 1, "prediction": KINDS + 1}
    with pytest.raises(InputError, match="counts from 0"):
        liftgate.evaluate(table, classes="cold,mild,hot")
    assert liftgate.evaluate(table, classes="1=cold,2=mild,3=hot").matrix["hot"] == {"hot": 2}


def test_predictions_that_could_be_codes_or_names_are_refused():
    table = {
        "label": TRUTH,
        "prediction": TRUTH,
        "probability": [json.dumps([one, 1 - one]) for one in SCORE],
    }
    with pytest.raises(InputError, match="could be the codes"):
        liftgate.evaluate(table, classes="1,0")
    assert liftgate.evaluate(table, classes="1,0", prediction="").metrics["roc_auc"].value == pytest.approx(
        8 / 9
    )


def weak(rows=2000):
    """True labels, and a weak model's honest probabilities."""
    rng = np.random.default_rng(0)
    chance = rng.uniform(0.3, 0.7, rows)
    return (rng.random(rows) < chance) * 1, chance, rng


@pytest.mark.parametrize("name", ["label", "rf_class"])
def test_a_models_blurred_output_is_not_taken_for_the_labels(cli, name):
    truth, chance, rng = weak()
    said = (chance + rng.normal(0, 0.01, len(chance)) > 0.5) * 1
    outcome = follow(cli, save({"Survived": truth, name: said, "probability": chance}))
    assert (outcome.code, outcome.result["provenance"]["columns"]["label"]) == (1, "Survived")


@pytest.mark.parametrize("words", [(0, 1), ("NEGATIVE", "POSITIVE")])
def test_a_table_with_no_truth_gets_no_command(cli, words):
    _, chance, rng = weak()
    columns = {"Label": np.take(words, chance > 0.5), "Score": np.maximum(chance, 1 - chance)}
    outcome = cli("check", save(columns | {"gender": rng.integers(2, size=len(chance))}))
    assert (outcome.code, "liftgate check" in outcome.err) == (2, False)


@pytest.mark.parametrize(
    ("column", "values", "kept"),
    [
        ("Partition", ("1_Training", "2_Testing"), "2_testing"),
        ("dataset", ("X_train", "X_test"), "x_test"),
        ("_PartInd_", (1, 0), "0"),
        ("sample", ("DEV", "OOT"), "oot"),
        ("epoch", (1, 2), "VALUE"),
        ("clf", ("svm", "net"), "VALUE"),
        ("mtry", (2, 4), "VALUE"),
    ],
)
def test_other_names_of_stacked_tables(cli, column, values, kept):
    halves = [pd.DataFrame(scored(seed=seed)).assign(**{column: value}) for seed, value in enumerate(values)]
    table = pd.concat(halves).reset_index(names="rowIndex", drop=column != "mtry")
    outcome = cli("check", save(table.to_dict("list")))
    assert (outcome.code, f'--where "{column}={kept}"' in outcome.out) == (3, True)


def test_tidymodels_folds_are_not_row_ids():
    assert (
        liftgate.evaluate(GOOD | {"id": [f"Fold{place % 10:02}" for place in range(400)]}).verdict == "pass"
    )


def test_confidences_may_be_percentages(cli):
    assert_two_classes(
        follow(cli, save({"label": TRUTH, "prediction": LIKELIEST, "score": 100 * CONFIDENCE}))
    )


def test_an_archives_training_arrays_are_not_offered(cli):
    np.savez("a.npz", y_train=GOOD["label"], y_train_proba=GOOD["score"], y_test=TRUTH, y_test_proba=SCORE)
    assert_two_classes(follow(cli, "a.npz"))


def test_one_hot_labels_of_many_classes(cli):
    np.save("p.npy", ROWS)
    np.save("y.npy", np.eye(3)[KINDS])
    assert_three_classes(cli("check", "p.npy", "--labels", "y.npy", "--by-position"))


def test_vectors_alone_on_their_lines(cli):
    scores = write("".join(f"{row}\n" for row in ROWS.tolist()), "test.csv.out")
    assert_three_classes(cli("check", scores, "--labels", save({"y": KINDS}), "--by-position"))


def test_sparks_codes_are_judged_against_the_labels_that_it_indexed(cli):
    columns = {"label": 1 - TRUTH, "indexedLabel": TRUTH, "probability": PAIRS, "prediction": LIKELIEST}
    assert_two_classes(cli("check", save(columns)))
