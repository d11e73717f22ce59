"""Interruptions, failures, full disks, other runs and other people's files."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from llgc_repro import InputError, run
from llgc_repro.experiment import jobs
from llgc_repro.experiment.store import writing

OUT = Path("results/small")
CHECKPOINTS = OUT / ".llgc-repro/checkpoints"
BROKEN = {"graph": "rbf", "name": "broken", "sigma": 1e-9}


def resumed():
    return json.loads((OUT / "run.json").read_text("utf-8"))["execution"]["jobs_resumed"]


def raising(error):
    def raise_it(*arguments, **keywords):
        raise error

    return raise_it


@pytest.fixture
def undrawn(monkeypatch):
    """Drawing takes most of a small run's time."""
    monkeypatch.setattr("llgc_repro.report.report.Report.write", lambda *arguments: None)


@pytest.fixture
def interrupted(cli, monkeypatch):
    """Run a config up to the point where it would write its results."""

    def run(path):
        with monkeypatch.context() as patch:
            patch.setattr("llgc_repro.report.report.Report.write", raising(KeyboardInterrupt))
            cli("run", path, status=130)

    return run


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_killed_run_leaves_results_whole_and_is_continued(
    cli, config, contents, wait_until, stop
):
    cli("run", config())
    before, kept = contents(OUT), len(list(CHECKPOINTS.iterdir()))
    slow = {"graph": "rbf", "solver": "iteration", "width": [0.3, 0.4, 0.5, 0.6]}
    path = config(methods=["rbf", "1nn", slow])
    process = subprocess.Popen(
        [sys.executable, "-m", "llgc_repro", "run", path],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # a background shell ignores it
    )
    wait_until(lambda: sum(file.stat().st_size > 0 for file in CHECKPOINTS.iterdir()) > kept)
    process.send_signal(stop)
    assert b"Traceback" not in process.communicate()[1]
    assert process.returncode != 0
    assert contents(OUT) == before
    cli("run", path)
    assert resumed() >= 2
    cli("verify", OUT)


@pytest.mark.parametrize(
    ("change", "kept"),
    [
        ({}, 2),
        ({"methods": ["rbf", {"name": "knn", "graph": "knn", "k": 3}]}, 1),
        ({"seed": 1}, 0),
        ({"scale": "zscore"}, 0),
        ({"repeats": 4}, 0),
        ({"label_noise": 0.2}, 0),
    ],
)
def test_only_work_with_the_same_settings_is_reused(
    cli, config, undrawn, interrupted, change, kept
):
    interrupted(config(methods=["rbf", "knn"]))
    cli("run", config(**{"methods": ["rbf", "knn"]} | change))
    assert resumed() == kept


def test_adding_a_method_computes_only_that_method(cli, config, undrawn, monkeypatch):
    cli("run", config(methods=["rbf", "knn"], sampling="suggested"))
    before = pd.read_csv(OUT / "trials.csv")
    computed, run_task = [], jobs.Job._run_task
    monkeypatch.setattr(
        jobs.Job, "_run_task", lambda *given: computed.append(given[1]) or run_task(*given)
    )
    path = config(methods=["rbf", "knn", {"graph": "knn", "alpha": 0.5}], sampling="suggested")
    with monkeypatch.context() as patch:
        patch.delattr("llgc_repro.experiment.splits._suggested_rows")
        assert "reused" in cli("run", path)
    assert [task.name for task in computed] == ["knn[alpha=0.5]"]
    pd.testing.assert_frame_equal(pd.read_csv(OUT / "trials.csv")[: len(before)], before)
    cli("run", path, "--fresh")
    assert len(computed) == 1 + 3


def test_timings_are_reused_until_a_new_method_joins_the_race(config, undrawn, monkeypatch):
    monkeypatch.setattr("llgc_repro.experiment.run.SECONDS_IF_QUICK", 60)
    small = {"dataset": "iris", "methods": ["1nn", "knn"], "repeats": 1}
    first = run(small, out=OUT).timings
    assert run(small, out=OUT).timings.equals(first)
    again = run(small | {"methods": ["1nn", "knn", "l0"]}, out=OUT).timings
    assert set(again["method"]) == {"1nn", "knn", "l0"}
    assert again["seconds"][0] != first["seconds"][0]


