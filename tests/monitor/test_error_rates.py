"""A sample of docs/monitor-simulation.md."""

from dataclasses import replace

import numpy as np
import pytest
from simulate_monitor import BROKEN_SLICE, STEADY, delay, median, run
from streams import YEAR, Stream

pytestmark = pytest.mark.simulation


@pytest.mark.parametrize(
    "stream",
    [
        STEADY["5 positives a day"],
        STEADY["Wobble, with 10,000 positives a day"],
        Stream(rows=200, prevalence=0.2, cluster_rows=10),
        Stream(rows=200, prevalence=0.2, slices=20, unevenness=0.8, score_step=1.5, later_prevalence=0.4),
    ],
)
def test_few_steady_years_have_an_alarm(stream):
    assert sum(bool(run(stream, 30 + YEAR, seed).alarms) for seed in range(80)) <= 6


def test_a_small_fall_never_alarms_on_any_number_of_rows():
    stream = Stream(rows=20_000_000, later_area=0.86 - 0.36 * 0.0199)
    assert not any(run(stream, 30 + YEAR, seed).alarms for seed in range(20))
    assert all(run(replace(stream, later_area=0.84), 40, seed).alarms for seed in range(20))


@pytest.mark.parametrize(("stream", "target"), [(Stream(later_area=0.83), 12), (Stream(later_area=0.78), 3)])
def test_a_fall_is_caught_in_time(stream, target):
    runs = [run(stream, 45, seed) for seed in range(200)]
    assert median(delay([day for day, _ in one.alarms], stream) for one in runs) <= target


def test_a_slice_that_turns_to_noise_is_named_within_three_days():
    runs = [run(BROKEN_SLICE, 33, seed) for seed in range(100)]
    assert np.mean([any(series.value == "0" for _, series in one.alarms) for one in runs]) >= 0.9
