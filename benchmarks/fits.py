"""`GraphClassifier` beside GraphLearning, and beside itself on a tenth of the rows."""

from functools import partial

import graphlearning as gl
import made_up
import numpy as np
from harness import fashion_mnist, measure, print_row, shrunk, times_as_long
from sklearn.datasets import load_digits
from sklearn.feature_extraction.text import TfidfVectorizer

from llgc_repro import GraphClassifier
from llgc_repro.experiment.splits import draw_split

LABELS, SPLITS = 30, 3


def against_graphlearning(name, pixels, classes, target, repeats):
    """Their graph needs no label, so it is built once, and its time is added to each split's."""

    def our_fit(rows):
        given = np.full(len(classes), -1)
        given[rows] = classes[rows]
        return GraphClassifier().fit_predict(pixels, given)

    def their_solve(rows):
        return gl.ssl.poisson(weights).fit_predict(rows, classes[rows])

    splits = [draw_split(classes, "stratified", LABELS, each, 0).rows for each in range(SPLITS)]
    ours = [measure(partial(our_fit, rows), repeats) for rows in splits]
    graph_seconds, graph_peak, weights = measure(lambda: gl.weightmatrix.knn(pixels, 10), repeats)
    solves = [measure(partial(their_solve, rows), repeats) for rows in splits]
    theirs = [(graph_seconds + time, max(graph_peak, peak), found) for time, peak, found in solves]
    medians = [np.median([run[:2] for run in runs], axis=0) for runs in (ours, theirs)]
    means = [np.mean([run[2] == classes for run in runs]) for runs in (ours, theirs)]
    quality = f"accuracy {means[0]:.1%} / {means[1]:.1%}, {LABELS} labels, {SPLITS} splits"
    print_row(f"`fit` on {name}", "GraphLearning's kNN and Poisson", *medians, target, quality)


def digits():
    against_graphlearning("digits, 1,797 × 64", *load_digits(return_X_y=True), "0.5×", repeats=3)


def fashion():
    against_graphlearning("Fashion-MNIST", *fashion_mnist(), "5×", repeats=1)


def one_new_row():
    rows, unseen, runs, accuracies = shrunk(200_000), 500, [], []
    table, classes = made_up.numeric(rows + unseen, 17)
    features = table.to_numpy()
    for size in (rows, rows // 10):
        model = GraphClassifier().fit(features[:size], made_up.first_labelled(classes[:size], 100))
        accuracies.append(model.score(features[rows:], classes[rows:]))
        runs.append(measure(partial(model.predict, features[-1:]), repeats=30))
    quality = "accuracy {:.1%} / {:.1%}; ".format(*accuracies) + times_as_long(*runs)
    job, peer = f"`predict` of one row, {rows:,} fitted", f"Itself with {rows // 10:,} fitted"
    print_row(job, peer, *runs, "0.5×", quality)


def sparse_text():
    rows, runs, accuracies = shrunk(50_000), [], []
    table, classes = made_up.texts(rows)
    for size in (rows // 10, rows):
        features = TfidfVectorizer(sublinear_tf=True).fit_transform(table["text"][:size])
        given = made_up.first_labelled(classes[:size], 30)
        runs.insert(0, measure(partial(GraphClassifier().fit_predict, features, given), repeats=2))
        accuracies.insert(0, np.mean(runs[0][2] == classes[:size]))
    quality = "accuracy {:.1%} / {:.1%}; ".format(*accuracies) + times_as_long(*runs)
    job, peer = f"`fit` on sparse text, {rows:,} rows", f"Itself on {rows // 10:,} rows"
    print_row(job, peer, *runs, "0.083×", quality)
