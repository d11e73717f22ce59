"""`auto` beside its peers on the same splits. Prints the tables of docs/auto.md.

python benchmarks/accuracy.py [peers] [ablation] [chapelle] [fashion] [--tables CONFIG]
"""

import argparse
from pathlib import Path

import accuracy_tables as tables
import numpy as np
import pandas as pd
from accuracy_peers import peers, poisson_on_raw
from harness import fashion_mnist

from llgc_repro.experiment.splits import draw_split, suggested_splits
from llgc_repro.methods.auto.prepared import PreparedAuto
from llgc_repro.methods.auto.recipe import Recipe
from llgc_repro.methods.labels import Labels

COUNTS = (5, 10, 15, 20, 25, 30)
SAMPLINGS = ("stratified", "random", "per-class")
ABLATIONS = {
    "ranks": {"rank_weight": 0},
    "whitening": {"whitening_rounds": 0},
    "its second round": {"whitening_rounds": 1},
    "its allowance for discrete columns": {"discreteness_weight": 0},
    "the graph in the broad model": {"graph_variance": 0},
    "the features in it": {"feature_variance": 0},
    "sparseness in it": {"sparseness_variance": 0},
    "the manifold model": {"manifold_prior": 1e-300},
    "the linear model": {"linear_prior": 1e-300},
    "levelling": {"levelling": 0},
    "the discriminant": {"discriminant_weight": 0},
}


def splits_of(classes, sampling, counts, repeats):
    return [
        draw_split(classes, sampling, count, repeat, seed=0).rows
        for count in counts
        for repeat in range(repeats)
    ]


def as_function(prepared):
    def predict(rows, given):
        labels = Labels.of(rows, given)
        return labels.restore(prepared.solve(labels).classes)

    return predict


def contenders(features):
    prepared = PreparedAuto(features, Recipe())
    return prepared, {"auto": as_function(prepared), **peers(features)}


def score(predict, classes, splits):
    """Mean accuracy and balanced accuracy on the unlabelled rows, in percent."""
    found = []
    for rows in splits:
        present, given = np.unique(classes[rows], return_inverse=True)
        truth = np.delete(classes, rows)
        right = np.delete(present[predict(rows, given)], rows) == truth
        found.append([right.mean(), np.mean([right[truth == each].mean() for each in set(truth)])])
    return dict(zip(("accuracy", "balanced"), 100 * np.mean(found, axis=0), strict=True))


def calibration_error(prepared, classes, splits):
    """The mean gap between confidence and accuracy in ten bins of confidence, over all splits."""
    gaps, total = np.zeros(11), 0
    for rows in splits:
        labels = Labels.of(rows, classes[rows])
        prediction = prepared.solve(labels)
        confidence = np.delete(prediction.probabilities.max(axis=1), rows)
        right = np.delete(labels.restore(prediction.classes) == classes, rows)
        gaps += np.bincount((10 * confidence).astype(int), confidence - right, 11)
        total += len(right)
    return np.abs(gaps).sum() / total


def suggested_accuracy(prepared, classes, repeats):
    drawn = [
        split
        for repeat in range(repeats)
        for split in suggested_splits(prepared.suggest, len(classes), (10, 15), repeat, seed=0)
    ]
    return {
        f"{count} suggested": score(
            as_function(prepared), classes, [each.rows for each in drawn if each.labels == count]
        )["accuracy"]
        for count in (10, 15)
    }


