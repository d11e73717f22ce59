"""What a figure of accuracy shows: the setting on its x-axis, and the lines along it."""

import re
from itertools import product
from typing import Any

import pandas as pd

from llgc_repro.methods.variants import setting_text
from llgc_repro.report.names import MOST_CURVES, Names

LABELS = "labels"


def swept_settings(names: Names) -> dict[str, set[Any]]:
    """Each setting that the run has at several values, with those."""
    values: dict[str, set[Any]] = {}
    for settings in _settings(names).values():
        for key, value in settings.items():
            values.setdefault(key, set()).add(value)
    return {key: taken for key, taken in values.items() if len(taken) > 1}


def default_setting(names: Names) -> str:
    """The label count or, where there is just one, the number that a method sweeps most finely."""
    swept = swept_settings(names) if names.has_one_label_count else {}
    numbers = {key: sum(map(is_quantity, values)) for key, values in swept.items()}
    axes = [key for key in swept if numbers[key] > 1 and lines_along(names, key)["is_swept"].any()]
    return max(axes, key=lambda key: numbers[key], default=LABELS)


def is_quantity(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def lines_along(names: Names, setting: str) -> pd.DataFrame:
    """For each method, scale and sampling: the `title` and `context` of its line, and its `x`.

    Those that differ only in `setting` form one line. A method that lacks it `is_level`. The
    context is the sampling and the noise, where the run varies them and the axis does not.
    """
    rows = []
    for (method, scale, sampling), settings in _settings(names).items():
        x, context = settings.get(setting), ""
        if setting != "sampling" and len(names.sampling_kinds) > 1:
            context += f", {settings['sampling']}"
        if setting != "label_noise" and names.sweeps_noise:
            context += f", {100 * settings['label_noise']:g}% wrong"
        title = _title(names, method, scale, setting, x)
        is_level = setting not in {*settings, LABELS}
        rows.append((method, scale, sampling, title, context, is_level, x))
    columns = ["method", "scale", "sampling", "title", "context", "is_level", "x"]
    lines = pd.DataFrame(rows, columns=columns, dtype=object).astype({"is_level": bool})
    by_line = lines.assign(x=lines["x"].map(str)).groupby(["title", "context"])
    # A user's function that is given the setting only in some entries has a default for it.
    lines["is_level"] = by_line["is_level"].transform("all")
    return lines.assign(is_swept=by_line["x"].transform("nunique") > 1)


def lines_shown(names: Names, setting: str, lines: pd.DataFrame) -> pd.DataFrame:
    """Those of `lines_along` that fit in a figure."""
    if setting == LABELS:
        return lines[pd.MultiIndex.from_frame(lines[["method", "scale"]]).isin(names.plotted)]
    ranked = lines.assign(is_highlighted=lines["method"] == names.record.highlight)
    ranked = ranked.sort_values(
        ["is_highlighted", "is_swept", "is_level"], ascending=[False, False, True]
    )
    return lines[lines["title"].isin(ranked["title"].unique()[:MOST_CURVES])]


def _title(names: Names, method: str, scale: str, setting: str, value: Any) -> str:
    """The method's, less the setting."""
    title = names.method(method, None if setting == "scale" else scale)
    if setting in ("graph", "propagation") and setting in names.entries[method]:
        part = re.escape(value.rpartition(":")[2])  # these two are spelt as in `knn+poisson`
        title = title.replace(names.method(method), method)
        return re.sub(rf"\+{part}\b", "", re.sub(rf"^{part}(?![\w-])", "graph", title))
    pair = re.escape(f"{setting}={setting_text(value)}")
    return re.sub(rf" ?\[{pair}\]| {pair}(?=[ \]])|(?<=\[){pair} ", "", title)


def _settings(names: Names) -> dict[tuple[str, str, str], dict[str, Any]]:
    """For each method, scale and sampling: its own, its code's and the protocol's, side by side."""
    found = {}
    for sampling, (method, scale) in product(names.record.samplings, names.candidates):
        settings: dict[str, Any] = {}
        for key, value in names.entries[method].items():
            if key not in ("name", "variants"):
                settings |= value if isinstance(value, dict) else {key: value}
        settings = {key: str(v) if isinstance(v, list | dict) else v for key, v in settings.items()}
        kind, noise = names.record.protocol(sampling)
        protocol = {"scale": scale, "sampling": kind, "label_noise": noise}
        found[method, scale, sampling] = settings | protocol
    return found
