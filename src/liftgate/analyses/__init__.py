"""The sections of a result. Each analysis is one module, and imports no other analysis."""

from liftgate.analyses import (
    baselines,
    calibration,
    candidates,
    champion,
    classes,
    curves,
    cutoffs,
    metrics,
    mistakes,
    production,
    slices,
)

ANALYSES = [
    module.ANALYSIS
    for module in (
        metrics,
        baselines,
        classes,
        curves,
        cutoffs,
        calibration,
        production,
        slices,
        champion,
        candidates,
        mistakes,
    )
]
