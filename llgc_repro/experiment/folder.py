"""A results folder, whose files change all together or not at all.

New files are written to `staging`. One rename, to `ready`, commits them; they are then moved into
place. If that is cut short, readers look in `ready` first and the next writer finishes the move.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from llgc_repro.experiment.record import FORMAT_VERSION, RunRecord
from llgc_repro.support.errors import InputError
from llgc_repro.support.files import flush

RECORD = "run.json"
WORK = ".llgc-repro"
# Copying or cloning a folder may leave its files' times this far apart.
_SECONDS_TO_COPY = 60


def locate(folder: Path, name: str) -> Path:
    committed = folder / WORK / "ready" / name
    return committed if committed.exists() else folder / name


@contextmanager
def writing(path: Path, *, force: bool = False) -> Iterator["Folder"]:
    """Hold `path` against other runs. With `force`, any file in it may be replaced."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file. Give --out a folder.")
    (path / WORK).mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path / WORK / "lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"another run is writing to {path}. Wait, or use another --out.") from None
    with lock:
        folder = Folder(path, force)
        folder.finish_move()
        yield folder


@dataclass(frozen=True)
class Folder:
    path: Path
    force: bool

    @property
    def checkpoints(self) -> Path:
        return self.path / WORK / "checkpoints"

    @property
    def has_results(self) -> bool:
        return bool(_listed_files(self.path))

    def require_free(self, names: Iterable[str], keep: Iterable[str] = ()) -> None:
        """Refuse to write `names` in place of our files, less those to `keep`, if work is lost."""
        ours = _listed_files(self.path)
        if not self.force:
            self._require_unedited(ours.difference(keep))
        for name in sorted(set(names) - ours):
            taken = self.path / name
            if taken.is_dir() or (os.path.lexists(taken) and not self.force):
                raise InputError(
                    f"{taken} was not written by llgc-repro, and would be replaced. "
                    "Move it, use another folder, or add --force."
                )

    def publish(
        self, record: RunRecord, write: Callable[[Path], None], keep: Iterable[str] = ()
    ) -> None:
        """Replace our files, except those to `keep`, with those that `write` puts in a folder."""
        staging, keep = self.path / WORK / "staging", list(keep)
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir()
        try:
            write(staging)
            written = {file.name: _checksum(file) for file in staging.iterdir()}
            names = [RECORD, *written]
            self.require_free(names, keep)
            kept = {name: old for name, old in _checksums(self.path).items() if name in keep}
            listing = {
                "format_version": FORMAT_VERSION,
                "files": sorted({*names, *keep}),
                "checksums": dict(sorted((kept | written).items())),
            }
            text = record.model_copy(update=listing).model_dump_json(indent=1)
            (staging / RECORD).write_text(text + "\n", encoding="utf-8")
            for name in names:
                flush(staging / name)
            staging.rename(self.path / WORK / "ready")
        finally:
            shutil.rmtree(staging, ignore_errors=True)
        self.finish_move()
        # Git may put back an older record, and leave the files that it ignores as we wrote them.
        shutil.copyfile(self.path / RECORD, self.path / WORK / RECORD)

    def finish_move(self) -> None:
        ready = self.path / WORK / "ready"
        if (ready / RECORD).exists():
            self._remove(_listed_files(self.path) - _listed_files(ready))
            for file in sorted(ready.iterdir(), key=lambda file: file.name == RECORD):
                file.replace(self.path / file.name)
        shutil.rmtree(ready, ignore_errors=True)

    def discard(self) -> None:
        """Remove our files, unless edited, and the folder if nothing else is in it."""
        self._remove(_listed_files(self.path).difference(self._edited()))
        shutil.rmtree(self.path / WORK, ignore_errors=True)
        with suppress(OSError):
            self.path.rmdir()

    def _edited(self) -> list[str]:
        listed, recorded = _listed_files(self.path), _checksums(self.path)
        last_written = _checksums(self.path / WORK)
        ours = [file for file in self.path.iterdir() if file.name in listed and file.is_file()]
        return [
            file.name
            for file in sorted(ours)
            if _is_edited(file, recorded.get(file.name), last_written.get(file.name))
        ]

    def _require_unedited(self, names: set[str]) -> None:
        edited = [str(self.path / name) for name in self._edited() if name in names]
        if edited:
            raise InputError(
                f"{', '.join(edited)}: edited since llgc-repro wrote it, and the edits would be "
                "lost. Rename your version, use another folder, or add --force."
            )

    def _remove(self, names: set[str]) -> None:
        # By the folder's own listing, so that no name in a record can point outside it.
        for file in list(self.path.iterdir()):
            if file.name in names:
                file.unlink()


def _is_edited(file: Path, recorded: str | None, last_written: str | None) -> bool:
    if _checksum(file) in (recorded, last_written):
        return False
    if recorded is not None:
        return True
    # Format 1 has no checksums, but its record is as new as any of its files.
    return file.stat().st_mtime > file.with_name(RECORD).stat().st_mtime + _SECONDS_TO_COPY


def _checksum(file: Path) -> str:
    # Git on Windows changes line ends, which is no edit.
    return hashlib.sha256(file.read_bytes().replace(b"\r\n", b"\n")).hexdigest()


def _listed_files(folder: Path) -> set[str]:
    return _from_record(folder, "files", set)


def _checksums(folder: Path) -> dict[str, str]:
    return _from_record(folder, "checksums", dict)


def _from_record(folder: Path, key: str, kind: type) -> Any:
    """One part of a record of any format, or an empty one if the record cannot be read."""
    try:
        record = json.loads((folder / RECORD).read_bytes())
        return kind(record[key]) if record["tool"] == "llgc-repro" else kind()
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return kind()
