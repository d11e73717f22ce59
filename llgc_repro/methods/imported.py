"""Users' own graphs, propagations and classifiers. Parsing one imports nothing."""

import json
import re
from collections.abc import Iterable, Mapping
from copy import deepcopy
from inspect import signature
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import Field, JsonValue

from llgc_repro.graphs.base import Graph
from llgc_repro.graphs.given_weights import checked_weights
from llgc_repro.methods.base import Method, Prepared, Problem
from llgc_repro.methods.imported_solvers import FunctionSolver, GraphLearningSolver
from llgc_repro.methods.user_code import import_name, load, look_in, names_code, running, top_module
from llgc_repro.numerics.matrices import checked_matrix
from llgc_repro.propagation import PreparedPropagation, Propagation
from llgc_repro.support.arrays import Floats, Matrix
from llgc_repro.support.errors import InputError, unknown, warn
from llgc_repro.support.settings import Settings, split_keys

Part = TypeVar("Part", bound=Settings)

# GraphLearning's solvers that cannot run without the size of each class.
_NEED_CLASS_SHARES = ("poisson_mbo", "volume_mbo")
_RETURN_WEIGHTS = "It must return one matrix, with a weight for each pair of rows."
_LIBRARIES = {"sklearn": "scikit-learn", "graphlearning": "graphlearning"}


