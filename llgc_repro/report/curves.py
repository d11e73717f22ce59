"""Accuracy against the number of labels: the paper's Figure 1, and a plot for each data set."""

from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullLocator

from llgc_repro import drawing
from llgc_repro.drawing import figure_at, figure_text
from llgc_repro.report.names import Names
from llgc_repro.report.statistics import half_width
from llgc_repro.report.summary import CURVE_KEYS

_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.2, 1, 1.2)))
# The paper's methods look the same in every figure.
_PAPER_STYLES = {
    "l0-kmeans": (drawing.VERMILION, "o", _DASHES[0]),
    "rbf": (drawing.BLUE, "s", _DASHES[1]),
    "l1": (drawing.GREEN, "^", _DASHES[3]),
    "l0": ("#555555", "v", _DASHES[2]),
    "auto": ("#000000", "*", _DASHES[0]),
}
_OTHER_COLOURS = (drawing.ORANGE, *drawing.COLOURS[3:], "#44AA99", "#AA4499", "#117733")
# In inches. Figures are laid out by hand, which takes half the time of an automatic layout.
_LEFT, _RIGHT, _ABOVE, _BELOW, _LEGEND_LINE = 0.5, 0.1, 0.26, 0.4, 0.17
_MOST_TICKS = 10
_MOST_DISTINCT_BANDS = 6

Curve = tuple[str, str, str]


