"""The history of periods: however rows arrive, none counts twice and none is lost."""

import json
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import ROOT, assert_same, write
from streams import CUTOFF, Stream

from liftgate import runs
from liftgate.history.ledger import add_runs, read_ledger
from liftgate.history.model import ModelHistory
from liftgate.history.periods import Piece, Series, Span
from liftgate.history.store import model_folder
from liftgate.reporting.render import render_files
from liftgate.schemas.options import Settings

pytestmark = pytest.mark.integration

SMALL = Stream(rows=300, prevalence=0.3, slices=2)
BY_DAY = {"time": "at", "every": "day"}


def day(number):
    return str(np.datetime64("2026-01-01") + np.timedelta64(number, "D"))


def settings_of(source, **options):
    return Settings(source=source, **{"cutoff": CUTOFF, "name": "Fraud"} | options)


def keep(source, **options):
    """A run, as far as its history and without Prefect. A table is saved first."""
    if isinstance(source, pd.DataFrame):
        source.to_parquet("rows.parquet")
    settings = settings_of(source if isinstance(source, str) else "rows.parquet", **options)
    result, periods = runs.judge_source(settings, ModelHistory(settings), is_kept=True)
    runs.keep(result, {"result.json": render_files(result)["result.json"]}, settings, periods)
    return result


def by_day(table, folder="days"):
    Path(folder).mkdir(exist_ok=True)
    for at, rows in table.groupby(table["at"].dt.date):
        rows.to_parquet(f"{folder}/{at}.parquet")


def stored_rows():
    pieces = read_ledger(ModelHistory(settings_of("any")).ledger).pieces
    return [piece.rows for piece in pieces]


def days_of(table, first, end):
    return table[(table["at"] >= day(first)) & (table["at"] < day(end))]


@pytest.mark.integration
@pytest.mark.parametrize("design", [{}, {"cluster": "cluster"}])
def test_one_long_file_and_daily_runs_on_overlapping_windows_give_the_same_alarms(design):
    table = replace(SMALL, breaks_slice=True, cluster_rows=2 if design else 1).table(36)
    table = table.assign(at=table["at"] + pd.to_timedelta(np.arange(len(table)) % 1440, "min"))
    by_day(table)
    options = BY_DAY | design | {"slice": "slice"}
    whole = keep(table, out="whole", **options).monitor
    assert whole.status == "dropped"
    for end in range(3, 37):
        daily = keep("days/{day}.parquet", window="3d", date=day(end), **options).monitor
    assert_same(daily.model_dump(), whole.model_dump())
    assert sum(stored_rows()) == len(table)
    if not design:
        for end in range(1, 37):
            untimed = keep("days/{start}.parquet", date=day(end), slice="slice", out="untimed").monitor
        assert_same(untimed.model_dump(), whole.model_dump())


def test_late_labels_replace_the_periods_that_they_belong_to():
    table = SMALL.table(4).astype({"label": float})
    early = table.assign(label=table["label"].where((table["at"] < day(2)) | (table.index % 3 == 0)))
    keep(early, allow_unlabelled=True, **BY_DAY)
    assert stored_rows() == [300, 300, 100, 100]
    keep(days_of(table, 1, 4), allow_unlabelled=True, **BY_DAY)
    assert stored_rows() == [300] * 4


def test_a_correction_with_fewer_rows_replaces_and_a_few_strays_do_not():
    table = SMALL.table(5)
    keep(days_of(table, 0, 4), **BY_DAY)
    keep(pd.concat([days_of(table, 0, 4).iloc[::150], days_of(table, 4, 5)]), **BY_DAY)
    assert stored_rows() == [300] * 5
    keep(days_of(table, 2, 3).iloc[::3], **BY_DAY)
    assert stored_rows() == [300, 300, 100, 300, 300]


@pytest.mark.parametrize("window", [1, 7])
def test_weeks_are_whole_however_the_runs_cut_them(window):
    # 5 January 2026 is a Monday.
    by_day(SMALL.table(18))
    for end in range(4 + window, 19):
        monitor = keep(
            "days/{day}.parquet", window=f"{window}d", date=day(end), time="at", every="week"
        ).monitor
    assert (sum(stored_rows()), monitor.shown) == (14 * 300, [day(4), day(11)])


def test_a_look_at_other_periods_or_without_a_slice_costs_the_history_nothing():
    table = replace(SMALL, breaks_slice=True).table(39)
    first = keep(table, slice="slice", **BY_DAY).monitor
    assert keep(table, time="at", every="month").monitor.periods == 2
    keep(table, time="at")
    keep(table, **BY_DAY)
    assert keep(days_of(table, 38, 39), slice="slice", **BY_DAY).monitor == first


