"""`Labeller`, its checks, and the agreement of its three faces."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from llgc_repro import GraphClassifier, InputError, Labeller
from llgc_repro.labelling import plot

TOPICS = ["invoice refund payment charged card", "parcel courier late damaged box"]


@pytest.fixture
def tickets():
    """Text, numbers, a category, a date and an ID, with 30 labels."""
    random, classes = np.random.default_rng(0), np.arange(200) % 2
    words = [f"{TOPICS[each]} the my please is was today".split() for each in classes]
    frame = pd.DataFrame(
        {
            "ticket_id": np.arange(200) + 5000,
            "message": [" ".join(random.choice(each, 9)) for each in words],
            "amount": np.where(random.random(200) < 0.1, np.nan, random.normal(size=200).round(3)),
            "region": random.choice(["north", "South", "east"], 200),
            "opened": pd.date_range("2024-01-01", periods=200)[random.permutation(200)],
        }
    )
    truth = np.array(["billing", "delivery"])[classes]
    return frame, pd.Series(truth).where(np.arange(200) < 30), truth


def overlapping(shift, rows=1000, rare=0.5):
    random = np.random.default_rng(0)
    classes = (random.random(rows) < rare).astype(int)
    frame = pd.DataFrame(random.normal(size=(rows, 4)), columns=["signal", "a", "b", "c"])
    frame["signal"] += shift * classes
    return frame, classes


def labelled(frame, classes, count, **settings):
    labeller = Labeller(frame, **settings)
    labeller.add(range(count), classes[:count])
    return labeller


def test_a_file_and_its_frames_get_the_same_classes(tickets, cli, tmp_path):
    frame, labels, truth = tickets
    path = tmp_path / "tickets.csv"
    frame.assign(team=labels).to_csv(path, index=False)
    printed = cli("label", path, "--label", "team")
    written = pd.read_csv(tmp_path / "tickets-labelled.csv")
    assert (written["predicted"] == truth).mean() > 0.9
    for table in (path, frame.assign(team=labels), pl.read_csv(path, try_parse_dates=True)):
        labeller = Labeller(table, "team")
        assert labeller.notes.splitlines()[1] in printed
        assert f"unlabelled rows: {labeller.check().accuracy:.0%}" in printed
        predicted = labeller.predict()
        assert predicted["predicted"].tolist() == written["predicted"].tolist()
        np.testing.assert_allclose(predicted["confidence"], written["confidence"], atol=1e-4)
    for X in (frame, pl.from_pandas(frame)):
        model = GraphClassifier().fit(X, pl.from_pandas(labels))
        assert model.transduction_.tolist() == written["predicted"].tolist()
        assert model.score(X[list(frame)[::-1]], truth) > 0.9


def test_texts_alone_are_a_table(tickets):
    frame, labels, truth = tickets
    texts = frame["message"].tolist()
    assert (labelled(texts, truth, 30).predict()["predicted"] == truth).mean() > 0.9
    assert GraphClassifier().fit(texts, labels).predict(["my parcel is late"]) == ["delivery"]


@pytest.mark.parametrize("names", [[7, -1, 0], [True, False, False], ["b", 2, (1, 2)]])
def test_the_loop_returns_classes_as_they_were_given_under_the_frames_index(names, blobs):
    frame = pd.DataFrame(blobs[0], index=np.arange(90)[::-1] * 10)
    truth, labeller, asked = [names[each] for each in blobs[1]], Labeller(frame), []
    for _ in range(3):
        rows = labeller.suggest(3)
        labeller.add(rows, [truth[row] for row in rows])
        asked += rows.tolist()
    predicted = labeller.predict()
    assert len(set(asked)) == 9
    assert predicted.index.equals(frame.index)
    assert list(map(repr, predicted["predicted"].tolist())) == list(map(repr, truth))
    assert (predicted["confidence"].iloc[asked] == 1).all()


def test_a_label_can_be_changed_and_taken_away(blobs):
    labeller = labelled(*blobs, 9)
    before = labeller.predict()
    labeller.add([0, 50], "other")
    assert labeller.predict()["predicted"][[0, 50]].tolist() == ["other", "other"]
    labeller.add([0, 50], [0, pd.NA])
    pd.testing.assert_frame_equal(labeller.predict(), before)


def test_a_frames_own_labels_keep_their_type_and_others_add_to_them(blobs):
    frame = pd.DataFrame(blobs[0], columns=list("abcd"))
    frame["class"] = pd.Series(blobs[1], dtype="Int64").where(np.arange(90) < 2)
    earlier = frame[:30].assign(a=frame["a"] + 0.01, **{"class": blobs[1][:30]})
    labeller = Labeller(frame, labels_from=[earlier])
    assert labeller.labels == {0: 0, 1: 1}
    assert labeller.predict()["predicted"].tolist() == blobs[1].tolist()
    assert "of labels_from[0]" in labeller.explain()["nearest_label"].astype(str).str.cat()
    assert sorted(labeller.suggest(1000, skip=[5])) == [2, 3, 4, *range(6, 90)]


def test_find_hunts_from_one_example():
    frame, classes = overlapping(5, rare=0.02)
    labeller = Labeller(frame)
    labeller.add(classes.argmax(), "Fraud")
    found = 0
    for _ in range(4):
        rows = labeller.suggest(5, find="fraud")
        labeller.add(rows, np.where(classes[rows], "Fraud", "fine"))
        found += classes[rows].sum()
    assert found >= 8


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda labeller: labeller.add([90], ["a"]), "no row 90"),
        (lambda labeller: labeller.add([True], ["a"]), "by position"),
        (lambda labeller: labeller.add([1, 2], ["a"]), "each of the 2 rows"),
        (lambda labeller: labeller.add([1], [["a"]]), "one value"),
        (lambda labeller: labeller.add([1], {1: "a"}), "not as a dict"),
        (lambda labeller: labeller.add([1], pd.DataFrame({"a": ["b"]})), "not as a DataFrame"),
        (lambda labeller: labeller.suggest(1, skip=90), "no row 90"),
        (lambda _: Labeller([[1], [2]], ["a", "b"]), "to `add`"),
        (lambda _: Labeller([[1], [2]], class_weight={"a": None}), "weights of 0 or more"),
        (lambda labeller: labeller.suggest(-1), "whole number"),
        (lambda labeller: labeller.suggest(1, find="a"), "label one row as 'a' first"),
        (lambda labeller: labeller.predict(), "no labels"),
    ],
)
def test_mistakes_are_named_and_change_nothing(call, message, blobs):
    labeller = Labeller(blobs[0])
    with pytest.raises(InputError, match=message):
        call(labeller)
    assert not labeller.labels


@pytest.mark.parametrize("method", ["auto", "knn", "logistic"])
def test_a_blank_row_is_marked_as_a_guess(tickets, method):
    frame, labels, _ = tickets
    frame.iloc[100, 1:] = None
    predicted = Labeller(frame.assign(label=labels), method=method).predict()
    assert predicted.loc[100, ["confidence", "unreached"]].tolist() == [0.5, True]
    assert 100 not in Labeller(frame).suggest(199)
    assert 100 in Labeller(frame).suggest(200)
    model = GraphClassifier(method).fit(frame, labels)
    np.testing.assert_allclose(model.predict_proba(frame[100:101]), 0.5)


def test_with_balance_the_confidence_is_still_that_of_the_class_given():
    frame, classes = overlapping(2, rare=0.1)
    plain, balanced = (
        labelled(frame, classes, 150, class_weight=weight).predict()[150:]
        for weight in (None, "balanced")
    )
    moved = plain["predicted"] != balanced["predicted"]
    assert set(balanced["predicted"][moved]) == {1}
    np.testing.assert_allclose(balanced["confidence"][moved], 1 - plain["confidence"][moved])


def test_the_expected_accuracy_is_near_the_truth():
    frame, classes = overlapping(2.5, rare=0.3)
    labeller = labelled(frame, classes, 200)
    check, right = labeller.check(), (labeller.predict()["predicted"] == classes)[200:]
    assert check.accuracy == pytest.approx(right.mean(), abs=0.06)
    assert check.guessing == pytest.approx(0.7, abs=0.07)
    assert check.beats_guessing
    for each in check.classes:
        assert each.recall == pytest.approx(right[classes[200:] == each.name].mean(), abs=0.15)


@pytest.mark.parametrize("method", ["auto", "knn"])
def test_it_says_so_when_the_columns_tell_nothing(method):
    check = labelled(*overlapping(0, rare=0.3), 100, method=method).check()
    assert "no better than guessing" in str(check)
    assert len(check.suspects) <= 2


def test_a_lead_within_the_estimates_own_error_is_not_claimed():
    check = labelled(*overlapping(1.2, rows=3000, rare=0.2), 2000).check()
    assert 0.01 < check.accuracy - check.guessing < 0.035
    assert not check.beats_guessing


def test_another_methods_accuracy_is_that_of_leaving_each_label_out():
    frame, classes = overlapping(1.5, rows=200)
    check = labelled(frame, classes, 40, method="1nn", scale="none").check()
    held_out = cross_val_predict(
        KNeighborsClassifier(1), frame[:40], classes[:40], cv=LeaveOneOut()
    )
    assert check.accuracy == pytest.approx(np.mean(held_out == classes[:40]))
    assert "leave-one-out on 40 labels" in str(check)
    assert "10 folds on 150" in str(labelled(frame, classes, 150, method="1nn").check())


def test_many_classes_still_fit_one_screen():
    classes = np.arange(600) % 60
    features = np.random.default_rng(0).normal(size=(60, 5))[classes] * 9
    text = str(labelled(features + np.sin(np.arange(600))[:, None], classes, 120).check())
    assert "and 50 smaller classes" in text
    assert len(text.splitlines()) <= 24


def test_it_says_whether_more_labels_still_help_and_which_column_mattered():
    early = labelled(*overlapping(1), 12).check()
    late = labelled(*overlapping(6), 200).check()
    assert "still helping" in str(early) and early.more_labels_help
    assert "helping little" in str(late) and not late.more_labels_help
    assert "mattered most: signal" in str(late)


def test_a_number_finds_the_class_that_a_file_spelt(blobs, tmp_path):
    frame = pd.DataFrame(blobs[0], columns=list("abcd"))
    frame["class"] = pd.Series(blobs[1], dtype="Int64")[:6]
    frame.to_csv(tmp_path / "table.csv", index=False)
    labeller = Labeller(tmp_path / "table.csv")
    labeller.add(range(6, 12), blobs[1][6:12])
    assert labeller.classes == ["0", "1", "2"]


def test_explanations_keep_whole_numbers_whole(blobs):
    explained = labelled(*blobs, 9).explain()
    assert explained[["runner_up", "nearest_label"]].dtypes.tolist() == ["Int64", "Int64"]
    assert blobs[1][explained["nearest_label"][9:]].tolist() == blobs[1][9:].tolist()


def test_a_weight_for_a_misspelt_class_is_an_error(tickets):
    frame, labels, _ = tickets
    with pytest.raises(InputError, match="Did you mean 'billing'"):
        Labeller(frame.assign(label=labels), class_weight={"biling": 3}).predict()
    with pytest.raises(InputError, match="Did you mean 'billing'"):
        GraphClassifier(class_weight={"biling": 3}).fit(frame, labels)


def test_the_picture_spreads_the_rows_by_the_column_that_mattered(tickets, tmp_path, monkeypatch):
    frame, labels, truth = tickets
    drawn = []
    monkeypatch.setattr(plot, "draw_classes", lambda _, points, *a, **k: drawn.append(points))
    plot.draw_result(Labeller(frame.assign(label=labels)), tmp_path / "picture.png")
    assert abs(np.corrcoef(drawn[0][:, 0], truth[30:] == "billing")[0, 1]) > 0.7


def test_a_row_left_out_of_the_fit_keeps_its_position_and_gets_no_class(blobs, tmp_path):
    lines = pd.DataFrame(blobs[0], columns=list("abcd")).to_csv(index=False).splitlines()
    (tmp_path / "table.csv").write_text("\n".join([*lines[:4], lines[0], *lines[4:]]))
    labeller, truth = Labeller(tmp_path / "table.csv"), np.insert(blobs[1], 3, -1)
    rows = labeller.suggest(9)
    labeller.add(rows, truth[rows])
    assert labeller.labels == dict(zip(rows, truth[rows], strict=True))
    assert labeller.predict()["predicted"].fillna(-1).tolist() == truth.tolist()
    assert labeller.predict().loc[3].isna().all()
    with pytest.raises(InputError, match="no record"):
        labeller.add(3, 0)


def test_rows_of_another_table_have_no_links(blobs):
    frame = pd.DataFrame(blobs[0], columns=list("abcd"))
    earlier = (frame[:9] + 0.01).assign(label=blobs[1][:9])
    labeller = Labeller(frame, labels_from=earlier, links=[(row, row + 3) for row in range(87)])
    assert labeller.inputs.links.shape == (99, 99) and not labeller.inputs.links[90:].nnz
    assert labeller.predict()["predicted"].tolist() == blobs[1].tolist()


def test_labels_whose_index_is_in_another_order_are_refused(blobs):
    frame, classes = pd.DataFrame(blobs[0]).sample(frac=1, random_state=0), pd.Series(blobs[1])
    with pytest.raises(InputError, match="another order"):
        GraphClassifier().fit(frame, classes)
    with pytest.raises(InputError, match="another order"):
        Labeller(frame).add(range(90), classes)
    assert (
        GraphClassifier().fit(frame, classes[frame.index]).score(frame, classes[frame.index]) == 1
    )


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine"])
def test_distances_are_not_silently_taken_for_weights(blobs, metric, recwarn):
    distances, model = cdist(blobs[0], blobs[0], metric), GraphClassifier(graph="precomputed")
    labels = np.where(np.arange(90) < 9, blobs[1], -1)
    for width in (0.1, 1, 100):
        model.fit(np.exp(-distances / distances.mean() / width) - np.eye(90), labels)
    assert not recwarn
    with pytest.warns(UserWarning, match="looks like distances"):
        model.fit(distances, labels)
