"""A sample of docs/explain-simulation.md."""

import numpy as np
import pytest
from simulate_explain import (
    NO_SEGMENT,
    PLANTED,
    SHIFT,
    estimate_of,
    flags_any,
    flags_changed,
    meets_ceiling,
    reports_a_segment,
    top_segment,
)

pytestmark = pytest.mark.simulation


def test_few_runs_report_a_segment_where_there_is_none():
    assert (
        sum(reports_a_segment(world, 4000, seed) for world in NO_SEGMENT.values() for seed in range(10)) <= 5
    )


def test_the_planted_segment_is_on_top():
    assert (
        sum(
            top_segment(PLANTED["Scores two standard deviations too low"], 25_000, seed)[0]
            for seed in range(10)
        )
        >= 9
    )


def test_drift_is_found_where_it_is_and_nowhere_else():
    assert (
        sum(
            flags_any(NO_SEGMENT["Skewed, tied and missing values, and rare categories"], 1000, seed)
            for seed in range(20)
        )
        <= 1
    )
    assert all(flags_changed(SHIFT, 1000, seed) for seed in range(10))
    assert sum(meets_ceiling(0.197, 1000, seed) for seed in range(20)) <= 1


def test_the_interval_of_an_estimate_holds_what_the_labels_show():
    assert np.mean([estimate_of(0.7, 5000, seed)[0] for seed in range(30)]) >= 0.8
