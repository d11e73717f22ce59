"""A results folder, whose files change all together or not at all.

New files are written to `staging`. One rename, to `ready`, commits them; they are then moved into
place. If that is cut short, readers look in `ready` first and the next writer finishes the move.

Nothing is replaced unasked that the new results would not hold: no trial, and no one's own file.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from llgc_repro.experiment.config import IN_MEMORY
from llgc_repro.experiment.results import (
    FORMAT_VERSION,
    READY,
    RECORD,
    WORK,
    RunRecord,
    read_record,
)
from llgc_repro.methods.variants import setting_text
from llgc_repro.support.errors import InputError
from llgc_repro.support.files import flush

INCOMPLETE = "incomplete"
# Copying or cloning a folder may leave its files' times this far apart.
_SECONDS_TO_COPY = 60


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

    def require_nothing_lost(self, new: RunRecord) -> None:
        """Refuse to replace results with others that lack any of their trials."""
        if self.force or not self.has_results:
            return
        try:
            old = read_record(self.path)
        except InputError as error:
            raise InputError(f"{error} To replace these results, add --force.") from None
        coming = _parts(new)
        lost = [words for part, words in _parts(old).items() if part not in coming]
        for words in lost or _other_data(old, new):
            raise InputError(
                f"{self.path} holds the results of a different config, which would be lost: this "
                f"one lacks {words}. Use another --out, or add --force to replace them."
            )

    def require_free(self, names: Iterable[str], keep: Collection[str] = ()) -> None:
        """Refuse to write `names` in place of our files, less those to `keep`, if work is lost."""
        ours = _listed_files(self.path)
        edited = [str(self.path / name) for name in self._edited() if name not in keep]
        if edited and not self.force:
            raise InputError(
                f"{', '.join(edited)}: edited since llgc-repro wrote it, and the edits would be "
                "lost. Rename your version, use another folder, or add --force."
            )
        for name in sorted(set(names) - ours):
            taken = self.path / name
            if taken.is_dir() or (os.path.lexists(taken) and not self.force):
                raise InputError(
                    f"{taken} was not written by llgc-repro, and would be replaced. "
                    "Move it, use another folder, or add --force."
                )

    @contextmanager
    def place_for(self, record: RunRecord) -> Iterator["Folder"]:
        """This folder, or one inside it for results that have a gap where ours have none."""
        aside = Folder(self.path / INCOMPLETE, self.force)
        if self._fails_anew(record):
            with writing(aside.path, force=self.force) as place:
                yield place
        else:
            yield self
            if aside.has_results and not record.failures:
                aside.discard()

    def _fails_anew(self, record: RunRecord) -> bool:
        failed = {(each.dataset, each.method, each.scale) for each in record.failures}
        try:
            earlier = read_record(self.path)
        except InputError:  # there is none, or --force has got past it
            return False
        return bool(failed & earlier.finished or (failed and not earlier.failures))

    def publish(
        self, record: RunRecord, *writers: Callable[[Path], None], keep: Iterable[str] = ()
    ) -> None:
        """Replace our files, except those to `keep`, with those that `writers` put in a folder."""
        staging, keep = self.path / WORK / "staging", list(keep)
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir()
        try:
            for write in writers:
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
            staging.rename(self.path / READY)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
        self.finish_move()
        # Git may put back an older record, and leave the files that it ignores as we wrote them.
        shutil.copyfile(self.path / RECORD, self.path / WORK / RECORD)

    def finish_move(self) -> None:
        ready = self.path / READY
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

    def _remove(self, names: set[str]) -> None:
        # By the folder's own listing, so that no name in a record can point outside it.
        for file in list(self.path.iterdir()):
            if file.name in names:
                file.unlink()


def _parts(record: RunRecord) -> dict[tuple, str]:
    """All that a run's trials are made of, each with its words. Methods may be renamed."""
    parts: dict[tuple, str] = {}
    for dataset in record.datasets:
        name = dataset.name
        parts["data set", name] = f"the data set {name}"
        parts |= {("count", name, n): f"the label count {n}" for n in dataset.label_counts}
        for repeat in range(dataset.repeats):
            parts["repeat", name, repeat] = f"the {dataset.repeats} repeats"
    for key in ("seed", "splits"):
        parts[key, record.config[key]] = f"`{key}: {setting_text(record.config[key])}`"
    for kind, noise in map(record.protocol, record.samplings):
        parts["sampling", kind, f"{noise:g}"] = f"the {kind} splits with label_noise {noise:g}"
    for name, scale in sorted({curve[1:] for curve in record.finished}):
        words = f"{name}, with its settings and at the scale {scale}"
        parts["method", _settings(record.entries[name]), scale] = words
    return parts


def _settings(entry: dict[str, Any]) -> Any:
    if "variants" in entry:
        variants = {(_settings(each), each.get("scale")) for each in entry["variants"]}
        return entry["select"], frozenset(variants)
    return json.dumps({key: entry[key] for key in sorted(entry.keys() - {"name", "scale"})})


def _other_data(old: RunRecord, new: RunRecord) -> Iterator[str]:
    """The same config may be run again though its data have changed, but no other.

    Two projects may each have a `data.csv`, and a DataFrame has no place at all.
    """
    datasets = {dataset.name: dataset for dataset in new.datasets}
    in_same_place = bool(set(old.config_folders) & set(new.config_folders))
    for then, source in zip(old.datasets, old.config["dataset"], strict=True):
        is_same_file = "path" not in source or (in_same_place and IN_MEMORY not in source.values())
        is_same_source = is_same_file and source in new.config["dataset"]
        if not is_same_source and not then.has_same_data(datasets[then.name]):
            yield f"the data that {then.name} had then"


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
