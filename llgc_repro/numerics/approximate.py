"""Approximate nearest rows: faiss lists candidates, and exact distances rank them.

The index is an inverted file: K-means cuts the rows into cells, and a row searches the cells
nearest to it. faiss always runs on one thread, inside ours, so the thread count changes nothing.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import faiss
import numpy as np
from faiss.contrib.ivf_tools import add_preassigned

from llgc_repro.numerics.blocks import in_blocks
from llgc_repro.numerics.distances import nearest_listed
from llgc_repro.numerics.matrices import squared_lengths
from llgc_repro.numerics.principal_axes import leading_eigenvectors
from llgc_repro.numerics.samples import sample_rows
from llgc_repro.support.arrays import Floats, Integers
from llgc_repro.support.threads import limit_threads

ROWS_PER_CELL, CELLS_SEARCHED, SPARE_CELLS = 512, 10, 4
BLOCK, CELLS_CONVERTED_AT_ONCE = 2_048, 2**18
# A row lists k and a few more candidates or, if projection has blurred its distances, many more.
SPARE_CANDIDATES, SPARE_IF_PROJECTED, FACTOR_IF_PROJECTED = 6, 30, 4
CANDIDATES_PER_CELL = 16
# The cells need only be rough: a few K-means steps, on a few rows for each.
TRAINING_STEPS, TRAINING_ROWS_PER_CELL = 5, 32
SAMPLED_ROWS, ROWS_FOR_THE_MEDIAN, USUAL_SHARE = 5_000, 500, 0.99
# Tables with so many columns are searched in principal components that keep this much variance.
FEWEST_AXES = 128
PROJECTED_COLUMNS, KEPT_VARIANCE = range(FEWEST_AXES + 1, 2_049), 0.92
# The index holds differences of coordinates as half-precision floats, which reach 65,504.
USUAL_LENGTH, LONGEST = 100, 30_000
# Single precision cannot tell apart rows that are nearer than this share of their length.
RESOLUTION = 1e-6
# faiss uses vector instructions only on rows whose width is a multiple of a register's, and is
# otherwise over ten times slower. A register holds 8 numbers under AVX2, and 16 under AVX-512.
REGISTER_WIDTH = 16


class Index:
    """The rows of `features`, ready to be searched for their `k` nearest."""

    def __init__(self, features: Floats, k: int) -> None:
        self.features, self.k = features, k
        points, self.blur = _single_precision(features)
        self.is_projected = points.shape != features.shape
        if padding := -points.shape[1] % REGISTER_WIDTH:
            points = np.pad(points, [(0, 0), (0, padding)])
        self.points, self.index = points, _empty_index(points)
        self.set_effort(1)

        def route(rows: slice) -> Integers:
            with _one_thread():
                return self.index.quantizer.search(points[rows], 1)[1][:, 0]

        cells = np.concatenate(in_blocks("Indexing rows", route, len(points), BLOCK))
        kept = _without_surplus_copies(points, k + 1)
        with _one_thread():
            add_preassigned(self.index, points[kept], cells[kept], kept)
        self.order = np.argsort(cells, kind="stable")  # rows of one cell search the same memory

    def set_effort(self, effort: float) -> None:
        """Search `effort` times the usual number of cells, and of candidates if projected."""
        usual = self.k + SPARE_CANDIDATES
        if self.is_projected:
            usual = max(FACTOR_IF_PROJECTED * self.k, self.k + SPARE_IF_PROJECTED)
        self.wanted = round(effort * usual) if self.is_projected else usual
        cells = effort * max(CELLS_SEARCHED, usual // CANDIDATES_PER_CELL)
        self.index.nprobe = min(self.index.nlist, round(cells))
        centres: Any = faiss.downcast_index(self.index.quantizer)
        centres.hnsw.efSearch = self.index.nprobe + SPARE_CELLS

    @property
    def searches_every_cell(self) -> bool:
        return self.index.nprobe == self.index.nlist

    def search(self, rows: Integers) -> tuple[Integers, Floats]:
        """Their neighbours and squared distances, which are infinite where the search failed."""
        with _one_thread():
            _, listed = self.index.search(self.points[rows], self.wanted)
        indices, squares = nearest_listed(self.features, rows, listed, self.k)
        squares[(squares[:, -1] > 0) & (squares[:, -1] < self.blur[rows] ** 2)] = np.inf
        return indices, squares

    def search_all(self) -> tuple[Integers, Floats]:
        size = len(self.points)
        indices, squares = np.empty((size, self.k), np.intp), np.empty((size, self.k))

        def search_block(some: slice) -> None:
            rows = self.order[some]
            indices[rows], squares[rows] = self.search(rows)

        in_blocks("Finding neighbours", search_block, size, BLOCK)
        return indices, squares


def _single_precision(features: Floats) -> tuple[Floats, Floats]:
    """The rows as faiss takes them, and for each the least distance that it can then resolve."""
    size, columns = features.shape
    sample = features[sample_rows(size, SAMPLED_ROWS)]
    centre = np.median(features[sample_rows(size, ROWS_FOR_THE_MEDIAN)], axis=0)
    spread = np.sqrt(squared_lengths(sample - centre))
    unit = (np.quantile(spread, USUAL_SHARE) or spread.max() or 1) / USUAL_LENGTH
    usual = sample[spread <= LONGEST * unit]
    axes = _projection(usual) if columns in PROJECTED_COLUMNS else None

    def convert(rows: slice) -> tuple[Floats, Floats]:
        points = features[rows] - centre
        lengths = np.sqrt(squared_lengths(points))
        points /= np.maximum(unit, lengths / LONGEST)[:, None]  # outliers are drawn in
        points = points.astype(np.float32, order="C")
        blur = np.where(lengths > LONGEST * unit, np.inf, RESOLUTION * np.maximum(lengths, unit))
        return points if axes is None else points @ axes, blur

    found = in_blocks("Preparing rows", convert, size, CELLS_CONVERTED_AT_ONCE // columns + 1)
    points, blur = map(np.concatenate, zip(*found, strict=True))
    return points, blur


def _projection(sample: Floats) -> Floats | None:
    """Enough principal axes for `KEPT_VARIANCE`, in whole registers. Equal rows have none."""
    sample = sample - sample.mean(axis=0)
    with limit_threads(1):
        scatter = sample.T @ sample
        axes, variances = leading_eigenvectors(scatter.dot, len(scatter), len(scatter))
    needed = 1 + int(np.searchsorted(variances.cumsum(), KEPT_VARIANCE * variances.sum()))
    needed += -needed % REGISTER_WIDTH
    return axes[:, : max(needed, FEWEST_AXES)].astype(np.float32) if len(variances) else None


def _empty_index(points: Floats) -> Any:
    """Cells are found through a graph of their centres, so a row's cost hardly grows with n."""
    cells, columns = max(1, len(points) // ROWS_PER_CELL), points.shape[1]
    index: Any = faiss.index_factory(columns, f"IVF{cells}_HNSW16,SQfp16")
    centres: Any = faiss.downcast_index(index.quantizer)
    centres.hnsw.efSearch = CELLS_SEARCHED + SPARE_CELLS
    index.cp.niter = TRAINING_STEPS
    index.cp.min_points_per_centroid, index.cp.max_points_per_centroid = 1, TRAINING_ROWS_PER_CELL
    with _one_thread():
        index.train(points)
    return index


def _without_surplus_copies(points: Floats, most: int) -> Integers:
    """The rows, less all but the first `most` of equal ones, which would only crowd their cell."""
    prints = np.einsum("ij,j->i", points, np.random.default_rng(0).normal(size=points.shape[1]))
    order = np.argsort(prints, kind="stable")
    surplus = order[most:][prints[order[most:]] == prints[order[:-most]]]
    return np.delete(np.arange(len(points)), surplus)


@contextmanager
def _one_thread() -> Iterator[None]:
    before = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(before)
