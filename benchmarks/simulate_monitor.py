"""How often the monitor cries wolf, and how soon it catches a fall. Exits 1 if a target is missed.

python benchmarks/simulate_monitor.py > docs/monitor-simulation.md
"""

import argparse
import json
import pickle
import subprocess
import sys
import tempfile
import zlib
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache, partial
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from environments import QUIET, python_of
from streams import CUTOFF, REFERENCE, YEAR, Stream, sample_of
from timing import missed, print_header, print_row, write

from liftgate.analyses.monitor.search import search
from liftgate.analyses.monitor.timeline import Timeline
from liftgate.history.periods import Series, Span
from liftgate.statistics.monitoring.cells import summarise_cells
from liftgate.statistics.monitoring.packed import Reference
from liftgate.statistics.monitoring.watched import FALSE_FLAGS, FOUND, RANKING, Summary

FIGURES = (RANKING, FOUND, FALSE_FLAGS)
STEADY = {
    "100 positives a day": Stream(),
    "5 positives a day": Stream(rows=100),
    "20 positives a day": Stream(rows=400),
    "1,500 positives a day": Stream(rows=30_000),
    "10,000 positives a day": Stream(rows=200_000),
    "Scores tied at about 5 levels": Stream(score_step=1.5),
    "Uneven days: 400 to 5,000 rows in nine of ten": Stream(unevenness=0.8),
    "Prevalence doubles after the reference": Stream(later_prevalence=0.1),
    "20 slices": Stream(slices=20),
    "Clusters of 10 rows": Stream(cluster_rows=10),
    "Wobble of 0.015": Stream(wobble=0.015),
    "Wobble, with 10,000 positives a day": Stream(rows=200_000, wobble=0.015),
    "Wobble, with 5 positives a day": Stream(rows=100, wobble=0.015),
    "Wobble, with uneven days": Stream(unevenness=0.8, wobble=0.015),
    "Wobble, with 20 slices": Stream(slices=20, wobble=0.015),
    "Wobble, ties, uneven days, prevalence, slices and clusters at once": Stream(
        wobble=0.015, score_step=1.5, unevenness=0.8, later_prevalence=0.1, slices=20, cluster_rows=10
    ),
    "A true ROC-AUC of 0.99": Stream(area=0.99),
}
PERSISTENT = {
    f"{persistence:g}": Stream(wobble=0.015, persistence=persistence) for persistence in (0.3, 0.7, 0.9)
}
SMALL_FALLS = {
    f"{rows // 20:,}": [Stream(rows=rows, later_area=0.86 - 0.36 * share) for share in (0.01, 0.019)]
    for rows in (100, 2000, 30_000, 200_000, 20_000_000)
}
FALLS = {
    "To 0.83": (Stream(later_area=0.83), 12),
    "To 0.83, after half a year": (Stream(later_area=0.83, steady_days=182), 12),
    "To 0.78": (Stream(later_area=0.78), 3),
    "Sliding 0.0005 a day": (Stream(slide=0.0005), 70),
}
BROKEN_SLICE = Stream(slices=5, breaks_slice=True)


class Run(NamedTuple):
    """The days, from 0, on which alarms were raised."""

    alarms: list[tuple[int, Series]]
    ranking_alarms: list[tuple[int, Series]]
    """With no cutoff, so that only ROC-AUC is watched."""
    sigmas: np.ndarray
    """How many of the reference's standard deviations each later day lies under its mean."""


def timeline_of(columns, days, slices, figures=FIGURES):
    """What the monitor makes of these rows, with no reading or gate."""
    groupings = [(columns["day"], days)]
    groupings += [(columns["day"] * slices + columns["slice"], days * slices)] if slices else []
    found = summarise_cells(sample_of(columns), CUTOFF, figures, groupings)
    table = np.concatenate([np.stack(own, axis=-1).reshape(3, days, -1) for own in found], axis=2)
    groups = [(None, None), *(("slice", str(value)) for value in range(slices))]
    starts = [datetime(2026, 1, 1) + timedelta(day) for day in range(days + 1)]
    series = [Series(figure.name, *group) for group in groups for figure in figures]
    return Timeline([Span(*ends) for ends in pairwise(starts)], series, Summary(*table))


