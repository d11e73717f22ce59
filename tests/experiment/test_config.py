"""Configs as people write them, and one clear message for each mistake."""

import numpy as np
import pandas as pd
import pytest

from llgc_repro import InputError
from llgc_repro.experiment.config import Config, bundled_configs, read_config

CLEAN = "dataset: iris\nmethods:\n  - l0-kmeans\n  - {graph: rbf, alpha: 0.001}\nrepeats: 10\n"


def read(tmp_path, content):
    path = tmp_path / "config.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_config(path)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("0.001", "1e-3"),
        CLEAN.replace("l0-kmeans", "L0-KMeans").replace("iris", "IRIS").replace("alpha", "Alpha"),
        CLEAN.replace("l0-kmeans", "l0_kmeans").replace("repeats", "Repeats"),
        CLEAN.replace(": 10", ": 010"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("  - ", "\t- ").replace("repeats: ", "repeats:\t"),
        CLEAN.replace(" ", "\xa0"),
        "---\n# a note\n\n" + CLEAN + "label-counts: 30, 5, 10, 15, 20, 25\n",
        CLEAN.encode("utf-8-sig"),
        CLEAN + "# réglages, 设置, encoding: gb18030\n",
    ],
)
def test_a_config_as_people_save_it_reads_as_the_clean_one(tmp_path, content):
    assert read(tmp_path, content).resolved() == read(tmp_path, CLEAN).resolved()


def test_a_config_is_utf_8_whatever_encoding_it_mentions(tmp_path):
    text = "dataset: {path: a.csv, label: 类别, encoding: gb18030}"
    assert read(tmp_path, text).dataset[0].label == "类别"
    with pytest.raises(InputError, match="line 2 is not UTF-8"):
        read(tmp_path, f"seed: 1\n{text}".encode("gb18030"))


def test_words_that_yaml_takes_for_booleans_stay_words(tmp_path):
    config = read(tmp_path, "dataset: {path: a.csv, label: no, drop: [on, 007]}")
    assert (config.dataset[0].label, config.dataset[0].drop) == ("no", ("on", "007"))


def test_quoted_text_keeps_its_tabs_and_an_anchor_may_be_merged(tmp_path):
    methods = "methods:\n- &a {graph: knn, k: 3}\n- {<<: *a, k: 4}"
    config = read(tmp_path, f"dataset:\t{{path: it's.csv,\tseparator: '\t'}}\n{methods}")
    assert (config.dataset[0].path, config.dataset[0].separator) == ("it's.csv", "\t")
    assert [variant.name for variant in config.methods] == ["knn[k=3]", "knn[k=4]"]


def test_a_table_in_another_encoding_runs(cli, config, blobs):
    table = pd.DataFrame(blobs[0]).add_prefix("列").assign(类别=np.array(list("甲乙丙"))[blobs[1]])
    table.to_csv("中.csv", index=False, encoding="gb18030")
    printed = cli("run", config(dataset={"path": "中.csv", "label": "类别", "encoding": "gb18030"}))
    assert "90 labels of 3 classes in '类别'" in printed


def test_lists_expand_into_a_grid_of_named_variants():
    methods = [{"graph": "knn", "k": [3, 7], "propagation": ["llgc", "poisson"]}]
    methods.append({"name": "mine", "graph": "l0", "steps": [2, 3], "alpha": 0.5})
    config = Config.parse({"dataset": "iris", "methods": methods})
    assert [variant.name for variant in config.methods] == [
        *("knn[k=3]", "knn+poisson[k=3]", "knn[k=7]", "knn+poisson[k=7]"),
        *("mine[steps=2]", "mine[steps=3]"),
    ]
    assert config.variants[-1].method.graph.steps == 3
    assert config.variants[-1].method.propagation.alpha == 0.5


