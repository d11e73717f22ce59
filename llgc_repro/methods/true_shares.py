"""The one way in which a method learns the true size of each class."""

from llgc_repro.methods.base import Labels, Prediction, Prepared
from llgc_repro.methods.imported_solvers import GraphLearningSolver
from llgc_repro.methods.on_graph import OnGraph
from llgc_repro.support.arrays import Integers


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
