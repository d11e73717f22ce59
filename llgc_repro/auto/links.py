"""What links add to `auto`: two more kernels, and a last step that spreads its scores along them.

docs/links.md describes it, and says on which graphs these constants were tuned. Arrays with a row
for each node are float32, which halves both the memory and the time of a product with the links.
"""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.sparse import csgraph
from scipy.special import entr, softmax

import llgc_repro.auto.recipe as recipe
from llgc_repro.auto.embedding import Embedded
from llgc_repro.auto.weights import Hypothesis
from llgc_repro.methods.base import Labels
from llgc_repro.numerics.matrices import squared_lengths
from llgc_repro.numerics.principal_axes import leading_eigenvectors
from llgc_repro.numerics.structure import components, normalise, reached_from, scale_both_sides
from llgc_repro.support.arrays import Flags, Floats, Matrix
from llgc_repro.support.threads import without_blas_threads


class Spread(NamedTuple):
    alpha: float
    steps: int


# The kernels
AXES, EIGENVECTORS = 64, 48
AXIS_POWER = 0.35  # of an axis's variance, by which it is stretched
EIGEN_ROUNDS, STEPS_A_ROUND, EIGENVALUE_POWER = 4, 6, 6
EXTRA_DEGREE = 0.5  # times the mean degree
FEATURES_SPREAD, COMMUNITIES_SPREAD = Spread(0.9, 16), Spread(0.99, 40)
VARIANCE = 2.5

# Their odds before any label
AGREEMENT_AXES, EVEN_AGREEMENT = 10, 0.04
LOG_ODDS_SLOPE, LOG_ODDS_SPAN = 80, (-5, 12)
COMMUNITIES_ODDS = 0.01

# The last step
TRUSTED_SHARES = 0.3, 0.7  # of the variance; over this span it comes into force
TRUSTED_EVENNESS = 0.7, 0.9  # the effective number of classes among the labels, as a share
TRUSTED_HOMOPHILY, ASSUMED_PAIRS = (0.3, 0.6), 20
EXTRA_CONFIDENCE = 0.35
FARTHEST_HOPS = 10
POTENTIALS_WEIGHT, POTENTIALS_SPREAD = 0.6, Spread(0.999, 80)
ROUNDS, VOTES_SPREAD = 3, Spread(0.85, 10)
INVERSE_TEMPERATURE, LABEL_VOTES, RIDGE, FIRST_SCORES_WEIGHT = 1.5, 3, 0.003, 0.4

_ORDERING_AXES = 12
_TINY, _ROUND_OFF = 1e-12, 1e-4


