"""`suggest` beside margin sampling, in rounds of five.

python benchmarks/accuracy_loop.py FOLDER [--only set-aside]
"""

import numpy as np
import pandas as pd
from accuracy_peers import encoded
from joblib import Parallel, delayed
from real_tables import parse_options, read, role, scores, show, with_mean
from sklearn.linear_model import LogisticRegression

from llgc_repro import Labeller

ROUND = 5
COUNTS = (15, 30, 50, 100)


def our_loop(labeller, classes, first):
    labeller.add(list(labeller.labels), None)
    labeller.add(first, classes[first])
    while (count := len(labeller.labels)) < max(COUNTS):
        rows = labeller.suggest(ROUND)
        labeller.add(rows, classes[rows])
        if count + ROUND not in COUNTS:
            continue
        labelled = list(labeller.labels)
        if len(labeller.classes) == 1:
            yield scores(np.full(len(classes), classes[first[0]]), classes, labelled)
            continue
        result = labeller.predict()
        found = scores(result["predicted"].to_numpy(), classes, labelled)
        confidence = 100 * result["confidence"].drop(labelled).mean()
        yield found | ({"excess": confidence - found["accuracy"]} if len(labelled) >= 30 else {})


def peer_probabilities(features, rows, given, random):
    """With one class so far it has no opinion, and so asks about random rows."""
    if len(set(given)) == 1:
        return np.c_[1 + random.random(len(features)), np.zeros(len(features))]
    return LogisticRegression(max_iter=1000).fit(features[rows], given).predict_proba(features)


def with_least(values, rows):
    values[rows] = np.inf
    return np.append(rows, np.argsort(values, kind="stable")[:ROUND])


def margin_loop(features, classes, rows, random):
    while len(rows) <= max(COUNTS):
        probabilities = peer_probabilities(features, rows, classes[rows], random)
        if len(rows) in COUNTS:
            yield scores(np.unique(classes[rows])[probabilities.argmax(axis=1)], classes, rows)
        second, first = np.sort(probabilities, axis=1)[:, -2:].T
        rows = with_least(first - second, rows)


def measure(path, repeats):
    frame, classes = read(path)
    labeller, features = Labeller(frame), encoded(frame)
    ours, theirs = [], []
    for repeat in range(repeats):
        random = np.random.default_rng(repeat)
        first = random.permutation(len(classes))[:ROUND]
        ours += our_loop(labeller, classes, first)
        theirs += margin_loop(features, classes, first, random)
    ours, theirs = pd.DataFrame(ours).mean(), pd.DataFrame(theirs).mean()
    return {
        "suggest": ours["accuracy"],
        "margin sampling": theirs["accuracy"],
        "lead": ours["accuracy"] - theirs["accuracy"],
        "lead, balanced": ours["balanced"] - theirs["balanced"],
        "confidence less accuracy": ours["excess"],
    }


def main():
    options = parse_options(__doc__, repeats=5)
    tasks = (delayed(measure)(path, options.repeats) for path in options.paths.values())
    loops, names = Parallel(options.jobs)(tasks), list(options.paths)
    for group, part in pd.DataFrame(loops, names).groupby(role):
        show(f"Mean accuracy at {COUNTS} labels: {group} tables", with_mean(part))


if __name__ == "__main__":
    main()
