"""What pretrained encoders share: finding a model's files, and keeping its vectors between runs.

The cache is one SQLite file for each model, and holds only digests of the texts and pictures.
It only saves time, so no fault of it is an error.
"""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from hashlib import sha256
from importlib.util import find_spec
from os.path import expanduser, isdir
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

from llgc_repro.support.arrays import Floats
from llgc_repro.support.errors import InputError, at
from llgc_repro.support.files import cache_folder, content_digest
from llgc_repro.support.progress import notify_once, stage

Vectors = dict[bytes, Floats]  # by the digest of a text or picture

_STORED_TYPE = np.dtype("<f4")
_SCHEMA = "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB, checksum BLOB)"
_CACHE_FAULTS = (OSError, RuntimeError, sqlite3.Error)


@dataclass(frozen=True)
class Model:
    """A model's files, but not its network: that is slow to load, and large to pickle."""

    KIND: ClassVar[str]  # as messages call it
    EXTRA: ClassVar[str]  # of this package, which installs the `MODULES`
    MODULES: ClassVar[tuple[str, ...]]
    FILES: ClassVar[tuple[str, ...]]  # patterns for all that is ever downloaded or read
    NEEDED: ClassVar[tuple[str, ...]]
    ADVICE: ClassVar[str]  # on what to choose instead

    name: str
    folder: Path
    digest: str  # what identifies it, wherever it is kept and whatever it is called

    @classmethod
    def named(cls, name: str) -> Self:
        """The model in the folder `name`, or else the one of that name on the Hugging Face hub."""
        with at(f"{cls.KIND} {name!r}"):
            if not all(map(find_spec, cls.MODULES)):
                raise InputError(
                    f"it needs the `{cls.EXTRA}` extra. Run: pip install 'llgc-repro[{cls.EXTRA}]'"
                )
            if isdir(expanduser(name)):  # noqa: PTH111, PTH112  (pathlib raises for odd names)
                folder = Path(name).expanduser().absolute()
                name = str(folder)
            else:
                folder = _from_hub(name, list(cls.FILES))
            files = [file for pattern in cls.FILES for file in sorted(folder.glob(pattern))]
            for pattern in cls.NEEDED:
                if not any(file.match(pattern) for file in files):
                    raise InputError(f"it has no {pattern}. {cls.ADVICE}")
        return cls(name, folder, sha256(b"".join(map(content_digest, files))).hexdigest())

    def found_again(self) -> Self:
        """For new rows, which may come much later, and on another machine."""
        found = self.named(self.name)
        if found.digest != self.digest:
            raise InputError(
                f"{self.KIND} {self.name!r}: its files have changed since the table was fitted. "
                "Fit it again."
            )
        return found

    @contextmanager
    def explaining_faults(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # a model's files can be wrong in any way
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            raise InputError(
                f"{self.KIND} {self.name!r} is damaged, or of another kind ({cause}). {self.ADVICE}"
            ) from error

    def cached_vectors(
        self, keys: Iterable[bytes], encode: Callable[[list[bytes]], Vectors], at_once: int
    ) -> Vectors:
        """`encode` gets the keys that the cache lacks, in order, and may leave some out.

        Each batch is saved, so a run that is killed loses little.
        """
        distinct = list(dict.fromkeys(keys))
        vectors = self._read(distinct)
        missing = [key for key in distinct if key not in vectors]
        with stage(f"Encoding {self.EXTRA}", len(missing)) as advance:
            for start in range(0, len(missing), at_once):
                batch = missing[start : start + at_once]
                fresh = {key: vector.astype(_STORED_TYPE) for key, vector in encode(batch).items()}
                self._write(fresh)
                vectors |= fresh
                advance(len(batch))
        return vectors

    def _read(self, keys: list[bytes]) -> Vectors:
        found: Vectors = {}
        with suppress(*_CACHE_FAULTS), self._cache() as database:
            for key in keys:
                query = "SELECT CAST(vector AS BLOB), checksum FROM vectors WHERE key = ?"
                vector, checksum = database.execute(query, [key]).fetchone() or (None, None)
                if vector and checksum == sha256(key + vector).digest():
                    found[key] = np.frombuffer(vector, _STORED_TYPE)
        return found

    def _write(self, vectors: Vectors) -> None:
        with suppress(*_CACHE_FAULTS), self._cache() as database:
            for key, vector in vectors.items():
                row = key, vector.tobytes(), sha256(key + vector.tobytes()).digest()
                database.execute("REPLACE INTO vectors VALUES (?, ?, ?)", row)

    @contextmanager
    def _cache(self) -> Iterator[sqlite3.Connection]:
        path = cache_folder() / f"{self.digest}.sqlite"
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
        try:
            with closing(sqlite3.connect(path, timeout=1)) as database, database:
                database.execute(_SCHEMA)
                yield database
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                path.unlink()  # the next write starts afresh
            raise


def _from_hub(name: str, patterns: list[str]) -> Path:
    """A model that is here in full needs no network, and does not change when the hub's does."""
    import huggingface_hub as hub  # it comes with an extra
    from huggingface_hub import errors, utils

    def snapshot(*, offline: bool) -> Path:
        folder = hub.snapshot_download(name, allow_patterns=patterns, local_files_only=offline)
        # Without the hub's list of files, a few that another program fetched would pass for all.
        hub.get_cached_repo_tree(name)
        return Path(folder)

    incomplete = (errors.LocalEntryNotFoundError, errors.CachedRepoTreeNotFoundError)
    with suppress(OSError, ValueError, *incomplete):
        return snapshot(offline=True)
    try:
        utils.validate_repo_id(name)
        notify_once(f"Downloading {name} from the Hugging Face hub, once. Your data stays here.")
        with stage(f"Downloading {name}"), utils.disable_progress_bars():
            return snapshot(offline=False)
    except (errors.HFValidationError, errors.RepositoryNotFoundError) as error:
        raise InputError(
            "there is no such folder, and the Hugging Face hub has no such model open to you. "
            "Check the name, which is like OWNER/MODEL; for a private or gated model, run "
            "`hf auth login`."
        ) from error
    except (*incomplete, errors.HTTPError) as error:
        raise InputError(
            "there is no such folder or complete download, and it could not be fetched from the "
            "Hugging Face hub. Check the name, the network and that HF_HUB_OFFLINE is not set, or "
            "give a model's folder."
        ) from error
    except OSError as error:
        raise InputError(
            f"it could not be saved: {error}. Set HF_HOME to a folder that you can write to."
        ) from error
