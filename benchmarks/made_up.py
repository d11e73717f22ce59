"""Seeded tables whose classes can be learnt. Each gives its features, and every row's class."""

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification

LEVELS = 14
VOCABULARY, WORDS_A_TEXT, TOPIC_SHARE = 20_000, 30, 0.3


def numeric(rows, columns, drawn=None):
    """The first `rows` of `drawn`, so that tables of different lengths share a distribution."""
    shape = {"n_informative": min(columns // 2, 16), "n_classes": 4, "class_sep": 2}
    features, classes = make_classification(drawn or rows, columns, **shape, random_state=0)
    return pd.DataFrame(features[:rows].round(5)).add_prefix("x"), classes[:rows]


def mixed(rows):
    """Six columns of numbers and eight of categories, which encode to 118. Half are noise."""
    random = np.random.default_rng(0)
    classes = random.choice(3, rows, p=[0.6, 0.3, 0.1])
    columns = {}
    for column in range(6):
        values = random.normal(size=rows) + random.normal(size=3)[classes] * (column < 3)
        columns[f"x{column}"] = (np.exp(values) if column % 2 else values).round(3)
    columns["x0"][random.random(rows) < 0.05] = np.nan
    for column in range(8):
        liking = random.normal(size=(3, LEVELS))[classes] * (column < 4)
        levels = (liking + random.gumbel(size=liking.shape)).argmax(axis=1)
        columns[f"c{column}"] = [f"level {level}" for level in levels]
    return pd.DataFrame(columns), classes


def texts(rows):
    """Words by Zipf's law, some of them from the class's own ranking of the vocabulary."""
    random = np.random.default_rng(0)
    letters = random.choice(list("abcdefghiklmnoprstuw"), (VOCABULARY, 9))
    words = np.array(["".join(word[: random.integers(3, 10)]) for word in letters])
    shares = 1 / np.arange(10, VOCABULARY + 10)
    ranks = random.choice(VOCABULARY, (rows, WORDS_A_TEXT), p=shares / shares.sum())
    classes = random.integers(4, size=rows)
    is_topical = random.random(ranks.shape) < TOPIC_SHARE
    chosen = (ranks + is_topical * (classes[:, None] + 1) * 1_000) % VOCABULARY
    return pd.DataFrame({"text": [" ".join(line) for line in words[chosen]]}), classes


def clusters(rows, columns, count):
    """A cluster for each of `count` classes, which take turns."""
    random, classes = np.random.default_rng(0), np.arange(rows) % count
    features = 2 * random.normal(size=(count, columns))[classes]
    features += random.normal(size=features.shape)
    return pd.DataFrame(features.round(3)).add_prefix("x"), classes


def first_labelled(classes, count):
    return np.where(np.arange(len(classes)) < count, classes, -1)
