"""A description of each of the student's tokens, by larger models."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from sklearn.decomposition import PCA
from transformers import AutoModel, AutoTokenizer

from hf_offensive.inference.torch_models import load_tokenizer
from hf_offensive.training.recipes import cpu_has_bf16
from scripts.backbones import Backbone

_FILE = "token_features.npy"
_COMPONENTS = 160


@torch.inference_mode()
def _view(tokens: list[str], backbone: Backbone, *, read: bool) -> np.ndarray:
    """Return how an encoder reads each token alone or, which costs nothing, the mean of the token's input vectors."""
    tokenizer, encoder = AutoTokenizer.from_pretrained(backbone.folder()), AutoModel.from_pretrained(backbone.folder())
    suffixes = {token: [index] for token, index in tokenizer.get_vocab().items() if re.match("##[^#]", token)}
    spelled = tokenizer([re.sub("^ ##(?=.)", "", f" {token}") for token in tokens], add_special_tokens=False).input_ids
    pieces = [
        suffixes.get(token) or ids or [tokenizer.unk_token_id] for token, ids in zip(tokens, spelled, strict=True)
    ]
    view = torch.zeros(len(tokens), encoder.config.hidden_size)
    for length in set(map(len, pieces)):
        for rows in torch.tensor([row for row, ids in enumerate(pieces) if len(ids) == length]).split(512):
            ids = torch.tensor(
                [[tokenizer.cls_token_id, *pieces[row], tokenizer.sep_token_id] for row in rows.tolist()]
            )
            with torch.autocast("cpu", enabled=cpu_has_bf16()):
                states = encoder(ids).last_hidden_state if read else encoder.get_input_embeddings()(ids[:, 1:-1])
            view[rows] = states.float().mean(dim=1)
    reduced = PCA(min(_COMPONENTS, *view.shape), random_state=0).fit_transform(
        torch.nn.functional.normalize(view).numpy()
    )
    # Halfway to white, so that minor directions can be learned from without drowning the major ones.
    balanced = reduced / np.sqrt(reduced.std(axis=0) + 1e-9)
    return balanced / balanced.std()


def describe_tokens(last: Path, readers: Sequence[Backbone], tables: Sequence[Backbone], output: Path) -> None:
    ids = load_tokenizer(last).get_vocab()
    tokens = sorted(ids, key=ids.__getitem__)
    views = [_view(tokens, backbone, read=backbone in readers) for backbone in (*readers, *tables)]
    np.save(output / _FILE, np.hstack(views).astype(np.float16))


def read_features(folder: Path) -> torch.Tensor:
    """Return `(tokens, features)`."""
    return torch.from_numpy(np.load(folder / _FILE)).float()
