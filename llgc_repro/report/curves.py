"""Accuracy against the number of labels, or another setting: panels under one legend."""

import math
import textwrap
from collections import defaultdict
from itertools import cycle
from pathlib import Path
from string import ascii_lowercase
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullLocator

from llgc_repro.methods.variants import setting_text
from llgc_repro.numerics.statistics import half_width
from llgc_repro.paper.readings import paper_kind
from llgc_repro.report.names import MOST_CURVES, Names, split_qualifiers, typeset
from llgc_repro.report.sweeps import LABELS, is_quantity, lines_along, lines_shown
from llgc_repro.support.drawing import BLUE, COLOURS, GREEN, VERMILION, figure_at, figure_text

# In inches. Figures are laid out by hand, which takes half the time of an automatic layout.
_LEFT, _RIGHT, _ABOVE, _BELOW, _EDGE = 0.5, 0.1, 0.26, 0.4, 0.06
_X_LABEL_GAP, _Y_LABEL_GAP = 0.2, 0.3
_LEGEND_LINE, _LEGEND_HANDLE, _NOTE_LINE = 0.17, 0.5, 0.13
_LEGEND_LETTER, _NOTE_LETTER, _CAVEAT_LETTER, _TITLE_LETTER = 0.062, 0.052, 0.06, 0.09
_PANEL_BY_COLUMNS = {1: (4.6, 3.0), 2: (3.6, 3.0)}
_SMALL_PANEL, _CROWDED_PANEL = (2.25, 2.15), (6.4, 3.8)
_USUAL_COLUMNS, _MOST_COLUMNS = 4, 6

_MOST_TICKS = 10
_MOST_DISTINCT_BANDS = 6
# The axis is logarithmic if its largest value is over this many times its smallest.
_WIDEST_LINEAR_RANGE = 12
# At a single label count the methods are bars side by side, this many labels apart.
_BAR_PITCH = 0.1
_POINT = ["title", "context", "x", "mean", "margin"]
_COMMONEST: dict[str, Any] = {"color": "0.72", "linewidth": 2.2, "zorder": 0.8}


class Stroke(NamedTuple):
    """All differ in marker, and most in dashes, so colour is never needed."""

    colour: str
    marker: str
    dashes: Any


_SOLID, _DASHED, _DOTTED, _DASH_DOTTED = "-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.2, 1, 1.2))
_DASHES = _SOLID, _DASHED, _DOTTED, _DASH_DOTTED
_COLOURS = (*COLOURS, "#44AA99", "#AA4499", "#117733")
_MARKERS = "sD^P<X>hpd8v"
_HIGHLIGHT = Stroke(VERMILION, "o", _SOLID)
_STROKES = {
    "auto": Stroke("#000000", "*", _SOLID),
    "l0-kmeans": _HIGHLIGHT,
    "rbf": Stroke(BLUE, "s", _DASHED),
    "l1": Stroke(GREEN, "^", _DASH_DOTTED),
    "l0": Stroke("#555555", "v", _DOTTED),
}


