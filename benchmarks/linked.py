"""Print the tables of docs/links.md. The networks, and `--speed`, need PyTorch Geometric."""

import argparse
import pkgutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from harness import (
    COMMAND,
    measure,
    measure_process,
    print_header,
    print_row,
    scratch,
    shrunk,
    times_as_long,
)

from llgc_repro.experiment.datasets import load_dataset
from llgc_repro.experiment.splits import draw_split
from llgc_repro.methods import parse_method
from llgc_repro.methods.base import Labels, Problem
from llgc_repro.support.features import Features
from llgc_repro.tables.source import Source

sys.path.append(str(Path(__file__).parents[1] / "examples"))

COUNTS = 1, 3, 20
METHODS = {
    "auto": {"method": "auto"},
    "auto, no links": {"method": "auto"},
    "auto, no features": {"method": "auto"},
    "Poisson": {"graph": "links", "propagation": "poisson"},
    "Correct and Smooth": {"method": "correct-and-smooth"},
    "GCN": {"graph": "links", "propagation": "networks:gcn"},
    "APPNP": {"graph": "links", "propagation": "networks:appnp"},
}


def load(path):
    """NAME.npz, or NAME-nodes.csv with NAME-edges.csv beside it."""
    edges = path.with_name(path.name.replace("-nodes", "-edges")) if "-nodes" in path.name else None
    return load_dataset(Source(path=path, links=edges))


def accuracies(dataset, name, splits):
    """`splits` are pairs of labelled rows and scored rows. None if the method cannot run."""
    problem = Problem(dataset.encoded, "none", len(dataset.class_names), links=dataset.links)
    method = parse_method(METHODS[name])[1]
    if not dataset.encoded.groups and (method.needs_features or "," in name):
        return None
    if name.endswith("no links"):
        problem = replace(problem, links=None)
    if name.endswith("no features"):
        problem = replace(problem, table=Features((), len(dataset.classes)))
    prepared, found = method.prepare(problem), []
    for rows, scored in splits:
        labels = Labels.of(rows, dataset.classes[rows])
        is_right = labels.restore(prepared.solve(labels).classes) == dataset.classes
        found.append(100 * is_right[scored & (dataset.classes >= 0)].mean())
    return np.array(found)


def drawn(dataset, count, repeats):
    for repeat in range(repeats):
        rows = draw_split(dataset.classes, "per-class", count, repeat, 0).rows
        yield rows, ~np.isin(np.arange(len(dataset.classes)), rows)


def print_accuracies(paths, names, repeats, published):
    print("| Graph | Method | 1 a class | 3 | 20 | Mean | Published splits |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for path in paths:
        dataset = load(path)
        splits = [split for count in COUNTS for split in drawn(dataset, count, repeats)]
        random, masks = len(splits), dataset.table.masks
        if masks:
            splits += list(zip(map(np.flatnonzero, masks["train"]), masks["test"], strict=True))
        for name in names:
            found = accuracies(dataset, name, splits[: random + published])
            if found is not None:
                means = [*found[:random].reshape(-1, repeats).mean(axis=1), found[:random].mean()]
                cells = [f"{mean:.1f}" for mean in means]
                cells.append(f"{found[random:].mean():.1f}" if masks else "")
                print(f"| {dataset.name} | {name} | {' | '.join(cells)} |", flush=True)


def against_gcn(path):
    dataset = load(path)
    splits = list(drawn(dataset, 20, 20))
    pkgutil.resolve_name("networks:gcn")  # so that importing PyTorch is not timed
    ours = measure(lambda: accuracies(dataset, "auto", splits), repeats=2)
    theirs = measure(lambda: accuracies(dataset, "GCN", splits), repeats=1)
    quality = f"accuracy {ours[2].mean():.1f}% / {theirs[2].mean():.1f}%"
    print_row(f"20 splits of {dataset.name}", "GCN on sparse words", ours, theirs, "10×", quality)


def against_a_tenth():
    """`label` on ten classes, with 64 noisy features. Four links in five stay within a class."""
    runs = []
    for size in (shrunk(1_000_000), shrunk(100_000)):
        random, path = np.random.default_rng(0), scratch() / "graph.npz"
        classes, starts = np.arange(size) % 10, random.integers(size, size=10 * size)
        ends = random.integers(size, size=len(starts))
        ends += (starts % 10 - ends % 10) * (random.random(len(starts)) < 7 / 9)
        np.savez(
            path,
            node_features=(np.eye(10, 64)[classes] + random.normal(size=(size, 64))).astype("f4"),
            node_labels=np.where(np.arange(size) < 200, classes, -1),
            edges=np.column_stack([starts, ends]),
        )
        out = scratch() / f"labelled-{size}.parquet"
        run = measure_process(*COMMAND, "label", path, "--out", out)
        runs.append((*run, (pd.read_parquet(out)["predicted"].astype(int) == classes).mean()))
    quality = f"{times_as_long(*runs)}, accuracy {runs[0][2]:.1%} / {runs[1][2]:.1%}"
    print_row("`label` with ten million links", "A tenth of it", *runs, "12 times at most", quality)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of NAME.npz, or NAME-nodes.csv, NAME-edges.csv")
    parser.add_argument("--graphs", nargs="*", default=["*"], help="their names; by default, all")
    parser.add_argument("--methods", nargs="*", default=list(METHODS), choices=METHODS)
    parser.add_argument("--repeats", type=int, default=10, help="draws at each label count")
    parser.add_argument("--published", type=int, default=10, help="a file's own splits, at most")
    parser.add_argument("--speed", action="store_true", help="time the first graph, and a huge one")
    options = parser.parse_args()
    paths = [
        path
        for name in options.graphs
        for ending in (".npz", "-nodes.csv")
        for path in sorted(options.folder.glob(f"{name}{ending}"))
    ]
    if options.speed:
        print_header()
        against_gcn(paths[0])
        against_a_tenth()
    else:
        print_accuracies(paths, options.methods, options.repeats, options.published)


if __name__ == "__main__":
    main()
