"""From `GraphClassifier`'s parameters to the method that they name."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.distance import pdist, squareform

from llgc_repro.graphs.base import checked_weights
from llgc_repro.methods import parse_method
from llgc_repro.methods.base import Fitted, FittedOnPoints, Labels, Method, Prepared, Problem
from llgc_repro.methods.graph_method import GraphMethod, OnGraph, keys_of_propagation
from llgc_repro.methods.user_code import names_code
from llgc_repro.numerics.samples import sample_rows
from llgc_repro.propagation import Propagation
from llgc_repro.support.arrays import Floats, Matrix, dense
from llgc_repro.support.errors import InputError, at
from llgc_repro.support.features import Features
from llgc_repro.support.settings import normalise_name, split_keys

_ROWS_COMPARED, _NEARLY_ALL, _CLEAR_CORRELATION = 200, 0.9, 0.2


def is_precomputed(graph: str | None) -> bool:
    return normalise_name(graph) == "precomputed"


def chosen_method(
    name: str | None,
    graph: str | None,
    graph_params: Any,
    propagation: str | None,
    propagation_params: Any,
) -> Method:
    of_graph = _as_dict("graph_params", graph_params)
    of_propagation = _as_dict("propagation_params", propagation_params)
    entry = of_graph | of_propagation
    if graph is None and propagation is None:
        entry["method"] = name or "auto"
    elif name is not None:
        raise InputError(
            "give either `method`, or `graph` and `propagation`, but not both. "
            "To choose a propagation, name the graph with `graph=`."
        )
    elif callable(graph):
        raise InputError('`graph` is a name. Use graph="precomputed", and fit on your weights.')
    else:
        entry["propagation"] = propagation or "llgc"
        entry["graph"] = "knn" if is_precomputed(graph) or not graph else graph
    with at(entry.get("method") or graph or entry["graph"]):
        method = parse_method(entry)[1]
        if not names_code(propagation):  # whose arguments may have any name
            keys = []
            if isinstance(method, GraphMethod):
                keys = [*keys_of_propagation(propagation or "llgc"), "class_mass"]
            _refuse_misplaced(of_graph, of_propagation, keys)
        if not is_precomputed(graph):
            return method
        for key in split_keys(of_graph, ["unreached"])[1]:
            raise InputError(f"a graph that is already built has no '{key}'. Remove it.")
    assert isinstance(method, GraphMethod)
    return Precomputed(propagation=method.propagation, class_mass=method.class_mass)


def _as_dict(name: str, params: Any) -> dict[str, Any]:
    if not isinstance(params, Mapping | None):
        raise InputError(f"`{name}` must be a dict from settings to values, not {params!r}.")
    return dict(params or {})


def _refuse_misplaced(
    of_graph: dict[str, Any], of_propagation: dict[str, Any], propagation_keys: list[str]
) -> None:
    for key in split_keys(of_graph, propagation_keys)[0]:
        raise InputError(f"'{key}' is not a setting of the graph. Put it in propagation_params.")
    for key in split_keys(of_propagation, [*propagation_keys, "unreached"])[1]:
        raise InputError(f"'{key}' is not a setting of a propagation. Put it in graph_params.")


class Precomputed(Method):
    """A graph that is passed in place of the features."""

    propagation: Propagation
    class_mass: bool

    def prepare(self, problem: Problem) -> Prepared:
        weights = checked_weights(problem.table.matrix)
        if _look_like_distances(problem.table.matrix):
            warnings.warn(
                "The precomputed graph looks like distances, but its entries are taken as weights, "
                "which are large for similar rows. Pass np.exp(-(D / width) ** 2) instead.",
                stacklevel=1,
            )
        # With no features, a row that is cut off has no nearest label.
        return _OnGivenGraph(problem, weights, self.propagation, self.class_mass, "abstain")


def _look_like_distances(matrix: Matrix) -> bool:
    """A zero diagonal, the rest positive, and the larger an entry the less alike its two rows."""
    rows = sample_rows(matrix.shape[0], _ROWS_COMPARED)
    block = dense(matrix[rows][:, rows])
    entries = squareform(block, checks=False)
    if np.diag(block).max() > 1e-6 * block.max() or np.mean(entries > 0) < _NEARLY_ALL:
        return False
    gaps = pdist(block, "sqeuclidean") - 2 * entries**2  # in the columns of all other rows
    covariance = np.mean((entries - entries.mean()) * (gaps - gaps.mean()))
    return bool(covariance > _CLEAR_CORRELATION * entries.std() * gaps.std())


class _OnGivenGraph(OnGraph):
    def fit(self, labels: Labels) -> Fitted:
        prediction = self.solve(labels)
        return FittedOnPoints(prediction, _AlongEdges(prediction.votes), self.points, labels)


@dataclass(frozen=True, eq=False)
class _AlongEdges:
    """A new row holds its weights to the fitted rows, of which the negative ones count as 0."""

    votes: Floats

    def __call__(self, new: Features) -> Floats:
        return (abs(new.matrix) + new.matrix) @ self.votes
