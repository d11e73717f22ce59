"""Whether a table's rows are unlike those of the files that its labels came from."""

import numpy as np

from llgc_repro.labelling.inputs import Inputs
from llgc_repro.numerics.neighbours import nearest_among
from llgc_repro.numerics.samples import sample_rows
from llgc_repro.support.arrays import Floats, Integers, Matrix
from llgc_repro.support.features import ColumnGroup
from llgc_repro.tables.table import listed

_MOST_ROWS = 1_000  # of each side
_USUAL_SHARE_FAR = 0.05
# A difference is told if it is this large, as a share of the rows, beyond what chance explains.
_LEAST_DIFFERENCE = 0.1
_CHANCE = 2.2  # about 1 in 10,000 for Kolmogorov and Smirnov's statistic
_MOST_COLUMNS_NAMED = 5


def describe_drift(inputs: Inputs, points: Matrix) -> str:
    """A warning, or nothing."""
    shared = np.array(sorted(inputs.shared_rows), dtype=int)
    new = np.setdiff1d(np.arange(len(inputs.table)), shared)
    old = np.append(shared, np.arange(len(inputs.table), len(inputs.features)))
    if len(old) < 2 or not len(new):
        return ""
    new, old = (rows[sample_rows(len(rows), _MOST_ROWS)] for rows in (new, old))
    error = np.sqrt(1 / len(new) + 1 / len(old))
    # Dates are optional, and always differ from last month's.
    groups = [
        group
        for group in inputs.features.groups
        if group.name and (group.kind == "text" or not group.optional)
    ]
    differences = {group.name: _difference(group, new, old) for group in groups}
    least = _LEAST_DIFFERENCE + _CHANCE * error
    columns = [name for name, difference in differences.items() if difference > least]
    columns.sort(key=lambda name: -differences[name])
    far = _share_far(points[new], points[old])
    # A rare event's standard error is less than half of the largest.
    many_are_far = far > _USUAL_SHARE_FAR + _LEAST_DIFFERENCE + _CHANCE * error / 2
    if not columns and not many_are_far:
        return ""
    signs = [f"{far:.0%} are far from all of them"] if many_are_far else []
    if columns:
        signs.append(f"they differ most in {listed(columns, _MOST_COLUMNS_NAMED)}")
    files = listed(extra.table.name for extra in inputs.extras)
    return (
        f"These rows are unlike those of {files}: {', and '.join(signs)}.\n"
        "So the estimates may be too high. Label some of the new rows."
    )


def _difference(group: ColumnGroup, new: Integers, old: Integers) -> float:
    """The share of rows that would have to change for the column to be distributed as before."""
    if group.kind == "category":
        return _gap_in_levels(group.values[new], group.values[old])
    if group.kind == "text":
        return _gap_in_wording(group.values[new], group.values[old])
    return _largest_gap(group.values[new, 0], group.values[old, 0])


def _gap_in_levels(new: Integers, old: Integers) -> float:
    levels, codes = np.unique(np.append(new, old), return_inverse=True)
    new_counts = np.bincount(codes[: len(new)], minlength=len(levels))
    old_counts = np.bincount(codes[len(new) :], minlength=len(levels))
    largest_move = np.abs(new_counts / len(new) - old_counts / len(old)).max()
    # Good and Turing: new levels are as common as those seen once, even with no change.
    unseen, seen_once = new_counts[old_counts == 0].sum(), np.sum(old_counts == 1)
    return float(max(largest_move, unseen / len(new) - seen_once / len(old)))


def _gap_in_wording(new: Matrix, old: Matrix) -> float:
    """The gap along the line between the two means, which is drawn through other rows."""
    if new.shape[0] < 2:
        return 0.0
    line = new[::2].mean(axis=0) - old[::2].mean(axis=0)
    return _largest_gap(new[1::2] @ line, old[1::2] @ line)


def _largest_gap(ours: Floats, theirs: Floats) -> float:
    """Kolmogorov and Smirnov's statistic, with missing values sorted last."""
    values = np.append(ours, theirs)
    ours, theirs = (
        np.searchsorted(np.sort(part), values, "right") / len(part) for part in (ours, theirs)
    )
    return float(np.abs(ours - theirs).max())


def _share_far(new: Matrix, old: Matrix) -> float:
    """The new rows that are farther from any old one than nearly all old rows are."""
    usual = nearest_among(old, old, 2)[1][:, 1]
    distances = nearest_among(new, old, 1)[1][:, 0]
    return float(np.mean(distances > np.quantile(usual, 1 - _USUAL_SHARE_FAR)))
