"""Step 6. The labels weigh the kernels and the columns: the marginal likelihood is fitted.

Rasmussen and Williams (2006), Gaussian Processes for Machine Learning, section 5.4.1.
"""

from typing import NamedTuple

import numpy as np
from scipy import optimize
from scipy.special import softmax

import llgc_repro.auto.recipe as recipe
from llgc_repro.auto.embedding import Embedded, Embedding
from llgc_repro.auto.graph import AnchorGraph
from llgc_repro.auto.kernels import Kernels, Pairs, Weights, of_text
from llgc_repro.numerics.direct import inverse_root
from llgc_repro.support.arrays import Floats

# In the prior's standard deviations. It keeps the covariance from becoming singular.
_FARTHEST = 6
_FLAT_SLOPE = 0.05  # of the log posterior, at which the search stops
_LEAST_CHANCE = 0.01  # of a hypothesis, so that many labels can still bring its kernels back
_LEAST_SHARE = 3e-3  # of the variance; a fainter kernel is not worth computing for every row
_OF_COLUMNS = "additive", "interactions"


class Hypothesis(NamedTuple):
    variances: dict[str, float]
    odds: float  # against an ordinary table, before any label


def hypotheses(embedding: Embedding) -> list[Hypothesis]:
    """The classes follow the columns; a manifold; the texts; or the columns and the texts."""
    table = recipe.TABLE
    found = [Hypothesis(table, 1), Hypothesis(recipe.MANIFOLD, recipe.MANIFOLD_ODDS)]
    if embedding.texts:
        odds = [recipe.OPTIONAL_TEXT_ODDS if text.optional else 1 for text in embedding.texts]
        sizes = np.sqrt([each.length for each in embedding.topics])  # a title says less than a page
        texts = {
            of_text(kernel, number): variance * share
            for kernel, variance in recipe.TEXT.items()
            for number, share in enumerate(sizes / sizes.sum())
        }
        found.append(Hypothesis(texts | {"offset": table["offset"]}, max(odds)))
        found.append(Hypothesis(texts | table, max(odds)))
    return found


def blend(embedding: Embedding, hypotheses: list[Hypothesis], log_likelihoods: Floats) -> Weights:
    """Each kernel's mean variance over the hypotheses, by their posterior probability."""
    chances = softmax(np.log([each.odds for each in hypotheses]) + log_likelihoods)
    chances = chances.clip(min=_LEAST_CHANCE)
    variances: dict[str, float] = {}
    for chance, hypothesis in zip(chances, hypotheses, strict=True):
        for kernel, variance in hypothesis.variances.items():
            variances[kernel] = variances.get(kernel, 0) + chance * variance
    columns = embedding.columns.prior_weights[embedding.levels.columns]
    return Weights(variances, columns / (columns.sum() or 1))


def prior_weights(embedding: Embedding, hypotheses: list[Hypothesis]) -> Weights:
    return blend(embedding, hypotheses, np.zeros(len(hypotheses)))


def fit_weights(
    embedding: Embedding,
    graph: AnchorGraph,
    hypotheses: list[Hypothesis],
    labelled: Embedded,
    targets: Floats,
) -> Weights:
    """The most probable weights, under a log-normal prior around the blend of the hypotheses."""
    prior = prior_weights(embedding, hypotheses)
    count = len(prior.variances)
    likelihood = MarginalLikelihood(Kernels(embedding, graph, labelled, prior), targets)
    evidence = [likelihood(Weights(each.variances, prior.columns)) for each in hypotheses]
    centre = blend(embedding, hypotheses, np.array(evidence))
    # One vector moves the log of the noise, of each kernel's variance and of each column's weight.
    widths = np.repeat(
        [recipe.VARIANCE_WIDTH, recipe.COLUMN_WIDTH], [1 + count, len(prior.columns)]
    )
    # The targets of a row sum to 0, so all but one of their columns are free.
    free_columns = max(targets.shape[1] - 1, 1)
    scale = np.sqrt(len(targets) * free_columns)  # L-BFGS's first step is as long as the gradient

    def weights_at(deviations: Floats) -> Weights:
        noise, of_kernels, of_columns = np.split(np.exp(widths * deviations), [1, 1 + count])
        variances = list(centre.variances.values()) * of_kernels / noise
        columns = centre.columns * of_columns
        return Weights(dict(zip(centre.variances, variances, strict=True)), columns / columns.sum())

    def loss(deviations: Floats) -> tuple[float, Floats]:
        value, gradient = likelihood.with_gradient(weights_at(deviations))
        gradient = np.append(-gradient[:count].sum(), gradient)
        total = float(deviations @ deviations) / 2 - free_columns * value
        return total / scale, (deviations - free_columns * gradient * widths) / scale

    best = optimize.minimize(
        loss,
        np.zeros(len(widths)),
        jac=True,
        method="L-BFGS-B",
        bounds=optimize.Bounds(-_FARTHEST, _FARTHEST),
        options={"maxiter": recipe.ITERATIONS, "gtol": _FLAT_SLOPE / scale, "ftol": 0},
    )
    found = weights_at(best.x)
    least = _LEAST_SHARE * (sum(found.variances.values()) - found.variances.get("offset", 0))
    variances = {name: each if each > least else 0 for name, each in found.variances.items()}
    return Weights(variances, found.columns)


