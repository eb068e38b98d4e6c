"""The segments in which the model is weak, is behind its champion, or has fallen."""

from collections.abc import Iterator
from functools import partial
from typing import get_args

import numpy as np

from liftgate.analyses.analysis import Section
from liftgate.analyses.explain import searches
from liftgate.analyses.explain.judged import Judged
from liftgate.reporting.segments import about_segment
from liftgate.schemas.findings import info, warning
from liftgate.schemas.result import Finding, Segment, SegmentKind
from liftgate.statistics.arrays import Mask
from liftgate.statistics.segments.conditions import rows_meeting
from liftgate.text import count

_FALSE_REPORTS = 0.05
_MOST_TOLD = 3
_CODES_AND_ACTIONS = {
    "fall": ("fallen_segment", "Find what changed for those rows."),
    "behind_champion": ("behind_champion", "Find what the champion knows of those rows."),
    "wrong": (
        "weak_segment",
        "Check those rows' inputs, and whether the model was trained on any like them.",
    ),
    "hard": ("hard_segment", "A new input would help more than training again."),
}


def analyse(rows: Judged, fall: tuple[Judged, Judged] | None) -> Section:
    """`fall` is the reference's rows and those since a fall, where both are at hand."""
    if not rows.features:
        return Section()
    asked = [partial(searches.weak, rows)]
    if rows.performance.rivals:
        asked.append(partial(searches.behind_champion, rows))
    if fall:
        asked.append(partial(searches.fallen, *fall))
    found = [one for search in asked for one in search(_FALSE_REPORTS / len(asked))]
    found.sort(key=lambda one: (get_args(SegmentKind).index(one.segment.kind), -one.segment.cost))
    segments = list(_distinct(found, rows))
    return Section(_findings(segments, len(rows.features), fall is not None), segments=segments)


def _distinct(found: list[searches.Located], rows: Judged) -> Iterator[Segment]:
    """Two searches may find the same rows, which are told once, as the first has them."""
    taken: list[Mask] = []
    for segment, conditions in found:
        inside = rows_meeting(conditions, rows.features)
        if not any(
            2 * np.count_nonzero(inside & other) > np.count_nonzero(inside | other) for other in taken
        ):
            taken.append(inside)
            yield segment


def _findings(segments: list[Segment], columns: int, has_fall: bool) -> Iterator[Finding]:
    advised = set()
    for segment in segments[:_MOST_TOLD]:
        code, action = _CODES_AND_ACTIONS[segment.kind]
        yield (info if segment.kind == "hard" else warning)(
            code, about_segment(segment), "" if code in advised else action
        )
        advised.add(code)
    if rest := len(segments[_MOST_TOLD:]):
        yield info("more_segments", f"The card has {count(rest, 'more segment')}.")
    searched = f"{count(columns, 'column')}{', alone or in pairs' if columns > 1 else ''}"
    if has_fall and not any(segment.kind == "fall" for segment in segments):
        yield info("no_segment", f"The fall is not shown to lie in any one segment of {searched}.")
    elif not segments:
        yield info("no_segment", f"No weak segment is confirmed in {searched}.")
