from itertools import product

import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st

from llgc_repro.experiment.splits import draw_split, shortfall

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
    assert (shortfall(classes, kind, count) is None) == (count >= len(sizes))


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
    assert shortfall(classes, "per-class", 5)
    assert not shortfall(classes, "per-class", 1)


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
