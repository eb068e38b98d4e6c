"""All the rows that the model scored, whether or not their labels have come."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

import numpy as np

from liftgate.dataset.dataset import Dataset
from liftgate.history.past import Past
from liftgate.history.profiles import FLAGS, SCORES, TOP_SCORES, Profile
from liftgate.schemas.options import TableOptions
from liftgate.schemas.result import FLAG_NAMES, Histogram
from liftgate.statistics.arrays import Mask, Places, in_threads
from liftgate.statistics.design import SamplingDesign
from liftgate.statistics.drift.histograms import (
    edges_for,
    edges_for_scores,
    histogram_of_categories,
    histogram_of_numbers,
    histogram_of_scores,
    in_order,
)
from liftgate.statistics.features import FEWEST_ROWS, MISSING_CODE, Feature
from liftgate.statistics.sample import Sample, top_scores
from liftgate.statistics.slicing import places_by_code


def is_wanted(dataset: Dataset, options: TableOptions, past: Past) -> bool:
    return (
        bool(options.explain or options.max_drift or awaits_labels(dataset, options, past))
        and not dataset.is_on_dask
    )


def awaits_labels(dataset: Dataset, options: TableOptions, past: Past) -> bool:
    """Whether this model's labels come late, so that estimates are of use."""
    return options.allow_unlabelled or not dataset.has_labels or past.has_awaited_labels


@dataclass(frozen=True, repr=False)
class Traffic:
    sample: Sample
    """A row with no label counts as negative in it."""
    is_labelled: Mask
    features: dict[str, Feature]
    """By role: the scores, the flags, and each column but those of dates, which move as a matter of course."""
    periods: Places
    """Each row's place among `starts`."""
    starts: list[datetime]
    """Empty without --every, where the rows are all one period."""

    @cached_property
    def by_period(self) -> list[Places]:
        return places_by_code(self.periods, max(len(self.starts), 1))

    def design_of(self, rows: Places | None) -> SamplingDesign:
        return self.sample.design if rows is None else self.sample.design.take(rows)

    def feature(self, role: str, rows: Places | None) -> Feature:
        """One column of some rows, or with None of all, in one piece."""
        return self.features[role].take(slice(None) if rows is None else rows)

    @cached_property
    def profile(self) -> Profile:
        """That of all the rows."""
        return self._profiles([None])[0]

    def profiles_of(self, periods: Sequence[int]) -> list[Profile]:
        """They share their edges, so that their counts can be added up exactly."""
        return (
            self._profiles([self.by_period[place] for place in periods])
            if self.starts
            else [self.profile] * len(periods)
        )

    def _profiles(self, parts: Sequence[Places | None]) -> list[Profile]:
        if not parts:
            return []
        each = [(slice(None) if rows is None else rows, self.design_of(rows)) for rows in parts]
        by_role = in_threads(
            lambda role: self._histograms(role, each), list(self.features), len(self.periods)
        )
        return [dict(zip(self.features, own, strict=True)) for own in zip(*by_role, strict=True)] or [
            {} for _ in parts
        ]

    def _histograms(self, role: str, parts: list[tuple[Places | slice, SamplingDesign]]) -> list[Histogram]:
        whole, counts, is_positive = (
            self.feature(role, None),
            self.sample.design.count,
            self.sample.is_positive,
        )
        if whole.is_category:
            fewest = 0 if whole.names == FLAG_NAMES else FEWEST_ROWS
            return [histogram_of_categories(whole.take(rows), design, fewest) for rows, design in parts]
        values = whole.values()
        if role == SCORES:
            edges = edges_for_scores(values, is_positive, counts)
            return [
                histogram_of_scores(values[rows], is_positive[rows], self.is_labelled[rows], design, edges)
                for rows, design in parts
            ]
        ordered = in_order(values, counts)
        edges = edges_for(ordered)
        return [
            histogram_of_numbers(values[rows], design, edges, ordered if isinstance(rows, slice) else None)
            for rows, design in parts
        ]


def traffic_of(judged: Dataset, options: TableOptions) -> Traffic:
    dataset = judged.with_unlabelled or judged
    samples = [own.local for own in dataset.classes.values()]
    sample = samples[0]
    rows = len(sample.flags_at(None) if sample.scores is None else sample.scores)
    if not dataset.has_labels:
        sample = replace(sample, label_chunks=[np.zeros(rows, bool)])
    features = {}
    if dataset.has_binary_scores:
        features[SCORES] = Feature("number", [sample.scores])
    if dataset.task.is_multiclass:
        predicted = np.full(rows, MISSING_CODE, np.int16)
        for place, own in enumerate(samples):
            predicted[own.flags] = place
        if dataset.has_scores:
            features[TOP_SCORES] = Feature("number", [top_scores(samples)])
        names = list(dataset.classes)
        features[FLAGS] = Feature("category", [predicted], names, list(map(options.key_of, names)))
    elif (flags := _steady_flags(sample, dataset, options)) is not None:
        features[FLAGS] = Feature("category", [flags.view(np.int8)], FLAG_NAMES, FLAG_NAMES)
    features |= {f"explain:{name}": one for name, one in dataset.features.items() if one.kind != "date"}

    windows = dataset.slices[str(options.time)] if options.every else None
    return Traffic(
        sample,
        np.full(rows, dataset.has_labels) if dataset.is_labelled is None else dataset.is_labelled,
        features,
        windows.codes.local if windows else np.zeros(rows, np.int8),
        list(windows.edges[:-1]) if windows else [],
    )


def _steady_flags(sample: Sample, dataset: Dataset, options: TableOptions) -> Mask | None:
    """None where the cutoff follows the rows, and so says nothing of them."""
    if options.cutoff is not None:
        return sample.flags_at(dataset.oriented(options.cutoff))
    return None if options.flag_rate else sample.flags
