"""Links in every form give one graph, and a note of what became of them."""

import pickle
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.io import savemat

from llgc_repro import InputError
from llgc_repro.tables.links import as_linked_table, read_links
from llgc_repro.tables.reading import read_table
from llgc_repro.tables.source import Source
from llgc_repro.tables.table import as_table

NODES = as_table({"name": ["007", "7", "a", "A", "NA"], "size": [1, 2, 3, 4, 5]})
PAIRS = np.array([[0, 1], [1, 2], [2, 3], [4, 3]])
PATH = np.eye(5, k=1) + np.eye(5, k=-1)
ONE_WAY = sparse.csr_array((np.ones(4), PAIRS.T), shape=(5, 5))
FEATURES = np.arange(15.0).reshape(5, 3)
CLASSES = np.array([0, 1, -1, 2, 0])


@pytest.fixture
def from_text(tmp_path):
    def read(text, id_column=0, nodes=NODES):
        (tmp_path / "edges.csv").write_text(text)
        links, notes = read_links(nodes, tmp_path / "edges.csv", id_column)
        return links.toarray(), " ".join(notes)

    return read


@pytest.mark.parametrize(
    ("text", "id_column"),
    [
        ("from,to\n007,7\n7,a\na,A\nNA,A\n", 0),
        ("007,7\n7,a\na,A\nNA,A\n", 0),
        ("007; 7\r\n7; a\r\n\r\na; A\r\nNA; A", 0),
        (",from,to\n0,007,7\n1,7,a\n2,a,A\n3,NA,A\n", 0),
        ("Id,Target,Source,Type\n1,007,7,x\n2,7,a,x\n3,a,A,x\n4,NA,A,x\n", 0),
        ("a,b,kind\n0,1,x\n1,2,y\n2,3,x\n4,3,y\n", None),
        (
            "# Graph: roads.txt\n# Nodes: 5 Edges: 4\n# From\tTo\n0\t1\n1\t2\n2\t3\n4\t3\n",
            None,
        ),
        ("0 1\n1 2\n2 3\n4 3\n", None),
        ("0.0e+00 1.0e+00\n1.0e+00 2.0e+00\n2.0e+00 3.0e+00\n4.0e+00 3.0e+00\n", None),
        ("\n".join(",".join(map(str, row)) for row in PATH), None),
    ],
)
def test_a_file_of_links_as_people_write_it(from_text, text, id_column):
    assert (from_text(text, id_column)[0] == PATH).all()


@pytest.mark.parametrize(
    "links",
    [
        PAIRS,
        PAIRS.T,
        PAIRS.tolist(),
        set(map(tuple, PAIRS.tolist())),
        pd.DataFrame(PAIRS),
        ONE_WAY,
        sparse.coo_matrix(PATH),
        PATH,
        SimpleNamespace(edge_index=PAIRS.T, num_nodes=5),
    ],
)
def test_links_in_python(links):
    assert (read_links(NODES, links, None)[0].toarray() == PATH).all()


def test_long_numbers_as_ids_stay_exact_beside_a_weight():
    first = 2**60
    nodes = as_table({"id": [first + 2, first + 1, first]})
    links, _ = read_links(nodes, [(first, first + 1, 0.5)], 0)
    assert links.toarray().tolist() == [[0, 0, 0], [0, 0, 0.5], [0, 0.5, 0]]


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(0, 3))))
def test_a_pair_is_one_link_with_its_largest_weight(listed):
    listed = [(0, 1, 1), (1, 2, 1), (0, 1, 1), *listed]
    expected = np.zeros((5, 5))
    for start, end, weight in listed:
        if start != end:
            expected[start, end] = expected[end, start] = max(weight, expected[start, end])
    assert (read_links(NODES, listed, None)[0].toarray() == expected).all()


