"""Basis pursuit of every row over the other rows and the identity, by the simplex method."""

import numpy as np

from llgc_repro.arrays import Floats, Integers
from llgc_repro.compiled import kernel
from llgc_repro.graphs.blocks import in_blocks


def basis_pursuit(atoms: Floats) -> tuple[Integers, Floats]:
    """For each unit-length row, the atoms of its code and their coefficients."""
    size, columns = atoms.shape
    generic = np.random.default_rng(0).random(size + columns)
    costs = 1 + 1e-6 * (np.arange(size + columns) + generic) / (size + columns)
    picks, coefficients = np.zeros((size, columns), np.intp), np.zeros((size, columns))

    def code(rows: slice) -> None:
        for row in range(rows.start, rows.stop):
            tableau = atoms.T.copy()
            tableau[:, row] = 0
            basis, outside = np.arange(size, size + columns), np.arange(size)
            values = np.stack([atoms[row] + 1e-11 * (1 + generic[:columns]), atoms[row]])
            for cost in (costs, np.ones(size + columns)):
                _simplex(tableau, basis, outside, values, cost)
            picks[row] = np.where(basis < size, basis, row)
            coefficients[row] = np.where(basis < size, values[1], 0)

    in_blocks("Basis pursuit", code, size, 32)
    return picks, coefficients


@kernel
def _simplex(
    tableau: Floats, basis: Integers, outside: Integers, values: Floats, costs: Floats
) -> None:
    height, width = tableau.shape
    while True:
        prices, norms = np.zeros(width), np.ones(width)
        for i in range(height):
            weight = np.sign(values[0, i]) * costs[basis[i]]
            for j in range(width):
                prices[j] += weight * tableau[i, j]
                norms[j] += tableau[i, j] ** 2
        enter, best = -1, 0.0
        for j in range(width):
            gain = abs(prices[j]) - costs[outside[j]]
            if gain > 1e-11 and gain**2 > best * norms[j]:
                enter, best = j, gain**2 / norms[j]
        if enter < 0:
            return
        gain, speeds = abs(prices[enter]) - costs[outside[enter]], np.empty(height)
        for i in range(height):
            speeds[i] = np.sign(prices[enter]) * tableau[i, enter] / values[0, i]
        leave = 0
        while gain > 5e-12:
            leave = int(speeds.argmax())
            speeds[leave] = -np.inf
            gain -= 2 * costs[basis[leave]] * abs(tableau[leave, enter])
        pivot, tableau[leave, enter] = tableau[leave, enter], 1.0
        line = tableau[leave] / pivot
        amounts = values[0, leave] / pivot, values[1, leave] / pivot
        for i in range(height):
            factor, tableau[i, enter] = tableau[i, enter], 0.0
            values[0, i] -= factor * amounts[0]
            values[1, i] -= factor * amounts[1]
            for j in range(width):
                tableau[i, j] -= factor * line[j]
        for j in range(width):
            tableau[leave, j] = line[j]
        values[0, leave], values[1, leave] = amounts
        basis[leave], outside[enter] = outside[enter], basis[leave]
