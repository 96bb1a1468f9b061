"""The student's real text, with the teacher's scores blended into its gold labels."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from hf_offensive.training.distillation import Teacher, blend
from scripts.bundled.sources import LABELS, Sources, targets, word_counts

# The share of a target that its gold label keeps. OLID's and HateXplain's labels are the noisiest.
_GOLD_SHARES = {"olid": 0.35, "jigsaw": 0.5, "dynahate": 0.65, "hatemoji": 0.65, "hatexplain": 0.35}
# Labelling is the slowest stage, and long texts cost the most. They keep their gold labels alone.
_LONGEST_LABELLED = 70
_SUSPECT_TWEETS = 50_000
_OTHER_TWEETS = 25_000


def _informative_tweets(sources: Sources) -> pd.DataFrame:
    """Most of the tweets are bland. Take those that a linear model finds most suspect, and a sample of the rest."""
    olid, tweets = sources.train("olid"), sources.train("tweets")
    linear = make_pipeline(TfidfVectorizer(min_df=2, sublinear_tf=True), LogisticRegression(C=3, max_iter=500))
    ranked = tweets.iloc[
        np.argsort(-linear.fit(olid.text, olid.offensive).decision_function(tweets.text), kind="stable")
    ]
    return pd.concat([ranked[:_SUSPECT_TWEETS], ranked[_SUSPECT_TWEETS:].sample(_OTHER_TWEETS, random_state=0)])


def label_pool(sources: Sources, teacher_dir: Path, output: Path) -> None:
    teacher = Teacher(teacher_dir)
    frames = [sources.train(name) for name in (*_GOLD_SHARES, "toxic_spans")]
    frames += [sources.train("davidson").sample(10_000, random_state=0), _informative_tweets(sources)]
    labelled = []
    for frame in frames:
        source = frame.source.iloc[0]
        short = (word_counts(frame) <= _LONGEST_LABELLED).to_numpy()
        taught = np.full((len(frame), len(LABELS)), -1.0)
        taught[short] = teacher.probabilities(frame.text[short].tolist())
        mixed = blend(targets(frame), taught, gold_share=_GOLD_SHARES.get(source, 0))
        labelled.append(frame.assign(**dict(zip(LABELS, np.where(mixed < 0, np.nan, mixed).T, strict=True))))
    pd.concat(labelled, ignore_index=True).to_parquet(output)
