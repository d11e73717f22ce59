"""What a run's methods and data sets are called in a report, and which of them it shows."""

import math
import re
from collections import Counter
from functools import cached_property

import pandas as pd

from llgc_repro.experiment.config import FIXED, PUBLISHED, bundled_configs, count_of_share
from llgc_repro.experiment.results import MethodAtScale, RunRecord
from llgc_repro.methods.variants import SELECTED_SCALE
from llgc_repro.paper.readings import (
    is_about_the_paper,
    is_the_searched_reading,
    kind_of,
    paper_kind,
)

# More curves than this cannot be told apart.
MOST_CURVES = 12
MOST_CURVES_TABULATED = 100
_LONGEST_STEM = 50
_USUAL_SAMPLING = "stratified"
# How a method was tuned, or what it was told. No name may lose these words.
_QUALIFIERS = re.compile(r" ?\((?:oracle|leave-one-out|validation|true class shares)\)")
_ORACLE = "(oracle): picked by accuracy on the rows that are scored, which no user could do."
_FOUND_BY_SEARCH = (
    "Found by search: σ = 1, K = 5 and min-max scaling were picked because they come nearest to "
    "the paper's result. The paper does not state them."
)
_PAPER_TITLES = {"rbf": "LLGC", "l1": "LLGC(l1)", "l0": "LLGC(l0)", "l0-kmeans": "LLGC(l0,K)"}
# A name that the runner made, and not the user: the graph, its settings, how it was tuned.
_DEFAULT_NAME = re.compile(r"(?P<kind>[\w-]+?)(?P<literal>-literal)?(?P<rest>\[.*| \(.*)?")


def typeset(text: str) -> str:
    """The paper's names as it prints them, for figures and LaTeX."""
    return text.replace("LLGC(l0", "LLGC(ℓ₀").replace("LLGC(l1", "LLGC(ℓ₁")


def split_qualifiers(name: str) -> tuple[str, str]:
    """
    >>> split_qualifiers("rbf (oracle)")
    ('rbf', ' (oracle)')
    """
    return _QUALIFIERS.sub("", name), "".join(_QUALIFIERS.findall(name))


def safe_stems(names: list[str]) -> list[str]:
    """A distinct stem for each name, fit for a file's name."""
    stems = [re.sub(r"\W+", "-", name.casefold())[:_LONGEST_STEM].strip("-") for name in names]
    uses = Counter(stems)
    return [stem if uses[stem] == 1 else f"{stem}.{place}" for place, stem in enumerate(stems, 1)]


