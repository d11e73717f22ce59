"""What methods and data sets are called in tables, figures and file names."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from llgc_repro.experiment.record import RunRecord

PAPER_NAMES = {"rbf": "LLGC", "l1": "LLGC(l1)", "l0": "LLGC(l0)", "l0-kmeans": "LLGC(l0,K)"}
# More curves than this cannot be told apart.
MOST_CURVES = 12
MOST_CURVES_TABULATED = 100


def role(entry: dict[str, Any]) -> str:
    """What a method is, whatever its name and settings: `l0`, `knn+poisson`, `1nn`."""
    if "graph" not in entry:
        return str(entry.get("method") or entry["classifier"])
    graph = str(entry["graph"]).removesuffix("-literal")
    return graph if entry["propagation"] == "llgc" else f"{graph}+{entry['propagation']}"


def plot_files(dataset_names: list[str]) -> list[str]:
    """A safe and distinct file name for each data set's own plot."""
    stems = [re.sub(r"\W+", "-", name.casefold())[:50].strip("-") for name in dataset_names]
    uses = Counter(stems)
    return [
        f"accuracy-{stem}.png" if uses[stem] == 1 else f"accuracy-{stem}.{place}.png"
        for place, stem in enumerate(stems, 1)
    ]


@dataclass(frozen=True, eq=False)
class Names:
    record: RunRecord

    @cached_property
    def entries(self) -> dict[str, dict[str, Any]]:
        return {entry["name"]: entry for entry in self.record.config["methods"]}

    @cached_property
    def datasets(self) -> dict[str, str]:
        return {dataset.name: dataset.title for dataset in self.record.datasets}

    @property
    def scales(self) -> list[str]:
        return list(self.record.config["scale"])

    @property
    def samplings(self) -> list[str]:
        return list(self.record.config["sampling"])

    def method(self, name: str, scale: str | None = None, sampling: str | None = None) -> str:
        """The paper's name for one of its own, then any scale or sampling that the run varies."""
        entry = self.entries[name]
        kind, bracket, settings = name.partition("[")
        if role(entry) in PAPER_NAMES and kind == entry["graph"]:
            literal = ", row by row" if kind.endswith("-literal") else ""
            name = f"{PAPER_NAMES[role(entry)]}{literal} {bracket}{settings}".strip()
        varied = [scale] * (len(self.scales) > 1) + [sampling] * (len(self.samplings) > 1)
        return ", ".join([name, *filter(None, varied)])

    def sampling_suffix(self, sampling: str) -> str:
        return f", {sampling} sampling" if len(self.samplings) > 1 else ""

    @cached_property
    def all_curves(self) -> list[tuple[str, str, str]]:
        """Each method, scale and sampling."""
        return [(m, s, p) for p in self.samplings for s in self.scales for m in self.entries]

    @cached_property
    def curves(self) -> list[tuple[str, str, str]]:
        """Those to plot: all, else those of the first scale and sampling, else a selection."""
        if len(self.all_curves) <= MOST_CURVES:
            return self.all_curves
        methods = list(self.entries)
        if len(methods) > MOST_CURVES:
            first_of_kind = {role(self.entries[name]): name for name in reversed(methods)}
            spread = methods[:: -(-len(methods) // MOST_CURVES)]
            firsts = [name for name in methods if name in first_of_kind.values()]
            methods = firsts if len(firsts) > 1 else spread
        return [(name, self.scales[0], self.samplings[0]) for name in methods[:MOST_CURVES]]

    @property
    def tabulated(self) -> list[tuple[str, str, str]]:
        """Those to give in full, label count by label count: all, unless the sweep is large."""
        return self.all_curves if len(self.all_curves) <= MOST_CURVES_TABULATED else self.curves

    def marked(self, dataset: str, sampling: str) -> dict[int, str]:
        """The label counts to mark, each with its reason."""
        marks = self.record.marks
        return {m.labels: m.reason for m in marks if (m.dataset, m.sampling) == (dataset, sampling)}
