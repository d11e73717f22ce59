"""Building graphs, against the fastest other way to the same graph."""

import warnings
from functools import partial

import numpy as np
from harness import fashion_mnist, measure, print_row, shrunk, times_as_long
from scipy import sparse
from scipy.optimize import linprog, nnls
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.linear_model import orthogonal_mp

from llgc_repro.experiment.datasets import load_dataset
from llgc_repro.graphs import build_graph
from llgc_repro.graphs.l1 import basis_pursuit
from llgc_repro.numerics.kmeans import kmeans
from llgc_repro.numerics.matrices import unit_rows
from llgc_repro.numerics.neighbours import nearest_among, nearest_neighbours
from llgc_repro.numerics.scaling import Scaler
from llgc_repro.numerics.structure import directed
from llgc_repro.support.threads import limit_threads, thread_count
from llgc_repro.tables.source import BUNDLED, Source

# SPAMS solves a lasso. Of the powers of ten, this penalty's mean objective is the closest.
SPAMS_PENALTY = 1e-7


def scaled(features):
    return Scaler.fit(features, "minmax").transform(features)


def blobs(rows, columns):
    return scaled(make_blobs(rows, columns, centers=10, cluster_std=3, random_state=0)[0])


def on_each(work, tables, repeats=3):
    work(tables[0][:50])
    return measure(lambda: [work(table) for table in tables], repeats)


def codes_by_highs(atoms):
    codes = []
    for row, atom in enumerate(atoms):
        dictionary = np.hstack([np.delete(atoms, row, axis=0).T, np.eye(len(atom))])
        both = np.hstack([dictionary, -dictionary])
        positive, negative = np.split(linprog(np.ones(both.shape[1]), A_eq=both, b_eq=atom).x, 2)
        codes.append(np.insert((positive - negative)[: len(atoms) - 1], row, 0))
    return sparse.csr_array(np.array(codes))


def codes_by_omp(atoms):
    with warnings.catch_warnings(action="ignore"):  # it warns when the residual reaches zero
        return [
            orthogonal_mp(np.delete(atoms, row, axis=0).T, atom, n_nonzero_coefs=5)
            for row, atom in enumerate(atoms)
        ]


def spams_by_rows(atoms):
    """One call a row on a shared Gram matrix, in which the row's own atom is blanked."""
    import spams

    dictionary = np.vstack([atoms, np.eye(atoms.shape[1])])
    gram, codes = (dictionary @ dictionary.T).T, []
    for row, atom in enumerate(atoms):
        products = gram[:, row].copy()
        gram[row] = 0
        own = gram[:, [row]]
        codes.append(spams.lasso(atom[:, None], Q=gram, q=own, lambda1=SPAMS_PENALTY, numThreads=1))
        gram[row] = products
    return sparse.csr_array(sparse.hstack(codes).T)[:, : len(atoms)]


def spams_at_once(atoms):
    """One threaded call, in which a row's own atom is too dear to use."""
    import spams

    dictionary = np.vstack([atoms, np.eye(atoms.shape[1])]).T
    weights = np.ones((dictionary.shape[1], len(atoms)), order="F")
    np.fill_diagonal(weights, 1e6)
    codes = spams.lassoWeighted(
        atoms.T, dictionary, weights, lambda1=SPAMS_PENALTY, numThreads=thread_count()
    )
    return sparse.csr_array(codes.T)[:, : len(atoms)]


def nnk_code(row, neighbours, sigma):
    kernel = np.exp(-cdist(neighbours, np.vstack([neighbours, row]), "sqeuclidean") / 2 / sigma**2)
    factor = np.linalg.cholesky(kernel[:, :-1])
    return nnls(factor.T, np.linalg.solve(factor, kernel[:, -1]))[0]


def lle_code(row, neighbours, _):
    gram = (neighbours - row) @ (neighbours - row).T
    factor = np.linalg.cholesky(gram / gram.trace() + 1e-3 * np.eye(len(gram)))
    multiple = nnls(factor.T, np.linalg.solve(factor, np.ones(len(gram))))[0]
    return multiple / multiple.sum()


def local_by_scipy(code, features, k=10):
    """A row at a time: its distances, its nearest rows, and then one `nnls` call."""
    nearest, reaches = [], []
    for row in features:
        distances = cdist([row], features)[0]
        nearest.append(np.argsort(distances, kind="stable")[1 : k + 1])
        reaches.append(distances[nearest[-1][-1]])
    sigma = np.mean(reaches) / 3
    codes = [code(row, features[some], sigma) for row, some in zip(features, nearest, strict=True)]
    codes = directed(np.array(nearest), np.array(codes))
    return (codes + codes.T) / 2


def objective_gap(tables, their_codes):
    """The range, over all rows, of their objective less ours."""

    def objectives(atoms, codes):
        return abs(codes).sum(axis=1) + np.abs(atoms - codes @ atoms).sum(axis=1)

    gaps = np.concatenate(
        [
            objectives(atoms, codes) - objectives(atoms, directed(*basis_pursuit(atoms)))
            for atoms, codes in zip(tables, their_codes, strict=True)
        ]
    )
    least, median, most = np.quantile(gaps, [0, 0.5, 1])
    return f"objective above ours by {least:.0e} to {most:.0e}, median {median:.0e}"


