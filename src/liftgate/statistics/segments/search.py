"""The search: screen every segment, confirm the likeliest, set its rows aside, and search the rest again.

The chance of any false report is divided among all the segments that were screened (Bonferroni), so the rows that
suggest a segment may also confirm it. That finds more in a small table than a hold-out does.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from liftgate.statistics.arrays import Mask, Places
from liftgate.statistics.features import FEWEST_ROWS, Feature
from liftgate.statistics.segments.conditions import Condition, choices_of, rows_meeting
from liftgate.statistics.segments.screen import Shortlist, shortlists
from liftgate.statistics.segments.symptoms import Question, Symptom

MOST_SEGMENTS = 5
_BINS, _FINE_BINS = 20, 100
# Beyond this share of the rows, it is the rest that stands out.
_LARGEST = 0.7
_SHARE_FOR_SINGLES = 0.15
# Ranges overlap, so they err together, and Bonferroni's count is too high by about this factor. Set by simulation.
_OVERLAP = 3
# Each condition of a pair must single out worse rows among those that meet the other.
_WORTH_A_CONDITION = 3.0


class Found(NamedTuple):
    conditions: tuple[Condition, ...]
    z: float
    threshold: float

    @property
    def merit(self) -> float:
        """Its deviance, less what the best of so many would reach by chance."""
        return self.z**2 - self.threshold**2


def find_segments(
    ask: Callable[[Places], Question], features: dict[str, Feature], chance: float, copies: float = 1.0
) -> list[Found]:
    """The segments that are confirmed, in the order in which they were found.

    Parameters
    ----------
    ask
        Gives the question, for the rows at these places.
    features
        The columns to search, by name.
    chance
        The most often that any segment may be reported where there is none.
    copies
        How many times over the rows are written.
    """
    size = len(next(iter(features.values())).values())
    is_left, found = np.ones(size, bool), list[Found]()
    for _ in range(2 * MOST_SEGMENTS):
        left = np.flatnonzero(is_left)
        if len(found) == MOST_SEGMENTS or len(left) < 2 * FEWEST_ROWS:
            break
        question, own = ask(left), {name: feature.take(left) for name, feature in features.items()}
        best = _best_segment(question, own, chance, copies) if question.rows.has_every_group else None
        if best is None:
            break
        inside = rows_meeting(best.conditions, features)
        # What lies just beyond an earlier segment's edge is no new one.
        if 2 * np.count_nonzero(inside & is_left) > np.count_nonzero(inside):
            found.append(best)
        is_left &= ~inside
    return found


def _best_segment(
    question: Question, features: dict[str, Feature], chance: float, copies: float
) -> Found | None:
    confirmed = [
        (found, symptom)
        for symptom, lists in zip(question.symptoms, _screen(question, features, _BINS), strict=True)
        for shortlist, share in zip(lists, (_SHARE_FOR_SINGLES, 1 - _SHARE_FOR_SINGLES), strict=True)
        for found in _confirmed(symptom, shortlist, features, chance * share * symptom.share, copies)
    ]
    if not confirmed:
        return None
    best, symptom = max(confirmed, key=lambda pair: pair[0].merit)
    return _with_finer_edges(best, question._replace(symptoms=[symptom]), features, copies)


def _screen(question: Question, features: dict[str, Feature], bins: int) -> list[tuple[Shortlist, Shortlist]]:
    choices = [choices_of(name, feature, bins) for name, feature in features.items()]
    return shortlists(question, [own for own in choices if own.conditions])


def _confirmed(
    symptom: Symptom, shortlist: Shortlist, features: dict[str, Feature], chance: float, copies: float
) -> Iterator[Found]:
    threshold = -float(special.ndtri(chance / max(shortlist.tried / _OVERLAP, 1)))
    # The screen is only approximate, so those a little under the threshold get their turn too.
    for candidate in (one for one in shortlist.candidates if one.z > 0.7 * threshold):
        z = _z_of(candidate.conditions, symptom, features, copies, threshold)
        if z > threshold:
            yield Found(candidate.conditions, z, threshold)


def _z_of(
    conditions: tuple[Condition, ...],
    symptom: Symptom,
    features: dict[str, Feature],
    copies: float,
    least: float,
) -> float:
    """0 for a segment that is too small or large, that differs too little, or that has a condition to spare."""
    inside = rows_meeting(conditions, features)

    def against(others: Mask) -> float:
        if min(np.count_nonzero(inside), np.count_nonzero(others)) < FEWEST_ROWS:
            return 0.0
        if not symptom.matters(inside, others):
            return 0.0
        return float(min(test.confirm(inside, others) for test in symptom.tests) / np.sqrt(copies))

    z = against(~inside) if inside.mean() <= _LARGEST else 0.0
    wider = (rows_meeting((one,), features) for one in conditions) if len(conditions) > 1 else ()
    return z if z > least and all(against(own & ~inside) >= _WORTH_A_CONDITION for own in wider) else 0.0


def _with_finer_edges(found: Found, question: Question, features: dict[str, Feature], copies: float) -> Found:
    """A segment that stands well clear of chance is cut again at every percentile of its own columns."""
    own = {one.column: features[one.column] for one in found.conditions}
    if found.z < 1.5 * found.threshold or all(feature.is_category for feature in own.values()):
        return found
    [lists] = _screen(question, own, _FINE_BINS)
    finer = [
        found._replace(
            conditions=one.conditions, z=_z_of(one.conditions, question.symptoms[0], own, copies, found.z)
        )
        for one in lists[len(found.conditions) - 1].candidates
    ]
    return max([found, *finer], key=lambda one: one.z)
