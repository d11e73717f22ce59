"""Free text as vectors: TF-IDF of hashed character n-grams, or a pretrained sentence model.

Characters need no word boundaries, so the n-grams serve every script alike.

>>> encoder, vectors = fit_text(["lost my card", "Lost my CARD", ""])
>>> (vectors @ encoder.transform(["lost my card"]).T).toarray().round(6).ravel()
array([1., 1., 0.])
"""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy import sparse

from llgc_repro.arrays import Floats, Integers, Matrix
from llgc_repro.tables.sentence_model import SentenceEncoder

LONGEST_NGRAM = 5
MOST_CHARACTERS = 5_000
# A row's place in its block and an n-gram's hash share 32 bits, which NumPy sorts fastest.
HASH_BITS = 20
HASHES = 2**HASH_BITS
BLOCK_ROWS = 2 ** (32 - HASH_BITS)
BLOCK_CHARACTERS = 2**16
HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class NgramEncoder:
    hashes: Integers  # of the n-grams that have a column, ascending
    idf: Floats

    def transform(self, texts: Sequence[str]) -> sparse.csr_array:
        return self.weigh(count_ngrams(texts))

    def weigh(self, counts: sparse.csr_array) -> sparse.csr_array:
        vectors = counts[:, self.hashes].astype(float)
        vectors.data = (1 + np.log(vectors.data)) * self.idf[vectors.indices]
        lengths = np.sqrt(vectors.power(2).sum(axis=1))
        vectors.data /= np.repeat(lengths, np.diff(vectors.indptr))
        return vectors


TextEncoder: TypeAlias = NgramEncoder | SentenceEncoder


def fit_text(texts: Sequence[str], model: str | None = None) -> tuple[TextEncoder, Matrix]:
    """An encoder for new texts, and a vector for each of these: of length 1, or 0 if blank."""
    if model is not None:
        sentences = SentenceEncoder(model)
        return sentences, sentences.transform(texts)
    counts = count_ngrams(texts)
    frequencies = np.bincount(counts.indices, minlength=1)
    hashes = np.flatnonzero(frequencies) if counts.nnz else np.zeros(1, int)
    encoder = NgramEncoder(hashes, 1 + np.log((1 + len(texts)) / (1 + frequencies[hashes])))
    return encoder, encoder.weigh(counts)


def count_ngrams(texts: Sequence[str]) -> sparse.csr_array:
    """How often each text holds the n-grams of each hash."""
    return sparse.vstack([_count_block(block) for block in _blocks(texts)], format="csr")


def _blocks(texts: Sequence[str]) -> Iterator[list[str]]:
    block: list[str] = []
    characters = 0
    for text in texts:
        if characters >= BLOCK_CHARACTERS or len(block) == BLOCK_ROWS:
            yield block
            block, characters = [], 0
        words = unicodedata.normalize("NFKC", text[:MOST_CHARACTERS]).casefold().split()
        block.append(f" {' '.join(words)} " if words else "")
        characters += len(block[-1])
    yield block


def _count_block(texts: list[str]) -> sparse.csr_array:
    characters = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
    rows = np.repeat(np.arange(len(texts), dtype=np.uint32), [len(text) for text in texts])
    running = np.ones(len(characters) + 1, np.uint64)
    found = []
    for last in range(LONGEST_NGRAM):
        running = (running[:-1] ^ characters[last:]) * HASH_MULTIPLIER
        hashes = (running >> (64 - HASH_BITS)).astype(np.uint32)
        in_one_text = rows[last:] == rows[: len(running)]
        found.append((rows[last:] << HASH_BITS | hashes)[in_one_text])
    keys, counts = np.unique(np.concatenate(found), return_counts=True)
    starts = np.searchsorted(keys >> HASH_BITS, np.arange(len(texts) + 1)).astype(np.int32)
    columns = (keys % HASHES).astype(np.int32)
    return sparse.csr_array((counts, columns, starts), shape=(len(texts), HASHES))