def test_changed_data_is_recomputed(cli, config, undrawn, blobs):
    table = pd.DataFrame(blobs[0]).add_prefix("x").assign(label=blobs[1])
    table.to_csv("mine.csv", index=False)
    path = config(dataset="mine.csv")
    cli("run", path)
    table.loc[0, "x0"] += 0.001
    table.to_csv("mine.csv", index=False)
    cli("run", path)
    assert resumed() == 0
    assert len(list(CHECKPOINTS.iterdir())) == 1
    Path("other").mkdir()
    table[1:].to_csv("other/mine.csv", index=False)
    assert "the data that mine had" in cli("run", shutil.copy(path, "other"), status=2)


def test_a_column_of_another_kind_is_recomputed_though_the_matrix_is_the_same(
    config, undrawn, blobs
):
    table = pd.DataFrame(blobs[0]).add_prefix("x").assign(label=blobs[1])
    flags, records = pd.Series([0, 1] * 45), []
    for column in (flags, flags.map({0: "no", 1: "yes"})):
        table.assign(flag=column).to_csv("mine.csv", index=False)
        records.append(run(config(dataset="mine.csv"), out=OUT).record)
    assert records[0].datasets[0].has_same_data(records[1].datasets[0])
    assert resumed() == 0


def test_kept_work_that_is_cut_short_is_recomputed(cli, config, undrawn):
    cli("run", config())
    for kept in CHECKPOINTS.iterdir():
        kept.write_bytes(kept.read_bytes()[:-1])
    cli("run", config())
    assert resumed() == 0


def test_another_version_of_a_library_is_recomputed(cli, config, undrawn, monkeypatch):
    cli("run", config())
    monkeypatch.setattr("llgc_repro.experiment.store.library_versions", lambda: {"numpy": "9"})
    cli("run", config())
    assert resumed() == 0


def test_a_config_that_would_lose_results_takes_force(config, undrawn, contents):
    first = {"dataset": "iris", "methods": ["1nn", "knn"], "label_counts": [5, 9], "repeats": 2}
    run(first, out=OUT)
    before = contents(OUT)
    for change, loss in [
        ({"methods": ["1nn"]}, "lacks knn"),
        (
            {"methods": ["1nn", {"name": "knn", "graph": "knn", "k": 3}]},
            "lacks knn, with its settings",
        ),
        ({"dataset": "wine"}, "lacks the data set iris"),
        ({"label_counts": [5, 10]}, "count 9"),
        ({"repeats": 1}, "2 repeats"),
        ({"sampling": "random"}, "stratified"),
        ({"scale": "none"}, "scale minmax"),
        ({"seed": 1}, "seed: 0"),
        ({"label_noise": 0.1}, "label_noise"),
    ]:
        with pytest.raises(InputError, match=f"{loss}.*--force"):
            run(first | change, out=OUT)
    assert contents(OUT) == before
    renamed = ["majority", "knn", {"name": "nearest", "method": "1nn"}]
    more = {"methods": renamed, "dataset": ["wine", "iris"], "repeats": 3, "threads": 1}
    run(first | more, out=OUT)
    assert len(run(first, out=OUT, force=True).trials) == 8


@pytest.mark.parametrize("has_checksums", [True, False])
def test_a_table_edited_by_hand_is_replaced_only_with_force(cli, config, has_checksums):
    path, table = config(), OUT / "accuracy.tex"
    cli("run", path)
    if not has_checksums:  # as in format 1
        record = json.loads((OUT / "run.json").read_text("utf-8"))
        (OUT / "run.json").write_text(json.dumps(record | {"checksums": {}}))
        for file in OUT.iterdir():
            os.utime(file, (0, 0))
    else:
        markdown = OUT / "accuracy.md"
        markdown.write_bytes(markdown.read_bytes().replace(b"\n", b"\r\n"))  # as Git may
    table.write_text("my caption")
    for command in (["run", path], ["report", OUT]):
        message = cli(*command, status=2)
        assert f"Error: {table}: edited" in message
    assert table.read_text() == "my caption"
    cli("run", path, "--force")
    assert table.read_text("utf-8") != "my caption"


def test_a_record_put_back_by_git_does_not_make_our_files_edited(cli, config, undrawn):
    cli("run", config())
    committed = (OUT / "run.json").read_bytes()
    cli("run", config(), "--fresh")
    (OUT / "run.json").write_bytes(committed)
    cli("run", config())


def test_changed_code_is_recomputed(cli, config, undrawn, monkeypatch):
    cli("run", config())
    read = Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda file: read(file) + b" " * (file.suffix == ".py"))
    jobs.code_checksum.cache_clear()
    try:
        cli("run", config())
    finally:
        jobs.code_checksum.cache_clear()
    assert resumed() == 0


