"""Methods on the links that came with the data, against plain dense algebra."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from llgc_repro import InputError
from llgc_repro.methods import parse_method
from llgc_repro.methods.base import ABSTAIN, Labels, Problem
from llgc_repro.support.features import Features

RANDOM = np.random.default_rng(0)
CLASSES = np.arange(120) % 3
FEATURES = np.eye(3, 5)[CLASSES] + RANDOM.normal(0, 0.6, (120, 5))
_CHANCES = np.where(CLASSES[:, None] == CLASSES, 0.2, 0.02)
_UPPER = np.triu(RANDOM.random((120, 120)) < _CHANCES, 1) * RANDOM.uniform(1, 3, (120, 120))
_UPPER[:, 110:] = 0
_UPPER[110, 111] = 1  # the last ten rows are cut off
LINKS = _UPPER + _UPPER.T
_ROOTS = np.sqrt(np.where(LINKS.any(axis=1), LINKS.sum(axis=1), 1))
COUPLING = LINKS / _ROOTS / _ROOTS[:, None]
LABELS = Labels.of(np.arange(9), CLASSES[:9])
ONE_HOT = np.eye(3)[CLASSES] * (np.arange(120) < 9)[:, None]


def fit(entry, features=FEATURES):
    problem = Problem(Features.of(features), "none", 3, links=sparse.csr_array(LINKS))
    method = parse_method(entry)[1]
    method.check_size(*features.shape)
    return method.prepare(problem).fit(LABELS)


def test_llgc_on_links_is_the_plain_solve_and_abstains_where_it_is_zero():
    scores = np.linalg.solve(np.eye(120) - 0.9 * COUPLING, ONE_HOT)
    expected = np.where(scores.any(axis=1), scores.argmax(axis=1), ABSTAIN)
    assert (expected[110:] == ABSTAIN).all()
    assert fit({"graph": "links", "alpha": 0.9}).prediction.classes.tolist() == expected.tolist()


@pytest.mark.parametrize("propagation", ["llgc", "harmonic", "poisson", lambda w, y: w @ w @ w @ y])
def test_a_propagation_on_links_gets_no_features(propagation):
    entry = {"graph": "links", "propagation": propagation}
    found = fit(entry).prediction
    assert found.classes.tolist() == fit(entry, FEATURES[::-1]).prediction.classes.tolist()
    assert (found.classes[110:] == ABSTAIN).all() and found.unreached[110:].all()
    assert ABSTAIN not in fit(entry | {"unreached": "nearest"}).prediction.classes


@pytest.mark.parametrize(
    "function",
    [
        lambda weights, labels, features: features[:, :3] + 0 * (weights @ labels),
        lambda w, y, shift=0, *, features: features[:, :3] + 0 * (w @ y),
        lambda features, labels, weights: features[:, :3] + 0 * (weights @ labels),
        lambda weights, y, features: features[:, :3] + 0 * (weights @ y),
        lambda labels, features: features[:, :3] + 0 * labels,
    ],
)
def test_a_function_that_names_the_features_gets_them_and_scores_rows_that_are_cut_off(function):
    found = fit({"graph": "links", "propagation": function}).prediction
    assert found.classes.tolist() == FEATURES[:, :3].argmax(axis=1).tolist()


def test_a_function_cannot_spoil_what_other_methods_share():
    def spoiling(weights, labels, features):
        scores = features[:, :3].copy()
        features[:] = 0
        return scores

    features = FEATURES.copy()
    fit({"graph": "links", "propagation": spoiling}, features)
    assert (features == FEATURES).all()


def dense_correct_and_smooth(base):
    """The correction in closed form. The smoothing is clipped, so it has none."""
    errors = (ONE_HOT - base) * ONE_HOT.sum(axis=1, keepdims=True)
    corrections = 0.3 * np.linalg.solve(np.eye(120) - 0.7 * COUPLING, errors)[:110]
    corrections *= abs(errors).sum() / 9 / abs(corrections).sum(axis=1, keepdims=True)
    base[:110] += corrections
    base[:9] = ONE_HOT[:9]
    smoothed = base
    for _ in range(50):
        smoothed = np.clip((COUPLING @ smoothed + base) / 2, 0, 1)
    return smoothed


def pytorch_geometrics(base):
    import torch
    import torch_geometric as geometric

    graph = geometric.utils.dense_to_sparse(torch.tensor(COUPLING))  # it takes weights as given
    given = torch.tensor(CLASSES[:9]), torch.arange(9)
    model = geometric.nn.CorrectAndSmooth(50, 0.7, 50, 0.5)
    return model.smooth(model.correct(torch.tensor(base), *given, *graph), *given, *graph).numpy()


@pytest.mark.parametrize(
    "oracle", [dense_correct_and_smooth, pytest.param(pytorch_geometrics, marks=pytest.mark.models)]
)
def test_correct_and_smooth_equals_an_oracle(oracle):
    base = LogisticRegression(tol=1e-10).fit(FEATURES[:9], CLASSES[:9]).predict_proba(FEATURES)
    found = fit({"method": "correct-and-smooth", "correction": 0.7, "smoothing": 0.5}).prediction
    np.testing.assert_allclose(found.scores, oracle(base), atol=1e-5)


@pytest.mark.parametrize("name", ["links", "correct-and-smooth"])
def test_a_fit_on_links_names_the_label_fewest_links_away_and_refuses_new_rows(name):
    fitted = fit({"method": name})
    hops = sparse.csgraph.shortest_path(LINKS, unweighted=True)
    named = fitted.weightiest_labels(CLASSES)
    assert (CLASSES[named] == CLASSES).all()
    fewest = np.where(CLASSES[:, None] == CLASSES[:9], hops[:, :9], np.inf).min(axis=1)
    assert (hops[np.arange(120), named] == fewest).all()
    with pytest.raises(InputError, match="new rows have no links"):
        fitted.predictor(Features.of(FEATURES))
