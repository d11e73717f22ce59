"""Finished work, kept beside the results, so that a later run computes only what is new."""

import hashlib
import json
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from llgc_repro.experiment.environment import code_checksum, library_versions
from llgc_repro.experiment.jobs import Task
from llgc_repro.methods import as_entry
from llgc_repro.methods.imported import Imported, imported_parts
from llgc_repro.support.arrays import Integers
from llgc_repro.support.features import Features


@dataclass
class Checkpoints:
    """Plain values by key. With no folder, or no key, nothing is kept."""

    folder: Path | None = None
    fresh: bool = False  # keep new work, but reuse none
    used: set[str] = field(default_factory=set)

    def load(self, key: str | None) -> Any:
        if self.folder is None or key is None or self.fresh:
            return None
        self.used.add(key)
        try:
            return json.loads(zlib.decompress((self.folder / key).read_bytes()))
        except (FileNotFoundError, zlib.error):  # one cut short fails zlib's checksum
            return None

    def save(self, key: str | None, value: Any) -> None:
        if self.folder is not None and key is not None:
            self.used.add(key)
            self.folder.mkdir(exist_ok=True)
            packed = zlib.compress(json.dumps(value).encode(), level=1)
            (self.folder / key).write_bytes(packed)

    def remove_unused(self) -> None:
        for file in list(self.folder.glob("*")) if self.folder else []:
            if file.name not in self.used:
                file.unlink()


def key_of(*inputs: Any) -> str:
    """A digest of `inputs`, this code and its libraries, so that nothing stale can match it."""
    everything = json.dumps([code_checksum(), library_versions(), inputs], sort_keys=True)
    return hashlib.sha256(everything.encode()).hexdigest()


def task_key(task: Task, *inputs: Any) -> str | None:
    imports = imported_parts(task.method)
    if any(part.library is None for part in imports):
        return None  # no key could cover a user's own code, with all that it imports and reads
    settings = as_entry(task.method), task.scale, task.leave_one_out
    return key_of(settings, imported_versions(imports), inputs)


def imported_versions(parts: Iterable[Imported]) -> dict[str, str]:
    return {part.library: version(part.library) for part in parts if part.library}


def data_digest(features: Features, classes: Integers) -> str:
    """Of all that any method may see: gaps, and the groups that only `auto` takes, too."""
    return digest([classes, *(part for group in features.groups for part in vars(group).values())])


def digest(parts: Iterable[Any]) -> str:
    """Of arrays, dense or sparse, and of plain values."""
    hashed = hashlib.sha256()
    for part in parts:
        if sparse.issparse(part):
            rows = sparse.csr_array(part)
            hashed.update(digest([rows.shape, rows.indptr, rows.indices, rows.data]).encode())
        elif isinstance(part, np.ndarray):
            hashed.update(f"{part.shape}{part.dtype.str}".encode())
            hashed.update(np.ascontiguousarray(part).data)
        else:
            hashed.update(f"{part!r}/".encode())
    return hashed.hexdigest()
