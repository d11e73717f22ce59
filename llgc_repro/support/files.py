"""Where bundled files are, what a file holds, and how ours are written."""

import hashlib
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from llgc_repro.support.errors import InputError


def bundled(folder: str) -> Path:
    """`configs` or `data`: inside the package in a wheel, beside it in a clone."""
    package = Path(__file__).parents[1]
    inside = package / "bundled" / folder
    return inside if inside.is_dir() else package.parent / folder


def cache_folder() -> Path:
    """It may not exist yet. With no home folder, this raises `RuntimeError`."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "llgc-repro"


def content_digest(path: Path) -> bytes:
    """A file's SHA-256. It is read again only if it has changed."""
    status = path.stat()
    return _digest(path.absolute(), (status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(maxsize=2**18)
def _digest(path: Path, version: tuple[int, ...]) -> bytes:
    with path.open("rb") as content:
        return hashlib.file_digest(content, "sha256").digest()


def flush(path: Path) -> None:
    """Get a file onto the disk, so that a full disk or a power cut cannot leave it half there."""
    with path.open("rb+") as written:
        os.fsync(written.fileno())


def check_writable(path: Path) -> None:
    """Refuse, before any work is done, a path that `atomic` could not write."""
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise InputError(f"{path}: the folder {target.parent} does not exist. Create it first.")
    replaceable = not target.exists() or (target.is_file() and os.access(target, os.W_OK))
    if not replaceable or not os.access(target.parent, os.W_OK | os.X_OK):
        raise InputError(f"{path}: a file cannot be written there. Choose another path.")


@contextmanager
def atomic(path: Path, like: Path | None = None) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` if the block succeeds.

    A link is written through. The file keeps its mode and group, but from its first byte is open
    to nobody who cannot read `like`.
    """
    target = Path(os.path.realpath(path))
    scratch = target.with_name(f".{os.getpid()}.{path.name}")
    try:
        scratch.unlink(missing_ok=True)
        _create(scratch, target, like)
        yield scratch
        flush(scratch)
        scratch.replace(target)
    except OSError as error:
        if error.filename in (None, str(scratch)):
            error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def _create(scratch: Path, target: Path, like: Path | None) -> None:
    """An empty file, open to nobody to whom `target` or `like` is closed."""
    models = [each.stat() for each in (target, like) if each and each.exists()]
    scratch.touch(exist_ok=False)
    mode = (target if target.exists() else scratch).stat().st_mode
    scratch.unlink()  # it only showed the usual mode, and someone may have opened it
    scratch.touch(stat.S_IRUSR | stat.S_IWUSR, exist_ok=False)
    if models and hasattr(os, "chown"):
        with suppress(OSError):  # one can give only a group that one is in
            os.chown(scratch, -1, models[0].st_gid)
    for model in models:
        mode &= model.st_mode | stat.S_IRWXU
        if model.st_gid != scratch.stat().st_gid:  # then our group gets what its strangers get
            mode &= ~stat.S_IRWXG | (model.st_mode & stat.S_IRWXO) << 3
    with suppress(PermissionError):  # some file systems have no modes
        scratch.chmod(mode & 0o777 | stat.S_IWUSR)
