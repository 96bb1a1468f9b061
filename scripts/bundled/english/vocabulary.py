"""The student's starting point: the last release's model with more words and labels, and a description of each word."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import wordfreq
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from tokenizers import models
from transformers import AutoModel, AutoTokenizer

from hf_offensive.data.corpus import Corpus
from hf_offensive.inference.torch_models import load_model, load_tokenizer
from hf_offensive.models.checkpoint_format import vocabulary_hash
from hf_offensive.training.recipes import cpu_has_bf16
from hf_offensive.training.starting_models import label_settings
from scripts.backbones import Backbone
from scripts.bundled.english.teacher import ENCODER_FOLDER
from scripts.bundled.fitting import save
from scripts.bundled.labels import LABEL_SETTINGS, LABELS
from scripts.bundled.sources import Sources

FEATURES_FILE = "token_features.npy"
# A small network loses one insult among a hundred harmless words.
WINDOW = 64
_MORE_WORDS = 2000
_COMPONENTS = 160
_NEW_LABEL_LOGIT = -4.0
_WORD = re.compile(r"[a-z]{2,}(?:'[a-z]+)?")


def _more_words(written: Counter[str], known: dict[str, int]) -> list[str]:
    """Whole words keep texts short, and each can be described by a larger model. The corpus's own come first."""
    words = [*(word for word, count in written.most_common() if count > 1), *wordfreq.top_n_list("en", 60_000)]
    return [word for word in dict.fromkeys(words) if word not in known and _WORD.fullmatch(word)][
        : min(_MORE_WORDS, len(known))
    ]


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


@torch.no_grad()
def prepare_student(
    sources: Sources,
    last: Path,
    teacher: Path,
    readers: Sequence[Backbone],
    tables: Sequence[Backbone],
    output: Path,
) -> None:
    """Write a checkpoint to train from, and beside it `(tokens, features)`."""
    old, tokenizer = load_model(last), load_tokenizer(last)
    cleaned = map(tokenizer.normalizer.clean, sources.written("train", "en").text)
    written = Counter(word for text in cleaned for word in text.split())
    ids, splitter = tokenizer.get_vocab(), tokenizer.backend_tokenizer.model
    added = _more_words(written, ids)
    tokens = [*sorted(ids, key=ids.__getitem__), *added]
    readers = (*readers, Backbone(str(teacher / ENCODER_FOLDER)))
    views = [_view(tokens, backbone, read=backbone in readers) for backbone in (*readers, *tables)]
    features = np.hstack(views).astype(np.float32)
    table = old.get_input_embeddings().weight
    # A new word starts halfway between what its pieces meant and what words like it mean.
    by_pieces = torch.stack([table[[piece.id for piece in splitter.tokenize(word)]].mean(dim=0) for word in added])
    by_likeness = Ridge(100).fit(features[: len(ids)], table.numpy()).predict(features[len(ids) :])
    weights = old.state_dict() | {
        "sylstm.embed_tokens.weight": torch.cat([table, (by_pieces + torch.from_numpy(by_likeness)) / 2])
    }
    rows = {label: index for index, label in old.config.id2label.items()}
    for name, new in (("classifier.weight", 0.0), ("classifier.bias", _NEW_LABEL_LOGIT)):
        blank = torch.full_like(weights[name][0], new)
        weights[name] = torch.stack([weights[name][rows[label]] if label in rows else blank for label in LABELS])
    vocabulary = {token: index for index, token in enumerate(tokens)}
    tokenizer.backend_tokenizer.model = models.WordPiece(vocabulary, unk_token=tokenizer.unk_token)
    tokenizer.model_max_length = WINDOW
    settings = label_settings(Corpus({}, LABELS, multi_label=True)) | LABEL_SETTINGS
    settings |= {"max_seq_length": WINDOW, "vocab_size": len(tokens), "vocabulary_sha256": vocabulary_hash(vocabulary)}
    settings |= dict.fromkeys(["thresholds", "block_thresholds", "conditional_thresholds"])
    settings["long_text_discount"] = 0.0
    model = type(old)(type(old.config).from_dict(old.config.to_dict() | settings))
    model.load_state_dict(weights)
    save((model, tokenizer), output)
    np.save(output / FEATURES_FILE, features.astype(np.float16))
