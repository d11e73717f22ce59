"""The scikit-learn face of every method."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    validate_data,
)

from llgc_repro.arrays import Floats, Integers, Matrix, dense
from llgc_repro.errors import InputError, at
from llgc_repro.estimator.inputs import known_labels, without_gaps
from llgc_repro.estimator.new_rows import inverse_square_weights
from llgc_repro.features import Features
from llgc_repro.graphs.precomputed import checked_weights
from llgc_repro.methods import parse_method
from llgc_repro.methods.base import Prepared
from llgc_repro.methods.graph_method import GraphMethod
from llgc_repro.methods.labels import ABSTAIN, Labels
from llgc_repro.methods.on_graph import OnGraph
from llgc_repro.methods.problem import Problem
from llgc_repro.numerics.matrices import checked_matrix
from llgc_repro.settings import choose, normalise_name
from llgc_repro.tables import SCALES
from llgc_repro.tables.encode import Encoder
from llgc_repro.ties import first_largest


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
    ) -> None:
        self.method = method
        self.graph = graph
        self.graph_params = graph_params
        self.propagation = propagation
        self.propagation_params = propagation_params
        self.scale = scale
        self.unlabelled = unlabelled

    def fit(self, X: Any, y: Any) -> Self:
        """Label the rows of X, an array, a DataFrame or a sparse matrix, from those that y does."""
        if y is None:
            raise InputError("fit requires y to be passed, but the target y is None.")
        self.X_ = self._checked(X, reset=True)
        check_consistent_length(self.X_, y)
        rows, known = known_labels(y, self.unlabelled)
        self.classes_, classes = np.unique(known, return_inverse=True)
        if not len(rows) or (len(self.classes_) == 1 and len(rows) < self.X_.shape[0]):
            raise InputError(
                f"y has labels of {len(self.classes_)} class besides the marker "
                f"{self.unlabelled!r}. Label rows of two classes or more. If the marker is itself "
                "a class, choose another with `unlabelled=`."
            )
        self._labels = Labels.of(rows, classes)
        prepared = self._prepare()
        self._embed = getattr(prepared, "embed", None) or prepared.problem.scaler.transform
        prediction = prepared.solve(self._labels)
        self.transduction_ = self._named(prediction.classes)
        self.label_distributions_ = prediction.probabilities[:, np.argsort(self._labels.originals)]
        self.unreached_ = prediction.unreached
        self._has_class = prediction.classes != ABSTAIN
        return self

    def fit_predict(self, X: Any, y: Any) -> np.ndarray:
        return self.fit(X, y).transduction_

    def predict_proba(self, X: Any) -> Floats:
        """The mean of the nearest fitted rows' probabilities, weighted by 1 / distance².

        With a precomputed graph, X holds each new row's weights to the fitted rows.
        """
        return self._shares(X)[0]

    def predict(self, X: Any) -> np.ndarray:
        probabilities, is_joined = self._shares(X)
        classes = first_largest(probabilities[:, self._labels.originals])
        return self._named(np.where(is_joined, classes, ABSTAIN))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy on the rows that y labels; NaN if it labels none."""
        check_consistent_length(X, y, sample_weight)
        rows, known = known_labels(y, self.unlabelled)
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

    def _prepare(self) -> Prepared:
        settings = {**(self.graph_params or {}), **(self.propagation_params or {})}
        if self.graph is None and self.propagation is None:
            settings["method"] = self.method or "auto"
        elif self.method is not None:
            raise InputError(
                "give either `method`, or `graph` and `propagation`, but not both. "
                "To choose a propagation, name the graph with `graph=`."
            )
        elif callable(self.graph):
            raise InputError('`graph` is a name. Use graph="precomputed", and fit on your weights.')
        else:
            settings["propagation"] = self.propagation or "llgc"
            settings["graph"] = "knn" if self._is_precomputed or not self.graph else self.graph
        with at(settings.get("method") or settings["graph"]):
            method = parse_method(settings)[1]
        scale = choose("scale", self.scale, SCALES)
        if self._is_precomputed and isinstance(method, GraphMethod):
            problem = Problem(Features.of(self.X_), "none", len(self.classes_))
            weights = checked_weights(self.X_)
            return OnGraph(problem, weights, method.propagation, method.class_mass, "abstain")
        method.check_size(*self.X_.shape)
        return method.prepare(Problem(Features.of(self.X_), scale, len(self.classes_)))

    def _checked(self, X: Any, *, reset: bool) -> Matrix:
        """X as finite numbers, with text encoded and gaps filled as for the fitted rows."""
        if reset:
            has_text = isinstance(X, pd.DataFrame) and any(d.kind not in "biuf" for d in X.dtypes)
            self._encoder = Encoder.fit(X) if has_text else None
        if self._encoder:
            validate_data(self, X, reset=reset, skip_check_array=True)
            names = [part.name for part in self._encoder.parts]
            return self._encoder.transform(pd.DataFrame(X).set_axis(names, axis=1))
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
        if sparse.issparse(X):
            return checked_matrix(X, "X") if reset else sparse.csr_array(X)
        return without_gaps(X, X if reset else dense(self.X_))

    def _named(self, classes: Integers) -> np.ndarray:
        names = self.classes_
        if (classes == ABSTAIN).any():
            both_numbers = names.dtype.kind in "iuf" and isinstance(self.unlabelled, int | float)
            names = np.array([*names.tolist(), self.unlabelled], None if both_numbers else object)
        return names[self._labels.restore(classes)]

    def _shares(self, X: Any) -> tuple[Floats, np.ndarray]:
        """New rows' probabilities, and whether each is joined to a row that has a class."""
        check_is_fitted(self)
        X = self._checked(X, reset=False)
        if self._is_precomputed:
            weights = (abs(X) + X) / 2
        else:
            X = dense(X) if isinstance(self.X_, np.ndarray) else sparse.csr_array(X)
            weights = inverse_square_weights(self._embed(X), self._embed(self.X_))
        shares = weights @ (self.label_distributions_ * self._has_class[:, None])
        is_joined = shares.any(axis=1)
        shares[~is_joined] = 1
        return shares / shares.sum(axis=1, keepdims=True), is_joined
