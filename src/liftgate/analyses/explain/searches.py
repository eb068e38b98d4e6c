"""The three searches for segments, each from labelled rows to the segments that it confirms."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np

from liftgate.analyses.explain.judged import Gap, Judged, without_luck
from liftgate.schemas.result import OneOf, Range, Segment, SegmentKind
from liftgate.statistics.arrays import Places
from liftgate.statistics.features import FEWEST_ROWS, Feature, one_under_another
from liftgate.statistics.performance import Performance
from liftgate.statistics.sample import Sample, stacked
from liftgate.statistics.segments import questions
from liftgate.statistics.segments.conditions import Condition, rows_meeting
from liftgate.statistics.segments.curse import share_that_is_real
from liftgate.statistics.segments.search import Found, find_segments, rows_to_search
from liftgate.statistics.segments.symptoms import Question


class Located(NamedTuple):
    segment: Segment
    conditions: tuple[Condition, ...]


def weak(rows: Judged, chance: float) -> Iterator[Located]:
    is_multiclass, searched = rows.performance.is_multiclass, _to_search(rows)
    sample, classes, features = rows.sample.take(searched), rows.classes[searched], _taken(rows, searched)

    def ask(left: Places) -> Question:
        own = sample.take(left)
        return questions.where_inaccurate(own, classes[left]) if is_multiclass else questions.where_weak(own)

    for found in find_segments(ask, features, chance, _copies(rows)):
        is_wrong = is_multiclass or questions.do_scores_mislead(
            sample, rows_meeting(found.conditions, features)
        )
        inside = rows_meeting(found.conditions, rows.features)
        part, others = rows.on(inside), rows.values(rows.on(~inside))
        gaps = (Gap(ours, others) for ours in (rows.values(part), others, rows.values(rows.performance)))
        yield _located(
            "wrong" if is_wrong else "hard", found, rows, part, _share_searched(rows, searched), *gaps
        )


def behind_champion(rows: Judged, chance: float) -> Iterator[Located]:
    assert rows.performance.rivals
    searched = _to_search(rows)
    model, champion = (one.samples.local.take(searched) for one in rows.performance.rivals)

    def ask(left: Places) -> Question:
        return questions.where_worse_than(model.take(left), champion.take(left))

    def as_compared(part: Performance) -> list[Performance]:
        return [Performance({"": one}, part.metrics) for one in part.rivals or ()]

    for found in find_segments(ask, _taken(rows, searched), chance, _copies(rows)):
        inside = rows_meeting(found.conditions, rows.features)
        pairs = [as_compared(part) for part in (rows.on(inside), rows.on(~inside), rows.performance)]
        gaps = (Gap(*map(rows.values, pair)) for pair in pairs)
        yield _located("behind_champion", found, rows, pairs[0][0], _share_searched(rows, searched), *gaps)


def fallen(before: Judged, after: Judged, chance: float) -> Iterator[Located]:
    """`before` may be another table, whose columns count only where they are of the same kind."""
    shared = [
        name
        for name, one in after.features.items()
        if name in before.features and before.features[name].kind == one.kind
    ]
    # A date would only tell the two apart.
    names = [name for name in shared if after.features[name].kind != "date"]
    both = [before, after]
    searched = [_to_search(own, share=0.5) for own in both]
    samples = [own.sample.take(rows) for own, rows in zip(both, searched, strict=True)]
    if not names or len({(one.scores is None, one.flags is None) for one in samples}) > 1:
        return
    sample = (
        stacked(*map(_with_weights, samples))
        if any(one.design.is_weighted for one in samples)
        else stacked(*samples)
    )
    is_later = np.repeat([False, True], list(map(len, searched)))
    classes = np.concatenate([own.classes[rows] for own, rows in zip(both, searched, strict=True)])
    features = {
        name: one_under_another(
            before.features[name].take(searched[0]), after.features[name].take(searched[1])
        )
        for name in names
    }

    def ask(left: Places) -> Question:
        if after.performance.is_multiclass:
            return questions.where_inaccurate(sample.take(left), classes[left], is_later[left])
        return questions.where_fallen(sample.take(left), is_later[left])

    for found in find_segments(ask, features, chance, _copies(after)):
        then, now = (rows_meeting(found.conditions, own.features) for own in both)
        if min(then.sum(), now.sum(), (~then).sum(), (~now).sum()) < FEWEST_ROWS:
            continue
        parts = [
            (after.on(now), before.on(then)),
            (after.on(~now), before.on(~then)),
            (after.performance, before.performance),
        ]
        gaps = (Gap(*map(after.values, pair)) for pair in parts)
        yield _located("fall", found, after, parts[0][0], _share_searched(after, searched[1]), *gaps)


def _with_weights(sample: Sample) -> Sample:
    """One table's weights may all be equal, and so have been left out."""
    design = sample.design
    weights = np.ones(len(sample.is_positive)) if design.row_weight is None else design.row_weight
    return replace(sample, design=replace(design, row_weight=weights, is_weighted=True))


def _to_search(rows: Judged, share: float = 1.0) -> Places:
    is_multiclass = rows.performance.is_multiclass
    return rows_to_search(np.zeros(len(rows.classes), np.int8) if is_multiclass else rows.classes, share)


def _taken(rows: Judged, searched: Places) -> dict[str, Feature]:
    return {name: one.take(searched) for name, one in rows.features.items()}


def _copies(rows: Judged) -> float:
    return max(rows.performance.model.copies)


def _share_searched(rows: Judged, searched: Places) -> float:
    """Of the class that was searched most fully. Luck in the search does not touch the other rows."""
    classes = rows.classes
    sizes = np.bincount(classes)
    return float(np.max(np.bincount(classes[searched], minlength=len(sizes)) / np.maximum(sizes, 1)))


def _located(
    kind: SegmentKind,
    found: Found,
    rows: Judged,
    part: Performance,
    searched: float,
    inside: Gap,
    outside: Gap,
    whole: Gap,
) -> Located:
    edges = sum(one.low is not None or one.high is not None for one in found.conditions)
    real = 1 - searched * (1 - share_that_is_real(found.z, found.threshold, edges))
    metrics = {
        metric.name: without_luck(
            part.estimate(metric), inside.of(metric.name), outside.of(metric.name), real
        )
        for metric in rows.metrics
    }
    leading = rows.metrics[0].name
    segment = Segment(
        kind=kind,
        where=_described(found.conditions, rows.features),
        rows=part.rows,
        positives=None if part.is_multiclass else part.model.summary.positives,
        metrics=metrics,
        against=inside.theirs,
        cost=real * ((outside.of(leading) or 0) - (whole.of(leading) or 0)),
    )
    return Located(segment, found.conditions)


def _described(conditions: tuple[Condition, ...], features: dict[str, Feature]) -> list[OneOf | Range]:
    """Categories come first, and the two ends of one column make one range."""
    described: list[OneOf | Range] = []
    for column in sorted(
        {one.column: None for one in conditions}, key=lambda name: not features[name].is_category
    ):
        own, feature = [one for one in conditions if one.column == column], features[column]
        lows, highs = (
            [end for end in ends if end is not None] for ends in zip(*(one[2:] for one in own), strict=True)
        )
        if lows or highs:
            low, high = (_as_written(ends[0], feature) if ends else None for ends in (lows, highs))
            described.append(Range(column=column, low=low, high=high))
        else:
            key = own[0].category
            described.append(OneOf(column=column, values=[None if key is None else feature.name_of(key)]))
    return described


def _as_written(edge: float, feature: Feature) -> float | str:
    return str(date(1970, 1, 1) + timedelta(edge)) if feature.kind == "date" else edge
