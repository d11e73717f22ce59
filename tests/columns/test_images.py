"""Folders and columns of pictures. A stand-in for the model gives each picture's mean colour."""

import hashlib
import shutil
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from llgc_repro import InputError, Labeller, run
from llgc_repro.cli.row_view import show_picture
from llgc_repro.columns import pretrained
from llgc_repro.columns.images import ImageModel
from llgc_repro.tables import pictures
from llgc_repro.tables.pictures import open_picture

COLOURS = {"red": (200, 40, 40), "green": (40, 200, 40), "blue": (40, 40, 200)}


@pytest.fixture
def encoded(tmp_path, monkeypatch):
    """Puts the stand-in in place, with an empty cache. Lists each picture that it encodes."""
    seen = []

    def network(model, batch):
        seen.extend(batch)
        return np.array([np.asarray(picture).mean(axis=(0, 1)) for picture in batch])

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(ImageModel, "named", staticmethod(lambda _: ImageModel("", Path(), "mean")))
    monkeypatch.setattr(ImageModel, "side", 8)
    monkeypatch.setattr(ImageModel, "encode", network)
    return seen


def paint(file, colour, seed):
    file.parent.mkdir(parents=True, exist_ok=True)
    shade = np.add(COLOURS[colour], np.random.default_rng(seed).integers(-30, 30, 3))
    Image.new("RGB", (24, 16), tuple(shade.tolist())).save(file)


@pytest.fixture
def photos(tmp_path, monkeypatch):
    """Thirty pictures, each named for its colour. Six are in their colours' subfolders."""
    monkeypatch.chdir(tmp_path)
    for number, colour in enumerate([*COLOURS] * 10):
        suffix = (".jpg", ".PNG", ".webp", ".Tiff", ".JPEG")[number % 5]
        place = tmp_path / "photos" / (colour if number < 6 else "")
        paint(place / f"{colour}-{number}{suffix}", colour, number)
    return tmp_path / "photos"


def colours_of(paths):
    return [Path(path).name.partition("-")[0] for path in paths]


def snapshot(folder):
    return {file: file.is_file() and file.read_bytes() for file in folder.rglob("*")}


@pytest.mark.parametrize("inside", [False, True])
def test_a_folder_is_labelled_and_left_as_it_was(inside, photos, encoded, cli, monkeypatch):
    before = snapshot(photos)
    monkeypatch.chdir(photos if inside else photos.parent)
    summary = cli("label", "." if inside else "photos/")
    result = pd.read_csv(photos.with_name("photos-labelled.csv"))
    assert sorted(photos / path for path in result["path"]) == sorted(photos.rglob("*.*"))
    assert result["predicted"].tolist() == colours_of(result["path"])
    assert "subfolders were taken as classes: blue, green, red" in summary
    assert snapshot(photos) == before


def test_what_else_a_folder_holds_stops_nothing(photos, encoded, cli):
    for name in (".hidden.jpg", "Thumbs.db", "red/._red-0.jpg", "notes.txt", "empty.png"):
        (photos / name).touch()
    (photos / "cut.jpg").write_bytes((photos / "red/red-0.jpg").read_bytes()[:-30])
    Image.new("RGB", (2, 500)).save(photos / "thin.png")
    paint(photos / "green/last year/green-99.png", "green", 99)
    (photos / "green/loop").symlink_to(photos)
    summary = " ".join(cli("label", "photos", "--out", "out.csv").split())
    result = pd.read_csv("out.csv", index_col="path")
    assert len(result) == 34
    assert result.index[result["unreached"]].tolist() == ["cut.jpg", "empty.png", "thin.png"]
    assert result.loc["green/last year/green-99.png", "class"] == "green"
    assert "cut.jpg (damaged), empty.png (not a picture), thin.png (over 100 times" in summary
    assert "Left out 1 file of other kinds: notes.txt." in summary


def test_a_damaged_picture_in_a_class_folder_is_no_label(photos, encoded):
    (photos / "red/cut.jpg").write_bytes(b"half a file")
    labeller = Labeller(photos)
    assert len(labeller.labels) == 6
    assert labeller.predict()["unreached"].sum() == 1


def test_a_picture_is_read_for_its_digest_once_until_it_changes(photos, encoded, monkeypatch):
    digest = Mock(wraps=hashlib.file_digest)
    monkeypatch.setattr(hashlib, "file_digest", digest)
    Labeller(photos)
    paint(photos / "red-6.PNG", "green", 77)
    Labeller(photos)
    assert digest.call_count == len(encoded) == 31


def test_a_run_costs_only_what_is_new(photos, encoded):
    Labeller(photos)
    assert len(encoded) == 30
    shutil.copy(photos / "red/red-0.jpg", photos / "red-copy.jpg")
    (photos / "red-6.PNG").rename(photos / "red/red-6.PNG")
    paint(photos / "blue-new.png", "blue", 50)
    assert len(Labeller(photos)) == 32
    assert len(encoded) == 31


def test_an_interrupted_run_keeps_its_vectors(photos, encoded, monkeypatch):
    def open_twenty(file, side):
        if len(encoded) and not interrupted:
            interrupted.append(file)
            raise KeyboardInterrupt
        return open_picture(file, side)

    interrupted = []
    monkeypatch.setattr("llgc_repro.columns.images.open_picture", open_twenty)
    with pytest.raises(KeyboardInterrupt):
        Labeller(photos)
    assert 0 < len(encoded) < 30
    Labeller(photos)
    assert len(encoded) == 30


