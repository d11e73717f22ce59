"""A column of free text, or of names."""

from dataclasses import dataclass

from llgc_repro.columns.text import TextEncoder, fit_text
from llgc_repro.columns.use import Candidate, Use, sample
from llgc_repro.support.features import ColumnGroup
from llgc_repro.tables.column import Column
from llgc_repro.tables.spelling import is_missing, trimmed

# On average, free text has this many words, and a name in capitals no more than that many.
_FEWEST_WORDS, _MOST_WORDS_IN_NAME = 4, 6
_CAPITALISED = 0.7
_FIRST_UNSPACED = "\u0e00"  # from Thai on, scripts may have no spaces: two characters are a word


@dataclass(frozen=True, eq=False)
class Text:
    encoders: list[tuple[TextEncoder, bool]]  # each, and whether its group is optional

    def encode(self, name: str, column: Column) -> list[ColumnGroup]:
        passages = _passages(column)
        return [
            ColumnGroup(name, "text", encoder.transform(passages), optional=optional)
            for encoder, optional in self.encoders
        ]


def as_text(
    candidate: Candidate, model: str | None, *, optional: bool = False, role: str = "text"
) -> Use:
    wanted = {model: optional}
    wanted.setdefault(None, True)  # beside a model, n-grams are an option: they see what it misses
    passages, encoders, groups = _passages(candidate.column), [], []
    for each, is_optional in wanted.items():
        encoder, vectors = fit_text(passages, each)
        encoders.append((encoder, is_optional))
        groups.append(ColumnGroup(candidate.name, "text", vectors, optional=is_optional))
    return Use(role, Text(encoders), groups)


def is_prose(texts: list[str]) -> bool:
    texts = sample(texts)
    words = [word for text in texts for word in text.split() if any(map(str.isalpha, word))]
    unspaced = sum(letter >= _FIRST_UNSPACED and letter.isalpha() for letter in "".join(texts))
    length = max(len(words), unspaced / 2) / len(texts)
    capitalised = sum(word.lstrip('("').istitle() for word in words) > _CAPITALISED * len(words)
    return length > _MOST_WORDS_IN_NAME if capitalised else length >= _FEWEST_WORDS


def _passages(column: Column) -> list[str]:
    return ["" if is_missing(text) else trimmed(text) for text in column.texts.to_pylist()]
