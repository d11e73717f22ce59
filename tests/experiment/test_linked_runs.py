"""Experiments on data that come as a graph, with validation and test rows."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from llgc_repro import InputError, run

SIZE = 120
CLASSES = np.arange(SIZE) % 3
PARTS = {"train": range(9), "val": range(9, 45), "test": range(60, SIZE)}
SWEEP = {"graph": "links", "alpha": [0.1, 0.9, 0.999]}
PUBLISHED = {"splits": "published", "methods": ["links"]}


@pytest.fixture
def graph():
    """Three communities with weak features, as a graph file's arrays. It has two splits."""
    random = np.random.default_rng(0)
    chances = np.where(CLASSES[:, None] == CLASSES, 0.15, 0.03)
    masks = {part: np.isin(np.arange(SIZE), rows) for part, rows in PARTS.items()}
    return {
        "node_features": random.normal(size=(SIZE, 3)) + np.eye(3)[CLASSES],
        "node_labels": CLASSES,
        "edges": np.argwhere(np.triu(random.random((SIZE, SIZE)) < chances, 1)),
        **{f"{part}_masks": np.array([mask, mask[::-1]]) for part, mask in masks.items()},
    }


@pytest.fixture
def saved(tmp_path):
    def save(arrays):
        np.savez(tmp_path / "graph.npz", **arrays)
        return tmp_path / "graph.npz"

    return save


def adjacency(edges):
    return sparse.coo_array((np.ones(len(edges)), tuple(edges.T)), (SIZE, SIZE))


def llgc_is_right(graph, train, alpha):
    weights = adjacency(graph["edges"]).toarray()
    weights += weights.T
    scales = weights.sum(axis=1) ** -0.5
    given = np.eye(3)[CLASSES] * train[:, None]
    scores = np.linalg.solve(np.eye(SIZE) - alpha * scales[:, None] * weights * scales, given)
    return scores.argmax(axis=1) == CLASSES


def test_validation_rows_pick_the_setting_and_test_rows_give_the_accuracy(graph, saved):
    methods = [SWEEP | {"select": "validation", "name": "tuned"}]
    trials = run({"dataset": saved(graph), "splits": "published", "methods": methods}).trials
    assert trials[["method", "labels"]].to_numpy().tolist() == [["tuned (validation)", 9]] * 2
    for trial in trials.itertuples():
        train, validation, test = (graph[f"{part}_masks"][trial.repeat] for part in PARTS)
        right = {f"links[alpha={a}]": llgc_is_right(graph, train, a) for a in SWEEP["alpha"]}
        hits = {name: each[validation].sum() for name, each in right.items()}
        assert hits[trial.selected] == max(hits.values()) > min(hits.values())
        assert trial.accuracy == pytest.approx(right[trial.selected][test].mean())


@pytest.mark.parametrize("hidden", ["test", "val"])
def test_no_method_sees_a_test_label_and_only_one_that_says_so_a_validation_label(
    graph, saved, hidden
):
    graph |= {f"{part}_masks": graph[f"{part}_masks"][:1] for part in PARTS}
    methods = ["auto", "links", "correct-and-smooth", "majority", "logistic"]
    methods += [SWEEP | {"select": ["leave-one-out", "validation", "oracle"]}]
    found = []
    for classes in (CLASSES, np.where(graph[f"{hidden}_masks"][0], (CLASSES + 1) % 3, CLASSES)):
        config = {"dataset": saved(graph | {"node_labels": classes}), "methods": methods}
        rows = run(PUBLISHED | config, predictions=True).predictions
        found.append(rows.set_index(["method", "row"])[["predicted", "confidence"]])
    moved = set(found[0].compare(found[1]).index.get_level_values("method"))
    assert moved == {"links (oracle)" if hidden == "test" else "links (validation)"}


def test_a_node_with_no_label_is_neither_given_nor_scored(graph, saved):
    classes = np.where(np.isin(np.arange(SIZE), [0, 9, 70]), -1, CLASSES)
    config = {"dataset": saved(graph | {"node_labels": classes})}
    results = run(PUBLISHED | config, predictions=True)
    assert not results.splits["row"].isin([0, 9, 70]).any()
    first = results.predictions.query("repeat == 0")
    assert (first["labelled"].sum(), first["scored"].sum()) == (8, 59)
    assert first["predicted"].notna().all()


def test_masks_that_overlap_are_refused(graph, saved):
    with pytest.raises(InputError, match=r"masks of graph.*row .* twice"):
        run(PUBLISHED | {"dataset": saved(graph | {"test_masks": graph["train_masks"]})})


def test_links_give_the_same_trials_however_they_come(graph, saved, tmp_path):
    edges, frame = graph["edges"], pd.DataFrame({"class": CLASSES})
    names = np.array([f"n{7 * row % SIZE}" for row in range(SIZE)])
    frame.assign(id=names).to_csv(tmp_path / "nodes.csv", index=False)
    pd.DataFrame(names[edges], columns=["from", "to"]).to_csv(tmp_path / "edges.csv", index=False)
    data = SimpleNamespace(x=graph["node_features"], y=CLASSES, edge_index=edges.T)
    forms = [
        saved(graph),
        {"path": tmp_path / "nodes.csv", "links": tmp_path / "edges.csv"},
        {"path": tmp_path / "nodes.csv", "links": names[edges]},
        {"table": frame, "links": edges.tolist()},
        {"table": frame, "links": adjacency(edges)},
        data,  # as PyTorch Geometric's
    ]
    config = {"methods": [SWEEP | {"alpha": 0.5}], "label_counts": 9, "repeats": 2}
    accuracies = {tuple(run(config | {"dataset": form}).trials["accuracy"]) for form in forms}
    assert len(accuracies) == 1
    assert min(*accuracies) > 0.5


def test_a_table_of_links_alone_is_stored_resumed_and_verified(cli, config, graph):
    pd.DataFrame({"class": CLASSES}).to_csv("nodes.csv", index=False)
    pd.DataFrame(graph["edges"], columns=["a", "b"]).to_csv("edges.csv", index=False)
    dataset, folder = {"path": "nodes.csv", "links": "edges.csv"}, Path("results/small")
    assert "needs features" in cli("run", config(dataset=dataset), status=2)
    path = config(dataset=dataset, methods=["links"])
    assert f"Read {len(graph['edges'])} links" in cli("run", path)
    (record,) = json.loads((folder / "run.json").read_text("utf-8"))["datasets"]
    assert (record["features"], record["links"]) == (0, len(graph["edges"]))
    assert pd.read_csv(folder / "graphs.csv")["edges"].tolist() == [len(graph["edges"])]
    cli("verify", folder)
    assert "reused" in cli("run", path)
    pd.DataFrame(graph["edges"][1:], columns=["a", "b"]).to_csv("edges.csv", index=False)
    assert "reused" not in cli("run", path)


def test_use_keeps_only_those_columns(blobs):
    table = pd.DataFrame(blobs[0]).add_prefix("x").assign(label=blobs[1])
    forms = [table[["x0", "x3", "label"]], {"table": table, "use": ["x0", "x3"]}]
    first, second = run({"dataset": forms, "methods": ["1nn"], "repeats": 1}).record.datasets
    assert (second.features, second.checksum) == (2, first.checksum)