def test_late_rows_do_not_take_the_place_of_their_day_and_are_counted_aloud():
    table = SMALL.table(2)
    keep(days_of(table, 0, 1).iloc[45:], **BY_DAY)
    result = keep(pd.concat([table.iloc[:45], days_of(table, 1, 2)]), **BY_DAY)
    assert stored_rows() == [255, 300]
    assert "leaves out 45 rows" in next(
        one.text for one in result.findings if one.code == "period_not_counted"
    )


def test_a_row_with_a_wrong_date_does_not_stretch_its_run_over_the_others():
    table = SMALL.table(4)
    for number in range(4):
        rows = days_of(table, number, number + 1).copy()
        rows.iloc[0, 0] -= pd.Timedelta(days=number * 9)
        keep(rows, time="at")
    assert stored_rows() == [300] * 4


def test_half_days_add_up_to_their_week():
    table = days_of(SMALL.table(7), 4, 7)
    table = table.assign(at=table["at"] + pd.to_timedelta(np.arange(len(table)) % 24, "h"))
    for _, rows in table.groupby(table["at"].dt.floor("12h")):
        monitor = keep(rows, time="at", every="week").monitor
    assert (monitor.periods, sum(stored_rows())) == (1, len(table))


@pytest.mark.parametrize("first", ["2026-11-01 03:00Z", "2026-03-08 04:00Z"])
@pytest.mark.parametrize("options", [{}, {"time": "at", "every": "hour"}, {"time": "at", "every": "day"}])
def test_no_hour_is_lost_when_the_clocks_change(first, options):
    zone = "America/New_York"
    for seed, start in enumerate(pd.date_range(first, periods=6, freq="h")):
        rows = SMALL.table(1, seed).assign(at=start + pd.Timedelta("20min"))
        rows.to_parquet(f"{start.tz_convert(zone):%H}.parquet")
        keep("{start:%H}.parquet", window="1h", timezone=zone, date=start + pd.Timedelta("65min"), **options)
    assert stored_rows() == [300] * 6


def test_a_perfect_model_is_not_taken_for_a_stalled_feed():
    labels = np.arange(200) % 2
    for number in range(3):
        keep(pd.DataFrame({"label": labels, "score": labels * 9 + np.arange(200) / 999}), date=day(number))
    assert len(stored_rows()) == 3


def test_with_no_times_overlapping_windows_and_a_stalled_feed_count_once():
    table = SMALL.table(7)
    by_day(table.drop(columns="slice"))
    results = [keep("days/{day}.parquet", window="3d", date=day(end)) for end in range(3, 8)]
    assert stored_rows() == [900, 900]
    assert ["period_not_counted" in {one.code for one in r.findings} for r in results] == [0, 1, 1, 0, 1]
    assert [keep(table, date=day(end), out="stalled").monitor.periods for end in (1, 2, 3)] == [1, 1, 1]


def test_a_file_that_only_grows_is_told_to_name_its_periods():
    table = SMALL.table(3)
    results = [keep(days_of(table, 0, end), time="at") for end in (1, 2, 2)]
    assert ["period_not_counted" in {one.code for one in r.findings} for r in results] == [0, 1, 0]


def test_a_run_of_a_past_date_knows_nothing_of_later_periods():
    table = replace(SMALL, later_area=0.6).table(36)
    by_day(table)
    assert keep(table, **BY_DAY).monitor.status == "dropped"
    past = keep("days/{start}.parquet", date=day(20), **BY_DAY).monitor
    assert (past.status, past.periods, len(stored_rows())) == ("steady", 20, 36)


def test_removing_old_runs_does_not_move_the_reference():
    table = replace(SMALL, later_area=0.6).table(36)
    keep(days_of(table, 0, 33), **BY_DAY)
    shutil.rmtree("liftgate-out/runs")
    monitor = keep(days_of(table, 33, 36), **BY_DAY).monitor
    assert (monitor.status, monitor.reference.first) == ("dropped", day(0))


def test_a_slice_is_one_series_however_each_run_spells_it():
    table = replace(SMALL, breaks_slice=True).table(34)
    for first, end, names in ((0, 30, ["Web", "App"]), (30, 34, ["web", "app"])):
        rows = days_of(table, first, end)
        monitor = keep(rows.assign(slice=np.take(names, rows["slice"])), slice="slice", **BY_DAY).monitor
    assert monitor.alarms[0].slice == {"slice": "web"}


@pytest.mark.parametrize("how", ["dated", "on one day", "the same periods", "an assumed cutoff"])
def test_a_slow_slide_is_blocked_though_no_step_of_it_is_large(how):
    rng, labels = np.random.default_rng(0), np.arange(20_000) % 4 == 0
    verdicts = []
    for step in range(10):
        flags = rng.random(len(labels)) < np.where(labels, 0.8, 0.033 * 1.1**step)
        rows = pd.DataFrame({"label": labels, "prediction": flags})
        options = {"dated": {"date": day(step)}, "on one day": {}}.get(how, BY_DAY)
        if options == BY_DAY:
            days = np.arange(len(rows)) // 5000 if how == "the same periods" else np.full(len(rows), step)
            rows["at"] = np.datetime64(day(0)) + days
        if how == "an assumed cutoff":
            rows["score"] = (rows.pop("prediction") + rng.random(len(rows)) / 2 + labels / 2.01) / 2
        verdicts.append(keep(rows, cutoff=None, max_drop=0.2, **options).verdict)
    assert verdicts[:2] == ["pass"] * 2
    assert verdicts[-2:] == ["fail"] * 2