def test_the_note_accounts_for_every_link(from_text):
    _, note = from_text("a,b,weight\n0,1,2\n1,0,3\n1,2,1\n1,2,5\n1,2,1\n3,3,1\n2,3,0\n", None)
    for part in (
        "Read 7 links, making 2 undirected",
        "1 directed one way",
        "1 the reverse of another",
        "2 repeated",
        "1 from a row to itself",
        "1 of weight 0",
        "No link reaches 2 rows",
        "weights in 'weight'",
    ):
        assert part in note


@pytest.mark.parametrize(
    ("text", "id_column", "expected"),
    [
        ("from,to\n007,7\n7,07\n", 0, r"edges.csv: row 3 links to '07'.* by its 'name'"),
        ("b,7\n7,a\n", 0, "row 1 links to 'b'"),
        ("8,9\n7,a\n", 0, "row 1 links to '8'"),
        ("from,to\n007,7\n7,\n", 0, "row 3 links to ''"),
        ("1,2\n4,5\n", None, "row 2 links to '5'.* position from 0"),
        ("1,2\n4,-1\n", None, "links to '-1'"),
        ("1,2\n4,0.5\n", None, "links to '0.5'"),
        ("1,2,1\n2,3,-1\n", None, "row 2 has the weight '-1'"),
        ("1,2,1\n2,3,\n", None, "row 2 has the weight ''"),
        ("1,1\n2,2\n", None, "no link between two rows"),
        ("from,to\n", None, "no link between two rows"),
        ("1\n2\n", None, "two columns"),
        (",to\n1,2\n", None, "two columns"),
        ("0,1,2,4\n1,2,3,3\n", None, "give each link a row"),
    ],
)
def test_a_wrong_link_is_named(from_text, text, id_column, expected):
    with pytest.raises(InputError, match=expected):
        from_text(text, id_column)


def test_ids_with_a_repeat_are_not_taken_for_positions(from_text):
    nodes = as_table({"node_id": [3, 1, 2, 3]})
    assert from_text("1,2\n", None, nodes)[0][1, 2] == 1
    with pytest.raises(InputError, match="'3', which is on both"):
        from_text("1,3\n", None, nodes)


def test_a_link_to_an_id_that_two_rows_have_is_refused(from_text):
    nodes = as_table({"id": ["a", "b", "a", "c"]})
    assert from_text("b,c\n", nodes=nodes)[0].sum() == 2
    with pytest.raises(InputError, match="'a', which is on both row 0 and row 2"):
        from_text("b,a\n", nodes=nodes)


@pytest.mark.parametrize(
    ("links", "expected"),
    [(sparse.eye_array(4), "the table has 5 rows"), ([], "give pairs"), (3, "give pairs")],
)
def test_wrong_links_in_python_are_explained(links, expected):
    with pytest.raises(InputError, match=expected):
        read_links(NODES, links, None)


def in_parts(start, matrix):
    matrix = sparse.csr_array(matrix)
    return {start + part: getattr(matrix, part) for part in ("data", "indices", "indptr", "shape")}


@pytest.mark.parametrize(
    ("name", "arrays"),
    [
        ("a.npz", {"node_features": FEATURES, "node_labels": CLASSES, "edges": PAIRS}),
        ("a.npz", {"labels": CLASSES} | in_parts("adj_", ONE_WAY) | in_parts("attr_", FEATURES)),
        (
            "a.npz",
            {"labels": CLASSES, "idx_to_class": np.array({0: "x"})}
            | in_parts("adj_matrix.", ONE_WAY)
            | in_parts("attr_matrix.", FEATURES),
        ),
        ("a.mat", {"X": FEATURES, "y": CLASSES, "A": ONE_WAY}),
        ("a.mat", {"Attributes": FEATURES, "Label": CLASSES, "Network": PATH}),
        ("a.mat", {"node_feat": FEATURES, "label": CLASSES, "edge_index": PAIRS.T}),
    ],
)
def test_a_file_that_holds_a_graph(tmp_path, monkeypatch, name, arrays):
    path = tmp_path / name
    savemat(path, arrays) if path.suffix == ".mat" else np.savez(path, **arrays)
    monkeypatch.setattr(pickle, "load", lambda *_, **__: pytest.fail("it was unpickled"))
    table = read_table(Source(path=path))
    links, notes = read_links(table, None, None)
    assert (links.toarray() == PATH).all() and "undirected" in notes[0]
    assert (sparse.csr_array(table.matrix).toarray() == FEATURES).all()
    assert table.texts(0) == ["0", "1", "", "2", "0"]


