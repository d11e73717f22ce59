"""The paper's protocol as one would script it on scikit-learn and SciPy: the peer of a whole run.

Usage: plain_script.py SPLITS.csv OUT.json TABLE.csv... It writes its accuracies and the seconds
that the numerics took. It shares no code with llgc-repro, and draws nothing.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import linprog
from scipy.sparse import csr_matrix
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.preprocessing import minmax_scale, normalize
from sklearn.semi_supervised import LabelSpreading


def rbf(features):
    distances = cdist(features, features)
    sigma = np.sort(distances, axis=1)[:, 10].mean() / 3
    return np.exp(-(distances**2) / (2 * sigma**2)) - np.eye(len(features))


def basis_pursuit(atoms, row):
    columns = np.hstack([atoms.T, np.eye(len(row))])
    parts = linprog(np.ones(2 * columns.shape[1]), A_eq=np.hstack([columns, -columns]), b_eq=row).x
    return np.subtract(*np.split(parts, 2))[: len(atoms)]


def matching_pursuit(atoms, row):
    code = np.zeros(len(atoms))
    for _ in range(5 if len(atoms) else 0):
        correlations = atoms @ row
        best = np.abs(correlations).argmax()
        code[best] += correlations[best]
        row = row - correlations[best] * atoms[best]
    return code


def coded(features, coder, clusters):
    rows, codes = normalize(features), np.zeros((len(features),) * 2)
    for at, row in enumerate(rows):
        others = np.setdiff1d(np.flatnonzero(clusters == clusters[at]), at)
        codes[at, others] = np.abs(coder(rows[others], row))
    return csr_matrix(codes + codes.T) / 2


def run(table, splits):
    classes = pd.factorize(table.pop("class"))[0]
    features, together = minmax_scale(table.fillna(table.median())), np.zeros(len(table))
    clusters = KMeans(classes.max() + 1, n_init=10, random_state=0).fit_predict(features)
    graphs = [rbf(features), coded(features, basis_pursuit, together)]
    graphs += [coded(features, matching_pursuit, each) for each in (together, clusters)]
    for weights in graphs:
        model = LabelSpreading(lambda a, b, w=weights: w.copy(), alpha=0.99, max_iter=2000)
        for rows in splits:
            hidden = ~np.isin(np.arange(len(classes)), rows)
            found = model.fit(features, np.where(hidden, -1, classes)).transduction_
            yield (found == classes)[hidden].mean()


if __name__ == "__main__":
    splits_path, out, *paths = map(Path, sys.argv[1:])
    splits = pd.read_csv(splits_path).groupby(["dataset", "labels", "repeat"])["row"].agg(list)
    tables = {path.stem: pd.read_csv(path) for path in paths}
    start = time.perf_counter()
    accuracies = [each for name, table in tables.items() for each in run(table, splits[name])]
    out.write_text(json.dumps([time.perf_counter() - start, np.mean(accuracies)]))
