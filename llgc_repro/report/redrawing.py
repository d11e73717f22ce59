"""`report`: from stored results to their tables and figures, in place or merged into a folder."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from llgc_repro.experiment.folder import writing
from llgc_repro.experiment.record import RunRecord, read_record
from llgc_repro.experiment.results import STORED_FILES, Results, read_results
from llgc_repro.report.merging import merged, picked
from llgc_repro.report.names import Names
from llgc_repro.report.report import Report, figure_stem
from llgc_repro.report.summaries import PAIRED, read_summary, require_whole
from llgc_repro.report.sweeps import LABELS, swept_settings
from llgc_repro.support.errors import InputError, at, unknown
from llgc_repro.support.settings import choose, normalise_name

# A comma between names, and not one inside `LLGC(l0,K)`.
_SEPARATOR = re.compile(r",(?![^()\[\]]*[)\]])")
# What follows `knn` in `knn[k=3]` or `knn (oracle)`.
_SETTINGS = re.compile(r"(\[| \().*")


def redraw(
    path: Path, methods: Sequence[str], highlight: str | None, against: Sequence[str], force: bool
) -> Report:
    """The CSV files keep every method, whichever the pages show."""
    read_record(path)  # before anything is made in a folder that is not ours
    with writing(path, force=force) as folder:
        results = _read_whole(path) if methods else read_results(path)
        shown_methods = _methods_named(methods, [results.record])
        before = Names(results.record)
        results = _highlighted(results, highlight, shown_methods)
        if results.trials is not None:
            whole = Report.of(results)
        elif set(Names(results.record).tabulated) != set(before.tabulated):
            raise _no_trials(path, "--highlight of a method that its figure lacks")
        elif against and before.tabulated != before.all_curves:
            raise _no_trials(path, "--against in so large a sweep")
        else:
            whole = Report(results, read_summary(path, results.record))
            require_whole(path, results.record, whole.summary)
        shown = whole
        if methods:  # whose intervals stay those of all that was run
            shown = Report.of(picked(results, shown_methods))
            paired = {
                name: getattr(whole.summary, name) for name in (*PAIRED, "wilcoxon_by_labels")
            }
            shown = replace(shown, summary=replace(shown.summary, **paired))
        shown = _with_figures(shown, against, results.record.files)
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
    runs = {folder: _read_whole(folder) for folder in folders}
    kept = _methods_named(methods, [results.record for results in runs.values()])
    results = merged({folder: picked(results, kept) for folder, results in runs.items()})
    results = _highlighted(results, highlight, kept)
    # Where the runs' own data and code may be.
    places = {
        str((folder / place).resolve()): None
        for folder, each in runs.items()
        for place in each.record.config_folders
    }
    named = {"name": out.resolve().name, "config_folders": list(places)}
    results = replace(results, record=results.record.model_copy(update=named).placed_in(out))
    report = _with_figures(Report.of(results), against, [])
    with writing(out, force=force) as folder:
        folder.require_nothing_lost(results.record)
        folder.publish(results.record, results.write, report.write)
    return report


def _with_figures(report: Report, against: Sequence[str], files: list[str]) -> Report:
    """Against the settings asked for, and those whose figures are among the folder's `files`."""
    swept = [LABELS, *swept_settings(report.names)]
    with at("--against"):
        asked = [choose("swept setting", setting, swept) for setting in against]
    settings = [each for each in swept if each in asked or f"{figure_stem(each)}.png" in files]
    return replace(report, against=settings)


def _read_whole(folder: Path) -> Results:
    results = read_results(folder)
    if results.trials is None:
        raise _no_trials(folder, "--out or --methods")
    return results


def _no_trials(folder: Path, need: str) -> InputError:
    return InputError(f"{folder} has no trials.csv, which {need} needs. Run its config again.")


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
        method: names.method(method) for names in map(Names, records) for method in names.entries
    }
