"""Is the summary of `label` true? Its estimates against the truth, on a folder of real tables.

    python benchmarks/summaries.py FOLDER [--names adult cmc ...] [--method knn] [--save FILE]

Each table is a .csv or .csv.gz with every row's label in `class`.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from llgc_repro import Labeller

COUNTS = (30, 100, 200)  # each is also doubled, to see whether more labels would have helped
ROUND = 5
PLANTED_SHARE = 0.05
CLEAR_LEAD = 0.05


def read(path, most_rows):
    frame = pd.read_csv(path, dtype=str, keep_default_na=False)
    frame = frame.sample(min(len(frame), most_rows), random_state=0)
    return frame.drop(columns="class"), frame["class"].to_numpy(dtype=object)


def give(labeller, rows, classes):
    labeller.add(list(labeller.labels), None)
    labeller.add(rows, classes)


def suggested_order(labeller, truth, count):
    """In rounds of five, and past 100 labels of twenty."""
    give(labeller, [], [])
    while (given := len(labeller.labels)) < count:
        rows = labeller.suggest(ROUND if given < 100 else 4 * ROUND)
        labeller.add(rows, truth[rows])
    return np.array(list(labeller.labels))


def trial(labeller, truth, order, count, random):
    rows, later = order[:count], order[: 2 * count]
    give(labeller, rows, truth[rows])
    check, predicted = labeller.check(), labeller.predict()["predicted"].to_numpy()
    right, is_open = predicted == truth, ~np.isin(np.arange(len(truth)), rows)
    errors = [
        abs(each.precision - right[is_open & (predicted == each.name)].mean())
        for each in check.classes
        if each.predicted >= 20
    ]
    record = {
        "accuracy": right[is_open].mean(),
        "expected": check.accuracy,
        "low": check.interval[0],
        "high": check.interval[1],
        "guessing": pd.Series(truth[is_open]).value_counts(normalize=True).max(),
        "expected_guessing": check.guessing,
        "beats_guessing": check.beats_guessing,
        "precision_error": np.nanmean(errors),
        "more_labels_help": check.more_labels_help,
        "flagged": len(check.suspects) / count,
    }
    give(labeller, later, truth[later])
    record["next_gain"] = (
        np.mean((labeller.predict()["predicted"] == truth)[~np.isin(np.arange(len(truth)), later)])
        - record["accuracy"]
    )
    return record | with_errors(labeller, truth, rows, random)


def with_errors(labeller, truth, rows, random):
    given = truth[rows].copy()
    planted = random.choice(len(rows), round(PLANTED_SHARE * len(rows)), replace=False)
    for place in planted:
        given[place] = random.choice(sorted(set(truth[rows]) - {given[place]}))
    give(labeller, rows, given)
    if len(labeller.classes) < 2:
        return {}
    is_flagged = np.isin(rows, [each.row for each in labeller.check().suspects])
    return {
        "found": is_flagged[planted].mean(),
        "flagged_beside": np.delete(is_flagged, planted).mean(),
    }


def trials(path, options):
    table, truth = read(path, options.rows)
    labeller, random = Labeller(table, method=options.method), np.random.default_rng(0)
    counts = [count for count in COUNTS if 3 * count <= len(truth)]
    orders = [("random", random.permutation(len(truth))) for _ in range(options.repeats)]
    orders.append(("suggested", suggested_order(labeller, truth, 2 * max(counts))))
    for sampling, order in orders:
        for count in counts:
            if len(set(truth[order[:count]])) > 1:
                place = {"table": path.name.split(".")[0], "sampling": sampling, "labels": count}
                yield place | trial(labeller, truth, order, count, random)


def summarise(records):
    lead, said_helps = records["accuracy"] - records["guessing"], records["more_labels_help"]
    shares = {
        "Error of the expected accuracy": (records["expected"] - records["accuracy"]).abs(),
        "Its bias": records["expected"] - records["accuracy"],
        "Truth inside the likely range": records["accuracy"].between(
            records["low"], records["high"]
        ),
        "Error of the accuracy of guessing": (
            records["expected_guessing"] - records["guessing"]
        ).abs(),
        "Error of a class's precision": records["precision_error"],
        "Says no better than guessing, when it is not": (~records["beats_guessing"]).where(
            lead <= 0
        ),
        "Says so, when it is 5 points better": (~records["beats_guessing"]).where(
            lead >= CLEAR_LEAD
        ),
        "Gain from doubling, after 'still helping'": records["next_gain"].where(said_helps),
        "Gain from doubling, after 'helping little'": records["next_gain"].where(~said_helps),
        "Correct labels flagged": records["flagged"],
        "The same, beside 5% planted errors": records["flagged_beside"],
        "Planted errors found": records["found"],
    }
    percents = 100 * pd.DataFrame(shares).astype(float)
    table = percents.groupby([records["sampling"], records["labels"]]).mean().T
    table["all", ""] = percents.mean()
    table["trials", ""] = percents.count()
    return table.round(1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--names", nargs="*", help="only these tables")
    parser.add_argument("--method", default="auto")
    parser.add_argument("--rows", type=int, default=3000, help="longer tables are sampled")
    parser.add_argument("--repeats", type=int, default=5, help="of the random labels")
    parser.add_argument("--save", type=Path, help="a CSV for every trial")
    options = parser.parse_args()
    paths = sorted(options.folder.glob("*.csv*"))
    paths = [
        path for path in paths if not options.names or path.name.split(".")[0] in options.names
    ]
    records = pd.DataFrame([record for path in paths for record in trials(path, options)])
    if options.save:
        records.to_csv(options.save, index=False)
    print(f"In per cent or points, over {len(paths)} tables:\n{summarise(records).to_string()}")


if __name__ == "__main__":
    main()
