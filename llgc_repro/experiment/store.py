"""A results folder, whose files change all together or not at all, and the work that is kept in it.

New files are written to `staging`. One rename, to `ready`, commits them; they are then moved into
place. If that is cut short, readers look in `ready` first and the next writer finishes the move.

Without `--force`, nothing is replaced that would be lost: a file only if it is as we wrote it, and
results only by others that have all of their trials.
"""

import hashlib
import json
import os
import platform
import shutil
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from llgc_repro.experiment.config import IN_MEMORY
from llgc_repro.experiment.results import (
    FORMAT_VERSION,
    READY,
    RECORD,
    STORED_FILES,
    WORK,
    Results,
    RunRecord,
    read_record,
)
from llgc_repro.methods.variants import setting_text
from llgc_repro.support.errors import InputError
from llgc_repro.support.files import flush

_LIBRARIES = ("llgc-repro", "numpy", "scipy", "scikit-learn", "numba", "faiss-cpu", "pandas")
# Copying or cloning a folder may leave its files' times this far apart.
_SECONDS_TO_COPY = 60

Writer = Callable[[Path], None]  # puts its files in the folder that it is given


@dataclass
class Checkpoints:
    """Finished work, as plain values by key. With no folder, or no key, nothing is kept."""

    folder: Path | None = None
    fresh: bool = False  # keep new work, but reuse none
    used: set[str | None] = field(default_factory=set)

    def load(self, key: str | None) -> Any:
        self.used.add(key)
        if self.folder and key and not self.fresh:
            with suppress(FileNotFoundError, zlib.error):  # one cut short fails zlib's checksum
                return json.loads(zlib.decompress((self.folder / key).read_bytes()))
        return None

    def save(self, key: str | None, value: Any) -> None:
        if self.folder and key:
            self.folder.mkdir(exist_ok=True)
            (self.folder / key).write_bytes(zlib.compress(json.dumps(value).encode(), level=1))


def key_of(*inputs: Any) -> str:
    """A digest of `inputs`, this code and its libraries, so that nothing stale can match it."""
    everything = [code_checksum(), library_versions(), inputs]
    text = json.dumps(everything, sort_keys=True, default=np.ndarray.tolist)
    return hashlib.sha256(text.encode()).hexdigest()


@cache
def code_checksum() -> str:
    files = sorted(Path(__file__).parents[1].rglob("*.py"), key=Path.as_posix)
    return hashlib.sha256("".join(map(_checksum, files)).encode()).hexdigest()


@cache
def library_versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}


@contextmanager
def writing(path: Path, *, force: bool = False, fresh: bool = False) -> Iterator["Folder"]:
    """Hold `path` against other runs. With `force`, any file in it may be replaced."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file. Give --out a folder.")
    (path / WORK).mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path / WORK / "lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"another run is writing to {path}. Wait, or use another --out.") from None
    with lock:
        _finish_move(path)
        yield Folder(path, force, Checkpoints(path / WORK / "checkpoints", fresh))


@dataclass(frozen=True)
class Folder:
    path: Path
    force: bool
    checkpoints: Checkpoints

    def require_nothing_lost(self, new: RunRecord, report_files: Iterable[str]) -> None:
        """Refuse, before the work is done, results and a report that could not be stored here."""
        if _our_files(self.path) and not self.force:
            try:
                old = read_record(self.path)
            except InputError as error:
                raise InputError(f"{error} To replace these results, add --force.") from None
            for words in _lost(old, new.placed_in(self.path)):
                raise InputError(
                    f"{self.path} holds the results of a different config, which would be lost: "
                    f"this one lacks {words}. Use another --out, or add --force to replace them."
                )
        self._require_replaceable([RECORD, *STORED_FILES, *report_files])

    def store(self, results: Results, report: Writer) -> Path:
        """Publish a run here or, if it failed where the last did not, in a folder inside."""
        aside, failed = self.path / "incomplete", results.record.failed
        if failed and self._holds_more_than(failed):
            with writing(aside, force=self.force) as folder:
                folder.publish(results.record.placed_in(aside), results.write, report)
            return aside
        self.publish(results.record.placed_in(self.path), results.write, report)
        for file in list((self.path / WORK).glob("checkpoints/*")):
            if file.name not in self.checkpoints.used:
                file.unlink()
        if _our_files(aside) and not failed:
            _discard(aside)
        return self.path

    def publish(self, record: RunRecord, *writers: Writer, keep: Collection[str] = ()) -> None:
        """Replace our files, except those to `keep`, with those that `writers` put in a folder."""
        staging = self.path / WORK / "staging"
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir()
        try:
            for write in writers:
                write(staging)
            written = {file.name: _checksum(file) for file in staging.iterdir()}
            self._require_replaceable([RECORD, *written], keep)
            ours = {name: old for name, old in _our_files(self.path).items() if name in keep}
            ours |= written
            listing = {
                "format_version": FORMAT_VERSION,
                "files": sorted([RECORD, *ours]),
                "checksums": {name: ours[name] for name in sorted(ours) if ours[name]},
            }
            text = record.model_copy(update=listing).model_dump_json(indent=1)
            (staging / RECORD).write_text(text + "\n", encoding="utf-8")
            for file in staging.iterdir():
                flush(file)
            staging.rename(self.path / READY)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
        _finish_move(self.path)
        # Git may put back an older record, and leave the files that it ignores as we wrote them.
        shutil.copyfile(self.path / RECORD, self.path / WORK / RECORD)

    def _require_replaceable(self, names: Iterable[str], keep: Collection[str] = ()) -> None:
        """Refuse to write `names` in place of our files, less those to `keep`, if work is lost."""
        edited = [str(self.path / name) for name in edited_files(self.path) if name not in keep]
        if edited and not self.force:
            raise InputError(
                f"{', '.join(edited)}: edited since llgc-repro wrote it, and the edits would be "
                "lost. Rename your version, use another folder, or add --force."
            )
        for name in sorted(set(names) - _our_files(self.path).keys()):
            taken = self.path / name
            if taken.is_dir() or (os.path.lexists(taken) and not self.force):
                raise InputError(
                    f"{taken} was not written by llgc-repro, and would be replaced. "
                    "Move it, use another folder, or add --force."
                )

    def _holds_more_than(self, failed: set[tuple[str, str, str]]) -> bool:
        try:
            earlier = read_record(self.path)
        except InputError:  # there is none, or --force has got past it
            return False
        return not earlier.failures or bool(failed & earlier.finished)


def _lost(old: RunRecord, new: RunRecord) -> Iterator[str]:
    """In words, what the old trials are made of and the new are not."""
    held, coming = (split_parts(record) | _method_parts(record) for record in (old, new))
    yield from (words for part, words in held.items() if part not in coming)
    # The same config may be run again though its data have changed. But two projects may each have
    # a `data.csv`, and a DataFrame has no place at all.
    datasets = {dataset.name: dataset for dataset in new.datasets}
    in_same_place = bool(set(old.config_folders) & set(new.config_folders))
    for then, source in zip(old.datasets, old.config["dataset"], strict=True):
        is_same_file = "path" not in source or (in_same_place and IN_MEMORY not in source.values())
        is_same_source = is_same_file and source in new.config["dataset"]
        if not is_same_source and not then.has_same_data(datasets[then.name]):
            yield f"the data that {then.name} had then"


def split_parts(record: RunRecord) -> dict[tuple, str]:
    """All that a run's splits are made of, each with its words. The most general come first."""
    parts: dict[tuple, str] = {}
    parts |= {("data set", data.name): f"the data set {data.name}" for data in record.datasets}
    for kind, noise in map(record.protocol, record.samplings):
        parts["sampling", kind, f"{noise:g}"] = f"the {kind} sampling with label_noise {noise:g}"
    for data in record.datasets:
        parts |= {("count", data.name, n): f"the label count {n}" for n in data.label_counts}
        parts |= {("repeat", data.name, n): f"{data.repeats} repeats" for n in range(data.repeats)}
    for key in ("splits", "seed"):
        parts[key, record.config[key]] = f"`{key}: {setting_text(record.config[key])}`"
    return parts


