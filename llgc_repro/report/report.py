"""The one way in: from a run's results to its summaries, tables, figures and pages."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from llgc_repro.experiment.record import RunRecord
from llgc_repro.experiment.results import Results
from llgc_repro.report import pages, summaries
from llgc_repro.report.document import TextTable
from llgc_repro.report.names import MOST_CURVES
from llgc_repro.report.ranking import ranking_table
from llgc_repro.report.run_tables import accuracy_tables


@dataclass(frozen=True, eq=False)
class Report:
    results: Results
    summary: summaries.Summary

    @classmethod
    def of(cls, results: Results) -> Self:
        return cls(results, summaries.summarise(results))

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return self.summary.tables

    def write(self, folder: Path) -> None:
        pages.write_report(self.results, self.summary, folder)

    def headline(self) -> list[TextTable]:
        """The tables to print in a terminal."""
        names, tables = pages.names_of(self.results.record), []
        if len(names.datasets) == 1 and len(names.all_curves) <= MOST_CURVES:
            tables = accuracy_tables(names, self.summary.accuracy)
        return [*tables, ranking_table(names, self.summary.ranking, names.record.samplings[0])]


def report_files(record: RunRecord) -> list[str]:
    """Every name that a report on this run may write."""
    return pages.report_files([dataset.name for dataset in record.datasets])


def comparable(
    folder: Path, stored: Results, fresh: Results
) -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame, list[str], list[str]]]:
    """What `verify` compares: each table's name, then and now, with its keys and its measures."""
    return summaries.comparable(summaries.read_summary(folder, stored), summaries.summarise(fresh))