def raised(timeline):
    return sorted(
        ((one.raised, timeline.series[one.series]) for one in search(timeline, Reference()).episodes),
        key=lambda alarm: alarm[0],
    )


def draw(stream, days, seed):
    return stream.draw(days, np.random.default_rng([zlib.crc32(repr(stream).encode()), seed]))


def run(stream, days, seed):
    timeline = timeline_of(draw(stream, days, seed), days, stream.slices)
    ranking = replace(
        timeline, series=timeline.series[::3], summary=timeline.summary.take(np.s_[:, :: len(FIGURES)])
    )
    areas = np.where(timeline.summary.size[:, 0] > 0, timeline.summary.value[:, 0], np.nan)
    sigmas = (np.nanmean(areas[:REFERENCE]) - areas) / np.nanstd(areas[:REFERENCE])
    return Run(raised(timeline), raised(ranking), np.nan_to_num(sigmas)[REFERENCE:])


@cache
def runs_of(stream, runs, later_days=YEAR):
    with ProcessPoolExecutor() as pool:
        return list(pool.map(partial(run, stream, stream.change + later_days), range(runs), chunksize=10))


def alarm_rate(runs):
    return np.mean([bool(one.alarms) for one in runs])


def sigma_rate(runs, sigmas=3):
    return np.mean([one.sigmas.max() > sigmas for one in runs])


def delay(days, stream):
    """From the first day of the change, which counts as 1, to the first of these days that is not before it."""
    return next((day - stream.change + 1 for day in days if day >= stream.change), np.inf)


def median(delays):
    return float(np.quantile(list(delays), 0.5, method="higher"))


def days_text(days):
    return f"{days:g}" if np.isfinite(days) else "over 365"


def mapie_alarms(stream, runs):
    with tempfile.TemporaryDirectory() as folder:

        def half(seeds):
            drawn = (draw(stream, stream.change + YEAR, seed) for seed in seeds)
            positives = [(one["day"][one["label"]], one["score"][one["label"]] >= CUTOFF) for one in drawn]
            path = Path(folder, f"{seeds.start}.pickle")
            path.write_bytes(pickle.dumps([(day.tolist(), (found * 1).tolist()) for day, found in positives]))
            job = [python, Path(__file__).parent / "peers/with_mapie.py", path]
            return json.loads(subprocess.check_output(job, env=QUIET))

        python = python_of("mapie")
        with ThreadPoolExecutor(2) as pool:
            found = list(chain.from_iterable(pool.map(half, [range(0, runs, 2), range(1, runs, 2)])))
    return [[] if day is None else [day] for day in found]


def report_false_alarms(years):
    write(
        "## False alarms",
        "The share of steady years with any alarm, on anything that is watched. The target is 5%.",
    )
    print_header("Stream", "liftgate", "Three sigmas, on ROC-AUC alone")
    targets = {}
    for name, stream in STEADY.items():
        runs = runs_of(stream, years)
        print_row(name, f"{alarm_rate(runs):.1%}", f"{sigma_rate(runs):.0%}")
        targets[name] = alarm_rate(runs) <= 0.05
    return targets


