"""The labels weigh the kernels and the columns, by how likely each choice makes those labels."""

import numpy as np

import llgc_repro.auto.recipe as recipe
from llgc_repro.auto.anchors import AnchorGraph
from llgc_repro.auto.confidence import softmax
from llgc_repro.auto.embedding import Embedding, Rows
from llgc_repro.auto.kernels import ADDITIVE, INTERACTIONS, NOISE, Kernels, Key, Weights
from llgc_repro.numerics.direct import inverse_root
from llgc_repro.support.arrays import Floats


def prior_weights(embedding: Embedding) -> Weights:
    keys, variances, odds = _hypotheses(embedding, recipe.TABLE)
    return Weights(
        dict(zip(keys, odds @ variances / odds.sum(), strict=True)), _prior_columns(embedding)
    )


def weigh(
    embedding: Embedding,
    graph: AnchorGraph,
    labelled: Rows,
    targets: Floats,
    table: dict[str, float],
) -> Weights:
    """Blend the hypotheses by their posterior, and then climb the likelihood for a few steps."""
    keys, hypotheses, odds = _hypotheses(embedding, table)
    likelihood = Likelihood(embedding, graph, labelled, targets, keys)
    columns = _prior_columns(embedding)
    evidence = np.array([likelihood(variances, columns)[0] for variances in hypotheses])
    chances = softmax(evidence + np.log(odds))
    blend = chances @ hypotheses

    # One vector holds the log of each variance, and then of each column's weight, over its start.
    sizes = len(keys), len(columns)
    widths = np.full(sum(sizes), recipe.PRIOR_WIDTH)
    widths[keys.index(NOISE)] = recipe.NOISE_PRIOR_WIDTH
    first_steps = np.repeat([recipe.VARIANCE_STEP, recipe.COLUMN_STEP], sizes)
    slopes = np.repeat([recipe.VARIANCE_SLOPE, recipe.COLUMN_SLOPE], sizes)
    # More classes say more, and among more columns each has less to gain.
    emphasis = np.repeat([1, (len(columns) / recipe.USUAL_COLUMNS) ** recipe.COLUMN_POWER], sizes)
    emphasis = emphasis * (targets.shape[1] - 1) ** recipe.CLASS_POWER

    logs = np.zeros(sum(sizes))
    variances, prior_logs, found = blend, np.log(columns), []
    for share in np.geomspace(1, recipe.LAST_STEP_SHARE, recipe.STEPS):
        value, gradient = likelihood(variances, columns, with_gradient=True)
        found.append(value)
        gradient = emphasis * gradient - logs / widths**2
        logs += share * first_steps * gradient / np.hypot(gradient, slopes)
        variances = blend * np.exp(logs[: len(keys)])
        columns = softmax(prior_logs + logs[len(keys) :])
    gain = (found[-1] - found[0]) / len(targets)
    return Weights(dict(zip(keys, variances, strict=True)), columns, chances[0], gain)


class Likelihood:
    """The log marginal likelihood at the best overall scale: -n/2 log tr(YᵀG⁻¹Y) - ½ log det G."""

    def __init__(
        self,
        embedding: Embedding,
        graph: AnchorGraph,
        labelled: Rows,
        targets: Floats,
        keys: list[Key],
    ) -> None:
        self.labelled, self.targets, self.keys = labelled, targets, keys
        self.kernels = Kernels(embedding, graph, labelled, prior_weights(embedding))
        self.levels = embedding.levels
        self.level_distances = self.levels.distances_to(labelled.levels)
        self.rows_at_level = self.levels.indicators(labelled.levels).T.tocsr()
        self.stack = np.zeros((len(keys), len(targets), len(targets)))
        for key, kernel in [*self.kernels.of_space(labelled), (NOISE, np.eye(len(targets)))]:
            self.stack[keys.index(key)] = kernel

    def __call__(
        self, variances: Floats, columns: Floats, *, with_gradient: bool = False
    ) -> tuple[float, Floats]:
        """The gradient is by the log of each variance, and then of each column's weight."""
        self.kernels.weigh_columns(columns, self.level_distances)
        for key, kernel in self.kernels.of_columns(self.labelled):
            self.stack[self.keys.index(key)] = kernel
        size, stack = len(self.targets), self.stack.reshape(len(variances), -1)
        root = inverse_root((variances @ stack).reshape(size, size))
        whitened = root @ self.targets
        misfit = np.vdot(whitened, whitened) or 1  # zero if there is one class
        value = np.log(root.diagonal()).sum() - size / 2 * np.log(misfit)
        if not with_gradient:
            return value, np.empty(0)
        solution = root.T @ whitened
        by_covariance = (solution @ solution.T * (size / misfit) - root.T @ root) / 2
        by_variances = variances * (stack @ by_covariance.ravel())
        by_columns = columns * self._by_columns(by_covariance, variances)
        return value, np.append(by_variances, by_columns - columns * by_columns.sum())

    def _by_columns(self, by_covariance: Floats, variances: Floats) -> Floats:
        additive = variances[self.keys.index(ADDITIVE)]
        place = self.keys.index(INTERACTIONS)
        decay = variances[place] / recipe.INTERACTION_RANGE * self.stack[place]
        by_distance = self.rows_at_level @ (by_covariance * -(additive + decay))
        by_remoteness = 2 * additive * (self.rows_at_level @ by_covariance.sum(axis=0))
        by_level = np.einsum("ij,ij->i", by_distance, self.level_distances)
        by_level += by_remoteness * self.levels.remoteness
        return np.bincount(self.levels.column_of, by_level, len(self.levels.columns)).astype(float)


def _prior_columns(embedding: Embedding) -> Floats:
    weights = embedding.columns.prior_weights[embedding.levels.columns]
    return weights / (weights.sum() or 1)


def _hypotheses(
    embedding: Embedding, table_variances: dict[str, float]
) -> tuple[list[Key], Floats, Floats]:
    """The kernels' keys, and each hypothesis's variances and odds. The manifold comes first."""
    table = _keyed(table_variances)
    hypotheses = [
        (_keyed(recipe.MANIFOLD), recipe.MANIFOLD_ODDS),
        (_keyed(recipe.LOCAL), recipe.LOCAL_ODDS),
        (table, 1.0),
    ]
    hypotheses += [(_keyed(variances), odds) for variances, odds in embedding.hypotheses]
    if embedding.texts:
        shares = np.array([recipe.OPTIONAL_TEXT_SHARE**text.optional for text in embedding.texts])
        words = {
            (name, text): variance * share
            for name, variance in recipe.EACH_TEXT.items()
            for text, share in enumerate(shares / shares.sum())
        }
        text = words | _keyed(recipe.TEXT)
        odds = max(embedding.text_odds, 1e-9)
        hypotheses += [(text, odds), (table | words, min(odds, 1))]
    keys = list({key: None for variances, _ in hypotheses for key in variances})
    variances = [[each.get(key, 0) for key in keys] for each, _ in hypotheses]
    return keys, np.array(variances), np.array([odds for _, odds in hypotheses])


def _keyed(variances: dict[str, float]) -> dict[Key, float]:
    return {(name, 0): variance for name, variance in variances.items()}
