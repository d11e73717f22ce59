"""What a run's methods and data sets are called in a report, and which of them it shows."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from llgc_repro.experiment.config import FIXED, PUBLISHED, bundled_configs, count_of_share
from llgc_repro.experiment.record import DatasetRecord, MethodAtScale, RunRecord, role
from llgc_repro.methods.variants import SELECTED_SCALE
from llgc_repro.paper.readings import is_about_the_paper, is_the_searched_reading, paper_role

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
_DEFAULT_NAME = re.compile(r"(?P<role>[\w-]+?)(?P<literal>-literal)?(?P<rest>\[.*| \(.*)?")


class CurveKey(NamedTuple):
    method: str
    scale: str
    sampling: str

    @property
    def candidate(self) -> MethodAtScale:
        return MethodAtScale(self.method, self.scale)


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


@dataclass(frozen=True, eq=False)
class Names:
    record: RunRecord

    @cached_property
    def entries(self) -> dict[str, dict[str, Any]]:
        return self.record.entries

    @cached_property
    def datasets(self) -> dict[str, DatasetRecord]:
        return {dataset.name: dataset for dataset in self.record.datasets}

    @cached_property
    def dataset_titles(self) -> dict[str, str]:
        return {dataset.name: dataset.title for dataset in self.record.datasets}

    @cached_property
    def candidates(self) -> list[MethodAtScale]:
        """Each method at each of its scales: the first scale of every method, then the second..."""
        scales = {name: self.record.scales_of(name) for name in self.entries}
        found = [MethodAtScale(name, scale) for name in scales for scale in scales[name]]
        return sorted(found, key=lambda each: scales[each.method].index(each.scale))

    @cached_property
    def all_curves(self) -> list[CurveKey]:
        samplings = self.record.samplings
        return [CurveKey(*each, sampling) for sampling in samplings for each in self.candidates]

    @cached_property
    def curves(self) -> list[CurveKey]:
        """Those to plot: all, else those of the first scale and sampling, else a selection."""
        if len(self.all_curves) <= MOST_CURVES:
            return self.all_curves
        first_curves = self.all_curves[: len(self.entries)]
        plotted = self._methods_plotted()
        return [curve for curve in first_curves if curve.method in plotted]

    @property
    def tabulated(self) -> list[CurveKey]:
        """Those to give in full, label count by label count: all, unless the sweep is large."""
        return self.all_curves if len(self.all_curves) <= MOST_CURVES_TABULATED else self.curves

    @cached_property
    def paper_titles(self) -> dict[str, str]:
        """For those of the paper's four methods that the user has not named."""
        titles = {}
        for name, entry in self.entries.items():
            kind, parts = paper_role(entry), _DEFAULT_NAME.fullmatch(name)
            if kind in _PAPER_TITLES and parts and parts["role"] == kind:
                title = _PAPER_TITLES[kind] + (", row by row" if parts["literal"] else "")
                titles[name] = f"{title} {parts['rest'].strip()}" if parts["rest"] else title
        return titles

    def method(self, name: str, scale: str | None = None) -> str:
        """A method's title, then its scale if that tells it from others."""
        title = self.paper_titles.get(name, name)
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

    @cached_property
    def sampling_kinds(self) -> list[str]:
        """The samplings, without their label noise."""
        return list(dict.fromkeys(self.record.protocol(each)[0] for each in self.record.samplings))

    @property
    def sweeps_noise(self) -> bool:
        return len(self.record.samplings) > len(self.sampling_kinds)

    def is_per_class(self, sampling: str) -> bool:
        return self.record.protocol(sampling)[0] == "per-class"

    @cached_property
    def sampling_rivals(self) -> dict[str, str]:
        """For each sampling, the first that differs from it only in its kind, or else its noise."""
        protocols = {each: self.record.protocol(each) for each in self.record.samplings}
        rivals = {}
        for place, (sampling, (kind, noise)) in enumerate(protocols.items()):
            # A count of labels a class is no match for one of labels in all.
            earlier = [
                other
                for other in self.record.samplings[:place]
                if self.is_per_class(other) == self.is_per_class(sampling)
            ]
            alike = [other for other in earlier if protocols[other][1] == noise]
            alike += [other for other in earlier if protocols[other][0] == kind]
            if alike:
                rivals[sampling] = alike[0]
        return rivals

    def largest_share(self, dataset: str) -> float:
        sizes = self.datasets[dataset].class_sizes
        return max(sizes) / sum(sizes)

    def label(self, stem: str, sampling: str) -> str:
        """For LaTeX to refer to a table that there is one of for each sampling."""
        return f"{stem}-{safe_stems([sampling])[0]}" if len(self.record.samplings) > 1 else stem

    @cached_property
    def is_about_the_paper(self) -> bool:
        return is_about_the_paper(self.record)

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
        rows, shares = self.datasets[dataset].rows, {}
        for count in self.record.config.get("label_counts", []):
            if isinstance(count, str):
                shares[count_of_share(count, rows)] = count
        return shares

    @cached_property
    def label_counts(self) -> dict[str, dict[str, int]]:
        """Each label count as the config gave it, `20` or `10%`, and its rows on each data set."""
        found: dict[str, dict[str, int]] = {}
        for name, dataset in self.datasets.items():
            shares = self.shares(name)
            for count in dataset.label_counts:
                found.setdefault(shares.get(count, str(count)), {})[name] = count
        return found

    @property
    def has_one_label_count(self) -> bool:
        """On each data set, though they may differ, as those of published splits do."""
        return all(len(dataset.label_counts) == 1 for dataset in self.datasets.values())

    def _methods_plotted(self) -> list[str]:
        methods = list(self.entries)
        if len(methods) <= MOST_CURVES:
            return methods
        first_of_role: dict[str, str] = {}
        for name, entry in self.entries.items():
            first_of_role.setdefault(role(entry), name)
        if len(first_of_role) > 1:
            methods = list(first_of_role.values())
        else:
            methods = methods[:: math.ceil(len(methods) / MOST_CURVES)]
        if self.record.highlight:
            methods = list(dict.fromkeys([self.record.highlight, *methods]))
        return methods[:MOST_CURVES]
