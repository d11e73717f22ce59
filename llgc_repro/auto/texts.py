"""Step 3. How alike texts are, in their words and in their topics."""

import numpy as np
from scipy import sparse

import llgc_repro.auto.recipe as recipe
from llgc_repro.numerics.blocks import in_blocks
from llgc_repro.numerics.matrices import squared_lengths, unit_rows
from llgc_repro.numerics.nearest_few import smallest_few
from llgc_repro.numerics.principal_axes import leading_eigenvectors
from llgc_repro.numerics.samples import distinct_rows, sample_rows
from llgc_repro.support.arrays import Floats, Matrix, dense
from llgc_repro.support.features import ColumnGroup, Features

# A column that this share of the rows fill is multiplied faster as a dense one.
_DENSE_SHARE = 1 / 16
_BLOCK_ROWS, _PRODUCT_CELLS = 512, 2**17


class Cosines:
    """Cosines with some fixed vectors, once `mean` is taken from both sides."""

    def __init__(self, vectors: Matrix, mean: Floats) -> None:
        self.mean = mean
        shifts, lengths = vectors @ mean - mean @ mean, self._lengths(vectors)
        self.common: np.ndarray | slice = slice(None)
        self.rare = None
        if sparse.issparse(vectors):
            is_common = (vectors != 0).sum(axis=0) > _DENSE_SHARE * max(vectors.shape[0], 500)
            self.common = np.flatnonzero(is_common)
            rare = sparse.csr_array(vectors).multiply(~is_common).multiply(1 / lengths[:, None])
            self.rare = sparse.csr_array(rare.T)
            self.rare.eliminate_zeros()
        # Two more columns take the mean from each side within the one product.
        columns = [dense(vectors[:, self.common]), -shifts, -np.ones(len(shifts))]
        self.dense = np.column_stack(columns).T / lengths

    def __call__(self, vectors: Matrix) -> Floats:
        columns = [dense(vectors[:, self.common]), np.ones(vectors.shape[0]), vectors @ self.mean]
        cosines = np.column_stack(columns) @ self.dense
        if self.rare is not None:
            vectors = sparse.csr_array(vectors)
            step = max(1, _PRODUCT_CELLS // cosines.shape[1])
            for start in range(0, len(cosines), step):
                cosines[start : start + step] += _product(vectors[start : start + step], self.rare)
        cosines /= self._lengths(vectors)[:, None]
        return cosines

    def _lengths(self, vectors: Matrix) -> Floats:
        squares = squared_lengths(vectors) - 2 * (vectors @ self.mean) + self.mean @ self.mean
        return np.sqrt(np.maximum(squares, 1e-6))


def _product(left: sparse.csr_array, right: sparse.csr_array) -> Floats:
    """`left @ right`, dense. SciPy would first find which of its cells are filled: nearly all."""
    terms = right[left.indices]
    terms.data *= np.repeat(left.data, np.diff(terms.indptr))
    cells = terms.data, terms.indices, terms.indptr[left.indptr]  # `toarray` sums those that repeat
    return sparse.csr_array(cells, shape=(left.shape[0], right.shape[1])).toarray()


class Topics:
    """Kernel principal components, each text taking the mean of the texts that share its anchors.

    One short text says little, and its neighbours supply the words that it left out.
    """

    def fit_transform(self, vectors: Matrix) -> Floats:
        self.mean = np.asarray(vectors.mean(axis=0))
        self.length = max((vectors != 0).sum() / vectors.shape[0], 1)  # in n-grams, on average
        firsts, copies = distinct_rows(vectors)  # a phrase that repeats is placed once
        vectors, size = vectors[firsts], len(firsts)
        anchors = vectors[sample_rows(size, recipe.SAMPLED_ROWS)]
        self.cosines = Cosines(anchors, self.mean)
        among_anchors = self.cosines(anchors)
        axes, variances = leading_eigenvectors(
            among_anchors.__matmul__, len(among_anchors), recipe.AXES
        )
        # Texts that share nothing have no axis, and all lie at one point.
        axes = axes / np.sqrt(variances) if len(variances) else np.zeros((len(axes), 1))

        def place(rows: slice) -> tuple[sparse.csr_array, Floats]:
            are_anchors = size == len(among_anchors)
            cosines = among_anchors[rows] if are_anchors else self.cosines(vectors[rows])
            links = _links(cosines, vectors[rows])
            return links, links.T @ unit_rows(cosines @ axes)

        blocks = in_blocks("Comparing texts", place, size, max(_BLOCK_ROWS, size // 256))
        links = sparse.vstack([each for each, _ in blocks], format="csr")
        self.centres = (
            sum(sums for _, sums in blocks) / np.maximum(links.sum(axis=0), 1e-9)[:, None]
        )
        self.centres -= links.sum(axis=0) @ self.centres / (links.sum() or 1)
        return self._at(links)[copies]

    def transform(self, vectors: Matrix) -> Floats:
        return self._at(_links(self.cosines(vectors), vectors))

    def _at(self, links: sparse.csr_array) -> Floats:
        points = links @ self.centres
        return points / np.sqrt(np.maximum(squared_lengths(points), 1e-12))[:, None]


def _links(cosines: Floats, vectors: Matrix) -> sparse.csr_array:
    """Each text's equal shares in the anchors most like it. A blank text has none."""
    size, anchors = cosines.shape
    count = max(1, min(recipe.TEXT_NEIGHBOURS, anchors // (2 * recipe.ROWS_PER_NEIGHBOUR)))
    shares = np.repeat((squared_lengths(vectors) > 0) / count, count)
    cells = shares, smallest_few(-cosines, count).ravel(), np.arange(size + 1) * count
    return sparse.csr_array(cells, shape=cosines.shape)


def raw_rows(features: Features) -> ColumnGroup:
    """Each row's numbers, unscaled, as one more text."""
    blocks = _numbers(features)
    whole = sparse.hstack(blocks) if any(map(sparse.issparse, blocks)) else np.hstack(blocks)
    is_full = isinstance(whole, np.ndarray) and 2 * np.count_nonzero(whole) > whole.size
    return ColumnGroup("", "text", unit_rows(whole if is_full else sparse.csr_array(whole)))


def is_like_text(sample: Features) -> bool:
    """Whether many numbers differ in size and hardly correlate, as word counts do.

    So do principal components. The sizes say which columns matter, and scaling would lose that.
    """
    numbers = np.hstack([np.empty((len(sample), 0)), *_numbers(sample)])
    numbers /= np.abs(numbers).max(initial=0) or 1
    variances = numbers.var(axis=0)
    varying = np.flatnonzero(variances > np.finfo(float).eps)
    sizes = variances[varying]
    if len(varying) <= recipe.RAW_COLUMNS or sizes.std() < recipe.RAW_UNEVENNESS * sizes.mean():
        return False
    tested = numbers[:, varying[sample_rows(len(varying), recipe.WEIGHED_COLUMNS)]]
    correlations = np.corrcoef(tested.T)
    squares = correlations[np.triu_indices(len(correlations), 1)] ** 2
    return bool(squares.mean() - 1 / (len(tested) - 1) < recipe.RAW_SQUARED_CORRELATION)


def _numbers(features: Features) -> list[Matrix]:
    return [
        group.filled()
        for group in features.groups
        if group.kind == "numbers" and not group.optional
    ]
