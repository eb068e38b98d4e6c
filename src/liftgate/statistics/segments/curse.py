"""The winner's curse: a segment that only just clears the threshold most likely did so with the help of luck."""

import numpy as np
from scipy import special


def share_that_is_real(z: float, threshold: float) -> float:
    """How much of a segment's gap to expect on fresh rows. It nears 1 as `z` leaves the threshold behind.

    That is the mean of the likelihood, given that the threshold was passed (Ghosh, Zou and
    Wright 2008, American Journal of Human Genetics 82, 1064–1074).
    """
    true_z = np.linspace(max(z - 12, 0), z + 6, 400)
    log_likelihood = -((z - true_z) ** 2) / 2 - special.log_ndtr(true_z - threshold)
    return min(float(np.average(true_z, weights=special.softmax(log_likelihood))) / z, 1.0)
