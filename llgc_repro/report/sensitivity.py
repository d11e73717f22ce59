"""How the verdict on accuracy depends on what the paper leaves open: σ, K and α above all."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from llgc_repro.paper.claims import ACCURACY_CLAIMS, Verdict, Verdicts
from llgc_repro.paper.readings import FOUR, MOST_READINGS, PROPOSED, SAMPLING, readings
from llgc_repro.report.document import Picture, Section, TextTable, percent
from llgc_repro.report.names import Names, typeset
from llgc_repro.report.summaries import MOSTLY_COLLAPSED
from llgc_repro.support.drawing import figure_at

_NEAREST_SHOWN = 5
_MAPPED = {"sigma", "width", "clusters", "alpha"}
_GUESSING = "#b3261e"


def sensitivity_section(names: Names, verdicts: Verdicts, picture: Path) -> Section:
    """Empty unless the run has several readings or scales."""
    if len(verdicts.standings) == len(verdicts.cases):
        return Section("Sensitivity", [])
    tables = [_survival_table(names, verdicts), _nearest_table(names, verdicts)]
    return Section("Sensitivity", [*_draw_map(names, verdicts, picture), *tables])


def _survival_table(names: Names, verdicts: Verdicts) -> TextTable:
    rows = []
    for place, claim in enumerate(ACCURACY_CLAIMS):
        tallies = [standing.tallies[place] for standing in verdicts.standings.values()]
        counts = Counter(tally.verdict(names.datasets) for tally in tallies)
        most = f"{max(tally.supported for tally in tallies)} of {len(names.datasets)}"
        rows.append([str(claim), *(str(counts[verdict]) for verdict in Verdict), most])
    note = (
        "A reading is a scale, a sampling and a variant of each of the four methods, named by its "
        "departures from the defaults. readings.csv has them all. The intervals are corrected "
        "within a reading, and not across readings."
    )
    if len({case.reading for case in verdicts.all_cases}) == MOST_READINGS:
        note += f" Only the first {MOST_READINGS:,} sets of variants are judged."
    return TextTable(
        f"Verdicts on accuracy under {len(verdicts.standings)} readings of the paper",
        ["Claim", *(verdict.capitalize() for verdict in Verdict), "Most data sets won"],
        rows,
        [*names.caveats, note],
    )


def _nearest_table(names: Names, verdicts: Verdicts) -> TextTable:
    rows = [
        [
            *case,
            *map(str, [best_on, *(tally.supported for tally in tallies)]),
            *map(percent, [means[PROPOSED], means["rbf"], collapsed["rbf"]]),
        ]
        for case, (best_on, tallies, means, collapsed) in verdicts.standings.items()
    ]
    header = ["Reading", "Scale", "Sampling", "Best mean on"]
    header += [f"Claim {claim.number} wins on" for claim in ACCURACY_CLAIMS]
    header += ["LLGC(l0,K) (%)", "LLGC (%)", "LLGC guesses one class (% of trials)"]
    everywhere = sum(each.best_on == len(names.datasets) for each in verdicts.standings.values())
    note = (
        f"LLGC(l0,K) has the best mean of the four on every data set under {everywhere} readings. "
        "They are ordered by that count of data sets, then by having the paper's own sampling, "
        "then by their wins. To pick a reading by its result is no evidence for the claims."
    )
    caption = "The readings nearest to the paper's description, found by search"
    return TextTable(caption, header, rows[:_NEAREST_SHOWN], [note], text_columns=3)


def _draw_map(names: Names, verdicts: Verdicts, path: Path) -> list[Picture]:
    """A panel of σ × K for each α and scale, under the paper's sampling if the run has it."""
    samplings = names.record.samplings
    sampling = SAMPLING if SAMPLING in samplings else samplings[0]
    cells = _cells(names, verdicts, sampling)
    if len(cells) < 2:
        return []
    scales = [scale for scale in names.record.config["scale"] if scale in set(cells["scale"])]
    alphas, total = sorted(set(cells["alpha"]), reverse=True), len(names.datasets)
    title = f"Data sets, of {total}, on which LLGC(l0,K) has the best mean accuracy of the four"
    subtitle = f"{sampling.capitalize()} sampling. d is the mean distance to the 10th nearest row."
    inches = max(2.5 * len(alphas), 5.5), 1.75 * len(scales) + 1.1
    with figure_at(path, inches=inches) as figure:
        figure.set_layout_engine("constrained")
        grid = figure.subplots(len(scales), len(alphas), sharex=True, sharey=True, squeeze=False)
        for (row, column), axes in np.ndenumerate(grid):
            is_here = (cells["scale"] == scales[row]) & (cells["alpha"] == alphas[column])
            _draw_cells(axes, cells[is_here], total)
            axes.set_title(f"α = {alphas[column]:g}, scale {scales[row]}", size=8.5, loc="left")
            axes.set(xlabel="σ of classic LLGC", ylabel="K")
            axes.label_outer()
        figure.suptitle(f"{typeset(title)}\n{subtitle}", size=9.5)
        key = Patch(fill=False, edgecolor=_GUESSING, linewidth=1.4)
        text = "classic LLGC guesses one class in most trials"
        figure.legend([key], [text], loc="outside lower center", frameon=False)
    return [Picture(path, "Where in σ, K and α the paper's method wins.")]


