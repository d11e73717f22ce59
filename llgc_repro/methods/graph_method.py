"""A graph with a propagation on it, and the rule for the rows that it leaves without a score."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self, TypeGuard

import numpy as np
from pydantic import Field

from llgc_repro.graphs import GIVEN_GRAPHS, GRAPHS, LITERAL_GRAPHS
from llgc_repro.graphs.base import Graph, LinksGraph
from llgc_repro.methods.base import (
    ABSTAIN,
    Fitted,
    FittedOnLinks,
    Labels,
    Method,
    OnFeatures,
    Prediction,
    Prepared,
    Problem,
    refuse_new_rows,
)
from llgc_repro.methods.imported import (
    GraphLearningSolver,
    Imported,
    ImportedGraph,
    ImportedPropagation,
)
from llgc_repro.methods.user_code import names_code
from llgc_repro.numerics.neighbours import nearest_among
from llgc_repro.numerics.structure import components, hops_from, reached_from
from llgc_repro.propagation import PROPAGATIONS
from llgc_repro.propagation.base import Propagation, normalise_class_mass
from llgc_repro.support.arrays import SMALLEST_SCORE, Flags, Floats, Integers, Matrix, first_largest
from llgc_repro.support.errors import InputError, unknown
from llgc_repro.support.settings import Kind, Registry, choose, normalise_name, split_keys

NAMED_GRAPHS = GRAPHS | GIVEN_GRAPHS | LITERAL_GRAPHS
_OWN_KEYS = ("propagation", "unreached", "class_mass")
_OTHER_CODE = {
    "graph": "your own, as module:function",
    "propagation": "your own, as module:function, or one such as graphlearning.ssl:plaplace",
}


class WithUnreachedRows(Method):
    unreached: Literal["nearest", "abstain"] = Field(
        "nearest",
        description="A row cut off from every label takes the nearest one, or is scored as wrong",
    )


class GraphMethod(WithUnreachedRows):
    graph: Graph = Field(exclude=True)
    propagation: Propagation = Field(exclude=True)
    class_mass: bool = Field(
        False, description="Scale each class's scores to its share of the given labels"
    )

    @classmethod
    def from_entry(cls, graph_name: Any, entry: Mapping[str, Any]) -> Self:
        """Deal a flat entry's settings out to the graph, the propagation and the method.

        What is left over is for a user's graph function or, failing that, their propagation.
        """
        own, rest = split_keys(entry, _OWN_KEYS)
        propagation_name = own.pop("propagation", "llgc")
        propagation_keys = keys_of_propagation(propagation_name)
        of_propagation, rest = split_keys(rest, propagation_keys)
        graph: Graph
        propagation: Propagation
        if names_code(graph_name):
            graph, rest = ImportedGraph.from_entry(graph_name, rest), {}
        else:
            kind = _kind_named("graph", graph_name, NAMED_GRAPHS)
            of_graph, rest = split_keys(rest, kind.model_fields)
            graph = kind.parse(of_graph)
        if names_code(propagation_name):
            propagation = ImportedPropagation.from_entry(propagation_name, of_propagation | rest)
        elif not rest:
            propagation = PROPAGATIONS[normalise_name(propagation_name)].parse(of_propagation)
        elif misplaced := split_keys(rest, _keys_of_our_propagations())[0]:
            raise InputError(f"{propagation_name} has no '{min(misplaced)}'. Remove it.")
        else:
            keys = [*type(graph).model_fields, *propagation_keys, *_OWN_KEYS]
            raise InputError(unknown("key", min(rest), keys))
        if isinstance(graph, LinksGraph):  # the nearest label would bring in the features
            own.setdefault("unreached", "abstain")
        return cls.parse(own | {"graph": graph, "propagation": propagation})

    def loaded(self, folder: Path) -> Self:
        """A user's propagation now gets the arguments that it names and their graph does not."""
        parts = {
            slot: part.imported_from(folder) for slot, part in self if isinstance(part, Imported)
        }
        params = {slot: dict(part.params) for slot, part in parts.items()}
        if len(parts) == 2:
            for key in parts["graph"].params:
                if key in parts["propagation"].parameters and key not in parts["graph"].parameters:
                    params["propagation"][key] = params["graph"].pop(key)
        return self.model_copy(
            update={slot: parts[slot].with_arguments(params[slot]) for slot in parts}
        )

    def as_entry(self) -> dict[str, Any]:
        entry: dict[str, Any] = {}
        for slot, part in ("graph", self.graph), ("propagation", self.propagation):
            entry |= {slot: _name(part)} | part.model_dump(mode="json", by_alias=True)
        return entry | super().as_entry()

    @property
    def short_name(self) -> str:
        graph, propagation = (
            part.short_name if isinstance(part, Imported) else _name(part)
            for part in (self.graph, self.propagation)
        )
        return graph if _name(self.propagation) == "llgc" else f"{graph}+{propagation}"

    @property
    def shared_graph(self) -> Graph:
        return self.graph

    @property
    def needs_features(self) -> bool:
        return (
            not self.needs_links or self.unreached == "nearest" or _uses_features(self.propagation)
        )

    @property
    def needs_links(self) -> bool:
        return isinstance(self.graph, LinksGraph)

    def check_size(self, rows: int, columns: int) -> None:
        self.graph.check_size(rows, columns)

    def prepare(self, problem: Problem) -> Prepared:
        weights = problem.weights(self.graph)
        return OnGraph(problem, weights, self.propagation, self.class_mass, self.unreached)


