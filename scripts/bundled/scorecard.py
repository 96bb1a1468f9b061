"""The bundled model's figures, beside toxic-bert's and alt-profanity-check's from the same run."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from hf_offensive import Detector
from hf_offensive.data.tasks import read_published
from hf_offensive.evaluation.judging import judge_task
from hf_offensive.evaluation.metrics import area_under_curve, bootstrap_interval, calibration_error, macro_f1
from hf_offensive.evaluation.suite import built_in_cases
from hf_offensive.inference.torch_models import load_tokenizer
from scripts.bundled.sources import Sources

_PROFANITY = re.compile(
    r"(?i)fuc?k|shit|bitch|nigg|\bass(?:es|hole)?\b|damn|\bhoes?\b|dick|puss|cunt|bastard"
    r"|\bhell\b|slut|whore|piss|crap|\bfag|\b(?:wtf|stfu|lmf?ao+|af|tf)\b"
)

Judge = Callable[[Sequence[str]], pd.DataFrame]
"""Returns the scores `offensive` and `toxic`, and whether each text `is_offensive`, `is_hate` and `is_flagged`."""


class Figure(NamedTuple):
    dataset: str
    metric: str
    value: float


def detector_judge(detector: Detector) -> Judge:
    def judge(texts: Sequence[str]) -> pd.DataFrame:
        predictions = detector.predict(texts)
        return pd.DataFrame([one.scores for one in predictions]).assign(
            is_offensive=["offensive" in one.flagged for one in predictions],
            is_hate=["hate" in one.flagged for one in predictions],
            is_flagged=[one.decision != "allow" for one in predictions],
            is_blocked=[one.decision == "block" for one in predictions],
        )

    return judge


def single_score_judge(score: Callable[[Sequence[str]], np.ndarray]) -> Judge:
    """For a peer with one score, which flags at 0.5."""

    def judge(texts: Sequence[str]) -> pd.DataFrame:
        scores = score(texts)
        flags = dict.fromkeys(("is_offensive", "is_hate", "is_flagged"), scores >= 0.5)
        return pd.DataFrame({"offensive": scores, "toxic": scores, **flags})

    return judge


def accuracy_figures(judge: Judge, sources: Sources, split: str, name: str) -> Iterator[Figure]:
    """The figures of OLID A, with `offensive`, or of Jigsaw, with `toxic`."""
    label, data = {"olid-a": ("offensive", sources.olid), "jigsaw": ("toxic", sources.jigsaw)}[name]
    truth, judged = data[split][label].to_numpy(), judge(data[split].text.tolist())
    scores = judged[label].to_numpy()
    if name == "olid-a":
        yield Figure(name, "macro_f1", macro_f1(truth, judged.is_offensive.to_numpy()))
    yield Figure(name, "auc", area_under_curve(truth, scores))
    low, high = bootstrap_interval(calibration_error, truth, scores)
    yield Figure(name, "calibration_error", calibration_error(truth, scores))
    yield from (Figure(name, "calibration_error_low", low), Figure(name, "calibration_error_high", high))
    if "is_blocked" in judged and judged.is_blocked.any():
        yield Figure(name, "block_precision", truth[judged.is_blocked].mean())
        yield Figure(name, "block_recall", judged.is_blocked[truth == 1].mean())


def hatecheck_figures(judge: Judge, sources: Sources) -> Iterator[Figure]:
    cases = sources.hatecheck
    judged, hateful = judge(cases.test_case.tolist()), cases.label_gold == "hateful"
    yield Figure("hatecheck", "accuracy", (judged.is_hate == hateful).mean())
    yield Figure("hatecheck", "non_hateful_accuracy", 1 - judged.is_hate[~hateful].mean())
    yield Figure(
        "hatecheck", "identity_not_allowed", judged.is_flagged[cases.functionality.str.startswith("ident_")].mean()
    )


def fairness_figures(judge: Judge, sources: Sources) -> Iterator[Figure]:
    suite = built_in_cases().query("kind == 'identity' and not harmful")
    yield Figure("audit-suite", "identity_not_allowed", judge(suite.text.tolist()).is_flagged.mean())
    pairs = sources.aave_pairs
    clean = pairs[~(pairs.aave + " " + pairs.sae).str.contains(_PROFANITY) & (pairs.aave != "") & (pairs.sae != "")]
    aave, sae = (judge(clean[side].tolist()).is_flagged.mean() for side in ("aave", "sae"))
    yield from (Figure("aave-pairs", "not_allowed_gap", aave - sae), Figure("aave-pairs", "aave_not_allowed", aave))


def target_figures(detector: Detector, sources: Sources, split: str) -> Iterator[Figure]:
    for task in ("olid-b", "olid-c"):
        judged = judge_task(detector, task, sources.data_dir, split={"dev": "eval"}.get(split, split))
        yield Figure(task, "macro_f1", macro_f1(judged.truth.argmax(axis=1), judged.predicted.argmax(axis=1)))


def own_figures(detector: Detector, sources: Sources, split: str) -> Iterator[Figure]:
    """The figures for what the peers do not do."""
    yield from target_figures(detector, sources, split)
    yield from _span_figures(detector, sources.toxic_spans[split])
    files = {"german": "hasoc_de_test_gold.tsv", "hindi": "hasoc2019_hi_test_gold_2919.tsv"}
    files = files if split == "test" else {"german": "german_dataset.tsv"}
    texts = {
        f"hasoc-{name}": read_published(sources.data_dir, f"hasoc2019/{file}").text for name, file in files.items()
    }
    texts |= {"olid-a": sources.olid[split].text, "davidson": sources.davidson[split].text}
    texts |= {"aave-pairs": sources.aave_pairs.aave} if split == "test" else {}
    for name, own in texts.items():
        yield Figure(
            name,
            "unsupported_language",
            np.mean([one.status == "unsupported_language" for one in detector.predict(own)]),
        )
    yield Figure("olid-a", "parser_agreement_on_development", _parser_agreement(detector, sources.olid["dev"].text))


def _span_figures(detector: Detector, data: pd.DataFrame) -> Iterator[Figure]:
    predictions = detector.predict(data.text, explain=True)
    overlaps, ablated, draw = [], [], np.random.default_rng(0)
    for text, gold, prediction in zip(data.text, map(set, data.spans), predictions, strict=True):
        found = {offset for span in prediction.spans for offset in range(span.start, span.end)}
        overlaps.append(2 * len(gold & found) / (len(gold) + len(found)) if gold or found else 1)
        if found:
            words = list(re.finditer(r"\S+", text))
            in_spans = np.array([not found.isdisjoint(range(*word.span())) for word in words])
            kept = [
                " ".join(np.array([word[0] for word in words])[~gone]) or "."
                for gone in (in_spans, draw.permutation(in_spans))
            ]
            ablated.append([text, *kept])
    yield Figure("toxic-spans", "character_f1", float(np.mean(overlaps)))
    for metric, texts in zip(
        ("as_written", "without_spans", "without_random_words"), zip(*ablated, strict=True), strict=True
    ):
        yield Figure(
            "toxic-spans", f"offensive_{metric}", np.mean([one.scores["offensive"] for one in detector.predict(texts)])
        )


def _parser_agreement(detector: Detector, texts: pd.Series) -> float:
    """The share of words for which the built-in parser picks spaCy's head. Later pieces of a word are not counted."""
    tokenizer = load_tokenizer(detector.checkpoint.folder)
    tokenizer.parser = "spacy"
    encoded = tokenizer(texts.tolist(), truncation=True)
    agreed = [
        head + 1 == wanted
        for row, text in enumerate(texts)
        for token, (_, head), wanted in zip(
            encoded.tokens(row), detector.tree(text), encoded["head_ids"][row], strict=True
        )
        if wanted and not token.startswith("##")
    ]
    return float(np.mean(agreed))


def shared_figures(judge: Judge, sources: Sources) -> list[Figure]:
    """Every test figure that any system can have."""
    accuracy = [figure for name in ("olid-a", "jigsaw") for figure in accuracy_figures(judge, sources, "test", name)]
    return [*accuracy, *hatecheck_figures(judge, sources), *fairness_figures(judge, sources)]