class Links:
    """The kernels are exp(cosine - 1) between what LLGC has spread to each row.

    For `linked` that is the features. For `communities` it is the graph's leading eigenvectors.
    """

    @without_blas_threads()
    def __init__(self, links: sparse.csr_array, rows: Embedded) -> None:
        self.links = links = (links / links.data.mean()).astype(np.float32)
        self.components = components(links)
        communities = _eigenvectors(links)
        # With a community's rows side by side, the products of a large graph stay in the cache.
        self.order = np.lexsort(communities.T[-_ORDERING_AXES:] > 0)
        self.places = np.argsort(self.order)
        coupling, self.root_degrees = normalise(links + _loops(links))
        self.coupling = coupling[self.order][:, self.order]

        communities = _directions(self._spread(communities, COMMUNITIES_SPREAD))
        self.factors = {"communities": communities}
        self.regressors = {"communities": communities}  # of the last step, for each kernel
        self.hypotheses = [Hypothesis({"communities": VARIANCE}, np.exp(LOG_ODDS_SPAN[1]))]
        self.has_features = bool(np.ptp(rows.points, axis=0).max() > _ROUND_OFF)
        if self.has_features:
            self.hypotheses = _hypotheses(_agreement(links, _joined([rows.points, *rows.topics])))
            self.regressors["linked"] = own = self._features(rows)
            self.factors["linked"] = _directions(self._spread(own, FEATURES_SPREAD))
        blocks = self.regressors.values()
        self.products = np.block([[left.T @ right for right in blocks] for left in blocks])

    def unreached(self, labels: Labels) -> Flags:
        return ~reached_from(self.components, labels.rows)

    @without_blas_threads()
    def refined(self, scores: Floats, labels: Labels, shares: dict[str, float]) -> Floats:
        """The last step. It counts as far as our kernels have large `shares` of the variance.

        Self-training would blur a rare class into those around it, so it needs fairly even labels.
        It also needs linked rows to share their class, which the kernels do not.
        """
        trust = np.interp(sum(shares.values()), TRUSTED_SHARES, (0, 1))
        evenness = np.exp(entr(labels.one_hot.mean(axis=0)).sum()) / labels.class_count
        weight = trust * np.interp(evenness, TRUSTED_EVENNESS, (0, 1))
        weight *= np.interp(self._homophily(labels), TRUSTED_HOMOPHILY, (0, 1))
        centres = scores.mean(axis=1, keepdims=True)
        found = scores - centres
        if weight:
            votes = _standardised(self._self_trained(scores, labels, shares))
            found = (1 - weight) * found + weight * found.std() * votes
        found = centres + (1 + trust * EXTRA_CONFIDENCE) * found
        return found if self.has_features else self._within_reach(found, labels)

    def _homophily(self, labels: Labels) -> float:
        """How far beyond chance linked labels agree. Until several pairs show otherwise, fully."""
        starts, ends = self.links[labels.rows][:, labels.rows].nonzero()
        chance = np.square(labels.one_hot.mean(axis=0)).sum()
        beyond_chance = (labels.classes[starts] == labels.classes[ends]).sum() - chance * len(
            starts
        )
        return (beyond_chance + ASSUMED_PAIRS) / ((1 - chance) * len(starts) + ASSUMED_PAIRS)

    def _within_reach(self, scores: Floats, labels: Labels) -> Floats:
        """With no features, only a path of links says anything of a row.

        One that is cut off gets the mean scores. Beyond the kernels' reach, as on a long chain,
        a row is halfway between those and the label that is the fewest links away.
        """
        hops, _, nearest = csgraph.dijkstra(
            self.links,
            indices=labels.rows,
            unweighted=True,
            min_only=True,
            return_predecessors=True,
        )
        far = np.isfinite(hops) & (hops > FARTHEST_HOPS)
        scores[hops > FARTHEST_HOPS] = scores[hops <= FARTHEST_HOPS].mean(axis=0)
        scores[far] = (scores[far] + labels.one_hot[labels.rows.searchsorted(nearest[far])]) / 2
        return scores

    def _self_trained(self, scores: Floats, labels: Labels, shares: dict[str, float]) -> Floats:
        """In turn, the rows vote along the links, and a ridge regression learns from the votes."""
        total = sum(shares.values())
        blocks = list(self.regressors.values())
        widths = [block.shape[1] for block in blocks]
        # A kernel that the labels turned off is held back here too.
        ridges = [RIDGE * len(scores) * total / (shares[name] + _TINY) for name in self.regressors]
        inverse = np.linalg.inv(self.products + np.diag(np.repeat(ridges, widths)))

        def regressed(votes: Floats) -> Floats:
            means = votes.mean(axis=0)
            slopes = inverse @ np.vstack([block.T @ (votes - means) for block in blocks])
            parts = np.split(slopes.astype(np.float32), np.cumsum(widths)[:-1])
            return means + sum(block @ part for block, part in zip(blocks, parts, strict=True))

        first = _standardised((scores - scores.mean(axis=0)).astype(np.float32))
        current = first = _standardised(first + POTENTIALS_WEIGHT * self._potentials(labels))
        for _ in range(ROUNDS):
            learnt = regressed(_soft_votes(self._voted(current, labels)))
            current = _standardised(learnt) + FIRST_SCORES_WEIGHT * first
        return self._voted(current, labels)

    def _voted(self, scores: Floats, labels: Labels) -> Floats:
        """The votes that reach each row, with the means and the deviation of those that were cast.

        Averaging shrinks the deviation but not the means, so the commonest class would take all.
        """
        votes = _soft_votes(scores)
        means = votes.mean(axis=0)
        deviation = (votes - means).std()
        votes[labels.rows] = LABEL_VOTES * labels.one_hot
        votes = self._spread(votes, VOTES_SPREAD)
        votes /= votes.sum(axis=1, keepdims=True)
        return means + deviation * _standardised(votes - votes.mean(axis=0))

    def _potentials(self, labels: Labels) -> Floats:
        """Roughly Poisson learning's, which reach further than the kernels from very few labels."""
        scales = 1 / self.root_degrees[:, None]
        sources = np.zeros((len(scales), labels.class_count), np.float32)
        sources[labels.rows] = labels.one_hot / labels.one_hot.sum(axis=0)
        found = scales * self._spread(scales * sources, POTENTIALS_SPREAD)
        sizes = np.bincount(self.components)
        for column in found.T:
            column -= (np.bincount(self.components, column) / sizes)[self.components]
        return _standardised(_unit_rows(found - found.mean(axis=1, keepdims=True)))

    def _spread(self, values: Floats, how: Spread) -> Floats:
        """LLGC's iteration."""
        values = values[self.order]
        start = (1 - how.alpha) * values
        for _ in range(how.steps):
            values = self.coupling @ values
            values *= how.alpha
            values += start
        return values[self.places]

    def _features(self, rows: Embedded) -> Floats:
        """The columns' space, each text's words and each text's topics, in one set of axes."""
        views = (self._shared_axes(each, AXIS_POWER) for each in (rows.points, *rows.vectors))
        return _directions(self._shared_axes(_joined(chain(views, rows.topics)), power=0))

    def _shared_axes(self, rows: Matrix, power: float) -> Floats:
        """The rows along the axes that keep most variance once neighbours are averaged."""
        rows = rows.astype(np.float32, copy=False)

        def times_covariance(axes: Floats) -> Floats:
            scores = rows @ axes.astype(np.float32)
            scores -= scores.mean(axis=0)
            # A little of a row's own, since in a clique the averages are all alike.
            scores = self._spread(scores, Spread(1, 2)) + _ROUND_OFF * scores
            return rows.T @ (scores - scores.mean(axis=0)) / len(scores)

        axes, variances = leading_eigenvectors(times_covariance, rows.shape[1], AXES)
        return rows @ (axes * variances**power).astype(np.float32)


