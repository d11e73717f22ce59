"""Where `label` may write, settled before it starts work."""

from contextlib import suppress
from pathlib import Path

from llgc_repro.datasets.classes import UNLABELLED, read_classes
from llgc_repro.datasets.formats import read_table
from llgc_repro.datasets.identifiers import ADDED_BY_LABEL, earlier_results
from llgc_repro.datasets.load import Dataset
from llgc_repro.datasets.source import Source
from llgc_repro.datasets.write import check_writable
from llgc_repro.errors import InputError
from llgc_repro.files import CREATOR

PICTURE_SUFFIXES = (".png", ".pdf", ".svg")


def check_outputs(
    source: Source, dataset: Dataset, out: Path, plot: Path | None, *, force: bool
) -> None:
    check_writable(dataset, out)
    if plot and (plot.suffix.lower() not in PICTURE_SUFFIXES or not plot.parent.is_dir()):
        raise InputError(f"{plot}: give --plot a .png, .pdf or .svg file in a folder that exists.")
    if force:
        return
    remedy = "Choose another name, or add --force to replace it."
    if out.exists() and (reason := _reason_to_keep(out, source, dataset)):
        raise InputError(f"{out} {reason}. {remedy}")
    if plot and plot.exists() and CREATOR.encode() not in plot.read_bytes():
        raise InputError(f"{plot} exists, and llgc-repro did not draw it. {remedy}")


def _reason_to_keep(out: Path, source: Source, dataset: Dataset) -> str | None:
    """There is none if `label` wrote it, and no label has been typed into it since."""
    if out.samefile(str(source.path)):
        return "is the input"
    with suppress(InputError):
        table = read_table(out, Source(path=str(out)))
        if any(len(added) == len(ADDED_BY_LABEL) for added in earlier_results(table.header)):
            if dataset.label_column is None or len(table) != len(dataset.classes):
                return None
            column = table.find(dataset.columns[dataset.label_column])
            theirs = read_classes(table, column, source.unlabelled, exact=True)[0] != UNLABELLED
            lost = UNLABELLED in dataset.classes[theirs]
            return "has labels that the input lacks" if lost else None
    return "exists, and is not an earlier result for this table"
