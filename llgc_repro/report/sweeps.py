"""What a figure of accuracy shows: the setting on its x-axis, its panels and their lines."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from llgc_repro.methods.variants import setting_text
from llgc_repro.numerics.statistics import half_width
from llgc_repro.report.names import MOST_CURVES, CurveKey, Names

LABELS = "labels"
# Samplings and levels of noise share a panel as long as their dashes can be told apart.
MOST_CONTEXTS = 4


class Point(NamedTuple):
    dataset: str
    panel: str  # what follows the data set in its title
    line: tuple[str, str]  # its method's title, and its sampling and noise if the panel has several
    x: Any
    mean: float
    margin: float


def swept_settings(names: Names) -> dict[str, set[Any]]:
    """Each setting that the run has at several values, with those."""
    values: dict[str, set[Any]] = {}
    for curve in names.all_curves:
        for key, value in _settings(names, curve).items():
            values.setdefault(key, set()).add(value)
    return {key: taken for key, taken in values.items() if len(taken) > 1}


def default_setting(names: Names) -> str:
    """The label count or, where there is just one, the number that a method sweeps most finely."""
    swept = swept_settings(names) if names.has_one_label_count else {}
    numbers = {key: sum(map(is_number, values)) for key, values in swept.items()}
    axes = [key for key in swept if numbers[key] > 1 and Sweep(names, key).lines["is_swept"].any()]
    return max(axes, key=lambda key: numbers[key], default=LABELS)


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


@dataclass(frozen=True, eq=False)
class Sweep:
    """Curves that differ only in `setting` form one line. A method that lacks it is level."""

    names: Names
    setting: str

    @cached_property
    def lines(self) -> pd.DataFrame:
        """For each curve, the `title` and the `context` of its line, and its `x`."""
        names, rows = self.names, []
        for curve in names.all_curves:
            settings = _settings(names, curve)
            place = self.setting in settings, settings.get(self.setting)
            rows.append((*curve, self._title(curve), self._context(settings), *place))
        columns = [*CurveKey._fields, "title", "context", "has_setting", "x"]
        lines = pd.DataFrame(rows, columns=columns, dtype=object).astype({"has_setting": bool})
        by_line = lines.assign(x=lines["x"].map(str)).groupby(["title", "context"])
        # A user's function that is given the setting only in some entries has a default for it.
        lines["has_setting"] = by_line["has_setting"].transform("any")
        return lines.assign(is_swept=by_line["x"].transform("nunique") > 1)

    @cached_property
    def shown(self) -> pd.DataFrame:
        """Those of `lines` that fit in a figure."""
        lines = self.lines
        if self.setting == LABELS:
            candidates = [curve.candidate for curve in self.names.curves]
            return lines[pd.MultiIndex.from_frame(lines[["method", "scale"]]).isin(candidates)]
        lines = lines.assign(is_highlighted=lines["method"] == self.names.record.highlight)
        titles = lines.sort_values(["is_highlighted", "is_swept", "has_setting"], ascending=False)
        return lines[lines["title"].isin(titles["title"].unique()[:MOST_CURVES])]

    @cached_property
    def level_titles(self) -> set[str]:
        lines = self.shown
        return set() if self.setting == LABELS else set(lines.loc[~lines["has_setting"], "title"])

    @cached_property
    def contexts_share_a_panel(self) -> bool:
        lines = self.shown[["title", "context"]].drop_duplicates()
        return len(lines) <= MOST_CURVES and lines["context"].nunique() <= MOST_CONTEXTS

    def points(self, scores: pd.DataFrame) -> list[Point]:
        """Those of `scores` that are shown."""
        names, points = self.names, []
        rows = self.shown.merge(scores).sort_values("labels", kind="stable")
        repeats = rows["dataset"].map({name: each.repeats for name, each in names.datasets.items()})
        rows["margin"] = half_width(rows["std"].to_numpy(), repeats.to_numpy(int))
        for row in rows.to_dict("records"):
            dataset, count, context = row["dataset"], row["labels"], row["context"]
            labels = names.shares(dataset).get(count, count)
            panel = "" if self.setting == LABELS else f", {labels} labels"
            if not self.contexts_share_a_panel:
                panel, context = panel + context, ""
            x = count if self.setting == LABELS else row["x"]
            line = row["title"], context
            points.append(Point(dataset, panel, line, x, row["mean"], row["margin"]))
        return points

    def _title(self, curve: CurveKey) -> str:
        """The method's, less the setting."""
        names, entry = self.names, self.names.entries[curve.method]
        title = names.method(curve.method, None if self.setting == "scale" else curve.scale)
        if self.setting in ("graph", "propagation") and self.setting in entry:
            # These two are spelt as in `knn+poisson`.
            value = re.escape(entry[self.setting].rpartition(":")[2])
            title = title.replace(names.method(curve.method), curve.method)
            return re.sub(rf"\+{value}\b", "", re.sub(rf"^{value}(?![\w-])", "graph", title))
        value = setting_text(_settings(names, curve).get(self.setting))
        pair = re.escape(f"{self.setting}={value}")
        return re.sub(rf" ?\[{pair}\]| {pair}(?=[ \]])|(?<=\[){pair} ", "", title)

    def _context(self, settings: dict[str, Any]) -> str:
        """The sampling and the noise, where the run varies them and the axis does not show them."""
        names, context = self.names, ""
        if self.setting != "sampling" and len(names.sampling_kinds) > 1:
            context += f", {settings['sampling']}"
        if self.setting != "label_noise" and names.sweeps_noise:
            context += f", {100 * settings['label_noise']:g}% wrong"
        return context


def _settings(names: Names, curve: CurveKey) -> dict[str, Any]:
    """Those of the method, of a user's own code and of the protocol, side by side."""
    settings: dict[str, Any] = {}
    for key, value in names.entries[curve.method].items():
        if key not in ("name", "variants"):
            settings |= value if isinstance(value, dict) else {key: value}
    settings = {key: str(v) if isinstance(v, list | dict) else v for key, v in settings.items()}
    sampling, noise = names.record.protocol(curve.sampling)
    return settings | {"scale": curve.scale, "sampling": sampling, "label_noise": noise}
