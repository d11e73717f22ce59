"""What every graph is: typed settings, and a way from features to weights."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, Self

from llgc_repro.limits import require_memory
from llgc_repro.settings import Settings

if TYPE_CHECKING:
    from llgc_repro.arrays import Matrix

# An edge's weight and two ends, in both directions, and the copy made while they are merged.
BYTES_PER_EDGE = 64


class Graph(Settings):
    """A graph's file imports its numerics inside `build`, so that a bad config fails fast."""

    @abstractmethod
    def build(self, features: Matrix) -> Matrix:
        """Symmetric, non-negative weights with a zero diagonal: CSR, or an array if dense."""

    def for_classes(self, class_count: int) -> Self:
        """These settings, with any default that depends on the number of classes filled in."""
        return self

    def check_size(self, rows: int, columns: int) -> None:
        """Raise `InputError` if the graph of a table this size cannot fit in memory."""


def require_edges(edges: int, setting: str) -> None:
    """Refuse a sparse graph that `setting` has made too dense for memory."""
    require_memory(BYTES_PER_EDGE * edges, f"a graph of {edges:,} edges", f"Lower `{setting}`.")
