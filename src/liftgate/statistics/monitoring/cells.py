"""The watched figures in many small groups of rows at once, such as each slice of each day.

An `Assessment` costs a millisecond, which ten years of days with 100 slices could not afford. Here each figure is a
mean of its influence values, so one pass gives its value and its variance in every cell, with weights and clusters.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from liftgate.statistics.arrays import NEGATIVES, POSITIVES, Floats, Mask, Places
from liftgate.statistics.design import SamplingDesign
from liftgate.statistics.monitoring.watched import FALSE_FLAGS, RANKING, Summary, Watched
from liftgate.statistics.sample import Sample


class _Runs(NamedTuple):
    """Values that come in order of their cell."""

    starts: Places
    lengths: Places

    def sums(self, values: Floats) -> Floats:
        sums, is_filled = np.zeros(len(self.starts)), self.lengths > 0
        sums[is_filled] = np.add.reduceat(values, self.starts[is_filled])
        return sums

    def spread(self, of_cells: Any) -> Floats:
        """Each cell's value, for each of its rows."""
        return np.repeat(of_cells, self.lengths)


def _runs(cell: Places, cells: int) -> _Runs:
    edges = cell.searchsorted(np.arange(cells + 1))
    return _Runs(edges[:-1], np.diff(edges))


class _ClassCells(NamedTuple):
    """One class's rows, and how they add up into sampling units and then into cells."""

    rows: _Runs
    share: Floats
    """Each row's part of its class's weight in its cell."""
    observations: Floats | None
    """How many each row stands for."""
    unit: Places | None
    """Each row's cluster within its cell. None where each observation is a unit."""
    units: _Runs

    def squares(self, parts: Floats) -> Floats:
        """For each cell, the sum over its units of their squared totals."""
        if self.unit is not None:
            return self.units.sums(np.asarray(np.bincount(self.unit, parts), float) ** 2)
        return self.rows.sums(parts**2 if self.observations is None else parts**2 / self.observations)


class _Cells:
    """Rows that come in order of their cell."""

    def __init__(self, cell: Places, cells: int, is_positive: Mask, design: SamplingDesign) -> None:
        self.cell, self.cells, self.is_positive = cell, cells, is_positive
        self.has_weights = design.row_weight is not None
        self.rows = np.flatnonzero(is_positive), np.flatnonzero(~is_positive)
        self.classes = [_class_cells(cell[own], cells, design.take(own)) for own in self.rows]
        # Kish's effective number of units. It is 0 for a class that a cell lacks.
        self.sizes = [_inverse(own.squares(own.share)) for own in self.classes]

    def flagged(self, flags: Mask, side: int) -> Summary:
        """The share of a class that is flagged: recall for the positives, and the false positive rate."""
        return self._mean(flags[self.rows[side]], side)

    def roc_auc(self, scores: Floats) -> Summary:
        """ROC-AUC with DeLong's variance. Within a cell, the rows must come in order of their score."""
        is_new = np.ones(len(scores), bool)
        is_new[1:] = (scores[1:] != scores[:-1]) | (self.cell[1:] != self.cell[:-1])
        tie = np.cumsum(is_new) - 1
        ties = [tie[own] for own in self.rows]
        first_ties = self.cell[is_new].searchsorted(np.arange(self.cells + 1))
        below = [self._share_below(side, ties, first_ties) for side in (0, 1)]
        of_positives, of_negatives = self._mean(below[1], 0), self._mean(below[0], 1)
        has_both = (self.sizes[0] > 0) & (self.sizes[1] > 0)
        size = _inverse(_inverse(self.sizes[0]) + _inverse(self.sizes[1])) * has_both
        return Summary(of_positives.value, size, of_positives.variance + of_negatives.variance)

    def _share_below(self, side: int, ties: list[Places], first_ties: Places) -> Floats:
        """For each row of the other class, the share of this one in its cell that scores lower, with a tie as half."""
        # Plain rows are counted, so that the running sum is exact. Weights are scaled to keep the cells alike in size.
        at_tie = np.bincount(
            ties[side], self.classes[side].share if self.has_weights else None, first_ties[-1]
        )
        passed = np.concatenate(([0], np.cumsum(at_tie)))
        starts, totals = passed[first_ties[:-1]], np.diff(passed[first_ties])
        tie, others = ties[1 - side], self.classes[1 - side].rows
        return (passed[tie] - others.spread(starts) + at_tie[tie] / 2) * others.spread(_inverse(totals))

    def _mean(self, values: Floats | Mask, side: int) -> Summary:
        own, size = self.classes[side], self.sizes[side]
        mean = own.rows.sums(own.share * values)
        squares = own.squares(own.share * (values - own.rows.spread(mean)))
        variance = squares * size / np.where(size > 1.5, size - 1, np.nan)
        return Summary(np.clip(mean, 0, 1), size, variance)


def _class_cells(cell: Places, cells: int, design: SamplingDesign) -> _ClassCells:
    rows, weight = _runs(cell, cells), design.row_weight
    share = rows.spread(_inverse(rows.lengths)) if weight is None else weight / rows.spread(rows.sums(weight))
    if design.cluster is None or not len(cell):
        return _ClassCells(rows, share, design.count, None, rows)
    clusters = int(design.cluster.max()) + 1
    units, unit = np.unique(cell * clusters + design.cluster, return_inverse=True)
    return _ClassCells(rows, share, design.count, unit, _runs(units // clusters, cells))


def _inverse(values: Floats | Places) -> Floats:
    return np.asarray(np.divide(1, values, out=np.zeros(values.shape), where=values > 0))


def summarise_cells(
    sample: Sample, threshold: Any, figures: Sequence[Watched], groupings: Sequence[tuple[Places, int]]
) -> list[list[Summary]]:
    """For each way of grouping the rows, each figure in every cell.

    Parameters
    ----------
    sample
        The rows.
    threshold
        What their scores are compared with, or None for the model's own flags.
    figures
        Which are wanted.
    groupings
        Each gives every row's cell, and the number of cells.
    """
    scores = sample.scores if RANKING in figures else None
    by_score = np.arange(len(sample.is_positive)) if scores is None else np.argsort(scores)
    flags = sample.flags_at(threshold) if set(figures) - {RANKING} else None
    found = []
    for cell, size in groupings:
        order = _by_cell(by_score, cell, size)
        cells = _Cells(
            cell[order].astype(np.intp), size, sample.is_positive[order], sample.design.take(order)
        )
        summaries = {} if scores is None else {RANKING: cells.roc_auc(scores[order])}
        if flags is not None:
            ordered = flags[order]
            summaries |= {
                figure: cells.flagged(ordered, NEGATIVES if figure == FALSE_FLAGS else POSITIVES)
                for figure in figures
                if figure != RANKING
            }
        found.append([summaries[figure] for figure in figures])
    return found


def _by_cell(order: Places, cell: Places, size: int) -> Places:
    """The same order within each cell. Small integers get a radix sort."""
    return order[np.argsort(cell[order].astype(np.min_scalar_type(size)), kind="stable")]
