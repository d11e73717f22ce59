"""The rule behind `--balance`, for any method."""

import numpy as np

from llgc_repro.support.arrays import Floats


def balancing_weights(probabilities: Floats) -> Floats:
    """A weight for each class, to multiply its probabilities by before the largest is taken.

    Dividing by each class's share of the rows gives the best expected mean recall.
    """
    return 1 / np.maximum(probabilities.mean(axis=0), np.finfo(np.float32).tiny)
