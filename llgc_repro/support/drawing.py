"""The look that all figures share, and how they are saved."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from PIL import Image

# Okabe and Ito's colours, and Tol's, which colour-blind readers can tell apart.
BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
COLOURS = (BLUE, ORANGE, GREEN, "#CC79A7", "#56B4E9", "#332288", "#999933", "#882255", "#777777")
MARKERS = "osD^vP<X>*hp"
_WHITE = 255  # its place in a palette
# Fonts for names that DejaVu Sans cannot set, used if they are installed.
_WIDER_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "PingFang SC")


@contextmanager
def figure_at(
    *paths: Path, inches: tuple[float, float], dots_per_inch: int = 200, palette: bool = True
) -> Iterator[Figure]:
    """Yield a figure to draw on, and then save it to each path. Photographs need no `palette`."""
    style: Any = {
        "font.family": ["DejaVu Sans", *sorted(set(_WIDER_FONTS) & set(get_font_names()))],
        "font.size": 8,
        "text.parse_math": False,  # names are users' text, dollar signs and all
        "text.usetex": False,
        "pdf.fonttype": 42,  # journals refuse Type 3 fonts
        "axes.linewidth": 0.6,
        "axes.spines.top": False,
        "axes.spines.right": False,
    }
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(inches, dots_per_inch)
        canvas = FigureCanvasAgg(figure)
        yield figure
        for path in paths:
            if path.suffix.lower() == ".png" and palette:
                canvas.draw()
                _save_with_palette(canvas, path)
            else:
                date = "CreationDate" if path.suffix.lower() == ".pdf" else "Date"
                figure.savefig(path, metadata={date: None})


def _save_with_palette(canvas: FigureCanvasAgg, path: Path) -> None:
    """A third of the size of a full-colour file. The quicker octree would blotch the bands."""
    packed = np.asarray(canvas.buffer_rgba()).view(np.uint32)[..., 0]
    # Most of a figure is white, and picking the colours of the rest alone is much quicker.
    is_inked = packed != 0xFFFFFFFF
    ink = Image.frombytes("RGBA", (is_inked.sum(), 1), packed[is_inked].tobytes())
    ink = ink.convert("RGB").quantize(_WHITE)
    indices = np.full(is_inked.shape, _WHITE, np.uint8)
    indices[is_inked] = np.asarray(ink)[0]
    image = Image.fromarray(indices)
    image.putpalette(bytes(ink.getpalette() or []).ljust(3 * (_WHITE + 1), b"\xff"))
    image.save(path, dpi=(canvas.figure.dpi,) * 2)


def figure_text(name: str, longest: int = 40) -> str:
    """A name as a figure sets it: on one line, and without its middle if it is very long."""
    name = " ".join(name.split())
    if len(name) <= longest:
        return name
    half = longest // 2
    return f"{name[:half]}…{name[1 - half :]}"


def draw_classes(axes: Axes, points: np.ndarray, classes: np.ndarray, **style: Any) -> None:
    for each in np.unique(classes).tolist():
        axes.plot(*points[classes == each].T, **class_style(each), **style)


def class_style(number: int) -> dict[str, Any]:
    colour = COLOURS[number % len(COLOURS)] if number >= 0 else "0.8"
    return {"color": colour, "marker": MARKERS[number % len(MARKERS)], "linestyle": "none"}
