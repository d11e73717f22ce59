"""`suggest` beside margin sampling, and `--find` beside a peer's likeliest rows, in rounds of five.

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
RARE_SHARE, FEWEST_RARE_ROWS, HUNTED_LABELS = 0.1, 50, 50


def restart(labeller, rows, classes):
    labeller.add(list(labeller.labels), None)
    labeller.add(rows, classes[rows])


def our_loop(labeller, classes, first):
    restart(labeller, first, classes)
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


def our_hunt(labeller, classes, example):
    restart(labeller, [example], classes)
    while len(labeller.labels) <= HUNTED_LABELS:
        rows = labeller.suggest(ROUND, find=classes[example])
        labeller.add(rows, classes[rows])
    return np.sum(classes[list(labeller.labels)] == classes[example]) - 1


def peer_hunt(features, classes, example, random):
    rows, is_wanted = np.array([example]), classes == classes[example]
    while len(rows) <= HUNTED_LABELS:
        rows = with_least(peer_probabilities(features, rows, is_wanted[rows], random)[:, 0], rows)
    return is_wanted[rows].sum() - 1


def measure(path, repeats):
    frame, classes = read(path)
    labeller, features, sizes = Labeller(frame), encoded(frame), np.bincount(classes)
    rare = np.where(sizes >= FEWEST_RARE_ROWS, sizes, len(classes)).argmin()
    ours, theirs, hunts = [], [], []
    for repeat in range(repeats):
        random = np.random.default_rng(repeat)
        first = random.permutation(len(classes))[:ROUND]
        ours += our_loop(labeller, classes, first)
        theirs += margin_loop(features, classes, first, random)
        if FEWEST_RARE_ROWS <= sizes[rare] < RARE_SHARE * len(classes):
            example = random.choice(np.flatnonzero(classes == rare))
            hunt = {
                "--find": our_hunt(labeller, classes, example),
                "logistic": peer_hunt(features, classes, example, random),
                "random": HUNTED_LABELS * sizes[rare] / len(classes),
            }
            hunts.append(hunt)
    ours, theirs = pd.DataFrame(ours).mean(), pd.DataFrame(theirs).mean()
    loop = {
        "suggest": ours["accuracy"],
        "margin sampling": theirs["accuracy"],
        "lead": ours["accuracy"] - theirs["accuracy"],
        "lead, balanced": ours["balanced"] - theirs["balanced"],
        "confidence less accuracy": ours["excess"],
    }
    return loop, pd.DataFrame(hunts).mean()


def main():
    options = parse_options(__doc__, repeats=5)
    tasks = (delayed(measure)(path, options.repeats) for path in options.paths.values())
    loops, hunts = zip(*Parallel(options.jobs)(tasks), strict=True)
    names = list(options.paths)
    for group, part in pd.DataFrame(loops, names).groupby(role):
        show(f"Mean accuracy at {COUNTS} labels: {group} tables", with_mean(part))
    show(f"Rare rows found in {HUNTED_LABELS} labels", pd.DataFrame(hunts, names).dropna(how="all"))


if __name__ == "__main__":
    main()