class Imported(Settings):
    target: str = Field(exclude=True)
    # The function or class itself, if it was passed from Python and so needs no import.
    given: Any = Field(None, exclude=True)
    params: dict[str, JsonValue] = Field({}, description="Keyword arguments; lists stay lists")

    @classmethod
    def from_entry(cls, target: Any, entry: Mapping[str, Any]) -> Self:
        """Any key of `entry` that is not one of ours is a keyword argument."""
        if not names_code(target):
            raise InputError(f"{target!r} is not importable. Write it like sklearn.svm:SVC.")
        ours, arguments = split_keys(entry, cls.model_fields.keys() - {"target", "given"})
        code = {"target": import_name(target), "given": target if callable(target) else None}
        parsed = cls.parse(ours | code)
        return cls.parse(ours | code | {"params": parsed.params | arguments})

    def __hash__(self) -> int:
        return hash((self.target, json.dumps(self.params, sort_keys=True)))

    @property
    def inputs(self) -> tuple[str, ...]:
        """What it is called with, besides the config's keyword arguments."""
        return ()

    def arguments(self, inputs: Mapping[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        """Inputs go by position. Where the features are among several, all it names go by name."""
        named = [key for key in self.inputs if self.names_argument(key)]
        if "features" not in self.inputs[1:]:
            named = []
        by_position = [inputs[key] for key in self.inputs if key not in named]
        return by_position, {key: inputs[key] for key in named} | self.params

    @property
    def code(self) -> Any:
        return load(self.target) if self.given is None else self.given

    @property
    def short_name(self) -> str:
        return re.split("[.:]", self.target)[-1]

    @property
    def library(self) -> str | None:
        """The package whose version says what this code does. For a user's own, there is none."""
        return _LIBRARIES.get(top_module(self.target)) if self.given is None else None

    def names_argument(self, key: str) -> bool:
        return key in signature(self.code).parameters

    @property
    def takes_any_argument(self) -> bool:
        parameters = signature(self.code).parameters.values()
        return any(each.kind == each.VAR_KEYWORD for each in parameters)

    def check_size(self, rows: int, columns: int) -> None:
        """Nothing is known of its memory, but arguments that do not fit can be refused in time."""
        form = signature(self.code)
        by_position, by_name = self.arguments(dict.fromkeys(self.inputs))
        try:
            form.bind(*by_position, **by_name)
        except TypeError as error:
            strangers = [key for key in self.params if key not in form.parameters]
            if strangers and not self.takes_any_argument:
                keywords = list(form.parameters)[len(self.inputs) :]
                raise InputError(
                    f"{self.target}: {unknown('argument', strangers[0], keywords)}"
                ) from None
            call = ", ".join([*self.inputs, *(f"{key}=..." for key in self.params)])
            raise InputError(
                f"{self.target} cannot be called as {self.short_name}({call}): {error}. "
                "Change its arguments, or give the others as keys of its entry."
            ) from None


class ImportedGraph(Imported, Graph):
    @property
    def inputs(self) -> tuple[str, ...]:
        return ("features",)

    def build(self, features: Matrix) -> Matrix:
        with running(self.target):
            # A copy, since the other methods share these features.
            returned = self.code(features.copy(), **self.params)
        if getattr(returned, "shape", None) is None and not isinstance(returned, list):
            found = "nothing" if returned is None else f"a {type(returned).__name__}"
            raise InputError(f"'{self.target}' returned {found}. {_RETURN_WEIGHTS}")
        returned = checked_matrix(returned, f"the graph from '{self.target}'")
        if returned.shape != (features.shape[0],) * 2:
            raise InputError(
                f"'{self.target}' returned the shape {returned.shape} for a table of "
                f"{features.shape[0]} rows. {_RETURN_WEIGHTS}"
            )
        negative = int((returned < 0).sum() - (returned.diagonal() < 0).sum())
        if negative:
            warn(
                f"{negative:,} negative weights from '{self.target}' were clipped to zero. "
                "To keep them, return their absolute values."
            )
        return checked_weights(returned, f"the graph from '{self.target}'")


class ImportedPropagation(Imported, Propagation):
    class_priors: bool = Field(
        False, description="Give a GraphLearning solver the true share of each class"
    )

    @classmethod
    def from_entry(cls, target: Any, entry: Mapping[str, Any]) -> Self:
        parsed = super().from_entry(target, entry)
        if parsed.is_graphlearning and "class_priors" in parsed.params:
            raise InputError("write `class_priors: true` in the entry, and the run supplies them.")
        if parsed.class_priors and not parsed.is_graphlearning:
            raise InputError("class_priors: only GraphLearning's solvers take it. Remove it.")
        if parsed.needs_class_shares and "class_priors" not in parsed.model_fields_set:
            return parsed.model_copy(update={"class_priors": True})
        return parsed

    @property
    def inputs(self) -> tuple[str, ...]:
        if self.is_graphlearning:
            return ("weights",)
        if not self.names_argument("features") or "features" in self.params:
            return ("weights", "labels")
        # A function of the labels and the features alone is a rival that ignores the graph.
        ignores_graph = set(list(signature(self.code).parameters)[:2]) == {"labels", "features"}
        ignores_graph &= not self.names_argument("weights")
        return ("labels", "features") if ignores_graph else ("weights", "labels", "features")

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
            takes_shares = self.class_priors or self.needs_class_shares
            return GraphLearningSolver(self.target, self.code, self.params, weights, takes_shares)

        def call(labels: Floats) -> Any:
            inputs = {"weights": weights, "labels": labels, "features": features}
            # Copies, since other splits and methods share them.
            copies = {key: deepcopy(inputs[key]) for key in self.inputs}
            by_position, by_name = self.arguments(copies)
            return self.code(*by_position, **by_name)

        return FunctionSolver(self.target, call, weights, uses_features=features is not None)


class ImportedClassifier(Imported, Method):
    semi_supervised: bool | None = Field(
        None, description="Fit on all rows, -1 for no label; by default, if from semi_supervised"
    )

    def as_entry(self) -> dict[str, Any]:
        return {"classifier": self.target} | super().as_entry()

    def prepare(self, problem: Problem) -> Prepared:
        # scikit-learn takes a second to import, and most runs need none of it.
        from sklearn.base import RegressorMixin

        from llgc_repro.methods.scikit import ScikitClassifier

        with running(self.target):
            model = self.code(**self.params)
        if not hasattr(model, "get_params"):
            raise InputError(
                f"{self.target} has no `get_params`. Derive it from sklearn.base.BaseEstimator."
            )
        if isinstance(model, RegressorMixin):
            raise InputError(f"{self.target} is a regressor. Name a classifier.")
        with running(self.target):
            unset = [key for key, value in model.get_params().items() if value is None]
            model.set_params(**{key: 0 for key in unset if key.endswith("random_state")})
        semi_supervised = self.semi_supervised
        if semi_supervised is None:
            modules = [base.__module__ for base in type(model).__mro__]
            semi_supervised = any("semi_supervised" in module for module in modules)
        return ScikitClassifier(problem, model, semi_supervised=semi_supervised)


def imported_parts(method: Method) -> list[Imported]:
    """The method itself, its graph and its propagation, where they are not ours."""
    parts = [method, *dict(method).values()]
    return [part for part in parts if isinstance(part, Imported)]


def holding_its_code(part: Part) -> Part:
    """A copy that needs no import of a user's module, and so can be sent to another machine."""
    inner = {key: holding_its_code(value) for key, value in part if isinstance(value, Imported)}
    if isinstance(part, Imported) and part.library is None:
        return part.model_copy(update={"given": part.code})
    return part.model_copy(update=inner)


def find_modules(methods: Iterable[Method], folder: Path) -> None:
    """Import the code that `methods` name, looking in `folder` and the working folder too."""
    parts = [part for method in methods for part in imported_parts(method)]
    for name in sorted({part.target for part in parts if part.given is None}):
        look_in(folder, top_module(name))
        load(name)
