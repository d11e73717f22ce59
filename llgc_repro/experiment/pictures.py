"""What each graph is like, and the numbers behind the pictures.

They are stored, so that a report recomputes nothing. They use the true classes, and so are made
apart from every method.
"""

from itertools import islice

import numpy as np
from scipy import sparse

from llgc_repro.experiment.datasets import Dataset
from llgc_repro.graphs import build_graph
from llgc_repro.numerics.principal_axes import principal_axes
from llgc_repro.numerics.samples import sample_rows
from llgc_repro.numerics.scaling import Scaler
from llgc_repro.numerics.structure import components
from llgc_repro.propagation.llgc import Iteration
from llgc_repro.support.arrays import Floats, Integers, Matrix, dense
from llgc_repro.tables.classes import UNLABELLED

MOST_DATASETS_DRAWN = 8
MOST_GRAPHS_DRAWN = 6
MOST_ROWS_DRAWN = 5000
_ROWS_WITH_DRAWN_EDGES = 250
_EDGES_DRAWN_A_ROW = 2
_ROWS_FOR_AXES = 300
_AXES_SOUGHT = 10  # the first two of several are found more exactly than two alone
MOON_STEPS = (0, 2, 5, 15, 50, 400)
_ROWS_A_MOON = 100
_MOON_NOISE = 0.06
_LABELLED_ROW = 90  # of each moon: near its tip, so that the label has far to go


def describe_graph(weights: Matrix, classes: Integers) -> dict[str, float]:
    known = np.flatnonzero(classes != UNLABELLED)
    shape = len(classes), classes.max() + 1
    members = sparse.csr_array((np.ones(len(known)), (known, classes[known])), shape)
    between_classes = dense(members.T @ weights @ members)
    return {
        "edges": int((weights > 0).sum()) // 2,
        "pieces": int(components(weights).max()) + 1,
        "isolated_rows": int((weights.sum(axis=1) == 0).sum()),
        "same_class_weight": float(between_classes.trace() / (between_classes.sum() or 1)),
    }


def drawn_edges(weights: Matrix) -> list[list[int]]:
    """The heaviest edges of evenly spaced rows: as many for each graph, so pictures compare."""
    size = weights.shape[0]
    if size > MOST_ROWS_DRAWN:
        return []
    rows = np.unique(np.linspace(0, size - 1, _ROWS_WITH_DRAWN_EDGES).astype(int))
    remaining, edges = dense(weights[rows]), []
    places = np.arange(len(rows))
    for _ in range(_EDGES_DRAWN_A_ROW):
        ends = remaining.argmax(axis=1)
        has_edge = remaining[places, ends] > 0
        edges += np.column_stack([rows, ends])[has_edge].tolist()
        remaining[places, ends] = 0
    return edges


def graph_pictures(
    dataset: Dataset, place: int, scale: str, edges: dict[int, list[list[int]]]
) -> dict[str, np.ndarray]:
    """Arrays named by the places in the config of the data set, and of each method in `edges`."""
    if not edges or place >= MOST_DATASETS_DRAWN or not dataset.encoded.groups:
        return {}
    points = project(Scaler.fit(dataset.features, scale).transform(dataset.features))
    pictures = {
        f"points-{place}": points.astype(np.float16),
        f"classes-{place}": dataset.classes.astype(np.int16),
    }
    for method, pairs in islice(edges.items(), MOST_GRAPHS_DRAWN):
        pictures[f"edges-{place}-{method}"] = np.array(pairs, dtype=np.uint16)
    return pictures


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
