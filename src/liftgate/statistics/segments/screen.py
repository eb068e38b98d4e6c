"""Scoring every condition and every pair of conditions at once, from one table of sums for each pair of columns."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from liftgate.statistics.arrays import Floats
from liftgate.statistics.segments.conditions import Choices, Condition
from liftgate.statistics.segments.symptoms import Question

_KEPT = 8


class Candidate(NamedTuple):
    z: float
    conditions: tuple[Condition, ...]


class Shortlist(NamedTuple):
    """The likeliest segments of one size, for one symptom."""

    candidates: list[Candidate]
    tried: int


def shortlists(question: Question, choices: list[Choices]) -> list[tuple[Shortlist, Shortlist]]:
    """For each symptom, the shortlist of single conditions and that of pairs."""
    suits = np.array([[symptom.suits(own.codes) for own in choices] for symptom in question.symptoms], bool)
    groups = question.rows.size
    totals = np.array([np.bincount(question.rows.groups, one, groups) for one in question.summands])
    found: list[list[list[Candidate]]] = [[[], []] for _ in question.symptoms]
    tried = np.zeros((len(found), 2), int)
    for first, second, inside in _sums(question, choices, groups):
        outside = totals[:, :, None, None] - inside
        ours, theirs = choices[first].conditions, choices[second].conditions
        for place in np.flatnonzero(suits[:, first] & suits[:, second]):
            z = np.minimum.reduce([test.screen(inside, outside) for test in question.symptoms[place].tests])
            if first == second:
                alone = np.diagonal(z)
                found[place][0].append(Candidate(alone.max(), (ours[alone.argmax()],)))
                z = z * _are_two_ends(ours)
            row, column = np.unravel_index(z.argmax(), z.shape)
            found[place][1].append(Candidate(z[row, column], (ours[row], theirs[column])))
            tried[place, 1] += np.count_nonzero(inside[0].sum(axis=0))
    tried[:, 0] = [
        sum(len(own.conditions) for own, fits in zip(choices, row, strict=True) if fits) for row in suits
    ]
    return [
        (Shortlist(_best(singles), int(sizes[0])), Shortlist(_best(pairs), int(sizes[1])))
        for (singles, pairs), sizes in zip(found, tried, strict=True)
    ]


def _best(candidates: list[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda one: -one.z)[:_KEPT]


def _are_two_ends(conditions: list[Condition]) -> Floats:
    """Two conditions on one column make a segment only as the ends of a range."""
    return np.outer([one.low is not None for one in conditions], [one.high is not None for one in conditions])


def _sums(question: Question, choices: list[Choices], groups: int) -> Iterator[tuple[int, int, Floats]]:
    """For each pair of columns, the sums by summand, by group, and by a condition on each."""
    for first, ours in enumerate(choices):
        bins = ours.members.shape[1]
        own_cells = question.rows.groups * bins + ours.codes
        for second, theirs in enumerate(choices[first:], first):
            width = theirs.members.shape[1]
            cells = own_cells * width + theirs.codes
            table = np.array([np.bincount(cells, one, groups * bins * width) for one in question.summands])
            yield first, second, ours.members @ table.reshape(-1, groups, bins, width) @ theirs.members.T
