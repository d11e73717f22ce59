"""A pretrained sentence encoder, run from its ONNX graph. None of a model's own code is run."""

from collections.abc import Sequence
from dataclasses import dataclass

from llgc_repro.arrays import Floats


@dataclass(frozen=True)
class SentenceEncoder:
    name: str

    def transform(self, texts: Sequence[str]) -> Floats:
        raise NotImplementedError
