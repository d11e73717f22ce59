"""Pictures that show why: the graphs side by side, and labels spreading over two moons."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.lines import Line2D

from llgc_repro.drawing import BLUE, VERMILION, draw_classes, figure_at, figure_text
from llgc_repro.report.document import Picture
from llgc_repro.report.names import Names

_PANEL_INCHES = 1.5
_WITHIN, _ACROSS = "0.78", "#5c1010"
_GAP = 0.16  # between panels, as a share of one


def draw_graphs(names: Names, pictures: dict[str, np.ndarray], path: Path) -> list[Picture]:
    """A row of panels for each data set, and a column for each graph."""
    drawn = [tuple(map(int, key.split("-")[1:])) for key in pictures if key.startswith("edges-")]
    if not drawn:
        return []
    datasets, methods = (sorted(set(places)) for places in zip(*drawn, strict=True))
    titles, entries = list(names.datasets.values()), list(names.entries)
    width, height = (len(places) * (1 + _GAP) + 0.12 for places in (methods, datasets))
    width, height = max(width, 2), height + 0.1  # room for the key
    inches = _PANEL_INCHES * width, _PANEL_INCHES * height
    with figure_at(path, inches=inches, dots_per_inch=130) as figure:
        # Axes are slow to make, so one set holds all the panels, each a unit square.
        axes = figure.add_axes((0, 0, 1, 1), xlim=(-0.18, width - 0.18), ylim=(1.18 - height, 1.18))
        axes.set_axis_off()
        key = [Line2D([], [], color=colour, lw=1) for colour in (_WITHIN, _ACROSS)]
        labels = ["within a class", "across classes"]
        figure.legend(key, labels, loc="lower center", ncols=2, frameon=False, borderaxespad=0)
        for column, method in enumerate(methods):
            name = figure_text(names.method(entries[method]), 22)
            axes.text(column * (1 + _GAP) + 0.5, 1.06, name, ha="center")
        for row, dataset in enumerate(datasets):
            title, bottom = figure_text(titles[dataset], 22), -row * (1 + _GAP)
            axes.text(-0.09, bottom + 0.5, title, rotation=90, ha="center", va="center")
            classes, points = pictures[f"classes-{dataset}"], pictures[f"points-{dataset}"]
            for column, method in enumerate(methods):
                if (edges := pictures.get(f"edges-{dataset}-{method}")) is not None:
                    placed = points + np.array([column * (1 + _GAP), bottom])
                    _draw_edges(axes, placed, edges, classes)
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
            corner = np.array([place % 3 * 1.12, place // 3 * -0.75])
            # Scores span many orders of magnitude, so the shade follows their logarithm.
            strength = np.clip(1 + np.log10(scores.max(axis=1) + 1e-30) / 5, 0, 1)
            sides = np.sign(scores[:, 0] - scores[:, 1]) * strength
            x, y = (points + corner).T
            axes.scatter(x, y, c=shades(0.5 + sides / 2), s=9, ec="0.6", lw=0.2)
            for row, colour, marker in zip(labelled, (BLUE, VERMILION), "os", strict=True):
                axes.plot(x[row], y[row], marker, color=colour, ms=7, mec="black")
            axes.text(corner[0] + 0.5, corner[1] + 0.62, f"Step {step}", ha="center", size=9)
    caption = (
        "The paper's iteration spreading two labels over two moons, on the RBF graph. "
        "A deeper shade is a larger score."
    )
    return [Picture(path, caption)]


def _draw_edges(axes: Axes, points: np.ndarray, edges: np.ndarray, classes: np.ndarray) -> None:
    ends = classes[edges]
    crossing = (ends[:, 0] != ends[:, 1]) & (ends >= 0).all(axis=1)
    for chosen, colour in ((~crossing, _WITHIN), (crossing, _ACROSS)):
        # One line with gaps is far quicker to draw than many.
        gaps = np.full((chosen.sum(), 1, 2), np.nan)
        axes.plot(*np.hstack([points[edges[chosen]], gaps]).reshape(-1, 2).T, c=colour, lw=0.35)
