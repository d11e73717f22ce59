"""What a person would write in place of `label photos/`. Usage: image_script.py FOLDER OUT.csv"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from PIL import Image
from sklearn.linear_model import LogisticRegression
from transformers import AutoImageProcessor, AutoModel

MODEL, BATCH = "facebook/dinov2-small", 16

folder, out = map(Path, sys.argv[1:])
paths = [file.relative_to(folder) for file in sorted(folder.rglob("*.jpg"))]
processor, model = AutoImageProcessor.from_pretrained(MODEL), AutoModel.from_pretrained(MODEL)
batches = []
with torch.inference_mode():
    for start in range(0, len(paths), BATCH):
        pictures = [Image.open(folder / path).convert("RGB") for path in paths[start:][:BATCH]]
        batches.append(model(**processor(images=pictures, return_tensors="pt")).pooler_output)
vectors, classes = torch.cat(batches).numpy(), np.array([path.parent.name for path in paths])
classifier = LogisticRegression(max_iter=1000).fit(vectors[classes != ""], classes[classes != ""])
pd.DataFrame({"path": paths, "predicted": classifier.predict(vectors)}).to_csv(out, index=False)
