"""The old names of `output`, until `label` has switched."""

from pathlib import Path
from typing import Any

from llgc_repro.tables import output
from llgc_repro.tables.load import Dataset


def check_writable(dataset: Dataset, path: Path) -> None:
    output.check_output(dataset.table, path)


def write_table(dataset: Dataset, added: Any, path: Path) -> list[str]:
    return output.write_table(dataset.table, path, added, label=dataset.label_column)
