"""How much each kind of text counts for the teacher, the author and the student."""

import numpy as np
import pandas as pd

# `teacher` and `author` say how often each text is read, and `student` how likely it is to be drawn. `own_share` is
# how much of the student's target is the text's own label, and the rest is the teacher's score.
MIXTURE = pd.DataFrame.from_dict(
    {
        "written": (3, 2, 6, 0.4),
        "grammar": (0.3, 0, 3, 0.7),
        "frame": (0.6, 0.3, 8, 0.8),
        "identity_inserted": (0.15, 0, 3, 0.6),
        "olid": (2, 0.7, 8, 0.3),
        "jigsaw": (0.8, 0.3, 3, 0.3),
        "dynahate": (1, 0.5, 5, 0.4),
        "hatemoji": (0.7, 0, 3, 0.4),
        "hatexplain": (0.3, 0.1, 1.5, 0.2),
        "edos": (1, 0.7, 3, 0.2),
        "stormfront": (1, 0.7, 3, 0.2),
        "sbic": (1, 1.5, 4, 0.2),
        "toxichat": (1, 0.7, 3, 0.2),
        "wiki_context": (0.3, 0.1, 1.5, 0.2),
        "convabuse": (1, 1, 4, 0.3),
        "aegis": (1, 1, 3, 0.2),
        "ailuminate": (2, 2, 4, 0.3),
        "realtoxicity": (1, 1, 3, 0.2),
        "toxic_spans": (0.3, 0.5, 4, 0.25),
        "davidson": (0, 0.05, 1, 0.25),
        "tweets": (0.05, 0.05, 1.2, 0.25),
        "goemotions": (0.15, 0.4, 3, 0.2),
        "sentences": (0, 0.05, 1.2, 0.2),
        "pieces": (0, 0, 1.5, 0),
        "sampled": (0, 0, 1, 0),
        "variations": (0, 0, 0.6, 0),
    },
    orient="index",
    columns=["teacher", "author", "student", "own_share"],
)


def mixed(rows: pd.DataFrame, reader: str) -> pd.DataFrame:
    """Return the rows in random order, each as often as `reader` is to read it. A fraction is a chance."""
    draw = np.random.default_rng(0)
    copies = (rows.source.map(MIXTURE[reader]).to_numpy() + draw.random(len(rows))).astype(int)
    return rows.iloc[draw.permutation(np.repeat(np.arange(len(rows)), copies))]
