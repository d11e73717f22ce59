"""A column of pictures' paths: a column of vectors, with a pretrained encoder in front.

`transformers` runs the encoder, but none of a model's own code.
"""

import json
from contextlib import suppress
from functools import lru_cache, partial
from hashlib import sha256
from os.path import isfile
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from llgc_repro.columns.pretrained import Model, Vectors
from llgc_repro.columns.use import Candidate, Use
from llgc_repro.columns.vectors import use_vectors
from llgc_repro.support.arrays import Floats
from llgc_repro.support.errors import InputError
from llgc_repro.support.files import content_digest
from llgc_repro.support.progress import stage
from llgc_repro.support.threads import in_threads
from llgc_repro.tables.column import Column
from llgc_repro.tables.pictures import is_picture, open_picture, picture_file, picture_folder
from llgc_repro.tables.table import Table, counted, listed

IMAGES = "images"
DEFAULT_MODEL = "facebook/dinov2-small"
_PREPROCESSING = "preprocessor_config.json"
_PICTURES_AT_ONCE = 16


def as_images(candidate: Candidate) -> Use | None:
    """Accepts a column if most of its cells name pictures. If none is there, it is dropped."""
    column = candidate.column
    if not (column.holds(".") and column.is_mostly(is_picture)):
        return None
    folder = picture_folder(candidate.table)
    if not any(isfile(picture_file(folder, name)) for name in column.sample):
        return None if candidate.keep else Use(f"pictures that are not found from {folder}")
    model = ImageModel.named(candidate.options.image_model or DEFAULT_MODEL)
    faults: dict[str, str] = {}
    vectors = _vectors(model, folder, column, faults)
    unread = listed(f"{name} ({fault})" for name, fault in sorted(faults.items()))
    if np.isnan(vectors).all():
        raise InputError(f"no picture can be read: {unread}. Replace them.")
    use = use_vectors(candidate.name, IMAGES, vectors, partial(_vectors, model, folder))
    if faults:
        use.mention(f"{counted(len(faults), 'picture')} could not be read: {{}}.", unread)
    return use


def picture_files(table: Table, roles: dict[str, str]) -> list[Path]:
    """Each row's file in the first column that is used as images. Empty if none is."""
    folder = picture_folder(table)
    for name in (name for name, role in roles.items() if role == IMAGES):
        return [picture_file(folder, text) for text in table.texts(table.find(name))]
    return []


def picture_digest(file: Path) -> bytes:
    """Of its content, so that it is the same picture wherever it is moved or copied."""
    if isfile(file):
        with suppress(OSError):
            return content_digest(file)
    return sha256(bytes(file)).digest()  # `open_picture` will say what is wrong


def _vectors(
    model: "ImageModel", folder: Path, column: Column, faults: dict[str, str] | None = None
) -> Floats:
    """A vector for each cell, or NaN. `faults` takes the cause for each file that gave none."""
    model = model.found_again()
    files = [picture_file(folder, name) for name in column.known]
    with stage("Reading pictures"):
        keys = in_threads(picture_digest, files)
    key_of = dict(zip(column.known, keys, strict=True))
    file_of = dict(zip(keys, files, strict=True))
    side, causes = model.side, {}

    def decode(key: bytes) -> Image.Image | None:
        try:
            return open_picture(file_of[key], side)
        except InputError as fault:
            causes[key] = str(fault)
            return None

    def encode(batch: list[bytes]) -> Vectors:
        decoded = zip(batch, in_threads(decode, batch), strict=True)
        pictures = {key: picture for key, picture in decoded if picture}
        if not pictures:
            return {}
        return dict(zip(pictures, model.encode(list(pictures.values())), strict=True))

    known = model.cached_vectors(keys, encode, _PICTURES_AT_ONCE)
    if faults is not None:
        faults |= {name: causes[key] for name, key in key_of.items() if key in causes}
    gap = np.full(max(map(len, known.values()), default=1), np.nan)
    return column.map(lambda name: known.get(key_of.get(name, b""), gap)).astype(float)


class ImageModel(Model):
    KIND, EXTRA = "image model", "images"
    MODULES = ("torch", "transformers")
    # Other formats of weights are pickles.
    FILES = ("config.json", "model*.safetensors", "model.safetensors.index.json", _PREPROCESSING)
    NEEDED = ("config.json", "model*.safetensors", _PREPROCESSING)
    ADVICE = f"Choose an image encoder that `transformers` has built in, such as {DEFAULT_MODEL}."

    @property
    def side(self) -> int:
        """The longest side that its preprocessing asks for: a picture need be no larger."""
        with self.explaining_faults():
            settings = json.loads((self.folder / _PREPROCESSING).read_bytes())
            sides: list[int | None] = []
            for size in (settings.get("size"), settings.get("crop_size")):
                sides += size.values() if isinstance(size, dict) else [size]
            return round(max(filter(None, sides)) / (settings.get("crop_pct") or 1))

    def encode(self, pictures: list[Image.Image]) -> Floats:
        with self.explaining_faults():
            return _network(self)(pictures)


@lru_cache(maxsize=1)
def _network(model: ImageModel) -> "_Network":
    with stage(f"Loading {model.name}"):
        return _Network(model.folder)


class _Network:
    def __init__(self, folder: Path) -> None:
        import torch  # these come with an extra, and take seconds to import
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        safely = {"trust_remote_code": False, "local_files_only": True}
        self.processor = transformers.AutoImageProcessor.from_pretrained(folder, **safely)
        network, loading = transformers.AutoModel.from_pretrained(
            folder,
            use_safetensors=True,
            attn_implementation=None,  # a config could name a kernel to download
            dtype=torch.float32,
            output_loading_info=True,
            **safely,
        )
        # What the files lack is drawn at random. A classifier's files have no pooling layer.
        self.is_pooled = not loading["missing_keys"]
        if not all("pooler" in key for key in loading["missing_keys"]):
            raise ValueError("some of its weights are missing")
        self.device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
        self.network = network.to(self.device).eval()
        # Three times as fast where the processor has it, and a vector turns by about a degree.
        native = torch.cpu.get_capabilities().get("avx512_bf16", False)
        self.in_bfloat16 = self.device == "cpu" and native

    def __call__(self, pictures: list[Image.Image]) -> Floats:
        import torch

        inputs = self.processor(images=pictures, return_tensors="pt").to(self.device)
        # A model of both pictures and text has a call for pictures alone.
        encode = getattr(self.network, "get_image_features", self.network)
        with torch.inference_mode(), torch.autocast("cpu", enabled=self.in_bfloat16):
            output = encode(**inputs)
        vectors: Any = output.get("pooler_output") if self.is_pooled else None
        if vectors is None:
            vectors = output.last_hidden_state[:, 0]  # the class token
        return vectors.flatten(1).float().cpu().numpy()
