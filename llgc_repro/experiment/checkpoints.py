"""Finished work, kept beside the results, so that a later run computes only what is new."""

import hashlib
import json
import platform
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

_LIBRARIES = ("llgc-repro", "numpy", "scipy", "scikit-learn", "numba", "faiss-cpu", "pandas")
_ROWS_AT_ONCE = 4_096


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


def digest(parts: Iterable[Any]) -> str:
    """Of arrays, dense or sparse, and of plain values. The width of a number's type is ignored."""
    hashed = hashlib.sha256()
    for part in parts:
        if sparse.issparse(part):
            rows = sparse.csr_array(part)
            hashed.update(digest([rows.shape, rows.indptr, rows.indices, rows.data]).encode())
        elif isinstance(part, np.ndarray):
            hashed.update(str(part.shape).encode())
            for start in range(0, len(part), _ROWS_AT_ONCE):
                hashed.update(np.ascontiguousarray(part[start : start + _ROWS_AT_ONCE], "<f8").data)
        else:
            hashed.update(f"{part!r}/".encode())
    return hashed.hexdigest()


@cache
def code_checksum() -> str:
    hashed = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py"), key=Path.as_posix):
        hashed.update(path.read_text(encoding="utf-8").encode())
    return hashed.hexdigest()


@cache
def library_versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
