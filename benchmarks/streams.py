"""Simulated days of a deployed model, whose true ROC-AUC is known on each day."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from liftgate.statistics.design import SamplingDesign
from liftgate.statistics.sample import Sample

REFERENCE = 30
YEAR = 365
CUTOFF = 1.645
"""Negatives score N(0, 1), so this flags 5% of them."""


@dataclass(frozen=True)
class Stream:
    """Positives score N(d, 1), with the d that gives the day's ROC-AUC."""

    rows: int = 2000
    prevalence: float = 0.05
    area: float = 0.86
    wobble: float = 0.0
    """The standard deviation of the true ROC-AUC from day to day."""
    persistence: float = 0.0
    """The correlation of one day's wobble with the next one's."""
    unevenness: float = 0.0
    """The standard deviation of the logarithm of a day's rows."""
    later_prevalence: float | None = None
    score_step: float = 0.0
    """Scores are rounded down to a multiple of this, counted from the cutoff."""
    slices: int = 0
    cluster_rows: int = 1
    """A cluster's rows share their label, and half of their scores' variance."""

    steady_days: int = 0
    """Between the reference and the change."""
    later_area: float | None = None
    slide: float = 0.0
    """How much ROC-AUC is lost each day."""
    breaks_slice: bool = False
    """Whether the first slice's scores turn to noise."""

    @property
    def change(self):
        """The first day of the change, counted from 0."""
        return REFERENCE + self.steady_days

    def areas(self, days, rng):
        age = np.arange(days) - self.change + 1
        areas = np.where(age > 0, self.later_area or self.area, self.area) - self.slide * np.maximum(age, 0)
        wobble = rng.normal(size=days)
        for day in range(1, days if self.persistence else 0):
            wobble[day] = self.persistence * wobble[day - 1] + np.sqrt(1 - self.persistence**2) * wobble[day]
        return np.clip(areas + self.wobble * wobble, 0.5, 0.9999)

    def draw(self, days, rng):
        """The rows, with the columns day, label, score, slice, and either cluster or count."""
        distance = np.sqrt(2) * special.ndtri(self.areas(days, rng))
        is_later = np.arange(days) >= self.change
        prevalence = np.where(is_later, self.later_prevalence or self.prevalence, self.prevalence)
        rows = self.rows * np.exp(self.unevenness * rng.normal(size=days) - self.unevenness**2 / 2)
        units = np.maximum(rows / self.cluster_rows, 1).astype(int)
        if self.rows > 20_000:
            return _counted(units, prevalence, distance, rng)
        day = np.repeat(np.arange(days), units)
        label = rng.random(len(day)) < prevalence[day]
        part = rng.integers(self.slices, size=len(day)) if self.slices else np.zeros(len(day), int)
        has_skill = label & ~(self.breaks_slice & is_later[day] & (part == 0))
        columns = {"day": day, "label": label, "slice": part, "score": rng.normal(size=len(day))}
        if self.cluster_rows > 1:
            columns["cluster"] = np.arange(len(day))
            columns = {name: np.repeat(values, self.cluster_rows) for name, values in columns.items()}
            columns["score"] = (columns["score"] + rng.normal(size=len(columns["day"]))) / np.sqrt(2)
        columns["score"] += np.repeat(has_skill * distance[day], self.cluster_rows)
        if step := self.score_step:
            columns["score"] = CUTOFF + step * np.floor((columns["score"] - CUTOFF) / step)
        return columns

    def table(self, days, seed=0):
        """The same as a table that liftgate reads, with days from 1 January 2026."""
        columns = self.draw(days, np.random.default_rng(seed))
        at = pd.Timestamp("2026-01-01") + pd.to_timedelta(columns.pop("day"), "D")
        return pd.DataFrame({"at": at, **columns}).drop(columns=[] if self.slices else "slice")


def _counted(rows, prevalence, distance, rng):
    """Large days as counts at 200 scores, so finely spaced that ROC-AUC loses under 0.0001."""
    scores = CUTOFF + 0.05 * np.arange(-110, 90)
    edges = np.r_[-np.inf, scores[1:], np.inf]
    positives = rng.binomial(rows, prevalence)
    counts = np.stack(
        [
            rng.multinomial(rows - positives, np.diff(special.ndtr(edges))),
            rng.multinomial(positives, np.diff(special.ndtr(edges - distance[:, None]))),
        ]
    )
    label, day, level = np.nonzero(counts)
    return {"day": day, "label": label == 1, "score": scores[level], "count": counts[label, day, level]}


def sample_of(columns):
    count = columns["count"].astype(float) if "count" in columns else None
    design = SamplingDesign(count, count, columns.get("cluster"))
    return Sample([columns["label"]], [columns["score"]], None, design)