def against_spams(title, tables):
    ours = on_each(lambda atoms: build_graph(atoms, "l1"), tables)
    runs = [on_each(usage, tables, repeats=1) for usage in (spams_by_rows, spams_at_once)]
    theirs = min(runs, key=lambda run: run[0])
    quality = objective_gap(tables, theirs[2])
    print_row(f"`l1`, {title}", "SPAMS, the faster of two usages", ours, theirs, "2×", quality)


def recall(features, indices):
    """The share of the ten nearest other rows that were found, for 500 of the rows."""
    rows = np.arange(0, len(features), len(features) // 500)
    truth = nearest_among(features[rows], features, 11)[0][:, 1:]
    return (truth[:, :, None] == indices[rows, None]).any(axis=2).mean()


def eight_data_sets():
    return [scaled(load_dataset(Source.parse({"name": name})).features) for name in BUNDLED]


@limit_threads(1)
def l1_against_highs():
    tables = [unit_rows(each[: shrunk(len(each))]) for each in eight_data_sets()]
    ours = on_each(partial(build_graph, name="l1"), tables)
    theirs = on_each(codes_by_highs, tables, repeats=1)
    quality = objective_gap(tables, theirs[2])
    print_row("`l1`, eight data sets", "One HiGHS call a row", ours, theirs, "30×", quality)


@limit_threads(1)
def l0_against_omp():
    tables = list(map(unit_rows, eight_data_sets()))
    ours, theirs = on_each(partial(build_graph, name="l0"), tables), on_each(codes_by_omp, tables)
    peer = "One scikit-learn OMP call a row"
    print_row("`l0`, eight data sets", peer, ours, theirs, "50×", "five steps each")


def l1_against_spams():
    against_spams("eight data sets", list(map(unit_rows, eight_data_sets())))
    for rows, columns in [(shrunk(5_000), 8), (shrunk(1_000), 200), (shrunk(5_000), 32)]:
        against_spams(f"{rows:,} × {columns}", [unit_rows(blobs(rows, columns))])


@limit_threads(1)
def local_against_scipy():
    tables = [np.unique(each, axis=0) for each in eight_data_sets()]  # SciPy fails on copies
    for name, code in [("nnk", nnk_code), ("lle", lle_code)]:
        ours = on_each(partial(build_graph, name=name), tables)
        theirs = on_each(partial(local_by_scipy, code), tables)
        gaps = [abs(a - b).data for a, b in zip(ours[2], theirs[2], strict=True)]
        unlike = (np.concatenate(gaps) > 1e-9).sum() / sum(each.nnz for each in ours[2])
        job, quality = f"`{name}`, eight data sets", f"{unlike:.2%} of weights differ by over 1e-9"
        print_row(job, "SciPy's `cdist` and `nnls`, a row at a time", ours, theirs, "5×", quality)


def awkward_widths():
    """A width that fills no vector register should cost no more than the next one that does."""
    latent = blobs(shrunk(40_000), 8)
    for widths in [(17, 32), (50, 64), (100, 112), (118, 128)]:
        tables = [latent @ np.random.default_rng(0).normal(size=(8, width)) for width in widths]
        runs = [measure(partial(nearest_neighbours, table, 10), repeats=2) for table in tables]
        recalls = [recall(table, run[2][0]) for table, run in zip(tables, runs, strict=True)]
        job, peer = f"10-NN, {len(latent):,} × {widths[0]}", f"Itself on {widths[1]} columns"
        print_row(job, peer, *runs, "1×", "recall {:.3f} / {:.3f}".format(*recalls))


def knn_against_graphlearning():
    from graphlearning import weightmatrix

    pixels = fashion_mnist()[0] / 255

    def their_graph():
        found = weightmatrix.knnsearch(pixels, 11)
        weightmatrix.knn(None, 10, knn_data=found)
        return found[0]

    build_graph(blobs(40_000, 8), "knn")
    ours = measure(lambda: build_graph(pixels, "knn", weights="gaussian"), repeats=2)
    theirs = measure(their_graph, repeats=1)
    our_recall = recall(pixels, nearest_neighbours(pixels, 10)[0])
    quality = f"recall {our_recall:.3f} / {recall(pixels, theirs[2]):.3f}"
    print_row("10-NN graph, Fashion-MNIST", "GraphLearning", ours, theirs, "3×", quality)


def l0_kmeans_against_products():
    pixels = fashion_mnist()[0] / 255
    build_graph(pixels[:100], "l0-kmeans", clusters=2)
    ours = measure(lambda: build_graph(pixels, "l0-kmeans", clusters=10), repeats=1)
    cluster_of = kmeans(pixels, 10)
    clusters = [pixels[cluster_of == cluster] for cluster in range(10)]
    theirs = measure(lambda: [(rows @ rows.T).shape for rows in clusters], repeats=1)
    peer = "Its clusters' matrix products"
    print_row("`l0-kmeans`, Fashion-MNIST", peer, ours, theirs, "0.33×", "exact, with K-means")


def knn_against_a_tenth():
    rows = shrunk(1_000_000)
    tables = blobs(rows, 32), blobs(rows // 10, 32)
    build_graph(blobs(40_000, 8), "knn")
    runs = [measure(partial(nearest_neighbours, table, 10), repeats=1) for table in tables]
    recalls = [recall(table, run[2][0]) for table, run in zip(tables, runs, strict=True)]
    quality = "recall {:.2f} / {:.2f} on Gaussian blobs; ".format(*recalls) + times_as_long(*runs)
    print_row(f"10-NN, {rows:,} × 32", f"Itself on {rows // 10:,} rows", *runs, "0.067×", quality)
