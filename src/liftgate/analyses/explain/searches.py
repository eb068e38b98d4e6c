"""The three searches for segments, each from labelled rows to the segments that it confirms."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np

from liftgate.analyses.explain.labelled import Gap, Labelled, without_luck
from liftgate.schemas.result import OneOf, Range, Segment, SegmentKind
from liftgate.statistics.arrays import Places
from liftgate.statistics.features import FEWEST_ROWS, Feature, one_under_another
from liftgate.statistics.performance import Performance
from liftgate.statistics.sample import Sample, stacked, top_scores
from liftgate.statistics.segments import questions
from liftgate.statistics.segments.conditions import Condition, rows_meeting
from liftgate.statistics.segments.curse import share_that_is_real
from liftgate.statistics.segments.sampling import as_single_rows
from liftgate.statistics.segments.search import Found, find_segments
from liftgate.statistics.segments.symptoms import Question


class Located(NamedTuple):
    segment: Segment
    conditions: tuple[Condition, ...]


class _Gaps(NamedTuple):
    inside: Gap
    outside: Gap
    overall: Gap


def weak(rows: Labelled, chance: float) -> Iterator[Located]:
    is_multiclass, searched = rows.performance.is_multiclass, rows.to_search()
    sample, classes, features = (
        as_single_rows(rows.sample, searched),
        rows.classes[searched],
        _taken(rows, searched),
    )
    if is_multiclass and rows.performance.model.ranking:
        each = [one.samples.local.take(searched) for one in rows.performance.classes.values()]
        sample = replace(sample, score_chunks=[top_scores(each)])

    def ask(left: Places) -> Question:
        own = sample.take(left)
        return questions.where_inaccurate(own, classes[left]) if is_multiclass else questions.where_weak(own)

    for found in find_segments(ask, features, chance, _copies(rows)):
        kind: SegmentKind = "weak" if sample.scores is None else "wrong"
        odds_ratio = None
        if not is_multiclass:
            kind, odds_ratio = questions.diagnose(sample, rows_meeting(found.conditions, features))
        inside = rows_meeting(found.conditions, rows.features)
        part, others = rows.on(inside), rows.values(rows.on(~inside))
        gaps = _Gaps(
            *(Gap(ours, others) for ours in (rows.values(part), others, rows.values(rows.performance)))
        )
        segment = _segment(kind, found, rows, searched, part, gaps)
        yield Located(segment.model_copy(update={"odds_ratio": odds_ratio}), found.conditions)


def behind_champion(rows: Labelled, chance: float) -> Iterator[Located]:
    assert rows.performance.rivals
    searched = rows.to_search()
    model, champion = (as_single_rows(one.samples.local, searched) for one in rows.performance.rivals)

    def ask(left: Places) -> Question:
        return questions.where_worse_than(model.take(left), champion.take(left))

    def as_compared(part: Performance) -> list[Performance]:
        return [Performance({"": one}, part.metrics) for one in part.rivals or ()]

    for found in find_segments(ask, _taken(rows, searched), chance, _copies(rows)):
        inside = rows_meeting(found.conditions, rows.features)
        pairs = [as_compared(part) for part in (rows.on(inside), rows.on(~inside), rows.performance)]
        gaps = _Gaps(*(Gap(*map(rows.values, pair)) for pair in pairs))
        yield Located(_segment("behind_champion", found, rows, searched, pairs[0][0], gaps), found.conditions)


def fallen(before: Labelled, after: Labelled, chance: float) -> Iterator[Located]:
    """`before` may be another table, whose columns count only where they are of the same kind."""
    kinds = {name: one.kind for name, one in before.features.items()}
    # A date would only tell the two apart.
    names = [name for name, one in after.features.items() if kinds.get(name) == one.kind != "date"]
    earlier, later = before.to_search(share=0.5), after.to_search(share=0.5)
    samples = [as_single_rows(before.sample, earlier), as_single_rows(after.sample, later)]
    if not names or len({(one.scores is None, one.flags is None) for one in samples}) > 1:
        return
    has_weights = any(one.design.is_weighted for one in samples)
    sample = stacked(*(map(_with_weights, samples) if has_weights else samples))
    is_later = np.repeat([False, True], [len(earlier), len(later)])
    classes = np.concatenate([before.classes[earlier], after.classes[later]])
    features = {
        name: one_under_another(before.features[name].take(earlier), after.features[name].take(later))
        for name in names
    }

    def ask(left: Places) -> Question:
        if after.performance.is_multiclass:
            return questions.where_inaccurate(sample.take(left), classes[left], is_later[left])
        return questions.where_fallen(sample.take(left), is_later[left])

    for found in find_segments(ask, features, chance, _copies(after)):
        then, now = (rows_meeting(found.conditions, own.features) for own in (before, after))
        if (
            min(np.count_nonzero(side) for side in (then[earlier], now[later], ~then[earlier], ~now[later]))
            < FEWEST_ROWS
        ):
            continue
        pairs = [(after.on(now), before.on(then)), (after.on(~now), before.on(~then))]
        gaps = _Gaps(
            *(Gap(*map(after.values, pair)) for pair in (*pairs, (after.performance, before.performance)))
        )
        yield Located(_segment("fall", found, after, later, pairs[0][0], gaps), found.conditions)


def _with_weights(sample: Sample) -> Sample:
    """One table's weights may all be equal, and so have been left out."""
    design = sample.design
    weights = np.ones(len(sample.is_positive)) if design.row_weight is None else design.row_weight
    return replace(sample, design=replace(design, row_weight=weights, is_weighted=True))


def _taken(rows: Labelled, searched: Places) -> dict[str, Feature]:
    return {name: one.take(searched) for name, one in rows.features.items()}


def _copies(rows: Labelled) -> float:
    return max(rows.performance.model.copies)


def _share_searched(rows: Labelled, searched: Places) -> float:
    """Of the class that was searched most fully. Luck in the search does not touch the other rows."""
    classes = rows.classes
    sizes = np.bincount(classes, rows.sample.design.count)
    return float(np.max(np.bincount(classes[searched], minlength=len(sizes)) / np.maximum(sizes, 1)))


def _segment(
    kind: SegmentKind, found: Found, rows: Labelled, searched: Places, part: Performance, gaps: _Gaps
) -> Segment:
    edges = sum(one.low is not None or one.high is not None for one in found.conditions)
    real = 1 - _share_searched(rows, searched) * (1 - share_that_is_real(found.z, found.threshold, edges))
    metrics = {
        one.name: without_luck(part.estimate(one), gaps.inside.of(one.name), gaps.outside.of(one.name), real)
        for one in rows.metrics
    }
    leading = rows.metrics[0].name
    return Segment(
        kind=kind,
        where=_described(found.conditions, rows.features),
        rows=part.rows,
        positives=None if part.is_multiclass else part.model.summary.positives,
        metrics=metrics,
        against=gaps.inside.theirs,
        cost=real * ((gaps.outside.of(leading) or 0) - (gaps.overall.of(leading) or 0)),
    )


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
