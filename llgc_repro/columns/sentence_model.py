"""A pretrained sentence encoder, run from its ONNX graph. None of a model's own code is run."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

import numpy as np

from llgc_repro.columns.pretrained import digest_of, find_model, own_folder
from llgc_repro.columns.vector_cache import cached_vectors, content_key
from llgc_repro.support.arrays import Floats
from llgc_repro.support.errors import InputError, at
from llgc_repro.support.progress import stage
from llgc_repro.support.threads import thread_count

EXTRA_MODULES = ("huggingface_hub", "onnxruntime", "tokenizers")
EXAMPLE = "Xenova/all-MiniLM-L6-v2"
GRAPHS = ("onnx/model.onnx", "model.onnx")
TOKENIZER = "tokenizer.json"
POOLING = "1_Pooling/config.json"
SENTENCE_CONFIG = "sentence_bert_config.json"
TOKENIZER_CONFIG = "tokenizer_config.json"
MODEL_CONFIG = "config.json"
# All that is ever downloaded or read. A graph of over 2 GB keeps its weights in a file beside it.
FILES = (
    *(graph + suffix for graph in GRAPHS for suffix in ("", "_data", ".data")),
    *(TOKENIZER, POOLING, SENTENCE_CONFIG, TOKENIZER_CONFIG, MODEL_CONFIG),
)

USUAL_MOST_TOKENS = 512
# No token is this long on average, so a longer cell can be cut before it is tokenised.
CHARACTERS_PER_TOKEN = 20
BATCH_TOKENS = 1024
TEXTS_TOKENISED_AT_ONCE = 1024
FATAL_ERRORS_ONLY = 4


def _weighted_mean(tokens: Floats) -> Floats:
    return np.average(tokens, axis=1, weights=np.arange(1, tokens.shape[1] + 1))


# From texts × tokens × width to texts × width, by the names and in the order of
# sentence-transformers, which joins the results if a model asks for several.
POOLINGS: dict[str, Callable[[Floats], Floats]] = {
    "cls": lambda tokens: tokens[:, 0],
    "max": lambda tokens: tokens.max(axis=1),
    "mean": lambda tokens: tokens.mean(axis=1),
    "mean_sqrt_len_tokens": lambda tokens: tokens.sum(axis=1) / np.sqrt(tokens.shape[1]),
    "weightedmean": _weighted_mean,
    "lasttoken": lambda tokens: tokens[:, -1],
}
# Most models name their pooling by a flag.
POOLING_FLAGS = {
    "cls": "pooling_mode_cls_token",
    "max": "pooling_mode_max_tokens",
    "mean": "pooling_mode_mean_tokens",
    "mean_sqrt_len_tokens": "pooling_mode_mean_sqrt_len_tokens",
    "weightedmean": "pooling_mode_weightedmean_tokens",
    "lasttoken": "pooling_mode_lasttoken",
}


@dataclass(frozen=True)
class SentenceEncoder:
    """It holds only the model's name and digest, so that its pickle is small."""

    name: str
    digest: str

    @classmethod
    def named(cls, name: str) -> Self:
        with at(f"text model {name!r}"):
            return cls(str(own_folder(name) or name), _load(name).digest)

    def transform(self, texts: Sequence[str]) -> Floats:
        with at(f"text model {self.name!r}"):
            model = _load(self.name)
            if model.digest != self.digest:
                raise InputError("its files have changed since the table was fitted. Fit it again.")
            return model.encode(texts)


def _load(name: str) -> "_Model":
    if not all(map(find_spec, EXTRA_MODULES)):
        raise InputError("it needs the `text` extra. Run: pip install 'llgc-repro[text]'")
    folder = find_model(name, FILES, EXAMPLE)
    if _find_graph(folder) is None:
        raise InputError(
            f"it has no ONNX file ({' or '.join(GRAPHS)}). Choose a model that has one, such as "
            f"{EXAMPLE}, or export this one with `optimum-cli export onnx`."
        )
    if not (folder / TOKENIZER).is_file():
        raise InputError(f"it has no {TOKENIZER}. Choose a model that has one, such as {EXAMPLE}.")
    files = [folder / file for file in FILES if (folder / file).is_file()]
    with _explaining_faults():
        return _model_in(folder, tuple((file, file.stat().st_mtime_ns) for file in files))


def _find_graph(folder: Path) -> Path | None:
    return next((folder / graph for graph in GRAPHS if (folder / graph).is_file()), None)


@lru_cache(maxsize=1)
def _model_in(folder: Path, files_and_times: tuple[tuple[Path, int], ...]) -> "_Model":
    """The times are part of the key, so that a model which was replaced is loaded again."""
    return _Model(folder, [file for file, _ in files_and_times])


