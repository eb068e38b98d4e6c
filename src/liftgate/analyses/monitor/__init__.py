"""Whether a deployed model has got worse. Start at `watch.py`."""
