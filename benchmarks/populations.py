"""Models whose true figures are known exactly, to draw test sets from.

A model is its ROC curve. A negative's rank among negatives is uniform, and a positive's follows the curve.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

_FINE = np.concatenate([[0], ndtr(np.linspace(-7, 5, 4000)), [1]])


def _binormal(spread):
    return lambda fpr, skill: ndtr((ndtri(fpr) + skill) / spread)


def _few_easy(fpr, skill):
    """Some positives stand above every negative, and the rest look like negatives."""
    easy = max(skill, 0) / 10
    return easy * np.minimum(fpr / 1e-8, 1) + (1 - easy) * fpr


# Each shape is a family of curves, and the false positive rates at which its score changes.
SHAPES = {
    "smooth": (_binormal(1), _FINE),
    "wide positives": (_binormal(2), _FINE),
    "a few easy": (_few_easy, _FINE),
    "5 levels": (_binormal(1), np.array([0, 0.02, 0.1, 0.3, 0.6, 1])),
    "2 levels": (_binormal(1), np.array([0, 0.1, 1])),
}


@dataclass(frozen=True)
class Model:
    fpr: np.ndarray
    tpr: np.ndarray

    @property
    def is_smooth(self):
        return len(self.fpr) > 100

    def average_precision(self, prevalence):
        found, wrong = prevalence * self.tpr[1:], (1 - prevalence) * self.fpr[1:]
        return np.sum(np.diff(self.tpr) * found / (found + wrong))

    def lr_plus(self, fpr):
        return np.interp(fpr, self.fpr, self.tpr) / fpr

    def fpr_flagging(self, share, prevalence):
        return np.interp(share, prevalence * self.tpr + (1 - prevalence) * self.fpr, self.fpr)

    def draw(self, positives, negatives, rng):
        """Labels and scores. A score is minus the false positive rate of cutting at it."""
        rates = np.concatenate([np.interp(rng.random(positives), self.tpr, self.fpr), rng.random(negatives)])
        if not self.is_smooth:
            rates = self.fpr[np.searchsorted(self.fpr, rates)]
        return np.arange(len(rates)) < positives, -rates


def model(shape, skill):
    curve, fpr = SHAPES[shape]
    return Model(fpr, np.concatenate([[0], curve(fpr[1:-1], skill), [1]]))


def skill_where(shape, figure, target):
    return brentq(lambda skill: figure(model(shape, skill)) - target, -6, 9.99)


def model_where(shape, figure, target):
    """The model of this shape whose true `figure` is exactly `target`."""
    return model(shape, skill_where(shape, figure, target))
