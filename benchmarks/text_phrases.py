"""Short text that repeats: the default, against its use as just a category or as just text.

    python benchmarks/text_phrases.py FOLDER [--repeats 10]

FOLDER holds a NAME.csv.gz for each table, with its labels in `class`; docs/text.md gives their
sources. Labelled rows are drawn at random, and accuracy is taken on all the others.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from text_accuracy import accuracy, auto_on, print_table

from llgc_repro.columns.encoder import fit_encoder
from llgc_repro.columns.text import CATEGORIES_AND_WORDS
from llgc_repro.tables.source import ColumnOptions
from llgc_repro.tables.table import as_table

LABEL_COUNTS = (20, 40, 100)


def measure(path, repeats):
    frame = pd.read_csv(path, dtype=str, keep_default_na=False)
    classes, table = pd.factorize(frame.pop("class"))[0], as_table(frame)
    roles = fit_encoder(table)[0].roles
    phrases = [name for name, role in roles.items() if role == CATEGORIES_AND_WORDS]
    choices = {"Default": {}, "`--categorical`": {"categorical": phrases}}
    choices["`--text`"] = {"text": phrases}
    results = {}
    for name, options in choices.items() if phrases else ():
        predict = auto_on(fit_encoder(table, ColumnOptions(**options))[1])
        results[name] = [
            np.mean([accuracy(predict, classes, count, each) for each in range(repeats)])
            for count in LABEL_COUNTS
        ]
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repeats", type=int, default=10)
    options = parser.parse_args()
    paths = sorted(options.folder.glob("*.csv.gz"))
    results = {path.name.split(".")[0]: measure(path, options.repeats) for path in paths}
    if not any(results.values()):
        parser.error(f"{options.folder} has no .csv.gz file with short text that repeats")
    print(f"Accuracy (%) at {' / '.join(map(str, LABEL_COUNTS))} labels")
    print_table("Phrases", {name: result for name, result in results.items() if result})


if __name__ == "__main__":
    main()
