"""Write every table, figure and page of a report into a folder."""

from pathlib import Path

from llgc_repro.experiment.record import RunRecord
from llgc_repro.experiment.results import Results
from llgc_repro.paper.presentation import is_about_the_paper, presentation
from llgc_repro.paper.readings import ROLES, paper_role
from llgc_repro.paper.search import Search, gains_section
from llgc_repro.paper.verdict import Verdicts
from llgc_repro.report import run_tables
from llgc_repro.report.curves import Curves
from llgc_repro.report.document import Picture, Section, TextTable, write_document, write_latex
from llgc_repro.report.graph_pictures import draw_graphs, draw_moons
from llgc_repro.report.names import Names, safe_stems
from llgc_repro.report.paired import paired_table
from llgc_repro.report.ranking import ranking_table
from llgc_repro.report.summaries import COLUMNS, Summary

# Each is a Markdown file, a LaTeX file and a section of the page.
_TABLE_TITLES = {
    "ranking": "Ranking",
    "comparisons": "Paired differences",
    "accuracy": "Accuracy",
    "timing": "Timing",
    "datasets": "Data sets",
}
_NO_VERDICT = "There is none. It takes two repeats or more of all four of the paper's methods."


def names_of(record: RunRecord) -> Names:
    return Names(record, presentation(record))


def report_files(dataset_names: list[str]) -> list[str]:
    """Every name that a report on these data sets may write."""
    return [
        *(f"{name}.csv" for name in COLUMNS),
        *(f"{stem}.{suffix}" for stem in _TABLE_TITLES for suffix in ("md", "tex")),
        *("accuracy.png", "accuracy.pdf", "graphs.png", "moons.png", "claims.md", "report.html"),
        *_plot_files(dataset_names),
    ]


def write_report(results: Results, summary: Summary, folder: Path) -> None:
    summary.write(folder)
    write_pages(results, summary, folder)


def write_pages(results: Results, summary: Summary, folder: Path) -> None:
    """All that a person reads, as opposed to the CSV files."""
    record = results.record
    names = names_of(record)
    tables = _write_tables(names, summary, folder)
    figure = Section("Figure", [_draw_curves(names, summary, folder)])
    ranking = [tables.pop("ranking"), tables.pop("comparisons")]
    verdict, *reasons = _verdict_sections(names, summary)
    if len(summary.claims):
        title = "Bai & Fan (2015): the claims, tested"
        write_document(folder / "claims.md", title, [verdict, *reasons, ranking[0]])
    if is_about_the_paper(record):
        findings = [verdict, figure, *reasons, *ranking]
    else:
        findings = [*ranking, figure, verdict, *reasons]
    page = [
        Section("Methods that failed", record.errors),
        Section("Warnings", record.warnings),
        *findings,
        _graphs_section(names, results, summary, folder),
        *tables.values(),
        Section("Settings", run_tables.settings_tables(names)),
    ]
    write_document(folder / "report.html", f"llgc-repro: {record.name}", page)


def _paired_tables(names: Names, summary: Summary) -> list[TextTable]:
    compared = summary.ranking, summary.comparisons, summary.wilcoxon
    tables = (
        paired_table(names, *compared, sampling, some_planned=not summary.claims.empty)
        for sampling in names.record.samplings
    )
    return [table for table in tables if table]


def _write_tables(names: Names, summary: Summary, folder: Path) -> dict[str, Section]:
    tables = {
        "ranking": [ranking_table(names, summary.ranking, each) for each in names.record.samplings],
        "comparisons": _paired_tables(names, summary),
        "accuracy": run_tables.accuracy_tables(names, summary.accuracy),
        "timing": [run_tables.timing_table(names, summary.timing)],
        "datasets": [run_tables.dataset_table(names)],
    }
    sections = {stem: Section(title, tables[stem]) for stem, title in _TABLE_TITLES.items()}
    for stem, section in sections.items():
        if section.blocks:
            write_document(folder / f"{stem}.md", section.title, [section])
            write_latex(folder / f"{stem}.tex", tables[stem], names.record.name, names.typeset)
    return sections


def _verdict_sections(names: Names, summary: Summary) -> list[Section]:
    """The verdict, and then the reasons for it."""
    if summary.claims.empty:
        has_all_four = {paper_role(entry) for entry in names.entries.values()} >= set(ROLES)
        return [Section("Verdict", [_NO_VERDICT] if has_all_four else [])]
    verdicts = Verdicts(names, summary.claims, summary.ranking, summary.timing)
    search = Search(names, summary.readings, summary.ranking)
    return [
        verdicts.headline(),
        search.section(),
        gains_section(summary.gains),
        verdicts.evidence(),
    ]


def _draw_curves(names: Names, summary: Summary, folder: Path) -> Picture:
    curves, datasets = Curves(names, summary.accuracy), list(names.datasets)
    curves.draw(datasets, folder / "accuracy.png", folder / "accuracy.pdf")
    if len(datasets) > 1:
        for dataset, name in zip(datasets, _plot_files(datasets), strict=True):
            curves.draw([dataset], folder / name)
    caption = "Accuracy on the unlabelled rows against the number of labels."
    return Picture(folder / "accuracy.png", caption)


def _graphs_section(names: Names, results: Results, summary: Summary, folder: Path) -> Section:
    blocks: list[TextTable | Picture] = []
    blocks += draw_graphs(names, results.pictures, folder / "graphs.png")
    if len(results.graphs):
        blocks.append(run_tables.graph_table(names, results.graphs, summary.ranking))
    blocks += draw_moons(results.pictures, folder / "moons.png")
    return Section("Graphs", blocks)


def _plot_files(dataset_names: list[str]) -> list[str]:
    return [f"accuracy-{stem}.png" for stem in safe_stems(dataset_names)]
