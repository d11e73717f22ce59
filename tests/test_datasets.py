"""The bundled data sets, their settings, scaling and encoding."""

import pickle
import subprocess
import sys
from decimal import Decimal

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

from llgc_repro.errors import InputError
from llgc_repro.files import bundled
from llgc_repro.tables.encode import Encoder
from llgc_repro.tables.load import load_dataset
from llgc_repro.tables.scaling import Scaler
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
    assert dataset.feature_names == tuple(frame.columns)
    assert sorted(np.bincount(dataset.classes)) == CLASS_SIZES[name]


@pytest.mark.parametrize(("name", "load"), [("iris", load_iris), ("wine", load_wine)])
def test_bundled_data_equal_their_source(name, load):
    dataset = load_dataset(Source(name=name))
    np.testing.assert_array_equal(dataset.features, load().data)
    np.testing.assert_array_equal(dataset.classes, load().target)


def test_light_imports():
    code = """
import sys
from llgc_repro.tables.source import Source
assert "numpy" not in sys.modules
from llgc_repro.tables import load, scaling
load.load_dataset(Source(name="iris"))
assert not {"pandas", "sklearn", "openpyxl"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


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


def test_encoder_on_old_and_new_rows():
    frame = pd.DataFrame(
        {
            "size": pd.array([1, None, 3, 10], dtype="Int64"),
            "colour": ["red", "Red ", "blue", None],
            "code": pd.Categorical([7, 8, 8, 8]),
            "flag": [True, False, True, True],
            "day": pd.to_datetime(["1970-01-02", None, "1970-01-02", "1970-01-03"]),
        }
    )
    encoder = pickle.loads(pickle.dumps(Encoder.fit(frame)))
    names = ("size", "colour=", "colour=blue", "colour=red", "code=8", "flag", "day")
    assert encoder.feature_names == names
    assert encoder.transform(frame)[:2].tolist() == [
        [1, 0, 0, 1, 0, 1, 86400],
        [3, 0, 0, 1, 1, 0, 86400],
    ]
    new = frame[:1].assign(size=np.nan, colour="green", code=8.0)
    assert encoder.transform(new).tolist() == [[3, 0.25, 0.25, 0.5, 1, 1, 86400]]
    with pytest.raises(InputError, match="in order"):
        encoder.transform(frame.iloc[:, ::-1])
    with pytest.raises(InputError, match="'size' must hold numbers"):
        encoder.transform(frame.assign(size="big"))


def test_encoder_refuses_infinity():
    frame = pd.DataFrame({"size": [1, np.inf], "colour": ["red", "blue"]})
    with pytest.raises(InputError, match="'size' holds infinity in row 1"):
        Encoder.fit(frame)
    with pytest.raises(InputError, match="infinity"):
        Encoder.fit(frame[:1]).transform(frame)


def test_encoder_does_not_take_numbers_for_categories():
    sizes = [Decimal(size) / 4 for size in range(30)]
    assert Encoder.fit(pd.DataFrame({"size": [*sizes, None]})).feature_names == ("size",)
    with pytest.raises(InputError, match="numbers as text"):
        Encoder.fit(pd.DataFrame({"size": [*map(str, sizes), "5.l"]}))
