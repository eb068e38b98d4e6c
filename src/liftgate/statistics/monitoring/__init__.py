"""Watching a figure from period to period: its summaries, its noise, and the sequential alarm."""
