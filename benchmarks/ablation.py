"""What each part of `auto` earns: the points of accuracy that are lost without it, by kind of data.

    python benchmarks/ablation.py TABLES R_TABLES TEXTS PICTURES [--only PART ...]

The folders are those of accuracy.py, r_tables.py, text_accuracy.py and images.py. Set-aside files
are not used.
"""

import argparse
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import text_accuracy
from accuracy_public import CHAPELLE
from harness import fashion_mnist
from real_tables import blind_rows, read, role, scores, show
from sklearn import datasets
from sklearn.decomposition import PCA

from llgc_repro import Labeller
from llgc_repro.auto import recipe
from llgc_repro.auto.prepared import PreparedAuto
from llgc_repro.auto.weights import hypotheses
from llgc_repro.experiment.datasets import load_dataset
from llgc_repro.methods.base import Labels
from llgc_repro.numerics.samples import sample_rows
from llgc_repro.support.features import Features
from llgc_repro.tables.benchmarks import load_benchmark
from llgc_repro.tables.source import BUNDLED, Source

MOST_ROWS, SMALL_ROWS, SCORED_ROWS = 3000, 2000, 1000
COUNTS = (10, 30, 100, 300)
NEARLY_ZERO, NEARLY_INFINITE = 1e-9, 1e9

# For each part, the constants that take it away. The first parts need the rows embedded again.
OF_THE_EMBEDDING = {
    "Taming outliers": {"TAMED_BEYOND": NEARLY_INFINITE},
    "Damping noisy axes": {"NOISE_MARGIN": 0},
    "Sparing the first axes": {"UNDAMPED_AXES": 0},
    "Whitening": {"WHITENING_ROUNDS": 0},
    "Sparing discrete columns": {"DISCRETENESS": 0},
    "Raw rows as a text": {"RAW_COLUMNS": NEARLY_INFINITE},
}
OF_THE_FIT = {
    **{f"Kernel: {name}": {"TABLE": recipe.TABLE | {name: 0}} for name in recipe.TABLE},
    **{f"Kernel: {name}": {"TEXT": recipe.TEXT | {name: 0}} for name in recipe.TEXT},
    "The manifold hypothesis": {"MANIFOLD": recipe.TABLE},
    "Fitting the variances": {"VARIANCE_WIDTH": 0},
    "Fitting the columns' weights": {"COLUMN_WIDTH": 0},
    "Class mass normalisation": {"NORMALISING_ROUNDS": 0},
    "The discriminant": {"DISCRIMINANT_WEIGHT": 0},
    "Its second round": {"DISCRIMINANT_ROUNDS": 1},
    "Adjusting the logits": {"ADJUSTMENT": 0},
}


def made_up():
    """Curved classes, principal components, and flowers with idle categories or 0/1 columns."""
    yield "Curves", *datasets.make_circles(400, noise=0.06, factor=0.5, random_state=0)
    yield "Curves", *datasets.make_moons(400, noise=0.1, random_state=0)
    pixels, digits = datasets.load_digits(return_X_y=True)
    random = np.random.default_rng(0)
    large = np.kron(pixels[:700], np.ones(4)) + random.normal(size=(700, 256))
    yield "PCA", PCA(90, random_state=0).fit_transform(large), digits[:700]
    flowers, species = datasets.load_iris(return_X_y=True, as_frame=True)
    sites = {
        f"site {size}": [f"s{at}" for at in random.integers(size, size=150)] for size in (20, 50)
    }
    for table in (flowers.assign(**sites), pd.get_dummies(flowers.assign(**sites), dtype=float)):
        yield "Idle", table, species.to_numpy()


def data_sets(options):
    """Each one's kind, features and classes, and how often labels are drawn."""

    def features(table):
        return Labeller(table).inputs.features

    for path in [*sorted(options.tables.glob("*.csv*")), *sorted(options.r_tables.glob("*.csv"))]:
        if role(path.name.partition(".")[0]) == "tuned":
            frame, classes = read(path)
            kind = "Small" if len(frame) <= SMALL_ROWS else "Long"
            kind = "R" if path.parent == options.r_tables else kind
            yield kind, features(frame[:MOST_ROWS]), classes[:MOST_ROWS], 2
    for data in (load_dataset(Source(name=name)) for name in BUNDLED):
        yield "Paper", data.encoded, data.classes, 4
    for matrix, classes in map(load_benchmark, CHAPELLE):
        yield "Chapelle", Features.of(matrix), pd.factorize(classes)[0], 2
    pixels, classes = fashion_mnist()
    yield "Fashion", Features.of(pixels[:MOST_ROWS]), classes[:MOST_ROWS], 6
    for path in sorted(options.texts.glob("*.csv*")):
        if path.name.partition(".")[0] not in text_accuracy.SET_ASIDE:
            frame, classes = read(path)
            rows = sample_rows(len(frame), SMALL_ROWS)
            yield "Text", features(frame.iloc[rows]), classes[rows], 2
    pictures = load_dataset(Source(path=str(options.pictures)))
    yield "Pictures", pictures.encoded, pictures.classes, 6
    for kind, table, classes in made_up():
        yield kind, features(table), classes, 6


def accuracy(prepared, classes, repeats):
    scored, found = sample_rows(len(classes), SCORED_ROWS), []
    for count in (count for count in COUNTS if count <= len(classes) * 2 / 3):
        for repeat in range(repeats):
            rows = blind_rows(classes, count, repeat)
            labels = Labels.of(rows, classes[rows])
            predicted = labels.restore(prepared.fit(labels).probabilities_of(scored).argmax(axis=1))
            found.append(scores(predicted, classes[scored], np.isin(scored, rows)))
    return pd.DataFrame(found).mean()


def losses(features, classes, repeats, parts):
    prepared, found = PreparedAuto(features), {}
    whole = accuracy(prepared, classes, repeats)
    for part, constants in parts.items():
        with mock.patch.multiple(recipe, **constants):
            changed = PreparedAuto(features) if part in OF_THE_EMBEDDING else prepared
            changed.hypotheses = hypotheses(changed.embedding)
            found[part] = whole - accuracy(changed, classes, repeats)
    return pd.DataFrame(found)


def main():
    parts = OF_THE_EMBEDDING | OF_THE_FIT
    parser = argparse.ArgumentParser(description=__doc__)
    for folder in ("tables", "r_tables", "texts", "pictures"):
        parser.add_argument(folder, type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, metavar="PART")
    options = parser.parse_args()
    parts = {part: parts[part] for part in options.only}
    records = []
    for kind, *data in data_sets(options):
        lost = losses(*data, parts)
        records.append({"kind": kind, **lost.loc["accuracy"]})
        if kind == "Long":
            records.append({"kind": "Long, balanced", **lost.loc["balanced"]})
    show("Points lost without it", pd.DataFrame(records).groupby("kind", sort=False).mean().T)


if __name__ == "__main__":
    main()
