"""`suggest`: the rows most worth labelling next."""

import numpy as np

from llgc_repro.arrays import Integers
from llgc_repro.errors import InputError
from llgc_repro.methods.suggestion import suggester
from llgc_repro.progress import stage
from llgc_repro.tables.classes import UNLABELLED
from llgc_repro.tables.load import Dataset
from llgc_repro.tables.source import Source
from llgc_repro.tables.table import JOINT, Table

_MOSTLY_BLANK = 0.75


def suggest(source: Source, dataset: Dataset, count: int) -> Integers:
    """`count` unlabelled rows, the most useful first."""
    if dataset.label_column is None:
        _refuse_unnamed_labels(source, dataset.table)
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
        return suggester(dataset.encoded)(count, labelled)


def _refuse_unnamed_labels(source: Source, table: Table) -> None:
    """A column with only a few values is probably labels, which must not count as a feature."""
    settled = {table.find(name) for name in (*source.drop, *source.keep)}
    for column, text in enumerate(table.block(len(table) // 2 // table.block_rows)):
        blank = np.mean([not cell.strip(" ?") for cell in text.split(JOINT)])
        if (
            column not in settled
            and blank >= _MOSTLY_BLANK
            and table.text(column).strip(JOINT + " ?")
        ):
            raise InputError(
                f"column '{table.name(column)}' is mostly blank. If it holds the labels, name it "
                "with --label; if not, with --keep or --drop."
            )
