"""`auto` beside supervised peers on real mixed tables, with labels drawn blindly.

python benchmarks/accuracy.py FOLDER [--only set-aside] > accuracy.md
"""

import numpy as np
import pandas as pd
from accuracy_peers import encoded, supervised
from joblib import Memory, Parallel, delayed
from real_tables import blind_rows, parse_options, read, role, scores, show, with_mean

from llgc_repro import Labeller
from llgc_repro.methods.balance import balancing_weights

COUNTS = (10, 30, 100, 300)  # the summary is over these
MOST_LABELS = 1000
SMALL_ROWS = 2000
TRUE_CONFIDENCE = 8  # points from the accuracy
MEASURES = {
    "accuracy": "Accuracy",
    "balanced": "Balanced accuracy",
    "weighted": "The same, with balanced weights",
}


def trials(classes, repeats):
    for count in (*COUNTS, MOST_LABELS):
        if count <= len(classes) * 2 / 3:
            for repeat in range(repeats):
                yield {"labels": count, "repeat": repeat}, blind_rows(classes, count, repeat)


def score_peers(path, repeats):
    frame, classes = read(path)
    features, records = encoded(frame), []
    for trial, rows in trials(classes, repeats):
        plain = supervised(features, rows, classes[rows])
        weighted = supervised(features, rows, classes[rows], "balanced")
        for method in plain:
            favoured = {"weighted": scores(weighted[method], classes, rows)["balanced"]}
            records.append(
                trial | {"method": method} | scores(plain[method], classes, rows) | favoured
            )
    return records


def score_auto(path, repeats):
    frame, classes = read(path)
    labeller, records = Labeller(frame), []
    for trial, rows in trials(classes, repeats):
        labeller.add(list(labeller.labels), None)
        labeller.add(rows, classes[rows])
        names, probabilities = np.array(labeller.result.names), labeller.result.prediction.scores
        predicted = names[probabilities.argmax(axis=1)]
        favoured = names[(probabilities * balancing_weights(probabilities)).argmax(axis=1)]
        # Confidence less accuracy: over all rows, and over those not given the commonest class.
        excess = np.delete(100 * (probabilities.max(axis=1) - (predicted == classes)), rows)
        is_rare = np.delete(predicted, rows) != np.bincount(classes).argmax()
        extras = {
            "weighted": scores(favoured, classes, rows)["balanced"],
            "excess": excess.mean(),
            "rare_excess": excess[is_rare].sum(),
            "rare_rows": is_rare.sum(),
        }
        records.append(trial | {"method": "auto"} | scores(predicted, classes, rows) | extras)
    return records


def score_table(name, path, options):
    peers = Memory(options.cache, verbose=0).cache(score_peers)
    records = score_auto(path, options.repeats) + peers(path, options.repeats)
    size = "small" if len(read(path)[1]) <= SMALL_ROWS else "large"
    return pd.DataFrame(records).assign(table=name, role=role(name), size=size)


def means(records, measure):
    return records.pivot_table(measure, "table", "method", sort=False)


def lead(records, measure):
    """Over the one peer with the best mean."""
    mean = means(records, measure).mean()
    best = mean.drop("auto").idxmax()
    return f"{mean['auto']:.1f} / {mean[best]:.1f} = {mean['auto'] - mean[best]:+.1f} ({best})"


def calibration(records):
    """By table, from 30 labels on."""
    own = records[(records["method"] == "auto") & (records["labels"] >= 30)].groupby("table")
    rare = own["rare_excess"].sum() / own["rare_rows"].sum()
    return pd.DataFrame({"all rows": own["excess"].mean(), "rarer classes": rare})


def summary(records):
    usual = records[records["labels"].isin(COUNTS)]
    rows = {title: lead(usual, measure) for measure, title in MEASURES.items()}
    for count, part in records.groupby("labels"):
        rows[f"Accuracy with {count} labels"] = lead(part, "accuracy")
    for kind, excess in calibration(records).items():
        true = f"{(excess.abs() <= TRUE_CONFIDENCE).sum()} of {excess.count()}"
        rows[f"Confidence within {TRUE_CONFIDENCE} points, {kind}"] = true
    return rows


def main():
    options = parse_options(__doc__, repeats=10)
    tables = (delayed(score_table)(*each, options) for each in options.paths.items())
    records = pd.concat(Parallel(options.jobs)(tables))
    groups = {", ".join(key): summary(part) for key, part in records.groupby(["role", "size"])}
    show("`auto` / the best peer = lead", pd.DataFrame(groups).fillna(""))
    for group, part in records.groupby("role"):
        for measure, title in MEASURES.items():
            usual = part[part["labels"].isin(COUNTS)]
            show(f"{title}: {group} tables", with_mean(means(usual, measure)))
        show(f"Confidence less accuracy: {group} tables", calibration(part))


if __name__ == "__main__":
    main()
