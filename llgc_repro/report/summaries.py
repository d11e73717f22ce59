"""The summary tables of a results folder: those of any run, and those on the paper's claims."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import pandas as pd

from llgc_repro.experiment.record import RunRecord, locate
from llgc_repro.experiment.results import Results, read_csv, require_rows, write_csv
from llgc_repro.paper.claims import ACCURACY_CLAIMS
from llgc_repro.paper.evidence import CLAIMS, GAINS, READINGS, Evidence, readings_summary
from llgc_repro.paper.readings import Case
from llgc_repro.report.names import Names
from llgc_repro.report.summary_tables import (
    ACCURACY,
    COMPARISONS,
    RANKING,
    TIMING,
    WILCOXON,
    accuracy_summary,
    comparisons_summary,
    per_repeat,
    ranking_summary,
    timing_summary,
    wilcoxon_summary,
)

COLUMNS = {
    "accuracy": ACCURACY,
    "ranking": RANKING,
    "comparisons": COMPARISONS,
    "wilcoxon": WILCOXON,
    "timing": TIMING,
    "claims": CLAIMS,
    "readings": READINGS,
    "gains": GAINS,
}
# A folder may be kept without these, which are bulky or follow from the others.
_OPTIONAL = ("comparisons", "wilcoxon")


@dataclass(frozen=True, eq=False)
class Summary:
    accuracy: pd.DataFrame
    ranking: pd.DataFrame
    comparisons: pd.DataFrame
    wilcoxon: pd.DataFrame
    timing: pd.DataFrame
    claims: pd.DataFrame
    readings: pd.DataFrame
    gains: pd.DataFrame

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: getattr(self, name) for name in COLUMNS}

    def write(self, folder: Path) -> None:
        for name, table in self.tables.items():
            if len(table):
                write_csv(table, folder / f"{name}.csv")


def summarise(results: Results) -> Summary:
    trials = results.trials
    assert trials is not None, "without trials, use read_summary"
    names, evidence, repeats = Names(results.record), Evidence(results.record), per_repeat(trials)
    ranking, claims = ranking_summary(names, trials), evidence.claims(repeats)
    return Summary(
        accuracy=accuracy_summary(names, trials),
        ranking=ranking,
        comparisons=comparisons_summary(names, ranking, repeats, evidence.planned_pairs),
        wilcoxon=wilcoxon_summary(names, ranking),
        timing=timing_summary(results.builds, trials),
        claims=evidence.abridged(claims),
        readings=readings_summary(claims),
        gains=evidence.gains(repeats),
    )


def read_summary(folder: Path, results: Results) -> Summary:
    tables = {}
    for name, columns in COLUMNS.items():
        file = f"{name}.csv"
        left_out = name in _OPTIONAL and not locate(folder, file).exists()
        if file in results.record.files and not left_out:
            tables[name] = read_csv(folder, name, columns.keys + columns.measures)
        else:
            tables[name] = columns.table([])
    summary = Summary(**tables)
    if summary.readings.empty:  # as in format 1, whose claims.csv has every reading
        readings = readings_summary(summary.claims)
    else:
        readings = summary.readings.astype(dict.fromkeys(READINGS.measures, int))
    wilcoxon = wilcoxon_summary(Names(results.record), summary.ranking)
    return replace(summary, readings=readings, wilcoxon=wilcoxon)


def require_whole(folder: Path, record: RunRecord, summary: Summary) -> None:
    """Refuse stored summaries with rows lost or added, where they are all there is to draw from."""
    names, cases, finished = Names(record), Evidence(record).cases, record.finished
    curves = {(*each, sampling) for each in finished for sampling in record.samplings}
    tabulated = set(names.tabulated)
    points = {
        (dataset, *curve, count)
        for dataset, *curve in curves
        if tuple(curve) in tabulated
        for count in names.datasets[dataset].label_counts
    }

    def of_each_claim(table: pd.DataFrame) -> list[tuple]:
        stored = set(table[list(Case._fields)].itertuples(index=False, name=None))
        return list(product(stored & cases.keys(), ACCURACY_CLAIMS))

    expected: dict[str, set[tuple]] = {
        "accuracy": points,
        "ranking": curves,
        "timing": finished,
        "readings": {(*case, claim.number) for case, claim in of_each_claim(summary.readings)},
        "claims": {
            (*case, claim.number, dataset, rival)
            for case, claim in of_each_claim(summary.claims)
            for dataset, rival in product(names.datasets, claim.rivals)
        },
    }
    for name, keys in expected.items():
        require_rows(folder / f"{name}.csv", summary.tables[name], COLUMNS[name].keys, keys)


def comparable(
    stored: Summary, fresh: Summary
) -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame, list[str], list[str]]]:
    """What `verify` compares: each table's name, then and now, with its keys and its measures.

    Which pairs and readings are tabulated, and the family of a pair's interval, are not results:
    they may differ between releases. So those tables are compared on the rows that both have.
    """
    for name in ("accuracy", "ranking"):
        yield name, stored.tables[name], fresh.tables[name], *COLUMNS[name]
    for name in ("comparisons", "claims", "readings", "gains"):
        then, now, (keys, measures) = stored.tables[name], fresh.tables[name], COLUMNS[name]
        if len(then) and len(now):
            common = then[keys].merge(now[keys]).drop_duplicates()
            measures = ["mean"] if name == "comparisons" else measures
            yield name, common.merge(then), common.merge(now), keys, measures
