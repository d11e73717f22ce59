"""A column of pictures' paths: a column of vectors, with a pretrained encoder in front."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from os.path import isfile
from pathlib import Path

import numpy as np
from PIL import Image

from llgc_repro.columns.image_model import ImageModel
from llgc_repro.columns.use import Candidate, Use
from llgc_repro.columns.vector_cache import cached_vectors
from llgc_repro.columns.vectors import use_vectors
from llgc_repro.support.arrays import Floats
from llgc_repro.support.errors import InputError
from llgc_repro.support.progress import stage
from llgc_repro.support.threads import in_threads
from llgc_repro.tables.column import Column
from llgc_repro.tables.folder import is_picture, picture_file, picture_folder
from llgc_repro.tables.pictures import open_picture
from llgc_repro.tables.table import Table, counted, listed

IMAGES = "images"
_PICTURES_AT_ONCE = 16
_MOST_NAMED = 10


def as_images(candidate: Candidate) -> Use | None:
    """Accepts a column if most of its cells name pictures. If none is there, it is dropped."""
    if candidate.column.is_numeric or not candidate.column.holds("."):
        return None
    folder = picture_folder(candidate.table)
    files = [picture_file(folder, name) for name in candidate.sample if is_picture(name)]
    if 2 * len(files) <= len(candidate.sample):
        return None
    if not any(map(isfile, files)):
        return None if candidate.keep else Use(f"pictures that are not found from {folder}")
    encoder = ImageEncoder(folder, ImageModel.named(candidate.options.image_model))
    vectors, faults = encoder.encode(candidate.column)
    unread = listed((f"{name} ({fault})" for name, fault in sorted(faults.items())), _MOST_NAMED)
    if np.isnan(vectors).all():
        raise InputError(f"no picture can be read: {unread}. Replace them.")
    use = use_vectors(candidate.name, IMAGES, vectors, encoder)
    if faults:
        use.notes.append(f"{counted(len(faults), 'picture')} could not be read: {unread}.")
    return use


def picture_files(table: Table, roles: dict[str, str]) -> list[Path]:
    """Each row's file in the first column that is used as images. Empty if none is."""
    folder = picture_folder(table)
    for name in (name for name, role in roles.items() if role == IMAGES):
        return [picture_file(folder, text) for text in table.texts(table.find(name))]
    return []


@dataclass(frozen=True, eq=False)
class ImageEncoder:
    folder: Path
    model: ImageModel

    def __call__(self, column: Column) -> Floats:
        return self.encode(column)[0]

    def encode(self, column: Column) -> tuple[Floats, dict[str, str]]:
        """A vector for each cell, or NaN; and for each file that gave none, why."""
        file_of = {name: picture_file(self.folder, name) for name in column.known}
        with stage("Reading pictures"):
            digests = in_threads(_digest, list(file_of.values()))
        key_of = dict(zip(file_of, digests, strict=True))
        files = dict(zip(digests, file_of.values(), strict=True))
        faults: dict[bytes, str] = {}
        known = cached_vectors(
            self.model.digest,
            digests,
            lambda keys: self._vectors({key: files[key] for key in keys}, faults),
        )
        gap = np.full(max(map(len, known.values()), default=1), np.nan)
        vectors = column.map(lambda name: known.get(key_of.get(name, b""), gap)).astype(float)
        return vectors, {name: faults[key] for name, key in key_of.items() if key in faults}

    def _vectors(
        self, files: dict[bytes, Path], faults: dict[bytes, str]
    ) -> Iterator[tuple[bytes, Floats]]:
        """A few pictures at a time. `faults` takes the reason for each that is left out."""
        keys, side, network = list(files), self.model.side, cache(self.model.load)

        def decode(key: bytes) -> Image.Image | None:
            try:
                return open_picture(files[key], side)
            except InputError as fault:
                faults[key] = str(fault)
                return None

        with stage("Encoding pictures", len(keys)) as advance:
            for start in range(0, len(keys), _PICTURES_AT_ONCE):
                some = keys[start : start + _PICTURES_AT_ONCE]
                decoded = zip(some, in_threads(decode, some), strict=True)
                if pictures := {key: picture for key, picture in decoded if picture}:
                    yield from zip(pictures, network()(list(pictures.values())), strict=True)
                advance(len(some))


def _digest(file: Path) -> bytes:
    """Of its content, so that a picture which is moved or copied is not encoded again."""
    if isfile(file):
        with suppress(OSError), file.open("rb") as content:
            return hashlib.file_digest(content, "sha256").digest()
    return hashlib.sha256(bytes(file)).digest()  # `open_picture` will say what is wrong
