"""A stand-in for the peers that judge only an estimator: it answers with the scores in the file."""

import numpy as np
from job import CUTOFF
from sklearn.base import BaseEstimator, ClassifierMixin


class Replay(ClassifierMixin, BaseEstimator):
    def fit(self, *_):
        self.classes_ = np.array([0, 1])
        return self

    def predict_proba(self, X):
        scores = np.asarray(X)[:, 0]
        return np.column_stack([1 - scores, scores])

    def predict(self, X):
        return (np.asarray(X)[:, 0] >= CUTOFF).astype(int)
