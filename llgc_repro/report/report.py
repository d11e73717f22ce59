"""From a run's results, new or stored, to its tables, figures and pages."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import pandas as pd

from llgc_repro.experiment.results import Results, write_csv
from llgc_repro.report import tables
from llgc_repro.report.claims_page import claims_sections
from llgc_repro.report.curves import AccuracyFigure
from llgc_repro.report.document import Picture, Section, TextTable, write_document
from llgc_repro.report.graph_pictures import draw_graphs, draw_moons
from llgc_repro.report.names import MOST_CURVES, Names, safe_stems
from llgc_repro.report.summaries import SCHEMAS, Summary, summarise
from llgc_repro.report.sweeps import LABELS, default_setting, swept_settings
from llgc_repro.support.errors import at
from llgc_repro.support.settings import choose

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


class Report:
    """It shows the methods of `results`, though `summary` may hold more."""

    # Those that every report has.
    FILES = (
        *("accuracy.csv", "accuracy.md", "accuracy.tex", "accuracy.png", "accuracy.pdf"),
        *("ranking.csv", "ranking.md", "ranking.tex", "timing.csv", "timing.md", "timing.tex"),
        *("datasets.md", "datasets.tex", "report.html"),
    )

    def __init__(self, results: Results, summary: Summary) -> None:
        self.results, self.summary, self.names = results, summary, Names(results.record)
        self.against: list[str] = []  # settings that each get a figure, as its x-axis

    @classmethod
    def of(cls, results: Results) -> Self:
        return cls(results, summarise(results))

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name.replace("-", "_"): self.summary[name] for name in SCHEMAS}

    def headline(self) -> list[TextTable]:
        """The tables to print in a terminal."""
        names, shown = self.names, []
        is_small = len(names.datasets) == 1 and len(names.candidates) <= MOST_CURVES
        if is_small and not names.has_one_label_count:
            shown = tables.accuracy_tables(names, self.summary["scores"])
        return shown + [each.ranking() for each in tables.comparisons(names, self.summary, [None])]

    def add_figures(self, against: Sequence[str], files: Sequence[str] = ()) -> None:
        """Against the settings asked for, and those whose figures are among a folder's `files`."""
        swept = [LABELS, *swept_settings(self.names)]
        with at("--against"):
            asked = [choose("swept setting", setting, swept) for setting in against]
        self.against = [each for each in swept if each in asked or _figure_file(each) in files]

    def write(self, folder: Path) -> None:
        self.write_summaries(folder)
        self.write_pages(folder)

    def write_summaries(self, folder: Path) -> None:
        for name in SCHEMAS:
            if len(self.summary[name]):
                write_csv(self.summary[name], folder / f"{name}.csv")

    def write_pages(self, folder: Path) -> None:
        """All that a person reads, as opposed to the CSV files."""
        names, results, record = self.names, self.results, self.results.record
        ranking, paired, samplings, *other_tables = self._write_tables(folder)
        figures = Section("Figures", self._draw_curves(folder))
        verdict, *reasons = claims_sections(names, results, self.summary, folder)
        if reasons:
            title = "Bai & Fan (2015): the claims, tested"
            write_document(folder / "claims.md", title, [verdict, *reasons])
        if names.is_about_the_paper:
            findings = [verdict, figures, *reasons, ranking, paired, samplings]
        else:
            findings = [ranking, figures, paired, samplings, verdict, *reasons]
        graphs: list[Picture | TextTable] = [
            *draw_graphs(names, results.pictures, folder / "graphs.png"),
            *tables.graph_tables(names, results.graphs, self.summary["ranking"]),
            *draw_moons(results.pictures, folder / "moons.png"),
        ]
        page = [
            Section("Methods that failed", record.errors),
            Section("Warnings", record.warnings),
            *findings,
            Section("Graphs", graphs),
            *other_tables,
            Section("Settings", tables.settings_tables(names)),
        ]
        write_document(folder / "report.html", f"llgc-repro: {record.name}", page)

    def _write_tables(self, folder: Path) -> list[Section]:
        names, summary = self.names, self.summary
        made = {
            "samplings": tables.sampling_tables(names, summary["samplings"]),
            "accuracy": tables.accuracy_tables(names, summary["scores"]),
            "timing": [tables.timing_table(names, summary["timing"])],
            "datasets": [tables.dataset_table(names)],
        }
        # With one label count, the tables at each would repeat the overall ones.
        counts = [] if names.has_one_label_count else list(names.label_counts)
        for suffix, labels in (("", [None]), ("-by-labels", counts)):
            compared = tables.comparisons(names, summary, labels)
            made[f"ranking{suffix}"] = [each.ranking() for each in compared]
            made[f"comparisons{suffix}"] = [table for each in compared if (table := each.paired())]
        sections = {stem: Section(title, made[stem]) for stem, title in _TABLE_TITLES.items()}
        for stem, section in sections.items():
            if section.blocks:
                write_document(folder / f"{stem}.md", section.title, [section])
                write_document(folder / f"{stem}.tex", names.record.name, [section])
        return list(sections.values())

    def _draw_curves(self, folder: Path) -> list[Picture]:
        names, datasets, pictures = self.names, list(self.names.datasets), {}
        settings = {"accuracy.png": default_setting(names)}
        settings |= {_figure_file(setting): setting for setting in self.against}
        for file, setting in settings.items():
            figure, path = AccuracyFigure(names, self.summary["scores"], setting), folder / file
            figure.draw(datasets, path, path.with_suffix(".pdf"))
            pictures[setting] = Picture(path, f"Accuracy by {setting}.")
            if file == "accuracy.png" and len(datasets) > 1:
                for dataset, stem in zip(datasets, safe_stems(datasets), strict=True):
                    figure.draw([dataset], folder / f"accuracy-{stem}.png")
        return list(pictures.values())


def _figure_file(setting: str) -> str:
    return "accuracy-by-" + re.sub(r"\W", "-", setting) + ".png"
