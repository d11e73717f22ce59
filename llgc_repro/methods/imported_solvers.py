"""A user's function, or a solver from GraphLearning, as a propagation on one graph."""

import io
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

import numpy as np
from scipy import sparse

from llgc_repro.methods.user_code import load, running
from llgc_repro.numerics.structure import components, reached_from
from llgc_repro.support.arrays import Floats, Integers, Matrix
from llgc_repro.support.errors import InputError, warn


class _ImportedSolver(ABC):
    def __init__(self, name: str, code: Any, params: dict[str, Any], weights: Matrix) -> None:
        self.name, self.code, self.params, self.weights = name, code, params, weights
        self.components = components(weights)

    @abstractmethod
    def _call(self, rows: Integers, one_hot: Floats) -> Any: ...

    def scores(self, rows: Integers, one_hot: Floats) -> Floats:
        """Its scores, shifted to be non-negative. Rows cut off from every label get none."""
        with running(self.name):
            returned = self._call(rows, one_hot)
            scores = np.array(returned.toarray() if sparse.issparse(returned) else returned, float)
        shape = len(self.components), one_hot.shape[1]
        if scores.shape != shape:
            found = "nothing" if returned is None else f"the shape {scores.shape}"
            raise InputError(
                f"'{self.name}' returned {found}. It must return a score for each row and class, "
                f"in the shape of its labels: {shape}."
            )
        scores[~reached_from(self.components, rows)] = 0
        if not np.isfinite(scores).all():
            raise InputError(
                f"'{self.name}' returned scores that are NaN or infinite. Check its settings, and "
                "whether it divides by the degree of a row that has no edge."
            )
        self._check_scored(scores, rows, one_hot)
        return scores - scores.min(axis=1, keepdims=True, initial=0)

    def _check_scored(self, scores: Floats, rows: Integers, one_hot: Floats) -> None:
        """A row with no score gets a class by our rule, for which the code would take credit."""
        classes_reaching = sum(reached_from(self.components, rows[own > 0]) for own in one_hot.T)
        contested = np.delete(classes_reaching > 1, rows)
        is_scored = np.delete(scores, rows, axis=0)[contested].any(axis=1)
        if is_scored.all():
            return
        if not is_scored.any():
            raise InputError(
                f"'{self.name}' gave the unlabelled rows only zeros. It must spread the labels."
            )
        warn(
            f"'{self.name}' gave some connected rows only zeros, so they took the class of the "
            "label the fewest edges away."
        )


class FunctionSolver(_ImportedSolver):
    """`function(weights, labels) -> scores`, where `labels` is rows × classes, one-hot or zero."""

    def _call(self, rows: Integers, one_hot: Floats) -> Any:
        labels = np.zeros((len(self.components), one_hot.shape[1]))
        labels[rows] = one_hot
        # A copy, since other splits and methods share the graph.
        return self.code(self.weights.copy(), labels, **self.params)


class GraphLearningSolver(_ImportedSolver):
    """A class from `graphlearning.ssl`. Its scores are of many kinds, so its classes are taken."""

    def __init__(
        self, name: str, code: Any, params: dict[str, Any], weights: Matrix, takes_shares: bool
    ) -> None:
        super().__init__(name, code, params, weights)
        # This object keeps the eigenvectors, for the solvers that need them.
        self.graph = load("graphlearning:graph")(sparse.csr_matrix(weights, copy=True))
        self.takes_shares = takes_shares
        # The true ones, which only the runner can set. Without them, the labels' own are taken.
        self.class_sizes: Integers | None = None

    def _call(self, rows: Integers, one_hot: Floats) -> Floats:
        class_count = one_hot.shape[1]
        if class_count == 1:
            return np.ones((len(self.components), 1))
        params = dict(self.params)
        if self.takes_shares:
            sizes = one_hot.sum(axis=0) if self.class_sizes is None else self.class_sizes
            params["class_priors"] = sizes / sizes.sum()
        with _seeded(), redirect_stdout(io.StringIO()):
            # A new model, since one that is reused starts from its last class weights.
            model = self.code(self.graph, **params)
            classes = model.fit_predict(rows, one_hot.argmax(axis=1))
        if np.isnan(model.prob).any():  # which its `predict` turns into the first class
            return np.full(model.prob.shape, np.nan)
        return np.eye(class_count)[classes]


@contextmanager
def _seeded() -> Iterator[None]:
    """GraphLearning draws from NumPy's global generator."""
    state = np.random.get_state()  # noqa: NPY002
    np.random.seed(0)  # noqa: NPY002
    try:
        yield
    finally:
        np.random.set_state(state)  # noqa: NPY002