def _cells(names: Names, verdicts: Verdicts, sampling: str) -> pd.DataFrame:
    """The readings that depart from the defaults only in σ, K and an α that all four share."""
    rows, by_name = [], readings(names.record)
    for case, standing in verdicts.standings.items():
        four = [by_name[case.reading][kind] for kind in FOUR]
        entries = {each.kind: names.entries[each.name] for each in four}
        departed = {key for each in four for key in each.departures}
        alphas = {entry.get("alpha") for entry in entries.values()}
        if case.sampling == sampling and departed <= _MAPPED and len(alphas) == 1:
            classic, clusters = entries["rbf"], entries[PROPOSED]["clusters"]
            sigma = (1, classic["sigma"]) if classic["sigma"] else (0, classic["width"])
            guesses = standing.collapsed["rbf"] >= MOSTLY_COLLAPSED
            rows.append((case.scale, alphas.pop(), sigma, clusters or 0, standing.best_on, guesses))
    cells = pd.DataFrame(rows, columns=["scale", "alpha", "sigma", "K", "best_on", "guesses"])
    cells["sigma"] = pd.Categorical(cells["sigma"]).rename_categories(
        lambda sigma: f"{sigma[1]:g}" if sigma[0] else f"{sigma[1]:.2g} d"
    )
    cells["K"] = pd.Categorical(cells["K"]).rename_categories(lambda k: str(k or "classes"))
    return cells


def _draw_cells(axes: Axes, cells: pd.DataFrame, total: int) -> None:
    columns, rows = cells["sigma"].cat, cells["K"].cat
    best_on = np.full((len(rows.categories), len(columns.categories)), np.nan)
    best_on[rows.codes, columns.codes] = cells["best_on"]
    axes.imshow(best_on, cmap="Blues", vmin=0, vmax=total, origin="lower", aspect="auto")
    for x, y, count in zip(columns.codes, rows.codes, cells["best_on"], strict=True):
        colour = "white" if count > 0.6 * total else "black"
        weight = "bold" if count == total else "normal"
        axes.text(x, y, str(count), ha="center", va="center", color=colour, weight=weight)
    for x in set(columns.codes[cells["guesses"]]):
        axes.axvspan(x - 0.46, x + 0.46, 0.01, 0.99, fill=False, edgecolor=_GUESSING, lw=1.4)
    axes.set_xticks(range(len(columns.categories)), columns.categories)
    axes.set_yticks(range(len(rows.categories)), rows.categories)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
