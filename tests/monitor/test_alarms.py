"""What the monitor says of one long table."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from simulate_monitor import raised, timeline_of
from sklearn.metrics import recall_score, roc_auc_score
from streams import CUTOFF, Stream

import liftgate
from liftgate import InputError
from liftgate.reporting.message import subject
from liftgate.reporting.timelines import time_charts

SMALL = Stream(rows=600, prevalence=0.2)


def watch(table, **options):
    return liftgate.evaluate(table, **{"time": "at", "every": "day", "cutoff": CUTOFF} | options)


def day(number):
    return str(np.datetime64("2026-01-01") + np.timedelta64(number, "D"))


def during(table, first, end=999):
    return (table["at"] >= day(first)) & (table["at"] < day(end))


def with_noise(table, rows):
    return table.assign(
        score=np.where(rows, np.random.default_rng(9).normal(size=len(table)), table["score"])
    )


def fallen(result):
    return {(alarm.metric, *(alarm.slice or {}).values()) for alarm in result.monitor.alarms}


@pytest.mark.parametrize(
    ("days", "status"), [(1, "learning"), (5, "learning"), (6, "steady"), (45, "steady")]
)
def test_a_steady_model_is_learned_and_then_watched(days, status):
    result = watch(SMALL.table(days))
    assert (result.monitor.status, result.monitor.alarms, result.monitor.periods) == (status, [], days)
    assert (result.monitor.reference.first, result.monitor.reference.last) == (day(0), day(min(days, 30) - 1))


def test_periods_with_nothing_to_measure_are_not_called_steady():
    table = SMALL.table(20)
    monitor = watch(table[~table["label"] | during(table, 18)], cutoff=None).monitor
    assert (monitor.status, monitor.periods) == ("learning", 20)


def test_with_no_periods_there_is_no_monitor():
    assert liftgate.evaluate(SMALL.table(3), time="at").monitor is None


@pytest.fixture(scope="module")
def broken():
    table = replace(SMALL, rows=2000, slices=5, breaks_slice=True, steady_days=5).table(45)
    return table, watch(table, slice="slice", name="Fraud")


def test_an_alarm_says_what_fell_from_what_to_what_and_since_when(broken):
    table, result = broken
    alarm = next(one for one in result.monitor.alarms if one.slice and one.metric == "recall")
    own = table[table["slice"] == 0]
    before, after = own[during(own, 0, 30)], own[during(own, 35)]
    assert (alarm.slice, alarm.since, alarm.raised) == ({"slice": "0"}, day(35), day(35))
    assert alarm.before == pytest.approx(recall_score(before["label"], before["score"] >= CUTOFF))
    assert alarm.after == pytest.approx(recall_score(after["label"], after["score"] >= CUTOFF))
    assert alarm.explains == pytest.approx(1, abs=0.2)
    area = next(one for one in result.monitor.alarms if one.slice and one.metric == "roc_auc")
    assert area.after == pytest.approx(roc_auc_score(after["label"], after["score"]), abs=0.005)
    assert fallen(result) == {("roc_auc", "0"), ("recall", "0"), ("roc_auc",), ("recall",)}


def test_an_alarm_leads_every_report_and_leaves_the_verdict_alone(broken):
    _, result = broken
    assert (result.verdict, result.monitor.status) == ("pass", "dropped")
    assert result.monitor.alarms[0].slice == {"slice": "0"}
    assert (result.findings[0].code, result.findings[0].level) == ("dropped", "alarm")
    assert subject(result).startswith("ALARM: Fraud: ")
    assert "for slice = 0 fell from" in subject(result)
    assert str(result).startswith("ALARM: ")
    card = result.to_html()
    assert card.index("<h2>Alarm</h2>") < card.index("<h2>Pass</h2>")
    assert card.count(result.findings[0].text) == 1
    assert day(40) not in card.replace("at = 2026", "")
    assert len(result.to_frame("alarms")) == 4
    assert "monitor" in result.figures()
    assert liftgate.Result.model_validate(json.loads(json.dumps(result.to_dict()))) == result


def test_the_alarms_of_a_table_do_not_depend_on_its_order_or_on_later_periods(broken):
    table, result = broken
    shuffled = watch(table.sample(frac=1, random_state=0), slice="slice")
    earlier = watch(table[during(table, 0, 41)], slice="slice")
    for other in (shuffled, earlier):
        assert {(a.metric, str(a.slice), a.since, a.raised) for a in other.monitor.alarms} == {
            (a.metric, str(a.slice), a.since, a.raised) for a in result.monitor.alarms
        }


def test_the_simulation_watches_as_the_product_does():
    stream = replace(SMALL, slices=3, later_area=0.8)
    simulated = raised(timeline_of(stream.draw(50, np.random.default_rng(0)), 50, 3))
    alarms = watch(stream.table(50), slice="slice").monitor.alarms
    assert len(alarms) > 3
    assert {(a.raised, a.metric, (a.slice or {}).get("slice")) for a in alarms} == {
        (day(when), series.metric, series.value) for when, series in simulated
    }


@pytest.mark.parametrize(("shift", "metric"), [(-1, "recall"), (1, "fpr")])
def test_decisions_are_watched_where_the_ranking_holds(shift, metric):
    table = SMALL.table(36)
    table.loc[during(table, 32), "score"] += shift
    assert fallen(watch(table)) == {(metric,)}
    flags = table.assign(prediction=table["score"] >= CUTOFF).drop(columns="score")
    assert fallen(watch(flags, cutoff=None)) == {(metric,)}
    assert fallen(watch(table.assign(score=-table["score"]), cutoff=-CUTOFF, lower_is_positive=True)) == {
        (metric,)
    }
    assumed = watch(table, cutoff=None)
    assert (fallen(assumed), "decisions_not_watched" in {one.code for one in assumed.findings}) == (
        set(),
        True,
    )


def test_a_class_that_is_lost_is_named():
    rng = np.random.default_rng(0)
    truth, days = rng.integers(3, size=12_000), np.repeat(np.arange(40), 300)
    scores = rng.normal(size=(len(truth), 3)) + 2 * np.eye(3)[truth]
    scores[days >= 34, 2] = rng.normal(size=1800)
    result = liftgate.evaluate(
        np.array(list("abc"))[truth],
        scores,
        classes=list("abc"),
        logits=False,
        time=np.datetime64("2026-01-01") + days.astype("timedelta64[D]"),
        every="day",
    )
    assert (result.monitor.alarms[0].of_class, result.monitor.alarms[0].since) == ("c", day(34))
    assert ("accuracy", None) in {(alarm.metric, alarm.of_class) for alarm in result.monitor.alarms}


def test_a_recovery_is_told_and_a_second_fall_is_caught():
    table = SMALL.table(80)
    once = with_noise(table, during(table, 35, 40))
    result = watch(once[during(once, 0, 46)])
    assert (result.monitor.status, result.monitor.alarms) == ("steady", [])
    assert {alarm.since for alarm in result.monitor.recovered} == {day(35)}
    assert all(day(40) < alarm.recovered <= day(45) for alarm in result.monitor.recovered)
    assert "has recovered" in next(one.text for one in result.findings if one.code == "recovered")
    twice = watch(with_noise(once, during(once, 75)))
    assert {alarm.since for alarm in twice.monitor.alarms} == {day(75)}
    assert len(twice.monitor.recovered) == 2


def test_a_partial_recovery_is_not_one_and_a_later_collapse_shows():
    table = replace(SMALL, later_area=0.76).table(70)
    outage = watch(with_noise(table, during(table, 30, 35))).monitor
    assert (outage.status, outage.recovered) == ("dropped", [])
    later = watch(with_noise(table, during(table, 64))).monitor
    area = next(alarm for alarm in later.alarms if alarm.metric == "roc_auc")
    assert (area.since, area.after) == (day(30), pytest.approx(0.5, abs=0.03))


def test_a_fall_while_the_reference_grows_does_not_join_it():
    table = SMALL.table(50)
    monitor = watch(with_noise(table, during(table, 10))).monitor
    area = next(alarm for alarm in monitor.alarms if alarm.metric == "roc_auc")
    assert (area.since, area.raised, monitor.reference.last) == (day(10), day(10), day(9))
    assert area.before == pytest.approx(0.86, abs=0.02)


def test_a_slice_that_appears_late_gets_a_reference_of_its_own():
    table = replace(SMALL, slices=2).table(70)
    table = table[(table["slice"] == 0) | during(table, 40)]
    assert ("roc_auc", "1") in fallen(
        watch(with_noise(table, (table["slice"] == 1) & during(table, 62)), slice="slice")
    )


def test_a_named_reference_holds_a_model_that_was_worse_from_its_first_day():
    approved, table = replace(SMALL, rows=5000).table(1, seed=1), replace(SMALL, area=0.75).table(8)
    assert watch(table).monitor.status == "steady"
    for reference in (approved, liftgate.evaluate(approved, cutoff=CUTOFF)):
        monitor = watch(table, reference=reference).monitor
        area = next(alarm for alarm in monitor.alarms if alarm.metric == "roc_auc")
        assert (area.since, monitor.periods) == (day(0), 8)
        assert area.before == pytest.approx(roc_auc_score(approved["label"], approved["score"]))
    assert watch(SMALL.table(8), reference=approved).monitor.status == "steady"


def test_dates_choose_the_reference():
    table = replace(SMALL, later_area=0.7).table(50)
    assert watch(table).monitor.status == "dropped"
    monitor = watch(table, reference=f"{day(32)}..{day(41)}").monitor
    assert (monitor.status, monitor.reference.periods, monitor.reference.last) == ("steady", 10, day(41))
    for year in (2025, 2027):
        empty = watch(table, reference=f"{year}-01-01..{year}-01-31", max_drop=0.9)
        assert (empty.verdict, "no_reference" in {one.code for one in empty.findings}) == (
            "inconclusive",
            True,
        )


@pytest.mark.parametrize(
    "reference", ["2026-01-05", "2026-02-01..2026-01-01", "2026-02-30..2026-03-01", 30, "a.csv"]
)
def test_a_reference_that_is_neither_dates_nor_a_table_is_refused(reference):
    with pytest.raises(InputError, match="reference"):
        watch(SMALL.table(2), reference=reference)


def test_max_drop_blocks_a_slice_that_fell_by_more_and_no_other(broken):
    table, _ = broken
    result = watch(table, slice="slice", max_drop=0.5)
    failed = {(rule.metric, rule.of_slice) for rule in result.rules if rule.status == "fail"}
    assert (result.verdict, failed) == ("fail", {("roc_auc", "slice = 0"), ("recall", "slice = 0")})
    assert subject(result).startswith("ALARM and FAIL: ")
    assert "Has dropped from its reference" in result.to_html()
    assert watch(SMALL.table(40), max_drop=0.2).verdict == "pass"


@pytest.mark.parametrize("every", ["hour", "week", "month"])
def test_a_period_is_named_by_its_start(every):
    table = SMALL.table(12)
    place = (table["at"] - table["at"].min()).dt.days
    starts = pd.date_range("2024-01-01", periods=12, freq={"hour": "h", "week": "7D", "month": "MS"}[every])
    table = with_noise(table, place >= 9).assign(at=starts[place] + pd.Timedelta("30min"))
    [since] = {alarm.since for alarm in watch(table, every=every).monitor.alarms}
    assert since == {"hour": "2024-01-01 09:00", "week": "2024-03-04", "month": "2024-10-01"}[every]


def test_a_fall_of_a_quarter_would_be_plain_on_the_chart():
    chart = time_charts(watch(replace(SMALL, rows=3000).table(12)))[0]
    bottom, top = (float(chart.y_ticks[end]) for end in (0, -1))
    assert bottom <= 0.86 - 0.09
    assert 0.09 / (top - bottom) > 0.35


def test_a_slices_value_stays_text_in_the_alarm(broken):
    table = broken[0].assign(slice=lambda rows: rows["slice"].map({0: "<b>$x$\n"}).fillna("other"))
    result = watch(table, slice="slice")
    assert "<b>$x$" not in result.to_html()
    assert "&lt;b&gt;$x$" in result.to_html()
    assert "\n" not in subject(result)


def test_a_long_mild_fall_does_not_hide_a_collapse_from_max_drop():
    table = replace(SMALL, later_area=0.82).table(200)
    assert watch(table, max_drop=0.3, cutoff=None).verdict == "pass"
    late = during(table, 196)
    table.loc[late, "score"] = replace(SMALL, area=0.7).table(200)["score"][late]
    result = watch(table, max_drop=0.3, cutoff=None)
    assert (result.verdict, result.monitor.alarms[0].after) == ("fail", pytest.approx(0.7, abs=0.03))


def test_an_alarm_that_improves_says_so_and_stops_blocking():
    table = replace(SMALL, later_area=0.82).table(50)
    result = watch(with_noise(table, during(table, 30, 33)), max_drop=0.5, cutoff=None)
    [alarm] = result.monitor.alarms
    assert (alarm.after, alarm.latest) == pytest.approx((0.5, 0.82), abs=0.03)
    assert (result.verdict, "has since improved" in result.findings[0].text) == ("pass", True)


def test_a_fall_in_the_first_periods_is_found_once_watching_starts():
    table = SMALL.table(12)
    result = watch(with_noise(table, during(table, 3)), max_drop=0.2)
    assert {(alarm.since, alarm.raised) for alarm in result.monitor.alarms} == {(day(3), day(5))}
    assert (result.monitor.reference.last, result.verdict) == (day(2), "fail")


def test_max_drop_holds_a_short_file_to_its_own_first_half():
    table = replace(SMALL, rows=5000).table(4)
    late = during(table, 2)
    table.loc[late, "score"] = replace(SMALL, rows=5000, area=0.72).table(4)["score"][late]
    result = watch(table, max_drop=0.2)
    assert (result.monitor.status, result.verdict) == ("learning", "fail")


def test_a_general_fall_names_its_slices_in_one_line():
    table = replace(SMALL, slices=3).table(36)
    findings = watch(with_noise(table, during(table, 32)), slice="slice").alarm_findings
    assert ["over all the rows" in one.text for one in findings] == [True, False]
    assert all(f"slice = {value}" in findings[1].text for value in range(3))


def test_approved_predictions_serve_whatever_their_own_verdict_and_columns():
    good, worse = (replace(SMALL, rows=20_000, area=area).table(1).drop(columns="at") for area in (0.9, 0.75))
    failed = liftgate.evaluate(good, cutoff=CUTOFF, min_lr=99)
    result = liftgate.evaluate(worse, cutoff=CUTOFF, reference=failed, max_drop=0.2)
    assert (failed.verdict, result.verdict, result.monitor.status) == ("fail", "fail", "dropped")
    flags = liftgate.evaluate(good["label"], y_pred=good["score"] >= CUTOFF)
    many = liftgate.evaluate(list("abc") * 99, y_pred=list("abc") * 99)
    one_class = liftgate.evaluate(good[~good["label"]])
    verdicts = [
        liftgate.evaluate(worse, reference=one, max_drop=0.2).verdict for one in (flags, many, one_class)
    ]
    assert verdicts == ["fail", "inconclusive", "inconclusive"]


def test_falls_that_keep_coming_and_going_become_noise_and_a_lasting_one_is_still_caught():
    table = SMALL.table(160)
    number = (table["at"] - table["at"].min()).dt.days
    bursts = with_noise(table, (number >= 30) & (number % 8 == 0))
    assert len(watch(bursts, cutoff=None).monitor.recovered) == 3
    [alarm] = watch(with_noise(bursts, number >= 150), cutoff=None).monitor.alarms
    assert alarm.since == day(150)