class Names:
    def __init__(self, record: RunRecord) -> None:
        self.record, self.entries = record, record.entries
        self.datasets = {dataset.name: dataset for dataset in record.datasets}
        self.titles = {dataset.name: dataset.title for dataset in record.datasets}
        self.is_about_the_paper = is_about_the_paper(record)
        # The samplings, without their label noise.
        self.sampling_kinds = list(dict.fromkeys(record.protocol(s)[0] for s in record.samplings))
        self.sweeps_noise = len(record.samplings) > len(self.sampling_kinds)
        # On each data set, though they may differ, as those of published splits do.
        self.has_one_label_count = all(len(each.label_counts) == 1 for each in record.datasets)

        # Each method at each of its scales: the first scale of every method, then the second...
        scales = {name: record.scales_of(name) for name in self.entries}
        found = [MethodAtScale(name, scale) for name in scales for scale in scales[name]]
        self.candidates = sorted(found, key=lambda each: scales[each.method].index(each.scale))
        curves = len(found) * len(record.samplings)
        self.plotted = self.candidates if curves <= MOST_CURVES else self._selection()
        self.is_large = curves > MOST_CURVES_TABULATED
        # Those to give in full, label count by label count.
        self.tabulated = self.plotted if self.is_large else self.candidates

    def abridged(self, table: pd.DataFrame) -> pd.DataFrame:
        """The rows of `tabulated` methods; of a large sweep, only under the first sampling."""
        if self.is_large and "sampling" in table:
            table = table[table["sampling"] == self.record.samplings[0]]
        return table[pd.MultiIndex.from_frame(table[["method", "scale"]]).isin(self.tabulated)]

    def paper_title(self, name: str) -> str | None:
        """If it is one of the paper's four methods, and the user has not named it."""
        kind, parts = paper_kind(self.entries[name]), _DEFAULT_NAME.fullmatch(name)
        if kind not in _PAPER_TITLES or not parts or parts["kind"] != kind:
            return None
        title = _PAPER_TITLES[kind] + (", row by row" if parts["literal"] else "")
        return f"{title} {parts['rest'].strip()}" if parts["rest"] else title

    def method(self, name: str, scale: str | None = None) -> str:
        """A method's title, then its scale if that tells it from others."""
        title = self.paper_title(name) or name
        if scale and [scale] != self.record.config["scale"] and f"scale={scale}" not in name:
            return f"{title}, {'selected scale' if scale == SELECTED_SCALE else scale}"
        return title

    def conditions(self, sampling: str) -> str:
        """For a caption: `, random sampling, with 10% of the given labels wrong`, or less."""
        kind, noise = self.record.protocol(sampling)
        text = f", {kind} splits" if kind in (PUBLISHED, FIXED) else f", {kind} sampling"
        if self.sampling_kinds == [_USUAL_SAMPLING] and not self.is_about_the_paper:
            text = ""
        if noise or self.sweeps_noise:
            text += f", with {100 * noise:g}% of the given labels wrong"
        return text

    def labels_word(self, sampling: str) -> str:
        return "labels a class" if self.record.protocol(sampling)[0] == "per-class" else "labels"

    @cached_property
    def sampling_rivals(self) -> dict[str, str]:
        """For each sampling, the first that differs from it only in its kind, or else its noise."""
        rivals, protocol = {}, self.record.protocol
        for place, sampling in enumerate(self.record.samplings):
            # A count of labels a class is no match for one of labels in all.
            unit, earlier = self.labels_word(sampling), self.record.samplings[:place]
            earlier = [other for other in earlier if self.labels_word(other) == unit]
            kind, noise = protocol(sampling)
            alike = [other for other in earlier if protocol(other)[1] == noise]
            alike += [other for other in earlier if protocol(other)[0] == kind]
            if alike:
                rivals[sampling] = alike[0]
        return rivals

    def largest_share(self, dataset: str) -> float:
        sizes = self.datasets[dataset].class_sizes
        return max(sizes) / sum(sizes)

    def label(self, stem: str, sampling: str) -> str:
        """For LaTeX to refer to a table that there is one of for each sampling."""
        return f"{stem}-{safe_stems([sampling])[0]}" if len(self.record.samplings) > 1 else stem

    def as_in_the_paper(self, table: str) -> str:
        """For a caption, in the paper's own configs."""
        is_its_own = self.record.name in bundled_configs() and self.is_about_the_paper
        return f" (the paper's {table})" if is_its_own else ""

    @cached_property
    def caveats(self) -> list[str]:
        """What the reader of any one table or figure of results must be told."""
        caveats = [_FOUND_BY_SEARCH] if is_the_searched_reading(self.record) else []
        if any(entry.get("select") == "oracle" for entry in self.entries.values()):
            caveats.append(_ORACLE)
        return caveats

    def marked(self, dataset: str, sampling: str | None = None) -> dict[int, str]:
        """The label counts to mark under one sampling or any, each with its reason."""
        return {
            mark.labels: mark.reason
            for mark in self.record.marks
            if mark.dataset == dataset and sampling in (mark.sampling, None)
        }

    def shares(self, dataset: str) -> dict[int, str]:
        """The label counts that the config gave as shares, each with its share: `10%`."""
        rows, counts = self.datasets[dataset].rows, self.record.config.get("label_counts", [])
        return {count_of_share(count, rows): count for count in counts if isinstance(count, str)}

    @cached_property
    def label_counts(self) -> dict[str, dict[str, int]]:
        """Each label count as the config gave it, `20` or `10%`, and its rows on each data set."""
        found: dict[str, dict[str, int]] = {}
        for name, dataset in self.datasets.items():
            shares = self.shares(name)
            for count in dataset.label_counts:
                found.setdefault(shares.get(count, str(count)), {})[name] = count
        return found

    def _selection(self) -> list[MethodAtScale]:
        """At their first scales: all methods, or the first of each kind, or an even spread."""
        methods = list(self.entries)
        if len(methods) > MOST_CURVES:
            first_of_kind: dict[str, str] = {}
            for name, entry in self.entries.items():
                first_of_kind.setdefault(kind_of(entry), name)
            spread = methods[:: math.ceil(len(methods) / MOST_CURVES)]
            methods = list(first_of_kind.values()) if len(first_of_kind) > 1 else spread
        if self.record.highlight:
            methods = list(dict.fromkeys([self.record.highlight, *methods]))
        at_first_scales = self.candidates[: len(self.entries)]
        return [each for each in at_first_scales if each.method in methods[:MOST_CURVES]]
