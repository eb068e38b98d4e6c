"""The things that segments are searched for: a weak model, a worse one than its champion, and a fall."""

import math
from functools import partial

import numpy as np

from liftgate.schemas.result import SegmentKind
from liftgate.statistics.arrays import Floats, Mask, Places
from liftgate.statistics.levels import area_of, levels_of, mid_shares, normal_scores
from liftgate.statistics.sample import Sample
from liftgate.statistics.segments.miscalibration import Calibration
from liftgate.statistics.segments.symptoms import Grouped, Question, Symptom, shortfall

# In standard deviations of a class's scores.
_LEAST_SHIFT = 0.4
# Of ROC-AUC's lead over guessing.
_LEAST_LOSS, _LEAST_LOSS_IF_CALIBRATED = 0.15, 0.3
_LEAST_AREA_GAP, _LEAST_ACCURACY_GAP = 0.02, 0.03
# The share of the scores' variance that a column may explain before its narrow ranges are hard as a matter of course.
_STRONG_FEATURE = 0.1
_SURE_OF_MISCALIBRATION = 2.5
_FEWEST_LEVELS = 8


def where_weak(sample: Sample) -> Question:
    """Where the classes are told apart less well, or positives are missed, or negatives are flagged.

    More positives alone make no segment weak, since each class is compared with itself. Nor do low scores alone,
    as in a low range of a strong feature: the scores must also promise fewer positives than there are.
    """
    rows, levels = _by_class(sample), _levels(sample)
    calibration, placed = Calibration(rows, levels), _placements(rows, levels)

    def loses(share: float, inside: Mask, outside: Mask) -> bool:
        here, elsewhere = (area_of(rows.by_level(levels, own)) - 0.5 for own in (inside, outside))
        return here <= elsewhere - max(share * elsewhere, _LEAST_AREA_GAP)

    def is_no_strong_feature(codes: Places) -> bool:
        return _variance_explained(rows, calibration.ranks[levels], codes) < _STRONG_FEATURE

    separation, flattening = shortfall(rows, placed, [1, 1]), calibration.flattening()
    misses = Symptom(0.05, (shortfall(rows, placed, [0, 1], _LEAST_SHIFT), calibration.excess(1)))
    false_alarms = Symptom(0.05, (shortfall(rows, placed, [1, 0], _LEAST_SHIFT), calibration.excess(-1)))
    separates_less = Symptom(
        0.8, (separation,), partial(loses, _LEAST_LOSS_IF_CALIBRATED), is_no_strong_feature
    )
    if is_finely_scored(levels):
        symptoms = [
            separates_less,
            Symptom(0.1, (flattening,), partial(loses, _LEAST_LOSS)),
            misses,
            false_alarms,
        ]
    else:
        # A sound model flags nothing among its safest rows, and so seems not to separate them at all.
        symptoms = [separates_less._replace(tests=(separation, flattening)), misses, false_alarms]
    return Question(rows, [rows.weights, rows.weights * placed, *calibration.summands], symptoms)


def is_finely_scored(levels: Places) -> bool:
    """Flags, or a few grades, hide most of what the model knows."""
    return bool(levels.max() >= _FEWEST_LEVELS)


def diagnose(sample: Sample, inside: Mask) -> tuple[SegmentKind, float | None]:
    """Whether the model is wrong in a weak segment or its rows are hard, and any clear odds ratio at like scores."""
    levels = _levels(sample)
    if not is_finely_scored(levels):
        return "weak", None
    calibration = Calibration(_by_class(sample), levels)
    if calibration.flattening().confirm(inside, ~inside) >= _SURE_OF_MISCALIBRATION:
        return "wrong", None
    change = calibration.log_odds_ratio(inside, _SURE_OF_MISCALIBRATION)
    return ("hard", None) if change is None else ("wrong", math.exp(change))


def where_worse_than(model: Sample, champion: Sample) -> Question:
    """Where the model falls behind its champion, and by more than it does elsewhere."""
    rows, ours, theirs = _by_class(model), _levels(model), _levels(champion)
    lead = _placements(rows, ours) - _placements(rows, theirs)

    def matters(inside: Mask, outside: Mask) -> bool:
        here, elsewhere = (
            area_of(rows.by_level(theirs, own)) - area_of(rows.by_level(ours, own))
            for own in (inside, outside)
        )
        return here >= max(2 * elsewhere, _LEAST_AREA_GAP)

    symptom = Symptom(1, (shortfall(rows, lead, [1, 1], is_skewed=True),), matters)
    return Question(rows, [rows.weights, rows.weights * lead], [symptom])