@dataclass(frozen=True, eq=False)
class Curves:
    names: Names
    accuracy: pd.DataFrame

    def draw(self, datasets: list[str], *paths: Path) -> None:
        """A panel for each of `datasets`, under one legend."""
        columns = min(4, -(-len(datasets) // 2)) if len(datasets) > 3 else len(datasets)
        rows = -(-len(datasets) // columns)
        width, height = (2.25, 2.15) if columns > 2 else (4.6 if columns == 1 else 3.6, 3.0)
        labels = [self._label(curve, datasets) for curve in self.styles]
        if len(labels) > _MOST_DISTINCT_BANDS and columns == 1:
            width, height = 6.4, 3.8
        fitting = max(1, int(columns * width / (0.5 + 0.062 * max(map(len, labels)))))
        legend_lines = -(-len(labels) // fitting)
        notes = self._notes(datasets)
        foot = 0.04 + 0.13 * len(notes)
        inches = columns * width, foot + rows * height + 0.08 + _LEGEND_LINE * legend_lines
        with figure_at(*paths, inches=inches) as figure:
            for place, dataset in enumerate(datasets):
                row, column = divmod(place, columns)
                left, bottom = column * width + _LEFT, foot + (rows - 1 - row) * height + _BELOW
                size = width - _LEFT - _RIGHT, height - _ABOVE - _BELOW
                box = left / inches[0], bottom / inches[1], size[0] / inches[0], size[1] / inches[1]
                letter = f"({ascii_lowercase[place]}) " if 1 < len(datasets) <= 26 else ""
                self._panel(figure.add_axes(box), dataset, letter, int(11 * width))
            handles = [Line2D([], [], **style) for style in self.styles.values()]
            ncols = -(-len(labels) // legend_lines)
            figure.legend(handles, labels, loc="upper center", ncols=ncols, **_LEGEND)
            figure.text(0.08 / inches[0], 0.05 / inches[1], "\n".join(notes), size=6.5, color="0.3")

    @cached_property
    def styles(self) -> dict[Curve, dict[str, Any]]:
        """Each curve differs in marker and mostly in dashes too, so colour is never needed."""
        others = zip(cycle(_OTHER_COLOURS), cycle("DP<X>hpd8"), cycle(_DASHES[1:]))
        unused, styles = dict(_PAPER_STYLES), {}
        for curve in self.names.curves:
            colour, marker, dashes = unused.pop(curve[0].removesuffix("-literal"), None) or next(
                others
            )
            filled = dashes == "-"
            styles[curve] = {
                "color": colour,
                "marker": marker,
                "linestyle": dashes,
                "linewidth": 1.5 if filled else 1.1,
                "markersize": 6 if marker == "*" else 3.6,
                "markerfacecolor": colour if filled else "white",
                "markeredgewidth": 0.9,
                "zorder": 3 if filled else 2,
            }
        return styles

    @cached_property
    def _points(self) -> dict[Any, pd.DataFrame]:
        return dict(list(self.accuracy.groupby(CURVE_KEYS)))

    @cached_property
    def _samplings(self) -> set[str]:
        return {sampling for _, _, sampling in self.names.curves}

    def _label(self, curve: Curve, datasets: list[str]) -> str:
        same_context = len({each[1:] for each in self.names.curves}) == 1
        name = figure_text(
            self.names.method(curve[0]) if same_context else self.names.method(*curve)
        )
        drawn = any((dataset, *curve) in self._points for dataset in datasets)
        return name if drawn else f"{name} (failed)"

    def _marked(self, dataset: str) -> dict[int, str]:
        marks = (self.names.marked(dataset, sampling) for sampling in sorted(self._samplings))
        return {count: reason for each in marks for count, reason in each.items()}

    def _notes(self, datasets: list[str]) -> list[str]:
        repeats = self.names.record.config["repeats"]
        reasons = {reason for dataset in datasets for reason in self._marked(dataset).values()}
        band = [f"Bands: 95% confidence intervals of the mean of {repeats} splits."] * (repeats > 1)
        marks = [f"† {'; or '.join(sorted(reasons)).capitalize()}."] * bool(reasons)
        shown, run = self.names.curves, self.names.all_curves
        selection = f"{len(shown)} of {len(run)} curves, with {' and '.join(shown[0][1:])}."
        return band + marks + [selection] * (len(shown) < len(run))

    def _panel(self, axes: Axes, dataset: str, letter: str, longest_title: int) -> None:
        config = self.names.record.config
        shade = 0.15 if len(self.styles) <= _MOST_DISTINCT_BANDS else 0.08
        for place, (curve, style) in enumerate(self.styles.items()):
            if (rows := self._points.get((dataset, *curve))) is not None:
                counts, mean = rows["labels"].to_numpy(), 100 * rows["mean"].to_numpy()
                margin = half_width(100 * rows["std"].to_numpy(), config["repeats"])
                low, high = (mean - margin).clip(0), (mean + margin).clip(max=100)
                if len(counts) > 1:
                    axes.fill_between(counts, low, high, color=style["color"], alpha=shade, lw=0)
                else:
                    counts = counts + 0.1 * (place - (len(self.styles) - 1) / 2)  # side by side
                    axes.vlines(counts, low, high, color=style["color"], alpha=0.3, lw=4)
                axes.plot(counts, mean, **style)
        counts, marked = config["label_counts"], self._marked(dataset)
        if counts[-1] > 12 * counts[0]:
            axes.set_xscale("log")
            axes.xaxis.set_minor_locator(NullLocator())
        ticks = _spaced(counts, axes.xaxis.get_transform().transform(np.array(counts)))
        axes.set_xticks(ticks, [f"{count}{'†' * (count in marked)}" for count in ticks])
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.set_ylim(top=min(axes.get_ylim()[1], 101))
        axes.tick_params(length=2.5, width=0.6, pad=2)
        axes.grid(axis="y", color="0.9", linewidth=0.5)
        axes.set_axisbelow(True)
        title = letter + figure_text(self.names.datasets[dataset], longest_title)
        axes.set_title(title, size=9, loc="left", y=1, pad=4)
        each = " a class" if self._samplings == {"per-class"} else ""
        axes.set_xlabel(f"Labelled rows{each}")
        axes.set_ylabel("Accuracy (%)")
        width, height = np.divide(axes.bbox.size, axes.figure.dpi)
        axes.xaxis.set_label_coords(0.5, -0.2 / height)
        axes.yaxis.set_label_coords(-0.3 / width, 0.5)


_LEGEND: dict[str, Any] = {
    "frameon": False,
    "handlelength": 3,
    "columnspacing": 1.2,
    "borderaxespad": 0.2,
}


def _spaced(counts: list[int], positions: np.ndarray) -> list[int]:
    """Those of `counts` that are far enough apart on the axis to be read."""
    kept = [0]
    for place, position in enumerate(positions):
        if position - positions[kept[-1]] > np.ptp(positions) / _MOST_TICKS:
            kept.append(place)
    return [counts[place] for place in kept]
