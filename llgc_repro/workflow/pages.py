"""Write every table, figure and page of a report into a folder."""

from pathlib import Path

from llgc_repro.experiment.results import Results
from llgc_repro.paper.verdict import Verdicts
from llgc_repro.report import tables
from llgc_repro.report.curves import Curves
from llgc_repro.report.document import Picture, Section, TextTable, write_document
from llgc_repro.report.names import PAPER_NAMES, Names, plot_files, role
from llgc_repro.report.pictures import draw_graphs, draw_moons
from llgc_repro.report.ranking import ranking_section
from llgc_repro.report.summary import COLUMNS, Summary

_FILES = (
    *(
        f"{name}.{suffix}"
        for name in ("accuracy", "timing", "datasets")
        for suffix in ("md", "tex")
    ),
    *("accuracy.png", "accuracy.pdf", "graphs.png", "moons.png", "claims.md", "report.html"),
    *(f"{name}.csv" for name in COLUMNS),
)
NO_VERDICT = (
    "There is none. It takes two repeats or more, and results for all four of the paper's methods "
    "with the same value of each setting that they share, such as alpha."
)


def report_files(dataset_names: list[str]) -> list[str]:
    """Every name that a report on these data sets may write."""
    return [*_FILES, *plot_files(dataset_names)]


def write_report(results: Results, summary: Summary, folder: Path) -> None:
    names = Names(results.record)
    summary.write(folder)
    sections = {
        "accuracy": Section("Accuracy", tables.accuracy_tables(names, summary.accuracy)),
        "timing": Section("Timing", [tables.timing_table(names, summary.timing)]),
        "datasets": Section("Data sets", [tables.dataset_table(names)]),
    }
    for stem, section in sections.items():
        for suffix in ("md", "tex"):
            write_document(folder / f"{stem}.{suffix}", section.title, [section])
    failures = [
        f"{names.method(each.method, each.scale)} on {names.datasets[each.dataset]}: {each.message}"
        for each in results.record.failures
    ]
    graphs: list[TextTable | Picture] = [
        *draw_graphs(names, results.pictures, folder / "graphs.png")
    ]
    if len(results.graphs):
        graphs.append(tables.graph_table(names, results.graphs, summary.ranking))
    page = [
        Section("Methods that failed", failures),
        *_write_findings(names, summary, folder),
        Section("Graphs", [*graphs, *draw_moons(results.pictures, folder / "moons.png")]),
        *sections.values(),
        Section("Settings", tables.settings_tables(names)),
    ]
    write_document(folder / "report.html", f"llgc-repro: {results.record.name}", page)


def _write_findings(names: Names, summary: Summary, folder: Path) -> list[Section]:
    """Write the figures and `claims.md`, and return the sections that open the page."""
    ranking = ranking_section(names, summary)
    figure = Section("Figure", [_draw_curves(names, summary, folder)])
    if summary.claims.empty:
        expected = {role(entry) for entry in names.entries.values()} >= PAPER_NAMES.keys()
        return [ranking, figure, Section("Verdict", [NO_VERDICT] * expected)]
    verdicts = Verdicts(names, summary)
    verdict = Section("Verdict", [verdicts.headline()])
    reasons = [verdicts.sensitivity(), verdicts.gains(), verdicts.evidence()]
    title = "Bai & Fan (2015): the claims, tested"
    write_document(folder / "claims.md", title, [verdict, *reasons, ranking])
    if _is_about_the_paper(names):
        return [verdict, figure, *reasons, ranking]
    return [ranking, figure, verdict, *reasons]


def _draw_curves(names: Names, summary: Summary, folder: Path) -> Picture:
    curves, datasets = Curves(names, summary.accuracy), list(names.datasets)
    curves.draw(datasets, folder / "accuracy.png", folder / "accuracy.pdf")
    if len(datasets) > 1:
        for dataset, name in zip(datasets, plot_files(datasets), strict=True):
            curves.draw([dataset], folder / name)
    caption = "Accuracy on the unlabelled rows against the number of labels."
    return Picture(folder / "accuracy.png", caption)


def _is_about_the_paper(names: Names) -> bool:
    """If not, the ranking is the news, and leads the page."""
    bundled = all("path" not in source for source in names.record.config["dataset"])
    return bundled and {role(e) for e in names.entries.values()} <= {*PAPER_NAMES, "kmeans-vote"}
