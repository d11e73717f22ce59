from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from llgc_repro import run
from llgc_repro.experiment.config import Config
from llgc_repro.experiment.splits import Annotator, Split, draw_split, shortfall, with_noise

class_sizes = st.lists(st.integers(1, 25), min_size=2, max_size=4)


def classes_of(sizes):
    return np.random.default_rng(0).permutation(np.repeat(np.arange(len(sizes)), sizes))


@given(
    class_sizes, st.integers(1, 12), st.sampled_from(["stratified", "random"]), st.integers(0, 9)
)
def test_a_split_has_the_count_asked_for_and_covers_the_largest_classes(sizes, count, kind, repeat):
    assume(count < sum(sizes))
    classes = classes_of(sizes)
    rows = draw_split(classes, kind, count, repeat, 0).rows
    assert len(set(rows)) == len(rows) == count
    assert sorted(sizes[each] for each in set(classes[rows])) == sorted(sizes)[-count:]
    assert (shortfall(sizes, kind, count) is None) == (count >= len(sizes))


@given(class_sizes, st.integers(4, 12))
def test_no_other_allocation_is_closer_to_the_class_shares(sizes, count):
    assume(count < sum(sizes))
    classes, ideal = classes_of(sizes), count * np.array(sizes) / sum(sizes)
    drawn = np.bincount(classes[draw_split(classes, "stratified", count, 0, 0).rows])
    others = np.array([q for q in product(range(1, count), repeat=len(sizes)) if sum(q) == count])
    assert ((drawn - ideal) ** 2).sum() <= ((others - ideal) ** 2).sum(axis=1).min() + 1e-9


def test_per_class_is_capped_at_half_of_a_small_class_and_marked():
    classes = classes_of([40, 7, 2])
    assert np.bincount(classes[draw_split(classes, "per-class", 5, 0, 0).rows]).tolist() == [
        5,
        3,
        1,
    ]
    assert shortfall([40, 7, 2], "per-class", 5)
    assert not shortfall([40, 7, 2], "per-class", 1)


def test_random_draws_the_rest_uniformly():
    classes = classes_of([150, 50])
    minority = [classes[draw_split(classes, "random", 22, r, 0).rows].sum() for r in range(400)]
    assert abs(np.mean(minority) - (1 + 20 * 49 / 198)) < 0.3
    assert np.std(minority) > 1.5


@given(class_sizes, st.sampled_from(["stratified", "random", "per-class"]))
def test_class_names_change_no_split_and_unlabelled_rows_are_never_drawn(sizes, kind):
    classes = np.append([-1, -1], classes_of([10, *sizes]))
    renamed = np.where(classes < 0, -1, classes.max() - classes)
    rows = draw_split(classes, kind, 4, 1, 0).rows
    assert rows.tolist() == draw_split(renamed, kind, 4, 1, 0).rows.tolist()
    assert rows.min() >= 2


def test_each_seed_and_repeat_gives_its_own_split():
    classes = classes_of([50, 50])
    drawn = [
        draw_split(classes, "stratified", 6, *pair).rows for pair in product(range(4), range(4))
    ]
    assert len(set(map(tuple, drawn))) == 16


@given(class_sizes, st.integers(1, 20), st.floats(0.01, 0.99), st.integers(0, 9))
def test_noise_makes_its_share_of_labels_wrong_whatever_the_class_names(sizes, count, noise, seed):
    classes = classes_of([20, *sizes])
    split = draw_split(classes, "random", count, 0, seed)
    given = with_noise(split, classes, noise, Config(dataset="iris", seed=seed)).given
    assert abs((given != classes[split.rows]).sum() - noise * count) < 1
    assert set(given) <= set(classes)
    renamed = with_noise(
        split, classes.max() - classes, noise, Config(dataset="iris", seed=seed)
    ).given
    assert (classes.max() - renamed).tolist() == given.tolist()


def test_noise_has_the_right_mean_among_few_labels_and_favours_no_class():
    classes, given, config = classes_of([50, 50, 50]), [], Config(dataset="iris")
    for repeat in range(600):
        rows = np.flatnonzero(classes == 0)[:5]
        given += with_noise(Split("random", 5, repeat, rows), classes, 0.1, config).given.tolist()
    np.testing.assert_allclose(np.bincount(given) / len(given), [0.9, 0.05, 0.05], atol=0.012)


def test_methods_get_the_noisy_labels_and_are_scored_on_the_true_ones():
    config = {"dataset": "iris", "methods": ["1nn"], "label_counts": [20], "repeats": 1}
    results = run(config | {"label_noise": "25%"}, predictions=True)
    labelled = results.predictions.query("labelled")
    assert labelled["predicted"].tolist() == results.splits["given"].tolist()
    assert (labelled["predicted"] != labelled["actual"]).sum() == 5
    right = results.predictions.query("not labelled").eval("predicted == actual")
    assert right.mean() == pytest.approx(results.trials["accuracy"][0])


def test_active_rounds_see_the_same_wrong_labels_as_the_methods(monkeypatch):
    seen, answer = {}, Annotator.__call__

    def noting(annotator, rows):
        given = answer(annotator, rows)
        for row, label in zip(rows, given, strict=True):
            assert seen.setdefault(row, label) == label
        return given

    monkeypatch.setattr(Annotator, "__call__", noting)
    config = {"dataset": "iris", "methods": ["1nn"], "label_counts": [10, 20], "repeats": 1}
    splits = run(config | {"sampling": "active", "label_noise": 0.2}).splits
    given = splits["given"].map({"setosa": 0, "versicolor": 1, "virginica": 2})
    assert given.tolist() == [seen[row] for row in splits["row"]]
    assert (given != splits["row"] // 50).groupby(splits["labels"]).sum().tolist() == [2, 4]


def test_active_splits_depend_on_the_labels_asked_for_and_on_no_others(blobs):
    features, classes = blobs

    def rows_for(labels, **more):
        table = pd.DataFrame(features).add_prefix("x").assign(label=labels)
        config = {"dataset": table, "methods": ["1nn"], "label_counts": [10, 20], "repeats": 1}
        splits = run(config | {"sampling": "active"} | more).splits
        return splits.groupby("labels")["row"].agg(set).tolist()

    first, last = rows_for(classes)
    assert len(first) == 10
    assert first < last
    shuffled = np.random.default_rng(0).permutation(classes)
    asked = np.isin(np.arange(len(classes)), list(last))
    assert rows_for(np.where(asked, classes, shuffled)) == [first, last]
    assert rows_for(shuffled)[1] != last
    assert rows_for(classes, label_noise=0.4)[1] != last


@pytest.mark.parametrize("sampling", ["suggested", "active"])
def test_a_row_with_no_class_is_never_asked_about(blobs, sampling):
    table = pd.DataFrame(blobs[0]).add_prefix("x").assign(label=blobs[1])
    table["label"] = table["label"].where(table.index >= 60)
    config = {"dataset": table, "methods": ["1nn"], "label_counts": 12, "repeats": 3}
    rows = run(config | {"sampling": sampling}).splits["row"]
    assert (len(rows), rows.min() >= 60) == (36, True)


@pytest.mark.parametrize("sampling", ["suggested", "active"])
def test_a_table_of_few_distinct_rows_still_gets_every_label(sampling):
    table = pd.DataFrame({"x": [0.5, 1.5, 4.5] * 9, "label": list("abb") * 9})
    config = {"dataset": table, "methods": ["1nn"], "label_counts": 20, "repeats": 1}
    assert run(config | {"sampling": sampling}).splits["row"].nunique() == 20
