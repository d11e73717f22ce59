"""A graph that is passed in place of the features."""

from dataclasses import dataclass

from llgc_repro.graphs.given_weights import checked_weights
from llgc_repro.methods.base import Fitted, FittedOnPoints, Labels, Method, Prepared, Problem
from llgc_repro.methods.on_graph import OnGraph
from llgc_repro.propagation import Propagation
from llgc_repro.support.arrays import Floats
from llgc_repro.support.features import Features


class Precomputed(Method):
    propagation: Propagation
    class_mass: bool

    def prepare(self, problem: Problem) -> Prepared:
        weights = checked_weights(problem.table.matrix)
        # With no features, a row that is cut off has no nearest label.
        return _OnGivenGraph(problem, weights, self.propagation, self.class_mass, "abstain")


class _OnGivenGraph(OnGraph):
    def fit(self, labels: Labels) -> Fitted:
        prediction = self.solve(labels)
        return FittedOnPoints(prediction, _AlongEdges(prediction.votes), self.points, labels)


@dataclass(frozen=True, eq=False)
class _AlongEdges:
    """A new row holds its weights to the fitted rows, of which the negative ones count as 0."""

    votes: Floats

    def __call__(self, new: Features) -> Floats:
        return (abs(new.matrix) + new.matrix) @ self.votes
