"""The scikit-learn face of `Labeller`."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from llgc_repro.auto import Auto
from llgc_repro.graphs.base import checked_weights
from llgc_repro.labelling.inputs import Inputs
from llgc_repro.labelling.labeller import Labeller, check_same_order
from llgc_repro.labelling.result import ClassWeight
from llgc_repro.methods import parse_method
from llgc_repro.methods.base import ABSTAIN, FittedOnPoints, Labels, Method, Prediction, Problem
from llgc_repro.methods.graph_method import GraphMethod, OnGraph, keys_of_propagation
from llgc_repro.methods.user_code import names_code
from llgc_repro.numerics.matrices import checked_matrix
from llgc_repro.numerics.samples import sample_rows
from llgc_repro.support.arrays import Floats, Integers, Matrix, dense, first_largest
from llgc_repro.support.errors import InputError, at, warn
from llgc_repro.support.features import Features
from llgc_repro.support.settings import normalise_name, split_keys
from llgc_repro.tables.source import ColumnOptions, Source
from llgc_repro.tables.table import Table, as_table

_ROWS_COMPARED, _NEARLY_ALL, _CLEAR_CORRELATION = 200, 0.9, 0.2


class GraphClassifier(ClassifierMixin, BaseEstimator):
    """Classify every row from a few labelled ones.

    Parameters
    ----------
    method : str, default=None
        `auto`, a control, or a graph's name for LLGC on that graph. None means `auto`, unless
        `graph` or `propagation` is given.
    graph : str, default=None
        A graph's name, or "precomputed" to pass its weights as X. `knn` if only `propagation` is
        given.
    graph_params : dict, default=None
        The settings of the graph or the method, such as `{"k": 7}`.
    propagation : {"llgc", "harmonic", "poisson"}, default=None
        `llgc` if only `graph` is given.
    propagation_params : dict, default=None
        The settings of the propagation, such as `{"alpha": 0.5}` or `{"class_mass": True}`.
    scale : {"minmax", "zscore", "none"}, default="minmax"
        How features are scaled. `auto` chooses for itself.
    unlabelled : object, default=-1
        The value of y that marks a row with no label. None, NaN, "" and "?" always do.
    class_weight : "balanced" or dict, default=None
        Favour the rare classes, or the ones given. It changes the classes and no probability.
    column_params : dict, default=None
        How to use a DataFrame's columns: `use`, `drop`, `keep`, `categorical`, `text` and so on.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
    transduction_ : array of shape (n_samples,)
        Each row's class; the `unlabelled` marker for a row that the method gives none.
    label_distributions_ : array of shape (n_samples, n_classes)
    unreached_ : array of shape (n_samples,)
        True for a row that is connected to no label.

    Examples
    --------
    >>> rows = [[0.0], [0.1], [0.2], [5.0], [5.1], [5.2]]
    >>> GraphClassifier().fit_predict(rows, ["a", None, None, None, None, "b"]).tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    def __init__(
        self,
        method: str | None = None,
        *,
        graph: str | None = None,
        graph_params: dict[str, Any] | None = None,
        propagation: str | None = None,
        propagation_params: dict[str, Any] | None = None,
        scale: str = "minmax",
        unlabelled: Any = -1,
        class_weight: ClassWeight = None,
        column_params: dict[str, Any] | None = None,
    ) -> None:
        self.method = method
        self.graph = graph
        self.graph_params = graph_params
        self.propagation = propagation
        self.propagation_params = propagation_params
        self.scale = scale
        self.unlabelled = unlabelled
        self.class_weight = class_weight
        self.column_params = column_params

    def fit(self, X: Any, y: Any) -> Self:
        """Label the rows of X, an array, a DataFrame or a sparse matrix, from those that y does."""
        if y is None:
            raise InputError("fit requires y to be passed, but the target y is None.")
        method = self._method()
        table = self._checked(X, reset=True)
        check_consistent_length(table.rows, y)
        rows, known = _known_labels(X, y, self.unlabelled)
        self.classes_ = np.unique(known)
        if not len(rows) or (len(self.classes_) == 1 and len(rows) < len(table)):
            raise InputError(
                f"y has labels of {len(self.classes_)} class besides the marker "
                f"{self.unlabelled!r}. Label rows of two classes or more. If the marker is itself "
                "a class, choose another with `unlabelled=`."
            )
        with at("column_params"):
            options = ColumnOptions.parse(self.column_params or {})
        inputs = Inputs(table, Source(path="-", **options.model_dump()), has_labels=False)
        inputs.given = dict(zip(rows.tolist(), known.tolist(), strict=True))
        scale = "none" if self._is_precomputed else self.scale
        result = Labeller(inputs, method=method, scale=scale, class_weight=self.class_weight).result
        # Only what new rows need is kept, so that the model is small and can be pickled.
        self._encoder, self._predictor = inputs.encoder, result.fitted.predictor
        self._decision = result.decision
        self._places = np.searchsorted(self.classes_, np.array(result.names, known.dtype))
        # Only a method whose definition says so may overrule a given label.
        prediction = result.with_given_labels if isinstance(method, Auto) else result.prediction
        self.transduction_ = self._named(prediction.classes)
        self.label_distributions_ = prediction.scores[:, np.argsort(self._places)]
        self.unreached_ = prediction.unreached
        return self

    def fit_predict(self, X: Any, y: Any) -> np.ndarray:
        return self.fit(X, y).transduction_

    def predict_proba(self, X: Any) -> Floats:
        """With a precomputed graph, X holds each new row's weights to the fitted rows."""
        return self._predict(X).scores[:, np.argsort(self._places)]

    def predict(self, X: Any) -> np.ndarray:
        return self._named(self._predict(X).classes)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy on the rows that y labels; NaN if it labels none."""
        check_consistent_length(X, y, sample_weight)
        rows, known = _known_labels(X, y, self.unlabelled)
        right = self.predict(X)[rows] == known
        weights = None if sample_weight is None else np.asarray(sample_weight)[rows]
        return float(np.average(right, weights=weights)) if len(rows) else np.nan

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = self._is_precomputed
        tags.input_tags.allow_nan = not self._is_precomputed
        return tags

    @property
    def _is_precomputed(self) -> bool:
        return normalise_name(self.graph) == "precomputed"

    def _method(self) -> Method:
        for name in ("graph_params", "propagation_params"):
            if not isinstance(given := getattr(self, name), Mapping | None):
                raise InputError(f"`{name}` must be a dict from settings to values, not {given!r}.")
        of_graph, of_propagation = self.graph_params or {}, self.propagation_params or {}
        propagation = self.propagation or "llgc"
        if self.graph is None and self.propagation is None:
            names = {"method": self.method or "auto"}
        elif self.method is not None:
            raise InputError(
                "give either `method`, or `graph` and `propagation`, but not both. "
                "To choose a propagation, name the graph with `graph=`."
            )
        elif callable(self.graph):
            raise InputError('`graph` is a name. Use graph="precomputed", and fit on your weights.')
        else:
            graph = "knn" if self._is_precomputed else self.graph or "knn"
            names = {"graph": graph, "propagation": propagation}
        with at(self.method or self.graph or names.get("graph", "auto")):
            method = parse_method({**of_graph, **of_propagation, **names})[1]
            if not names_code(propagation):  # whose arguments may have any name
                keys = [*keys_of_propagation(propagation), "class_mass"]
                for key in split_keys(of_graph, keys)[0]:
                    raise InputError(f"'{key}' is the propagation's. Put it in propagation_params.")
                for key in split_keys(of_propagation, [*keys, "unreached"])[1]:
                    raise InputError(f"'{key}' is not the propagation's. Put it in graph_params.")
            if not self._is_precomputed:
                return method
            for key in split_keys(of_graph, ["unreached"])[1]:
                raise InputError(f"a graph that is already built has no '{key}'. Remove it.")
        return _Precomputed(**dict(method))

    def _checked(self, X: Any, *, reset: bool) -> Table:
        if _is_table(X) and not self._is_precomputed:
            table = as_table(X)
            if reset:
                validate_data(self, X, skip_check_array=True)
                self.n_features_in_, self._is_sparse = len(table.columns), False
            return table
        X = validate_data(
            self,
            X,
            reset=reset,
            accept_sparse="csr",
            dtype=np.float64,
            order="C",
            ensure_min_samples=2 if reset else 1,
            ensure_all_finite=sparse.issparse(X) or self._is_precomputed or "allow-nan",
        )
        if reset:
            self._is_sparse = sparse.issparse(X)
            return as_table(checked_matrix(X, "X") if self._is_sparse else X)
        return as_table(sparse.csr_array(X) if self._is_sparse else dense(X))

    def _predict(self, X: Any) -> Prediction:
        check_is_fitted(self)
        features = self._encoder.transform(self._checked(X, reset=False))
        scores = np.array(self._predictor(features), dtype=float)
        is_cut_off = ~(scores.sum(axis=1) > 0)
        scores[is_cut_off] = 1
        classes = np.where(is_cut_off, ABSTAIN, first_largest(scores))
        return self._decision(features, Prediction(classes, scores, is_cut_off))

    def _named(self, classes: Integers) -> np.ndarray:
        names = self.classes_[self._places]
        if (classes == ABSTAIN).any():  # which is -1, so that it takes the marker at the end
            both_numbers = names.dtype.kind in "iuf" and isinstance(self.unlabelled, int | float)
            names = np.array([*names.tolist(), self.unlabelled], None if both_numbers else object)
        return names[classes]


def _known_labels(X: Any, y: Any, unlabelled: Any) -> tuple[Integers, np.ndarray]:
    """The labelled rows and their labels."""
    if isinstance(X, pd.Series | pd.DataFrame):
        check_same_order(X.index, y, "y")
    # As objects, or NumPy would spell a list's -1 as text and make a column's integers floats.
    mixed = isinstance(y, list | tuple) or hasattr(y, "to_list")
    y = y.to_list() if hasattr(y, "to_list") else y
    given = column_or_1d(np.asarray(y, object if mixed else None), warn=True)
    rows = np.flatnonzero(~pd.isna(given))
    chosen = () if unlabelled is None else (unlabelled, str(unlabelled))
    for marker in (*chosen, "", "?"):
        rows = rows[given[rows] != marker]
    known = given[rows]
    if known.dtype == object and not any(isinstance(label, str) for label in known):
        known = np.array(known.tolist())
    if known.dtype == object and not all(isinstance(label, str) for label in known):
        raise InputError("y mixes text and numbers as classes. Use one kind, or `unlabelled=`.")
    kind = type_of_target(known, input_name="y") if len(known) else "binary"
    if kind not in ("binary", "multiclass"):
        raise InputError(f"Unknown label type: {kind}. y must hold classes, not measurements.")
    return rows, known


def _is_table(X: Any) -> bool:
    """Whether X has columns of their own kinds, and is not just a matrix of numbers."""
    if hasattr(X, "columns") or hasattr(X, "to_frame"):
        return True
    cells = np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
    if cells.dtype == object:
        return any(isinstance(cell, str) for cell in cells.flat)
    return cells.dtype.kind in "USV"


class _Precomputed(GraphMethod):
    """Its graph is not built, but passed in place of the features."""

    def prepare(self, problem: Problem) -> OnGraph:
        weights = checked_weights(problem.table.matrix)
        if _look_like_distances(problem.table.matrix):
            warn(
                "The precomputed graph looks like distances, but its entries are taken as weights, "
                "which are large for similar rows. Pass np.exp(-(D / width) ** 2) instead."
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
    def fit(self, labels: Labels) -> FittedOnPoints:
        prediction = self.solve(labels)
        predictor = partial(_along_edges, prediction.votes)
        return FittedOnPoints(prediction, predictor, self.points, labels)


def _along_edges(votes: Floats, new: Features) -> Floats:
    """A new row holds its weights to the fitted rows, of which the negative ones count as 0."""
    return (abs(new.matrix) + new.matrix) @ votes
