"""Reports from stored results: redrawn, merged, or read back from the summaries that were kept."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from llgc_repro.experiment.results import (
    STORED_FILES,
    Results,
    RunRecord,
    read_csv,
    read_record,
    read_results,
    require_rows,
    stored_file,
)
from llgc_repro.experiment.store import writing
from llgc_repro.paper.claims import ACCURACY_CLAIMS, Tally, reading_rows
from llgc_repro.paper.readings import Case
from llgc_repro.report.merging import merged, picked
from llgc_repro.report.names import Names
from llgc_repro.report.report import Report
from llgc_repro.report.summaries import CURVE_KEYS, SCHEMAS, Summary, summarise, wilcoxon_rows
from llgc_repro.support.errors import InputError, unknown
from llgc_repro.support.settings import normalise_name

# A folder may be kept without these, which are bulky or follow from the others.
_PAIRED = ("comparisons", "comparisons-by-labels", "samplings", "wilcoxon")
# What follows `knn` in `knn[k=3]` or `knn (oracle)`.
_SETTINGS = re.compile(r"(\[| \().*")
# A comma between names, and not one inside `LLGC(l0,K)`.
_SEPARATOR = re.compile(r",(?![^()\[\]]*[)\]])")


def redraw(
    path: Path, methods: Sequence[str], highlight: str | None, against: Sequence[str], force: bool
) -> Report:
    """`report` in place. The CSV files keep every method, whichever the pages show."""
    read_record(path)  # before anything is made in a folder that is not ours
    with writing(path, force=force) as folder:
        stored = _read_whole(path) if methods else read_results(path)
        kept = _methods_named("--methods", methods, [stored.record])
        results = _highlighted(stored, highlight, kept)
        if results.trials is None:
            whole = Report(results, read_summary(path, results.record))
            _require_enough_kept(path, Names(stored.record), whole.names, against)
            _require_whole(path, whole.names, whole.summary)
        else:
            whole = Report.of(results)
        shown = whole
        if methods:  # whose intervals and tests stay those of all that was run
            shown = Report.of(picked(results, kept))
            of_paper = {name: shown.summary[name] for name in ("claims", "readings", "gains")}
            shown.summary = whole.summary | of_paper
        shown.add_figures(against, results.record.files)
        folder.publish(results.record, whole.write_summaries, shown.write_pages, keep=STORED_FILES)
    return shown


def merge(
    folders: Sequence[Path],
    out: Path,
    methods: Sequence[str],
    highlight: str | None,
    against: Sequence[str],
    force: bool,
) -> Report:
    """`report --out`: a whole results folder, from some of the methods of one run or several."""
    runs = {folder: _read_whole(folder) for folder in folders}
    kept = _methods_named("--methods", methods, [results.record for results in runs.values()])
    results = merged({folder: picked(results, kept) for folder, results in runs.items()})
    results = _highlighted(results, highlight, kept)
    # Where the runs' own data and code may be.
    places = [folder / place for folder in runs for place in runs[folder].record.config_folders]
    named = {
        "name": out.resolve().name,
        "config_folders": list(dict.fromkeys(str(place.resolve()) for place in places)),
    }
    results = replace(results, record=results.record.model_copy(update=named).placed_in(out))
    report = Report.of(results)
    report.add_figures(against)
    with writing(out, force=force) as folder:
        folder.require_nothing_lost(results.record, Report.FILES)
        folder.publish(results.record, results.write, report.write)
    return report


def read_summary(folder: Path, record: RunRecord) -> Summary:
    summary = {name: schema.table([]) for name, schema in SCHEMAS.items()}
    for name, (keys, measures, added) in SCHEMAS.items():
        path = stored_file(folder, f"{name}.csv")
        if path.name in record.files and (name not in _PAIRED or path.exists()):
            header = path.read_bytes().partition(b"\n")[0]
            columns = [*keys, *measures, *(each for each in added if each.encode() in header)]
            summary[name] = SCHEMAS[name].table(read_csv(folder, name, columns))
    if summary["readings"].empty:  # as in format 1, whose claims.csv has every reading
        summary["readings"] = SCHEMAS["readings"].table(reading_rows(summary["claims"]))
    summary["readings"] = summary["readings"].astype(dict.fromkeys(Tally._fields, int))
    # Which pairs are tested depends on the highlight, which may be new.
    tests = SCHEMAS["wilcoxon"].table(wilcoxon_rows(Names(record), summary["ranking"]))
    return summary | {"wilcoxon": tests, "scores": summary["accuracy"]}


def _require_whole(folder: Path, names: Names, summary: Summary) -> None:
    """Refuse stored summaries that have lost or gained rows."""

    def stored(name: str, keys: list[str]) -> set[tuple]:
        return set(summary[name][keys].itertuples(index=False, name=None))

    finished, case_keys = names.record.finished, list(Case._fields)
    curves = {(*each, sampling) for each in finished for sampling in names.record.samplings}
    in_full = stored("accuracy", CURVE_KEYS) & curves if names.is_large else curves
    claims = [(claim.number, rival) for claim in ACCURACY_CLAIMS for rival in claim.rivals]
    gains = [(number, name, rival) for number, rival in claims for name in names.datasets]
    expected: dict[str, set[tuple]] = {
        "ranking": curves,
        "timing": finished,
        "accuracy": {(*each, n) for each in in_full for n in names.datasets[each[0]].label_counts},
        "claims": {(*case, *gain) for case in stored("claims", case_keys) for gain in gains},
        "readings": {(*case, n) for case in stored("readings", case_keys) for n, _ in claims},
    }
    for name, rows in expected.items():
        require_rows(folder / f"{name}.csv", summary[name], SCHEMAS[name].keys, rows)


def comparable(
    folder: Path, stored: Results, fresh: Results
) -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame, list[str], list[str]]]:
    """What `verify` compares: each table's name, then and now, with its keys and its measures.

    Which pairs and readings are tabulated, and the family of a pair's interval, are not results:
    they may differ between releases. So those tables are compared on the rows that both have.
    """
    summaries = read_summary(folder, stored.record), summarise(fresh)
    for name, (keys, measures, added) in SCHEMAS.items():
        then, now = (summary[name] for summary in summaries)
        if name in ("accuracy", "ranking"):
            yield name, then, now, keys, measures
        elif name not in ("timing", "wilcoxon") and len(then) and len(now):
            common = then[keys].merge(now[keys]).drop_duplicates()
            measures = [*measures, *(each for each in added if then[each].notna().any())]
            measures = ["mean"] if name in _PAIRED else measures
            yield name, common.merge(then), common.merge(now), keys, measures


def _read_whole(folder: Path) -> Results:
    results = read_results(folder)
    if results.trials is None:
        raise _no_trials(folder, "--out or --methods")
    return results


def _require_enough_kept(folder: Path, before: Names, now: Names, against: Sequence[str]) -> None:
    """Without trials, the summaries are all there is to draw from."""
    if set(now.tabulated) != set(before.tabulated):
        raise _no_trials(folder, "--highlight of a method that its figure lacks")
    if against and now.is_large:
        raise _no_trials(folder, "--against in so large a sweep")


def _no_trials(folder: Path, need: str) -> InputError:
    return InputError(f"{folder} has no trials.csv, which {need} needs. Run its config again.")


def _highlighted(results: Results, text: str | None, among: list[str]) -> Results:
    if text is None:
        return results
    found = _methods_named("--highlight", [text], [results.record]) if text else []
    if len(found) > 1:
        raise InputError(f"--highlight: '{text}' fits {', '.join(found)}. Give one of them.")
    if found and found[0] not in among:
        raise InputError(f"--highlight: '{text}' is not among --methods. Add it there.")
    record = results.record.model_copy(update={"highlight": found[0] if found else None})
    return replace(results, record=record)


def _methods_named(option: str, texts: Sequence[str], records: list[RunRecord]) -> list[str]:
    """All of them, if there are no `texts`. A text is a name, or several with commas between."""
    titles = {name: names.method(name) for names in map(Names, records) for name in names.entries}
    finished = {method for record in records for _, method, _ in record.finished}
    found: list[str] = []
    for text in texts:
        for name in [text] if text in titles else _SEPARATOR.split(text):
            matches = [name] if name in titles else _matches(normalise_name(name), titles)
            if not matches:
                raise InputError(f"{option}: {unknown('method', name, titles)}")
            if finished.isdisjoint(matches):
                raise InputError(f"{option}: '{name}' failed, and has no results. Choose another.")
            found += matches
    return found or list(titles)


def _matches(wanted: str, titles: dict[str, str]) -> list[str]:
    """The method of this name or title, or else every variant `name[...]` of it."""
    whole = [name for name in titles if wanted in map(normalise_name, (name, titles[name]))]
    return whole or [name for name in titles if wanted == normalise_name(_SETTINGS.sub("", name))]
