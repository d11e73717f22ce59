"""A column of words: categories, free text, names, or short phrases that repeat."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial

from llgc_repro.columns.categorical import as_categories
from llgc_repro.columns.identifiers import NEARLY_ALL
from llgc_repro.columns.ngrams import NgramEncoder, fit_ngrams
from llgc_repro.columns.sentence_model import SentenceModel
from llgc_repro.columns.use import Candidate, Use, joined
from llgc_repro.support.arrays import Matrix
from llgc_repro.support.features import ColumnGroup
from llgc_repro.tables.column import Column
from llgc_repro.tables.spelling import trimmed, words_of

CATEGORIES_AND_WORDS = "categories and words"
_FEW_CATEGORIES = 20  # so few are categories however short the table is
_MOST_CATEGORIES = 60  # more would drown the other columns, in a method that cannot weigh them
# On average, free text has this many words, and a name in capitals no more than that many.
_FEWEST_WORDS, _MOST_WORDS_IN_NAME = 4, 6
_CAPITALISED = 0.7
_FIRST_UNSPACED = "\u0e00"  # from Thai on, scripts may have no spaces: two characters are a word
_WORD = re.compile(rf"[^\W_{_FIRST_UNSPACED}-\U0010ffff]{{3,}}|(?=([^\W\0-\u0dff]{{2}}))")
_SHARING = 0.25  # of the phrases, for their words to be worth having

TextEncoder = NgramEncoder | SentenceModel


def as_words(candidate: Candidate) -> Use:
    """Categories if they repeat, free text if they are long, and else names."""
    known, keep = candidate.column.known, candidate.keep
    cells, distinct = sum(known.values()), len({text.strip().casefold() for text in known})
    is_few = distinct <= min(max(_FEW_CATEGORIES, cells / 2), NEARLY_ALL * cells)
    repeats = 2 * distinct <= cells
    if distinct <= _MOST_CATEGORIES and (is_few or not candidate.mark):
        categories = as_categories(candidate)
    elif _is_prose(candidate.column.sample) and "name" not in words_of(candidate.name).split():
        text = as_free_text(candidate, optional=2 * cells < len(candidate.column) and not keep)
        if not repeats:
            return text
        return joined(CATEGORIES_AND_WORDS, as_categories(candidate, optional=True), text)
    elif repeats or keep:
        categories = as_categories(candidate, optional=not keep)
    else:
        return _use(candidate, "names", None, optional=True)
    if distinct > _FEW_CATEGORIES and not keep and _share_words(candidate.column.sample):
        return joined(CATEGORIES_AND_WORDS, categories, as_free_text(candidate, optional=True))
    return categories


def as_free_text(candidate: Candidate, *, optional: bool = False) -> Use:
    """Beside a model, n-grams are an option: they see what it misses."""
    model = candidate.options.text_model
    use = _use(candidate, "text", model, optional)
    return joined("text", use, _use(candidate, "text", None, optional=True)) if model else use


def fit_text(texts: Sequence[str], model: str | None = None) -> tuple[TextEncoder, Matrix]:
    """An encoder for new texts, and a vector of length 1 for each of these.

    A blank text is zero, and without a model so is one that shares no n-gram with another.
    """
    if model is None:
        return fit_ngrams(texts)
    sentences = SentenceModel.named(model)
    return sentences, sentences.transform(texts)


def _is_prose(texts: list[str]) -> bool:
    words = [word for text in texts for word in text.split() if any(map(str.isalpha, word))]
    unspaced = sum(letter >= _FIRST_UNSPACED and letter.isalpha() for letter in "".join(texts))
    length = max(len(words), unspaced / 2) / len(texts)
    capitalised = sum(word.lstrip('("').istitle() for word in words) > _CAPITALISED * len(words)
    return length > _MOST_WORDS_IN_NAME if capitalised else length >= _FEWEST_WORDS


def _share_words(texts: list[str]) -> bool:
    """Whether many phrases have a word in common with some others, though not with all."""
    found = (_WORD.finditer(text.casefold()) for text in texts)
    phrases = {frozenset(word[0] or word[1] for word in words) for words in found}
    counts = Counter(word for phrase in phrases for word in phrase)
    sharing = sum(any(1 < counts[word] < len(phrases) for word in phrase) for phrase in phrases)
    return sharing >= _SHARING * len(phrases)


def _use(candidate: Candidate, role: str, model: str | None, optional: bool) -> Use:
    encoder, vectors = fit_text(_passages(candidate.column), model)
    group = ColumnGroup(candidate.name, "text", vectors, optional=optional)
    return Use(role, [partial(_encode, encoder, optional)], [group])


def _encode(encoder: TextEncoder, optional: bool, name: str, column: Column) -> list[ColumnGroup]:
    return [ColumnGroup(name, "text", encoder.transform(_passages(column)), optional=optional)]


def _passages(column: Column) -> list[str]:
    texts, codes = column.levels
    passages = [trimmed(text) if text in column.known else "" for text in texts]
    return [passages[code] for code in codes.tolist()]
