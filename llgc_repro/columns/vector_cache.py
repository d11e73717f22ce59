"""A model's vectors, kept between runs. The cache only saves time, so no fault of it is an error.

There is one SQLite file for each model. It holds only digests of the texts and pictures.
"""

import hashlib
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress

import numpy as np

from llgc_repro.support.arrays import Floats
from llgc_repro.support.files import cache_folder

STORED_TYPE = np.dtype("<f4")
LOCK_WAIT_SECONDS = 1
VECTORS_PER_SAVE = 128  # a run that is killed loses no more work than this
SCHEMA = "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB, checksum BLOB)"
_FAULTS = (OSError, RuntimeError, sqlite3.Error)


def cached_vectors(
    model_digest: str,
    keys: Sequence[bytes],
    encode: Callable[[list[bytes]], Iterable[tuple[bytes, Floats]]],
) -> dict[bytes, Floats]:
    """The vector of each key, which is a digest of an item's content.

    `encode` gets the keys that the cache lacks, if there are any, each once and in the order given.
    It yields keys with their vectors, in any order, and may leave out what it cannot encode.
    """
    distinct = list(dict.fromkeys(keys))
    vectors = _read(model_digest, distinct)
    missing = [key for key in distinct if key not in vectors]
    unsaved: dict[bytes, Floats] = {}
    try:
        for key, vector in encode(missing) if missing else ():
            vectors[key] = unsaved[key] = vector.astype(STORED_TYPE)
            if len(unsaved) == VECTORS_PER_SAVE:
                _write(model_digest, unsaved)
                unsaved = {}
    finally:
        _write(model_digest, unsaved)
    return vectors


def _read(model_digest: str, keys: list[bytes]) -> dict[bytes, Floats]:
    found = {}
    with suppress(*_FAULTS), _transaction(model_digest) as database:
        for key in keys:
            query = "SELECT CAST(vector AS BLOB), checksum FROM vectors WHERE key = ?"
            vector, checksum = database.execute(query, [key]).fetchone() or (None, None)
            if vector and checksum == content_key(key + vector):
                found[key] = np.frombuffer(vector, STORED_TYPE)
    return found


def _write(model_digest: str, vectors: dict[bytes, Floats]) -> None:
    with suppress(*_FAULTS), _transaction(model_digest) as database:
        for key, vector in vectors.items():
            row = key, vector.tobytes(), content_key(key + vector.tobytes())
            database.execute("REPLACE INTO vectors VALUES (?, ?, ?)", row)


@contextmanager
def _transaction(model_digest: str) -> Iterator[sqlite3.Connection]:
    path = cache_folder() / f"{model_digest}.sqlite"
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


def content_key(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()
