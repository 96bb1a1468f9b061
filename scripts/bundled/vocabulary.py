"""The student's subword vocabulary, and what larger models know about each of its entries."""

import re
import string
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
import wordfreq
from sklearn.decomposition import PCA
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoModel, AutoTokenizer, PreTrainedModel

from hf_offensive.data.cleaning_tables import build_sylstm_normalizer
from hf_offensive.data.vocabulary import SPECIAL_TOKENS
from hf_offensive.inference.torch_models import load_model
from scripts.bundled.pool import PUBLIC_SETS
from scripts.bundled.sources import Sources
from scripts.bundled.teacher import DEVICE, TEACHERS

SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_SIZE = 30_000
_SUFFIXES = 2500
_COMPONENTS = 96


def choose_vocabulary(sources: Sources, output: Path) -> None:
    """Whole words first, so that texts are short, with BERT's commonest suffixes for all other words."""
    normalizer = build_sylstm_normalizer(undo_disguises=True)
    texts = (text for name in PUBLIC_SETS for text in sources.train(name).text)
    counts = Counter(word for text in texts for word in dict.fromkeys(normalizer.clean(text).split()))
    total = counts.total()
    frequencies = Counter({word: count / total for word, count in counts.items() if count >= 4})
    frequencies.update({word: wordfreq.word_frequency(word, "en") for word in wordfreq.top_n_list("en", 40_000)})
    characters = string.ascii_lowercase + string.digits + string.punctuation
    theirs = sorted(AutoTokenizer.from_pretrained(SENTENCE_ENCODER).get_vocab().items(), key=lambda entry: entry[1])
    suffixes = [token for token, _ in theirs if re.fullmatch("##[a-z]{2,}", token)][:_SUFFIXES]
    words = (
        word for word, _ in frequencies.most_common() if re.fullmatch(r"[a-z']+|@user|\d\d|([^\w#])\1", word, re.ASCII)
    )
    entries = [*SPECIAL_TOKENS, *characters, *(f"##{character}" for character in characters), "##'s", *suffixes, *words]
    tokens = list(dict.fromkeys(entries))[:_SIZE]
    tokenizer = Tokenizer(models.WordPiece({token: index for index, token in enumerate(tokens)}, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.save(str(output))


@torch.inference_mode()
def _views(tokens: list[str], encoder: PreTrainedModel, backbone: str) -> tuple[torch.Tensor, torch.Tensor]:
    """Return how the encoder reads each token alone, and the mean of the token's input vectors."""
    tokenizer = AutoTokenizer.from_pretrained(backbone)
    suffixes = {token: [index] for token, index in tokenizer.get_vocab().items() if re.match("##[^#]", token)}
    pieces = [
        suffixes.get(token)
        or tokenizer.encode(re.sub("^ ##(?=.)", "", f" {token}"), add_special_tokens=False)
        or [tokenizer.unk_token_id]
        for token in tokens
    ]
    readings, inputs = torch.zeros(2, len(tokens), encoder.to(DEVICE).config.hidden_size)
    for length in set(map(len, pieces)):
        for rows in torch.tensor([row for row, ids in enumerate(pieces) if len(ids) == length]).split(2048):
            framed = [[tokenizer.cls_token_id, *pieces[row], tokenizer.sep_token_id] for row in rows.tolist()]
            ids = torch.tensor(framed, device=DEVICE)
            readings[rows] = encoder(ids).last_hidden_state.mean(dim=1).cpu()
            inputs[rows] = encoder.get_input_embeddings()(ids[:, 1:-1]).mean(dim=1).cpu()
    return readings, inputs


def describe_tokens(vocabulary_file: Path, teacher_dirs: Mapping[str, Path], output: Path) -> None:
    """Save `(tokens, features)`, from a sentence encoder and from one teacher on each backbone."""
    ids = Tokenizer.from_file(str(vocabulary_file)).get_vocab()
    tokens = sorted(ids, key=ids.__getitem__)
    views = [_views(tokens, AutoModel.from_pretrained(SENTENCE_ENCODER), SENTENCE_ENCODER)[0]]
    for name in ("roberta", "toxic-bert"):
        views += _views(tokens, load_model(teacher_dirs[name]).base_model.encoder, TEACHERS[name]["model_name_or_path"])
    reduced = [PCA(_COMPONENTS, random_state=0).fit_transform(view.numpy()) for view in views]
    # Halfway to white, so that minor directions can be learned from without drowning the major ones.
    balanced = [part / np.sqrt(part.std(axis=0)) for part in reduced]
    np.save(output, np.hstack([part / part.std() for part in balanced]).astype(np.float16))
