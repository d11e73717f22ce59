"""Folders of pictures: the tables of docs/images.md. FOLDER has a subfolder for each class.

python benchmarks/images.py accuracy FOLDER
python benchmarks/images.py fashion
python benchmarks/images.py speed FOLDER
"""

import argparse
import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from accuracy_public import accuracies, contenders, drawn
from harness import COMMAND, fashion_mnist, measure_process, print_header, print_row, scratch
from PIL import Image
from real_tables import show, with_mean

from llgc_repro.experiment.datasets import load_dataset
from llgc_repro.tables.source import Source

REPEATS, FASHION_PICTURES = 20, 3_000
PHOTO_SIZE, PHOTOS_A_CLASS, LABELS_A_CLASS = (4_000, 3_000), 20, 3


def accuracy(folder, counts=(1, 3, 10)):
    data = load_dataset(Source(path=folder))
    methods = contenders(data.encoded)
    splits = {count: drawn(data.classes, "per-class", [count], REPEATS) for count in counts}
    rows = {
        f"{count} a class": accuracies(methods, data.classes, splits[count]) for count in counts
    }
    show(f"{len(data.classes):,} pictures of {folder.name}", with_mean(pd.DataFrame(rows).T))


def fashion():
    (pixels, classes), folder = fashion_mnist(), scratch() / "Fashion-MNIST"
    for row in np.random.default_rng(0).choice(len(pixels), FASHION_PICTURES, replace=False):
        file = folder / str(classes[row]) / f"{row}.png"
        file.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels[row].reshape(28, 28).astype(np.uint8)).save(file)
    accuracy(folder, counts=(1, 3, 5, 10))


def enlarged(folder):
    """Some of the pictures as 12-megapixel JPEGs, with a camera's grain and so its file size."""
    photos = scratch() / "photos"
    grain = Image.effect_noise(PHOTO_SIZE, 40).convert("RGB")
    for subfolder in sorted(each for each in folder.iterdir() if each.is_dir()):
        (photos / subfolder.name).mkdir(parents=True)
        for number, file in enumerate(sorted(subfolder.iterdir())[:PHOTOS_A_CLASS]):
            photo = Image.blend(Image.open(file).convert("RGB").resize(PHOTO_SIZE), grain, 0.1)
            place = photos / (subfolder.name if number < LABELS_A_CLASS else "")
            photo.save(place / f"{subfolder.name}-{number}.jpg", quality=92)
    return photos


def speed(folder):
    photos, out = enlarged(folder), scratch() / "out.csv"
    os.environ["XDG_CACHE_HOME"] = str(scratch() / "cache")
    os.environ.setdefault("HF_HOME", str(Path.home() / ".cache/huggingface"))

    def timed(*command):
        measured, found = measure_process(*command), pd.read_csv(out)
        found = found[~found["path"].str.contains("/")]
        return measured, (found["predicted"] == found["path"].str.rpartition("-")[0]).mean()

    theirs = timed(sys.executable, Path(__file__).with_name("image_script.py"), photos, out)
    first, second = (timed(*COMMAND, "label", photos, "--out", out, "--force") for _ in range(2))
    sizes = [file.stat().st_size for file in photos.rglob("*.jpg")]
    job = f"`label`, {len(sizes)} JPEGs of 12 megapixels and {np.mean(sizes) / 1e6:.1f} MB"
    print_header()
    quality = f"accuracy {first[1]:.1%} / {theirs[1]:.1%}"
    print_row(job, "The plain script", first[0], theirs[0], "2×", quality)
    print_row("The same again", "The first run", second[0], first[0], "5×", "")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parts = parser.add_subparsers(required=True)
    for part in (accuracy, fashion, speed):
        command = parts.add_parser(part.__name__)
        command.set_defaults(part=part)
        if part is not fashion:
            command.add_argument("folder", type=Path)
    options = vars(parser.parse_args())
    options.pop("part")(**options)
