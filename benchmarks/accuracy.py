"""`auto` beside supervised peers on real mixed tables, with labels drawn blindly.

python benchmarks/accuracy.py FOLDER [--only set-aside] > accuracy.md
"""

import numpy as np
import pandas as pd
from accuracy_peers import encoded, supervised
from joblib import Memory, Parallel, delayed
from real_tables import blind_rows, parse_options, read, role, scores, show, with_mean

from llgc_repro import Labeller
from llgc_repro.methods.base import balancing_weights

COUNTS = (10, 30, 100, 300)
SMALL_ROWS = 2000
TRUE_CONFIDENCE = 8  # points from the accuracy
MEASURES = {
    "accuracy": "Accuracy",
    "balanced": "Balanced accuracy",
    "weighted": "The same, with balanced weights",
}


def trials(classes, repeats):
    for count in COUNTS:
        if count <= len(classes) * 2 / 3:
            for repeat in range(repeats):
                yield {"labels": count, "repeat": repeat}, blind_rows(classes, count, repeat)


def score_peers(frame, classes, repeats):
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


def score_auto(frame, classes, repeats):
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


def score_table(group, name, table, options):
    peers = Memory(options.cache, verbose=0).cache(score_peers)
    records = score_auto(*table, options.repeats) + peers(*table, options.repeats)
    return pd.DataFrame(records).assign(table=name, group=group)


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
    rows = {title: lead(records, measure) for measure, title in MEASURES.items()}
    for kind, excess in calibration(records).items():
        true = f"{(excess.abs() <= TRUE_CONFIDENCE).sum()} of {excess.count()}"
        rows[f"Confidence within {TRUE_CONFIDENCE} points, {kind}"] = true
    return rows


def report(tables, options):
    """`tables` holds the columns and the classes of each, by its group and name."""
    work = (delayed(score_table)(*key, table, options) for key, table in tables.items())
    groups = dict(list(pd.concat(Parallel(options.jobs)(work)).groupby("group")))
    summaries = {group: summary(records) for group, records in groups.items()}
    show("`auto` / the best peer = lead", pd.DataFrame(summaries).fillna(""))
    for group, records in groups.items():
        by_count = records.pivot_table("accuracy", "method", "labels", sort=False)
        show(f"Accuracy by the number of labels: {group}", by_count)
        for measure, title in MEASURES.items():
            show(f"{title}: {group}", with_mean(means(records, measure)))
        show(f"Confidence less accuracy: {group}", calibration(records))


def main():
    options, tables = parse_options(__doc__, repeats=5), {}
    for name, path in options.paths.items():
        frame, classes = read(path)
        size = "small" if len(frame) <= SMALL_ROWS else "long"
        tables[f"{role(name)}, {size}", name] = frame, classes
    report(tables, options)


if __name__ == "__main__":
    main()
