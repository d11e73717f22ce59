"""Free text as vectors: TF-IDF of hashed n-grams.

The n-grams are words, pairs of words, and runs of four characters, which need no word boundaries.
They are counted in NumPy, which is several times as fast as scikit-learn's vectorizers.

>>> encoder, vectors = fit_ngrams(["lost my card", "Lost my  CARD", ""])
>>> (vectors @ encoder.transform(["lost my card"]).T).toarray().round(6).ravel()
array([1., 1., 0.])
"""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from llgc_repro.support.arrays import Flags, Floats, Integers
from llgc_repro.support.limits import require_memory

MOST_CHARACTERS = 5_000
BYTES_PER_CHARACTER = 35  # measured, at the peak of a fit
RUN_LENGTH = 4
# An n-gram of one text alone relates it to no other.
LEAST_TEXTS = 2
# A row's place in its block and an n-gram's hash share 32 bits, which NumPy sorts fastest.
HASH_BITS = 22
HASHES = 2**HASH_BITS
BLOCK_ROWS = 2 ** (32 - HASH_BITS)
BLOCK_CHARACTERS = 2**16
GOLDEN_RATIO_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class NgramEncoder:
    hashes: Integers  # of each column's n-gram, ascending
    idf: Floats

    def transform(self, texts: Sequence[str]) -> sparse.csr_array:
        blocks = []
        for counts in map(_count_ngrams, _blocks(texts)):
            columns = np.searchsorted(self.hashes, counts.indices).clip(max=len(self.hashes) - 1)
            columns[self.hashes[columns] != counts.indices] = -1
            blocks.append(self.weigh(counts, columns))
        return sparse.vstack(blocks, format="csr")

    def weigh(self, counts: sparse.csr_array, columns: Integers) -> sparse.csr_array:
        """(1 + log count) × idf, in rows of length 1. `columns` has each count's column, or -1."""
        known = np.flatnonzero(columns >= 0)
        columns = columns[known].astype(np.int32)
        starts = np.searchsorted(known, counts.indptr).astype(np.int32)
        rows = np.repeat(np.arange(counts.shape[0]), np.diff(starts))
        weights = (1 + np.log(counts.data[known], dtype=float)) * self.idf.take(columns)
        weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
        return sparse.csr_array((weights, columns, starts), shape=(counts.shape[0], len(self.idf)))


def fit_ngrams(texts: Sequence[str]) -> tuple[NgramEncoder, sparse.csr_array]:
    """An encoder for new texts, and the vectors of these."""
    characters = int(np.fromiter(map(len, texts), int).clip(max=MOST_CHARACTERS).sum())
    require_memory(
        BYTES_PER_CHARACTER * characters,
        f"text of {characters:,} characters",
        "Use fewer rows, or drop the column.",
    )
    places: dict[str, int] = {}  # copies of a text are counted once
    rows = np.array([places.setdefault(text, len(places)) for text in texts], dtype=int)
    blocks = [_count_ngrams(block) for block in _blocks(list(places))]
    frequencies, copies = np.zeros(HASHES, np.int32), np.bincount(rows).astype(np.int32)
    for counts in blocks:
        own, copies = np.split(copies, [counts.shape[0]])
        np.add.at(frequencies, counts.indices, np.repeat(own, np.diff(counts.indptr)))
    hashes = np.flatnonzero(frequencies >= LEAST_TEXTS)
    if len(hashes) == 0:  # methods need a column, even an empty one
        return NgramEncoder(np.array([HASHES]), np.ones(1)), sparse.csr_array((len(texts), 1))
    encoder = NgramEncoder(hashes, 1 + np.log((1 + len(texts)) / (1 + frequencies[hashes])))
    # For a whole table, looking a column up beats the binary search of `transform`.
    column_of = np.full(HASHES, -1, np.int32)
    column_of[hashes] = np.arange(len(hashes))
    for place, counts in enumerate(blocks):  # in place, to free the counts as it goes
        blocks[place] = encoder.weigh(counts, column_of.take(counts.indices))
    vectors = sparse.vstack(blocks, format="csr")
    blocks.clear()
    return encoder, vectors if len(places) == len(texts) else vectors[rows]


def _blocks(texts: Sequence[str]) -> Iterator[list[str]]:
    """The texts in one case and spelling, with a single space around every word."""
    block: list[str] = []
    characters = 0
    for text in texts:
        if characters >= BLOCK_CHARACTERS or len(block) == BLOCK_ROWS:
            yield block
            block, characters = [], 0
        words = unicodedata.normalize("NFKC", text[:MOST_CHARACTERS]).casefold().split()
        block.append(f" {' '.join(words)} ")
        characters += len(block[-1])
    yield block


def _count_ngrams(texts: list[str]) -> sparse.csr_array:
    """How often each text holds the n-grams of each hash."""
    characters = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
    rows = np.repeat(np.arange(len(texts), dtype=np.uint32), [len(text) for text in texts])
    words, word_starts = _hash_words(characters)
    word_rows = rows[word_starts]
    found = [
        _ngram_keys(characters, rows, RUN_LENGTH),
        _ngram_keys(words, word_rows, 1),
        _ngram_keys(words, word_rows, 2),
    ]
    keys, counts = np.unique(np.concatenate(found), return_counts=True)
    starts = np.searchsorted(keys >> HASH_BITS, np.arange(len(texts) + 1)).astype(np.int32)
    hashes = (keys % HASHES).astype(np.int32)
    return sparse.csr_array((counts.astype(np.int32), hashes, starts), shape=(len(texts), HASHES))


def _ngram_keys(symbols: Integers, rows: Integers, length: int) -> Integers:
    """The row and the hash, in one number, of every `length` successive symbols of one row."""
    count = max(len(symbols) - length + 1, 0)
    hashes = np.ones(count, np.uint64)
    for place in range(length):
        hashes ^= symbols[place : place + count]
        hashes *= GOLDEN_RATIO_MULTIPLIER
    keys = rows[:count] << HASH_BITS | (hashes >> (64 - HASH_BITS)).astype(np.uint32)
    return keys[rows[:count] == rows[length - 1 :]]


def _hash_words(characters: Integers) -> tuple[Integers, Integers]:
    """Each word's hash and start. A sign, an emoji or a Chinese character is a word by itself."""
    places = np.flatnonzero(characters != ord(" "))
    joins = _joins_into_words(characters)
    is_first = ~(joins[places] & joins[places - 1])
    firsts = np.flatnonzero(is_first)
    lengths = np.diff(firsts, append=len(places))
    place_in_word = np.arange(len(places)) - np.repeat(firsts, lengths)
    powers = np.full(lengths.max(initial=0), GOLDEN_RATIO_MULTIPLIER).cumprod()
    return np.add.reduceat(characters[places] * powers[place_in_word], firsts), places[firsts]


def _joins_into_words(characters: Integers) -> Flags:
    """Letters, marks and digits do, but for the wide ones of Chinese, Japanese and Korean."""
    joins = np.zeros(characters.max(initial=0) + 1, bool)
    joins[characters] = True
    for code in np.flatnonzero(joins).tolist():
        is_letter = unicodedata.category(chr(code)).startswith(("L", "M", "N"))
        joins[code] = is_letter and unicodedata.east_asian_width(chr(code)) != "W"
    return joins.take(characters)
