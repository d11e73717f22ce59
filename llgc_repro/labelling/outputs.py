"""Where `label` may write, settled before it starts work.

It replaces a file unasked only if that is, byte for byte, one that it wrote: people type labels and
notes into a result. A CSV has no place for a signature, so the user's cache holds the digests.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from llgc_repro.errors import InputError
from llgc_repro.tables.load import Dataset
from llgc_repro.tables.write import check_writable

PICTURE_SUFFIXES = (".png", ".pdf", ".svg")


def check_outputs(
    file: Path, dataset: Dataset, out: Path, plot: Path | None, *, force: bool
) -> None:
    check_writable(dataset, out)
    if plot and (plot.suffix.lower() not in PICTURE_SUFFIXES or not plot.parent.is_dir()):
        raise InputError(f"{plot}: give --plot a .png, .pdf or .svg file in a folder that exists.")
    for path in (out, plot):
        if path and path.exists() and not force:
            remedy = "Choose another name, or add --force to replace it."
            if path.samefile(file):
                raise InputError(f"{path} is the input. {remedy}")
            if not _receipt(path).exists():
                raise InputError(f"{path} exists, and is not as `label` left it. {remedy}")


def remember(path: Path) -> None:
    with suppress(OSError):  # then replacing it takes --force
        receipt = _receipt(path)
        receipt.parent.mkdir(parents=True, exist_ok=True)
        receipt.touch()


def _receipt(path: Path) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
    with path.open("rb") as file:
        return cache / "llgc-repro" / hashlib.file_digest(file, "sha256").hexdigest()
