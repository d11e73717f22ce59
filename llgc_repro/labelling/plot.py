"""`--plot`: a labelled table on two axes, or a sheet of its pictures."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from PIL import ImageOps

from llgc_repro.auto.prepared import FittedAuto
from llgc_repro.columns.images import picture_files
from llgc_repro.labelling.labeller import Labeller
from llgc_repro.numerics.principal_axes import principal_axes
from llgc_repro.numerics.samples import sample_rows
from llgc_repro.support.arrays import Floats, Integers, Matrix
from llgc_repro.support.drawing import class_style, draw_classes, figure_at, figure_text
from llgc_repro.support.errors import InputError
from llgc_repro.support.files import atomic
from llgc_repro.tables.pictures import open_picture
from llgc_repro.tables.spelling import as_text

_MOST_ROWS_DRAWN = 20_000
_MOST_CLASSES_NAMED = 20
# The sheet: so many of the surest and of the most doubtful pictures, each in a square.
_EACH_END, _SQUARE_PIXELS, _SQUARE_INCHES, _MOST_CLASSES_SHOWN = 5, 144, 0.72, 40


def draw_result(labeller: Labeller, path: Path) -> None:
    files = picture_files(labeller.inputs.table, labeller.inputs.encoder.roles)
    with atomic(path, like=labeller.inputs.table.path) as scratch:
        if files:
            _draw_sheet(labeller, files, scratch)
        else:
            _draw_plane(labeller, scratch)


def _draw_plane(labeller: Labeller, path: Path) -> None:
    """A sample of the rows and every given label, on the first two principal axes."""
    result, given = labeller.result, np.array(list(labeller.labels), dtype=int)
    rows = np.union1d(sample_rows(len(labeller), _MOST_ROWS_DRAWN), given)
    points, classes = _on_two_axes(labeller, rows), result.with_given_labels.classes[rows]
    is_given = np.isin(rows, given)
    with figure_at(path, inches=(6.4, 4.4)) as figure:
        figure.set_layout_engine("constrained")
        axes = figure.add_subplot(xticks=[], yticks=[])
        axes.set(xlabel="First principal axis", ylabel="Second principal axis")
        size = float(np.clip(70 / len(points) ** 0.5, 1, 4.5))
        draw_classes(axes, points[~is_given], classes[~is_given], markersize=size, mew=0, alpha=0.6)
        outlined: dict[str, Any] = {"markersize": size + 3.5, "mec": "black", "mew": 0.9}
        draw_classes(axes, points[is_given], classes[is_given], **outlined)
        named = list(map(as_text, result.names[:_MOST_CLASSES_NAMED]))
        handles = [Line2D([], [], **class_style(number)) for number in range(len(named))]
        handles.append(Line2D([], [], marker="o", linestyle="none", mfc="white", **outlined))
        labels = [*map(figure_text, named), "given label"]
        figure.legend(handles, labels, loc="outside right upper", frameon=False)


def _on_two_axes(labeller: Labeller, rows: Integers) -> Floats:
    """For `auto`, by likeness to each labelled row, so that a column counts as it mattered."""
    fitted, plane = labeller.result.fitted, np.zeros((len(rows), 2))
    if isinstance(fitted, FittedAuto):
        points: Matrix = fitted.kernels.covariance(fitted.rows[rows])
    else:
        points = labeller.prepared.points
        points = (points if points.shape[1] else fitted.prediction.probabilities)[rows]
    axes, _ = principal_axes(points, 2)
    plane[:, : axes.shape[1]] = points @ axes
    return plane


def _draw_sheet(labeller: Labeller, files: list[Path], path: Path) -> None:
    """A line for each class, from its surest pictures to its most doubtful."""
    result, size = labeller.result, len(files)
    prediction = result.prediction
    classes, is_shown = prediction.classes[:size].copy(), ~prediction.unreached[:size]
    given = result.labels.rows < size
    if given.sum() < size:
        is_shown[result.labels.rows[given]] = False
    else:  # then the doubtful ones are those that may be in the wrong class
        classes[result.labels.rows[given]] = result.labels.classes[given]
    confidence = prediction.scores[np.arange(size), classes]
    members = [np.flatnonzero(is_shown & (classes == each)) for each in range(len(result.names))]
    shown = sorted(np.argsort([-len(rows) for rows in members])[:_MOST_CLASSES_SHOWN])

    width, height, margin = 2 * _EACH_END + 0.4, 1.4 * len(shown), 1.7
    inches = (width + margin) * _SQUARE_INCHES, (height + 0.4) * _SQUARE_INCHES
    with figure_at(path, inches=inches, palette=False) as figure:
        axes = figure.add_axes((0, 0, 1, 1), frame_on=False, xticks=[], yticks=[])
        axes.text(0, -0.1, "Surest", weight="bold")
        axes.text(width - 0.1, -0.1, "Most doubtful", weight="bold", ha="right")
        for line, each in enumerate(shown):
            rows = members[each][np.argsort(-confidence[members[each]], kind="stable")]
            title = f"{figure_text(as_text(result.names[each]), 16)}\n{len(rows):,}"
            axes.text(-0.15, 1.4 * line + 0.5, title, ha="right", va="center")
            surest, doubtful = rows[:_EACH_END], rows[_EACH_END:][-_EACH_END:]
            lefts = [*range(len(surest)), *(width - np.arange(len(doubtful), 0, -1))]
            for row, left in zip([*surest, *doubtful], lefts, strict=True):
                _draw_picture(axes, files[row], confidence[row], left, 1.4 * line)
        axes.set(xlim=(-margin, width), ylim=(height, -0.4))


def _draw_picture(axes: Axes, file: Path, confidence: float, left: float, top: float) -> None:
    with suppress(InputError):  # the summary has named it
        picture = open_picture(file, _SQUARE_PIXELS)
        square = ImageOps.pad(picture, (_SQUARE_PIXELS, _SQUARE_PIXELS), color="white")
        axes.imshow(square, extent=(left, left + 0.94, top + 0.94, top), aspect="auto")
    caption = f"{figure_text(file.name, 16)}\n{np.floor(100 * confidence):.0f}%"
    axes.text(left + 0.47, top + 0.98, caption, size=5, ha="center", va="top")
