"""The monitor through the command: its mail, `accept` and `backfill`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from samples import assert_same, faults, stored, write, write_csv
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from skops import io as skops
from streams import Stream
from test_periods import by_day, day, days_of

pytestmark = pytest.mark.usefixtures("one_prefect")
CONFIG = 'name = "Fraud"\ncutoff = 1.645\ntime = "at"\nevery = "day"\nemail = ["ann@example.test"]\n'
STREAM = Stream(rows=1500, prevalence=0.3, area=0.95)


@pytest.fixture
def mailbox(smtp):
    """Ten good days, five worse ones that still pass the gate, and five good ones."""
    good, worse = STREAM.table(20), replace(STREAM, area=0.8).table(20, seed=1)
    table = good.mask((good["at"] >= day(10)) & (good["at"] < day(15)), worse)
    table.to_parquet("all.parquet")
    by_day(table)
    write(CONFIG + 'source = "days/{start}.parquet"\n', "liftgate.toml")
    return smtp()


def subjects(mailbox):
    return [message["Subject"].strip().removeprefix("[liftgate] ") for message in mailbox.messages]


@pytest.mark.parametrize(("notify_on", "mails"), [("failure", 2), ("change", 1)])
def test_an_alarm_is_mailed_and_leaves_the_exit_code_alone(cli, mailbox, notify_on, mails):
    assert cli("backfill", "--from", day(1), "--to", day(10), "--notify-on", "failure").code == 0
    assert mailbox.messages == []
    outcomes = [cli("run", "--date", day(end), "--notify-on", notify_on) for end in (11, 12)]
    assert [(one.code, one.out[:5]) for one in outcomes] == [(0, "ALARM")] * 2
    assert [subject.partition(" fell from ")[0] for subject in subjects(mailbox)] == [
        "ALARM: Fraud: recall"
    ] * mails
    html = mailbox.messages[0].get_body(("html",)).get_content()
    images = [part for part in mailbox.messages[0].walk() if part.get_content_maintype() == "image"]
    assert [f"cid:{image['Content-ID'].strip('<>')}" in html for image in images] == [True, True]
    assert html.index(">Alarm<") < html.index("The gate: pass")
    assert mailbox.messages[0].get_body(("plain",)).get_content().startswith("ALARM: ")
    assert "(alarm)" in cli("history").out


def test_a_recovery_is_a_change(cli, mailbox):
    cli("backfill", "--from", day(1), "--to", day(15))
    for end in range(16, 21):
        cli("run", "--date", day(end), "--notify-on", "change")
    assert subjects(mailbox)[-1] == "PASS: Fraud (recovered)"
    assert "has recovered" in mailbox.messages[-1].get_body(("plain",)).get_content()


def test_an_alarm_that_deepens_is_a_change(cli, mailbox):
    cli("backfill", "--from", day(1), "--to", day(13))
    cli("run", "--date", day(14), "--notify-on", "change")
    worst = replace(STREAM, area=0.62).table(15, seed=2)
    by_day(days_of(worst, 14, 15))
    cli("run", "--date", day(15), "--notify-on", "change", "--min-lr", "1", "--min-lift", "1")
    assert [subject[:13] for subject in subjects(mailbox)] == ["ALARM: Fraud:"] * 2


def test_a_backfill_sends_one_mail_and_gives_the_alarms_of_one_long_file(cli, mailbox):
    outcome = cli("backfill", "--from", day(1), "--to", day(20), "--notify-on", "failure")
    assert (outcome.code, len(mailbox.messages), len(list(Path("liftgate-out/runs").glob("*/*")))) == (
        0,
        1,
        20,
    )
    assert f"{day(11)}  pass  ALARM: " in outcome.out
    assert "20 dates, from 2026-01-02 to 2026-01-21: 20 pass" in outcome.out
    assert "(recovered)" in subjects(mailbox)[0]
    cli("check", "all.parquet", "--out", "whole")
    assert {alarm["since"] for alarm in stored()["monitor"]["recovered"]} == {day(10)}
    assert_same(stored()["monitor"], stored("whole")["monitor"])
    cli("backfill", "--from", day(5), "--to", day(20))
    assert_same(stored()["monitor"], stored("whole")["monitor"])


def test_a_backfill_goes_on_past_a_missing_day_and_says_so(cli, mailbox):
    Path(f"days/{day(1)}.parquet").unlink()
    outcome = cli("backfill", "--from", day(1), "--to", day(4), "--notify-on", "failure")
    assert (outcome.code, stored()["monitor"]["periods"], len(mailbox.messages)) == (2, 3, 1)
    assert f"1 date could not be judged. The first is {day(2)}" in outcome.out
    ends_on_it = cli("backfill", "--from", day(1), "--to", day(2))
    assert (ends_on_it.code, stored()["verdict"]) == (2, "error")
    assert "-pass" in ends_on_it.out.partition("Card: ")[2]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["all.parquet", "--from", "2026-01-02"], "names no date"),
        (["--from", "2026-01-09", "--to", "2026-01-02"], "no later than --to"),
        (["--from", "2026-01-09", "--to", "2999-01-02"], "future"),
        (["--from", "1900-01-01"], "at most 10,000"),
        (["--from", "yesterday"], "--from"),
        (["--from", "2020-01-01", "--to", "2020-01-02"], "2019-12-31.parquet"),
    ],
)
def test_a_backfill_that_cannot_be_done_says_why(cli, mailbox, arguments, cause):
    outcome = cli("backfill", *arguments)
    assert (outcome.code, cause in outcome.err, stored()["verdict"]) == (2, True, "error")


def test_accept_ends_an_alarm_and_a_block_and_the_next_fall_is_caught(cli, mailbox):
    cli("backfill", "--from", day(1), "--to", day(11))
    assert cli("run", "--date", day(11), "--max-drop", "0.2").code == 1
    assert f"from {day(11)}" in cli("accept").out
    assert cli("run", "--date", day(11), "--max-drop", "0.2").code == 0
    assert stored()["monitor"]["status"] == "learning"

    worse = replace(STREAM, area=0.8).table(20, seed=1)
    by_day(worse.assign(score=worse["score"].where(worse["at"] < day(18), np.roll(worse["score"], 1))))
    assert cli("backfill", "--from", day(12), "--to", day(18)).out.count("ALARM") == 0
    cli("run", "--date", day(19))
    assert (stored()["monitor"]["reference"]["first"], stored()["monitor"]["status"]) == (day(11), "dropped")


@pytest.mark.parametrize("name", [[], ["--name", "Fraud"]])
def test_accept_serves_check_too_and_can_start_earlier(cli, name):
    days_of(replace(STREAM, later_area=0.8).table(40), 20, 40).to_parquet("long.parquet")
    check = ["check", "long.parquet", "--time", "at", "--every", "day", *name]
    assert (cli("accept").code, cli(*check).result["monitor"]["status"]) == (2, "dropped")
    assert cli("accept", "--since", "2030-01-01").code == 2
    assert cli("accept").code == 0
    assert cli(*check).result["monitor"]["status"] == "learning"
    assert cli("accept", "--since", day(30)).code == 0
    monitor = cli(*check).result["monitor"]
    assert (monitor["status"], monitor["reference"]["first"]) == ("steady", day(30))


def test_the_reference_may_be_approved_predictions_or_their_result(cli, mailbox):
    Path("gate").mkdir()
    STREAM.table(2, seed=5).drop(columns="at").to_csv("gate/approved.csv", index=False)
    write(
        'cutoff = 1.645\nreference = "approved.csv"\nsource = "../days/{start}.parquet"\n', "gate/gate.toml"
    )
    for end, status in ((3, "steady"), (12, "dropped")):
        assert (
            cli("run", "--config", "gate/gate.toml", "--date", day(end)).result["monitor"]["status"] == status
        )
    assert "names its own reference" in cli("accept", "--config", "gate/gate.toml").err

    write("cutoff = 1.645\n", "liftgate.toml")
    cli("check", "gate/approved.csv", "--out", "approval")
    held = ["check", f"days/{day(11)}.parquet", "--out", "other", "--max-drop", "0.2", "--reference"]
    assert cli(*held, "approval/result.json").code == 1
    assert "--reference: nowhere.csv" in cli(*held, "nowhere.csv").err
    assert "would replace" in cli(*held, "other/result.json").err


def test_a_row_from_the_future_does_not_put_off_an_acceptance(cli):
    table = replace(STREAM, later_area=0.8).table(34)
    table.iloc[0, 0] = np.datetime64("2029-01-01")
    table.to_parquet("long.parquet")
    cli("run", "long.parquet", "--time", "at", "--every", "day")
    assert f"from {day(34)}." in cli("accept").out


def test_the_reference_is_not_scored_again_by_the_model_under_test(cli):
    features, labels = faults(3000)
    good, worse = (QuadraticDiscriminantAnalysis().fit(features + blur, labels) for blur in (0, [0, 4, 4]))
    rows = features.assign(label=labels)
    rows.assign(score=good.predict_proba(features)[:, 1], prediction=good.predict(features)).to_csv(
        "approved.csv"
    )
    skops.dump(worse, "model.skops")
    options = ["--model", "model.skops", "--reference", "approved.csv", "--max-drop", "0.2"]
    rules = cli("check", write_csv(rows), *options).result["rules"]
    assert "fail" in [rule["status"] for rule in rules if rule["against"] == "reference"]
