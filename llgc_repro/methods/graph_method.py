"""The settings of a graph with a propagation on it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field

from llgc_repro.errors import InputError
from llgc_repro.graphs import GRAPHS, LITERAL_GRAPHS
from llgc_repro.graphs.base import Graph
from llgc_repro.methods.base import Method, Prepared
from llgc_repro.methods.imported import ImportedGraph, is_import_name
from llgc_repro.propagation import PROPAGATIONS, Propagation
from llgc_repro.settings import choose, known_keys, normalise_name

if TYPE_CHECKING:
    from llgc_repro.arrays import Matrix
    from llgc_repro.methods.problem import Problem

NAMED_GRAPHS = GRAPHS | LITERAL_GRAPHS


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
        """Deal a flat entry's settings out to the graph, the propagation and the method."""
        chosen = next((entry[key] for key in entry if normalise_name(key) == "propagation"), "llgc")
        propagation = PROPAGATIONS[choose("propagation", chosen, PROPAGATIONS)]
        keys = [key for key in [*propagation.model_fields, *cls.model_fields] if key != "graph"]
        if (
            "alpha" in map(normalise_name, entry)
            and "alpha" not in keys
            and not is_import_name(graph_name)
        ):
            raise InputError(f"{chosen} has no 'alpha'. Give llgc an entry of its own for that.")
        graph: Graph
        if is_import_name(graph_name):
            ours = {
                key: entry[key] for key in entry if normalise_name(key) in map(normalise_name, keys)
            }
            theirs = {key: entry[key] for key in entry if key not in ours}
            values, graph = known_keys(ours, keys), ImportedGraph.from_entry(graph_name, theirs)
        else:
            kind = NAMED_GRAPHS[choose("graph", graph_name, NAMED_GRAPHS)]
            values = known_keys(entry, [*kind.model_fields, *keys])
            graph = kind.parse(_take(values, kind.model_fields))
        spreading = propagation.parse(_take(values, propagation.model_fields))
        return cls.parse(values | {"graph": graph, "propagation": spreading})

    def as_entry(self) -> dict[str, Any]:
        return {
            "graph": self.imported_name or NAMED_GRAPHS.name_of(self.graph),
            **self.graph.model_dump(mode="json"),
            "propagation": PROPAGATIONS.name_of(self.propagation),
            **self.propagation.model_dump(mode="json"),
            **super().as_entry(),
        }

    @property
    def short_name(self) -> str:
        entry = self.as_entry()
        graph = self.graph.short_name if isinstance(self.graph, ImportedGraph) else entry["graph"]
        return graph if entry["propagation"] == "llgc" else f"{graph}+{entry['propagation']}"

    @property
    def shared_graph(self) -> Graph:
        return self.graph

    @property
    def imported_name(self) -> str | None:
        return self.graph.imported_name if isinstance(self.graph, ImportedGraph) else None

    def check_size(self, rows: int, columns: int) -> None:
        self.graph.check_size(rows, columns)

    def is_approximate(self, features: Matrix) -> bool:
        from llgc_repro.numerics.neighbours import is_approximate

        return GRAPHS.name_of(self.graph) == "knn" and is_approximate(features)

    def prepare(self, problem: Problem) -> Prepared:
        from llgc_repro.methods.on_graph import OnGraph

        return OnGraph(self, problem, problem.weights(self.graph))


def _take(values: dict[str, Any], keys: Mapping[str, Any]) -> dict[str, Any]:
    return {key: values.pop(key) for key in keys if key in values}
