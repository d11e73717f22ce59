"""The settings of the simple methods that show how much a graph adds."""

from dataclasses import replace

from pydantic import Field

from llgc_repro.graphs.clustering import Clustering
from llgc_repro.methods.base import Method, Prepared, Problem
from llgc_repro.methods.graph_method import WithUnreachedRows
from llgc_repro.methods.voting import ClusterVote, NearestVote


class Majority(Method):
    """Gives every row the commonest class among the given labels."""

    def prepare(self, problem: Problem) -> Prepared:
        return ClusterVote(problem, clusters=1)


class NearestLabel(Method):
    """Gives each row the class of the nearest labelled row."""

    def prepare(self, problem: Problem) -> Prepared:
        return NearestVote(problem)


class KMeansVote(Clustering, WithUnreachedRows):
    """Lets the labels in each cluster of `l0-kmeans` vote, with no sparse coding."""

    def prepare(self, problem: Problem) -> Prepared:
        clusters = self.clusters or problem.class_count
        return ClusterVote(problem, clusters, self.starts, self.seed, self.unreached)


class Logistic(Method):
    """Logistic regression on the labelled rows alone, with z-scores whatever `scale` is."""

    penalty: float = Field(1.0, gt=0, description="Strength of the ridge penalty: 1 / C")

    def prepare(self, problem: Problem) -> Prepared:
        # scikit-learn takes a second to import, and the other controls need none of it.
        from sklearn.linear_model import LogisticRegression

        from llgc_repro.methods.scikit import ScikitClassifier

        # Solved tightly, so that the classes do not depend on where an optimiser happens to stop.
        model = LogisticRegression(solver="newton-cg", tol=1e-8)
        if "alpha" in model.get_params():  # which replaces C from scikit-learn 1.10 on
            model.set_params(alpha=self.penalty)
        else:
            model.set_params(C=1 / self.penalty)
        # One penalty suits features of one spread; on min-max features it would flatten the fit.
        return ScikitClassifier(replace(problem, scale="zscore", graphs={}), model)
