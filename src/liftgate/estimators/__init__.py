"""Judging scikit-learn estimators and PyOD detectors themselves, and not only their exported predictions."""
