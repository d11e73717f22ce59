import hashlib
import sys
import time

import numpy as np
import pytest
import yaml
from hypothesis import settings
from typer.testing import CliRunner

from llgc_repro.cli import app

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture(scope="session")
def cli():
    """Run a command in this process, and check its exit status. Returns all that it printed."""

    def invoke(*arguments, status=0):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return invoke


@pytest.fixture
def config(tmp_path, monkeypatch):
    """Write a small config, with some keys changed, into the folder that the test runs in."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def write(**changes):
        small = {"dataset": "iris", "methods": ["rbf"], "label_counts": [5, 10], "repeats": 3}
        path = tmp_path / "small.yaml"
        path.write_text(yaml.safe_dump(small | changes, sort_keys=False), encoding="utf-8")
        return path

    return write


@pytest.fixture(scope="session")
def contents():
    """A checksum of each visible file in a folder."""
    return lambda folder: {
        path.name: hashlib.sha256(path.read_bytes()).hexdigest()
        for path in folder.iterdir()
        if path.is_file()
    }


@pytest.fixture(scope="session")
def wait_until():
    def wait(condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.01)

    return wait


@pytest.fixture
def blobs():
    """Ninety rows in three classes that barely touch."""
    classes = np.arange(90) % 3
    noise = np.random.default_rng(0).normal(size=(90, 4))
    return 10 + 7 * np.eye(4)[classes] + noise, classes
