"""What a run's methods and data sets are called in a report, and which of them it shows."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from llgc_repro.experiment.config import FIXED, PUBLISHED, count_of_share
from llgc_repro.experiment.record import DatasetRecord, RunRecord
from llgc_repro.methods.variants import SELECTED_SCALE

# More curves than this cannot be told apart.
MOST_CURVES = 12
MOST_CURVES_TABULATED = 100
_LONGEST_STEM = 50
_USUAL_SAMPLING = "stratified"
# How a method was tuned, or what it was told. No name may lose these words.
_QUALIFIERS = re.compile(r" ?\((?:oracle|leave-one-out|true class shares)\)")
_ORACLE = "(oracle): picked by accuracy on the rows that are scored, which no user could do."


class MethodAtScale(NamedTuple):
    method: str
    scale: str


class CurveKey(NamedTuple):
    method: str
    scale: str
    sampling: str

    @property
    def candidate(self) -> MethodAtScale:
        return MethodAtScale(self.method, self.scale)


class Stroke(NamedTuple):
    colour: str
    marker: str
    dashes: Any


@dataclass(frozen=True)
class Presentation:
    """A caller's own words and styles. Without any, a report uses the config's names."""

    titles: Mapping[str, str] = field(default_factory=dict)  # by method name
    strokes: Mapping[str, Stroke] = field(default_factory=dict)  # by method name
    typography: Mapping[str, str] = field(default_factory=dict)  # replaced in figures and LaTeX
    asides: Mapping[str, str] = field(default_factory=dict)  # for captions, by the table's label
    caveat: str = ""  # under every table and figure of results


def role(entry: dict[str, Any]) -> str:
    """What a method is, whatever its name and settings: `l0`, `knn+poisson`, `1nn`."""
    if "variants" in entry:
        return " or ".join(dict.fromkeys(map(role, entry["variants"])))
    if "graph" not in entry:
        return str(entry.get("method") or entry["classifier"])
    graph, propagation = entry["graph"], entry["propagation"]
    return graph if propagation == "llgc" else f"{graph}+{propagation}"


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
    presentation: Presentation = field(default_factory=Presentation)

    @cached_property
    def entries(self) -> dict[str, dict[str, Any]]:
        return {entry["name"]: entry for entry in self.record.config["methods"]}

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

    def method(self, name: str, scale: str | None = None, sampling: str | None = None) -> str:
        """A method's title, then its scale and its sampling if they tell it from others."""
        parts = [self.presentation.titles.get(name, name)]
        if scale and [scale] != self.record.config["scale"] and f"scale={scale}" not in name:
            parts.append("selected scale" if scale == SELECTED_SCALE else scale)
        if sampling and len(self.record.samplings) > 1:
            parts.append(sampling)
        return ", ".join(parts)

    def typeset(self, text: str) -> str:
        for plain, typeset in self.presentation.typography.items():
            text = text.replace(plain, typeset)
        return text

    def conditions(self, sampling: str) -> str:
        """For a caption: `, random sampling, with 10% of the given labels wrong`, or less."""
        text = (
            f", {sampling} splits" if sampling in (PUBLISHED, FIXED) else f", {sampling} sampling"
        )
        if self.record.samplings == [_USUAL_SAMPLING]:
            text = ""
        return f"{text}, {self.noise}" if self.noise else text

    def label(self, stem: str, sampling: str) -> str:
        """For LaTeX to refer to a table that there is one of for each sampling."""
        return f"{stem}-{sampling}" if len(self.record.samplings) > 1 else stem

    def aside(self, label: str) -> str:
        aside = self.presentation.asides.get(label)
        return f" ({aside})" if aside else ""

    @property
    def noise(self) -> str:
        share = self.record.config["label_noise"]
        return f"with {100 * share:g}% of the given labels wrong" if share else ""

    @cached_property
    def caveats(self) -> list[str]:
        """What the reader of any one table or figure of results must be told."""
        caveats = [self.presentation.caveat] if self.presentation.caveat else []
        if any(entry.get("select") == "oracle" for entry in self.entries.values()):
            caveats.append(_ORACLE)
        return caveats

    def marked(self, dataset: str, sampling: str) -> dict[int, str]:
        """The label counts to mark, each with its reason."""
        return {
            mark.labels: mark.reason
            for mark in self.record.marks
            if (mark.dataset, mark.sampling) == (dataset, sampling)
        }

    def shares(self, dataset: str) -> dict[int, str]:
        """The label counts that the config gave as shares, each with its share: `10%`."""
        rows, shares = self.datasets[dataset].rows, {}
        for count in self.record.config.get("label_counts", []):
            if isinstance(count, str):
                shares[count_of_share(count, rows)] = count
        return shares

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
