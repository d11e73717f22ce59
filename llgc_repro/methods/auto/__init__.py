"""The default method."""

from __future__ import annotations

from typing import TYPE_CHECKING

from llgc_repro.methods.base import Method, Prepared
from llgc_repro.methods.graph_method import GraphMethod

if TYPE_CHECKING:
    from llgc_repro.methods.problem import Problem


class Auto(Method):
    """The default: one set of settings for any table. It scales the features itself."""

    def prepare(self, problem: Problem) -> Prepared:
        from dataclasses import replace

        method = GraphMethod.from_entry("knn", {"weights": "gaussian", "alpha": 0.9})
        return method.prepare(replace(problem, scale="zscore", graphs={}))
