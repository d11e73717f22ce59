"""Pictures that show why: the graphs side by side, and labels spreading over two moons."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.lines import Line2D

from llgc_repro.report.document import Picture
from llgc_repro.report.names import Names, split_qualifiers, typeset
from llgc_repro.support.drawing import BLUE, VERMILION, draw_classes, figure_at, figure_text

_WITHIN, _ACROSS = "0.78", "#5c1010"
_PANEL_INCHES = 1.5
# Axes are slow to make, so one set holds all the panels. These lengths are in panels.
_PITCH, _TITLES, _KEY, _NARROWEST = 1.16, 0.24, 0.06, 2.0
_LONGEST_TITLE = 22

_MOON_COLUMNS = 3
_MOON_PITCH = np.array([1.12, -0.75])
# Scores span many orders of magnitude, so the shade follows their logarithm, over this many.
_DECADES_SHADED = 5


def draw_graphs(names: Names, pictures: dict[str, np.ndarray], path: Path) -> list[Picture]:
    """A row of panels for each data set, and a column for each graph, unless all look the same."""
    # Each key has the places in the config of a data set and a method.
    parts = [key.split("-") for key in pictures if key.startswith("edges-")]
    places = [(int(dataset), int(method)) for _, dataset, method in parts]
    looks = {
        (dataset, frozenset(map(frozenset, pictures[f"edges-{dataset}-{method}"].tolist())))
        for dataset, method in places
    }
    if len(looks) == len({dataset for dataset, _ in places}):
        return []
    datasets = sorted({dataset for dataset, _ in places})
    methods = sorted({method for _, method in places})
    width = max(_TITLES + len(methods) * _PITCH, _NARROWEST)
    height = _TITLES + len(datasets) * _PITCH + _KEY
    inches = _PANEL_INCHES * width, _PANEL_INCHES * height
    with figure_at(path, inches=inches, dots_per_inch=130) as figure:
        top = 1 + _TITLES
        axes = figure.add_axes((0, 0, 1, 1), xlim=(-_TITLES, width - _TITLES))
        axes.set_ylim(top - height, top)
        axes.set_axis_off()
        key = [Line2D([], [], color=colour, lw=1) for colour in (_WITHIN, _ACROSS)]
        labels = ["within a class", "across classes"]
        figure.legend(key, labels, loc="lower center", ncols=2, frameon=False, borderaxespad=0)
        for column, method in enumerate(methods):
            stem, qualifiers = split_qualifiers(names.method(list(names.entries)[method]))
            title = f"{figure_text(typeset(stem), _LONGEST_TITLE)}\n{qualifiers}".strip()
            axes.text(column * _PITCH + 0.5, 1 + _TITLES / 2, title, ha="center", va="center")
        for row, dataset in enumerate(datasets):
            title = figure_text(names.record.datasets[dataset].title, _LONGEST_TITLE)
            bottom = -row * _PITCH
            axes.text(-_TITLES / 2, bottom + 0.5, title, rotation=90, ha="center", va="center")
            classes, points = pictures[f"classes-{dataset}"], pictures[f"points-{dataset}"]
            for column, method in enumerate(methods):
                if (dataset, method) in places:
                    placed = points + np.array([column * _PITCH, bottom])
                    _draw_edges(axes, placed, pictures[f"edges-{dataset}-{method}"], classes)
                    draw_classes(axes, placed, classes, markersize=1.8, mew=0)
    caption = (
        "The graphs on the first two principal axes, with the two heaviest edges of up to 250 "
        "rows. Light edges join rows of one class; dark ones cross classes, and mislead."
    )
    return [Picture(path, caption)]


def draw_moons(pictures: dict[str, np.ndarray], path: Path) -> list[Picture]:
    if "moons-points" not in pictures:
        return []
    points, labelled = pictures["moons-points"], pictures["moons-labelled"]
    points = (points - points.min(axis=0)) / np.ptp(points[:, 0])
    shades = LinearSegmentedColormap.from_list("classes", [VERMILION, "0.92", BLUE])
    with figure_at(path, inches=(7.2, 3.3)) as figure:
        axes = figure.add_axes((0, 0, 1, 1), xlim=(-0.06, 3.3), ylim=(-0.8, 0.74))
        axes.set_axis_off()
        frames = zip(pictures["moons-steps"], pictures["moons-scores"], strict=True)
        for place, (step, scores) in enumerate(frames):
            row, column = divmod(place, _MOON_COLUMNS)
            corner = _MOON_PITCH * [column, row]
            largest = scores.max(axis=1).clip(10.0**-_DECADES_SHADED, 1)
            strength = 1 + np.log10(largest) / _DECADES_SHADED
            side = np.sign(scores[:, 0] - scores[:, 1])
            x, y = (points + corner).T
            axes.scatter(x, y, c=shades((1 + side * strength) / 2), s=9, ec="0.6", lw=0.2)
            for at, colour, marker in zip(labelled, (BLUE, VERMILION), "os", strict=True):
                axes.plot(x[at], y[at], marker, color=colour, ms=7, mec="black")
            axes.text(corner[0] + 0.5, corner[1] + 0.62, f"Step {step}", ha="center", size=9)
    caption = (
        "The iteration of LLGC spreading two labels over two moons, on the RBF graph. "
        "A deeper shade is a larger score."
    )
    return [Picture(path, caption)]


def _draw_edges(axes: Axes, points: np.ndarray, edges: np.ndarray, classes: np.ndarray) -> None:
    ends = classes[edges]
    crossing = (ends[:, 0] != ends[:, 1]) & (ends >= 0).all(axis=1)
    for chosen, colour in ((~crossing, _WITHIN), (crossing, _ACROSS)):
        # One line with gaps is far quicker to draw than many.
        gaps = np.full((chosen.sum(), 1, 2), np.nan)
        line = np.hstack([points[edges[chosen]], gaps]).reshape(-1, 2)
        axes.plot(*line.T, c=colour, lw=0.35)
