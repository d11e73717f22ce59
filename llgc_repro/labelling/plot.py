"""The picture of a labelled table."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.lines import Line2D

from llgc_repro.arrays import Flags, Floats, Integers
from llgc_repro.drawing import class_style, draw_classes, figure_at, figure_text

_MOST_CLASSES_NAMED = 20


def draw_labelled(
    path: Path, points: Floats, classes: Integers, is_given: Flags, class_names: tuple[str, ...]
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
