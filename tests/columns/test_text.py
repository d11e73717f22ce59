"""Text as n-gram vectors, against scikit-learn's TF-IDF."""

import pickle
import re
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from llgc_repro.columns import ngrams as text
from llgc_repro.columns.text import fit_text
from llgc_repro.support.errors import InputError

any_texts = st.lists(st.text(st.characters(exclude_categories=()), max_size=12), max_size=8)


def sentences(count, seed):
    words = "my card was lost stolen the refund is late , ! 24 hours café abc cba a".split()  # noqa: SIM905
    random = np.random.default_rng(seed)
    return [" ".join(random.choice(words, random.integers(1, 12))) for _ in range(count)]


def plain_ngrams(sentence):
    padded, words = f" {sentence} ", re.findall(r"\w+|\S", sentence)
    runs = [f"run {padded[start : start + 4]}" for start in range(len(padded) - 3)]
    return runs + words + [f"pair {first} {second}" for first, second in pairwise(words)]


def cosines(first, second):
    return (first @ second.T).toarray()


def test_fitted_and_new_texts_match_scikit_learn():
    fitted, new = sentences(40, seed=0), [*sentences(10, seed=1), "an unheard-of card"]
    oracle = TfidfVectorizer(analyzer=plain_ngrams, sublinear_tf=True, min_df=2)
    expected = oracle.fit_transform(fitted)
    encoder, vectors = fit_text(fitted)
    assert vectors.shape == expected.shape
    np.testing.assert_allclose(cosines(vectors, vectors), cosines(expected, expected))
    np.testing.assert_allclose(
        cosines(encoder.transform(new), vectors), cosines(oracle.transform(new), expected)
    )


@given(any_texts)
def test_rows_have_length_one_or_zero_and_transform_repeats_them(texts):
    encoder, vectors = fit_text(texts + texts)
    lengths = np.linalg.norm(vectors.toarray(), axis=1)
    np.testing.assert_allclose(lengths, [bool(each.strip()) for each in texts + texts])
    again = pickle.loads(pickle.dumps(encoder)).transform(texts)
    np.testing.assert_array_equal(again.toarray(), vectors.toarray()[: len(texts)])


@pytest.mark.parametrize("count", [30, 3 * text.BLOCK_ROWS])
def test_row_order_and_blocks_change_nothing(count, monkeypatch):
    texts = sentences(count, seed=2)
    forward = fit_text(texts)[1].toarray()
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 100)
    np.testing.assert_array_equal(fit_text(texts[::-1])[1].toarray()[::-1], forward)


@pytest.mark.parametrize(
    "texts",
    [
        ["我的卡丢了", "退款还没到", "卡丢了怎么办", "何时退款"],
        ["บัตรของฉันหาย", "ขอเงินคืนหน่อย", "ทำบัตรหายค่ะ", "ยังไม่ได้เงินคืน"],
        ["فقدت بطاقتي", "أريد استرداد المال", "سرقت البطاقة", "متى الاسترداد"],
        ["मेरा कार्ड खो गया", "पैसे वापस चाहिए", "कार्ड चोरी हुआ", "पैसे कब मिलेंगे"],
        ["😀🎉", "😭💔", "🎉🥳", "😞😭"],
    ],
    ids=["Chinese", "Thai", "Arabic", "Hindi", "emoji"],
)
def test_texts_on_one_subject_are_nearest_in_any_script(texts):
    vectors = fit_text(texts)[1]
    assert (cosines(vectors, vectors) - 2 * np.eye(4)).argmax(axis=1).tolist() == [2, 3, 0, 1]


def test_case_spacing_and_unicode_spelling_change_nothing():
    spellings = ["café straße 12", "CAFE\u0301\tSTRASSE\n１２", " Café\u00a0 Straße 12 "]
    vectors = fit_text(spellings)[1]
    np.testing.assert_allclose(cosines(vectors, vectors), 1)


def test_only_the_start_of_a_very_long_text_counts():
    start = " ".join(sentences(400, seed=3))[: text.MOST_CHARACTERS]
    vectors = fit_text([start, start + " lost" * 2_000_000])[1].toarray()
    np.testing.assert_array_equal(vectors[0], vectors[1])


def test_texts_that_share_nothing_are_zero():
    encoder, vectors = fit_text(["one", "two", ""])
    assert vectors.toarray().tolist() == [[0], [0], [0]]
    assert encoder.transform(["one"]).toarray().tolist() == [[0]]


def test_more_text_than_fits_in_memory_is_refused(monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=10**8))
    with pytest.raises(InputError, match="GB of memory"):
        fit_text(["a" * text.MOST_CHARACTERS] * 2_000)