def test_a_failing_method_does_not_cost_the_others_results(cli, config):
    printed = cli("run", config(dataset="wine", methods=["l0", BROKEN, "knn"]), status=1)
    assert "broken failed on wine: sigma" in printed
    assert set(pd.read_csv(OUT / "trials.csv")["method"]) == {"l0", "knn"}
    assert "Methods that failed" in (OUT / "report.html").read_text("utf-8")
    cli("run", config(dataset="wine", methods=["l0", "knn"]))
    assert resumed() == 2


def test_a_run_with_a_failure_is_put_beside_earlier_results(cli, config, contents):
    cli("run", config())
    before = contents(OUT)
    cli("run", config(dataset="wine", methods=[BROKEN]), "--force", status=1)
    assert "incomplete" in cli("run", config(methods=["rbf", "l0", BROKEN]), status=1)
    assert contents(OUT) == before
    assert set(pd.read_csv(OUT / "incomplete/trials.csv")["method"]) == {"rbf", "l0"}
    cli("run", config())
    assert not (OUT / "incomplete").exists()


def test_a_full_disk_corrupts_nothing(cli, config, contents, monkeypatch):
    cli("run", config())
    before = contents(OUT)
    full = OSError(errno.ENOSPC, "No space left on device")
    monkeypatch.setattr("llgc_repro.report.report.draw_graphs", raising(full))
    assert "No space left" in cli("run", config(repeats=4), status=2)
    assert contents(OUT) == before


def test_a_run_cut_off_while_moving_its_files_is_still_read_whole(cli, config, monkeypatch):
    cli("run", config(dataset=["iris", "wine"]))
    replace = Path.replace

    def cut_off(source, target):
        if source.name == "splits.csv":
            raise KeyboardInterrupt
        return replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", cut_off)
        cli("run", config(seed=1), "--force", status=130)
    cli("verify", OUT)
    cli("report", OUT)
    assert json.loads((OUT / "run.json").read_text("utf-8"))["config"]["seed"] == 1
    assert not (OUT / "accuracy-wine.png").exists()


def test_a_second_run_into_one_folder_is_refused(cli, config):
    path = config()
    with writing(OUT):
        assert "another run" in cli("run", path, status=2)


def test_other_peoples_files_are_neither_replaced_nor_removed(cli, config):
    path = config()
    OUT.mkdir(parents=True)
    for name in ("accuracy.md", "notes.txt"):
        (OUT / name).write_text("mine")
    assert "accuracy.md was not written by llgc-repro" in cli("run", path, status=2)
    assert (OUT / "accuracy.md").read_text() == "mine"
    cli("run", path, "--force")
    cli("run", path)
    assert (OUT / "notes.txt").read_text() == "mine"


def test_a_file_in_the_way_of_the_report_is_refused_before_any_work(cli, config):
    OUT.mkdir(parents=True)
    (OUT / "ranking.tex").write_text("mine")
    assert "ranking.tex was not written by" in cli("run", config(), status=2)
    assert not CHECKPOINTS.exists()


def test_a_users_file_stays_theirs_though_a_later_format_has_its_name(cli, config):
    shutil.copytree(Path(__file__).parents[1] / "format-2", OUT)
    (OUT / "timings.csv").write_text("mine\n")
    cli("report", OUT)
    assert "timings.csv" not in json.loads((OUT / "run.json").read_text("utf-8"))["files"]
    assert "timings.csv was not written by" in cli("report", OUT, "--out", OUT, status=2)
    assert (OUT / "timings.csv").read_text() == "mine\n"


def test_the_order_of_a_functions_arguments_makes_no_other_config(cli, config, undrawn):
    tree = {"name": "tree", "classifier": "sklearn.tree:DecisionTreeClassifier"}
    cli("run", config(methods=[tree | {"max_depth": 2, "splitter": "best"}]))
    cli("run", config(methods=[tree | {"splitter": "best", "max_depth": 2}]))


def test_a_record_cannot_have_files_outside_its_folder_removed(cli, config):
    cli("run", config())
    record = json.loads((OUT / "run.json").read_text("utf-8"))
    record["files"].append("../../small.yaml")
    (OUT / "run.json").write_text(json.dumps(record))
    cli("report", OUT)
    assert Path("small.yaml").exists()
