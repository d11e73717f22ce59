"""The picture of a labelled table."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.lines import Line2D

from llgc_repro.auto.prepared import FittedAuto
from llgc_repro.labelling.labeller import Labeller
from llgc_repro.numerics.principal_axes import principal_axes
from llgc_repro.numerics.samples import sample_rows
from llgc_repro.support.arrays import Flags, Floats, Integers, Matrix
from llgc_repro.support.drawing import class_style, draw_classes, figure_at, figure_text
from llgc_repro.support.files import atomic
from llgc_repro.tables.spelling import as_text

_MOST_ROWS_DRAWN = 20_000
_MOST_CLASSES_NAMED = 20


def draw_result(labeller: Labeller, path: Path) -> None:
    """A sample of the rows and every given label, on the first two principal axes."""
    result, given = labeller.result, np.array(list(labeller.labels), dtype=int)
    rows = np.union1d(sample_rows(len(labeller), _MOST_ROWS_DRAWN), given)
    points = _points(labeller, rows)
    plane = np.zeros((len(rows), 2))
    axes, _ = principal_axes(points, 2)
    plane[:, : axes.shape[1]] = points @ axes
    names = list(map(as_text, result.names))
    with atomic(path, like=labeller.inputs.table.path) as scratch:
        _draw(scratch, plane, result.with_given_labels.classes[rows], np.isin(rows, given), names)


def _points(labeller: Labeller, rows: Integers) -> Matrix:
    """For `auto`, how like each labelled row they are, so that a column counts as it mattered."""
    fitted = labeller.result.fitted
    if isinstance(fitted, FittedAuto):
        return fitted.kernels.covariance(fitted.rows[rows])
    return labeller.prepared.points[rows]


def _draw(
    path: Path, points: Floats, classes: Integers, is_given: Flags, class_names: list[str]
) -> None:
    with figure_at(path, inches=(6.4, 4.4)) as figure:
        figure.set_layout_engine("constrained")
        axes = figure.add_subplot(xticks=[], yticks=[])
        axes.set(xlabel="First principal axis", ylabel="Second principal axis")
        size = float(np.clip(70 / len(points) ** 0.5, 1, 4.5))
        draw_classes(axes, points[~is_given], classes[~is_given], markersize=size, mew=0, alpha=0.6)
        outlined: dict[str, Any] = {"markersize": size + 3.5, "mec": "black", "mew": 0.9}
        draw_classes(axes, points[is_given], classes[is_given], **outlined)
        named = class_names[:_MOST_CLASSES_NAMED]
        handles = [Line2D([], [], **class_style(number)) for number in range(len(named))]
        handles.append(Line2D([], [], marker="o", linestyle="none", mfc="white", **outlined))
        labels = [*map(figure_text, named), "given label"]
        figure.legend(handles, labels, loc="outside right upper", frameon=False)
