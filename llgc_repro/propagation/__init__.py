"""From a graph and a few labels to a score for each row and class.

This file holds the settings and imports no numerics, so that a bad config fails fast.
"""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, Literal, Protocol, Self

from pydantic import Field, model_validator

from llgc_repro.errors import InputError
from llgc_repro.registry import Registry
from llgc_repro.settings import Settings

if TYPE_CHECKING:
    from llgc_repro.arrays import Floats, Integers, Matrix

# The iteration needs about 25 / (1 - alpha) steps a split.
LARGEST_ITERATED_ALPHA = 0.9999


class PreparedPropagation(Protocol):
    """A propagation on one graph, factorised and ready for any labels."""

    def scores(self, rows: Integers, one_hot: Floats) -> Floats:
        """Non-negative scores, rows × classes. A row that it cannot decide is all zero."""


class Propagation(Settings):
    @abstractmethod
    def prepare(self, weights: Matrix) -> PreparedPropagation: ...


class Llgc(Propagation):
    """Learning with local and global consistency (Zhou et al. 2003)."""

    alpha: float = Field(0.99, gt=0, lt=1, description="Trust in neighbours over given labels")
    solver: Literal["closed-form", "iteration"] = Field(
        "closed-form", description="Solve for the limit, or iterate to it as the paper does"
    )

    @model_validator(mode="after")
    def _iteration_ends(self) -> Self:
        if self.solver == "iteration" and self.alpha > LARGEST_ITERATED_ALPHA:
            raise InputError(
                f"the iteration is too slow with alpha above {LARGEST_ITERATED_ALPHA}. "
                "Use solver: closed-form, which gives the same result."
            )
        return self

    def prepare(self, weights: Matrix) -> PreparedPropagation:
        from llgc_repro.propagation.llgc import ClosedForm, Iteration

        return (Iteration if self.solver == "iteration" else ClosedForm)(weights, self.alpha)


class Harmonic(Propagation):
    """Label propagation with the labelled rows clamped (Zhu et al. 2003)."""

    def prepare(self, weights: Matrix) -> PreparedPropagation:
        from llgc_repro.propagation.harmonic import HarmonicFunction

        return HarmonicFunction(weights)


class Poisson(Propagation):
    """Labels as sources and sinks, made for very few labels (Calder et al. 2020)."""

    def prepare(self, weights: Matrix) -> PreparedPropagation:
        from llgc_repro.propagation.poisson import PoissonEquation

        return PoissonEquation(weights)


PROPAGATIONS: Registry[Propagation] = Registry(
    {
        "llgc": "propagation:Llgc",
        "harmonic": "propagation:Harmonic",
        "poisson": "propagation:Poisson",
    }
)
