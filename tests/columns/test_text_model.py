"""Sentence vectors from a real model, which the first run downloads (90 MB)."""

import json
import pickle
import sqlite3
import stat
from contextlib import closing
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

from llgc_repro.columns import pretrained, sentence_model
from llgc_repro.columns.sentence_model import SentenceModel
from llgc_repro.columns.text import fit_text
from llgc_repro.support import progress
from llgc_repro.support.errors import InputError

hub = pytest.importorskip("huggingface_hub")
hub_errors = pytest.importorskip("huggingface_hub.errors")
onnxruntime = pytest.importorskip("onnxruntime")
tokenizers = pytest.importorskip("tokenizers")

MODEL = "Xenova/all-MiniLM-L6-v2"
TEXTS = ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."]


@pytest.fixture(scope="module")
def downloaded():
    return SentenceModel.named(MODEL).folder


@pytest.fixture(autouse=True)
def cache(downloaded, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "llgc-repro"


@pytest.fixture
def copy_with(downloaded, tmp_path):
    """A folder with the model's files, but for those given new content, or None for no file."""

    def copy(changes):
        for file in SentenceModel.FILES:
            path = tmp_path / "model" / file
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            if changes.get(file) is not None:
                path.write_text(json.dumps(changes[file]))
            elif file not in changes and (downloaded / file).exists():
                path.symlink_to(downloaded / file)
        return str(tmp_path / "model")

    return copy


@pytest.fixture
def encoded(monkeypatch):
    """The tokens of each text that went through the model."""
    seen, run = [], sentence_model._Network._run

    def watched(model, tokens):
        seen.extend(tokens)
        return run(model, tokens)

    monkeypatch.setattr(sentence_model._Network, "_run", watched)
    return seen


def test_similarities_are_those_that_sentence_transformers_publishes():
    vectors = fit_text(TEXTS, MODEL)[1]
    expected = [[1, 0.6660, 0.1046], [0.6660, 1, 0.1411], [0.1046, 0.1411, 1]]
    np.testing.assert_allclose(vectors @ vectors.T, expected, atol=2e-4)


def test_blank_odd_and_long_texts():
    encoder, vectors = fit_text(["", " \n", "你好 😀", "\ud800\0", "word " * 1_000_000], MODEL)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), [0, 0, 1, 1, 1])
    assert encoder.transform([]).shape == (0, 384)


def test_row_order_changes_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(sentence_model, "TEXTS_AT_ONCE", 7)
    texts = [f"order {number} is {'very ' * (number % 3)}late" for number in range(20)]
    forward = fit_text(texts, MODEL)[1]
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "another"))
    np.testing.assert_array_equal(fit_text(texts[::-1], MODEL)[1][::-1], forward)


@pytest.mark.parametrize(
    ("config", "pool"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda x: x[0]),
        ({"pooling_mode_weightedmean_tokens": True}, lambda x: np.arange(1, len(x) + 1) @ x),
        ({"pooling_mode": "lasttoken"}, lambda x: x[-1]),
        ({"pooling_mode": ["max", "mean"]}, lambda x: np.r_[x.max(axis=0), x.mean(axis=0)]),
    ],
)
def test_the_models_own_pooling_is_used(downloaded, copy_with, config, pool):
    tokenizer = tokenizers.Tokenizer.from_file(str(downloaded / "tokenizer.json"))
    ids = np.array([tokenizer.encode(TEXTS[0]).ids])  # padded, as that file asks
    inputs = {"input_ids": ids, "attention_mask": np.sign(ids), "token_type_ids": 0 * ids}
    tokens = onnxruntime.InferenceSession(downloaded / "onnx/model.onnx").run(None, inputs)[0]
    expected = pool(tokens[ids > 0])
    vectors = fit_text(TEXTS, copy_with({"1_Pooling/config.json": config}))[1]
    np.testing.assert_allclose(vectors[0], expected / np.linalg.norm(expected), atol=1e-5)


@pytest.mark.parametrize(
    ("changes", "length"),
    [
        ({"sentence_bert_config.json": {"max_seq_length": 16}}, 16),
        ({"tokenizer_config.json": {"model_max_length": 20}}, 20),
        ({"tokenizer_config.json": {"model_max_length": 1e30}}, 512),
    ],
)
def test_the_models_own_length_is_kept(copy_with, encoded, changes, length):
    fit_text(["word " * 600], copy_with(changes))
    assert [len(tokens) for tokens in encoded] == [length]


@pytest.mark.parametrize("lowers_case", [True, False])
def test_the_case_is_lowered_if_the_model_asks(downloaded, copy_with, lowers_case):
    tokenizer = json.loads((downloaded / "tokenizer.json").read_bytes())
    tokenizer["normalizer"]["lowercase"] = False
    changes = {"tokenizer.json": tokenizer}
    changes["sentence_bert_config.json"] = {"do_lower_case": lowers_case}
    upper, lower = fit_text(["LOVELY WEATHER", "lovely weather"], copy_with(changes))[1]
    assert np.allclose(upper, lower) == lowers_case


