"""Dependency trees for cleaned text, and their alignment to tokens."""

import random
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

PARSERS = ("spacy", "builtin", "random", "none")
EXTERNAL_PARSERS = ("spacy", "random")
"""The parsers whose trees come from the tokenizer. Random trees are an ablation."""

# spaCy needs a gigabyte for 100,000 characters, so a long text is parsed in passages.
_PASSAGE = re.compile(r".{1,5000}(?: |$)|.{1,5000}", re.DOTALL)


class Tree(NamedTuple):
    """Where each word starts in the text, and the index of its head. A root is its own head."""

    starts: list[int]
    heads: list[int]


@cache
def load_spacy(name: str) -> Any:
    """Load a spaCy pipeline with only what parsing and word vectors need."""
    try:
        import spacy

        return spacy.load(name, exclude=["tagger", "attribute_ruler", "lemmatizer", "ner"])
    except (ImportError, OSError) as error:
        raise OSError(
            f'The spaCy model "{name}" is not installed. It needs the "train" extra, and: '
            f"python -m spacy download {name}"
        ) from error


def parse(texts: Sequence[str], *, parser: str, spacy_model: str) -> list[Tree]:
    """Return a tree for each text, from spaCy or, if `parser` is "random", from a draw seeded by the text."""
    return list(map(_random_tree, texts) if parser == "random" else _spacy_trees(texts, spacy_model))


def token_heads(
    texts: Sequence[str], offsets: Iterable[Iterable[tuple[int, int]]], *, parser: str, spacy_model: str
) -> list[list[int]]:
    """Return each cleaned text's `head_ids`, given its tokens' offsets."""
    return list(map(align_heads, parse(texts, parser=parser, spacy_model=spacy_model), offsets))


def _spacy_trees(texts: Sequence[str], model: str) -> Iterator[Tree]:
    passages = [list(_PASSAGE.finditer(text)) for text in texts]
    docs = load_spacy(model).pipe((match[0] for matches in passages for match in matches), batch_size=128)
    for matches in passages:
        tree = Tree([], [])
        for match, doc in zip(matches, docs, strict=False):
            before = len(tree.heads)
            tree.starts.extend(match.start() + word.idx for word in doc)
            tree.heads.extend(before + word.head.i for word in doc)
        yield tree


def _random_tree(text: str) -> Tree:
    starts = [match.start() for match in re.finditer(r"\S+", text)]
    draw = random.Random(text)
    order = draw.sample(range(len(starts)), len(starts))
    heads = list(range(len(starts)))
    for rank, word in enumerate(order[1:], start=1):
        heads[word] = order[draw.randrange(rank)]
    return Tree(starts, heads)


def align_heads(tree: Tree, offsets: Iterable[tuple[int, int]]) -> list[int]:
    """Return each token's head as index + 1, and 0 for a token that is special or whose head was cut off.

    A word's first piece takes the word's head, and its later pieces attach to the first. A token that covers
    several of the parser's words, such as "don't", takes the head that lies outside it.
    """
    spans = [
        range(max(bisect_right(tree.starts, start) - 1, 0), bisect_right(tree.starts, end - 1)) if end > start else ()
        for start, end in offsets
    ]
    first_token: dict[int, int] = {}
    for token, words in enumerate(spans):
        for word in words:
            first_token.setdefault(word, token)
    head_ids = []
    for token, words in enumerate(spans):
        if not words:
            head_ids.append(0)
        elif first_token[words[0]] != token:
            head_ids.append(first_token[words[0]] + 1)
        elif any(tree.heads[word] == word for word in words):
            head_ids.append(token + 1)
        else:
            head = next((tree.heads[word] for word in words if tree.heads[word] not in words), words[0])
            head_ids.append(first_token.get(head, -1) + 1)
    return head_ids
