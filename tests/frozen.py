"""The frozen tiny checkpoints, and copies of them with other settings."""

import json
import shutil
from pathlib import Path

import numpy as np

FORMAT_1 = Path(__file__).parent / "checkpoints/format-1"


def edited(folder, model="sylstm", **settings):
    shutil.copytree(FORMAT_1 / model, folder, dirs_exist_ok=True)
    config = folder / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | settings))
    return folder


def scores(predictions):
    return np.array([list(prediction.scores.values()) for prediction in predictions])