def test_a_models_own_code_is_not_run(copy_with, tmp_path):
    folder = copy_with({"config.json": {"auto_map": {"AutoModel": "modeling.Model"}}})
    Path(folder, "modeling.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    assert fit_text(TEXTS, folder)[1].shape == (3, 384)
    assert not (tmp_path / "ran").exists()


def test_a_pickled_encoder_works_from_anywhere_until_its_model_changes(
    copy_with, tmp_path, monkeypatch
):
    copy_with({})
    monkeypatch.chdir(tmp_path)
    encoder, vectors = fit_text(TEXTS, "model")
    encoder = pickle.loads(pickle.dumps(encoder))
    monkeypatch.chdir(tmp_path.parent)
    np.testing.assert_array_equal(encoder.transform(TEXTS), vectors)
    changed = copy_with({"1_Pooling/config.json": {"pooling_mode": "cls"}})
    with pytest.raises(InputError, match="files have changed"):
        encoder.transform(TEXTS)
    assert not np.allclose(fit_text(TEXTS, changed)[1], vectors, atol=0.01)


def test_progress_reaches_its_total():
    bars = Mock()
    token = progress.display.set(bars)
    fit_text(TEXTS, MODEL)
    progress.display.reset(token)
    steps = sum(call.args[1] for call in bars.advance.call_args_list)
    assert steps == bars.add_task.call_args.kwargs["total"] > 0


def test_a_text_is_encoded_once_and_cached_in_private(cache, encoded):
    first = fit_text(TEXTS + TEXTS, MODEL)[1]
    second = fit_text([*TEXTS, "One more."], MODEL)[1]
    assert len(encoded) == 4
    np.testing.assert_array_equal(first[:3], second[:3])
    [file] = cache.iterdir()
    assert [stat.S_IMODE(path.stat().st_mode) for path in (cache, file)] == [0o700, 0o600]
    assert b"weather" not in file.read_bytes()


def test_an_interrupted_run_keeps_what_it_did(encoded, monkeypatch):
    texts, run = ["one", "one two", "one two three"], sentence_model._Network._run
    monkeypatch.setattr(sentence_model, "TEXTS_AT_ONCE", 1)

    def interrupted(model, tokens):
        if len(encoded) == 2:
            raise KeyboardInterrupt
        return run(model, tokens)

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(sentence_model._Network, "_run", interrupted)
        fit_text(texts, MODEL)
    assert len(encoded) == 2
    fit_text(texts, MODEL)
    assert len(encoded) == 3


def zero_the_vectors(file):
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE vectors SET vector = zeroblob(length(vector))")


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.write_bytes(b"not a database" * 100),
        lambda file: file.write_bytes(file.read_bytes()[:5000]),
        zero_the_vectors,
    ],
)
def test_a_damaged_cache_is_rebuilt(cache, encoded, damage):
    expected = fit_text(TEXTS, MODEL)[1]
    damage(*cache.iterdir())
    for _ in range(2):
        np.testing.assert_array_equal(fit_text(TEXTS, MODEL)[1], expected)
    assert len(encoded) == 2 * len(TEXTS)


def test_no_place_for_a_cache_is_no_error(cache, monkeypatch):
    cache.parent.write_text("a file, where a folder should be")
    assert fit_text(TEXTS, MODEL)[1].shape == (3, 384)
    monkeypatch.delenv("XDG_CACHE_HOME")
    monkeypatch.setattr(Path, "home", Mock(side_effect=RuntimeError("no home")))
    assert fit_text(TEXTS, MODEL)[1].shape == (3, 384)


def test_a_downloaded_model_asks_nothing_of_the_hub(monkeypatch):
    download = Mock(wraps=hub.snapshot_download)
    monkeypatch.setattr(hub, "snapshot_download", download)
    fit_text(TEXTS, MODEL)
    assert {call.kwargs.get("local_files_only") for call in download.call_args_list} == {True}


def test_some_files_in_the_hubs_cache_are_not_a_model(downloaded, tmp_path, monkeypatch):
    """As `hf_hub_download` leaves it, with no list to show that the pooling's file is lacking."""
    repository = tmp_path / "hub" / "models--someone--partial"
    for file in ("onnx/model.onnx", "tokenizer.json"):
        path = repository / "snapshots" / downloaded.name / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(downloaded / file)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(downloaded.name)
    monkeypatch.setattr(hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(hub.constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match="or complete download"):
        fit_text(TEXTS, "someone/partial")


@pytest.mark.parametrize("name", ["someone/other-model", "./no/such/folder", "~nobody-here/x", ""])
def test_no_network_or_no_folder(name, monkeypatch):
    monkeypatch.setattr(hub.constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match=f"text model '{name}': there is no such folder"):
        fit_text(TEXTS, name)


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (hub_errors.RepositoryNotFoundError("404", response=Mock(headers={})), "no such model"),
        (hub_errors.HTTPError("connection cut"), "the network"),
        (PermissionError("read-only"), "HF_HOME"),
    ],
)
def test_a_failed_download_gives_its_cause(error, message, monkeypatch):
    monkeypatch.setattr(hub, "snapshot_download", Mock(side_effect=[FileNotFoundError(), error]))
    with pytest.raises(InputError, match=message):
        fit_text(TEXTS, "someone/other-model")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"onnx/model.onnx": None}, "no model.onnx"),
        ({"tokenizer.json": None}, "no tokenizer.json"),
        ({"onnx/model.onnx": "half a file"}, "damaged"),
        ({"tokenizer.json": {}}, "damaged"),
        ({"config.json": []}, "damaged"),
    ],
)
def test_an_unusable_model_gives_its_cause(copy_with, changes, message):
    with pytest.raises(InputError, match=message):
        fit_text(TEXTS, copy_with(changes))


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(pretrained, "find_spec", lambda module: None)
    with pytest.raises(InputError, match=r"pip install 'llgc-repro\[text\]'"):
        fit_text(TEXTS, MODEL)
