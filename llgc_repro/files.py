"""Where bundled files are, and how ours are written."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def bundled(folder: str) -> Path:
    """`configs` or `data`: inside the package in a wheel, beside it in a clone."""
    package = Path(__file__).parent
    inside = package / "bundled" / folder
    return inside if inside.is_dir() else package.parent / folder


def flush(path: Path) -> None:
    """Get a file onto the disk, so that a full disk or a power cut cannot leave it half there."""
    with path.open("rb+") as written:
        os.fsync(written.fileno())


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` if the block succeeds."""
    scratch = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield scratch
        flush(scratch)
        if path.exists():
            scratch.chmod(path.stat().st_mode)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
