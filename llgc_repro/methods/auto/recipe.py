"""The tuned constants of `auto`. Users set none; the ablation in `benchmarks/` varies them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    # The space and its graph
    rank_weight: float = 1.0
    whitening_rounds: int = 2
    discreteness_weight: float = 4.0
    neighbours: int = 10
    # The broad model: the variance of each part
    graph_variance: float = 1.0
    feature_variance: float = 1.2
    sparseness_variance: float = 2.0
    offset_variance: float = 0.2
    broad_noise: float = 0.3
    broad_alpha: float = 0.97
    # The manifold model, whose graph part has variance 1
    manifold_offset_variance: float = 0.1
    manifold_noise: float = 0.01
    manifold_alpha: float = 0.999
    manifold_prior: float = 0.12
    # The linear model, for classes that overlap so much that the others would fit their noise
    linear_noise: float = 1.5
    linear_prior: float = 0.12
    # How much of each class's mean score is removed, so that a much-labelled one swallows no other
    levelling: float = 0.2
    # The second opinion
    discriminant_weight: float = 1.0

    def neighbours_among(self, rows: int) -> int:
        """Fewer in a tiny table, where ten would join every row to every other."""
        return max(1, min(self.neighbours, rows // 5))
