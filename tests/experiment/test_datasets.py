"""The bundled data sets, their settings, and scaling."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.datasets import load_iris, load_wine
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from llgc_repro.experiment.datasets import load_dataset
from llgc_repro.numerics.scaling import Scaler
from llgc_repro.support.errors import InputError
from llgc_repro.support.files import bundled
from llgc_repro.tables.source import BUNDLED, Source

CLASS_SIZES = {
    "ecoli": [2, 2, 5, 20, 35, 52, 77, 143],
    "dermatology": [20, 48, 48, 60, 71, 111],
    "diabetes": [268, 500],
    "hepatitis": [32, 123],
    "ionosphere": [126, 225],
    "iris": [50, 50, 50],
    "sonar": [97, 111],
    "wine": [48, 59, 71],
}


@pytest.mark.parametrize("name", BUNDLED)
def test_bundled_data_keep_every_column(name):
    dataset = load_dataset(Source(name=name.upper()))
    frame = pd.read_csv(bundled("data") / f"{name}.csv").drop(columns="class")
    np.testing.assert_allclose(dataset.features, frame.fillna(frame.median()), rtol=1e-15)
    assert dataset.features.flags.c_contiguous
    assert dataset.encoder.roles == dict.fromkeys(frame.columns, "numbers")
    assert sorted(np.bincount(dataset.classes)) == CLASS_SIZES[name]


@pytest.mark.parametrize(("name", "load"), [("iris", load_iris), ("wine", load_wine)])
def test_bundled_data_equal_their_source(name, load):
    dataset = load_dataset(Source(name=name))
    np.testing.assert_array_equal(dataset.features, load().data)
    np.testing.assert_array_equal(dataset.classes, load().target)


def test_source_is_tolerant():
    source = Source.parse({"Path": "a/b.csv.gz", "label": -1, "drop": "id", "header": False})
    assert (source.title, source.label, source.drop, source.header) == ("b", "-1", ("id",), 0)
    assert Source.parse(source.model_dump()) == source
    assert Source(name="Sonar").title == "Sonar (stand-in)"


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"name": "ecolli"}, "Did you mean 'ecoli'"),
        ({}, "'path'"),
        ({"name": "iris", "label": "x"}, "describes a file"),
        ({"path": "a", "encoding": "rot13"}, "unknown encoding"),
        ({"path": "a", "separator": "::"}, "one character"),
    ],
)
def test_source_refuses(values, message):
    with pytest.raises(InputError, match=message):
        Source.parse(values)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(arrays(float, array_shapes(min_dims=2, max_dims=2, min_side=2), elements=st.integers(-9, 9)))
def test_scaling_against_scikit_learn(features):
    for scale, oracle in (("minmax", MinMaxScaler()), ("zscore", StandardScaler())):
        expected = oracle.fit_transform(features)
        scaled = Scaler.fit(features, scale).transform(features)
        np.testing.assert_allclose(scaled, expected, atol=1e-12)
        stored = sparse.csr_array(features)
        scaled = Scaler.fit(stored, scale).transform(stored)
        assert scaled.nnz <= stored.nnz
        np.testing.assert_allclose(pdist(scaled.toarray()), pdist(expected), atol=1e-12)


@pytest.mark.parametrize("scale", ["minmax", "zscore"])
def test_only_constant_columns_become_zero(scale):
    features = np.array([[0.1, 0.3, 1e-200, 1e9], [0.1, 0.1 + 0.2, 2e-200, 1e9 + 1]] * 3)
    scaler = pickle.loads(pickle.dumps(Scaler.fit(features, scale)))
    assert list(np.ptp(scaler.transform(features), axis=0) > 0.9) == [False, False, True, True]
    assert not scaler.transform(features + 5)[:, :2].any()
