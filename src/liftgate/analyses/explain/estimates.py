"""What the scores suggest of periods that have no labels yet, and how near that came for those that have."""

from collections.abc import Iterator

import numpy as np

from liftgate.analyses.analysis import Section
from liftgate.analyses.explain.contrast import Contrast, contrast_of, name_of, own_periods
from liftgate.analyses.explain.traffic import Traffic
from liftgate.analyses.monitor.watch import Watch
from liftgate.history.past import Past
from liftgate.history.periods import Piece, Series
from liftgate.history.profiles import FLAGS, SCORES, from_json
from liftgate.reporting.estimates import about_estimate
from liftgate.schemas.findings import info, warning
from liftgate.schemas.result import Estimate, EstimatedPeriod, Finding, Histogram
from liftgate.statistics.arrays import Places
from liftgate.statistics.drift.expectation import Calibrated, calibrate, expected
from liftgate.statistics.drift.histograms import counts_on, effective_size, rebinned, total_of
from liftgate.statistics.metrics.of_counts import ACCURACY, LR_PLUS, PRECISION, RECALL, SPECIFICITY
from liftgate.statistics.metrics.of_ranks import ROC_AUC
from liftgate.statistics.monitoring.watched import RANKING
from liftgate.text import count

_OF_FLAGS = (RECALL, PRECISION, SPECIFICITY, LR_PLUS, ACCURACY)
_MOST_PERIODS, _LATEST_PERIODS = 30, 5


def awaited_periods(traffic: Traffic) -> Places:
    """Those in which most rows have no label."""
    return np.flatnonzero(
        2 * np.bincount(traffic.periods, traffic.is_labelled) < np.bincount(traffic.periods)
    )


def analyse(traffic: Traffic, contrast: Contrast, watch: Watch, past: Past, confidence: float) -> Section:
    awaited, calibrated = awaited_periods(traffic), _calibrated(contrast)
    if calibrated is None or SCORES not in traffic.features:
        text = (
            "Nothing is estimated without labels. That takes two classes, scores, and a labelled reference."
        )
        return Section([info("no_estimate", text)] if len(awaited) else [])

    labelled = np.setdiff1d(np.flatnonzero(np.bincount(traffic.periods)), awaited)
    # While every labelled period is in the reference, the latest of them is checked against those before it.
    checked = (
        contrast
        if contrast.later or not len(labelled)
        else contrast_of(traffic, watch, past, int(labelled[-1]))
    )
    periods = list(_checked(traffic, checked, watch, set(awaited.tolist()), confidence))
    findings, estimated = list(_on_past_estimates(periods)), {}
    if len(awaited):
        rows = np.flatnonzero(np.isin(traffic.periods, awaited))
        estimated = _of_rows(calibrated, traffic, rows, confidence)
        findings.insert(0, _on_estimate(estimated[ROC_AUC.name], len(rows), calibrated.area))
    for place in awaited[-_MOST_PERIODS:] if traffic.starts else ():
        own = traffic.by_period[place]
        area = _of_rows(calibrated, traffic, own, confidence)[ROC_AUC.name]
        periods.append(EstimatedPeriod(period=name_of(traffic.starts[place]), rows=len(own), estimated=area))
    return Section(
        findings, estimated=estimated, estimated_periods=sorted(periods, key=lambda one: one.period)
    )


def estimate_of(traffic: Traffic, contrast: Contrast, rows: Places, confidence: float) -> dict[str, Estimate]:
    """What the scores of these rows suggest. Empty where nothing can be estimated."""
    calibrated = _calibrated(contrast)
    return (
        _of_rows(calibrated, traffic, rows, confidence) if calibrated and SCORES in traffic.features else {}
    )


def _calibrated(contrast: Contrast) -> Calibrated | None:
    return calibrate([profile[SCORES] for profile in contrast.reference if SCORES in profile])