class MarginalLikelihood:
    """Its log for one column of the targets Y, at the best overall scale and less a constant.

    With G = K + I among the n labels, which are the basis of `kernels`, that is
    -n/2 log tr(YᵀG⁻¹Y) - ½ log det G.
    """

    def __init__(self, kernels: Kernels, targets: Floats) -> None:
        self.kernels, self.targets, self.levels = kernels, targets, kernels.levels
        pairs = Pairs(kernels.basis, kernels)
        self.matrices = {name: pairs.kernel(name) for name in kernels.variances}
        self.level_distances = self.levels.distances_to(kernels.basis.levels)
        self.rows_at_level = self.levels.indicators(kernels.basis.levels).T.tocsr()

    def __call__(self, weights: Weights) -> float:
        return self._factorised(weights)[0]

    def with_gradient(self, weights: Weights) -> tuple[float, Floats]:
        """The gradient is by the log of each variance, and then of each column's weight."""
        value, root, whitened = self._factorised(weights)
        solution = root.T @ whitened
        by_covariance = (solution @ solution.T * len(root) - root.T @ root) / 2  # equation 5.9
        by_variances = [
            variance * np.vdot(self.matrices[name], by_covariance)
            for name, variance in weights.variances.items()
        ]
        by_columns = weights.columns * self._by_columns(by_covariance, weights)
        return value, np.append(by_variances, by_columns - weights.columns * by_columns.sum())

    def _factorised(self, weights: Weights) -> tuple[float, Floats, Floats]:
        """The value; R, with RᵀR = G⁻¹; and RY at unit length."""
        if _weighs_columns(weights):
            self.kernels.weigh_columns(weights.columns, self.level_distances)
            pairs = Pairs(self.kernels.basis, self.kernels)
            self.matrices |= {name: pairs.kernel(name) for name in _OF_COLUMNS}
        covariance = np.eye(len(self.targets))
        for name, variance in weights.variances.items():
            if variance:
                covariance += variance * self.matrices[name]
        root = inverse_root(covariance)
        whitened = root @ self.targets
        length = np.linalg.norm(whitened) or 1  # zero if there is one class
        return np.log(root.diagonal()).sum() - len(root) * np.log(length), root, whitened / length

    def _by_columns(self, by_covariance: Floats, weights: Weights) -> Floats:
        if not _weighs_columns(weights):
            return np.zeros(len(weights.columns))
        additive, interactions = (weights.variances[name] for name in _OF_COLUMNS)
        decay = interactions / recipe.INTERACTION_RANGE * self.matrices["interactions"]
        by_distance = self.rows_at_level @ (by_covariance * -(additive + decay))
        by_remoteness = 2 * additive * (self.rows_at_level @ by_covariance.sum(axis=0))
        by_level = np.einsum("ij,ij->i", by_distance, self.level_distances)
        by_level += by_remoteness * self.levels.remoteness
        return np.bincount(self.levels.column_of, by_level, len(self.levels.columns)).astype(float)


def _weighs_columns(weights: Weights) -> bool:
    return any(weights.variances.get(name) for name in _OF_COLUMNS)
