"""The Gaussian kernel that `rbf` and `nnk` share."""

import numpy as np

from llgc_repro.numerics.matrices import LARGEST_SQUARED
from llgc_repro.support.arrays import Floats
from llgc_repro.support.errors import InputError


def gaussian(squares: Floats, sigma: float) -> Floats:
    """exp(-d² / 2σ²), written over the squared distances d²."""
    sigma = min(max(sigma, 1 / LARGEST_SQUARED), LARGEST_SQUARED)
    with np.errstate(over="ignore"):
        squares *= -0.5 / sigma**2
    return np.exp(squares, out=squares)


def too_narrow(sigma: float | None, width: float) -> InputError:
    setting = f"sigma: {sigma:g}" if sigma else f"width: {width:g}"
    return InputError(
        f"{setting} is so small for these rows that every weight between them is zero. "
        "Raise it, or leave it out to take it from the data."
    )