def _eigenvectors(links: sparse.csr_array) -> Floats:
    """By subspace iteration, each weighted by its eigenvalue.

    Without the extra degree, every small component would take one (Qin and Rohe 2013).
    """
    degrees = links.sum(axis=1)
    scales = (degrees + EXTRA_DEGREE * degrees.mean()) ** -0.5
    coupling = scale_both_sides(links, scales)
    # So that the negative eigenvalues fade, and not the positive ones.
    shifted = coupling + 0.5 * _loops(links)
    shape = len(degrees), min(EIGENVECTORS, len(degrees))
    axes = np.random.default_rng(0).standard_normal(shape, np.float32)
    for _ in range(EIGEN_ROUNDS):
        for _ in range(STEPS_A_ROUND):
            axes = shifted @ axes
        axes = linalg.qr(axes, mode="economic", overwrite_a=True, check_finite=False)[0]
    values, rotation = np.linalg.eigh(axes.T @ (coupling @ axes))
    return _directions(axes @ (rotation * (values.clip(0) / values.max()) ** EIGENVALUE_POWER))


def _loops(links: sparse.csr_array) -> sparse.csr_array:
    return sparse.eye_array(links.shape[0], dtype=np.float32, format="csr")


def _hypotheses(agreement: float) -> list[Hypothesis]:
    """The classes follow the features of linked rows; a row's own columns too; or communities."""
    odds = np.exp(np.clip(LOG_ODDS_SLOPE * (agreement - EVEN_AGREEMENT), *LOG_ODDS_SPAN))
    return [
        Hypothesis({"linked": VARIANCE}, odds),
        Hypothesis({"linked": VARIANCE} | recipe.TABLE, min(odds, 1)),
        Hypothesis({"communities": VARIANCE}, COMMUNITIES_ODDS * min(odds, 1)),
    ]


def _agreement(links: sparse.csr_array, rows: Floats) -> float:
    """The correlation between linked rows along the main axes: the mean one, plus the least.

    Where links join unlike classes, some axis has a negative one.
    """
    covariance = (rows.T @ rows).astype(float)
    axes, variances = leading_eigenvectors(covariance.__matmul__, len(covariance), AGREEMENT_AXES)
    scores = rows @ (axes / np.sqrt(variances)).astype(np.float32)
    correlations = np.linalg.eigvalsh(scores.T @ (normalise(links)[0] @ scores))
    return correlations.mean() + correlations.min()


def _joined(views: Iterable[Floats]) -> Floats:
    return np.hstack([_directions(each) for each in views])


def _directions(rows: Floats) -> Floats:
    """Of length 1, as seen from their mean direction. Rows that are all alike become zero."""
    rows = _unit_rows(rows.astype(np.float32, copy=False))
    rows -= rows.mean(axis=0, dtype=float)
    return _unit_rows(rows, least=_ROUND_OFF)


def _unit_rows(rows: Floats, least: float = _TINY) -> Floats:
    """A row far shorter than `least` stays short."""
    return rows / np.sqrt(squared_lengths(rows) + least**2)[:, None]


def _standardised(scores: Floats) -> Floats:
    scores = scores - scores.mean(axis=1, keepdims=True)
    return scores / (scores.std() + _TINY)


def _soft_votes(scores: Floats) -> Floats:
    return softmax(INVERSE_TEMPERATURE * _standardised(scores), axis=1)