def as_stored_by_version_0_2(name, serial, **changes):
    folder = (
        model_folder(Path("liftgate-out"), "Fraud") / f"20260201T07{serial:02}00.000000Z-abc{serial:03}-pass"
    )
    folder.mkdir(parents=True)
    stored = json.loads((ROOT / f"tests/stored/format-1-{name}.json").read_text("utf-8"))
    stored["provenance"]["options"] |= changes
    return Path(write(json.dumps(stored), folder / "result.json"))


def test_runs_of_version_0_2_join_the_history_and_stay_as_they_are():
    paths = [as_stored_by_version_0_2("windows", 0), as_stored_by_version_0_2("saved-model", 1, date=day(10))]
    before = [path.read_bytes() for path in paths]
    table = days_of(replace(SMALL, area=0.6).table(14), 11, 14)
    table.to_parquet("rows.parquet")
    checked = runs.check(settings_of("rows.parquet", **BY_DAY)).monitor
    assert not Path("liftgate-out/monitor").exists()
    assert keep(table, **BY_DAY).monitor == checked
    assert (checked.periods, checked.status, checked.reference.first) == (14, "dropped", day(0))
    windows = json.loads(before[0])["slices"]["at"].values()
    assert checked.tracks[0].values[:10] == pytest.approx(
        [one["metrics"][checked.tracks[0].metric]["value"] for one in windows], abs=1e-4
    )
    assert (len(stored_rows()), [path.read_bytes() for path in paths]) == (14, before)


@pytest.mark.parametrize("name", ["two-classes", "many-classes", "error"])
def test_every_kind_of_stored_result_can_join(name):
    path = as_stored_by_version_0_2(name, 0, date=day(0))
    path.parent.rename(str(path.parent).replace("-pass", "-error" if name == "error" else "-pass"))
    assert keep(SMALL.table(1), date=day(1)).monitor.periods == 1 + (name != "error")


@pytest.mark.parametrize("is_newer", [False, True])
def test_a_history_that_cannot_be_read_blocks_max_drop_and_can_be_rebuilt(is_newer):
    keep(SMALL.table(8), **BY_DAY)
    ledger = ModelHistory(settings_of("any")).ledger
    if is_newer:
        with closing(sqlite3.connect(ledger)) as database:
            database.execute("PRAGMA user_version = 99")
    else:
        ledger.write_bytes(b"damaged" * 999)
    result = runs.check(settings_of("rows.parquet", max_drop=0.5, **BY_DAY))
    assert (result.verdict, result.findings[0].code) == ("inconclusive", "no_reference")
    ledger.unlink()
    assert keep(days_of(SMALL.table(9), 8, 9), **BY_DAY).monitor.periods == 9


def piece_of(number):
    start = datetime(2000, 1, 1) + timedelta(number)
    span, series = Span(start, start + timedelta(1)), tuple(Series("recall", "a", str(i)) for i in range(300))
    return Piece("day", span, span.in_utc(UTC), number, series, np.full((3, 300), number, float))


def add_from(first):
    """Two days a run, without end. Each is printed once it is kept."""
    for number in range(first, first + 9999, 2):
        add_runs(Path("periods.sqlite"), {str(number): [piece_of(number), piece_of(number + 1)]})
        print(number, flush=True)


@pytest.mark.integration
def test_runs_at_once_and_kills_lose_nothing():
    paths = [str(ROOT / folder) for folder in ("tests/monitor", "tests", "benchmarks")]
    code = f"import sys; sys.path += {paths}; import test_periods; test_periods.add_from(int(sys.argv[1]))"
    writers = [
        subprocess.Popen([sys.executable, "-c", code, str(first)], stdout=subprocess.PIPE, text=True)
        for first in (0, 10_000, 20_000)
    ]
    told = []
    for writer in writers:
        with writer:
            told += [int(writer.stdout.readline()) for _ in range(15)]
            writer.send_signal(signal.SIGKILL)
            told += map(int, writer.stdout.read().split())
    ledger = read_ledger(Path("periods.sqlite"))
    assert set(map(str, told)) <= ledger.runs
    assert {piece.rows for piece in ledger.pieces} == {
        int(run) + half for run in ledger.runs for half in (0, 1)
    }
    assert all((piece.figures == piece.rows).all() for piece in ledger.pieces)


def test_the_history_is_no_part_of_a_source_that_holds_the_output_folder():
    by_day(SMALL.table(2))
    assert [keep("days", out="days/reports", **BY_DAY).rows for _ in range(2)] == [600, 600]
