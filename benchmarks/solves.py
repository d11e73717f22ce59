"""Many splits on one graph, beside GraphLearning."""

from functools import partial
from pathlib import Path

import graphlearning as gl
import numpy as np
from harness import fashion_mnist, measure, print_row
from scipy import sparse
from scipy.sparse.linalg import cg

from llgc_repro import build_graph
from llgc_repro.experiment.config import bundled_configs, read_config
from llgc_repro.experiment.plan import make_plan
from llgc_repro.experiment.splits import draw_split
from llgc_repro.methods import parse_method
from llgc_repro.methods.base import Labels, Problem
from llgc_repro.numerics.structure import components
from llgc_repro.support.features import Features
from llgc_repro.support.threads import limit_threads

PEERS = {
    "llgc": ("randomwalk", lambda weights: gl.ssl.randomwalk(weights, alpha=0.99)),
    "harmonic": ("laplace", gl.ssl.laplace),
    "poisson": ("poisson", gl.ssl.poisson),
}
# GraphLearning shares no work between splits, so on a large graph it is timed on a few.
SPLITS, SPLITS_CHECKED = 100, 8


def ours(propagation, features, weights, splits):
    method = parse_method({"graph": "knn", "propagation": propagation})[1]
    prepared = method.prepare(Problem(Features.of(features), "none", 0, {method.graph: weights}))
    return [prepared.solve(labels).classes for labels in splits]


def theirs(propagation, _, weights, splits):
    model = PEERS[propagation][1](sparse.csr_matrix(weights))
    return [model.fit_predict(labels.rows, labels.classes) for labels in splits]


def converged(propagation, weights, labels):
    """SciPy's conjugate gradients, a class at a time, to the limit of the arithmetic."""
    scaling = sparse.diags_array(weights.sum(axis=1) ** -0.5)
    sources = np.zeros((weights.shape[0], labels.class_count))
    sources[labels.rows] = labels.one_hot
    if propagation == "poisson":
        sources[labels.rows] -= labels.one_hot.mean(axis=0)
        sources = scaling @ sources
    alpha = 1 if propagation == "poisson" else 0.99
    system = sparse.eye_array(len(sources)) - alpha * scaling @ weights @ scaling
    return np.argmax([cg(system, column, rtol=1e-13)[0] for column in sources.T], axis=0)


def on_each(solve, propagation, cases):
    return [solve(propagation, *case[:3]) for case in cases]


def accuracy(found, splits, classes):
    return np.mean([each.restore(f) == classes for f, each in zip(found, splits, strict=True)])


def splits_on_small_graphs():
    plan, cases = make_plan(read_config(bundled_configs()["paper"]), Path()), []
    for dataset in plan.datasets:
        features = Problem(Features.of(dataset.features), "minmax", 0).features
        splits = [Labels.of(s.rows, dataset.classes[s.rows]) for s in plan.splits(dataset)]
        cases.append((features, build_graph(features, "knn"), splits, dataset.classes))
    for propagation, target in (("llgc", "20×"), ("harmonic", "10×"), ("poisson", "2×")):
        if propagation == "poisson":  # GraphLearning's does not converge on a graph in components
            cases = [case for case in cases if components(case[1]).max() == 0]
        with limit_threads(1):
            both = [
                measure(partial(on_each, solve, propagation, cases), repeats)
                for solve, repeats in ((ours, 3), (theirs, 1))
            ]
        means = [
            np.mean([accuracy(each, *case[2:]) for each, case in zip(found, cases, strict=True)])
            for _, _, found in both
        ]
        job = f"120 splits on one kNN graph, `{propagation}`, {len(cases)} data sets"
        quality = f"accuracy {means[0]:.1%} / {means[1]:.1%}"
        print_row(job, f"GraphLearning `{PEERS[propagation][0]}`", *both, target, quality)


def splits_on_fashion():
    pixels, classes = fashion_mnist()
    weights = build_graph(pixels, "knn", weights="gaussian")
    drawn = [draw_split(classes, "stratified", 30, repeat, 0).rows for repeat in range(SPLITS)]
    splits = [Labels.of(rows, classes[rows]) for rows in drawn]
    checked = splits[:SPLITS_CHECKED]
    for propagation in ("llgc", "poisson"):
        ours(propagation, pixels, weights, splits[:1])
        our_run = measure(partial(ours, propagation, pixels, weights, splits), 1)
        seconds, peak, found = measure(partial(theirs, propagation, pixels, weights, checked), 1)
        their_run = seconds * SPLITS / SPLITS_CHECKED, peak
        exact = [converged(propagation, weights, labels) for labels in checked]
        wrong = [np.not_equal(each[:SPLITS_CHECKED], exact).sum() for each in (our_run[2], found)]
        quality = "rows unlike a converged solve: {} / {}".format(*wrong)
        job = f"{SPLITS} splits on the Fashion-MNIST graph, `{propagation}`"
        peer = f"GraphLearning `{PEERS[propagation][0]}`, scaled from {SPLITS_CHECKED} splits"
        print_row(job, peer, our_run, their_run, "8×", quality)
