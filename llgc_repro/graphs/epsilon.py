"""The ε-ball graph."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from llgc_repro.errors import InputError
from llgc_repro.graphs.base import Graph

if TYPE_CHECKING:
    from llgc_repro.arrays import Matrix

NEIGHBOURS = 10


class EpsilonGraph(Graph):
    """Joins two rows if they are less than ε apart."""

    epsilon: float | None = Field(
        None,
        gt=0,
        description="The radius ε; by default, just over the mean distance to the 10th nearest row",
    )

    def build(self, features: Matrix) -> Matrix:
        from llgc_repro.graphs.balls import join_within
        from llgc_repro.numerics.matrices import sampled_rows
        from llgc_repro.numerics.neighbours import nearest_among
        from llgc_repro.ties import TIE

        if self.epsilon:
            radius = self.epsilon * (1 - TIE)  # a distance that ties with ε is not below it
        else:
            _, distances = nearest_among(sampled_rows(features), features, NEIGHBOURS + 1)
            radius = distances[:, -1].mean() * (1 + TIE)
        weights = join_within(features, radius)
        if not weights.nnz:
            raise InputError(
                f"epsilon: no two rows are less than {self.epsilon:g} apart, so the graph is "
                "empty. Raise it, or leave it out to take the radius from the data."
            )
        return weights
