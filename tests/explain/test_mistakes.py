"""The worst mistakes, and where they may and may not go."""

import csv
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import write
from test_segments import customers

import liftgate

TABLE = customers(2000).assign(order=lambda t: [f"private-{row}" for row in t.index])


@pytest.mark.parametrize("sign", [1, -1])
def test_they_are_the_surest_misses_and_false_alarms(sign):
    table = TABLE.assign(score=sign * TABLE["score"])
    result = liftgate.evaluate(table, id="order", mistakes=5, cutoff=sign * 0.5, lower_is_positive=sign < 0)
    worst = pd.concat(
        [TABLE[TABLE["label"] == 1].nsmallest(5, "score"), TABLE[TABLE["label"] == 0].nlargest(5, "score")]
    )
    found = result.to_frame("mistakes")
    assert found["mistake"].tolist() == ["missed"] * 5 + ["false alarm"] * 5
    assert (found["id"].tolist(), found["score"].tolist()) == (
        worst["order"].tolist(),
        (sign * worst["score"]).tolist(),
    )
    assert "private-" not in f"{result}{result!r}{result.to_dict()}{result.to_html()}{result._repr_html_()}"


def test_with_many_classes_they_are_the_surest_wrong_answers():
    rng = np.random.default_rng(0)
    scores, labels = rng.dirichlet([1, 1, 1], 300), rng.choice(list("abc"), 300)
    result = liftgate.evaluate(labels, scores, classes=list("abc"), id=range(300), mistakes=4)
    guesses = np.array(list("abc"))[scores.argmax(axis=1)]
    worst = np.argsort(-scores.max(axis=1) * (guesses != labels))[:4]
    assert [(one.id, one.label, one.prediction) for one in result.mistakes] == [
        (i, labels[i], guesses[i]) for i in worst
    ]


def test_the_file_is_safe_in_a_spreadsheet_and_never_outlives_its_run(cli):
    ids = ["=1+1", "@SUM(A1)", "+1 é", "-2+3", "a;=b", "plain"]
    pd.DataFrame({"id": ids, "label": 1, "score": np.arange(6) / 100}).to_csv("rows.csv", index=False)
    assert "Mistakes: " in cli("check", "rows.csv", "--id", "id", "--mistakes", 9, "--cutoff", 0.5).out
    with Path("liftgate-out/mistakes.csv").open(encoding="utf-8-sig") as file:
        assert [row["id"] for row in csv.DictReader(file)] == [
            "'=1+1",
            "'@SUM(A1)",
            "'+1 é",
            "'-2+3",
            "a;'=b",
            "plain",
        ]
    assert cli("check", "liftgate-out/mistakes.csv").code == 2
    assert Path("liftgate-out/mistakes.csv").exists()
    cli("check", "rows.csv")
    assert not Path("liftgate-out/mistakes.csv").exists()


def test_someone_elses_file_of_that_name_is_kept(cli):
    TABLE.to_csv("rows.csv", index=False)
    Path("liftgate-out").mkdir()
    write("mine", "liftgate-out/mistakes.csv")
    assert [cli("check", "rows.csv", *more).code for more in ([], ["--id", "order", "--mistakes", 3])] == [
        0,
        2,
    ]
    assert Path("liftgate-out/mistakes.csv").read_text() == "mine"


def test_no_id_reaches_the_history_the_mail_or_prefect(cli, one_prefect, smtp):
    mailbox = smtp()
    TABLE.to_csv("rows.csv", index=False)
    cli(
        "run",
        "rows.csv",
        "--id",
        "order",
        "--mistakes",
        9,
        "--explain",
        "*",
        "--min-lr",
        99,
        "--email",
        "a@example.test",
    )
    files = [
        path
        for top in ("liftgate-out", os.environ["PREFECT_HOME"])
        for path in Path(top).rglob("*")
        if path.is_file()
    ]
    assert [path for path in files if b"private-" in path.read_bytes()] == [Path("liftgate-out/mistakes.csv")]
    parts = [
        part.get_content() for part in mailbox.messages[0].walk() if part.get_content_maintype() == "text"
    ]
    assert [("private-" in text) for text in parts] == [False] * 3