class AccuracyFigure:
    """Accuracy against `setting`. `points` has a row for each point of each line in each panel."""

    def __init__(self, names: Names, scores: pd.DataFrame, setting: str) -> None:
        self.names, self.setting, self.all_lines = names, setting, lines_along(names, setting)
        self.lines = lines = lines_shown(names, setting, self.all_lines)
        self.level_titles = set(lines.loc[lines["is_level"], "title"])
        points = lines.merge(scores).sort_values("labels", kind="stable")
        repeats = points["dataset"].map({name: d.repeats for name, d in names.datasets.items()})
        points["margin"] = half_width(points["std"].to_numpy(), repeats.to_numpy(int))
        if setting == LABELS:
            points = points.assign(x=points["labels"], panel="")
        else:
            counts = zip(points["dataset"], points["labels"], strict=True)
            points["panel"] = [f", {names.shares(name).get(n, n)} labels" for name, n in counts]

        # Samplings and levels of noise share a panel as long as their dashes can be told apart.
        contexts, strokes = lines["context"].unique(), self._strokes()
        is_few = len(lines.drop_duplicates(["title", "context"])) <= MOST_CURVES
        if is_few and 1 < len(contexts) <= len(_DASHES):
            self.styles = {
                (title, context): _style(stroke._replace(dashes=dashes))
                for title, stroke in strokes.items()
                for context, dashes in zip(contexts, _DASHES, strict=False)
            }
        else:
            self.styles = {(title, ""): _style(stroke) for title, stroke in strokes.items()}
            points = points.assign(panel=points["panel"] + points["context"], context="")
        self.points = {name: points[points["dataset"] == name] for name in names.datasets}

    def draw(self, datasets: list[str], *paths: Path) -> None:
        panels = [(dataset, *panel) for dataset in datasets for panel in self._panels(dataset)]
        rows, columns = _grid(len(panels), len(datasets))
        crowded = columns == 1 and len(self.styles) > _MOST_DISTINCT_BANDS
        width, height = _CROWDED_PANEL if crowded else _PANEL_BY_COLUMNS.get(columns, _SMALL_PANEL)
        full_width = columns * width

        legend = self._legend(datasets)
        legend_lines = _legend_lines([label for label, _ in legend], full_width)
        notes = _wrapped([" ".join(self._notes(datasets))], full_width / _NOTE_LETTER)
        caveats = _wrapped(self.names.caveats, full_width / _CAVEAT_LETTER)
        above_notes = _EDGE + _NOTE_LINE * len(notes)
        foot = above_notes + _NOTE_LINE * len(caveats)
        full_height = foot + rows * height + _LEGEND_LINE * legend_lines + _EDGE

        with figure_at(*paths, inches=(full_width, full_height)) as figure:
            of_dataset: dict[str, Axes] = {}
            for place, (dataset, qualifier, points) in enumerate(panels):
                row, column = divmod(place, columns)
                box = (
                    (column * width + _LEFT) / full_width,
                    (foot + (rows - 1 - row) * height + _BELOW) / full_height,
                    (width - _LEFT - _RIGHT) / full_width,
                    (height - _ABOVE - _BELOW) / full_height,
                )
                letters = int(width / _TITLE_LETTER)
                title = figure_text(self.names.titles[dataset], letters) + qualifier
                if 1 < len(panels) == len(datasets) <= len(ascii_lowercase):
                    title = f"({ascii_lowercase[place]}) {title}"
                axes = of_dataset[dataset] = figure.add_axes(box, sharey=of_dataset.get(dataset))
                self._draw_panel(axes, dataset, points)
                self._dress(axes, title, size=9 * min(1, letters / len(title)))
            for axes in of_dataset.values():
                axes.set_ylim(top=min(axes.get_ylim()[1], 101))  # room for a marker at 100%
            figure.legend(
                [Line2D([], [], **style) for _, style in legend],
                [label for label, _ in legend],
                loc="upper center",
                ncols=math.ceil(len(legend) / legend_lines),
                frameon=False,
                handlelength=3,
                columnspacing=1.2,
                borderaxespad=0.2,
            )
            left = _EDGE / full_width
            figure.text(left, _EDGE / full_height, "\n".join(notes), size=6.5, color="0.3")
            figure.text(left, above_notes / full_height, "\n".join(caveats), size=7, weight="bold")

    def _panels(self, dataset: str) -> list[tuple[Any, pd.DataFrame]]:
        """A data set on which every method failed has an empty one."""
        points = self.points[dataset]
        return list(points.groupby("panel", sort=False)) or [("", points)]

    def _strokes(self) -> dict[str, Stroke]:
        """For each title. Solid ones stand out, and a highlight is the only one."""
        names, lines = self.names, self.lines
        highlighted = lines.loc[lines["method"] == names.record.highlight, "title"]
        granted = dict.fromkeys(highlighted[:1], _HIGHLIGHT)
        for title, method in zip(lines["title"], lines["method"], strict=True):
            kind = paper_kind(names.entries[method]) if names.paper_title(method) else method
            wish = _STROKES.get(kind)
            if wish and all(wish.colour != stroke.colour for stroke in granted.values()):
                is_outshone = len(highlighted) and wish.dashes == _SOLID
                granted.setdefault(title, wish._replace(dashes=_DASHED) if is_outshone else wish)
        taken = {part for stroke in granted.values() for part in stroke}
        spare = map(
            Stroke,
            cycle(colour for colour in _COLOURS if colour not in taken),
            cycle(marker for marker in _MARKERS if marker not in taken),
            cycle([_DASHED, _DOTTED, _DASH_DOTTED]),
        )
        strokes = {title: granted.get(title) or next(spare) for title in lines["title"].unique()}
        return strokes | {title: strokes[title]._replace(marker="") for title in self.level_titles}

    def _legend(self, datasets: list[str]) -> list[tuple[str, dict[str, Any]]]:
        drawn = {title for dataset in datasets for title in self.points[dataset]["title"]}
        legend = []
        for (title, context), style in self.styles.items():
            stem, qualifiers = split_qualifiers(title)
            failed = "" if title in drawn else " (failed)"
            legend.append((figure_text(typeset(stem)) + qualifiers + context + failed, style))
        if any(map(self._shows_commonest_class, datasets)):
            legend.append(("commonest class's share", _COMMONEST))
        return legend

    def _shows_commonest_class(self, dataset: str) -> bool:
        """In the paper's figure, and wherever a method does no better. Else it wastes the axis."""
        is_reached = self.points[dataset]["mean"].min() <= self.names.largest_share(dataset)
        return is_reached or self.names.is_about_the_paper

    def _marked(self, dataset: str) -> dict[int, str]:
        return self.names.marked(dataset) if self.setting == LABELS else {}

    def _notes(self, datasets: list[str]) -> list[str]:
        names, notes = self.names, []
        # What all samplings have in common.
        conditions = [names.conditions(each).split(", ")[1:] for each in names.record.samplings]
        if shared := [part for part in conditions[0] if all(part in each for each in conditions)]:
            notes.append(f"{', '.join(shared).capitalize()}.")
        repeats = sorted({names.datasets[dataset].repeats for dataset in datasets} - {1})
        if repeats:
            splits = " or ".join(map(str, repeats))
            notes.append(f"Means of {splits} splits, with 95% confidence intervals.")
        reasons = {reason for dataset in datasets for reason in self._marked(dataset).values()}
        if reasons:
            notes.append(f"† {'; or '.join(sorted(reasons)).capitalize()}.")
        if self.level_titles:
            notes.append(f"A line without markers is of a method that has no {self.setting}.")
        shown, every = (lines["title"].nunique() for lines in (self.lines, self.all_lines))
        if shown < every:
            notes.append(f"{shown} of {every} curves.")
        return notes

    def _draw_panel(self, axes: Axes, dataset: str, points: pd.DataFrame) -> None:
        places = self._mark_axis(axes, dataset)
        shade = 0.15 if len(self.styles) <= _MOST_DISTINCT_BANDS else 0.08
        middle = (len(self.styles) - 1) / 2
        lines = defaultdict(list)
        for title, context, x, mean, margin in points[_POINT].to_numpy().tolist():
            for value in places if title in self.level_titles else [x]:
                lines[title, context].append((places[value], 100 * mean, 100 * margin))
        for turn, (line, style) in enumerate(self.styles.items()):
            if line not in lines:
                continue
            x, mean, margin = np.transpose(sorted(lines[line]))
            low, high = (mean - margin).clip(min=0), (mean + margin).clip(max=100)
            if len(places) == 1:
                x = x + _BAR_PITCH * (turn - middle)
                axes.bar(x, mean, 0.8 * _BAR_PITCH, color=style["color"], alpha=0.25)
                axes.text(x[0], 2, f"{mean[0]:.1f}", ha="center", size=7, rotation=90)
            if len(x) > 1:
                axes.fill_between(x, low, high, color=style["color"], alpha=shade, lw=0)
            else:
                axes.vlines(x, low, high, color=style["color"], alpha=0.5, lw=2)
            axes.add_line(Line2D(x, mean, **style))
        if self._shows_commonest_class(dataset):
            axes.axhline(100 * self.names.largest_share(dataset), **_COMMONEST)
        axes.autoscale_view()

    def _mark_axis(self, axes: Axes, dataset: str) -> dict[Any, float]:
        """Set the ticks, and give the place of each value. Words are evenly spaced."""
        values: list[Any] = self.names.datasets[dataset].label_counts
        if self.setting != LABELS:
            values = list(dict.fromkeys(self.lines.loc[~self.lines["is_level"], "x"]))
            values.sort(key=lambda value: value if is_quantity(value) else -math.inf)
        places = values
        if not all(map(is_quantity, values)):
            places = list(range(len(values)))
            axes.set_xlim(-0.3, len(values) - 0.7)
        elif 0 < _WIDEST_LINEAR_RANGE * places[0] < places[-1]:
            axes.set_xscale("log")
            axes.xaxis.set_minor_locator(NullLocator())
        ticks = _spaced(axes.xaxis.get_transform().transform(np.array(places, dtype=float)))
        shares = self.names.shares(dataset) if self.setting == LABELS else {}
        marked = self._marked(dataset)
        texts = [shares.get(each, _tick_text(each)) + "†" * (each in marked) for each in values]
        axes.set_xticks([places[tick] for tick in ticks], [texts[tick] for tick in ticks])
        return dict(zip(values, places, strict=True))

    def _dress(self, axes: Axes, title: str, size: float) -> None:
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.tick_params(length=2.5, width=0.6, pad=2)
        axes.grid(axis="y", color="0.9", linewidth=0.5)
        axes.set_axisbelow(True)
        axes.set_title(title, size=size, loc="left", y=1, pad=4)
        labels = "Labelled rows" + " a class" * (self.names.sampling_kinds == ["per-class"])
        spelt = {LABELS: labels, "label_noise": "Share of wrong labels"}
        axes.set_xlabel(spelt.get(self.setting, self.setting))
        axes.set_ylabel("Accuracy (%)")
        width, height = np.divide(axes.bbox.size, axes.figure.dpi)
        axes.xaxis.set_label_coords(0.5, -_X_LABEL_GAP / height)
        axes.yaxis.set_label_coords(-_Y_LABEL_GAP / width, 0.5)


