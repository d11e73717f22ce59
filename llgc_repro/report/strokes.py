"""How each curve is drawn. All differ in marker, and most in dashes, so colour is never needed."""

from itertools import cycle
from typing import Any

from llgc_repro.report.names import CurveKey, Names, Stroke
from llgc_repro.support.drawing import BLUE, COLOURS, GREEN, ORANGE, VERMILION

SOLID, DASHED, DOTTED, DASH_DOTTED = "-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.2, 1, 1.2))
_COLOURS = (BLUE, ORANGE, GREEN, *COLOURS[3:], "#44AA99", "#AA4499", "#117733")
_MARKERS = "sD^P<X>hpd8v"
_HIGHLIGHT = Stroke(VERMILION, "o", SOLID)
_AUTO = Stroke("#000000", "*", SOLID)


def line_styles(names: Names) -> dict[CurveKey, dict[str, Any]]:
    """Matplotlib's settings for each curve. Solid ones stand out; a highlight is the only one."""
    highlight = names.record.highlight
    wishes = {"auto": _AUTO, **names.presentation.strokes}
    if highlight:
        wishes = {
            method: stroke._replace(dashes=DASHED) if stroke.dashes == SOLID else stroke
            for method, stroke in wishes.items()
        }
        wishes[highlight] = _HIGHLIGHT
    granted: dict[CurveKey, Stroke] = {}
    for curve in sorted(names.curves, key=lambda curve: curve.method != highlight):
        wish = wishes.get(curve.method)
        if wish and all(wish.colour != stroke.colour for stroke in granted.values()):
            granted[curve] = wish

    taken_colours = {stroke.colour for stroke in granted.values()}
    taken_markers = {stroke.marker for stroke in granted.values()}
    spare = map(
        Stroke,
        cycle(colour for colour in _COLOURS if colour not in taken_colours),
        cycle(marker for marker in _MARKERS if marker not in taken_markers),
        cycle([DASHED, DOTTED, DASH_DOTTED]),
    )
    return {curve: _style(granted.get(curve) or next(spare)) for curve in names.curves}


def _style(stroke: Stroke) -> dict[str, Any]:
    stands_out = stroke.dashes == SOLID
    return {
        "color": stroke.colour,
        "marker": stroke.marker,
        "linestyle": stroke.dashes,
        "linewidth": 1.5 if stands_out else 1.1,
        "markersize": 6 if stroke.marker == "*" else 3.6,  # a star looks smaller
        "markerfacecolor": stroke.colour if stands_out else "white",
        "markeredgewidth": 0.9,
        "zorder": 3 if stands_out else 2,
    }