def against_peers(group, data, repeats):
    scores, at_thirty, extras = {}, {}, {}
    for name, (features, classes) in data.items():
        prepared, methods = contenders(features)
        splits = {each: splits_of(classes, each, COUNTS, repeats) for each in SAMPLINGS}
        for method, predict in methods.items():
            for sampling, rows in splits.items():
                for measure, value in score(predict, classes, rows).items():
                    scores[sampling, measure, name, method] = value
            at_thirty[name, method] = score(predict, classes, splits["random"][-repeats:])[
                "accuracy"
            ]
        extras[name] = suggested_accuracy(prepared, classes, repeats)
        extras[name]["ECE"] = f"{calibration_error(prepared, classes, splits['stratified']):.3f}"

    leads = {}
    for key, part in pd.Series(scores).groupby(level=[0, 1], sort=False):
        table = part.droplevel([0, 1]).unstack(sort=False)
        best = table.drop(columns="auto").mean().idxmax()
        lead = table["auto"] - table[best]
        leads[", ".join(key)] = {
            "auto": table["auto"].mean(),
            "best peer": f"{table[best].mean():.1f} ({best})",
            "lead": lead.mean(),
            "least lead": f"{lead.min():.1f} ({lead.idxmin()})",
        }
        if key == ("stratified", "accuracy"):
            show(f"{group}: accuracy, stratified", with_mean(table))
    show(f"{group}: leads", pd.DataFrame(leads).T)

    thirty = pd.Series(at_thirty).unstack(sort=False).drop(columns="auto")
    best, table = thirty.mean().idxmax(), pd.DataFrame.from_dict(extras, orient="index")
    table.insert(0, f"{best}, 30 random", thirty[best])
    show(f"{group}: suggested labels, and calibration", with_mean(table))


def ablation(groups, repeats):
    def measure(changes, data, sampling):
        found = [
            score(
                as_function(PreparedAuto(features, Recipe(**changes))),
                classes,
                splits_of(classes, sampling, COUNTS, repeats),
            )
            for features, classes in data.values()
        ]
        return pd.DataFrame(found).mean()

    cases = {group: (data, "stratified") for group, data in groups.items()}
    cases["Overlap, per-class"] = {"Overlap": tables.synthetic()["Overlap"]}, "per-class"
    columns = {}
    for title, case in cases.items():
        whole = measure({}, *case)
        columns[title] = {
            part: "{:+.1f} / {:+.1f}".format(*(measure(changes, *case) - whole))
            for part, changes in ABLATIONS.items()
        }
    show("Change in accuracy / balanced accuracy without each part", pd.DataFrame(columns))


def compared(prepared, methods, classes, splits):
    row = {name: score(predict, classes, splits)["accuracy"] for name, predict in methods.items()}
    return row | {"ECE": f"{calibration_error(prepared, classes, splits):.3f}"}


def on_chapelle():
    for labels in (10, 100):
        rows = {}
        for name in tables.CHAPELLE:
            features, classes, splits = tables.chapelle(name, labels)
            rows[name] = compared(*contenders(features), classes, splits)
        show(f"Chapelle, {labels} labels", with_mean(pd.DataFrame.from_dict(rows, orient="index")))


def on_fashion():
    features, classes = fashion_mnist()
    prepared, methods = contenders(features)
    methods["poisson, raw pixels"] = poisson_on_raw(features)
    rows = {
        f"{count} a class": compared(
            prepared, methods, classes, splits_of(classes, "per-class", [count], repeats=5)
        )
        for count in (1, 3, 10, 100)
    }
    show("Fashion-MNIST", pd.DataFrame.from_dict(rows, orient="index"))


def with_mean(table):
    return pd.concat([table, table.mean(numeric_only=True).to_frame("Mean").T]).fillna("")


def show(title, table):
    print(f"\n{title}\n\n| | {' | '.join(table.columns)} |\n|---|{'--:|' * table.shape[1]}")
    for name, row in table.iterrows():
        cells = (cell if isinstance(cell, str) else f"{cell:.1f}" for cell in row)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["peers", "ablation"])
    parser.add_argument("--tables", type=Path, help="a config that lists more data sets")
    parser.add_argument("--repeats", type=int, default=20)
    options = parser.parse_args()
    groups = {"Paper": tables.paper()}
    if options.tables:
        groups["Other"] = tables.from_config(options.tables)
    groups |= {"scikit-learn": tables.scikit_learn(), "Synthetic": tables.synthetic()}
    parts = {
        "peers": lambda: [against_peers(*each, options.repeats) for each in groups.items()],
        "ablation": lambda: ablation(groups | {"Large": tables.large()}, options.repeats),
        "chapelle": on_chapelle,
        "fashion": on_fashion,
    }
    if not set(options.parts) <= set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    for part in options.parts:
        parts[part]()


if __name__ == "__main__":
    main()
