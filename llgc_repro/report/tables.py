"""The tables that describe a run: accuracy, data sets, time, graphs and settings."""

import math
from itertools import product

import pandas as pd

from llgc_repro.methods.variants import setting_text
from llgc_repro.report.document import Cell, TextTable
from llgc_repro.report.names import Names

# A method is flagged if this share of its trials collapsed.
MOSTLY_COLLAPSED = 0.5


def percent(share: float) -> str:
    return "–" if math.isnan(share) else f"{100 * share:.1f}"


def _points(difference: float) -> str:
    return f"{100 * difference:+z.1f}".replace("-", "−")


def difference_cell(row: dict, *, narrow: bool = False) -> Cell:
    """A `mean` difference in points, with its interval, toned if that excludes zero."""
    mean, low, high = row["mean"], row["low"], row["high"]
    interval = "" if math.isnan(low) else f" [{_points(low)},\xa0{_points(high)}]"
    if narrow:
        interval = f"\xa0±\xa0{percent(high - mean)}"
    return Cell(_points(mean) + interval, "good" if low > 0 else "bad" if high < 0 else "")


def accuracy_tables(names: Names, accuracy: pd.DataFrame) -> list[TextTable]:
    """One for each data set and sampling: methods × label counts."""
    counts, repeats = names.record.config["label_counts"], names.record.config["repeats"]
    groups = dict(list(accuracy.groupby(["dataset", "sampling"])))
    tables = []
    for dataset, sampling in product(names.datasets, names.samplings):
        if (group := groups.get((dataset, sampling))) is None:
            continue
        cells: dict[tuple[str, str], list[str | Cell]] = {}
        best = group.groupby("labels")["mean"].max().to_dict()
        for row in group.to_dict("records"):
            text = percent(row["mean"]) + (f"\xa0±\xa0{percent(row['std'])}" if repeats > 1 else "")
            tone = "best" if row["mean"] == best[row["labels"]] else ""
            name = names.method(row["method"], row["scale"])
            cells.setdefault((row["method"], row["scale"]), [name]).append(Cell(text, tone))
        marked = names.marked(dataset, sampling)
        each = " a class" if sampling == "per-class" else ""
        tables.append(
            TextTable(
                f"{names.datasets[dataset]}{names.sampling_suffix(sampling)}: accuracy (%) on the "
                f"unlabelled rows by labels{each}, mean ± standard deviation of {repeats} splits",
                ["Method", *(f"{count}{'†' * (count in marked)}" for count in counts)],
                list(cells.values()),
                note=" ".join(f"† {reason.capitalize()}." for reason in set(marked.values())),
            )
        )
    return tables


def dataset_table(names: Names) -> TextTable:
    rows = [
        [
            each.title,
            *(f"{count:,}" for count in (each.rows, each.features, len(each.class_sizes))),
            percent(max(each.class_sizes) / sum(each.class_sizes)),
        ]
        for each in names.record.datasets
    ]
    header = ["Data set", "Rows", "Features", "Classes", "Largest class (%)"]
    return TextTable("The data sets (the paper's Table 1)", header, rows)


def timing_table(names: Names, timing: pd.DataFrame) -> TextTable:
    parts = ["graph_seconds", "prepare_seconds", "solve_seconds", "total_seconds"]
    rows = [
        [*_row_names(names, row), *(f"{1000 * row[part]:,.2f}" for part in parts)]
        for row in _shown(names, timing)
    ]
    execution = names.record.execution
    threads = " or ".join(map(str, sorted(timing["threads"].unique())))
    return TextTable(
        "Milliseconds for one whole classification, and its parts (the paper's Table 2)",
        ["Data set", "Method", "Graph", "Factorisation", "Solve", "Whole"],
        rows,
        note="Graph includes K-means. Factorisation is all other work that needs no label. "
        f"Solve is the median over the splits. Threads a job: {threads}. Jobs sharing a machine: "
        f"{execution.jobs_sharing_a_machine}. Hardware: {'; '.join(names.record.hardware)}.",
        text_columns=2,
    )


def graph_table(names: Names, graphs: pd.DataFrame, ranking: pd.DataFrame) -> TextTable:
    first = ranking[ranking["sampling"] == names.samplings[0]]
    rows: list[list[str | Cell]] = [
        [
            *_row_names(names, row),
            *(f"{row[count]:,.0f}" for count in ("edges", "pieces", "isolated_rows")),
            percent(row["same_class_weight"]),
            f"{row['unreached_mean']:.1f}",
            Cell(
                percent(row["collapsed_share"]),
                "bad" if row["collapsed_share"] >= MOSTLY_COLLAPSED else "",
            ),
        ]
        for row in _shown(names, graphs.merge(first))
    ]
    header = ["Edges", "Pieces", "Isolated rows", "Weight within classes (%)", "Unreached rows"]
    return TextTable(
        "What each graph is like",
        ["Data set", "Method", *header, "Collapsed trials (%)"],
        rows,
        note="Unreached rows lie in a piece with no label; the figure is the mean over the splits.",
        text_columns=2,
    )


def settings_tables(names: Names) -> list[TextTable]:
    record = names.record

    def spelt(settings: dict[str, object]) -> str:
        return ", ".join(f"{key}: {setting_text(value)}" for key, value in settings.items())

    protocol = {
        key: value for key, value in record.config.items() if key not in ("dataset", "methods")
    }
    rows = [
        [key, ", ".join(map(str, value)) if isinstance(value, list) else setting_text(value)]
        for key, value in protocol.items()
    ]
    rows += [["versions", spelt(dict(record.versions))]]
    rows += [
        [f"approximate search on {names.datasets[dataset]}", ", ".join(methods)]
        for dataset, methods in record.approximate_search.items()
    ]
    methods = [
        [name, spelt({key: value for key, value in entry.items() if key != "name"})]
        for name, entry in names.entries.items()
    ]
    return [
        TextTable("The protocol", ["Setting", "Value"], rows, text_columns=2),
        TextTable("The methods", ["Name", "Settings"], methods, text_columns=2),
    ]


def _shown(names: Names, table: pd.DataFrame) -> list[dict]:
    """The rows of the methods that are tabulated."""
    shown = {(method, scale) for method, scale, _ in names.tabulated}
    return [row for row in table.to_dict("records") if (row["method"], row["scale"]) in shown]


def _row_names(names: Names, row: dict) -> list[str]:
    return [names.datasets[row["dataset"]], names.method(row["method"], row["scale"])]
