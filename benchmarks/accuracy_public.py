"""`auto` beside GraphLearning on public numeric benchmarks. Peers get raw features, and z-scores.

python benchmarks/accuracy_public.py [paper] [chapelle] [fashion]
"""

import argparse

import numpy as np
import pandas as pd
from accuracy_peers import on_numbers
from harness import fashion_mnist
from real_tables import scores, show, with_mean
from sklearn.preprocessing import scale

from llgc_repro.auto.prepared import PreparedAuto
from llgc_repro.experiment.datasets import load_dataset
from llgc_repro.experiment.splits import draw_split
from llgc_repro.methods.base import Labels
from llgc_repro.support.arrays import dense
from llgc_repro.support.features import Features
from llgc_repro.tables.benchmarks import BENCHMARKS, load_benchmark, published_rows
from llgc_repro.tables.source import BUNDLED, Source

CHAPELLE = ("g241c", "g241d", "digit1", "usps", "coil", "bci", "text")


def contenders(features, without=()):
    prepared = PreparedAuto(features)

    def auto(rows, given):
        labels = Labels.of(rows, given)
        return labels.restore(prepared.solve(labels).classes)

    raw = dense(features.matrix)
    return {"auto": auto} | {
        f"{name}, {form}": predict
        for form, matrix in (("raw", raw), ("z", scale(raw)))
        for name, predict in on_numbers(matrix).items()
        if name not in without
    }


def accuracies(methods, classes, splits):
    def accuracy(predict, rows):
        present, given = np.unique(classes[rows], return_inverse=True)
        return scores(present[predict(rows, given)], classes, rows)["accuracy"]

    return {
        name: np.mean([accuracy(each, rows) for rows in splits]) for name, each in methods.items()
    }


def drawn(classes, sampling, counts, repeats):
    return [
        draw_split(classes, sampling, count, repeat, seed=0).rows
        for count in counts
        for repeat in range(repeats)
    ]


def paper():
    rows = {}
    for data in (load_dataset(Source(name=name)) for name in BUNDLED):
        splits = drawn(data.classes, "stratified", range(5, 31, 5), repeats=20)
        rows[data.title] = accuracies(contenders(data.encoded), data.classes, splits)
    show("The paper's data sets, 5 to 30 labels", with_mean(pd.DataFrame(rows).T))


def chapelle():
    tables = {10: {}, 100: {}}
    for name in CHAPELLE:
        matrix, classes = load_benchmark(name)
        methods = contenders(Features.of(matrix))
        for count, splits in published_rows(name).items():
            tables[count][BENCHMARKS[name]] = accuracies(methods, classes, splits)
    for count, rows in tables.items():
        show(f"Chapelle's benchmark, {count} labels", with_mean(pd.DataFrame(rows).T))


def fashion():
    pixels, classes = fashion_mnist()
    methods = contenders(Features.of(pixels), without=("laplace", "wnll"))  # too slow at this size
    rows = {
        f"{count} a class": accuracies(methods, classes, drawn(classes, "per-class", [count], 5))
        for count in (1, 3, 10, 100)
    }
    show("Fashion-MNIST", with_mean(pd.DataFrame(rows).T))


def main():
    parts = {part.__name__: part for part in (paper, chapelle, fashion)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    for part in parser.parse_args().parts:
        parts[part]()


if __name__ == "__main__":
    main()
