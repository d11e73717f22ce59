"""A pretrained image encoder, run by `transformers`. None of a model's own code is run."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

from PIL import Image

from llgc_repro.columns.pretrained import digest_of, find_model
from llgc_repro.support.arrays import Floats
from llgc_repro.support.errors import InputError, at
from llgc_repro.support.progress import stage

DEFAULT = "facebook/dinov2-small"
CONFIG, PREPROCESSING = "config.json", "preprocessor_config.json"
# All that is ever downloaded or read. Other formats of weights are pickles.
FILES = (CONFIG, PREPROCESSING, "model*.safetensors", "model.safetensors.index.json")
_EXTRA_MODULES = ("torch", "transformers")


@dataclass(frozen=True)
class ImageModel:
    """Its files. PyTorch takes seconds to import, so only `load` does."""

    name: str
    folder: Path
    digest: str

    @classmethod
    def named(cls, name: str | None) -> Self:
        name = name or DEFAULT
        if not all(map(find_spec, _EXTRA_MODULES)):
            raise InputError(
                "pictures need the `images` extra. Run: pip install 'llgc-repro[images]'"
            )
        with at(f"image model {name!r}"):
            folder = find_model(name, FILES, DEFAULT)
            for pattern in FILES[:3]:
                if not any(folder.glob(pattern)):
                    raise InputError(f"it has no {pattern}. Choose one such as {DEFAULT}.")
            files = sorted(file for pattern in FILES for file in folder.glob(pattern))
            return cls(name, folder, digest_of(files))

    @property
    def side(self) -> int:
        """The longest side that its preprocessing asks for: a picture need be no larger."""
        with self._explaining():
            settings = json.loads((self.folder / PREPROCESSING).read_bytes())
            sides: list[int | None] = []
            for size in (settings.get("size"), settings.get("crop_size")):
                sides += size.values() if isinstance(size, dict) else [size]
            return round(max(filter(None, sides)) / (settings.get("crop_pct") or 1))

    def load(self) -> Callable[[list[Image.Image]], Floats]:
        """A function from pictures to their vectors."""
        with stage(f"Loading {self.name}"), self._explaining():
            return _Network(self.folder)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # a model's files can be wrong in any way
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            raise InputError(
                f"image model {self.name!r} cannot be used: {cause}. Choose an image encoder "
                f"that `transformers` has built in, such as {DEFAULT}."
            ) from error


class _Network:
    def __init__(self, folder: Path) -> None:
        import torch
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
        self([Image.new("RGB", (64, 64))])  # a model of another kind fails here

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