def _method_parts(record: RunRecord) -> dict[tuple, str]:
    entries = record.entries
    return {
        (_settings(entries[name]), scale): f"{name}, with its settings and at the scale {scale}"
        for name, scale in sorted({key[1:] for key in record.finished})
    }


def _settings(entry: dict[str, Any]) -> Any:
    """What a method is, under any name."""
    if "variants" in entry:
        variants = {(_settings(each), each.get("scale")) for each in entry["variants"]}
        return entry["select"], frozenset(variants)
    return json.dumps(entry | {"name": None, "scale": None}, sort_keys=True)


def _our_files(folder: Path) -> dict[str, str | None]:
    """Those that its record lists, with any checksum. The rest of the record may be damaged."""
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        record = json.loads((folder / RECORD).read_bytes())
        if record["tool"] == "llgc-repro":
            return {name: record.get("checksums", {}).get(name) for name in record["files"]}
    return {}


def edited_files(folder: Path) -> list[str]:
    """Those of ours that are no longer as we wrote them."""
    ours, last_written = _our_files(folder), _our_files(folder / WORK)

    def is_edited(file: Path) -> bool:
        if _checksum(file) in (ours[file.name], last_written.get(file.name)):
            return False
        if ours[file.name]:
            return True
        # Format 1 has no checksums, but its record is as new as any of its files.
        return file.stat().st_mtime > (folder / RECORD).stat().st_mtime + _SECONDS_TO_COPY

    return [file.name for file in _present(folder, ours) if is_edited(file)]


def _finish_move(folder: Path) -> None:
    ready = folder / READY
    if (ready / RECORD).exists():
        for file in _present(folder, _our_files(folder).keys() - _our_files(ready).keys()):
            file.unlink()
        for file in sorted(ready.iterdir(), key=lambda file: file.name == RECORD):
            file.replace(folder / file.name)
    shutil.rmtree(ready, ignore_errors=True)


def _discard(folder: Path) -> None:
    """Remove our files, unless edited, and the folder if nothing else is in it."""
    for file in _present(folder, _our_files(folder).keys() - edited_files(folder)):
        file.unlink()
    shutil.rmtree(folder / WORK, ignore_errors=True)
    with suppress(OSError):
        folder.rmdir()


def _present(folder: Path, names: Collection[str]) -> list[Path]:
    """By the folder's own listing, so that no name in a record can point outside it."""
    return sorted(file for file in folder.iterdir() if file.name in names and file.is_file())


def _checksum(file: Path) -> str:
    # Git on Windows changes line ends, which is no edit.
    return hashlib.sha256(file.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
