"""Cutting a sample into slices, wherever its partitions are."""

import numpy as np

from liftgate.execution.partitions import Partitions, pack_in_order
from liftgate.statistics.arrays import Places
from liftgate.statistics.performance import Slicer
from liftgate.statistics.sample import Sample, stacked


def slicer_of(codes: Partitions[Places], slices: int) -> Slicer:
    """`codes` gives each row's slice. The rows are grouped once, for every model that is then cut."""
    places = codes.map(places_by_code, slices)
    rows = np.array(places.collect(lambda each: list(map(len, each))))
    # A slice's shares of the partitions are put together into partitions about as large as those that were read.
    largest = rows.sum(axis=1).max()
    groups = [
        [np.multiply(group, slices) + code for group in pack_in_order(rows[:, code], largest)]
        for code in range(slices)
    ]

    def cut(samples: Partitions[Sample]) -> list[Partitions[Sample]]:
        shares = samples.flat_map(lambda sample, each, code: sample.take(each[code]), range(slices), places)
        return [shares.coalesce(stacked, own) for own in groups]

    return cut


def places_by_code(codes: Places, slices: int) -> list[Places]:
    # A radix sort, which takes one pass for each byte of a code.
    order = np.argsort(codes.astype(np.min_scalar_type(slices)), kind="stable")
    return np.split(order, np.cumsum(np.bincount(codes, minlength=slices))[:-1])
