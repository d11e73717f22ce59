"""Gaussian-process regression on labels, averaged over models by how well each explains them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import linalg

from llgc_repro.arrays import Floats, Integers


class Kernel(Protocol):
    def among(self, rows: Integers) -> Floats:
        """K[rows, rows]."""

    def times(self, rows: Integers, coefficients: Floats) -> Floats:
        """K[:, rows] @ coefficients."""


@dataclass(frozen=True)
class LinearKernel:
    columns: Floats

    def among(self, rows: Integers) -> Floats:
        return self.columns[rows] @ self.columns[rows].T

    def times(self, rows: Integers, coefficients: Floats) -> Floats:
        return self.columns @ (self.columns[rows].T @ coefficients)


@dataclass(frozen=True)
class Model:
    """A sum of kernels, the variance of a label about it, and the model's probability."""

    kernels: Sequence[Kernel]
    noise: float
    prior: float

    def among(self, rows: Integers) -> Floats:
        return np.sum([kernel.among(rows) for kernel in self.kernels], axis=0)


def regress(models: Sequence[Model], rows: Integers, targets: Floats) -> tuple[Floats, Floats]:
    """Every row's K[:, rows] G⁻¹ Y, and the same for each of `rows` with its own label left out.

    G = K[rows, rows] + noise × I. A model's weight is its prior times its marginal likelihood at
    the best overall scale, tr(YᵀG⁻¹Y)^(-labels / 2) det(G)^-½.
    """
    identity = np.eye(len(rows))
    solutions, left_out, evidence = [], [], []
    for model in models:
        factor = linalg.cholesky(model.among(rows) + model.noise * identity, check_finite=False)
        root, _ = linalg.lapack.dtrtri(factor, overwrite_c=True)  # G⁻¹ = root rootᵀ
        solution = root @ (root.T @ targets)
        misfit = np.vdot(solution, targets) or 1  # zero if the labels favour no class
        evidence.append(-len(rows) / 2 * np.log(misfit) + np.log(root.diagonal()).sum())
        solutions.append(solution)
        left_out.append(targets - solution / np.square(root).sum(axis=1, keepdims=True))
    weights = softmax(np.array(evidence) + np.log([model.prior for model in models]))
    scores = sum(
        kernel.times(rows, weight * solution)
        for model, weight, solution in zip(models, weights, solutions, strict=True)
        for kernel in model.kernels
    )
    return np.asarray(scores), np.tensordot(weights, left_out, 1)


def centred(probabilities: Floats) -> Floats:
    """Less the uniform guess, so that a score of zero means no evidence."""
    return probabilities - 1 / probabilities.shape[1]


def mean_range(scores: Floats) -> float:
    """How far a row's largest score usually is above its smallest."""
    return float(np.ptp(scores, axis=1).mean())


def softmax(logits: Floats) -> Floats:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)
