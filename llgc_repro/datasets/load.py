"""Load a data set."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from llgc_repro.arrays import Integers, Matrix
from llgc_repro.datasets.source import Source
from llgc_repro.files import bundled


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    title: str
    features: Matrix
    classes: Integers
    class_names: tuple[str, ...]
    feature_names: tuple[str, ...]
    summary: str
    checksum: str
    lines: Integers


def load_dataset(source: Source) -> Dataset:
    path = Path(source.path) if source.path else bundled("data") / f"{source.name}.csv"
    label = source.label or "class"
    table = pd.read_csv(path, dtype={label: str}).drop(columns=list(source.drop))
    classes, class_names = pd.factorize(table.pop(label))
    features = np.ascontiguousarray(table.fillna(table.median()), dtype=np.float64)
    return Dataset(
        source.name,
        source.title,
        features,
        classes,
        tuple(class_names),
        tuple(table.columns),
        f"Read {len(table)} rows and {table.shape[1]} features from {path.name}.",
        hashlib.sha256(features.tobytes() + classes.tobytes()).hexdigest(),
        np.arange(len(table)) + 2,
    )
