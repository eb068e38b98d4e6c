"""The segments in which the model is weak, is behind its champion, or has fallen."""

from collections.abc import Iterator
from functools import partial
from typing import get_args

import numpy as np

from liftgate.analyses.analysis import Section
from liftgate.analyses.explain import searches
from liftgate.analyses.explain.labelled import Labelled
from liftgate.reporting.segments import about_segment
from liftgate.schemas.findings import info, warning
from liftgate.schemas.result import Finding, Segment, SegmentKind
from liftgate.statistics.features import FEWEST_ROWS
from liftgate.statistics.segments.conditions import rows_meeting
from liftgate.statistics.segments.symptoms import FEWEST_IN_GROUP
from liftgate.text import count

_FALSE_REPORTS = 0.05
_MOST_TOLD = 3


def analyse(rows: Labelled, fall: tuple[Labelled, Labelled] | None) -> Section:
    """`fall` is the reference's rows and those since a fall, where both are at hand."""
    if not rows.features:
        return Section()
    summary = rows.performance.model.summary
    fewest = (
        rows.performance.rows if rows.performance.is_multiclass else min(summary.positives, summary.negatives)
    )
    if fewest < 2 * FEWEST_IN_GROUP or rows.performance.rows < 2 * FEWEST_ROWS:
        return Section(
            [info("no_segment", "There are too few rows of each class to search for weak segments.")]
        )
    asked = [partial(searches.weak, rows)]
    if rows.performance.rivals:
        asked.append(partial(searches.behind_champion, rows))
    if fall:
        asked.append(partial(searches.fallen, *fall))
    found = [one for search in asked for one in search(_FALSE_REPORTS / len(asked))]
    found.sort(key=lambda one: (get_args(SegmentKind).index(one.segment.kind), -one.segment.cost))
    segments = list(_distinct(found, rows, fall[1] if fall else rows))
    return Section(_findings(segments, len(rows.features), fall is not None), segments=segments)


def _distinct(found: list[searches.Located], rows: Labelled, since_fall: Labelled) -> Iterator[Segment]:
    """Two searches may find the same rows, which are told once, as the first has them."""
    told: list[searches.Located] = []

    def are_alike(first: searches.Located, second: searches.Located) -> bool:
        among = since_fall if first.segment.kind == "fall" else rows
        ours, theirs = (rows_meeting(one.conditions, among.features) for one in (first, second))
        return bool(2 * np.count_nonzero(ours & theirs) > np.count_nonzero(ours | theirs))

    for one in found:
        if not any(are_alike(earlier, one) for earlier in told):
            told.append(one)
            yield one.segment


def _findings(segments: list[Segment], columns: int, has_fall: bool) -> Iterator[Finding]:
    for place, segment in enumerate(segments[:_MOST_TOLD]):
        is_advised = any(earlier.kind == segment.kind for earlier in segments[:place])
        yield _finding(segment).model_copy(update={"action": ""} if is_advised else {})
    if rest := len(segments[_MOST_TOLD:]):
        yield info("more_segments", f"The card has {count(rest, 'more segment')}.")
    searched = f"{count(columns, 'column')}{', alone or in pairs' if columns > 1 else ''}"
    if has_fall and not any(segment.kind == "fall" for segment in segments):
        yield info("no_segment", f"The fall is not shown to lie in any one segment of {searched}.")
    elif not segments:
        yield info("no_segment", f"No weak segment is confirmed in {searched}.")


def _finding(segment: Segment) -> Finding:
    text = about_segment(segment)
    if segment.kind == "fall":
        return warning("fallen_segment", text, "Find what changed for those rows.")
    if segment.kind == "behind_champion":
        return warning("behind_champion", text, "Find what the champion knows of those rows.")
    if segment.kind in ("wrong", "weak"):
        return warning(
            "weak_segment", text, "Check those rows' inputs, and whether it was trained on any like them."
        )
    return info("hard_segment", text, "A new input would help more than training again.")
