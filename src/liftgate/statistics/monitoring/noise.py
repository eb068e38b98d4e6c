"""How much a figure varies from period to period while nothing has changed, as its earlier periods show.

The variance of a period's value p is φ·p(1 − p)/n + τ². The first term is sampling error, with the dispersion φ of a
quasi-binomial model (Wedderburn 1974, Biometrika 61, 439–447). τ is wobble of the true value, as in a random-effects
meta-analysis (DerSimonian and Laird 1986, Controlled Clinical Trials 7, 177–188).

Every array has a row for each number of periods seen, from none, and a column for each series.
"""

from typing import NamedTuple

import numpy as np

from liftgate.statistics.arrays import Floats, Mask
from liftgate.statistics.monitoring.watched import Summary

# Rows that are as far from the mean as a row can be. A few rows that happen to agree then cannot claim precision.
_MADE_UP_ROWS = 2
_TINY = 1e-100


class Totals(NamedTuple):
    """Running sums, from which any run of periods is pooled by one subtraction."""

    size: Floats
    hits: Floats
    squared_size: Floats

    @property
    def value(self) -> Floats:
        return self.hits / self.size

    @property
    def wobble_share(self) -> Floats:
        """How much of one period's τ² is left in the pooled value."""
        return self.squared_size / self.size**2


class Steps(NamedTuple):
    """Running sums over the steps between neighbouring periods. Each is weighted by its precision."""

    number: Floats
    weights: Floats
    squared_weights: Floats
    squares: Floats

    def wobble(self, row_variance: Floats) -> Floats:
        """τ²: what sampling does not explain of the squared steps (DerSimonian and Laird)."""
        return np.asarray(
            np.maximum(self.squares - self.number * row_variance, 0) / (2 * self.weights + _TINY)
        )

    @property
    def freedom(self) -> Floats:
        """The wobble's degrees of freedom. Neighbouring steps share a period, so three of them are worth two."""
        return np.asarray(2 / 3 * self.weights**2 / (self.squared_weights + _TINY))


def running(values: Floats) -> Floats:
    sums = np.zeros((len(values) + 1, *values.shape[1:]))
    np.cumsum(values, axis=0, out=sums[1:])
    return sums


def totals_of(periods: Summary) -> Totals:
    return Totals(running(periods.size), running(periods.size * periods.value), running(periods.size**2))


def unit_variance(hits: Floats, size: Floats) -> Floats:
    """p(1 − p), with half a made-up row of each kind so that it is never 0."""
    share = (hits + 0.5) / (size + 1)
    return np.asarray(share * (1 - share))


def dispersion_of(periods: Summary, totals: Totals) -> Floats:
    """The variance of a row over that of a coin with the same mean: 1 for a plain share, and less for ROC-AUC."""
    freedom = np.where(np.isnan(periods.variance), 0, np.maximum(periods.size - 1, 0))
    seen = running(freedom * periods.size * np.nan_to_num(periods.variance))
    expected = running(freedom) * unit_variance(totals.hits, totals.size)
    return (seen + _MADE_UP_ROWS) / (expected + _MADE_UP_ROWS)


def steps_of(periods: Summary, skips_first: Mask) -> Steps:
    """Steps show the noise even during a slide, or around a change of level (von Neumann 1941, Annals of
    Mathematical Statistics 12, 367–395).

    `skips_first` marks the series whose first row is no period, but the predictions on which a model was approved.
    """
    sizes = periods.size
    weight = np.zeros(sizes.shape)
    weight[1:] = sizes[1:] * sizes[:-1] / (sizes[1:] + sizes[:-1] + _TINY)
    weight[1:2, skips_first] = 0
    squared = np.diff(periods.value, axis=0, prepend=periods.value[:1]) ** 2
    return Steps(*map(running, (np.sign(weight), weight, weight**2, weight * squared)))


def pooled(periods: Summary) -> tuple[Floats, Floats]:
    """The value of all these periods together, and the rows of a plain share that would be as precise."""
    totals = totals_of(periods)
    value = totals.hits[-1] / np.where(totals.size[-1] > 0, totals.size[-1], np.nan)
    return np.clip(value, 0, 1), totals.size[-1] / dispersion_of(periods, totals)[-1]