def _of_rows(
    calibrated: Calibrated, traffic: Traffic, rows: Places, confidence: float
) -> dict[str, Estimate]:
    scores, design = traffic.feature(SCORES, rows).values(), traffic.design_of(rows)
    has_flags = FLAGS in traffic.features
    flags = traffic.feature(FLAGS, rows).values().view(bool) if has_flags else np.zeros(len(rows), bool)
    counts = [
        counts_on(calibrated.edges, scores[own], design.take(own).row_weight)[:-1] for own in (~flags, flags)
    ]
    metrics = [ROC_AUC, *(_OF_FLAGS if has_flags else ())]
    return expected(calibrated, np.array(counts), effective_size(design, len(rows)), metrics, confidence)


def _checked(
    traffic: Traffic, contrast: Contrast, watch: Watch, awaited: set[int], confidence: float
) -> Iterator[EstimatedPeriod]:
    """The latest periods that have labels. An estimate uses none of theirs, so it is as it was before they came."""
    calibrated = _calibrated(contrast)
    if calibrated is None:
        return
    pieces = [piece for piece in contrast.later if _area_of(piece) is not None][-_MOST_PERIODS:]
    own = own_periods(traffic, watch, pieces)
    for piece in (piece for piece in pieces if own.get(piece) not in awaited):
        if piece in own:
            rows = traffic.by_period[own[piece]]
            estimate = _of_rows(calibrated, traffic, rows[traffic.is_labelled[rows]], confidence)[
                ROC_AUC.name
            ]
        elif (scores := from_json(piece.profile).get(SCORES)) and scores.positives:
            estimate = _of_histogram(calibrated, scores, confidence)
        else:
            continue
        name = name_of(piece.period.start)
        yield EstimatedPeriod(period=name, rows=piece.rows, estimated=estimate, actual=_area_of(piece))


def _area_of(piece: Piece) -> float | None:
    has_area = piece.series[0] == Series(RANKING.name) and piece.figures[1, 0] > 0
    return float(piece.figures[0, 0]) if has_area else None


def _of_histogram(calibrated: Calibrated, scores: Histogram, confidence: float) -> Estimate:
    counts = rebinned(scores.edges, np.add(scores.positives, scores.negatives).tolist(), calibrated.edges)
    size = scores.size * float(counts.sum()) / total_of(scores)
    return expected(calibrated, np.maximum(counts, 0)[None], size, [ROC_AUC], confidence)[ROC_AUC.name]


def _on_estimate(area: Estimate, rows: int, before: float) -> Finding:
    text = about_estimate(area, rows, before)
    if area.high is not None and area.high < before - RANKING.least_fall(np.array(before)):
        return warning("estimated_drop", text, "Label some of these rows to be sure.")
    return info("estimate", text)


def _on_past_estimates(periods: list[EstimatedPeriod]) -> Iterator[Finding]:
    latest = periods[-_LATEST_PERIODS:]
    under = [one for one in latest if (one.actual or 0) < (one.estimated.low or 0)]
    least = RANKING.least_fall(np.array(latest[-1].estimated.value or 0)) if latest else 0
    if 2 * len(under) > len(latest) and _mean_error(latest) > least:
        text = f"The latest labels show that estimates of ROC-AUC were too high, by {_how_far(latest)}."
        yield warning(
            "estimates_too_high", text, "The scores no longer mean what they did, so do not rely on them."
        )
    elif periods:
        yield info(
            "estimates_checked", f"The labels show that estimates of ROC-AUC were off by {_how_far(periods)}."
        )


def _mean_error(periods: list[EstimatedPeriod]) -> float:
    return float(np.mean([abs((one.estimated.value or 0) - (one.actual or 0)) for one in periods]))


def _how_far(periods: list[EstimatedPeriod]) -> str:
    over = f" on average, over {count(len(periods), 'period')}" if len(periods) > 1 else ""
    return f"{_mean_error(periods):.3f}{over}"
