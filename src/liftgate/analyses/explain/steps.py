"""The order in which a run is explained: leaks, drift, estimates, the split of a fall, and segments."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from liftgate.analyses.analysis import Section, StepRunner
from liftgate.analyses.evaluation import Evaluation
from liftgate.analyses.explain import drift, estimates, segments
from liftgate.analyses.explain.contrast import Contrast, contrast_of, respelled, with_profiles
from liftgate.analyses.explain.fall import fall_of, split
from liftgate.analyses.explain.judged import Judged
from liftgate.analyses.explain.leaks import leaks_of
from liftgate.analyses.explain.traffic import Traffic, awaits_labels, is_wanted, traffic_of
from liftgate.analyses.monitor.watch import Watch
from liftgate.dataset.dataset import Dataset
from liftgate.history.past import Past
from liftgate.history.periods import Piece
from liftgate.schemas.options import TableOptions
from liftgate.schemas.result import Report
from liftgate.schemas.roles import named
from liftgate.statistics.arrays import Places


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
        return Explained([], with_profiles(run.watch.pieces, None, run.figures))
    traffic, contrast, profile, pieces = step("profile", _profiled, run, options)
    drifted = step("drift", drift.analyse, run.dataset, traffic, contrast, options)
    sections = []
    if run.evaluation and run.dataset.features:
        sections += step("segments", _located, run, traffic, contrast, drifted)
    sections += [drifted.section, profile]
    if contrast.reference and awaits_labels(run.dataset, options, run.past):
        sections.append(
            step("estimates", estimates.analyse, traffic, contrast, run.watch, run.past, options.confidence)
        )
    return Explained(sections, pieces, drifted)


def profile_of(dataset: Dataset, options: TableOptions) -> Section:
    """For a run that is only to be a reference."""
    return Section(profile=traffic_of(dataset, options).profiles([None])[0]) if options.explain else Section()


def _profiled(run: Run, options: TableOptions) -> tuple[Traffic, Contrast, Section, list[Piece]]:
    traffic = traffic_of(run.dataset, options)
    profile = traffic.profiles([None])[0] if options.explain else {}
    pieces = with_profiles(run.watch.pieces, traffic, run.figures.model_copy(update={"profile": profile}))
    return traffic, contrast_of(traffic, run.watch, run.past), Section(profile=profile), pieces


def _located(run: Run, traffic: Traffic, contrast: Contrast, drifted: drift.Drifted) -> list[Section]:
    assert run.evaluation
    rows = Judged(run.evaluation.overall, run.dataset.features)
    leaks = leaks_of(rows)
    rows = replace(rows, features={name: one for name, one in rows.features.items() if name not in leaks})
    present = _among_judged(contrast.present, traffic) if contrast.reference else np.empty(0, int)
    of_mix, compared = Section(), None
    fall = fall_of(run.evaluation, present, run.watch) if len(present) else None
    roles = named(drifted.shifts, "explain")
    if fall and (shifts := {name: drifted.shifts[roles[name]] for name in rows.features if name in roles}):
        is_labelled = (
            traffic.is_labelled if contrast.present is None else traffic.is_labelled[contrast.present]
        )
        of_mix = split(fall, shifts, is_labelled)
    has_fallen = fall or (run.watch.alarms and len(present))
    if has_fallen and (before := _reference_rows(run, rows, _among_judged(contrast.earlier, traffic))):
        compared = before, rows.take(present)
    return [Section(leaks.values()), segments.analyse(rows, compared), of_mix]


def _among_judged(rows: Places | None, traffic: Traffic) -> Places:
    """Where these rows of the traffic are among those that have labels."""
    places = np.cumsum(traffic.is_labelled) - 1
    return places[traffic.is_labelled] if rows is None else places[rows[traffic.is_labelled[rows]]]


def _reference_rows(run: Run, rows: Judged, earlier: Places) -> Judged | None:
    """None where the reference is known only by its summaries."""
    if approved := run.approved_rows:
        is_alike = approved.overall.is_multiclass == rows.performance.is_multiclass
        return (
            Judged(approved.overall, respelled(approved.dataset.features, rows.features))
            if is_alike
            else None
        )
    return rows.take(earlier) if len(earlier) else None
