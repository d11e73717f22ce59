"""Whole commands, as a user waits for them."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from harness import measure, measure_process, print_row
from sklearn.datasets import make_classification

from llgc_repro.experiment.config import bundled_configs, read_config
from llgc_repro.experiment.plan import make_plan
from llgc_repro.features import Features
from llgc_repro.files import bundled
from llgc_repro.methods.labels import Labels
from llgc_repro.methods.problem import Problem
from llgc_repro.tables.source import BUNDLED
from llgc_repro.threads import limit_threads

COMMAND = Path(sys.executable).with_name("llgc-repro")
BARE_TYPER = "import typer\ndef main(name: str): print(name)\ntyper.run(main)"
PEER_LABEL = """
import sys, pandas as pd
from sklearn.preprocessing import scale
from sklearn.semi_supervised import LabelSpreading
table = pd.read_csv(sys.argv[1])
model = LabelSpreading("knn").fit(scale(table.drop(columns="class")), table["class"].fillna(-1))
table.assign(predicted=model.transduction_).to_csv(sys.argv[2])
"""


def made_up_table(path, rows, columns, labels=None):
    """The first `rows` of one distribution, so that sizes compare."""
    shape = {"n_informative": columns // 2, "n_classes": 4, "class_sep": 2}
    features, classes = make_classification(1_000_000, columns, **shape, random_state=0)
    features, classes = features[:rows], classes[:rows]
    table = pd.DataFrame(features.round(5)).add_prefix("x")
    given = pd.Series(classes[:labels], dtype="Int64")
    table.assign(**{"class": given}).to_csv(path, index=False)
    return classes


def succeeding(*command, repeats=1):
    measured = measure_process(*command, repeats=repeats)
    if measured[2]:
        raise RuntimeError(f"{command} failed")
    return measured


def paper_numerics():
    """Each graph, factorisation and solve once, as the plain script does them."""
    plan = make_plan(read_config(bundled_configs()["paper"]), None)
    drawn = plan.splits

    def work():
        for dataset in plan.datasets:
            problem = Problem(Features.of(dataset.features), "minmax", len(dataset.class_names))
            for variant in plan.config.methods:
                prepared = variant.method.prepare(problem)
                for split in drawn[dataset.name]:
                    prepared.solve(Labels.of(split.rows, dataset.classes[split.rows]))

    with limit_threads(1):
        return measure(work)


def against_the_script(config, tables, folder):
    ours = succeeding(COMMAND, "run", config, "--out", folder, repeats=3)
    script = Path(__file__).with_name("plain_script.py")
    arguments = folder / "splits.csv", folder / "script.json", *tables
    theirs = succeeding("env", "OMP_NUM_THREADS=1", sys.executable, script, *arguments)
    numerics, accuracy = json.loads((folder / "script.json").read_text())
    our_accuracy = pd.read_csv(folder / "trials.csv")["accuracy"].mean()
    return ours, theirs, numerics, f"accuracy {our_accuracy:.1%} / {accuracy:.1%}"


def labelling(folder, rows, columns, repeats=1):
    """The time of `label`, and a function that gives the accuracy of its output."""
    classes = made_up_table(folder / "table.csv", rows, columns, labels=30)
    arguments = folder / "table.csv", "--label", "class", "--out", folder / "out.csv", "--force"
    measured = succeeding(COMMAND, "label", *arguments, repeats=repeats)

    def accuracy():
        return np.mean(
            pd.read_csv(folder / "out.csv", usecols=["predicted"])["predicted"] == classes
        )

    return measured, accuracy


def small():
    with TemporaryDirectory() as name:
        folder = Path(name)
        tables = [bundled("data") / f"{each}.csv" for each in BUNDLED]
        ours, theirs, numerics, quality = against_the_script("paper", tables, folder / "paper")
        job, peer = "All graphs and solves of `paper`", "The plain script"
        print_row(
            job, f"{peer}'s numerics", paper_numerics(), (numerics, theirs[1]), "20×", quality
        )
        print_row("`run paper`, figures included", peer, ours, theirs, "4×", quality)

        made_up_table(folder / "mine.csv", 1500, 20)
        (folder / "mine.yaml").write_text("dataset: {path: mine.csv, label: class}")
        ours, theirs, _, quality = against_the_script(
            folder / "mine.yaml", [folder / "mine.csv"], folder / "mine"
        )
        print_row("`run` on a table of 1,500 × 20", peer, ours, theirs, "10×", quality)

        ours, accuracy = labelling(folder, 500, 12, repeats=3)
        our_accuracy, files = accuracy(), (folder / "table.csv", folder / "out.csv")
        theirs = succeeding(sys.executable, "-c", PEER_LABEL, *files, repeats=3)
        quality = f"accuracy {our_accuracy:.1%} / {accuracy():.1%}"
        print_row("`label` on 500 × 12", "A `LabelSpreading` script", ours, theirs, "2×", quality)

        (folder / "bad.yaml").write_text("dataset: iris\nmethods: [rbf, {graph: l0, step: 3}]")
        for job, arguments, bare in (
            ("`--help`", ["--help"], ["--help"]),
            ("A config error", ["run", folder / "bad.yaml"], []),
        ):
            ours = measure_process(COMMAND, *arguments, repeats=10)
            theirs = measure_process(sys.executable, "-c", BARE_TYPER, *bare, repeats=10)
            peer = f"A bare Typer program's {'help' if bare else 'usage error'}"
            print_row(job, peer, ours, theirs, "0.5×", "")


def large():
    with TemporaryDirectory() as name:
        tenth, accuracy = labelling(Path(name), 100_000, 32, repeats=2)
        quality = f"{accuracy():.1%}"
        whole, accuracy = labelling(Path(name), 1_000_000, 32)
        quality = f"accuracy {accuracy():.1%} / {quality}; {whole[0] / tenth[0]:.1f} times as long"
        job = "`label` on 1,000,000 × 32"
        print_row(job, "Itself at 100,000 rows", whole, tenth, "15 times as long, 4 GB", quality)
