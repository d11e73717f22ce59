"""A solver from GraphLearning as a propagation on one graph."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

import numpy as np
from scipy import sparse

from llgc_repro.methods.user_code import load, running
from llgc_repro.numerics.structure import components
from llgc_repro.support.arrays import Floats, Integers, Matrix
from llgc_repro.support.errors import InputError, warn

# Its solvers that cannot run without the size of each class.
NEED_CLASS_SHARES = ("poisson_mbo", "volume_mbo")
# On a smaller component some GraphLearning solvers lack their 50 eigenvectors, and one crashes.
_FEWEST_ROWS = 52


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
            raise not_finite(self.name)
        return found


def not_finite(name: str) -> InputError:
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
