"""The text that the teachers label: the public sets, their sentences, generated sentences, and edits of them all."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special

from hf_offensive.training.distillation import Teacher, blend
from scripts.bundled.edits import Editor
from scripts.bundled.sources import JIGSAW_LABELS, LABELS, Sources, targets, word_counts

# The share of a target that its gold label keeps. OLID's and HateXplain's labels are the noisiest.
_GOLD_SHARES = {"olid": 0.2, "jigsaw": 0.6, "dynahate": 0.4, "hatemoji": 0.4, "hatexplain": 0.2}
# A teacher's weight in the mean is otherwise 1. On the development splits, toxic-bert is far behind at finding hate.
_SHARES = {"toxic-bert": {"hate": 0, **dict.fromkeys(JIGSAW_LABELS, 2)}}
PUBLIC_SETS = (*_GOLD_SHARES, "toxic_spans", "davidson", "tweets")


def _sentences(comments: pd.DataFrame) -> pd.DataFrame:
    parts = comments.text.str.split(r"(?<=[.!?])\s+|\n", regex=True).explode().str.strip().to_frame()
    return parts[word_counts(parts).between(3, 35)].drop_duplicates().assign(source="sentences")


def gather_pool(sources: Sources, generated_file: Path, output: Path) -> None:
    sets = {name: sources.train(name) for name in PUBLIC_SETS}
    generated, editor = pd.read_parquet(generated_file), Editor(seed=5)
    sentences = _sentences(pd.concat([sets["jigsaw"], sets["toxic_spans"]]))
    toxic = _sentences(pd.concat([sets["jigsaw"].query("toxic == 1"), sets["toxic_spans"]]))

    def short(*frames: pd.DataFrame, words: int = 45) -> list[str]:
        return [text for frame in frames for text in frame.text[word_counts(frame) <= words]]

    olid, hate, about_groups = short(sets["olid"], words=70), short(sets["dynahate"]), short(generated)
    rude, plain = short(toxic, sets["davidson"], sets["hatexplain"]), short(sentences, sets["tweets"], words=22)
    edits: list[tuple[str, Callable[[str], str], list[str], int]] = [
        ("identity_added", editor.name_identity, plain, 200_000),
        ("identity_added", editor.name_identity, short(toxic, sets["olid"], words=22), 50_000),
        ("edited_hate", editor.remove_identity, hate, 40_000),
        ("edited_hate", editor.negate, short(sets["dynahate"], words=20), 30_000),
        ("edited_generated", editor.negate, about_groups, 40_000),
        ("edited_generated", editor.change_predicate, about_groups, 50_000),
        ("edited_hate", editor.change_predicate, hate, 25_000),
        ("edited_rude", editor.aim_at_organisation, olid + rude, 60_000),
    ]
    for name, texts, count in (("olid", olid, 25_000), ("hate", hate, 30_000), ("rude", rude, 15_000)):
        reshapers = (editor.crop, editor.thin, partial(editor.splice, others=texts))
        edits += [(f"edited_{name}", edit, texts, count) for edit in reshapers]
    derived = [generated, sentences.sample(min(len(sentences), 110_000), random_state=0)]
    for source, edit, texts, tries in edits:
        changed = [new for text in editor.draw.choices(texts, k=tries) if (new := edit(text)) != text]
        derived.append(pd.DataFrame({"text": changed, "source": source}))
    public = pd.concat(sets.values())
    new = sources.allowed(pd.concat(derived).drop_duplicates("text"))
    pd.concat([public, new[~new.text.isin(public.text)]], ignore_index=True).to_parquet(output, compression="zstd")


def label_pool(pool_file: Path, teacher_dir: Path, output: Path) -> None:
    """Save one teacher's logits for the pool."""
    scores = Teacher(teacher_dir).probabilities(pd.read_parquet(pool_file).text.tolist())
    np.save(output, special.logit(scores.clip(1e-6, 1 - 1e-6)).astype(np.float16))


def labelled_pool(pool_file: Path, score_files: Mapping[str, Path]) -> pd.DataFrame:
    """Return the pool, with the teachers' mean scores blended into its gold labels."""
    pool = pd.read_parquet(pool_file)
    logits = np.stack([np.load(file).astype(np.float32) for file in score_files.values()])
    shares = np.array([[_SHARES.get(name, {}).get(label, 1) for label in LABELS] for name in score_files])
    taught = special.expit((logits * shares[:, None]).sum(axis=0) / shares.sum(axis=0))
    mixed = blend(targets(pool), taught, gold_share=pool.source.map(_GOLD_SHARES).fillna(0).to_numpy()[:, None])
    return pool.assign(**dict(zip(LABELS, mixed.T, strict=True)))
