"""The summary stays true however the labels were chosen."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from scipy.spatial.distance import cdist

from llgc_repro import GraphClassifier, Labeller
from llgc_repro.labelling.coverage import Coverage
from llgc_repro.labelling.remaining import ChanceCurves
from llgc_repro.support.features import ColumnGroup, Features

COLUMNS = ["signal", "a", "b", "c"]


def table(shift=3, rows=600, rare=0.5, seed=0):
    random = np.random.default_rng(seed)
    classes = (random.random(rows) < rare).astype(int)
    frame = pd.DataFrame(random.normal(size=(rows, 4)), columns=COLUMNS)
    frame["signal"] += shift * classes
    return frame, classes


def labelled(frame, classes, rows, **settings):
    labeller = Labeller(frame, **settings)
    labeller.add(rows, classes[rows])
    return labeller


def answer(labeller, classes, count, find=None):
    for _ in range(count // 10):
        rows = labeller.suggest(10, find=find)
        labeller.add(rows, classes[rows])


def gaps(features, rows):
    return Coverage(features, rows).gaps(features, np.setdiff1d(range(len(features)), rows))


@pytest.mark.parametrize("method", ["auto", "knn"])
def test_labels_from_one_end_are_named_first_until_the_advice_is_followed(method):
    frame, classes = table(8)
    labeller = labelled(frame, classes, np.argsort(frame["b"].to_numpy())[:60], method=method)
    check = labeller.check()
    warning = str(check).split("\n\n")[0]
    assert not check.representative and check.more_labels_help
    assert "differ most in b." in warning and "`suggest`" in warning
    assert "helping little" not in str(check)
    answer(labeller, classes, 20)
    assert labeller.check().representative


def test_a_cluster_with_no_label_is_noticed_inside_every_columns_range():
    random = np.random.default_rng(0)
    corners = np.array([[0, 0], [9, 9], [0, 9]])[np.arange(600) % 3]
    features = Features.of(corners + random.normal(size=(600, 2)))
    (gap,) = gaps(features, np.flatnonzero(np.arange(90) % 3 < 2))
    assert gap.column == "" and gap.share == pytest.approx(0.4, abs=0.06)


def mixed(random, rows=400):
    """Heavy tails, rare flags, a category of many levels, and a text with blanks."""
    words = sparse.csr_array(sparse.random(rows, 60, 0.05, random_state=random))
    return Features(
        (
            ColumnGroup("tail", "numbers", random.lognormal(0, 2, (rows, 3))),
            ColumnGroup("flags", "numbers", (random.random((rows, 30)) < 0.02) * 1.0),
            ColumnGroup("town", "category", random.integers(80, size=rows), np.full(80, 1 / 80)),
            ColumnGroup("note", "text", words),
        )
    )


@pytest.mark.parametrize("count", [5, 30, 200])
def test_random_labels_seldom_raise_the_alarm_or_leave_a_row_far(count):
    random = np.random.default_rng(count)
    features, draws = mixed(random), [random.permutation(400)[:count] for _ in range(30)]
    assert sum(bool(gaps(features, rows)) for rows in draws) <= 2
    far = [Coverage(features, rows).far_rows(features).mean() for rows in draws]
    assert np.mean(far) < 1 / (count + 1)


@given(st.integers(0, 999), st.integers(2, 60), st.sampled_from([1e-200, 1, 1e200]))
def test_a_far_row_is_twice_the_widest_spacing_from_every_label_in_any_unit(seed, count, unit):
    points = np.random.default_rng(seed).standard_cauchy((101, 2))
    distances = cdist(*[points / stats.iqr(points, axis=0)] * 2)[:, :count]
    widest = np.sort(distances[:count], axis=1)[:, 1].max()
    features = Features.of(points * unit)
    far = Coverage(features, np.arange(count)).far_rows(features)
    assert far.tolist() == (distances.min(axis=1) > 2 * widest).tolist()


def test_the_range_is_wider_when_a_few_labels_stand_for_most_rows():
    frame, classes = table(0)
    order = np.argsort(frame["a"].to_numpy())
    even, uneven = (
        np.ptp(labelled(frame, classes, rows).check().interval)
        for rows in (order[::6], np.r_[order[:90], order[100::50]])
    )
    assert uneven > 1.2 * even


def test_labels_in_one_part_of_a_graph_with_no_features_are_noticed():
    random, nodes = np.random.default_rng(0), np.arange(600)
    links = np.column_stack(
        [nodes.repeat(5), (nodes.repeat(5) + random.integers(1, 20, 3000)) % 600]
    )
    frame, classes = pd.DataFrame({"id": nodes}), nodes // 30 % 2
    assert not labelled(frame, classes, nodes[:60], links=links).check().representative
    assert (
        labelled(frame, classes, random.permutation(600)[:60], links=links).check().representative
    )


def test_a_far_row_is_a_marked_guess_in_the_table_in_a_later_file_and_in_the_estimator():
    frame, classes = table(8, rows=200)
    new = pd.concat([table(8, rows=20, seed=1)[0], frame[:2] - 25], ignore_index=True)
    known = pd.Series(classes).where(frame.index < 30)
    together = Labeller(pd.concat([frame.assign(label=known), new], ignore_index=True))
    later = Labeller(new, labels_from=[frame.assign(label=known)])
    for result in together.predict()[-22:], later.predict():
        assert result["unreached"].tolist() == [False] * 20 + [True] * 2
        assert result["confidence"][-2:].max() < 0.6 < result["confidence"][:20].mean()
    model = pickle.loads(pickle.dumps(GraphClassifier().fit(frame, known)))
    confidence = model.predict_proba(new).max(axis=1)
    assert confidence[-2:].max() < 0.6 < confidence[:20].mean()


@pytest.mark.parametrize("method", ["auto", "1nn"])
def test_only_a_given_label_is_written_as_certain(method, cli, tmp_path):
    frame, classes = table(50)
    frame.assign(label=pd.Series(classes, dtype="Int64")[:300]).to_csv(tmp_path / "t.csv")
    printed = cli("label", tmp_path / "t.csv", "--method", method, "--find", 1)
    result = pd.read_csv(tmp_path / "t-labelled.csv")
    assert (result["confidence"] == 1).tolist() == [True] * 300 + [False] * 300
    assert result["chance"][classes == 1].min() > result["chance"][classes == 0].max()
    assert "Expected" not in printed  # which a hunt cannot tell
    printed = cli("label", tmp_path / "t.csv", "--method", method)
    assert "100%" not in printed[printed.index("Expected precision") :].split("Columns")[0]


@pytest.mark.parametrize(("shift", "share"), [(0, 0.3), (1, 0.05), (2, 0.5), (6, 0.9)])
def test_with_random_labels_the_range_of_a_count_holds_it_and_is_not_vast(shift, share):
    random, inside, widths = np.random.default_rng(0), [], []
    for _ in range(40):
        has_class = random.random(2200) < share
        scores = random.normal(size=2200) + shift * has_class
        curves = ChanceCurves(scores[:200], has_class[:200], scores[200:], 2000)
        low, high = np.quantile(curves.counts(2000, random), [0.05, 0.95])
        inside.append(low <= has_class[200:].sum() <= high)
        widths.append(high - low)
    binomial_width = 2 * 1.64 * 2000 * np.sqrt(share * (1 - share) / 200)
    assert np.mean(inside) >= 0.8 and np.mean(widths) < 1.5 * binomial_width


def test_a_hunt_is_told_how_many_remain_and_when_it_may_stop():
    frame, classes = table(4, rows=800, rare=0.05)
    labeller = labelled(frame, classes, [classes.argmax(), classes.argmin()])

    def left():
        return np.delete(classes, list(labeller.labels)).sum()

    answer(labeller, classes, 20, find=1)
    early = labeller.check()
    assert left() <= early.remaining[1][1] and left() > 10
    assert "Keep going" in str(early) and not early.found_enough
    chances = labeller.predict()["chance"].drop(labeller.labels)
    assert chances.nlargest(5).index.tolist() == labeller.suggest(5, find=1).tolist()
    answer(labeller, classes, 130, find=1)
    assert labeller.check().representative or "reasonable to stop" not in str(labeller.check())
    answer(labeller, classes, 20)
    late = labeller.check()
    assert late.remaining[1][0] <= left() <= late.remaining[1][1] <= 4 * (left() + 5)
    assert late.remaining[0][0] <= 800 - len(labeller.labels) - left() <= late.remaining[0][1]
    assert "reasonable to stop" in str(late) and late.found_enough
    # The same labels in a column, with no history.
    arrived = Labeller(frame.assign(label=pd.Series(labeller.labels, dtype="Int64"))).check()
    assert arrived.remaining == late.remaining and not arrived.found_enough


@pytest.mark.parametrize("seed", range(3))
def test_while_every_answer_is_a_find_the_class_is_not_taken_for_the_commonest(seed):
    frame, classes = table(12, rows=800, rare=0.07, seed=seed)
    rows = np.append(np.flatnonzero(classes)[:-8], classes.argmin())
    remaining = labelled(frame, classes, rows).check().remaining
    # Nothing shows that the finds are about to end, so the ranges must be wide.
    assert remaining[1][0] < len(rows) and remaining[0][1] > 700


def test_finds_that_came_by_luck_raise_the_count_of_those_that_remain():
    random, has_class = np.random.default_rng(0), np.arange(200) < 30

    def top(lucky):
        left_out = random.uniform(2, 3, 200) + 2 * has_class
        left_out[:lucky] = 0
        curves = ChanceCurves(left_out, has_class, random.normal(size=1000) / 2, 1000)
        return np.quantile(curves.counts(1000, random), 0.95)

    assert top(0) <= 20 and top(8) > 2 * top(0)


def test_a_rare_class_that_the_columns_hardly_show_is_not_called_wrong():
    frame, classes = table(1, rows=1500, rare=0.03)
    assert not labelled(frame, classes, np.arange(1000)).check().suspects


def test_a_wrong_label_of_a_rare_class_is_still_found():
    frame, classes = table(8, rare=0.1)
    wrong = classes.argmin()
    classes[wrong] = 1
    suspects = labelled(frame, classes, np.arange(200)).check().suspects
    assert [each.row for each in suspects] == [wrong]


def test_nothing_remains_when_every_row_has_a_label():
    check = labelled(*table(rows=40), np.arange(40)).check()
    assert check.representative and check.remaining == {0: (0, 0), 1: (0, 0)}
