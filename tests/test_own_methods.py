"""A config can name a user's graph function or classifier."""

import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

OUT = Path("results/small")
MODULE = """
from pathlib import Path
from sklearn.neighbors import kneighbors_graph

Path(__file__).with_name("imported").touch()

def neighbours(features, k):
    directed = kneighbors_graph(features, k)
    features[:] = 0
    return directed.maximum(directed.T)

def broken(features):
    return 1 / 0

def leaving(features):
    raise SystemExit(0)

def empty(features):
    return -(features @ features.T)
"""


@pytest.fixture(autouse=True)
def module(tmp_path):
    (tmp_path / "my_idea.py").write_text(MODULE)
    yield
    sys.modules.pop("my_idea", None)


def by_method():
    return pd.read_csv(OUT / "trials.csv").groupby("method")["accuracy"].agg(list)


def test_own_methods_run_on_the_same_splits_as_ours(cli, config):
    methods = [
        {"graph": "my_idea:neighbours", "k": 7, "alpha": 0.9},
        {"name": "ours", "graph": "knn", "k": 7, "alpha": 0.9},
        {
            "name": "theirs",
            "classifier": "sklearn.neighbors.KNeighborsClassifier",
            "n_neighbors": 1,
        },
        "1nn",
        {"classifier": "sklearn.semi_supervised:LabelSpreading"},
        {"classifier": "sklearn.ensemble:ExtraTreesClassifier", "n_estimators": [2, 3]},
    ]
    cli("run", config(dataset="wine", methods=methods))
    found = by_method()
    assert found["neighbours[k=7 alpha=0.9]"] == found["ours"]
    assert found["theirs"] == found["1nn"]
    assert min(found["LabelSpreading"]) > 0.8
    cli("verify", OUT, "--allow-imports")  # so the forest was given a seed


def test_stored_results_import_nothing_unless_asked(cli, config):
    cli("run", config(methods=[{"graph": "my_idea:neighbours", "k": 5}]))
    del sys.modules["my_idea"]
    Path("imported").unlink()
    cli("report", OUT)
    assert "--allow-imports" in cli("verify", OUT, status=2)
    assert not Path("imported").exists()
    cli("verify", OUT, "--allow-imports")
    assert Path("imported").exists()


@pytest.mark.parametrize(
    ("name", "cause"),
    [("broken", "ZeroDivisionError"), ("leaving", "SystemExit"), ("empty", "no edge")],
)
def test_an_own_method_that_fails_is_named_and_the_rest_are_kept(cli, config, name, cause):
    printed = cli(
        "run", config(methods=[f"my_idea:{name}", "rbf", "l1", "l0", "l0-kmeans"]), status=1
    )
    assert f"{name} failed on iris" in printed
    assert cause in printed
    assert name not in by_method()
    assert (OUT / "claims.md").exists()


def test_a_module_of_the_same_name_from_elsewhere_is_not_run_in_its_place(cli, config):
    path = config(methods=[{"graph": "my_idea:neighbours", "k": 5}])
    cli("run", path)
    Path("other").mkdir()
    for name in ("my_idea.py", path.name):
        shutil.copy(name, "other")
    assert "hidden by another module" in cli("run", Path("other", path.name), status=2)
