"""The student's subword vocabulary, and what larger models know about each of its entries."""

import re
import string
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
import wordfreq
from sklearn.decomposition import PCA
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoModel, AutoTokenizer

from hf_offensive.data.vocabulary import SPECIAL_TOKENS
from hf_offensive.inference.torch_models import load_model, load_tokenizer
from hf_offensive.training.recipes import cpu_has_bf16

SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_SIZE = 30_000
_SUFFIXES = 2500
_COMPONENTS = 128


def build_vocabulary(cleaned_texts: Iterable[str], teacher_dir: Path) -> Tokenizer:
    """Whole words first, so that texts are short, with the teacher's commonest suffixes for all other words."""
    counts = Counter(word for text in cleaned_texts for word in set(text.split()))
    total = counts.total()
    frequencies = Counter({word: count / total for word, count in counts.items() if count >= 4})
    frequencies.update({word: wordfreq.word_frequency(word, "en") for word in wordfreq.top_n_list("en", 40_000)})
    characters = string.ascii_lowercase + string.digits + string.punctuation
    theirs = sorted(load_tokenizer(teacher_dir).get_vocab().items(), key=lambda entry: entry[1])
    suffixes = [token for token, _ in theirs if re.fullmatch("##[a-z]{2,}", token)][:_SUFFIXES]
    words = (
        word for word, _ in frequencies.most_common() if re.fullmatch(r"[a-z']+|@user|\d\d|([^\w#])\1", word, re.ASCII)
    )
    entries = [*SPECIAL_TOKENS, *characters, *(f"##{character}" for character in characters), "##'s", *suffixes, *words]
    tokens = list(dict.fromkeys(entries))[:_SIZE]
    tokenizer = Tokenizer(models.WordPiece({token: index for index, token in enumerate(tokens)}, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return tokenizer


@torch.inference_mode()
def token_features(tokens: list[str], teacher_dir: Path) -> np.ndarray:
    """Return `(tokens, features)`: the teacher's input vector, and how it and a sentence encoder read the token."""
    teacher = load_model(teacher_dir).base_model.encoder
    backbone = AutoTokenizer.from_pretrained(SENTENCE_ENCODER)  # It shares BERT's vocabulary with the teacher.
    known = backbone.get_vocab()
    pieces = [
        [known[token]] if token in known else backbone.encode(token.removeprefix("##"), add_special_tokens=False)
        for token in tokens
    ]
    table = teacher.get_input_embeddings().weight
    views = [torch.stack([table[ids].mean(dim=0) for ids in pieces])]
    dtype = torch.bfloat16 if cpu_has_bf16() else torch.float32
    for encoder in (teacher.to(dtype), AutoModel.from_pretrained(SENTENCE_ENCODER, dtype=dtype)):
        view = torch.zeros(len(tokens), encoder.config.hidden_size)
        for length in set(map(len, pieces)):
            for rows in torch.tensor([row for row, ids in enumerate(pieces) if len(ids) == length]).split(512):
                framed = torch.tensor([[backbone.cls_token_id, *pieces[row], backbone.sep_token_id] for row in rows])
                view[rows] = encoder(framed).last_hidden_state.float().mean(dim=1)
        views.append(view)
    reduced = [PCA(_COMPONENTS, random_state=0).fit_transform(view.numpy()) for view in views]
    # Halfway to white, so that minor directions can be learned from without drowning the major ones.
    balanced = [part / np.sqrt(part.std(axis=0)) for part in reduced]
    return np.hstack([part / part.std() for part in balanced]).astype(np.float32)
