"""The default method. docs/auto.md describes it on one page."""

from typing import ClassVar

from llgc_repro.auto.prepared import PreparedAuto
from llgc_repro.methods.base import Method, Problem


class Auto(Method):
    """The default: one set of settings for any table. It scales and weighs the columns itself."""

    revision: ClassVar[int] = 4

    @property
    def needs_features(self) -> bool:
        return False

    def prepare(self, problem: Problem) -> PreparedAuto:
        return PreparedAuto(problem.table, problem.links)
