"""The one way in: from a run's results to its summaries, tables, figures and pages."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import pandas as pd

from llgc_repro.experiment.record import RunRecord
from llgc_repro.experiment.results import Results, write_csv
from llgc_repro.paper.readings import ROLES, paper_role
from llgc_repro.paper.verdict import Verdicts
from llgc_repro.report import run_tables
from llgc_repro.report.comparisons import by_labels, overall, sampling_tables
from llgc_repro.report.curves import Curves
from llgc_repro.report.document import Picture, Section, TextTable, write_document, write_latex
from llgc_repro.report.graph_pictures import draw_graphs, draw_moons
from llgc_repro.report.names import MOST_CURVES, Names, safe_stems
from llgc_repro.report.sensitivity import gains_section, sensitivity_section
from llgc_repro.report.summaries import FILES, PAIRED, SCHEMAS, Summary, read_summary, summarise
from llgc_repro.report.sweeps import Sweep, default_setting
from llgc_repro.report.claims_page import VerdictPage

# Each is a Markdown file, a LaTeX file and a section of the page.
_TABLE_TITLES = {
    "ranking": "Ranking",
    "comparisons": "Paired differences",
    "samplings": "Samplings compared",
    "ranking-by-labels": "Ranking at each label count",
    "comparisons-by-labels": "Paired differences at each label count",
    "accuracy": "Accuracy",
    "timing": "Timing",
    "datasets": "Data sets",
}
_NO_VERDICT = "There is none. It takes two repeats or more of all four of the paper's methods."


@dataclass(frozen=True, eq=False)
class Report:
    results: Results
    summary: Summary
    against: Sequence[str] = ()  # settings that each get a figure, as its x-axis

    @classmethod
    def of(cls, results: Results) -> Self:
        return cls(results, summarise(results))

    @cached_property
    def names(self) -> Names:
        return Names(self.results.record)

    @cached_property
    def verdicts(self) -> Verdicts:
        """Only if `summary.claims` has rows."""
        tables = self.summary
        return Verdicts(self.results, tables.claims, tables.readings, tables.ranking, tables.timing)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: getattr(self.summary, name) for name in SCHEMAS}

    def headline(self) -> list[TextTable]:
        """The tables to print in a terminal."""
        names, tables = self.names, []
        is_small = len(names.datasets) == 1 and len(names.candidates) <= MOST_CURVES
        if is_small and not names.has_one_label_count:
            tables = run_tables.accuracy_tables(names, self.summary.accuracy)
        return tables + [each.ranking_table() for each in overall(names, self.summary)]

    def write(self, folder: Path) -> None:
        self.write_summaries(folder)
        self.write_pages(folder)

    def write_summaries(self, folder: Path) -> None:
        for name, table in self.tables.items():
            if len(table):
                write_csv(table, folder / FILES[name])

    def write_pages(self, folder: Path) -> None:
        """All that a person reads, as opposed to the CSV files."""
        record = self.results.record
        tables = self._write_tables(folder)
        figures = Section("Figures", self._draw_curves(folder))
        compared = [tables.pop(stem) for stem in ("ranking", "comparisons", "samplings")]
        verdict, *reasons = self._verdict_sections(folder)
        if len(self.summary.claims):
            title = "Bai & Fan (2015): the claims, tested"
            write_document(folder / "claims.md", title, [verdict, *reasons])
        if self.names.is_about_the_paper:
            findings = [verdict, figures, *reasons, *compared]
        else:
            findings = [compared[0], figures, *compared[1:], verdict, *reasons]
        page = [
            Section("Methods that failed", record.errors),
            Section("Warnings", record.warnings),
            *findings,
            self._graphs_section(folder),
            *tables.values(),
            Section("Settings", run_tables.settings_tables(self.names)),
        ]
        write_document(folder / "report.html", f"llgc-repro: {record.name}", page)

    def _write_tables(self, folder: Path) -> dict[str, Section]:
        names, summary = self.names, self.summary
        averaged, at_each = overall(names, summary), by_labels(names, summary)
        tables = {
            "ranking": [each.ranking_table() for each in averaged],
            "ranking-by-labels": [each.ranking_table() for each in at_each],
            "comparisons": [table for each in averaged if (table := each.paired_table())],
            "comparisons-by-labels": [table for each in at_each if (table := each.paired_table())],
            "samplings": sampling_tables(names, summary.samplings),
            "accuracy": run_tables.accuracy_tables(names, summary.accuracy),
            "timing": [run_tables.timing_table(names, summary.timing)],
            "datasets": [run_tables.dataset_table(names)],
        }
        sections = {stem: Section(title, tables[stem]) for stem, title in _TABLE_TITLES.items()}
        for stem, section in sections.items():
            if section.blocks:
                write_document(folder / f"{stem}.md", section.title, [section])
                write_latex(folder / f"{stem}.tex", tables[stem], names.record.name)
        return sections

    def _draw_curves(self, folder: Path) -> list[Picture]:
        names, datasets = self.names, list(self.names.datasets)
        settings = {"accuracy": default_setting(names)}
        settings |= {figure_stem(setting): setting for setting in self.against}
        pictures = {}
        for stem, setting in settings.items():
            curves = Curves(Sweep(names, setting), self.summary.scores)
            path = folder / f"{stem}.png"
            curves.draw(datasets, path, path.with_suffix(".pdf"))
            pictures[setting] = Picture(path, f"Accuracy by {setting}.")
            if stem == "accuracy" and len(datasets) > 1:
                for dataset, name in zip(datasets, _plot_files(datasets), strict=True):
                    curves.draw([dataset], folder / name)
        return list(pictures.values())

    def _verdict_sections(self, folder: Path) -> list[Section]:
        """The verdict, and then the reasons for it."""
        if self.summary.claims.empty:
            has_all_four = set(map(paper_role, self.names.entries.values())) >= set(ROLES)
            return [Section("Verdict", [_NO_VERDICT] if has_all_four else [])]
        page = VerdictPage(self.names, self.verdicts)
        return [
            page.headline(),
            sensitivity_section(self.names, self.verdicts, folder / "sensitivity.png"),
            gains_section(self.verdicts, self.summary.gains),
            page.evidence(),
        ]

    def _graphs_section(self, folder: Path) -> Section:
        names, results = self.names, self.results
        blocks: list[TextTable | Picture] = []
        blocks += draw_graphs(names, results.pictures, folder / "graphs.png")
        if len(results.graphs):
            blocks.append(run_tables.graph_table(names, results.graphs, self.summary.ranking))
        blocks += draw_moons(results.pictures, folder / "moons.png")
        return Section("Graphs", blocks)


def report_files(record: RunRecord) -> list[str]:
    """Every name that the report of a new run may write."""
    return [
        *FILES.values(),
        *(f"{stem}.{suffix}" for stem in _TABLE_TITLES for suffix in ("md", "tex")),
        *(f"{stem}.png" for stem in ("accuracy", "graphs", "moons", "sensitivity")),
        *("accuracy.pdf", "claims.md", "report.html"),
        *_plot_files([dataset.name for dataset in record.datasets]),
    ]


def comparable(
    folder: Path, stored: Results, fresh: Results
) -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame, list[str], list[str]]]:
    """What `verify` compares: each table's name, then and now, with its keys and its measures.

    Which pairs and readings are tabulated, and the family of a pair's interval, are not results:
    they may differ between releases. So those tables are compared on the rows that both have.
    """
    summaries = read_summary(folder, stored.record), summarise(fresh)
    for name, (keys, measures, added) in SCHEMAS.items():
        then, now = (getattr(summary, name) for summary in summaries)
        stem = FILES[name].removesuffix(".csv")
        if name in ("accuracy", "ranking"):
            yield stem, then, now, keys, measures
        elif name not in ("timing", "wilcoxon") and len(then) and len(now):
            common = then[keys].merge(now[keys]).drop_duplicates()
            measures = [*measures, *(each for each in added if then[each].notna().any())]
            measures = ["mean"] if name in PAIRED else measures
            yield stem, common.merge(then), common.merge(now), keys, measures


def figure_stem(setting: str) -> str:
    return "accuracy-by-" + re.sub(r"\W", "-", setting)


def _plot_files(dataset_names: list[str]) -> list[str]:
    return [f"accuracy-{stem}.png" for stem in safe_stems(dataset_names)]
