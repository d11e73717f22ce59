"""`--find` beside a linear model, and what the summary says of a hunt beside the truth.

python benchmarks/hunts.py FOLDER [--only NAME ...]

The rarest class that has 20 rows is sought, from one row of it and one of another class. A table
that is long, or in which that class is common, is first cut to 1,500 rows and 45 of the class.
"""

import time

import numpy as np
import pandas as pd
from accuracy_peers import encoded
from joblib import Parallel, delayed
from real_tables import parse_options, read, show, with_mean
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from llgc_repro import Labeller

COUNTS, LATER_COUNTS = (50, 100, 200), (300, 400)  # the later ones only test the advice to stop
ROUND, LATER_ROUND, ASKED_FOR = 10, 50, 20
FEWEST_SOUGHT, LONG, COMMON = 20, 2000, 0.15
CUT_ROWS, CUT_SOUGHT = 1500, 45
WORDS_IN_A_TEXT = 5


def haystack(path):
    frame, classes = read(path)
    sizes = np.bincount(classes)
    is_sought = classes == np.where(sizes >= FEWEST_SOUGHT, sizes, len(classes)).argmin()
    if len(frame) <= LONG and is_sought.mean() <= COMMON:
        return frame, is_sought
    order = np.random.default_rng(0).permutation(len(frame))
    sought = order[is_sought[order]][:CUT_SOUGHT]
    rows = np.sort(np.append(sought, order[~is_sought[order]][: CUT_ROWS - len(sought)]))
    return frame.iloc[rows].reset_index(drop=True), is_sought[rows]


def peers(frame):
    """Models and their features. For text, the better of two set-ups counts, in hindsight."""
    texts = frame.select_dtypes(exclude="number").fillna("").astype(str)
    if not any(texts[name].str.split().str.len().mean() > WORDS_IN_A_TEXT for name in texts):
        return [(LogisticRegression(solver="liblinear"), encoded(frame))]
    joined = texts.agg(" ".join, axis=1)
    set_ups = TfidfVectorizer(), TfidfVectorizer(stop_words="english", sublinear_tf=True)
    return [(LinearSVC(class_weight="balanced"), each.fit_transform(joined)) for each in set_ups]


def peer_finds(model, features, is_sought, rows):
    start = len(rows)
    while len(rows) < start + max(COUNTS):
        scores = model.fit(features[rows], is_sought[rows]).decision_function(features)
        scores[rows] = -np.inf
        rows = np.append(rows, np.argsort(-scores, kind="stable")[:ROUND])
    return np.cumsum(is_sought[rows[start:]])[np.array(COUNTS) - 1]


def our_hunt(labeller, is_sought, first):
    labeller.add(list(labeller.labels), None)
    labeller.add(first, is_sought[first])
    while (answers := len(labeller.labels) - len(first)) < max(LATER_COUNTS):
        start = time.process_time()
        rows = labeller.suggest(ROUND if answers < max(COUNTS) else LATER_ROUND, find=True)
        seconds = time.process_time() - start
        labeller.add(rows, is_sought[rows])
        if answers + len(rows) in COUNTS + LATER_COUNTS:
            record = {"answers": answers + len(rows), "seconds": seconds}
            yield record | state(labeller, is_sought)


def may_stop(labeller, is_sought, check):
    """Whether the summary says so, at once or after the rows that its warning asks for."""
    if check.representative or "Keep going" in str(check):
        return check.found_enough
    rows = labeller.suggest(ASKED_FOR)
    labeller.add(rows, is_sought[rows])
    found_enough = labeller.check().found_enough
    labeller.add(rows, None)
    return found_enough


def state(labeller, is_sought):
    check, found = labeller.check(), is_sought[list(labeller.labels)].sum()
    left, (low, high) = is_sought.sum() - found, check.remaining[True]
    return {
        "finds": found - 1,
        "left": left,
        "low": low,
        "high": high,
        "recall": found / is_sought.sum(),
        "stop": may_stop(labeller, is_sought, check),
        "warned": not check.representative,
        "flagged": sum(each.given for each in check.suspects) / found,
    }


def measure(name, path, repeats):
    frame, is_sought = haystack(path)
    labeller, starts = Labeller(frame), []
    for random in map(np.random.default_rng, range(repeats)):
        starts.append([random.choice(np.flatnonzero(each)) for each in (is_sought, ~is_sought)])
    means = [
        np.mean([peer_finds(*peer, is_sought, np.array(first)) for first in starts], axis=0)
        for peer in peers(frame)
    ]
    records = pd.DataFrame(
        [each for first in starts for each in our_hunt(labeller, is_sought, first)]
    )
    best = dict(zip(COUNTS, max(means, key=sum), strict=True))
    return records.assign(table=name, peer=records["answers"].map(best))


def summarise(records):
    left, stop = records["left"], records["stop"]
    shares = {
        "Truth inside the range": left.between(records["low"], records["high"]),
        "Its top within 4 × (truth + 5)": records["high"] <= 4 * (left + 5),
        "Warned that many rows are unlike the labelled ones": records["warned"],
        "Told that it is reasonable to stop": stop,
        "Share found when so told": records["recall"].where(stop),
        "Under 70% found when so told": (records["recall"] < 0.7).where(stop),
        "Finds flagged as wrong": records["flagged"],
    }
    percents = 100 * pd.DataFrame(shares).astype(float)
    return percents.groupby(records["answers"]).mean().T.assign(all=percents.mean())


def main():
    options = parse_options(__doc__, repeats=5)
    tasks = (delayed(measure)(*each, options.repeats) for each in options.paths.items())
    records = pd.concat(Parallel(options.jobs)(tasks), ignore_index=True)
    early = records[records["answers"].isin(COUNTS)].groupby(["table", "answers"])
    means = early.mean(numeric_only=True)
    leads = (100 * (means["finds"] / means["peer"] - 1)).unstack()
    show("Means, by table and answers", means[["finds", "peer", "left", "low", "high", "seconds"]])
    show("Finds beyond the peer's, in per cent", with_mean(leads.assign(mean=leads.mean(axis=1))))
    show("The summary, in per cent of the hunts, by answers", summarise(records))


if __name__ == "__main__":
    main()