def report_persistence(years):
    write(
        "## Wobble that persists",
        "Here each day's wobble of 0.015 is correlated with the day before's. The true ROC-AUC then stays low for "
        "days on end, and nothing in those days tells that from a lasting fall. The 5% promise does not hold.",
    )
    print_header("Correlation", "Years with an alarm", "Alarms in such a year", "Three sigmas")
    for name, stream in PERSISTENT.items():
        runs = runs_of(stream, years // 2)
        each = np.mean([len(one.alarms) for one in runs if one.alarms] or [0])
        print_row(name, f"{alarm_rate(runs):.0%}", f"{each:.1f}", f"{sigma_rate(runs):.0%}")


def report_small_falls(years):
    write(
        "## A fall too small to matter",
        "The share of years with an alarm, when ROC-AUC has lost this much of its lead over 0.5. With many rows it "
        "never alarms. With few, chance can add to it. The target is the 5% of a steady year.",
    )
    print_header("Positives a day", "1% of the lead", "1.9% of the lead")
    targets = {}
    for name, streams in SMALL_FALLS.items():
        rates = [alarm_rate(runs_of(stream, years // 2)) for stream in streams]
        print_row(name, *(f"{rate:.1%}" for rate in rates))
        targets[f"a small fall with {name} positives a day"] = max(rates) <= 0.05
    return targets


def report_delays(years, mapie_runs):
    write(
        "## Days to the alarm",
        "Medians, with the first day of the change as day 1. Three sigmas is NannyML's rule: a day that lies that "
        "many of the reference days' standard deviations under their mean. MAPIE 1.6 is its `RiskMonitoring` on "
        f"recall, with no tolerance, over {mapie_runs} streams a cell.",
    )
    print_header("Rule", "Steady years with an alarm", *FALLS)
    steady = runs_of(Stream(), years)
    falls = {stream: runs_of(stream, years) for stream, _ in FALLS.values()}

    def row(name, days_of):
        medians = [median(delay(days_of(one), stream) for one in runs) for stream, runs in falls.items()]
        print_row(name, f"{np.mean([len(days_of(one)) > 0 for one in steady]):.1%}", *map(days_text, medians))
        return medians

    ours = row("liftgate", lambda one: [day for day, _ in one.alarms])
    ranking = row("liftgate, with no cutoff", lambda one: [day for day, _ in one.ranking_alarms])
    print_row("Target", "5%", *(target for _, target in FALLS.values()))
    row("Three sigmas", lambda one: np.flatnonzero(one.sigmas > 3) + REFERENCE)
    wide = np.quantile([one.sigmas.max() for one in steady], 0.95)
    widened = row(
        f"The same, widened to {wide:.1f}", lambda one: np.flatnonzero(one.sigmas > wide) + REFERENCE
    )
    if mapie_runs:
        rate = np.mean([bool(days) for days in mapie_alarms(Stream(), mapie_runs)])
        medians = [
            median(delay(days, stream) for days in mapie_alarms(stream, mapie_runs)) for stream in falls
        ]
        print_row("MAPIE", f"{rate:.1%}", *map(days_text, medians))
    print(
        f"\nOn the fall to 0.83, the widened rule takes {widened[0] / ours[0]:.1f} times as long. The target is 4."
    )
    targets = {
        name: max(a, b) <= target
        for (name, (_, target)), a, b in zip(FALLS.items(), ours, ranking, strict=True)
    }
    return targets | {"four times as soon": widened[0] >= 4 * ours[0]}


def report_broken_slice(years):
    runs = runs_of(BROKEN_SLICE, years, later_days=30)
    delays = np.array(
        [delay([day for day, series in one.alarms if series.value == "0"], BROKEN_SLICE) for one in runs]
    )
    others = np.mean([any(series.value not in (None, "0") for _, series in one.alarms) for one in runs])
    write(
        "## A slice that breaks",
        f"One of five equal slices turns to noise. The median of the days until it is named is {median(delays):g}, "
        f"and {np.mean(delays <= 3):.1%} of runs meet the target of 3. In {others:.1%}, a sound slice is named too.",
    )
    return {"the slice is named": median(delays) <= 3}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--years", type=int, default=600, help="simulated streams in each cell")
    parser.add_argument(
        "--mapie", type=int, default=40, help="the same for MAPIE, which is slow; 0 leaves it out"
    )
    given = parser.parse_args()
    error = np.sqrt(0.05 * 0.95 / given.years)
    write(
        "# How often the monitor is wrong",
        "`python benchmarks/simulate_monitor.py > docs/monitor-simulation.md` writes this page. It is seeded, with "
        f"other seeds than those on which the threshold was set. A cell draws {given.years:,} streams, so a rate of "
        f"5% has a standard error of {error:.1%}. The last two sections draw half as many.",
        "Unless a row says otherwise, a day has 2,000 rows and 5% positives. Scores are normal in each class, with a "
        "ROC-AUC of 0.86, and the cutoff flags 5% of negatives. A stream is 30 days of reference and then a year. "
        "Wobble is the standard deviation of the true ROC-AUC from day to day.",
    )
    targets = report_false_alarms(given.years) | report_delays(given.years, given.mapie)
    targets |= report_broken_slice(given.years) | report_small_falls(given.years)
    report_persistence(given.years)
    return missed(targets)


if __name__ == "__main__":
    sys.exit(main())
