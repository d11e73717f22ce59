"""A user's function, or a solver from GraphLearning, as a propagation on one graph."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

import numpy as np
from scipy import sparse

from llgc_repro.methods.user_code import load, running
from llgc_repro.numerics.structure import components, reached_from
from llgc_repro.support.arrays import Floats, Integers, Matrix
from llgc_repro.support.errors import InputError, warn

# On a smaller component some GraphLearning solvers lack their 50 eigenvectors, and one crashes.
_FEWEST_ROWS = 52


class FunctionSolver:
    """`call(labels) -> scores`, where `labels` is rows × classes, one-hot or zero."""

    def __init__(
        self, name: str, call: Callable[[Floats], Any], weights: Matrix, *, uses_features: bool
    ) -> None:
        self.name, self.call, self.uses_features = name, call, uses_features
        self.components = components(weights)

    def scores(self, rows: Integers, one_hot: Floats) -> Floats:
        """Its scores, made non-negative. Only features can score a row cut off from every label."""
        labels = np.zeros((len(self.components), one_hot.shape[1]))
        labels[rows] = one_hot
        with running(self.name):
            returned = self.call(labels)
            scores = np.array(returned.toarray() if sparse.issparse(returned) else returned, float)
        if scores.shape != labels.shape:
            found = "nothing" if returned is None else f"the shape {scores.shape}"
            raise InputError(
                f"'{self.name}' returned {found}. It must return a score for each row and class, "
                f"in the shape of its labels: {labels.shape}."
            )
        if not self.uses_features:
            scores[~reached_from(self.components, rows)] = 0
        if not np.isfinite(scores).all():
            raise _not_finite(self.name)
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


class GraphLearningSolver:
    """A class from `graphlearning.ssl`. Its scores are of many kinds, so its classes are taken.

    Its solvers assume a connected graph: on another, a class may win where it has no label. So
    each component is a problem of its own, among the classes labelled in it.
    """

    def __init__(
        self, name: str, code: Any, params: dict[str, Any], weights: Matrix, takes_shares: bool
    ) -> None:
        self.name, self.code, self.params, self.takes_shares = name, code, params, takes_shares
        self.weights, self.components = sparse.csr_matrix(weights), components(weights)
        # For each component. These objects keep the eigenvectors, for the solvers that need them.
        self.graphs: dict[int, Any] = {}
        # The true ones, which only the runner can set. Without them, the labels' own are taken.
        self.class_sizes: Integers | None = None

    def scores(self, rows: Integers, one_hot: Floats) -> Floats:
        scores = np.zeros((len(self.components), one_hot.shape[1]))
        sizes = one_hot.sum(axis=0) if self.class_sizes is None else self.class_sizes
        for component in np.unique(self.components[rows]):
            members = np.flatnonzero(self.components == component)
            inside = self.components[rows] == component
            classes, given = np.unique(one_hot[inside].argmax(axis=1), return_inverse=True)
            if len(classes) == 1:
                scores[members, classes] = 1
            elif len(members) >= min(_FEWEST_ROWS, len(self.components)):
                labelled = members.searchsorted(rows[inside])
                found = self._solve(
                    self._graph(component, members), labelled, given, sizes[classes]
                )
                scores[members, classes[found]] = 1
            else:
                warn(
                    f"'{self.name}' is not run on a component of under {_FEWEST_ROWS} rows. Its "
                    "rows took the class of the label the fewest edges away."
                )
        return scores

    def _graph(self, component: int, members: Integers) -> Any:
        if component not in self.graphs:
            self.graphs[component] = load("graphlearning:graph")(self.weights[members][:, members])
        return self.graphs[component]

    def _solve(self, graph: Any, rows: Integers, classes: Integers, sizes: Floats) -> Integers:
        shares = {"class_priors": sizes / sizes.sum()} if self.takes_shares else {}
        with running(self.name), _seeded(), redirect_stdout(io.StringIO()):
            # A new model, since one that is reused starts from its last class weights.
            model = self.code(graph, **self.params, **shares)
            found = model.fit_predict(rows, classes)
        if np.isnan(model.prob).any():  # which its `predict` turns into the first class
            raise _not_finite(self.name)
        return found


def _not_finite(name: str) -> InputError:
    return InputError(
        f"'{name}' returned scores that are NaN or infinite. Check its settings, and "
        "whether it divides by the degree of a row that has no edge."
    )


@contextmanager
def _seeded() -> Iterator[None]:
    """GraphLearning draws from NumPy's global generator."""
    state = np.random.get_state()  # noqa: NPY002
    np.random.seed(0)  # noqa: NPY002
    try:
        yield
    finally:
        np.random.set_state(state)  # noqa: NPY002
