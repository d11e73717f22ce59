"""The tables that describe a run: accuracy, data sets, time, graphs and settings."""

from itertools import product
from typing import Any

import pandas as pd

from llgc_repro.experiment.record import MethodAtScale
from llgc_repro.methods.variants import setting_text
from llgc_repro.report.comparisons import method_cell
from llgc_repro.report.document import Cell, TextTable, percent, plus_or_minus
from llgc_repro.report.names import Names, safe_stems
from llgc_repro.report.summaries import MOSTLY_COLLAPSED, TIME_PARTS


def accuracy_tables(names: Names, accuracy: pd.DataFrame) -> list[TextTable]:
    """One for each data set and sampling: methods × label counts."""
    groups = dict(list(accuracy.groupby(["dataset", "sampling"])))
    stems = dict(zip(names.datasets, safe_stems(list(names.datasets)), strict=True))
    return [
        _accuracy_table(names, dataset, sampling, groups[dataset, sampling], stems[dataset])
        for dataset, sampling in product(names.datasets, names.record.samplings)
        if (dataset, sampling) in groups
    ]


def _accuracy_table(
    names: Names, name: str, sampling: str, accuracy: pd.DataFrame, stem: str
) -> TextTable:
    dataset = names.datasets[name]
    best = accuracy.groupby("labels")["mean"].max().to_dict()
    rows: dict[MethodAtScale, list[Cell]] = {}
    for row in accuracy.sort_values("labels", kind="stable").to_dict("records"):
        candidate = MethodAtScale(row["method"], row["scale"])
        tone = "best" if row["mean"] == best[row["labels"]] else ""
        cell = Cell(plus_or_minus(percent(row["mean"]), row["std"]), tone)
        rows.setdefault(candidate, [method_cell(names, candidate)]).append(cell)

    marked, shares = names.marked(name, sampling), names.shares(name)
    header = ["Method"]
    for count in best:
        heading = f"{count} ({shares[count]})" if count in shares else str(count)
        header.append(f"{heading}†" if count in marked else heading)
    scored = "test" if dataset.has_test_rows else "unlabelled"
    caption = f"{dataset.title}{names.conditions(sampling)}: accuracy (%) on the {scored} rows"
    caption += " by labels a class" if names.is_per_class(sampling) else " by labels"
    if dataset.repeats > 1:
        caption += f", mean ± standard deviation of {dataset.repeats} splits"
    marks = [f"† {reason.capitalize()}." for reason in sorted(set(marked.values()))]
    return TextTable(
        caption,
        header,
        list(rows.values()),
        note=" ".join([*names.caveats, *marks]),
        label=names.label(f"accuracy-{stem}", sampling),
    )


def dataset_table(names: Names) -> TextTable:
    has_links = any(dataset.links for dataset in names.record.datasets)
    rows = [
        [
            dataset.title,
            f"{dataset.rows:,}",
            f"{dataset.features:,}",
            *[f"{dataset.links:,}"] * has_links,
            f"{len(dataset.class_sizes):,}",
            percent(names.largest_share(dataset.name)),
        ]
        for dataset in names.record.datasets
    ]
    return TextTable(
        "The data sets" + names.as_in_the_paper("Table 1"),
        ["Data set", "Rows", "Features", *["Links"] * has_links, "Classes", "Largest class (%)"],
        rows,
        label="datasets",
    )


def timing_table(names: Names, timing: pd.DataFrame) -> TextTable:
    rows = []
    for row in _tabulated(names, timing):
        milliseconds = [f"{1000 * row[part]:,.2f}" for part in [*TIME_PARTS, "total_seconds"]]
        rows.append([*_row_names(names, row), *milliseconds])
    threads = " or ".join(map(str, sorted(timing["threads"].unique())))
    notes = [
        *names.caveats,
        "Graph includes any clustering. Factorisation is all other work that needs no label.",
        "Solve is the median over the splits.",
    ]
    if any("select" in entry for entry in names.entries.values()):
        notes.append("A method that selects is charged for all of its variants.")
    notes += [
        f"Threads a job: {threads}.",
        f"Jobs sharing a machine: {names.record.execution.jobs_sharing_a_machine}.",
        f"Hardware: {'; '.join(names.record.hardware)}.",
    ]
    return TextTable(
        "Milliseconds for one classification, and its parts" + names.as_in_the_paper("Table 2"),
        ["Data set", "Method", "Graph", "Factorisation", "Solve", "Whole"],
        rows,
        note=" ".join(notes),
        text_columns=2,
        label="timing",
    )


def graph_table(names: Names, graphs: pd.DataFrame, ranking: pd.DataFrame) -> TextTable:
    sampling = names.record.samplings[0]
    rows: list[list[str | Cell]] = []
    for row in _tabulated(names, graphs.merge(ranking[ranking["sampling"] == sampling])):
        tone = "bad" if row["collapsed_share"] >= MOSTLY_COLLAPSED else ""
        rows.append(
            [
                *_row_names(names, row),
                *(f"{row[count]:,.0f}" for count in ("edges", "pieces", "isolated_rows")),
                percent(row["same_class_weight"]),
                f"{row['unreached_mean']:.1f}",
                Cell(percent(row["collapsed_share"]), tone),
            ]
        )
    header = ["Data set", "Method", "Edges", "Components", "Isolated rows"]
    header += ["Weight within classes (%)", "Unreached rows", "Collapsed trials (%)"]
    return TextTable(
        f"What each graph is like{names.conditions(sampling)}",
        header,
        rows,
        note="Unreached rows lie in a component with no label: the mean over the splits.",
        text_columns=2,
    )


def settings_tables(names: Names) -> list[TextTable]:
    record = names.record
    protocol = [
        [key, _spelt(value)]
        for key, value in record.config.items()
        if key not in ("dataset", "methods")
    ]
    protocol.append(["versions", _spelt(record.versions)])
    for dataset, recalls in record.approximate_search.items():
        methods = [name + (f" (recall {r:.2f})" if r else "") for name, r in recalls.items()]
        protocol.append([f"approximate search on {names.dataset_titles[dataset]}", _spelt(methods)])
    settings = [[name, _spelt(entry)] for name, entry in names.entries.items()]
    return [
        TextTable("The protocol", ["Setting", "Value"], protocol, text_columns=2),
        TextTable("The methods", ["Name", "Settings"], settings, text_columns=2),
    ]


def _spelt(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_spelt(value[key])}" for key in value if key != "name")
    if isinstance(value, list):
        separator = "; " if any(isinstance(item, dict) for item in value) else ", "
        return separator.join(map(_spelt, value))
    return setting_text(value)


def _tabulated(names: Names, table: pd.DataFrame) -> list[dict]:
    shown = {curve.candidate for curve in names.tabulated}
    return [row for row in table.to_dict("records") if (row["method"], row["scale"]) in shown]


def _row_names(names: Names, row: dict) -> list[str]:
    return [names.dataset_titles[row["dataset"]], names.method(row["method"], row["scale"])]
