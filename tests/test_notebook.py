"""`llgc_repro.run`."""

import numpy as np
import pandas as pd

from llgc_repro import run


def test_from_python_the_tables_are_those_of_the_files(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = run("wine")
    assert not any(tmp_path.iterdir())
    cli("run", "wine")
    for name in ("splits", "accuracy", "ranking"):
        stored = pd.read_csv(f"results/wine/{name}.csv")
        pd.testing.assert_frame_equal(getattr(results, name), stored, check_dtype=False)
    assert results.predictions is None
    assert "l0-kmeans" in repr(results)


def test_a_data_frame_gives_what_its_file_does_and_its_text_stays_text(cli, config, blobs):
    table = pd.DataFrame(blobs[0]).add_prefix("x").assign(y=np.array(["=a", "b", "c"])[blobs[1]])
    table.to_csv("mine.csv", index=False)
    rest = {"methods": [{"name": "@me", "method": "1nn"}], "label_noise": 0.2, "repeats": 2}
    in_memory = run({"dataset": {"table": table, "label": "y"}} | rest, out="frame")
    from_file = run({"dataset": {"path": "mine.csv", "label": "y"}} | rest, out="file")
    assert in_memory.trials["accuracy"].tolist() == from_file.trials["accuracy"].tolist()
    assert "made from a DataFrame" in cli("verify", "frame", status=2)
    cli("verify", "file")
    assert set(pd.read_csv("file/splits.csv")["given"]) == {"'=a", "b", "c"}
    assert set(pd.read_csv("file/ranking.csv")["method"]) == {"'@me"}


def test_a_dict_may_hold_arrays_and_ranges():
    methods = [{"graph": "knn", "k": np.array([3, 5]), "alpha": np.float64(0.5)}]
    trials = run({"dataset": "iris", "methods": methods, "label_counts": range(3, 5)}).trials
    assert len(trials) == 2 * 2 * 20
