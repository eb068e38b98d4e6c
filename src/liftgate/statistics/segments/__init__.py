"""The search for segments of rows in which a model does worse. Start at `search.py`."""
