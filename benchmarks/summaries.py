"""Is the summary of `label` true? Its statements against the truth, however the labels were chosen.

python benchmarks/summaries.py FOLDER [--only set-aside]
"""

import numpy as np
import pandas as pd
from accuracy_peers import encoded
from joblib import Parallel, delayed
from real_tables import parse_options, read, show
from sklearn.cluster import KMeans

from llgc_repro import Labeller

COUNTS = (30, 60, 150)  # each is used where the table has three times as many rows
MOST_ROWS = 2000
ROUND, CLUSTERS = 10, 5
PLANTED_SHARE, RARE_SHARE, CLEAR_LEAD = 0.05, 0.1, 0.05


def give(labeller, rows, classes):
    labeller.add(list(labeller.labels), None)
    labeller.add(rows, classes)


def suggested_order(labeller, classes, count):
    give(labeller, [], [])
    while len(labeller.labels) < count:
        rows = labeller.suggest(ROUND)
        labeller.add(rows, classes[rows])
    return np.array(list(labeller.labels))


def orders(frame, repeats):
    """Ways in which people choose labels without `suggest`, and the rows in that order."""
    points, numbers = encoded(frame), frame.select_dtypes("number")
    numbers = numbers.loc[:, numbers.nunique() > 1].to_numpy(dtype=float)
    clusters = KMeans(CLUSTERS, n_init=1, random_state=0).fit_predict(points)
    yield "first rows", np.arange(len(frame))
    for random in map(np.random.default_rng, range(repeats)):
        shuffled = random.permutation(len(frame))
        yield "random", shuffled
        yield "one cluster", shuffled[clusters[shuffled] == clusters[shuffled[0]]]
        if numbers.size:
            values = random.choice([-1, 1]) * random.choice(numbers, axis=1)
            yield "one end", shuffled[np.argsort(values[shuffled], kind="stable")]


def trial(labeller, classes, rows):
    give(labeller, rows, classes[rows])
    check, rest = labeller.check(), np.delete(classes, rows)
    result = labeller.predict().drop(rows)
    accuracy, (low, high) = np.mean(result["predicted"] == rest), check.interval
    counts = [(*check.remaining[each], np.sum(rest == each)) for each in check.remaining]
    lead = accuracy - np.bincount(rest).max() / len(rest)
    is_flagged = np.isin(rows, [each.row for each in check.suspects])
    is_rare = (np.bincount(classes) < RARE_SHARE * len(classes))[classes[rows]]
    found = {
        "Warned that many rows are unlike the labelled ones": not check.representative,
        "Misled: no warning, and the truth outside the range": (
            check.representative and not low <= accuracy <= high
        ),
        "Correct labels flagged": is_flagged.mean(),
        "The same, of a rare class": is_flagged[is_rare].mean() if is_rare.any() else np.nan,
        "Rows marked as unreached": result["unreached"].mean(),
    }
    if not check.representative:
        return found
    return found | {
        "Error of the expected accuracy": abs(check.accuracy - accuracy),
        "Width of its range": high - low,
        "A class's count inside its range": np.mean([a <= count <= b for a, b, count in counts]),
        "No better than guessing, when true": np.nan if lead > 0 else not check.beats_guessing,
        "The same, when 5 points better": np.nan if lead < CLEAR_LEAD else not check.beats_guessing,
    }


def gain_after_advice(labeller, classes, rows, more):
    give(labeller, rows, classes[rows])
    advice = "still helping" if labeller.check().more_labels_help else "helping little"
    before = labeller.predict()["predicted"] == classes
    labeller.add(more, classes[more])
    gains = (labeller.predict()["predicted"] == classes).astype(int) - before
    return {f"Gain from twice the labels, after '{advice}'": gains.drop([*rows, *more]).mean()}


def errors_found(labeller, classes, rows):
    given, random = classes[rows].copy(), np.random.default_rng(rows[0])
    planted = random.choice(len(rows), round(PLANTED_SHARE * len(rows)), replace=False)
    for place in planted:
        given[place] = random.choice(np.setdiff1d(classes[rows], given[place]))
    give(labeller, rows, given)
    if len(labeller.classes) < 2:
        return {}
    flagged = [each.row for each in labeller.check().suspects]
    return {"Errors found, with 5% of the labels wrong": np.isin(rows[planted], flagged).mean()}


def measure(path, repeats):
    frame, classes = read(path)
    kept = np.sort(np.random.default_rng(0).permutation(len(frame))[:MOST_ROWS])
    frame, classes = frame.iloc[kept].reset_index(drop=True), classes[kept]
    labeller, records = Labeller(frame), []
    counts = [count for count in COUNTS if 3 * count <= len(frame)]
    suggested = suggested_order(labeller, classes, max(counts))
    for way, order in [("suggested", suggested), *orders(frame, repeats)]:
        for count in counts:
            rows = order[:count]
            if len(rows) < count or len(set(classes[rows])) < 2:
                continue
            record = trial(labeller, classes, rows)
            if way == "random":
                record |= gain_after_advice(labeller, classes, rows, order[count : 2 * count])
                record |= errors_found(labeller, classes, rows)
            records.append(record | {"way": way, "labels": count})
    return records


def main():
    options = parse_options(__doc__, repeats=3)
    tasks = (delayed(measure)(path, options.repeats) for path in options.paths.values())
    records = pd.DataFrame([each for some in Parallel(options.jobs)(tasks) for each in some])
    percents = 100 * records.set_index(["way", "labels"]).astype(float)
    by_way = percents.groupby("way")
    show("In per cent or points", by_way.mean().assign(Trials=by_way.size()).T)
    show("Random labels, by their number", percents.loc["random"].groupby("labels").mean().T)


if __name__ == "__main__":
    main()
