"""Turning text into n-gram vectors, against scikit-learn's `TfidfVectorizer`.

    python benchmarks/text_speed.py FILE [ROWS]

FILE is a CSV with a column `text`. If it has fewer than ROWS, they are repeated with numbers.
"""

import sys
from functools import partial
from itertools import cycle, islice

import pandas as pd
from harness import measure, print_header, print_row
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_union

from llgc_repro.columns.ngrams import MOST_CHARACTERS
from llgc_repro.columns.text import fit_text


def main(file, rows=None):
    texts = pd.read_csv(file, keep_default_na=False)["text"].str[:MOST_CHARACTERS].tolist()
    repeated = islice(cycle(texts), int(rows or len(texts)))
    texts = [f"{row} {text}" for row, text in enumerate(repeated)]  # we count copies only once
    tf_idf = partial(TfidfVectorizer, sublinear_tf=True, min_df=2)
    alike = make_union(tf_idf(analyzer="char", ngram_range=(4, 4)), tf_idf(ngram_range=(1, 2)))
    fitting = measure(lambda: fit_text(texts)[0])
    one_row = measure(partial(fitting[2].transform, texts[:1]), repeats=20)
    print_header()
    for name, peer, target in (("like n-grams", alike, "2×"), ("words only", tf_idf(), "")):
        theirs = measure(lambda peer=peer: peer.fit_transform(texts).shape, repeats=1)
        print_row(f"Fit {len(texts):,} texts", f"TF-IDF, {name}", fitting, theirs, target, "")
        theirs = measure(partial(peer.transform, texts[:1]), repeats=20)
        print_row("One new text", f"TF-IDF, {name}", one_row, theirs, target, "")


if __name__ == "__main__":
    main(*sys.argv[1:])
