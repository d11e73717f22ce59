"""What the accuracy benchmarks share: a folder of labelled tables, and the tables they print."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

# Chosen before any tuning: a third of the tables of docs/auto.md, and some of r_tables.py's.
SET_ASIDE = """
    adult anneal_orig authorship autos cmc colic credit_data eucalyptus heart_h mlc_churn
    mushroom nursery page_blocks primary_tumor
    SwissLabor SmokeBan NMES1988 DoctorVisits Caravan College wa_churn cells Arrests Wells BEPS
    email Benefits Males nwtco Housing
"""


def add_options(parser, repeats):
    parser.add_argument("--repeats", type=int, default=repeats)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the peers' scores")
    parser.add_argument("--jobs", type=int, default=1)


def parse_options(description, repeats):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="of .csv or .csv.gz files with a column `class`")
    parser.add_argument("--only", nargs="+", help="some tables' names, `set-aside` or `tuned`")
    add_options(parser, repeats)
    options = parser.parse_args()
    options.paths = {
        name: path
        for path in sorted(options.folder.glob("*.csv*"))
        for name in [path.name.partition(".")[0]]
        if not options.only or {name, role(name)} & set(options.only)
    }
    if not options.paths:
        parser.error(f"{options.folder} has no such table")
    return options


def role(name):
    return "set-aside" if name in SET_ASIDE.split() else "tuned"


def read(path):
    """The columns, and each row's class as a number."""
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
    return frame.drop(columns="class"), pd.factorize(frame["class"])[0]


def blind_rows(classes, count, repeat):
    """Drawn at random, and again if all are of one class, from which nothing can be learnt."""
    random = np.random.default_rng([count, repeat])
    while len(set(classes[rows := random.permutation(len(classes))[:count]])) < 2:
        pass
    return rows


def scores(predicted, classes, labelled):
    """Accuracy and balanced accuracy on the other rows, in per cent."""
    truth = np.delete(classes, labelled)
    right = np.delete(predicted, labelled) == truth
    recalls = [right[truth == each].mean() for each in np.unique(truth)]
    return {"accuracy": 100 * right.mean(), "balanced": 100 * np.mean(recalls)}


def show(title, table):
    heads = " | ".join(map(str, table.columns))
    print(f"\n{title}\n\n| | {heads} |\n|---|{'--:|' * table.shape[1]}")
    for name, row in table.iterrows():
        name = ", ".join(map(str, name)) if isinstance(name, tuple) else name
        cells = (cell if isinstance(cell, str) else f"{cell:.1f}" for cell in row)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def with_mean(table):
    return pd.concat([table, table.mean().to_frame("Mean").T])
