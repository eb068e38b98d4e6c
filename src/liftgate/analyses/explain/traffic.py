"""All the rows that the model scored, whether or not their labels have come."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

import numpy as np

from liftgate.dataset.dataset import Dataset
from liftgate.history.past import Past
from liftgate.history.profiles import FLAGS, SCORES, Profile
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
)
from liftgate.statistics.features import FEWEST_ROWS, MISSING_CODE, Feature
from liftgate.statistics.sample import Sample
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

    def profiles(self, parts: list[Places | None]) -> list[Profile]:
        """The profile of each part of the rows."""
        designs = list(map(self.design_of, parts))

        places = [slice(None) if rows is None else rows for rows in parts]

        def histograms(role: str) -> list[Histogram]:
            whole, each = self.feature(role, None), list(zip(places, designs, strict=True))
            if whole.is_category:
                fewest = 0 if whole.names == FLAG_NAMES else FEWEST_ROWS
                return [histogram_of_categories(whole.take(rows), design, fewest) for rows, design in each]
            values, is_positive = whole.values(), self.sample.is_positive
            # Many parts share their edges, which is quicker, and lets their counts be added up exactly.
            for_edges = places[0] if len(parts) == 1 else slice(None)
            if role != SCORES:
                shared = None if len(parts) == 1 else edges_for(np.sort(values))
                return [histogram_of_numbers(values[rows], design, shared) for rows, design in each]
            edges = edges_for_scores(values[for_edges], is_positive[for_edges])
            return [
                histogram_of_scores(values[rows], is_positive[rows], self.is_labelled[rows], design, edges)
                for rows, design in each
            ]

        by_role = in_threads(histograms, list(self.features), len(self.periods))
        return [
            {role: own[place] for role, own in zip(self.features, by_role, strict=True)}
            for place in range(len(parts))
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
