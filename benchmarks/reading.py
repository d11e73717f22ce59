"""Reading and writing tables, beside pandas. Name some jobs to run only those."""

import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from harness import measure, print_header, print_row

from llgc_repro.experiment.datasets import load_dataset
from llgc_repro.tables.reading import read_table
from llgc_repro.tables.source import Source
from llgc_repro.tables.writing import write_table


def table(rows, numbers, categories, classes=5):
    random = np.random.default_rng(0)
    columns = {f"x{at}": random.normal(50, 10, rows).round(3) for at in range(numbers)}
    for at in range(categories):
        columns[f"c{at}"] = random.choice([f"level {level}" for level in range(14)], rows)
    return pd.DataFrame(columns | {"class": [f"k{row % classes}" for row in range(rows)]})


# The file's name, its table, and how pandas writes and reads it.
JOBS = {
    "numbers": ("a.csv", partial(table, 100_000, 20, 0), {}),
    "commas": ("a.csv", partial(table, 100_000, 20, 0), {"sep": ";", "decimal": ","}),
    "mixed": ("a.csv", partial(table, 48_000, 6, 8), {}),
    "classes": ("a.csv", partial(table, 20_000, 20, 0, classes=1_000), {}),
    "workbook": ("a.xlsx", partial(table, 20_000, 6, 8), {}),
}


def compare(job, folder):
    name, make, form = JOBS[job]
    path, out, frame = folder / name, folder / "out.csv", make()
    is_csv = path.suffix == ".csv"
    (frame.to_csv if is_csv else frame.to_excel)(path, index=False, **form)

    reader = partial(pd.read_csv, **form) if is_csv else partial(pd.read_excel, engine="calamine")

    def encoded():
        dataset = load_dataset(Source(path=path))
        return dataset, dataset.features

    def theirs():
        read = reader(path)
        return read, pd.get_dummies(read.drop(columns="class"), dtype=float).to_numpy()

    ours, peer = measure(lambda: read_table(Source(path=path))), measure(lambda: reader(path))
    print_row(f"Read: {job}", "pandas", ours, peer, "1×", "ours keeps cells as text")
    ours, peer = measure(encoded), measure(theirs)
    (dataset, features), (read, matrix) = ours[2], peer[2]
    same = "same features" if np.allclose(features, matrix) else "DIFFERENT"
    print_row(f"Read and encode: {job}", "pandas", ours, peer, "1×", same)
    added = {"predicted": frame["class"].to_numpy(object)}
    ours = measure(lambda: write_table(dataset.table, out, added), repeats=1)
    peer = measure(lambda: read.assign(**added).to_csv(out, index=False), repeats=1)
    print_row(f"Write a CSV: {job}", "pandas", ours, peer, "1×", "")


if __name__ == "__main__":
    print_header()
    with TemporaryDirectory() as folder:
        for job in sys.argv[1:] or JOBS:
            compare(job, Path(folder))