def test_subfolders_need_not_be_classes(tmp_path, encoded):
    for number, colour in enumerate([*COLOURS] * 4):
        paint(tmp_path / f"year/2026-0{number % 2 + 1}/{colour}-{number}.png", colour, number)
    assert "2026-01, 2026-02. So every picture has a label" in Labeller(tmp_path / "year").notes


def test_paths_in_a_table_start_at_its_folder(photos, encoded, cli, monkeypatch):
    paths = [file.relative_to(photos.parent).as_posix() for file in sorted(photos.rglob("*.*"))]
    colours, sizes = colours_of(paths), np.arange(30) % 2 * 10.5
    kinds = [f"{colour} {size}" for colour, size in zip(colours, sizes, strict=True)]
    table = pd.DataFrame({"file": paths, "size": sizes, "kind": kinds})
    table.loc[table.groupby("kind").cumcount() >= 2, "kind"] = None
    table.to_csv("table.csv", index=False)
    assert Labeller(table, "kind").predict()["predicted"].tolist() == kinds
    monkeypatch.chdir(photos)
    cli("label", "../table.csv", "--label", "kind")
    assert pd.read_csv("../table-labelled.csv")["predicted"].tolist() == kinds


def test_a_folders_output_finds_its_pictures_and_a_stray_table_says_that_it_cannot(
    photos, encoded, cli
):
    paint(photos / "=red.png", "red", 99)
    cli("label", "photos")
    assert "Used as images: path." in Labeller("photos-labelled.csv").notes
    assert len(encoded) == 31 and not Labeller("photos-labelled.csv").predict()["unreached"].any()
    shutil.copy("photos-labelled.csv", "stray.csv")
    assert "path (pictures that are not found from" in cli("label", "stray.csv", status=2)


def test_another_folder_teaches_but_shares_no_record(photos, encoded, cli):
    for number, colour in enumerate([*COLOURS] * 2):
        paint(photos.with_name("new") / f"{colour}-{number + 6}.png", colour, number + 70)
    cli("label", "new", "--from", "photos", "--out", "out.csv")
    result = pd.read_csv("out.csv")
    assert result["predicted"].tolist() == colours_of(result["path"])
    assert result["class"].isna().all() and not result["unreached"].any()


def test_suggest_plot_and_run_take_a_folder(photos, encoded, cli):
    cli("suggest", "photos", "-n", 4, "--find", "blue", "--out", "next.csv")
    assert colours_of(pd.read_csv("next.csv")["path"]) == ["blue"] * 4
    cli("label", "photos", "--plot", "sheet.png")
    pixels = np.asarray(Image.open("sheet.png").convert("RGB")).astype(int)
    for colour in COLOURS.values():
        assert (abs(pixels - colour).max(axis=2) < 40).mean() > 0.05
    for file in list(photos.glob("*.*")):
        file.rename(photos / colours_of([file])[0] / file.name)
    config = {"dataset": {"path": "photos"}, "methods": ["1nn"], "label_counts": [3], "repeats": 2}
    assert run(config).trials["accuracy"].min() == 1


def test_a_picture_is_shown_in_a_terminal(photos, capsys, monkeypatch):
    Image.new("RGB", (40, 20), (1, 2, 3)).save("plain.png")
    monkeypatch.delenv("NO_COLOR", raising=False)
    for name, value in {"FORCE_COLOR": "1", "COLORTERM": "truecolor", "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)
    show_picture(photos.with_name("plain.png"))
    shown = capsys.readouterr().out
    assert "38;2;1;2;3" in shown and photos.with_name("plain.png").as_uri() in shown


def test_without_the_extra_the_error_has_the_command(photos, monkeypatch):
    monkeypatch.setattr(pretrained, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install .*\[images\]"):
        Labeller(photos)


def test_a_folder_without_pictures_is_refused(tmp_path, cli):
    assert "holds no pictures" in cli("label", tmp_path, status=2)


RAMP = np.tile(np.arange(0, 256, 17, dtype=np.uint8), (8, 1))
GREY = Image.fromarray(RAMP)
INK = Image.fromarray(np.dstack([0 * RAMP, 255 - RAMP]))  # black, on nothing


@pytest.mark.parametrize(
    ("picture", "suffix"),
    [
        (GREY, "png"),
        (GREY.convert("P"), "gif"),
        (GREY.convert("CMYK"), "tif"),
        (INK, "png"),
        (INK.convert("RGBA"), "tif"),
        (Image.fromarray(RAMP.astype(np.uint16) * 257), "png"),
        (Image.fromarray(RAMP.astype(np.uint16) * 16), "tif"),
        (Image.fromarray(RAMP.astype(np.float32) / 255), "tif"),
    ],
)
def test_every_mode_looks_the_same(picture, suffix, tmp_path):
    picture.save(tmp_path / f"a.{suffix}")
    opened = np.asarray(open_picture(tmp_path / f"a.{suffix}", 8)).astype(int)
    assert abs(opened - RAMP[..., None]).max() <= 1


def test_a_large_jpeg_is_decoded_small_and_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # to be turned a quarter clockwise
    GREY.resize((1600, 800)).save(tmp_path / "a.jpg", exif=exif)
    opened = open_picture(tmp_path / "a.jpg", 100)
    assert opened.size == (100, 200)
    assert opened.getpixel((50, 0))[0] < 20 < 235 < opened.getpixel((50, 199))[0]


def test_a_picture_past_the_limit_is_not_decoded(tmp_path, monkeypatch):
    GREY.save(tmp_path / "a.png")
    monkeypatch.setattr(pictures, "MAX_PIXELS", RAMP.size - 1)
    with pytest.raises(InputError, match="megapixels"):
        open_picture(tmp_path / "a.png", 8)
