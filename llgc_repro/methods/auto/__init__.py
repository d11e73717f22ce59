"""The default method. docs/auto.md describes it on one page."""

from __future__ import annotations

from typing import TYPE_CHECKING

from llgc_repro.methods.base import Method

if TYPE_CHECKING:
    from llgc_repro.arrays import Matrix
    from llgc_repro.methods.auto.prepared import PreparedAuto
    from llgc_repro.methods.problem import Problem


class Auto(Method):
    """The default: one set of settings for any table. It scales the features itself."""

    def is_approximate(self, features: Matrix) -> bool:
        import numpy as np

        from llgc_repro.numerics.neighbours import is_approximate
        from llgc_repro.numerics.principal_axes import MOST_COORDINATES

        rows, columns = features.shape
        # What it searches is dense and narrow, whatever the features are.
        return is_approximate(np.broadcast_to(0.0, (rows, min(columns, MOST_COORDINATES))))

    def prepare(self, problem: Problem) -> PreparedAuto:
        from llgc_repro.methods.auto.prepared import PreparedAuto
        from llgc_repro.methods.auto.recipe import Recipe

        return PreparedAuto(problem.table.matrix, Recipe())
