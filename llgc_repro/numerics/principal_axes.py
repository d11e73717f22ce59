"""The few directions of a wide table that carry its structure."""

import numpy as np
from scipy import linalg

from llgc_repro.arrays import Floats, Matrix
from llgc_repro.limits import require_memory

MOST_COORDINATES = 100
SUBSPACE_STEPS = 3
LEAST_GAIN = 0.05


def main_axes(rows: Matrix, factors: Floats) -> Floats:
    """Axes near the principal ones of `rows` × `factors`, each shortened by its share of noise.

    They come from subspace iteration, so unlike eigenvectors they are well defined when
    eigenvalues tie.
    """
    size, columns = rows.shape
    require_memory(
        32 * MOST_COORDINATES * (size + columns),
        f"`auto` on {size:,} rows and {columns:,} columns",
        "Drop the rarest columns, or use the graph `knn`.",
    )

    def centred_scores(axes: Floats) -> Floats:
        scores = rows @ (factors * axes)
        return scores - scores.mean(axis=0)

    axes = np.random.default_rng(0).standard_normal((columns, min(MOST_COORDINATES, size)))
    for _ in range(SUBSPACE_STEPS):
        stretched = factors * (rows.T @ centred_scores(axes))
        axes = linalg.qr(stretched, mode="economic", check_finite=False)[0]
    return axes @ _wiener_filter(centred_scores(axes))


def _wiener_filter(scores: Floats) -> Floats:
    """Scales a direction by 1 - noise / its variance, taking the median variance for noise."""
    variances, directions = np.linalg.eigh(scores.T @ scores)
    variances = np.maximum(variances / (variances.max() or 1), 1e-12)
    gains = np.maximum(1 - np.median(variances) / variances, LEAST_GAIN)
    return directions * gains @ directions.T
