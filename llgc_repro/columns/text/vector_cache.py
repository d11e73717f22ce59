"""Sentence vectors kept between runs. The cache only saves time, so no fault of it is an error."""

import hashlib
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress

import numpy as np

from llgc_repro.support.arrays import Floats
from llgc_repro.support.files import cache_folder

STORED_TYPE = np.dtype("<f4")
LOCK_WAIT_SECONDS = 1
SCHEMA = "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB, checksum BLOB)"


class VectorCache:
    """One SQLite file for each model. It holds hashes of the texts, never the texts."""

    def __init__(self, model_digest: str) -> None:
        self.file_name = f"{model_digest}.sqlite"

    def read(self, texts: Sequence[str]) -> dict[str, Floats]:
        found = {}
        with suppress(OSError, RuntimeError, sqlite3.Error), self._opened() as database:
            for text in texts:
                key = _sha256(text.encode())
                query = "SELECT CAST(vector AS BLOB), checksum FROM vectors WHERE key = ?"
                vector, checksum = database.execute(query, [key]).fetchone() or (None, None)
                if vector and checksum == _sha256(key + vector):
                    found[text] = np.frombuffer(vector, STORED_TYPE)
        return found

    def write(self, vectors: dict[str, Floats]) -> None:
        with suppress(OSError, RuntimeError, sqlite3.Error), self._opened() as database:
            for text, vector in vectors.items():
                key, stored = _sha256(text.encode()), vector.astype(STORED_TYPE).tobytes()
                row = key, stored, _sha256(key + stored)
                database.execute("REPLACE INTO vectors VALUES (?, ?, ?)", row)

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        """One transaction."""
        path = cache_folder() / self.file_name
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
        try:
            with closing(sqlite3.connect(path, timeout=LOCK_WAIT_SECONDS)) as database, database:
                database.execute(SCHEMA)
                yield database
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                path.unlink()  # the next write starts afresh
            raise


def _sha256(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()