class OnGraph(OnFeatures):
    def __init__(
        self,
        problem: Problem,
        weights: Matrix,
        propagation: Propagation,
        class_mass: bool,
        rule: str,
    ) -> None:
        super().__init__(problem)
        self.weights, self.class_mass, self.rule = weights, class_mass, rule
        self.components = components(weights)
        if _uses_features(propagation):
            self.propagation = propagation.prepare(weights, problem.features)
        else:
            self.propagation = propagation.prepare(weights)

    def solve(self, labels: Labels) -> Prediction:
        scores = self.propagation.scores(labels.rows, labels.one_hot)
        unscored = unreached = scores.max(axis=1) < SMALLEST_SCORE
        if unscored.any():
            unreached = unscored & ~reached_from(self.components, labels.rows)
        if (underflowed := unscored & ~unreached).any():  # these take the nearest label by edges
            by_class = [labels.rows[labels.classes == each] for each in range(labels.class_count)]
            nearest = hops_from(self.weights, by_class)[underflowed].argmin(axis=1)
            scores[underflowed] = np.eye(labels.class_count)[nearest]
        if self.class_mass:
            scores = normalise_class_mass(scores, labels.rows, labels.one_hot)
        return decide(scores, unreached, labels, self.points if self.rule == "nearest" else None)

    def fit(self, labels: Labels) -> Fitted:
        if self.weights is self.problem.links:
            return FittedOnLinks(self.solve(labels), refuse_new_rows, self.weights, labels)
        return super().fit(labels)


def decide(scores: Floats, unreached: Flags, labels: Labels, features: Matrix | None) -> Prediction:
    """Give each row its largest score's class, and each unreached row the nearest label's.

    That row's class is a guess, so its probabilities are halfway between that class and uniform.
    With no `features`, it gets no class and uniform probabilities.
    """
    classes = first_largest(scores)
    if unreached.any():
        scores[unreached] = 1 / labels.class_count
        classes[unreached] = ABSTAIN
        if features is not None:
            nearest = nearest_among(features[unreached], features[labels.rows], 1)[0][:, 0]
            classes[unreached] = labels.classes[nearest]
            scores[unreached] += labels.one_hot[nearest]
    return Prediction(classes, scores, unreached)


class GivenTrueShares(Prepared):
    """A GraphLearning solver with `class_priors: true`, which its name then says."""

    def __init__(self, prepared: Prepared, class_sizes: Integers) -> None:
        assert isinstance(prepared, OnGraph)
        assert isinstance(prepared.propagation, GraphLearningSolver)
        self.prepared, self.solver = prepared, prepared.propagation
        self.class_sizes = class_sizes

    def solve(self, labels: Labels) -> Prediction:
        self.solver.class_sizes = self.class_sizes[labels.originals]
        return self.prepared.solve(labels)


def _uses_features(propagation: Propagation) -> TypeGuard[ImportedPropagation]:
    return isinstance(propagation, ImportedPropagation) and propagation.uses_features


def takes_true_shares(method: Method) -> bool:
    """Whether the runner tells it the size of each class, which its name must then say."""
    propagation = method.propagation if isinstance(method, GraphMethod) else None
    return isinstance(propagation, ImportedPropagation) and propagation.class_priors


def keys_of_propagation(name: Any) -> list[str]:
    if names_code(name):
        return ["propagation_params", "class_priors"]
    return list(_kind_named("propagation", name, PROPAGATIONS).model_fields)


def own_arguments(entry: Mapping[str, Any]) -> list[str]:
    """The keys that only a user's propagation can take: all that a built-in graph leaves over."""
    ours, rest = split_keys(entry, ["method", "graph", "scale", *_OWN_KEYS])
    graph = ours.get("graph", ours.get("method"))
    if normalise_name(graph) not in NAMED_GRAPHS:
        return []
    keys = [*NAMED_GRAPHS[normalise_name(graph)].model_fields, *_keys_of_our_propagations()]
    return list(split_keys(rest, keys)[1])


def _keys_of_our_propagations() -> list[str]:
    return [key for kind in PROPAGATIONS.values() for key in kind.model_fields]


def _name(part: Graph | Propagation) -> str:
    """What a config calls it."""
    if isinstance(part, Imported):
        return part.target
    return str(NAMED_GRAPHS.name_of(part) or PROPAGATIONS.name_of(part))


def _kind_named(slot: str, name: Any, kinds: Registry[Kind]) -> type[Kind]:
    try:
        return kinds[choose(slot, name, kinds)]
    except InputError as error:
        raise InputError(f"{error} Or name {_OTHER_CODE[slot]}.") from None
