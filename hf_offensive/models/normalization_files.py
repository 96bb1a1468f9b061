"""A normalizer's place in a checkpoint."""

import json
from pathlib import Path

from .normalization import Normalizer
from .normalization_multilingual import MultilingualNormalizer
from .normalization_sylstm import SyLSTMNormalizer
from .normalization_vgcn_bert import VGCNBertNormalizer

NORMALIZER_FILE = "normalizer.json"
_KINDS: dict[str, type[Normalizer]] = {
    "sylstm": SyLSTMNormalizer,
    "vgcn_bert": VGCNBertNormalizer,
    "multilingual": MultilingualNormalizer,
}


def load_normalizer(path: str | Path) -> Normalizer:
    settings = json.loads(Path(path).read_bytes())
    return _KINDS[settings["kind"]](settings)


def save_normalizer(normalizer: Normalizer, path: str | Path) -> None:
    Path(path).write_text(json.dumps(normalizer.settings, ensure_ascii=False, separators=(",", ":")), "utf-8")
