"""Past runs: how they are kept, and what a new run makes of them."""

import json
from datetime import UTC, datetime
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from samples import ENGINE_HEALTH, REPORTS, from_counts, judge_for_drop, scored, write, write_csv

import liftgate
from liftgate.history.trend import with_history
from liftgate.result import Result

BROKEN = Result(verdict="error", name="model", summary="Broken.")


def after(*earlier, now):
    """The result of `now`, given the earlier ones from oldest to newest."""
    return with_history(now, earlier[::-1][:59], len(earlier))


def judged(**how):
    return liftgate.evaluate(**scored(**how))


@pytest.mark.usefixtures("one_prefect")
def test_each_run_is_kept_whole_and_apart_for_each_model(cli):
    for name, seed in [("Modèle", 0), ("Modéle", 1), ("Modèle", 2)]:
        cli("run", write_csv(scored(seed=seed)), "--name", name)
    latest = {name: Path("liftgate-out", name).read_bytes() for name in REPORTS}
    cli("run", "nowhere.csv", "--name", "Modèle")
    cli("check", "predictions.csv", "--name", "Modèle")

    models = sorted((sorted(model.iterdir()) for model in Path("liftgate-out/runs").iterdir()), key=len)
    assert list(map(len, models)) == [1, 3]
    assert {path.name: path.read_bytes() for path in models[1][1].iterdir()} == latest
    assert json.loads(latest["result.json"])["history"]["earlier_runs"] == 1
    assert "Run by run" in latest["card.html"].decode()
    assert cli("render", models[1][1], "--out", "again").code == 0
    assert Path("again/card.html").read_bytes() == latest["card.html"]

    listed = cli("history", "--name", "Modèle").out.splitlines()
    assert listed[0].startswith("Modèle: 3 runs")
    assert [line.split()[3] for line in listed[2:]] == ["error", "pass", "pass"]
    assert "Modéle: 1 run," in cli("history").out
    assert "the last 2 of 3 runs" in cli("history", "--limit", "2").out


@pytest.mark.usefixtures("one_prefect")
def test_a_drop_fails_run_and_check_alike_and_damage_does_not_hide_it(cli):
    write('source = "predictions.csv"\nmax_drop = 0.2\n', "liftgate.toml")
    write_csv(scored(20_000, skill=3))
    assert cli("run").code == 0
    write_csv(scored(20_000, skill=2))
    assert [cli(command).code for command in ("run", "run", "check")] == [1, 1, 1]
    assert "Has dropped since its last pass" in Path("liftgate-out/card.html").read_text("utf-8")
    failed = [
        case.get("name") for case in ElementTree.parse("liftgate-out/junit.xml").iterfind(".//failure/..")
    ]
    assert failed == ["lr_plus against last_pass"]

    min(Path("liftgate-out/runs").rglob("result.json")).write_text("{")
    outcome = cli("run")
    assert (outcome.code, "cannot be opened" in outcome.out) == (3, True)
    assert "unreadable" in cli("history").out


def test_history_of_nothing_says_so(cli):
    assert "no runs" in cli("history").out


def test_the_change_since_the_last_run_is_a_sentence():
    then, now = (liftgate.evaluate(**from_counts(*cells)) for cells in ((90, 10, 10, 190), ENGINE_HEALTH))
    assert after(then, now=now).history.change.endswith(
        "was a pass. LR+ went from 18.00 to 1.228 and PR-AUC lift went from 2.530 to 1.065."
    )
    assert after(then, now=BROKEN).history.change.endswith("was a pass.")


def test_the_same_rows_in_another_order_and_format_are_called_out():
    rows = pd.DataFrame(scored())
    first = after(now=liftgate.evaluate(rows))
    second = after(first, BROKEN, now=liftgate.evaluate(rows[::-1], cutoff=0.6))
    assert second.history.unchanged_since == first.provenance.time
    assert "the feed has stalled" in second.to_html()
    assert after(first, now=liftgate.evaluate(rows[1:])).history.unchanged_since is None
    relabelled = rows.assign(y_true=np.roll(rows.y_true, 1))
    assert after(first, now=liftgate.evaluate(relabelled)).history.unchanged_since is None


def test_moves_in_prevalence_and_scores_are_noted():
    labels, scores = scored(seed=1).values()
    assert "from 30.0% to 45.0%" in after(judged(), now=judged(prevalence=0.45)).notes[0]
    [note] = after(judged(), now=liftgate.evaluate(labels, scores**2)).notes
    assert note.startswith("The scores have moved")


