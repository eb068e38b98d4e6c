"""The order in which a run is explained: leaks, drift, estimates, the split of a fall, and segments."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from liftgate.analyses.analysis import Section, StepRunner
from liftgate.analyses.evaluation import Evaluation
from liftgate.analyses.explain import drift, estimates, segments
from liftgate.analyses.explain.contrast import (
    Contrast,
    contrast_of,
    first_of_fall,
    first_of_latest,
    respelled,
    with_profiles,
)
from liftgate.analyses.explain.fall import fall_of, split
from liftgate.analyses.explain.labelled import Labelled
from liftgate.analyses.explain.leaks import leaks_of
from liftgate.analyses.explain.traffic import Traffic, awaits_labels, is_wanted, traffic_of
from liftgate.analyses.monitor.watch import Watch
from liftgate.dataset.dataset import Dataset
from liftgate.history.past import Past
from liftgate.history.periods import Piece
from liftgate.history.profiles import for_reports
from liftgate.schemas.options import TableOptions
from liftgate.schemas.result import Report
from liftgate.schemas.roles import named
from liftgate.statistics.arrays import Places
from liftgate.statistics.drift.distance import Shift


class Explained(NamedTuple):
    sections: list[Section]
    pieces: Sequence[Piece]
    """What history is to keep, now with their profiles."""
    drifted: drift.Drifted | None = None


class Run(NamedTuple):
    """What is known of a run once the monitor has seen it."""

    dataset: Dataset
    evaluation: Evaluation | None
    """None for rows that have no labels."""
    figures: Report
    watch: Watch
    past: Past
    approved_rows: Evaluation | None


def explain(run: Run, options: TableOptions, step: StepRunner) -> Explained:
    if not is_wanted(run.dataset, options, run.past):
        return Explained([], with_profiles(run.watch, None, run.figures))
    traffic, latest, profile, pieces = step("profile", _profiled, run, options)
    drifted = step("drift", drift.analyse, run.dataset, traffic, latest, options)
    sections = []
    if run.evaluation and options.explain:
        sections += step("segments", _diagnosed, run, traffic, latest, drifted, options)
    sections += [drifted.section, profile]
    if latest.reference and awaits_labels(run.dataset, options, run.past):
        sections.append(
            step("estimates", estimates.analyse, traffic, latest, run.watch, run.past, options.confidence)
        )
    return Explained(sections, pieces, drifted)


def profile_of(dataset: Dataset, options: TableOptions) -> Section:
    """For a run that is only to be a reference, and whose result is written nowhere."""
    return Section(profile=traffic_of(dataset, options).profile)


def _profiled(run: Run, options: TableOptions) -> tuple[Traffic, Contrast, Section, list[Piece]]:
    traffic = traffic_of(run.dataset, options)
    latest = contrast_of(traffic, run.watch, run.past, first_of_latest(traffic))
    profile = for_reports(traffic.profile) if options.explain or options.max_drift else {}
    return traffic, latest, Section(profile=profile), with_profiles(run.watch, traffic, run.figures)


def _diagnosed(
    run: Run, traffic: Traffic, latest: Contrast, drifted: drift.Drifted, options: TableOptions
) -> list[Section]:
    """The leaks, the segments, and the split of any fall."""
    assert run.evaluation
    everything = Labelled(run.evaluation.overall, run.dataset.features)
    presence = {name: one for name, one in run.dataset.skipped.items() if one}
    leaks = leaks_of(replace(everything, features=everything.features | presence))
    rows = everything.without(leaks)
    first = first_of_fall(traffic, run.watch)
    since, shifts = latest, drifted.shifts
    if first != first_of_latest(traffic):
        since = contrast_of(traffic, run.watch, run.past, first)
        shifts = drift.shifts_of(run.dataset, traffic, since, options)
    of_mix, compared = (
        _of_fall(run, rows, traffic, since, shifts, options) if since.reference else (Section(), None)
    )
    return [Section(leaks.values()), segments.analyse(rows, compared), of_mix]


def _of_fall(
    run: Run,
    rows: Labelled,
    traffic: Traffic,
    since: Contrast,
    by_role: Mapping[str, Shift],
    options: TableOptions,
) -> tuple[Section, tuple[Labelled, Labelled] | None]:
    """If performance has fallen: its split, and the rows before and since, where both are at hand."""
    present = np.arange(len(traffic.periods)) if since.present is None else since.present
    places = _among_judged(present, traffic)
    if not len(places):
        return Section(), None
    later = rows.take(places)
    fall = fall_of(later.performance, run.watch)
    if not (fall or run.watch.alarms):
        return Section(), None
    shifts = {
        name: by_role[role] for name, role in named(by_role, "explain").items() if name in rows.features
    }
    of_mix, is_labelled = Section(), traffic.is_labelled[present]
    if fall and shifts:
        expected = estimates.estimate_of(traffic, since, present[is_labelled], options.confidence)
        of_mix = split(fall, shifts, is_labelled, expected)
    before = _reference_rows(run, rows, _among_judged(since.earlier, traffic))
    # A range of numbers that have moved holds other rows than it did, so a fall in it would only be their mix.
    moved = [
        name for name, one in shifts.items() if one.is_beyond_chance and not rows.features[name].is_category
    ]
    return of_mix, None if before is None else (before.without(moved), later)


def _among_judged(rows: Places, traffic: Traffic) -> Places:
    """Where these rows of the traffic are among those that have labels."""
    return (np.cumsum(traffic.is_labelled) - 1)[rows[traffic.is_labelled[rows]]]


def _reference_rows(run: Run, rows: Labelled, earlier: Places) -> Labelled | None:
    """None where the reference is known only by its summaries."""
    approved = run.approved_rows
    if approved is None:
        return rows.take(earlier) if len(earlier) else None
    if approved.overall.is_multiclass != rows.performance.is_multiclass:
        return None
    return Labelled(approved.overall, respelled(approved.dataset.features, rows.features))
