"""Accuracy against the number of labels: a panel for each data set, under one legend."""

import math
import textwrap
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullLocator

from llgc_repro.report.names import CurveKey, Names, split_qualifiers
from llgc_repro.report.statistics import half_width
from llgc_repro.report.strokes import line_styles
from llgc_repro.report.summary_tables import CURVE_KEYS
from llgc_repro.support.drawing import figure_at, figure_text

# In inches. Figures are laid out by hand, which takes half the time of an automatic layout.
_LEFT, _RIGHT, _ABOVE, _BELOW, _EDGE = 0.5, 0.1, 0.26, 0.4, 0.06
_X_LABEL_GAP, _Y_LABEL_GAP = 0.2, 0.3
_LEGEND_LINE, _LEGEND_HANDLE, _NOTE_LINE = 0.17, 0.5, 0.13
_LEGEND_LETTER, _NOTE_LETTER, _CAVEAT_LETTER, _TITLE_LETTER = 0.062, 0.052, 0.06, 0.09
_PANEL_BY_COLUMNS = {1: (4.6, 3.0), 2: (3.6, 3.0), 3: (2.25, 2.15), 4: (2.25, 2.15)}
_CROWDED_PANEL = 6.4, 3.8

_MOST_TICKS = 10
_MOST_DISTINCT_BANDS = 6
# The axis is logarithmic if the largest label count is over this many times the smallest.
_WIDEST_LINEAR_RANGE = 12
# At a single label count the methods stand side by side, this many labels apart.
_DODGE = 0.1


