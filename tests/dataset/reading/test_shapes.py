"""Tables that are not one clean row for each prediction."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from exports import (
    KINDS,
    NAMES,
    PAIRS,
    ROWS,
    SCORE,
    TRUTH,
    WEATHER,
    assert_three_classes,
    assert_two_classes,
    figure,
    save,
)
from samples import follow, scored, write

import liftgate

pytestmark = pytest.mark.integration

PLAIN = {"label": TRUTH, "score": SCORE}


def with_rows(**more):
    return {name: [*cells, *more[name]] for name, cells in PLAIN.items()}


@pytest.mark.parametrize(
    ("more", "offered"),
    [
        ({"label": [-100, -100], "score": [0.95, 0.05]}, ["--missing=-100", "--drop-missing"]),
        ({"label": ["?", "?"], "score": [0.95, 0.05]}, ["--missing", "?", "--drop-missing"]),
        ({"label": [0, 1], "score": ["?", "?"]}, ["--missing", "?", "--drop-missing"]),
        ({"label": [0, 1], "score": ["-", None]}, ["--missing=-", "--drop-missing"]),
        ({"label": [-100, 1], "score": [0.5, "?"]}, ["--missing", "?", "--missing=-100", "--drop-missing"]),
    ],
)
def test_a_mark_for_a_missing_value_is_offered(cli, more, offered):
    outcome = follow(cli, save(with_rows(**more)))
    assert_two_classes(outcome)
    assert (sorted(outcome.offered), outcome.result["provenance"]["rows_dropped"]) == (sorted(offered), 2)


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_number_can_mark_a_missing_score(cli, ending):
    path = save(with_rows(label=[1, 0], score=[-999, -999]), ending)
    assert_two_classes(cli("check", path, "--missing=-999", "--drop-missing"))


def test_a_code_for_no_label_does_not_take_the_scores_that_equal_it(cli):
    outcome = follow(cli, save({"label": [*TRUTH, 99, 99], "score": [99, 70, 40, 60, 20, 10, 5, 50]}))
    assert_two_classes(outcome)


@pytest.mark.parametrize("ending", ["csv", "parquet", "jsonl"])
def test_infinities_rank_first_and_last_once_they_are_allowed(cli, ending):
    scores = [np.inf, 7, 4, 6, 2, -np.inf]
    text = ["Infinity", 7, 4, 6, 2, "-Infinity"]
    outcome = follow(cli, save({"label": TRUTH, "score": text if ending == "jsonl" else scores}, ending))
    assert_two_classes(outcome)
    assert outcome.offered == ["--allow-infinite"]
    assert (
        "at a score of ∞ or more"
        in cli("check", f"export.{ending}", "--allow-infinite", "--flag-rate", "0.17").out
    )
    assert "e+307" not in Path("liftgate-out/card.html").read_text("utf-8")


def test_grades_rank_in_the_order_given(cli):
    path = save({"label": TRUTH, "score": ["High", "high", "medium", "medium", "low", "low"]})
    outcome = follow(cli, path)
    assert_two_classes(outcome, 17 / 18)
    assert outcome.offered[-2:] == ["--grades", "low,medium,high"]
    assert cli("check", path, "--grades", "low,high").code == 2


def test_grades_of_no_known_order_get_no_command(cli):
    outcome = cli("check", save({"label": TRUTH, "score": list("AABBCC")}))
    assert "--grades" in outcome.err
    assert "liftgate check" not in outcome.err
    assert_two_classes(cli("check", "export.csv", "--grades", "C,B,A"), 17 / 18)


STACKED = {"label": [*TRUTH, *TRUTH], "score": [*TRUTH, *SCORE], "split": ["train"] * 6 + ["Test"] * 6}


@pytest.mark.parametrize("where", ["split=test", "split!=train", "Split == test"])
def test_where_keeps_some_rows_and_every_report_says_so(cli, where):
    outcome = cli("check", save(STACKED), "--where", where)
    assert_two_classes(outcome)
    assert outcome.result["provenance"]["rows_excluded"] == 6
    for name in ("card.html", "summary.md", "junit.xml"):
        assert "are judged: 6 of 12 rows" in Path("liftgate-out", name).read_text("utf-8")


@pytest.mark.parametrize("where", [{"split": "test", "fold": [1, 2.0]}, ["split=test", "fold=1", "fold=2"]])
def test_values_of_one_column_are_alternatives_and_columns_must_all_hold(where):
    table = pd.DataFrame(STACKED).assign(fold=[1, 2, 3] * 4)
    assert liftgate.evaluate(table, where=where).rows == 4


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("split=tset", "keeps none of its 12 rows"),
        ("splt=test", 'Did you mean "split"'),
        ("age>=3", "COLUMN=VALUE"),
    ],
)
def test_a_condition_that_cannot_be_meant_is_an_error(cli, where, cause):
    outcome = cli("check", save(STACKED), "--where", where)
    assert (outcome.code, cause in outcome.err) == (2, True)


def test_rows_that_are_left_out_need_not_be_valid(cli):
    path = save(STACKED | {"label": ["?"] * 6 + list(TRUTH), "score": ["none"] * 6 + list(SCORE)})
    assert_two_classes(cli("check", path, "--where", "split=test"))


@pytest.mark.parametrize(("column", "values"), [("split", ("train", "test")), ("model", ("svm", "net"))])
def test_a_stacked_table_cannot_pass_and_the_reason_names_the_option(cli, column, values):
    halves = [pd.DataFrame(scored(seed=seed)).assign(**{column: value}) for seed, value in enumerate(values)]
    path = save(pd.concat(halves).to_dict("list"))
    outcome = cli("check", path)
    assert (outcome.code, f'--where "{column}=' in outcome.out) == (3, True)
    assert cli("check", path, "--where", f"{column}={values[1]}").code == 0


def test_a_log_that_passes_from_one_model_to_the_next_gets_a_warning(cli):
    outcome = cli("check", save(scored() | {"model": ["v1"] * 700 + ["v2"] * 1300}))
    assert "several_models" in [finding["code"] for finding in outcome.result["findings"]]


def test_the_best_reading_leaves_out_training_rows(cli):
    outcome = follow(
        cli, save({"churned": STACKED["label"], "risk": STACKED["score"], "split": STACKED["split"]})
    )
    assert_two_classes(outcome)


@pytest.mark.parametrize("side", ["scores", "labels"])
@pytest.mark.parametrize("pairing", [["--id", "id"], ["--by-position"]])
def test_where_in_one_file_takes_the_rows_from_the_other_too(cli, side, pairing):
    tables = {"scores": {"score": STACKED["score"]}, "labels": {"label": STACKED["label"]}}
    tables[side]["split"] = STACKED["split"]
    scores, labels = (save({"id": range(12), **columns}, name=name) for name, columns in tables.items())
    assert_two_classes(cli("check", scores, "--labels", labels, *pairing, "--where", "split=test"))


def test_stacked_models_join_one_file_of_labels(cli):
    scores = save({"id": [*range(6)] * 2, "score": STACKED["score"], "model": list("aaaaaabbbbbb")})
    labels = save({"id": range(6), "label": TRUTH}, name="labels")
    assert_two_classes(cli("check", scores, "--labels", labels, "--id", "id", "--where", "model=b"))


def test_weights_slices_clusters_and_times_may_come_with_the_labels():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(scored(600)).assign(
        id=range(600),
        w=rng.random(600),
        region=rng.choice(["n", "s"], 600),
        patient=rng.integers(99, size=600),
        at=pd.Timestamp("2026-01-01") + pd.to_timedelta(rng.integers(3, size=600), "D"),
    )
    options = {
        "weight": "w",
        "slice": "region",
        "cluster": "patient",
        "time": "at",
        "every": "day",
        "id": "id",
    }
    options |= {"max_age": "2d", "date": "2026-01-04"}
    labels = table.drop(columns="y_score").sample(frac=1, random_state=0)
    apart = liftgate.evaluate(table[["id", "y_score"]], labels=labels, **options)
    together = liftgate.evaluate(table, **options)
    assert (apart.metrics, apart.slices) == (together.metrics, together.slices)
    late = liftgate.evaluate(table[["id", "y_score"]], labels=labels[:500], allow_unlabelled=True, **options)
    assert (late.rows, list(late.slices["region"])) == (500, ["n", "s"])


def _npz(name, **arrays):
    np.savez(name, **arrays)
    return name


def _npy(name, array):
    np.save(name, array)
    return name


APART = {
    "csv": lambda: (save({"score": SCORE}), save({"label": TRUTH}, name="y")),
    "any names": lambda: (save({"xgb": SCORE}), save({"churned": TRUTH}, name="y")),
    "npy": lambda: (_npy("p.npy", SCORE), _npy("y.npy", TRUTH)),
    "a matrix": lambda: (_npy("p.npy", PAIRS.astype(">f4")), _npy("y.npy", TRUTH[:, None])),
    "one-hot labels": lambda: (_npy("p.npy", PAIRS), _npy("y.npy", np.eye(2)[TRUTH])),
    "npz": lambda: (_npz("p.npz", probs=PAIRS, cutoff=0.5), _npz("y.npz", arr_0=TRUTH)),
    "savetxt": lambda: (
        np.savetxt("p.txt", PAIRS) or "p.txt",
        np.savetxt("y.txt", TRUTH, "%d") or "y.txt",
    ),
    "indexes that agree": lambda: (
        write(pd.Series(SCORE).to_csv(), "p.csv"),
        write(pd.Series(TRUTH).to_csv(), "y.csv"),
    ),
}


@pytest.mark.parametrize("kind", APART)
def test_files_with_no_id_are_paired_by_position_when_asked(cli, kind):
    scores, labels = APART[kind]()
    outcome = follow(cli, scores, "--labels", labels)
    assert_two_classes(outcome)
    assert "--by-position" in outcome.offered


def test_an_id_that_both_files_have_is_offered_before_their_order(cli):
    scores = save({"customer": list("abcdef"), "score": SCORE})
    labels = save({"customer": list("fedcba"), "label": TRUTH[::-1]}, name="y")
    assert_two_classes(follow(cli, scores, "--labels", labels))


def test_unequal_lengths_cannot_be_paired(cli):
    outcome = cli("check", _npy("p.npy", SCORE), "--labels", _npy("y.npy", TRUTH[:5]), "--by-position")
    assert (outcome.code, "6 in the predictions and 5 in the labels" in outcome.err) == (2, True)


def test_one_archive_may_hold_all_the_arrays(cli):
    assert_three_classes(follow(cli, _npz("a.npz", y_true=WEATHER, probs=ROWS, images=np.zeros((6, 2, 2)))))


def test_a_prediction_that_is_no_class_is_one_miss(cli):
    labels = ["cat", "dog", "fox"] * 40
    outcome = cli("check", save({"label": labels, "prediction": [*labels[:-1], "foxhound"]}))
    assert (outcome.code, len(outcome.result["classes"]), figure(outcome, "accuracy")) == (0, 3, 119 / 120)


@pytest.mark.parametrize("options", [[], ["--positive", "1"]])
def test_labels_that_are_fractions_are_refused(cli, options):
    outcome = cli("check", save({"label": [1, 0.8, 0.6, 0.4, 0.2, 0], "score": SCORE}), *options)
    assert (outcome.code, "holds fractions" in outcome.err, "liftgate check" in outcome.err) == (
        2,
        True,
        False,
    )


@pytest.mark.parametrize("ending", ["csv", "parquet", "jsonl"])
@pytest.mark.parametrize(
    "labels",
    [
        ["a|b", "b|a", "a", "b", "c", "a|c"],
        ["a; b", "b", "a", "b", "c", "a; c"],
        [["a", "b"], ["b"], ["a"], ["b"], ["c"], ["a", "c"]],
        [["a"], ["b"], ["a"], ["b", "a"], ["c"], ["a"]],
        [[1, 1, 0], [0, 1, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 0, 1]],
    ],
)
def test_multilabel_is_never_judged_as_many_classes(cli, labels, ending):
    outcome = cli("check", save({"label": labels, "prediction": labels[::-1]}, ending))
    assert (outcome.code, "multilabel" in outcome.err) == (2, True)


@pytest.mark.parametrize("labels", [["pet|cat", "pet|dog", "wild|fox"], ["(0, 10]", "(10, 20]", "(20, 30]"]])
def test_paths_and_bands_are_classes(labels):
    assert len(liftgate.evaluate(labels * 9, y_pred=labels * 9).classes) == 3


@pytest.mark.parametrize("copies", [1, 500])
@pytest.mark.parametrize("column", ["prediction", "class"])
@pytest.mark.parametrize("order", ["by item", "by class"])
def test_a_row_for_each_item_and_class_is_refused(cli, order, column, copies):
    wide = pd.DataFrame(np.tile(ROWS, (copies, 1)), columns=NAMES).assign(label=np.tile(WEATHER, copies))
    long = wide.rename_axis("item").reset_index().melt(["item", "label"], var_name=column, value_name="score")
    outcome = cli("check", save((long.sort_values("item") if order == "by item" else long).to_dict("list")))
    assert (outcome.code, "long format" in outcome.err, "liftgate check" in outcome.err) == (2, True, False)


ROWS_OF_TEXT = [f"{label},{score}" for label, score in zip(TRUTH, SCORE, strict=True)]
HEADERS = {
    "none": "\n".join(ROWS_OF_TEXT),
    "none, scores first": "\n".join(",".join(row.split(",")[::-1]) for row in ROWS_OF_TEXT),
    "none, with ids": "\n".join(
        f"c{i};{row.replace(',', ';').replace('.', ',')}" for i, row in enumerate(ROWS_OF_TEXT)
    ),
    "none, with decimal commas": "\n".join(row.replace(",", ";").replace(".", ",") for row in ROWS_OF_TEXT),
    "none, under a title": "Scores of May\n" + "\n".join(ROWS_OF_TEXT),
    "pandas' numbers": "0,1\n" + "\n".join(ROWS_OF_TEXT),
    "empty names": ",\n" + "\n".join(ROWS_OF_TEXT),
    "two empty names before": ",,label,score\n"
    + "\n".join(f"{i},{i},{row}" for i, row in enumerate(ROWS_OF_TEXT)),
    "two empty names after": "label,,\n" + "\n".join(f"{row},x{i}" for i, row in enumerate(ROWS_OF_TEXT)),
    "write.table": '"label" "score"\n'
    + "\n".join(f'"{i}" {row.replace(",", " ")}' for i, row in enumerate(ROWS_OF_TEXT)),
    "write.table with tabs": "label\tscore\n"
    + "\n".join(f"{i},{row}".replace(",", "\t") for i, row in enumerate(ROWS_OF_TEXT)),
    "write.table with commas": "label,score\n"
    + "\n".join(f"{i},{row}" for i, row in enumerate(ROWS_OF_TEXT)),
}


@pytest.mark.parametrize("kind", HEADERS)
def test_no_row_is_taken_for_the_header_and_no_header_for_a_row(cli, kind):
    assert_two_classes(follow(cli, write(HEADERS[kind])))


@pytest.mark.parametrize("cell", ["inf", "about 0.9"])
def test_a_first_row_with_a_bad_score_is_not_lost_as_the_header(cli, cell):
    path = write(f"1,{cell}\n" + HEADERS["none"])
    assert cli("check", path, "--label", "column1", "--score", "column2").code == 2


def test_a_sheet_may_have_no_header(cli):
    assert_two_classes(follow(cli, save(PLAIN, "xlsx", header=False)))


def test_a_name_that_is_only_a_value_does_not_make_a_header(cli):
    outcome = cli("check", write(HEADERS["none"]), "--label", "1", "--score", "0.9")
    assert (outcome.code, '"column1"' in outcome.err) == (2, True)


def test_a_first_row_that_could_be_either_is_asked(cli):
    path = write("0,1\n1,1\n0,0\n1,0\n")
    roles = ["--label", "column1", "--prediction", "column2"]
    assert "--no-header" in cli("check", path, *roles).err
    assert [cli("check", path, *roles, how).result["rows"] for how in ("--header", "--no-header")] == [3, 4]


def test_any_column_can_be_named_by_its_position(cli):
    assert_two_classes(
        cli("check", save({"a": TRUTH, "b": SCORE}), "--label", "column1", "--score", "column_2")
    )


@pytest.mark.parametrize("rows", ["1,1,0,9\n2,0,0,2\n3,1,0,7", "1,1,0.9,\n2,0,0.2,\n3,1,0.7,"])
def test_a_stray_comma_in_every_row_is_not_taken_for_row_names(cli, rows):
    assert "the number of values" in cli("check", write(f"id,label,score\n{rows}")).err


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_partition_is_a_column(cli, ending):
    for folder, rows in {
        "north%2Feast": [0, 3],
        "south": [1, 4],
        "__HIVE_DEFAULT_PARTITION__": [2, 5],
    }.items():
        Path(f"scored/year=2026/region={folder}").mkdir(parents=True)
        save({"label": TRUTH[rows], "score": SCORE[rows]}, ending, f"scored/year=2026/region={folder}/part")
    outcome = cli("check", "scored", "--slice", "region", "--where", "year=2026")
    assert_two_classes(outcome)
    assert set(outcome.result["slices"]["region"]) == {"north/east", "south", "(missing)"}
    assert cli("check", "scored", "--where", "region=south").result["rows"] == 2


def test_the_labels_may_be_the_partition(cli):
    pd.DataFrame({"label": KINDS, "probs": list(ROWS)}).to_parquet("scored", partition_cols=["label"])
    assert_three_classes(cli("check", "scored"))


def test_a_first_row_with_a_gap_is_no_title(cli):
    outcome = cli("check", write(",0.5\n" + HEADERS["none"]), "--label", "column1", "--score", "column2")
    assert (outcome.code, '"column1" is missing in 1 row (line 1)' in outcome.err) == (2, True)
