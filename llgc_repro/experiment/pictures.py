"""The numbers behind the pictures, which are stored so that a report recomputes nothing."""

from itertools import islice

import numpy as np

from llgc_repro.graphs import build_graph
from llgc_repro.numerics.principal_axes import principal_axes
from llgc_repro.numerics.samples import sample_rows
from llgc_repro.propagation.llgc import Iteration
from llgc_repro.support.arrays import Floats, Matrix

_ROWS_FOR_AXES = 300
_AXES_SOUGHT = 10  # the first two of several are found more exactly than two alone
MOON_STEPS = (0, 2, 5, 15, 50, 400)
_ROWS_A_MOON = 100
_MOON_NOISE = 0.06
_LABELLED_ROW = 90  # of each moon: near its tip, so that the label has far to go


def project(features: Matrix) -> Floats:
    """Each row on the first two principal axes of a sample of rows, scaled to the unit square."""
    sample = features[sample_rows(features.shape[0], _ROWS_FOR_AXES)]
    axes = principal_axes(sample, _AXES_SOUGHT)[0][:, :2]
    points = np.zeros((features.shape[0], 2))
    points[:, : axes.shape[1]] = features @ axes
    points -= points.min(axis=0)
    return points / np.where(points.any(axis=0), points.max(axis=0), 1)


def two_moons() -> dict[str, np.ndarray]:
    """The paper's iteration on two half circles with one label each, after each of `MOON_STEPS`."""
    angles = np.linspace(0, np.pi, _ROWS_A_MOON)
    upper = np.column_stack([np.cos(angles), np.sin(angles)])
    points = np.vstack([upper, [1, 0.5] - upper])
    points += np.random.default_rng(0).normal(scale=_MOON_NOISE, size=points.shape)
    labelled = np.array([_LABELLED_ROW, _ROWS_A_MOON + _LABELLED_ROW])
    steps = Iteration(build_graph(points, "rbf"), alpha=0.99).steps(labelled, np.eye(2))
    scores = np.array(list(islice(steps, MOON_STEPS[-1] + 1)))[list(MOON_STEPS)]
    return {
        "moons-points": points.astype(np.float32),
        "moons-labelled": labelled,
        "moons-steps": np.array(MOON_STEPS),
        "moons-scores": scores.astype(np.float32),
    }
