"""`run` and the command line's start, as a user waits for them."""

import json
import sys
from pathlib import Path

import made_up
import pandas as pd
from harness import COMMAND, measure, measure_process, print_row, scratch, shrunk, times_as_long

from llgc_repro.experiment.config import bundled_configs, read_config
from llgc_repro.experiment.plan import make_plan
from llgc_repro.methods.base import Labels, Problem
from llgc_repro.support.files import bundled
from llgc_repro.support.threads import limit_threads

BARE_TYPER = "import typer\ndef main(name: str): print(name)\ntyper.run(main)"
PEER = "The plain script"


def paper_numerics(plan, splits):
    """Each graph, factorisation and solve once, as the plain script does them."""
    for dataset in plan.datasets:
        problem = Problem(dataset.encoded, "minmax", len(dataset.class_names))
        for variant in plan.config.variants:
            prepared = variant.method.prepare(problem)
            for split in splits[dataset.name]:
                prepared.solve(Labels.of(split.rows, dataset.classes[split.rows]))


def run(config, *environment, repeats):
    """The time of a run that reuses no result, and its mean accuracy."""
    command = *COMMAND, "run", config, "--fresh", "--out", scratch() / "out"
    measured = measure_process("env", *environment, *command, repeats=repeats)
    return measured, pd.read_csv(scratch() / "out/trials.csv")["accuracy"].mean()


def against_the_script(config, tables):
    ours, our_accuracy = run(config, repeats=3)
    script = Path(__file__).with_name("plain_script.py")
    arguments = scratch() / "out/splits.csv", scratch() / "script.json", *tables
    theirs = measure_process("env", "OMP_NUM_THREADS=1", sys.executable, script, *arguments)
    numerics, accuracy = json.loads((scratch() / "script.json").read_text())
    return ours, theirs, numerics, f"accuracy {our_accuracy:.1%} / {accuracy:.1%}"


def paper():
    plan = make_plan(read_config(bundled_configs()["paper"]), Path())
    tables = [bundled("data") / f"{dataset.name}.csv" for dataset in plan.datasets]
    ours, theirs, seconds, quality = against_the_script("paper", tables)
    splits = {dataset.name: plan.splits(dataset) for dataset in plan.datasets}
    with limit_threads(1):
        numerics = measure(lambda: paper_numerics(plan, splits)), (seconds, theirs[1])
    print_row("All graphs and solves of `paper`", f"{PEER}'s numerics", *numerics, "20×", quality)
    print_row("`run paper`, figures included", PEER, ours, theirs, "4×", quality)


def own_table():
    rows, path = shrunk(1_500), scratch() / "mine.csv"
    table, classes = made_up.numeric(rows, 20)
    table.assign(**{"class": classes}).to_csv(path, index=False)
    path.with_suffix(".yaml").write_text("dataset: {path: mine.csv, label: class}")
    ours, theirs, _, quality = against_the_script(path.with_suffix(".yaml"), [path])
    print_row(f"`run` on a table of {rows:,} × 20", PEER, ours, theirs, "10×", quality)


def first_run():
    """With no compiled code, and no list of fonts either."""
    caches = [f"{name}={scratch() / name}" for name in ("NUMBA_CACHE_DIR", "MPLCONFIGDIR")]
    first, accuracy = run("ecoli", *caches, repeats=1)
    later, later_accuracy = run("ecoli", *caches, repeats=2)
    quality = f"accuracy {accuracy:.1%} / {later_accuracy:.1%}; {times_as_long(first, later)}"
    job = "The first `run ecoli` after installing"
    print_row(job, "A later one", first, later, "", quality)


def start_up():
    ours = measure_process(*COMMAND, "--help", repeats=10)
    theirs = measure_process(sys.executable, "-c", BARE_TYPER, "--help", repeats=10)
    print_row("`--help`", "A bare Typer program's help", ours, theirs, "0.5×", "")

    config = scratch() / "bad.yaml"
    config.write_text("dataset: iris\nmethods: [rbf, {graph: l0, step: 3}]")
    ours = measure_process(*COMMAND, "run", config, repeats=5, status=2)
    theirs = measure_process(sys.executable, "-c", BARE_TYPER, repeats=5, status=2)
    print_row("A config error", "A bare Typer program's usage error", ours, theirs, "0.5 s", "")
