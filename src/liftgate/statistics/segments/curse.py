"""The winner's curse: luck helps a segment over the threshold, and helps to choose its edges."""

import math

import numpy as np
from scipy import special

# What choosing a change point adds to the deviance, three times as much as a smooth parameter does (Ninomiya 2005).
_LUCK_OF_AN_EDGE = 6


def share_that_is_real(z: float, threshold: float, edges: int) -> float:
    """How much of a segment's gap to expect on fresh rows. It nears 1 as `z` leaves the threshold behind.

    Near the threshold, that is the mean of the likelihood given that it was passed (Ghosh, Zou and Wright 2008,
    American Journal of Human Genetics 82, 1064–1074). Further on, only the `edges` were lucky.
    """
    true_z = np.linspace(max(z - 12, 0), z + 6, 400)
    log_likelihood = -((z - true_z) ** 2) / 2 - special.log_ndtr(true_z - threshold)
    given_passing = float(np.average(true_z, weights=special.softmax(log_likelihood)))
    return min(given_passing, math.sqrt(max(z**2 - _LUCK_OF_AN_EDGE * edges, 0))) / z
