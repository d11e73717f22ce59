"""`label` as a whole process, beside the script that an analyst would write."""

import sys
from pathlib import Path

import made_up
import numpy as np
import pandas as pd
from harness import COMMAND, measure, measure_process, print_row, scratch, shrunk, times_as_long

LABELS = 100
SCRIPTS = {
    "forest": "A pandas and random-forest script",
    "tf-idf": "A TF-IDF and logistic script",
}


def save(table, classes, labels=LABELS, suffix=".csv"):
    path = scratch() / f"table{suffix}"
    table = table.assign(**{"class": pd.Series(classes[:labels], dtype="Int64")})
    (table.to_excel if suffix == ".xlsx" else table.to_csv)(path, index=False)
    return path


def accuracy(classes, labels=LABELS):
    predicted = pd.read_csv(scratch() / "out.csv", usecols=["predicted"])["predicted"]
    return np.mean((predicted == classes)[labels:])


def label(path, repeats):
    options = "--label", "class", "--out", scratch() / "out.csv", "--force"
    return measure_process(*COMMAND, "label", path, *options, repeats=repeats)


def compare(title, table, classes, script, target, labels=LABELS, suffix=".csv", repeats=3):
    path = save(table, classes, labels, suffix)
    ours, our_accuracy = label(path, repeats), accuracy(classes, labels)
    command = sys.executable, Path(__file__).with_name("label_scripts.py"), script
    theirs = measure_process(*command, path, scratch() / "out.csv", repeats=repeats)
    quality = f"accuracy {our_accuracy:.1%} / {accuracy(classes, labels):.1%}"
    print_row(f"`label`, {title}", SCRIPTS[script], ours, theirs, target, quality)


def small_numeric():
    compare("500 × 12", *made_up.numeric(500, 12), "forest", "1×", labels=30)


def mixed():
    compare("2,000 mixed rows", *made_up.mixed(2_000), "forest", "1×")


def long_mixed():
    rows = shrunk(48_000)
    compare(f"{rows:,} rows that encode to 118 columns", *made_up.mixed(rows), "forest", "1×")


def workbook():
    rows = shrunk(20_000)
    title = f"a workbook of {rows:,} rows to a CSV"
    compare(title, *made_up.mixed(rows), "forest", "2×", suffix=".xlsx", repeats=2)


def text():
    rows = shrunk(5_000)
    compare(f"{rows:,} texts", *made_up.texts(rows), "tf-idf", "")


def wide():
    rows = shrunk(3_000)
    compare(f"{rows:,} × 1,001", *made_up.numeric(rows, 1_001), "forest", "1×", repeats=2)


def folder_of_tables(folder):
    paths = sorted(Path(folder).glob("*.csv*"))
    if not paths:
        sys.exit(f"{folder} holds no .csv or .csv.gz file")
    for path in paths:
        table = pd.read_csv(path, keep_default_na=False, na_values=[""])
        table = table.sample(frac=1, random_state=0, ignore_index=True)
        classes = pd.factorize(table.pop("class"))[0]
        title = f"{path.name.partition('.')[0]}, {len(table):,} × {table.shape[1]}"
        script = "tf-idf" if "text" in table else "forest"
        compare(
            title,
            table,
            classes,
            script,
            "1×" * (script == "forest"),
            min(LABELS, len(table) // 2),
            repeats=2,
        )


def many_classes():
    from llgc_repro import GraphClassifier

    rows = shrunk(20_000)
    count, labels = rows // 20, rows // 10
    table, classes = made_up.clusters(rows, 17, count)
    whole = label(save(table, classes, labels), repeats=2)
    given = made_up.first_labelled(classes, labels)
    fit = measure(lambda: GraphClassifier().fit_predict(table, given), repeats=2)
    accuracies = accuracy(classes, labels), np.mean((fit[2] == classes)[labels:])
    quality = "accuracy {:.1%} / {:.1%}; ".format(*accuracies) + times_as_long(whole, fit)
    job = f"`label`, {count:,} classes in {rows:,} rows"
    print_row(job, "Its own `fit`", whole, fit, "0.5×", quality)


def million():
    rows, runs, accuracies = shrunk(1_000_000), [], []
    for size, repeats in [(rows, 1), (rows // 10, 2)]:
        table, classes = made_up.numeric(size, 32, drawn=rows)
        runs.append(label(save(table, classes, 30), repeats))
        accuracies.append(accuracy(classes, 30))
    quality = "accuracy {:.1%} / {:.1%}; ".format(*accuracies) + times_as_long(*runs)
    job, peer = f"`label`, {rows:,} × 32", f"Itself on {rows // 10:,} rows"
    print_row(job, peer, *runs, "0.067×, 4 GB", quality)
