"""Real image models, against `transformers` used plainly. The first run downloads 90 MB."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.datasets import load_sample_images

from llgc_repro import InputError
from llgc_repro.columns import images
from llgc_repro.columns.images import DEFAULT_MODEL, ImageModel
from llgc_repro.tables.pictures import open_picture

pytestmark = pytest.mark.models
TEMPLE, FLOWER = map(Image.fromarray, load_sample_images().images)
TINY = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}


@pytest.fixture(scope="module")
def transformers():
    import transformers

    return transformers


@pytest.mark.parametrize("suffix", ["jpg", "png", "heic"])
def test_a_large_photo_has_the_vector_of_the_plain_script(suffix, transformers, tmp_path):
    model, file = ImageModel.named(DEFAULT_MODEL), tmp_path / f"a.{suffix}"
    with pytest.raises(InputError):  # which also lets Pillow write HEIC
        open_picture(model.folder / "config.json", 1)
    TEMPLE.resize((1280, 854) if suffix == "heic" else (3200, 2135)).save(file, quality=90)
    processor = transformers.AutoImageProcessor.from_pretrained(model.folder)
    network = transformers.AutoModel.from_pretrained(model.folder)
    inputs = processor(images=Image.open(file), return_tensors="pt")
    expected = network(**inputs).pooler_output[0].detach().numpy()
    (vector,) = model.encode([open_picture(file, model.side)])
    assert vector @ expected / np.linalg.norm(vector) / np.linalg.norm(expected) > 0.98


def test_a_folder_of_crops_is_labelled_from_one_of_each(tmp_path, cli):
    for name, photo in {"temple": TEMPLE, "flower": FLOWER}.items():
        (tmp_path / "photos" / name).mkdir(parents=True)
        for step in range(6):
            crop = photo.crop((30 * step, 10 * step, 400 + 30 * step, 350 + 10 * step))
            crop.save(tmp_path / "photos" / ("" if step else name) / f"{name}{step}.jpg")
    cli("label", tmp_path / "photos")
    result = pd.read_csv(tmp_path / "photos-labelled.csv")
    assert result["predicted"].tolist() == [path[:6] for path in result["path"]]


@pytest.mark.parametrize("kind", ["classifier", "convolutional", "with text"])
def test_other_kinds_of_model_give_the_same_vectors_each_time(kind, transformers, tmp_path):
    if kind == "classifier":
        network = transformers.ViTForImageClassification(transformers.ViTConfig(**TINY))
    elif kind == "convolutional":
        network = transformers.ResNetModel(transformers.ResNetConfig(hidden_sizes=[16], depths=[1]))
    else:
        config = transformers.CLIPConfig(text_config=TINY, vision_config=TINY, projection_dim=16)
        network = transformers.CLIPModel(config)
    network.save_pretrained(tmp_path)
    shutil.copy(ImageModel.named(DEFAULT_MODEL).folder / "preprocessor_config.json", tmp_path)
    first, second = (images._Network(tmp_path)([TEMPLE, FLOWER]) for _ in range(2))
    assert first.shape == (2, 16)
    assert np.array_equal(first, second) and not np.array_equal(*first)


def test_a_models_own_code_and_pickles_are_refused(tmp_path):
    folder = shutil.copytree(ImageModel.named(DEFAULT_MODEL).folder, tmp_path / "model")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    with pytest.raises(InputError, match="has built in"):
        ImageModel.named(str(folder)).encode([TEMPLE])
    assert not (tmp_path / "ran").exists()
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(InputError, match=r"has no model.*safetensors"):
        ImageModel.named(str(folder))
