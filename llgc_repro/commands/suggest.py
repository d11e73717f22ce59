"""`suggest`: the rows most worth labelling next."""

import numpy as np

from llgc_repro.arrays import Integers
from llgc_repro.datasets.classes import UNLABELLED
from llgc_repro.datasets.load import Dataset
from llgc_repro.errors import InputError
from llgc_repro.methods.suggestion import suggester
from llgc_repro.progress import stage


def suggest(dataset: Dataset, count: int) -> Integers:
    """`count` unlabelled rows, the most useful first."""
    labelled = np.flatnonzero(dataset.classes != UNLABELLED)
    left = len(dataset.classes) - len(labelled)
    if not left:
        raise InputError(
            f"every row already has a label in '{dataset.columns[dataset.label_column or 0]}'. "
            "To choose as if none had, name that column in --drop."
        )
    if count > left:
        raise InputError(f"-n is {count}, and only {left} rows have no label. Ask for fewer.")
    with stage("Choosing rows"):
        return suggester(dataset.features)(count, labelled)
