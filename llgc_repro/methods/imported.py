"""Users' own graphs, propagations and classifiers. Parsing one imports nothing; `loaded` does."""

import io
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from copy import deepcopy
from inspect import signature
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import Field, JsonValue
from scipy import sparse

from llgc_repro.graphs.base import Graph, checked_weights
from llgc_repro.methods.base import Method, Prepared, Problem
from llgc_repro.methods.user_code import import_name, load, look_in, names_code, running, top_module
from llgc_repro.numerics.matrices import checked_matrix
from llgc_repro.numerics.structure import components, reached_from
from llgc_repro.propagation.base import PreparedPropagation, Propagation
from llgc_repro.support.arrays import Floats, Integers, Matrix
from llgc_repro.support.errors import InputError, unknown, warn
from llgc_repro.support.settings import Settings, split_keys

# GraphLearning's solvers that cannot run without the size of each class.
_NEED_CLASS_SHARES = ("poisson_mbo", "volume_mbo")
# On a smaller component some GraphLearning solvers lack their 50 eigenvectors, and one crashes.
_FEWEST_ROWS = 52
_LIBRARIES = {"sklearn": "scikit-learn", "graphlearning": "graphlearning"}


class Imported(Settings):
    """A function or a class that a config names, and the keyword arguments for it."""

    target: str = Field(exclude=True)
    # The package whose version says what this code does. For a user's own, there is none.
    library: str | None = Field(None, exclude=True)
    # The code itself, once it is loaded. So it can be sent to a machine that could not import it.
    held: Any = Field(None, exclude=True)
    params: dict[str, JsonValue] = Field({}, description="Keyword arguments; lists stay lists")

    @classmethod
    def from_entry(cls, target: Any, entry: Mapping[str, Any]) -> Self:
        """Any key of `entry` that is not one of ours is a keyword argument."""
        if not names_code(target):
            raise InputError(f"{target!r} is not importable. Write it like sklearn.svm:SVC.")
        keys = [key for key, field in cls.model_fields.items() if not field.exclude]
        ours, arguments = split_keys(entry, keys)
        if callable(target):
            ours |= {"target": import_name(target), "held": target}
        else:
            ours |= {"target": target, "library": _LIBRARIES.get(top_module(target))}
        return cls.parse(ours | {"params": cls.parse(ours).params | arguments})

    def __hash__(self) -> int:
        return hash((self.target, json.dumps(self.params, sort_keys=True)))

    @property
    def code(self) -> Any:
        return load(self.target) if self.held is None else self.held

    @property
    def short_name(self) -> str:
        return re.split("[.:]", self.target)[-1]

    @property
    def parameters(self) -> list[str]:
        return list(signature(self.code).parameters)

    @property
    def inputs(self) -> tuple[list[str], list[str]]:
        """What it is called with, besides `params`: by position, and by name."""
        return [], []

    def call(self, **inputs: Any) -> Any:
        """It gets copies, since other splits and methods share the inputs."""
        by_position, by_name = self.inputs
        arguments = [deepcopy(inputs[key]) for key in by_position]
        keywords = {key: deepcopy(inputs[key]) for key in by_name}
        with running(self.target):
            return self.code(*arguments, **keywords, **self.params)

    def imported_from(self, folder: Path) -> Self:
        """A copy that holds its code, which may be in `folder` or the working folder."""
        if self.held is None:
            look_in(folder, top_module(self.target))
        return self.model_copy(update={"held": self.code})

    def with_arguments(self, params: dict[str, JsonValue]) -> Self:
        """A copy with these `params`, which are refused now if the code could not take them."""
        form, (by_position, by_name) = signature(self.code), self.inputs
        try:
            form.bind(*by_position, **dict.fromkeys([*by_name, *params]))
        except TypeError as error:
            takes_any = any(each.kind == each.VAR_KEYWORD for each in form.parameters.values())
            if not takes_any and (strangers := params.keys() - form.parameters.keys()):
                cause = unknown("argument", min(strangers), self.parameters[len(by_position) :])
                raise InputError(f"{self.target}: {cause}") from None
            call = ", ".join([*by_position, *(f"{key}=..." for key in [*by_name, *params])])
            raise InputError(
                f"{self.target} cannot be called as {self.short_name}({call}): {error}. "
                "Change its arguments, or give the others as keys of its entry."
            ) from None
        return self.model_copy(update={"params": params})


class ImportedGraph(Imported, Graph):
    @property
    def inputs(self) -> tuple[list[str], list[str]]:
        return ["features"], []

    def build(self, features: Matrix) -> Matrix:
        returned, what = self.call(features=features), f"the graph from '{self.target}'"
        weights = np.array(returned, object) if isinstance(returned, list) else returned
        if getattr(weights, "shape", None) != (features.shape[0],) * 2:
            raise InputError(
                f"'{self.target}' returned {_described(weights)}. It must return one matrix, with "
                f"a weight for each pair of the {features.shape[0]} rows."
            )
        weights = checked_matrix(weights, what)
        if negative := int((weights < 0).sum() - (weights.diagonal() < 0).sum()):
            warn(
                f"{negative:,} negative weights from '{self.target}' were clipped to zero. "
                "To keep them, return their absolute values."
            )
        return checked_weights(weights, what)