def _style(stroke: Stroke) -> dict[str, Any]:
    stands_out = stroke.dashes == _SOLID
    return {
        "color": stroke.colour,
        "marker": stroke.marker,
        "linestyle": stroke.dashes,
        "linewidth": 1.5 if stands_out else 1.1,
        "ms": 6 if stroke.marker == "*" else 3.6,  # a star looks smaller
        "markerfacecolor": stroke.colour if stands_out else "white",
        "markeredgewidth": 0.9,
        "zorder": 3 if stands_out else 2,
    }


def _grid(panels: int, datasets: int) -> tuple[int, int]:
    """Rows and columns. Data sets with several panels get a row each, and else rows are even."""
    columns = panels if panels <= 3 else min(_USUAL_COLUMNS, math.ceil(panels / 2))
    if 1 < datasets < panels <= datasets * _MOST_COLUMNS:
        columns = math.ceil(panels / datasets)
    return math.ceil(panels / columns), columns


def _legend_lines(labels: list[str], inches: float) -> int:
    """The fewest with which the legend fits. It fills one column after another."""
    widths = _LEGEND_HANDLE + _LEGEND_LETTER * np.array([len(label) for label in labels])
    for lines in range(1, len(labels)):
        if sum(map(max, np.array_split(widths, math.ceil(len(labels) / lines)))) <= inches:
            return lines
    return len(labels)


def _wrapped(texts: list[str], letters: float) -> list[str]:
    return [line for text in texts for line in textwrap.wrap(text, int(letters))]


def _tick_text(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else figure_text(setting_text(value), 14)


def _spaced(positions: np.ndarray) -> list[int]:
    """The indices of those that are far enough apart on the axis to be read."""
    kept = [0]
    for place, position in enumerate(positions):
        if position - positions[kept[-1]] > np.ptp(positions) / _MOST_TICKS:
            kept.append(place)
    return kept
