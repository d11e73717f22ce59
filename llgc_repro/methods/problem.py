"""All that a method may know of a data set before it sees a label."""

from dataclasses import dataclass, field
from functools import cached_property

from llgc_repro.arrays import Matrix
from llgc_repro.features import Features
from llgc_repro.graphs.base import Graph
from llgc_repro.tables.scaling import Scaler


@dataclass(frozen=True, eq=False)
class Problem:
    table: Features
    scale: str
    class_count: int
    graphs: dict[Graph, Matrix] = field(default_factory=dict)

    @cached_property
    def scaler(self) -> Scaler:
        return Scaler.fit(self.table.matrix, self.scale)

    @cached_property
    def features(self) -> Matrix:
        return self.scaler.transform(self.table.matrix)

    def weights(self, graph: Graph) -> Matrix:
        """The graph of the scaled features, built once for all the methods that use it."""
        if graph not in self.graphs:
            self.graphs[graph] = graph.for_classes(self.class_count).build(self.features)
        return self.graphs[graph]
