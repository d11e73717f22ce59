"""`report`: from stored results to their tables and figures, in place or merged into a folder."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from llgc_repro.experiment.folder import writing
from llgc_repro.experiment.record import RunRecord, read_record
from llgc_repro.experiment.results import STORED_FILES, Results, read_results
from llgc_repro.report.merging import merged, picked
from llgc_repro.report.pages import names_of, write_pages, write_report
from llgc_repro.report.report import Report
from llgc_repro.report.summaries import read_summary, require_whole, summarise
from llgc_repro.support.errors import InputError, unknown
from llgc_repro.support.settings import normalise_name

# A comma between names, and not one inside `LLGC(l0,K)`.
_SEPARATOR = re.compile(r",(?![^()\[\]]*[)\]])")
# What follows `knn` in `knn[k=3]` or `knn (oracle)`.
_SETTINGS = re.compile(r"(\[| \().*")


def report(
    folders: Sequence[Path],
    out: Path | None = None,
    methods: Sequence[str] = (),
    highlight: str | None = None,
    *,
    force: bool = False,
) -> tuple[Report, Path]:
    """A `highlight` stays with the folder, until another or an empty one is given."""
    if out is not None:
        return _merge_into(out, folders, methods, highlight, force)
    if len(folders) > 1:
        raise InputError("to merge several folders, give the result a folder with --out.")
    return _redraw(folders[0], methods, highlight, force)


def _redraw(
    path: Path, methods: Sequence[str], highlight: str | None, force: bool
) -> tuple[Report, Path]:
    """The CSV files keep every method, whichever the pages show."""
    read_record(path)  # before anything is made in a folder that is not ours
    with writing(path, force=force) as folder:
        results = _read_whole(path) if methods else read_results(path)
        shown_methods = _methods_named(methods, [results.record])
        tabulated = names_of(results.record).tabulated
        results = _highlighted(results, highlight, shown_methods)
        if results.trials is None and set(names_of(results.record).tabulated) != set(tabulated):
            raise _no_trials(path, "--highlight of a method that its figure lacks")
        if results.trials is None:
            summary = read_summary(path, results)
            require_whole(path, results.record, summary)
        else:
            summary = summarise(results)
        shown, shown_summary = results, summary
        if methods:
            shown = picked(results, shown_methods)
            as_stored = {"comparisons": summary.comparisons, "wilcoxon": summary.wilcoxon}
            shown_summary = replace(summarise(shown), **as_stored)

        def write(staging: Path) -> None:
            summary.write(staging)
            write_pages(shown, shown_summary, staging)

        folder.publish(results.record, write, keep=STORED_FILES)
    return Report(shown, shown_summary), path


def _merge_into(
    out: Path, folders: Sequence[Path], methods: Sequence[str], highlight: str | None, force: bool
) -> tuple[Report, Path]:
    runs = {folder: _read_whole(folder) for folder in folders}
    kept = _methods_named(methods, [results.record for results in runs.values()])
    results = merged({folder: picked(results, kept) for folder, results in runs.items()})
    results = _highlighted(results, highlight, kept)
    place = {"name": out.resolve().name, "config_folders": _config_folders(runs, out)}
    results = replace(results, record=results.record.model_copy(update=place))
    summary = summarise(results)

    def write(staging: Path) -> None:
        results.write(staging)
        write_report(results, summary, staging)

    with writing(out, force=force) as folder:
        folder.require_nothing_lost(results.record)
        folder.publish(results.record, write)
    return Report(results, summary), out


def _read_whole(folder: Path) -> Results:
    results = read_results(folder)
    if results.trials is None:
        raise _no_trials(folder, "--out or --methods")
    return results


def _no_trials(folder: Path, need: str) -> InputError:
    return InputError(f"{folder} has no trials.csv, which {need} needs. Run its config again.")


def _config_folders(runs: dict[Path, Results], out: Path) -> list[str]:
    """Where the runs' data and code may be: relative to `out`, and in full."""
    places = [
        (folder / place).resolve()
        for folder, results in runs.items()
        for place in results.record.config_folders
    ]
    relative = [os.path.relpath(place, out.resolve()) for place in places]
    return list(dict.fromkeys([*relative, *map(str, places)]))


def _highlighted(results: Results, text: str | None, among: list[str]) -> Results:
    if text is None:
        return results
    found = _matches("--highlight", text, [results.record]) if text else []
    if len(found) > 1:
        raise InputError(f"--highlight: '{text}' fits {', '.join(found)}. Give one of them.")
    if found and found[0] not in among:
        raise InputError(f"--highlight: '{text}' is not among --methods. Add it there.")
    record = results.record.model_copy(update={"highlight": found[0] if found else None})
    return replace(results, record=record)


def _methods_named(texts: Sequence[str], records: list[RunRecord]) -> list[str]:
    """All of them, if there are no `texts`. A text is a name, or several with commas between."""
    titles = _titles(records)
    if not texts:
        return list(titles)
    found = []
    for text in texts:
        for name in [text] if text in titles else _SEPARATOR.split(text):
            found += _matches("--methods", name, records)
    return found


def _matches(option: str, name: str, records: list[RunRecord]) -> list[str]:
    """The method of this name or title, or else every variant `name[...]` of it."""
    titles = _titles(records)
    wanted, whole, variants = normalise_name(name), [], []
    for method, title in titles.items():
        if wanted in (normalise_name(method), normalise_name(title)):
            whole.append(method)
        elif wanted == normalise_name(_SETTINGS.sub("", method)):
            variants.append(method)
    found = [name] if name in titles else whole or variants
    if not found:
        raise InputError(f"{option}: {unknown('method', name, titles)}")
    finished = {method for record in records for _, method, _ in record.finished}
    if finished.isdisjoint(found):
        raise InputError(f"{option}: '{name}' failed, and so has no results. Choose another.")
    return found


def _titles(records: list[RunRecord]) -> dict[str, str]:
    return {
        method: names.method(method) for names in map(names_of, records) for method in names.entries
    }
