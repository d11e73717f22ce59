"""A pretrained sentence encoder, run from its ONNX graph. None of a model's own code is run."""

import json
from collections.abc import Callable, Sequence
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from llgc_repro.columns.pretrained import Model, Vectors
from llgc_repro.support.arrays import Floats
from llgc_repro.support.threads import thread_count

GRAPHS = ("onnx/model.onnx", "model.onnx")
TOKENIZER, POOLING = "tokenizer.json", "1_Pooling/config.json"
CONFIGS = ("sentence_bert_config.json", "tokenizer_config.json", "config.json")

USUAL_MOST_TOKENS = 512
# No token is this long on average, so a longer cell can be cut before it is tokenised.
CHARACTERS_PER_TOKEN = 20
TEXTS_AT_ONCE, TOKENS_AT_ONCE = 256, 1024
FATAL_ERRORS_ONLY = 4

# From tokens × width to one vector, by the names and in the order of sentence-transformers, which
# joins the results if a model asks for several.
POOLINGS: dict[str, Callable[[Floats], Floats]] = {
    "cls": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.max(axis=0),
    "mean": lambda tokens: tokens.mean(axis=0),
    "mean_sqrt_len_tokens": lambda tokens: tokens.sum(axis=0) / np.sqrt(len(tokens)),
    "weightedmean": lambda tokens: np.average(tokens, axis=0, weights=range(1, len(tokens) + 1)),
    "lasttoken": lambda tokens: tokens[-1],
}


class SentenceModel(Model):
    KIND, EXTRA = "text model", "text"
    MODULES = ("huggingface_hub", "onnxruntime", "tokenizers")
    # A graph of over 2 GB keeps its weights in a file beside it.
    FILES = tuple(graph + suffix for graph in GRAPHS for suffix in ("", "_data", ".data"))
    FILES += (TOKENIZER, POOLING, *CONFIGS)
    NEEDED = ("model.onnx", TOKENIZER)
    ADVICE = (
        "Choose a sentence encoder in ONNX form, such as Xenova/all-MiniLM-L6-v2, or export one "
        "with `optimum-cli export onnx`."
    )

    def transform(self, texts: Sequence[str]) -> Floats:
        """A vector of length 1 for each text, or zero for a blank one."""
        model = self.found_again()
        contents = [text.strip().encode(errors="replace") for text in texts]
        # Sorted, so that the order of the rows changes no batch, and a batch has like lengths.
        distinct = sorted(set(contents), key=lambda content: (len(content), content)) or [b""]
        by_key = {sha256(content).digest(): content for content in distinct}

        def encode(keys: list[bytes]) -> Vectors:
            with model.explaining_faults():
                return _network(model.folder, model.digest)({key: by_key[key] for key in keys})

        vectors = model.cached_vectors(by_key, encode, TEXTS_AT_ONCE)
        matrix = np.zeros((len(texts), max(map(len, vectors.values()))))
        for row, content in enumerate(contents):
            if content:
                matrix[row] = vectors[sha256(content).digest()]
        lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
        return np.divide(matrix, lengths, out=matrix, where=lengths > 0)


@lru_cache(maxsize=1)
def _network(folder: Path, digest: str) -> "_Network":
    """The digest is part of the key, so that a model which was replaced is loaded again."""
    return _Network(folder)


class _Network:
    def __init__(self, folder: Path) -> None:
        import onnxruntime  # these come with an extra
        from tokenizers import Tokenizer

        of_sentences, of_tokenizer, of_model = (_read_config(folder / each) for each in CONFIGS)
        self.lowers_case = of_sentences.get("do_lower_case", False)
        # The limit that sentence-transformers would use.
        positions = of_model.get("max_position_embeddings") or USUAL_MOST_TOKENS
        room = min(positions, of_tokenizer.get("model_max_length") or positions)
        self.most_tokens = int(of_sentences.get("max_seq_length") or room)
        self.poolings = [POOLINGS[name] for name in _pooling_names(_read_config(folder / POOLING))]

        self.tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(self.most_tokens)

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = thread_count()
        options.log_severity_level = FATAL_ERRORS_ONLY
        graph = next(folder / each for each in GRAPHS if (folder / each).is_file())
        self.session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    def __call__(self, contents: dict[bytes, bytes]) -> Vectors:
        """Texts of one length share a batch, so no work goes on padding."""
        tokens = {key: self._tokens(content.decode()) for key, content in contents.items()}
        vectors: Vectors = {}
        for length in set(map(len, tokens.values())):
            keys = [key for key in tokens if len(tokens[key]) == length]
            size = max(1, TOKENS_AT_ONCE // length)
            for start in range(0, len(keys), size):
                batch = keys[start : start + size]
                vectors |= zip(batch, self._run([tokens[key] for key in batch]), strict=True)
        return vectors

    def _tokens(self, text: str) -> list[int]:
        text = text[: CHARACTERS_PER_TOKEN * self.most_tokens]
        # A tokenizer that adds no marks of its own can leave a text without a token.
        return self.tokenizer.encode(text.lower() if self.lowers_case else text).ids or [0]

    def _run(self, tokens: list[list[int]]) -> Floats:
        ids = np.array(tokens, np.int64)
        offered = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.indices(ids.shape, np.int64)[1],
        }
        wanted = {each.name for each in self.session.get_inputs()}
        outputs = [each.name for each in self.session.get_outputs()]
        output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        if output == "logits":
            raise ValueError("it gives scores, not vectors")
        [vectors] = self.session.run([output], {key: offered[key] for key in wanted & {*offered}})
        if vectors.ndim == 3:
            vectors = np.hstack([list(map(pool, vectors)) for pool in self.poolings])
        if not np.isfinite(vectors).all():
            raise ValueError("its vectors are not finite")
        return vectors


def _read_config(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.is_file() else {}


def _pooling_names(config: dict[str, Any]) -> list[str]:
    """Most models name theirs by a flag, such as `pooling_mode_cls_token`."""
    endings = ("", "_token", "_tokens")
    flagged = [
        name for name in POOLINGS if any(config.get(f"pooling_mode_{name}{end}") for end in endings)
    ]
    names = config.get("pooling_mode") or flagged or "mean"
    return [names] if isinstance(names, str) else names