class ImportedPropagation(Imported, Propagation):
    # An entry's own `params` are its graph's, if that is a user's too.
    params: dict[str, JsonValue] = Field({}, serialization_alias="propagation_params")
    class_priors: bool = Field(
        False, description="Give a GraphLearning solver the true share of each class"
    )

    @classmethod
    def from_entry(cls, target: Any, entry: Mapping[str, Any]) -> Self:
        own, entry = split_keys(entry, ["propagation_params"])
        parsed = super().from_entry(target, entry)
        more = super().from_entry(target, {"params": own.get("propagation_params", {})})
        parsed = parsed.model_copy(update={"params": parsed.params | more.params})
        if parsed.is_graphlearning and "class_priors" in parsed.params:
            raise InputError("write `class_priors: true` in the entry, and the run supplies them.")
        if parsed.class_priors and not parsed.is_graphlearning:
            raise InputError("class_priors: only GraphLearning's solvers take it. Remove it.")
        if parsed.needs_class_shares and "class_priors" not in parsed.model_fields_set:
            return parsed.model_copy(update={"class_priors": True})
        return parsed

    @property
    def inputs(self) -> tuple[list[str], list[str]]:
        """Weights and labels, unless its first two parameters name others; then what it names."""
        if self.is_graphlearning:
            return ["weights"], []
        offered = {"weights", "labels", "features"} - set(self.params)
        by_position = self.parameters[:2]
        if len(offered.intersection(by_position)) < 2:
            by_position = ["weights", "labels"]
        return by_position, [key for key in self.parameters[2:] if key in offered - {*by_position}]

    @property
    def uses_features(self) -> bool:
        return any("features" in names for names in self.inputs)

    @property
    def is_graphlearning(self) -> bool:
        return top_module(self.target) == "graphlearning"

    @property
    def needs_class_shares(self) -> bool:
        return self.is_graphlearning and self.target.endswith(_NEED_CLASS_SHARES)

    @property
    def short_name(self) -> str:
        # Its `poisson` is not ours.
        return f"gl-{super().short_name}" if self.is_graphlearning else super().short_name

    def prepare(self, weights: Matrix, features: Matrix | None = None) -> PreparedPropagation:
        if self.is_graphlearning:
            return GraphLearningSolver(self, weights)
        return _FunctionSolver(self, weights, features)


class _FunctionSolver:
    """A user's function on one graph. Its `labels` are rows × classes, one-hot or zero."""

    def __init__(self, function: Imported, weights: Matrix, features: Matrix | None) -> None:
        self.function, self.weights, self.features = function, weights, features
        self.components = components(weights)

    def scores(self, rows: Integers, one_hot: Floats) -> Floats:
        """Its scores, made non-negative. Only features can score a row cut off from every label."""
        name, labels = self.function.target, np.zeros((len(self.components), one_hot.shape[1]))
        labels[rows] = one_hot
        returned = self.function.call(weights=self.weights, labels=labels, features=self.features)
        with running(name):
            scores = np.array(returned.toarray() if sparse.issparse(returned) else returned, float)
        if scores.shape != labels.shape:
            raise InputError(
                f"'{name}' returned {_described(returned)}. It must return a score for each row "
                f"and class, in the shape of its labels: {labels.shape}."
            )
        if self.features is None:
            scores[~reached_from(self.components, rows)] = 0
        if not np.isfinite(scores).all():
            raise _not_finite(name)
        # A row with no score gets a class by our rule, for which the code would take credit.
        classes_reaching = sum(reached_from(self.components, rows[own > 0]) for own in one_hot.T)
        is_scored = scores[(classes_reaching > 1) & ~labels.any(axis=1)].any(axis=1)
        if not is_scored.all():
            if not is_scored.any():
                raise InputError(
                    f"'{name}' gave the unlabelled rows only zeros. It must spread the labels."
                )
            warn(
                f"'{name}' gave some connected rows only zeros, so they took the class of the "
                "label the fewest edges away."
            )
        return scores - scores.min(axis=1, keepdims=True, initial=0)


class GraphLearningSolver:
    """A class from `graphlearning.ssl`. Its scores are of many kinds, so its classes are taken.

    Its solvers assume a connected graph: on another, a class may win where it has no label. So
    each component is a problem of its own, among the classes labelled in it.
    """

    def __init__(self, solver: ImportedPropagation, weights: Matrix) -> None:
        self.solver, self.name = solver, solver.target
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
        takes_shares = self.solver.class_priors or self.solver.needs_class_shares
        shares = {"class_priors": sizes / sizes.sum()} if takes_shares else {}
        with running(self.name), _seeded(), redirect_stdout(io.StringIO()):
            # A new model, since one that is reused starts from its last class weights.
            model = self.solver.code(graph, **self.solver.params, **shares)
            found = model.fit_predict(rows, classes)
        if np.isnan(model.prob).any():  # which its `predict` turns into the first class
            raise _not_finite(self.name)
        return found


class ImportedClassifier(Imported, Method):
    semi_supervised: bool | None = Field(
        None, description="Fit on all rows, -1 for no label; by default, if from semi_supervised"
    )

    def as_entry(self) -> dict[str, Any]:
        return {"classifier": self.target} | super().as_entry()

    def loaded(self, folder: Path) -> Self:
        return self.imported_from(folder).with_arguments(self.params)

    def prepare(self, problem: Problem) -> Prepared:
        from llgc_repro.methods.scikit import prepare_classifier  # a second's import, seldom needed

        return prepare_classifier(problem, self.target, self.call(), self.semi_supervised)


def imported_parts(method: Method) -> list[Imported]:
    """The method itself, its graph and its propagation, where they are not ours."""
    parts = [method, *dict(method).values()]
    return [part for part in parts if isinstance(part, Imported)]


def _described(returned: Any) -> str:
    if hasattr(returned, "shape"):
        return f"the shape {tuple(returned.shape)}"
    return "nothing" if returned is None else f"a {type(returned).__name__}"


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
