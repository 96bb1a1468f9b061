"""Cutting the encoder's 250,000 pieces down to those that our languages use, and the graph over them."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import regex
import wordfreq
from scipy import sparse
from tokenizers import Tokenizer

from hf_offensive import VGCNBertTokenizer
from hf_offensive.data.npmi import normalize_adjacency, npmi_matrix
from hf_offensive.models.normalization import Normalizer
from scripts.bundled.labels import CANDIDATE_LANGUAGES, LANGUAGES

_MOST_PIECES = 72_000
_LISTED_WORDS = dict.fromkeys(["en", *LANGUAGES], 40_000) | dict.fromkeys(CANDIDATE_LANGUAGES, 5000)
_WORDS_IN_A_LIST = 2_000_000
# With every single character of these, no text in our scripts becomes unknown.
_ALWAYS_KEPT = regex.compile(r"▁?[\p{Latin}\p{Cyrillic}\p{Arabic}\p{Han}\p{Hangul}\p{Common}]?")
_LEAST_OCCURRENCES = 4
_MOST_EDGES = 200_000


def trimmed(
    tokenizer: VGCNBertTokenizer, normalizer: Normalizer, texts: Sequence[str]
) -> tuple[VGCNBertTokenizer, list[int]]:
    """Return a tokenizer of the pieces that `texts` and common words use most, and those pieces' old ids."""
    counts: Counter[int] = Counter(piece for ids in tokenizer.content_ids(texts) for piece in ids)
    for code, size in _LISTED_WORDS.items():
        frequencies = wordfreq.get_frequency_dict(code)
        words = list(frequencies)[:size]
        for word, encoding in zip(words, tokenizer.backend_tokenizer.encode_batch_fast(words), strict=True):
            counts.update(dict.fromkeys(encoding.ids, round(_WORDS_IN_A_LIST * frequencies[word]) + 1))
    saved = json.loads(tokenizer.backend_tokenizer.to_str())
    entries = saved["model"]["vocab"]
    always = [
        index for index, (piece, _) in enumerate(entries) if _ALWAYS_KEPT.fullmatch(piece) and piece == piece.lower()
    ]
    wanted = dict.fromkeys([*tokenizer.all_special_ids, *always, *(index for index, _ in counts.most_common())])
    kept = sorted(list(wanted)[:_MOST_PIECES])
    saved["model"]["vocab"] = [entries[index] for index in kept]
    for token in saved["added_tokens"]:
        token["id"] = kept.index(token["id"])
    small = VGCNBertTokenizer(
        tokenizer_object=Tokenizer.from_str(json.dumps(saved)),
        normalizer=normalizer,
        model_max_length=tokenizer.model_max_length,
        **tokenizer.special_tokens_map,
    )
    return small, kept


def compact_graph(texts: Iterable[list[int]], tokenizer: VGCNBertTokenizer) -> sparse.csr_array:
    """Return the NPMI graph's strongest edges between pieces that are not rare, whose NPMI would be luck."""
    rows = list(texts)
    counts = Counter(piece for ids in rows for piece in set(ids))
    frequent = ([piece for piece in ids if counts[piece] >= _LEAST_OCCURRENCES] for ids in rows)
    edges = npmi_matrix(frequent, vocab_size=len(tokenizer))
    if edges.nnz > _MOST_EDGES:
        edges.data[edges.data <= np.partition(edges.data, -_MOST_EDGES)[-_MOST_EDGES]] = 0
    return normalize_adjacency(edges, left_out=tokenizer.all_special_ids)
