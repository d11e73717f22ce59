"""The loops behind the literal graphs. Each copies the other rows into a dictionary, row by row."""

import numpy as np
from scipy.optimize import linprog

from llgc_repro.arrays import Floats, Integers, Matrix, dense
from llgc_repro.numerics.matrices import unit_rows
from llgc_repro.ties import first_largest


def squared_distances(features: Matrix) -> Floats:
    rows = dense(features)
    return np.array([((rows - row) ** 2).sum(axis=1) for row in rows])


def matching_pursuit(features: Matrix, steps: int) -> tuple[Integers, Floats]:
    rows = dense(unit_rows(features))
    atoms, coefficients = np.zeros((len(rows), steps), int), np.zeros((len(rows), steps))
    for at, residual in enumerate(rows):
        dictionary = np.delete(rows, at, axis=0)
        for step in range(steps if len(dictionary) else 0):
            correlations = dictionary @ residual
            best = first_largest(np.abs(correlations))
            atoms[at, step], coefficients[at, step] = best + (best >= at), correlations[best]
            residual = residual - correlations[best] * dictionary[best]
    return atoms, coefficients


def basis_pursuit(features: Matrix) -> tuple[Integers, Floats]:
    rows = dense(unit_rows(features))
    size, width = rows.shape
    atoms = np.zeros((size, min(size - 1, width)), int)
    coefficients = np.zeros(atoms.shape)
    for at, row in enumerate(rows):
        columns = np.hstack([np.delete(rows, at, axis=0).T, np.eye(width)])
        signed = linprog(np.ones(2 * len(columns.T)), A_eq=np.hstack([columns, -columns]), b_eq=row)
        code = np.subtract(*np.split(signed.x, 2))[: size - 1]
        used = np.argsort(-np.abs(code))[:width]  # a vertex has no more atoms than equations
        atoms[at], coefficients[at] = used + (used >= at), code[used]
    return atoms, coefficients