def where_fallen(sample: Sample, is_later: Mask) -> Question:
    """Where the later rows do worse than the earlier ones, and by twice as much as elsewhere."""
    rows, levels = Grouped(2 * is_later + sample.is_positive, 4, sample.design), _levels(sample)
    placed = _placements(rows, levels)
    as_before = _placements(rows, levels, against=[0, 1, 0, 1])

    def area_lost(own: Mask) -> float:
        counts = rows.by_level(levels, own)
        return area_of(counts[:2]) - area_of(counts[2:])

    def of_class(side: int) -> Symptom:
        def lost(own: Mask) -> float:
            means = rows.sums(rows.weights * as_before, own) / np.maximum(
                rows.sums(rows.weights, own), 1e-300
            )
            return float(means[side] - means[2 + side])

        test = shortfall(rows, placed, [[-1, 0, 1, 0], [0, -1, 0, 1]][side])
        return Symptom(
            0.2, (test,), lambda inside, outside: lost(inside) >= max(2 * lost(outside), _LEAST_SHIFT)
        )

    of_ranking = Symptom(
        0.6,
        (shortfall(rows, placed, [-1, -1, 1, 1]),),
        lambda inside, outside: area_lost(inside) >= max(2 * area_lost(outside), _LEAST_AREA_GAP),
    )
    return Question(rows, [rows.weights, rows.weights * placed], [of_ranking, of_class(0), of_class(1)])


def where_inaccurate(pooled: Sample, classes: Places, is_later: Mask | None = None) -> Question:
    """With many classes: where more rows are wrong than their classes explain, or than were earlier.

    If the sample has each row's top score, more must also be wrong than those scores promise.
    """
    groups = np.zeros(len(classes), np.intp) if is_later is None else is_later.astype(np.intp)
    rows, signs = (
        Grouped(groups, 1 if is_later is None else 2, pooled.design),
        [1] if is_later is None else [-1, 1],
    )
    is_right = pooled.flags_at(None)

    def beyond_usual(likeness: Places) -> Floats:
        cells = likeness.astype(np.intp) * rows.size + groups
        usual = np.bincount(cells, rows.weights * is_right) / np.maximum(
            np.bincount(cells, rows.weights), 1e-300
        )
        return np.asarray(is_right - usual[cells])

    likenesses = [classes] if pooled.scores is None else [classes, levels_of(pooled.scores, is_right)]
    residuals = list(map(beyond_usual, likenesses))
    tests = [
        shortfall(rows, own, signs, _LEAST_ACCURACY_GAP, is_skewed=True, summand=place)
        for place, own in enumerate(residuals, 1)
    ]
    return Question(
        rows, [rows.weights, *(rows.weights * own for own in residuals)], [Symptom(1, tuple(tests))]
    )


def _by_class(sample: Sample) -> Grouped:
    return Grouped(sample.is_positive.astype(np.intp), 2, sample.design)


def _levels(sample: Sample) -> Places:
    scores = sample.flags_at(None).astype(float) if sample.scores is None else sample.scores
    return levels_of(scores, sample.is_positive)


def _placements(rows: Grouped, levels: Places, against: list[int] | None = None) -> Floats:
    """Each row's normal score in its own group, or in the one that `against` gives. Higher is better placed."""
    by_level = normal_scores(mid_shares(rows.by_level(levels)))
    by_level[::2] *= -1
    return np.asarray((by_level if against is None else by_level[against])[rows.groups, levels])


def _variance_explained(rows: Grouped, values: Floats, codes: Places) -> float:
    """Within the classes, and in the way that they share: the covariance of their means over a column's bins.

    A bin whose positives score lower and whose negatives score higher is weak, and adds nothing to it.
    """
    weights = rows.by_level(codes)
    totals = np.maximum(weights.sum(axis=1), 1e-300)
    centred = values - (rows.sums(rows.weights * values) / totals)[rows.groups]
    sums = np.bincount(rows.groups * weights.shape[1] + codes, rows.weights * centred, weights.size)
    means = sums.reshape(weights.shape) / np.maximum(weights, 1e-300)
    covariance = np.average(means[0] * means[1], weights=np.sqrt(weights[0] * weights[1]) + 1e-300)
    variance = np.sqrt((rows.sums(rows.weights * centred**2) / totals).prod())
    return float(covariance / variance) if variance else 0.0