@pytest.mark.parametrize("name", bundled_configs())
def test_a_resolved_config_reads_back(name):
    config = read_config(bundled_configs()[name])
    assert Config.parse(config.resolved()) == config


ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{level + 1}: &a{level + 1} [{', '.join([f'*a{level}'] * 9)}]\n" for level in range(12)
)
MISTAKES = {
    "dataset: iris\nrepeat: 3": "Did you mean 'repeats'?",
    "dataset: irsi": "Did you mean 'iris'?",
    "dataset: iris\nmethods: [l0-kmean]": "Did you mean 'l0-kmeans'?",
    "dataset: iris\nmethods: [{graph: l0, step: 3}]": "Did you mean 'steps'?",
    "dataset: iris\nmethods: [{graph: knn, propagation: poison}]": "Did you mean 'poisson'?",
    "dataset: iris\nmethods: [poisson]": "needs a graph",
    "dataset: iris\nsampling: stratefied": "Did you mean 'stratified'?",
    "dataset: iris\nseed: 1\nSeed: 2": "line 3: the key 'Seed' is repeated from line 2",
    "dataset: iris\nmethods: [rbf, RBF]": "listed twice",
    "dataset: [iris, Iris]": "listed twice",
    "dataset: iris\nlabel_counts: [5, 5]": "listed twice",
    "dataset: iris\nmethods: [{graph: rbf, alpha: 1}]": "alpha: must be less than 1, not 1",
    "dataset: iris\nmethods: [{graph: rbf, sigma: .nan}]": "sigma",
    "dataset: iris\nrepeats: true": "must be a number",
    "dataset: iris\nlabel_counts: [0]": "greater than 0",
    "dataset: iris\nlabel_counts: [150]": "none of its 150",
    "dataset: iris\nmethods: []": "nothing is listed",
    "dataset: {path: absent.csv, label: y}": "absent.csv",
    "dataset: {path: one.csv}": "it has no labels",
    "dataset: {path: one.csv, label: y}": "a single class",
    "dataset: iris\nmethods: [absent.module:graph]": "No module named 'absent'",
    "dataset: iris\nmethods: [{classifier: 'sklearn.svm:SVC', c: 1}]": "Did you mean 'C'?",
    "dataset: iris\nalpha: 0.5": "belongs in an entry of 'methods'",
    "dataset: one.csv\nlabel: y": "belongs in 'dataset'",
    "dataset: iris\nmethods: [{graph: knn, propagation: poisson, alpha: 0.5}]": "poisson has no",
    "dataset: iris\nlabel_counts: [0.1]": "a share such as 10%",
    "dataset: iris\nlabel_counts: [100%]": "between 0% and 100%",
    "dataset: iris\nlabel_counts: 5%\nsampling: per-class": "takes whole counts",
    "dataset: iris\nlabel_noise: 10": "must be less than 1",
    "dataset: iris\nlabel_noise: [0.1, 10%]": "listed twice",
    "dataset: iris\nlabel_noise: 0,1": "label_noise: must be a valid number",
    "dataset: iris\nmethods: [links]": "links: it needs",
    "dataset: iris\nmethods: [{graph: knn, k: [3, 5], select: validation}]": "validation rows",
    "dataset: iris\nsplits: published": "iris has no published splits",
    "dataset: iris\nsplits: random": "sampling: random",
    "dataset: iris\nsampling: published": "splits: published",
    "dataset: iris\nselect: oracle": "belongs in an entry of 'methods'",
    "dataset: iris\nmethods: [{graph: rbf, select: oracle}]": "nothing to pick from",
    "dataset: iris\nmethods: [{graph: knn, k: [3, 5], select: orcle}]": "Did you mean 'oracle'?",
    "dataset: iris\nmethods: [{graph: knn, scale: zscor}]": "Did you mean 'zscore'?",
    'dataset: "C:\\Users\\me"': "single quotes",
    "methods: [rbf]": "dataset: this key is required",
    "dataset: [iris": "line 1",
    "": "key: value",
    "dataset: iris\nrepeats: 1e9": "a run may have",
    f"dataset: iris\nmethods: {{graph: knn, k: {[5] * 99}, alpha: {[0.5] * 99}}}": "grid",
    "dataset: " + "[" * 250_000: "nest",
    "[a]: 1": "plain name",
    "dataset: &self [*self]": "nest",
    ALIAS_BOMB: "aliases",
    "#" * 300_000: "KiB at most",
}


@pytest.mark.parametrize("text", MISTAKES, ids=lambda text: text[-40:])
def test_a_mistake_gets_one_message_before_any_work(text, tmp_path, cli):
    (tmp_path / "one.csv").write_text("x,y\n" + "".join(f"{row / 7},a\n" for row in range(40)))
    (tmp_path / "bad.yaml").write_text(text)
    message = cli("run", tmp_path / "bad.yaml", "--out", tmp_path / "out", status=2)
    assert MISTAKES[text] in message
    assert "bad.yaml" in message
    assert message.count("\n") == 1
    assert not (tmp_path / "out").exists()


def test_a_missing_config_names_the_bundled_ones(cli):
    assert "Did you mean 'ecoli'?" in cli("run", "ecolli", status=2)


def test_list_shows_each_method_with_its_settings(cli):
    listing = cli("list")
    for expected in ("ionosphere", "l0-kmeans:", "steps: 5", "alpha: 0.99", "poisson:", "auto:"):
        assert expected in listing
