"""`auto` against logistic regression on labelled text.

    python benchmarks/text_accuracy.py FOLDER [--model Xenova/all-MiniLM-L6-v2] [--rows 2000]

FOLDER holds a NAME.csv.gz for each set, with the columns `text` and `class`; docs/text.md gives
their sources. Labelled rows are drawn at random, and accuracy is taken on all the others.
"""

import argparse
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from llgc_repro.auto import Auto
from llgc_repro.columns.text import fit_text
from llgc_repro.methods.base import Labels, Problem
from llgc_repro.support.features import ColumnGroup, Features

SET_ASIDE = {"banking77", "emotion", "subj"}
LABEL_COUNTS = (30, 100, 300)


def auto(*vectors):
    return auto_on(Features(tuple(ColumnGroup("text", "text", each) for each in vectors)))


def auto_on(features):
    prepared = Auto().prepare(Problem(features, "none", 0))

    def predict(rows, classes):
        labels = Labels.of(rows, classes)
        return labels.restore(prepared.solve(labels).classes)

    return predict


def logistic_regression(vectors, rows, classes):
    if len(set(classes)) == 1:
        return np.full(vectors.shape[0], classes[0])
    if sparse.issparse(vectors):  # a column that no labelled row has would get no weight
        vectors = vectors[:, np.unique(vectors[rows].indices)]
    peer = LogisticRegression(C=30, class_weight="balanced", max_iter=1000)
    return peer.fit(vectors[rows], classes).predict(vectors)


def methods(texts, model):
    """Each method's name, and its function from labelled rows and classes to every row's class."""
    words = TfidfVectorizer(sublinear_tf=True)
    characters = TfidfVectorizer(analyzer="char", ngram_range=(3, 5), sublinear_tf=True, min_df=2)
    ngrams = fit_text(texts)[1]
    yield "`auto`", auto(ngrams)
    for name, peer in (("word", words), ("character", characters)):
        yield f"LR on {name} TF-IDF", partial(logistic_regression, peer.fit_transform(texts))
    if model:
        sentences = fit_text(texts, model)[1]
        yield "`auto` with `--text-model`", auto(sentences, ngrams)
        yield "`auto` on the model's vectors alone", auto(sentences)
        yield "LR on the model's vectors", partial(logistic_regression, sentences)


def accuracy(predict, classes, count, repeat):
    rows = np.random.default_rng([count, repeat]).permutation(len(classes))[:count]
    return 100 * np.delete(predict(rows, classes[rows]) == classes, rows).mean()


def measure(path, options):
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    table = table.sample(min(options.rows, len(table)), random_state=0)
    classes = pd.factorize(table["class"])[0]
    return {
        name: [
            np.mean([accuracy(predict, classes, count, each) for each in range(options.repeats)])
            for count in LABEL_COUNTS
        ]
        for name, predict in methods(table["text"].tolist(), options.model)
    }


def print_table(title, results):
    print(f"\n| {title} | Mean | {' | '.join(results)} |")
    print("|---" + "|--:" * (1 + len(results)) + "|")
    for method in next(iter(results.values())):
        by_set = [result[method] for result in results.values()]
        mean = " / ".join(f"{value:.1f}" for value in np.mean(by_set, axis=0))
        cells = [" / ".join(f"{value:.0f}" for value in values) for values in by_set]
        print(f"| {method} | {mean} | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", help="a sentence model, as for --text-model")
    parser.add_argument("--rows", type=int, default=6000, help="at most this many of each set")
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--tuned-only", action="store_true", help="skip the set-aside sets")
    options = parser.parse_args()
    paths = {path.name.split(".")[0]: path for path in sorted(options.folder.glob("*.csv.gz"))}
    if not paths:
        parser.error(f"{options.folder} has no .csv.gz file")
    warnings.filterwarnings("ignore", "The number of unique classes")
    print(f"Accuracy (%) at {' / '.join(map(str, LABEL_COUNTS))} labels")
    aside = set() if options.tuned_only else paths.keys() & SET_ASIDE
    for title, names in (("Set aside", aside), ("Tuned on", paths.keys() - SET_ASIDE)):
        if names:
            print_table(title, {name: measure(paths[name], options) for name in sorted(names)})


if __name__ == "__main__":
    main()