class _Model:
    def __init__(self, folder: Path, files: list[Path]) -> None:
        self.folder = folder
        self.most_tokens = self._most_tokens()
        self.poolings = self._poolings()
        self.lowers_case = self._config(SENTENCE_CONFIG).get("do_lower_case", False)
        self.digest = digest_of(files)

    def encode(self, texts: Sequence[str]) -> Floats:
        texts = list(map(self._prepared, texts))
        # Sorted, so that the order of the rows changes no batch, and a batch has like lengths.
        distinct = sorted(set(texts), key=lambda text: (len(text), text)) or [""]
        keys = {text: content_key(text.encode()) for text in distinct}
        by_key = {key: text for text, key in keys.items()}

        def encode_afresh(missing: list[bytes]) -> Iterator[tuple[bytes, Floats]]:
            fresh = [by_key[key] for key in missing]
            with stage("Encoding text", sum(map(len, fresh))) as advance, _explaining_faults():
                for batch, tokens in self._batches(fresh):
                    yield from zip(map(keys.__getitem__, batch), self._run(tokens), strict=True)
                    advance(sum(map(len, batch)))

        vectors = cached_vectors(self.digest, list(by_key), encode_afresh)
        matrix = np.zeros((len(texts), len(vectors[keys[distinct[0]]])))
        for row, text in enumerate(texts):
            if text:
                matrix[row] = vectors[keys[text]]
        lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
        return np.divide(matrix, lengths, out=matrix, where=lengths > 0)

    def _prepared(self, text: str) -> str:
        text = text[: CHARACTERS_PER_TOKEN * self.most_tokens]
        text = text.encode(errors="replace").decode().strip()
        return text.lower() if self.lowers_case else text

    def _batches(self, texts: list[str]) -> Iterator[tuple[list[str], list[list[int]]]]:
        """Texts and their tokens. Those of one length share a batch, so no work goes on padding."""
        for first in range(0, len(texts), TEXTS_TOKENISED_AT_ONCE):
            some = texts[first : first + TEXTS_TOKENISED_AT_ONCE]
            # A tokenizer that adds no marks of its own can leave a text without a token.
            tokens = {text: self._tokenizer.encode(text).ids or [0] for text in some}
            by_length = defaultdict(list)
            for text in some:
                by_length[len(tokens[text])].append(text)
            for length, alike in by_length.items():
                size = max(1, BATCH_TOKENS // length)
                for start in range(0, len(alike), size):
                    batch = alike[start : start + size]
                    yield batch, [tokens[text] for text in batch]

    def _run(self, tokens: list[list[int]]) -> Floats:
        ids = np.array(tokens, np.int64)
        offered = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.indices(ids.shape, np.int64)[1],
        }
        wanted = {each.name for each in self._session.get_inputs()}
        outputs = [each.name for each in self._session.get_outputs()]
        output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        if output == "logits":
            raise ValueError("it gives scores, not vectors")
        inputs = {name: offered[name] for name in offered.keys() & wanted}
        [vectors] = self._session.run([output], inputs)
        if vectors.ndim == 3:
            vectors = np.hstack([pool(vectors) for pool in self.poolings])
        if not np.isfinite(vectors).all():
            raise ValueError("its vectors are not finite")
        return vectors

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = thread_count()
        options.log_severity_level = FATAL_ERRORS_ONLY
        graph = _find_graph(self.folder)
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(self.folder / TOKENIZER))
        tokenizer.no_padding()
        tokenizer.enable_truncation(self.most_tokens)
        return tokenizer

    def _most_tokens(self) -> int:
        """The limit that sentence-transformers would use."""
        stated = self._config(SENTENCE_CONFIG).get("max_seq_length")
        positions = self._config(MODEL_CONFIG).get("max_position_embeddings")
        positions = positions or USUAL_MOST_TOKENS
        tokens = self._config(TOKENIZER_CONFIG).get("model_max_length")
        return int(stated or min(positions, tokens or positions))

    def _poolings(self) -> list[Callable[[Floats], Floats]]:
        config = self._config(POOLING)
        flagged = [name for name in POOLINGS if config.get(POOLING_FLAGS[name])]
        names = config.get("pooling_mode") or flagged or "mean"
        return [POOLINGS[name] for name in ([names] if isinstance(names, str) else names)]

    def _config(self, file: str) -> dict[str, Any]:
        path = self.folder / file
        return json.loads(path.read_bytes()) if path.is_file() else {}


@contextmanager
def _explaining_faults() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # onnxruntime's errors share no narrower class
        raise InputError(
            f"it is damaged, or is no sentence encoder ({error}). Fetch it again, or choose "
            f"another, such as {EXAMPLE}."
        ) from error