@dataclass(frozen=True, eq=False)
class Curves:
    names: Names
    accuracy: pd.DataFrame

    def draw(self, datasets: list[str], *paths: Path) -> None:
        rows, columns = _grid(len(datasets))
        crowded = columns == 1 and len(self._styles) > _MOST_DISTINCT_BANDS
        width, height = _CROWDED_PANEL if crowded else _PANEL_BY_COLUMNS[columns]
        full_width = columns * width

        labels = [self._label(curve, datasets) for curve in self._styles]
        widest_entry = _LEGEND_HANDLE + _LEGEND_LETTER * max(map(len, labels))
        legend_lines = math.ceil(len(labels) / max(1, int(full_width / widest_entry)))
        notes = _wrapped(self._notes(datasets), full_width / _NOTE_LETTER)
        caveats = _wrapped(self.names.caveats, full_width / _CAVEAT_LETTER)
        above_notes = _EDGE + _NOTE_LINE * len(notes)
        foot = above_notes + _NOTE_LINE * len(caveats)
        full_height = foot + rows * height + _LEGEND_LINE * legend_lines + _EDGE

        with figure_at(*paths, inches=(full_width, full_height)) as figure:
            for place, dataset in enumerate(datasets):
                row, column = divmod(place, columns)
                box = (
                    (column * width + _LEFT) / full_width,
                    (foot + (rows - 1 - row) * height + _BELOW) / full_height,
                    (width - _LEFT - _RIGHT) / full_width,
                    (height - _ABOVE - _BELOW) / full_height,
                )
                title = figure_text(self.names.dataset_titles[dataset], int(width / _TITLE_LETTER))
                if 1 < len(datasets) <= len(ascii_lowercase):
                    title = f"({ascii_lowercase[place]}) {title}"
                axes = figure.add_axes(box)
                self._draw_curves(axes, dataset)
                self._mark_counts(axes, dataset)
                self._dress(axes, title)
            figure.legend(
                [Line2D([], [], **style) for style in self._styles.values()],
                labels,
                loc="upper center",
                ncols=math.ceil(len(labels) / legend_lines),
                frameon=False,
                handlelength=3,
                columnspacing=1.2,
                borderaxespad=0.2,
            )
            left = _EDGE / full_width
            figure.text(left, _EDGE / full_height, "\n".join(notes), size=6.5, color="0.3")
            figure.text(left, above_notes / full_height, "\n".join(caveats), size=7, weight="bold")

    @cached_property
    def _styles(self) -> dict[CurveKey, dict[str, Any]]:
        return line_styles(self.names)

    @cached_property
    def _points(self) -> dict[Any, pd.DataFrame]:
        return dict(list(self.accuracy.sort_values("labels").groupby(CURVE_KEYS)))

    @cached_property
    def _samplings(self) -> list[str]:
        return list(dict.fromkeys(curve.sampling for curve in self.names.curves))

    @cached_property
    def _share_a_context(self) -> bool:
        return len({(curve.scale, curve.sampling) for curve in self.names.curves}) == 1

    def _label(self, curve: CurveKey, datasets: list[str]) -> str:
        title = self.names.method(curve.method)
        stem, qualifiers = split_qualifiers(title)
        label = figure_text(self.names.typeset(stem)) + qualifiers
        if not self._share_a_context:
            label += self.names.method(*curve).removeprefix(title)
        is_drawn = any((dataset, *curve) in self._points for dataset in datasets)
        return label if is_drawn else f"{label} (failed)"

    def _marked(self, dataset: str) -> dict[int, str]:
        marked: dict[int, str] = {}
        for sampling in self._samplings:
            marked |= self.names.marked(dataset, sampling)
        return marked

    def _notes(self, datasets: list[str]) -> list[str]:
        names = self.names
        notes = []
        conditions = (
            names.conditions(self._samplings[0]) if len(self._samplings) == 1 else names.noise
        )
        if conditions:
            notes.append(f"{conditions.removeprefix(', ').capitalize()}.")
        repeats = sorted({names.datasets[dataset].repeats for dataset in datasets} - {1})
        if repeats:
            splits = " or ".join(map(str, repeats))
            notes.append(f"Bands: 95% confidence intervals of the mean of {splits} splits.")
        reasons = {reason for dataset in datasets for reason in self._marked(dataset).values()}
        if reasons:
            notes.append(f"† {'; or '.join(sorted(reasons)).capitalize()}.")
        if len(names.curves) < len(names.all_curves):
            scale = f", with the scale {names.curves[0].scale}" if self._share_a_context else ""
            notes.append(f"{len(names.curves)} of {len(names.all_curves)} curves{scale}.")
        return notes

    def _draw_curves(self, axes: Axes, dataset: str) -> None:
        shade = 0.15 if len(self._styles) <= _MOST_DISTINCT_BANDS else 0.08
        middle = (len(self._styles) - 1) / 2
        for place, (curve, style) in enumerate(self._styles.items()):
            rows = self._points.get((dataset, *curve))
            if rows is None:
                continue
            counts, mean = rows["labels"].to_numpy(), 100 * rows["mean"].to_numpy()
            margin = half_width(100 * rows["std"].to_numpy(), self.names.datasets[dataset].repeats)
            low, high = (mean - margin).clip(min=0), (mean + margin).clip(max=100)
            if len(counts) > 1:
                axes.fill_between(counts, low, high, color=style["color"], alpha=shade, lw=0)
            else:
                counts = counts + _DODGE * (place - middle)
                axes.vlines(counts, low, high, color=style["color"], alpha=0.3, lw=4)
            axes.plot(counts, mean, **style)

    def _mark_counts(self, axes: Axes, dataset: str) -> None:
        counts = self.names.datasets[dataset].label_counts
        if counts[-1] > _WIDEST_LINEAR_RANGE * counts[0]:
            axes.set_xscale("log")
            axes.xaxis.set_minor_locator(NullLocator())
        positions = axes.xaxis.get_transform().transform(np.array(counts))
        ticks = _spaced(counts, positions)
        marked, shares = self._marked(dataset), self.names.shares(dataset)
        texts = [
            shares.get(count, str(count)) + ("†" if count in marked else "") for count in ticks
        ]
        axes.set_xticks(ticks, texts)

    def _dress(self, axes: Axes, title: str) -> None:
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.set_ylim(top=min(axes.get_ylim()[1], 101))  # room for a marker at 100%
        axes.tick_params(length=2.5, width=0.6, pad=2)
        axes.grid(axis="y", color="0.9", linewidth=0.5)
        axes.set_axisbelow(True)
        axes.set_title(title, size=9, loc="left", y=1, pad=4)
        is_per_class = self._samplings == ["per-class"]
        axes.set_xlabel("Labelled rows a class" if is_per_class else "Labelled rows")
        axes.set_ylabel("Accuracy (%)")
        width, height = np.divide(axes.bbox.size, axes.figure.dpi)
        axes.xaxis.set_label_coords(0.5, -_X_LABEL_GAP / height)
        axes.yaxis.set_label_coords(-_Y_LABEL_GAP / width, 0.5)


def _grid(panels: int) -> tuple[int, int]:
    """Rows and columns: up to three panels in one row, up to eight in two, then four a row."""
    columns = panels if panels <= 3 else min(max(_PANEL_BY_COLUMNS), math.ceil(panels / 2))
    return math.ceil(panels / columns), columns


def _wrapped(texts: list[str], letters: float) -> list[str]:
    return [line for text in texts for line in textwrap.wrap(text, int(letters))]


def _spaced(counts: list[int], positions: np.ndarray) -> list[int]:
    """Those of `counts` that are far enough apart on the axis to be read."""
    kept = [0]
    for place, position in enumerate(positions):
        if position - positions[kept[-1]] > np.ptp(positions) / _MOST_TICKS:
            kept.append(place)
    return [counts[place] for place in kept]
