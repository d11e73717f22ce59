"""`select`: the merits of a sweep's variants on a split, and the variant that they pick.

Only the oracle's merits depend on the class of a row that is scored.
"""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import entr

from llgc_repro.methods.base import ABSTAIN, Labels, Method, Prepared
from llgc_repro.methods.graph_method import GraphMethod, OnGraph
from llgc_repro.methods.variants import LEAVE_ONE_OUT, ORACLE, VALIDATION, Contender
from llgc_repro.propagation import PROPAGATIONS
from llgc_repro.support.arrays import DECIMALS_COMPARED, Floats, Integers, first_largest

# What each rule prefers in a trial. A later merit only breaks ties. With one label a class,
# leave-one-out can get none right, and so evenness decides: a poor setting floods one class.
MERITS = {
    LEAVE_ONE_OUT: ("left_out_hits", "left_out_probability", "evenness"),
    VALIDATION: ("validation_hits", "evenness"),
    ORACLE: ("accuracy", "balanced_accuracy"),
}
# Labels spread together, each as a class of its own. This bounds the memory.
_LABELS_A_SOLVE = 128
# Beside a label's own score, less than this from the others may be an iterative solver's error.
_SMALLEST_TRUSTED = 1e-6


def pick(selection: Contender, trials: Sequence[dict[str, Any]]) -> int:
    """The place of the first trial with the most merit."""
    merits = MERITS[str(selection.rule)]
    if selection.ties_by_order:
        merits = merits[:-1]
    scores = [[round(trial[key], DECIMALS_COMPARED) for key in merits] for trial in trials]
    return scores.index(max(scores))


def evenness(predicted: Integers) -> float:
    """The entropy of the predicted classes' shares of all the rows, which needs no label."""
    sizes = np.bincount(predicted[predicted != ABSTAIN])
    return float(entr(np.sort(sizes) / len(predicted)).sum())


def left_out_merits(method: Method, prepared: Prepared, labels: Labels) -> dict[str, float]:
    """How many withheld labels it gets right, and the mean probability that it gives them."""
    start = time.perf_counter()
    classes, probabilities = left_out(method, prepared, labels)
    return {
        "left_out_hits": int(np.count_nonzero(classes == labels.classes)),
        "left_out_probability": float((probabilities * labels.one_hot).sum()) / len(classes),
        "seconds_to_pick": time.perf_counter() - start,
    }


def left_out(method: Method, prepared: Prepared, labels: Labels) -> tuple[Integers, Floats]:
    """The class and the probabilities that each labelled row gets once its label is withheld."""
    scores: Floats = np.zeros(labels.one_hot.shape)
    if len(labels.rows) == 1:
        return labels.classes, labels.one_hot
    if isinstance(method, GraphMethod) and isinstance(prepared, OnGraph) and _is_linear(method):
        scores = _from_other_labels(method, prepared, labels)
    classes = first_largest(scores)
    for place in np.flatnonzero(~scores.any(axis=1)):
        others = Labels.of(np.delete(labels.rows, place), np.delete(labels.classes, place))
        prediction, row = prepared.solve(others), labels.rows[place]
        classes[place] = others.restore(prediction.classes[row])
        scores[place, others.originals] = prediction.scores[row]
    return classes, scores / scores.sum(axis=1, keepdims=True)


def _is_linear(method: GraphMethod) -> bool:
    """Whether its scores are a sum over the labels, so that one solve serves for them all."""
    propagation = PROPAGATIONS.name_of(method.propagation)
    return propagation in ("llgc", "harmonic") and not method.class_mass


def _from_other_labels(method: GraphMethod, prepared: OnGraph, labels: Labels) -> Floats:
    """Labels × classes. A row of zeros is in doubt, and needs a solve of its own.

    LLGC's score is the sum of each label's influence, less the withheld one's. The harmonic
    function's is the chance that a walk from the withheld row meets each other label first.
    """
    rows, count = labels.rows, len(labels.rows)
    is_harmonic = PROPAGATIONS.name_of(method.propagation) == "harmonic"
    influence = np.empty((count, count))
    for start in range(0, count, _LABELS_A_SOLVE):
        block = slice(start, start + _LABELS_A_SOLVE)
        spread = prepared.propagation.scores(rows, np.eye(count)[:, block])
        influence[:, block] = prepared.weights[rows] @ spread if is_harmonic else spread[rows]
    own = influence.diagonal().copy()
    np.fill_diagonal(influence, 0)
    scores = influence @ labels.one_hot
    scores[scores.max(axis=1) <= _SMALLEST_TRUSTED * own] = 0
    return scores
