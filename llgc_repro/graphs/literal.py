"""The paper's four graphs built as its pseudocode reads, a row at a time, only to be timed.

They give the paper's Table 2 for code that may be nearer to what its authors ran.
"""

from typing import Literal

import numpy as np
from scipy.optimize import linprog

from llgc_repro.graphs.l0 import L0Graph
from llgc_repro.graphs.l0_kmeans import L0KMeansGraph
from llgc_repro.graphs.l1 import L1Graph
from llgc_repro.graphs.rbf import RbfGraph
from llgc_repro.numerics.matrices import unit_rows
from llgc_repro.support.arrays import Floats, Integers, Matrix, dense, first_largest


class LiteralRbf(RbfGraph):
    def _squared_distances(self, features: Matrix) -> Floats:
        rows = dense(features)
        return np.array([((rows - row) ** 2).sum(axis=1) for row in rows])


class LiteralL1(L1Graph):
    def _codes(self, features: Matrix) -> tuple[Integers, Floats]:
        rows = dense(unit_rows(features))
        size, width = rows.shape
        atoms = np.zeros((size, min(size - 1, width)), int)
        coefficients = np.zeros(atoms.shape)
        for at, row in enumerate(rows):
            dictionary = np.hstack([np.delete(rows, at, axis=0).T, np.eye(width)])
            both_signs = np.hstack([dictionary, -dictionary])
            solution = linprog(np.ones(both_signs.shape[1]), A_eq=both_signs, b_eq=row)
            positive, negative = np.split(solution.x, 2)
            code = (positive - negative)[: size - 1]
            used = np.argsort(-np.abs(code))[:width]  # a vertex has no more atoms than equations
            atoms[at], coefficients[at] = _among_all_rows(used, at), code[used]
        return atoms, coefficients


class LiteralL0(L0Graph):
    pursuit: Literal["mp"] = "mp"

    def _codes(self, features: Matrix) -> tuple[Integers, Floats]:
        rows = dense(unit_rows(features))
        atoms = np.zeros((len(rows), self.steps), int)
        coefficients = np.zeros(atoms.shape)
        if len(rows) == 1:
            return atoms, coefficients
        for at, residual in enumerate(rows):
            dictionary = np.delete(rows, at, axis=0)
            for step in range(self.steps):
                correlations = dictionary @ residual
                best = first_largest(np.abs(correlations))
                atoms[at, step] = _among_all_rows(best, at)
                coefficients[at, step] = correlations[best]
                residual = residual - correlations[best] * dictionary[best]
        return atoms, coefficients


class LiteralL0KMeans(L0KMeansGraph, LiteralL0):
    pursuit: Literal["mp"] = "mp"


def _among_all_rows(places: Integers, left_out: int) -> Integers:
    """From places in a dictionary that lacks the row `left_out`."""
    return places + (places >= left_out)