@pytest.mark.simulation
@pytest.mark.parametrize(("rows", "prevalence"), [(150, 0.3), (3000, 0.02)])
def test_chance_alone_is_rarely_called_a_move_or_a_drop(rows, prevalence):
    rng = np.random.default_rng(0)

    def draw():
        labels = rng.random(rows) < prevalence
        return {"label": labels, "score": rng.normal(2.5 * labels).round(1)}

    firsts = (liftgate.evaluate(draw(), cutoff=1.2) for _ in range(100))
    results = [after(first, now=judge_for_drop(first, 0, draw(), cutoff=1.2)) for first in firsts]
    assert sum(any(finding.code.endswith("_moved") for finding in r.findings) for r in results) <= 3
    assert sum(any(rule.status == "fail" for rule in r.rules if rule.against) for r in results) <= 6


@pytest.mark.parametrize(
    ("then", "now", "status"),
    [
        ((900, 100, 100, 1900), (890, 110, 110, 1890), "pass"),
        ((900, 100, 100, 1900), (900, 100, 140, 1860), "inconclusive"),
        ((900, 100, 100, 1900), (900, 100, 300, 1700), "fail"),
        ((900, 100, 0, 2000), (900, 100, 300, 1700), "fail"),
        ((900, 100, 100, 1900), (900, 100, 0, 2000), "pass"),
        ((900, 100, 100, 1900), (0, 1000, 100, 1900), "fail"),
    ],
)
def test_a_drop_fails_only_when_it_is_beyond_chance(then, now, status):
    result = judge_for_drop(liftgate.evaluate(from_counts(*then)), 0.2, from_counts(*now))
    assert (result.rules[2].status, result.verdict) == (status, status)
    assert "since the last pass" in result.to_html()


@pytest.mark.integration
def test_the_largest_card_is_within_its_limit():
    earlier = [judged(rows=300, skill=skill, seed=seed) for seed, skill in enumerate([0.5, 1.3, 3] * 20)]
    now = judge_for_drop(earlier[0], 0.1, scored(rows=1_000_000, prevalence=0.9, skill=1))
    assert len(after(*earlier, now=now).to_html().encode()) < 120_000


def run_with(cli, skill, *options, name="predictions.csv"):
    return cli("run", write_csv(scored(20_000, skill=skill), name), "--max-drop", "0.2", *options)


def as_version_0_2_named_them():
    for run in Path("liftgate-out").glob("runs/*/*"):
        _, serial, verdict = run.name.split("-")
        made = datetime.fromtimestamp(int(serial[:13], 16) / 1e6, UTC)
        run.rename(run.with_name(f"{made:%Y%m%dT%H%M%S.%fZ}-{serial[7:13]}-{verdict}"))


@pytest.mark.usefixtures("one_prefect")
@pytest.mark.parametrize("is_old", [False, True])
def test_a_run_for_an_earlier_date_does_not_become_the_baseline(cli, is_old):
    assert run_with(cli, 3).code == 0
    backfilled = run_with(cli, 2, "--date", "2020-02-03")
    assert (backfilled.code, backfilled.result["history"]["earlier_runs"]) == (0, 0)
    assert "3 Feb 2020" in Path("liftgate-out/card.html").read_text("utf-8")
    if is_old:
        as_version_0_2_named_them()
    today = run_with(cli, 2, "--date", datetime.now(UTC).date())
    assert today.code == 1
    assert [run["time"][:4] == "2020" for run in today.result["history"]["trend"]] == [True, False, False]
    assert cli("history").out.splitlines()[-1].split()[0] == "2020-02-03"


@pytest.mark.usefixtures("one_prefect")
@pytest.mark.parametrize("is_old", [False, True])
@pytest.mark.parametrize("names", [("2027-01-01.csv", "2027-01-02.csv"), ("v1.csv", "v2.csv")])
def test_one_folder_is_one_model_unless_names_say_otherwise(cli, names, is_old):
    assert run_with(cli, 3, name=names[0]).code == 0
    assert run_with(cli, 2, "--name", "Another").code == 0
    if is_old:
        as_version_0_2_named_them()
    assert run_with(cli, 2, name=names[1]).code == 1
    assert cli("check", names[1], "--max-drop", "0.2").code == 1
    assert ": 2 runs" in cli("history").out


@pytest.mark.usefixtures("one_prefect")
def test_a_stored_run_with_no_rows_is_one_that_cannot_be_opened(cli):
    cli("run", write_csv(scored()))
    [path] = Path("liftgate-out/runs").rglob("result.json")
    path.write_text(json.dumps(json.loads(path.read_text("utf-8")) | {"rows": 0}))
    outcome = cli("run", "predictions.csv")
    assert (outcome.code, "cannot be opened" in outcome.out) == (0, True)


@pytest.mark.usefixtures("one_prefect")
def test_a_run_with_no_name_is_held_to_the_folders_only_model(cli):
    assert [run_with(cli, 3, "--name", "Churn").code, run_with(cli, 2).code, run_with(cli, 2).code] == [
        0,
        1,
        1,
    ]
