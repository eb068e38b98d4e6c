"""Seeded tables of predictions with 20 further columns, in which the truth about segments and drift is known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

NUMBERS = 14
CATEGORIES = (3, 4, 5, 6, 8, 12)
COLUMNS = [*(f"n{place}" for place in range(NUMBERS)), *(f"c{place}" for place in range(len(CATEGORIES)))]
DISTANCE = 1.53
"""Between the classes' mean scores, which gives a ROC-AUC of 0.86."""


def columns(rows, rng, is_messy=False):
    """Normal numbers and even categories. Messy ones are skewed, tied, partly missing, or have many rare values."""
    table = {f"n{place}": rng.standard_normal(rows, np.float32).astype(float) for place in range(NUMBERS)}
    for place, size in enumerate(CATEGORIES):
        table[f"c{place}"] = pd.Categorical.from_codes(
            rng.integers(size, size=rows), [f"v{i}" for i in range(size)]
        )
    if is_messy:
        table["n5"], table["n6"] = np.exp(2 * table["n5"]), rng.poisson(1.5, rows)
        table["n7"] = np.where(rng.random(rows) < 0.8, 0, np.exp(table["n7"]))
        table["n8"] = np.where(rng.random(rows) < 0.02, np.nan, table["n8"])
        table["n9"] = rng.random(rows) < 0.01
        table["c5"] = pd.Categorical.from_codes(
            np.minimum(rng.zipf(1.5, rows), 400) - 1, [f"v{i}" for i in range(400)]
        )
    return pd.DataFrame(table, copy=False)


def planted(table):
    """A segment of two columns, with 3% of the rows. Its edge lies between two deciles."""
    return ((table["c2"] == "v1") & (table["n0"] >= 1.036)).to_numpy()


@dataclass(frozen=True)
class World:
    """By default, 5% positives and scores that are as good everywhere."""

    prevalence_varies: bool = False
    is_fitted: bool = False
    """The scores are a right model of the columns, of which one is much the strongest."""
    is_messy: bool = False
    has_weights: bool = False
    has_clusters: bool = False
    has_champion: bool = False
    classes: int = 2
    fault: str | None = None
    """What the scores are in the planted segment: "noise", "low" or "flat"."""

    @property
    def options(self):
        named = {
            "weight": self.has_weights,
            "cluster": self.has_clusters,
            "champion_score": self.has_champion,
        }
        return {"explain": "*", **{name: name for name, is_there in named.items() if is_there}}

    def draw(self, rows, seed):
        rng = np.random.default_rng(seed)
        table = columns(rows, rng, self.is_messy)
        if self.classes > 2:
            return self._with_many_classes(table, rng)
        log_odds, noise, skill = np.full(rows, special.logit(0.05)), rng.normal(size=rows), DISTANCE
        if self.has_clusters:
            # Half of the columns, the risk, the scores and the model's skill are all shared within a cluster.
            cluster = table["cluster"] = rng.integers(rows // 20, size=rows)
            table[COLUMNS[::2]] = table[COLUMNS[::2]].iloc[cluster].reset_index(drop=True)
            log_odds += rng.normal(size=rows)[cluster] - 0.45
            noise, skill = (
                (noise + rng.normal(size=rows)[cluster]) / 2**0.5,
                rng.normal(DISTANCE, 0.5, rows)[cluster],
            )
        if self.prevalence_varies:
            log_odds += 0.8 * table["n3"].to_numpy() + 0.5 * (table["c2"].cat.codes.to_numpy() - 2) - 0.45
        if self.is_fitted:
            effects = (
                1.4 * table["n1"] + 0.8 * table["n2"] + 0.4 * (table["n4"] + table["c1"].cat.codes - 1.5)
            )
            log_odds += effects.to_numpy() - 1.05
        labels = rng.random(rows) < special.expit(log_odds)
        scores = noise + skill * labels
        if self.is_fitted:
            scores = effects.to_numpy().copy()
        if self.has_champion:
            table["champion_score"] = _probability(0.8 * noise + 0.6 * rng.normal(size=rows) + skill * labels)
        if self.has_weights:
            table["weight"] = rng.lognormal(size=rows)
        inside = planted(table)
        faults = {
            "noise": rng.permutation(scores),
            "low": scores - 2,
            "flat": np.full(rows, 0.75),
            None: scores,
        }
        return table.assign(
            label=labels.astype(int), score=_probability(np.where(inside, faults[self.fault], scores))
        )

    def _with_many_classes(self, table, rng):
        """Some classes are harder than others, and a column says which are likely."""
        rows = len(table)
        labels = (
            rng.integers(self.classes, size=rows) * (rng.random(rows) < special.expit(table["n3"]))
        ).to_numpy()
        is_right = rng.random(rows) < np.where(planted(table) & bool(self.fault), 0.3, 0.95 - 0.05 * labels)
        return table.assign(
            label=labels, prediction=np.where(is_right, labels, rng.integers(self.classes, size=rows))
        )


def _probability(scores):
    return special.expit(DISTANCE * (scores - DISTANCE / 2) + special.logit(0.05))


def rows_of(segment, table):
    """Which rows a reported segment holds, by a plain reading of its conditions."""
    inside = np.ones(len(table), bool)
    for condition in segment.model_dump()["where"]:
        cells = table[condition["column"]]
        if "values" in condition:
            inside &= (
                cells.isna() if condition["values"] == [None] else cells.astype(str).isin(condition["values"])
            )
        else:
            low, high = condition["low"], condition["high"]
            inside &= cells.notna() & (low is None or cells >= low) & (high is None or cells < high)
    return np.asarray(inside)


def is_planted(inside, table):
    """The two sets of rows share at least half of those in either."""
    return 2 * (inside & planted(table)).sum() >= (inside | planted(table)).sum()