def test_a_graph_needs_no_features_and_may_have_the_classes_plus_and_minus_one(tmp_path):
    np.savez(tmp_path / "a.npz", edges=PAIRS[:3], y=[1, -1, -1, 1, 1])
    table = read_table(Source(path=tmp_path / "a.npz"))
    assert table.matrix is None and read_links(table, None, None)[0].shape == (5, 5)
    assert table.texts(0) == ["1", "-1", "-1", "1", "1"]


def test_an_array_that_is_left_out_is_named(tmp_path):
    savemat(tmp_path / "a.mat", {"X": FEATURES, "y": CLASSES, "roads": ONE_WAY, "s": {"A": PATH}})
    assert "roads, s" in read_table(Source(path=tmp_path / "a.mat")).notes[0]


@pytest.mark.parametrize(
    ("arrays", "expected"),
    [
        ({"edges": PAIRS + 1}, "row 3 links to '5'"),
        ({"edges": np.array([["a", "b"]])}, "links to 'a'"),
        ({"edges": PAIRS, "train_masks": np.ones((2, 4))}, "train mask has the shape"),
        (in_parts("adj_", ONE_WAY) | {"adj_indices": [1, 2, 3, 99]}, "a sparse matrix"),
        (in_parts("adj_", np.eye(4, k=1)) | {"x": FEATURES}, "the table has 5 rows"),
        ({"edges": np.array([[0, 1], [2]], dtype=object)}, "never unpickled"),
    ],
)
def test_a_broken_graph_in_a_file_is_refused(tmp_path, arrays, expected):
    np.savez(tmp_path / "a.npz", y=CLASSES, **arrays)
    with pytest.raises(InputError, match=expected):
        read_links(read_table(Source(path=tmp_path / "a.npz")), None, None)


def test_pytorch_geometrics_data_is_known_by_its_attributes():
    train = np.eye(5, 2, dtype=bool)  # it keeps a split in each column
    data = SimpleNamespace(
        x=FEATURES, y=CLASSES[:, None], edge_index=PAIRS.T, train_mask=train, test_mask=CLASSES == 2
    )
    table = as_linked_table(data)
    assert (read_links(table, None, None)[0].toarray() == PATH).all()
    assert (table.matrix == FEATURES).all()
    assert (table.masks["train"] == train.T).all()
    assert table.masks["test"].tolist() == [[False, False, False, True, False]] * 2
    assert not table.masks["validation"].any()


@pytest.mark.parametrize("name", ["year", "timestamp", "amount"])
def test_a_named_column_is_the_weights_only_if_it_is_called_so(from_text, name):
    links, note = from_text(f"from,to,{name}\n007,7,2019\n7,a,0\n")
    assert links[1].tolist() == [1, 0, 1, 0, 0]
    assert f"Not used, since weights are called 'weight': '{name}'" in note


def test_weights_with_a_decimal_comma(from_text):
    assert from_text("from;to;Weight\n007;7;0,5\n7;a;2\n")[0][1].tolist() == [0.5, 0, 2, 0, 0]


def test_a_frames_named_index_names_its_rows():
    nodes = as_linked_table(pd.DataFrame({"id": [2, 0, 1], "size": 5}).set_index("id"))
    assert read_links(nodes, [(0, 1)], None)[0].toarray()[1].tolist() == [0, 0, 1]
