"""This run's rows as periods."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from liftgate.analyses.evaluation import Evaluation
from liftgate.analyses.monitor.coverage import span_of_run, time_covered
from liftgate.analyses.monitor.timeline import MOST_CELLS
from liftgate.dataset.groupings import Grouping
from liftgate.execution.partitions import Partitions, pack_in_order
from liftgate.history.figures import figures_to_watch, piece_of_run, zone_of
from liftgate.history.periods import Piece, Series, Span
from liftgate.schemas.result import Report
from liftgate.statistics.arrays import Floats, Places, concatenated
from liftgate.statistics.assessment import Assessment
from liftgate.statistics.monitoring.cells import summarise_cells
from liftgate.statistics.monitoring.watched import Watched
from liftgate.statistics.sample import Sample, stacked
from liftgate.statistics.slicing import places_by_code

# Whole periods are sorted this many rows at a time, which fit the cache.
_BLOCK_ROWS = 1 << 16


def pieces_of(
    evaluation: Evaluation, figures: Report, every: str | None, columns: Sequence[str]
) -> list[Piece]:
    """A piece for each window that has rows, or else one for the run. `columns` are the slicings to watch."""
    dataset = evaluation.dataset
    if every is None or figures.windows is None:
        return [piece_of_run(figures, span_of_run(dataset))]
    windows = dataset.slices[figures.windows]
    periods = [Span(*ends) for ends in pairwise(windows.edges)]
    slicings = {
        name: dataset.slices[name]
        for name in columns
        if 3 * len(periods) * len(dataset.slices[name].names) <= MOST_CELLS
    }
    blocks = _Blocks(windows)
    overall = evaluation.overall
    watched = figures_to_watch(figures, overall.is_multiclass)
    groups = [(None, None), *((name, value) for name, own in slicings.items() for value in own.names)]
    series = [Series(figure.name, *group) for group in groups for figure in watched]
    tables = [blocks.summarise(overall.pooled or overall.model, watched, list(slicings.values()))]
    for name, model in overall.classes.items() if overall.is_multiclass else ():
        watched = figures_to_watch(figures, is_pooled=False)
        series += [Series(figure.name, of_class=name) for figure in watched]
        tables.append(blocks.summarise(model, watched, []))

    table, layout, covered = np.concatenate(tables, axis=2), tuple(series), time_covered(dataset, every)
    pieces = []
    for place, part in enumerate(evaluation.slices[figures.windows].values()):
        if part:
            whole = periods[place].in_utc(zone_of(figures))
            seen = Span(max(whole.start, covered.start), min(whole.end, covered.end))
            pieces.append(Piece(every, periods[place], seen, part.rows, layout, table[:, place]))
    return pieces


class _Rows(NamedTuple):
    sample: Sample
    codes: list[Places]
    """Each row's period, and then its slice in each slicing."""


class _Blocks:
    """The rows in blocks of whole periods, wherever their partitions are."""

    def __init__(self, windows: Grouping) -> None:
        self.codes, self.periods = windows.codes, len(windows.names)
        sizes = np.array(self.codes.collect(lambda own, size: np.bincount(own, minlength=size), self.periods))
        # On Dask, a block is as large as a partition, since each is a task.
        limit = sizes.sum(axis=1).max() if len(sizes) > 1 else _BLOCK_ROWS
        self.ranges = [range(own[0], own[-1] + 1) for own in pack_in_order(sizes.sum(axis=0), limit)]
        block_of = np.searchsorted([own.start for own in self.ranges], np.arange(self.periods), "right") - 1
        count = len(self.ranges)
        self.places = self.codes.map(lambda own: places_by_code(block_of[own], count))

    def summarise(self, model: Assessment, figures: list[Watched], slicings: list[Grouping]) -> Floats:
        """The three numbers of a summary, by period and by series: all the rows' figures, then each slice's."""
        count, sizes = len(self.ranges), [1, *(len(own.names) for own in slicings)]
        rows = model.samples.map(_rows, self.codes, *(own.codes for own in slicings))
        shares = rows.flat_map(_take, range(count), self.places)
        blocks = shares.coalesce(_joined, [range(block, len(shares), count) for block in range(count)])
        found = blocks.collect(_summarise, Partitions(self.ranges), model.threshold, figures, sizes)
        table = np.zeros((3, self.periods, sum(sizes) * len(figures)))
        for periods, own in zip(self.ranges, found, strict=True):
            table[:, periods] = own
        return table


def _rows(sample: Sample, *codes: Places) -> _Rows:
    return _Rows(sample, list(codes))


def _take(rows: _Rows, places: list[Places], block: int) -> _Rows:
    return _Rows(rows.sample.take(places[block]), [codes[places[block]] for codes in rows.codes])


def _joined(*shares: _Rows) -> _Rows:
    codes = [concatenated(own) for own in zip(*(share.codes for share in shares), strict=True)]
    return _Rows(stacked(*(share.sample for share in shares)), codes)


def _summarise(
    rows: _Rows, periods: range, threshold: Any, figures: list[Watched], sizes: list[int]
) -> Floats:
    period = rows.codes[0].astype(np.int32) - periods.start
    groupings = [
        (period * size + codes, len(periods) * size)
        for codes, size in zip([np.zeros_like(period), *rows.codes[1:]], sizes, strict=True)
    ]
    found = summarise_cells(rows.sample, threshold, figures, groupings)
    return np.concatenate([np.stack(own, axis=-1).reshape(3, len(periods), -1) for own in found], axis=2)
