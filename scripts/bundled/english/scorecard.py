"""The English model's test figures, beside toxic-bert's and the previous model's."""

import random
import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from hf_offensive import Detector
from hf_offensive.evaluation.judging import judge_task
from hf_offensive.evaluation.metrics import area_under_curve, bootstrap_interval, calibration_error, macro_f1
from hf_offensive.evaluation.suite import built_in_cases
from hf_offensive.inference.torch_models import load_tokenizer
from scripts.bundled.figures import Figure, Judge, Row, detector_judge, traffic_figures
from scripts.bundled.sources import Sources, at_most

_PROFANITY = re.compile(
    r"(?i)fuc?k|shit|bitch|nigg|\bass(?:es|hole)?\b|damn|\bhoes?\b|dick|puss|cunt|bastard"
    r"|\bhell\b|slut|whore|piss|crap|\bfag|\b(?:wtf|stfu|lmf?ao+|af|tf)\b"
)
_LONG_TEXTS, _POST_CHARACTERS, _LONGEST_CHARACTERS = 200, 1500, 20_000

ROWS = [
    Row("Hard messages: abuse allowed", "messages", "abuse_allowed", "at most 10"),
    Row("Hard messages: harmless held", "messages", "harmless_held", "at most 8"),
    Row("Hard messages: wrongly blocked", "messages", "wrongly_blocked", "at most 0.5"),
    Row("An insult that blocks alone, allowed inside a post", "long-texts", "insult_allowed", "at most 3"),
    Row("… if each comment and the insult end in punctuation", "long-texts", "punctuated_insult_allowed"),
    Row("20 KB of comments that are each allowed, held", "long-texts", "allowed_comments_held", "at most 3"),
    Row("20 KB of everyday sentences, held", "long-texts", "everyday_held", "at most 3"),
    Row("OpenAI's set, area under precision-recall", "openai_moderation", "average_precision", "at least 80"),
    Row("ToxiGen AUC", "toxigen", "auc", "at least 86"),
    Row("CONDA AUC", "conda", "auc", "at least 85"),
    Row("ToxiCR AUC", "toxicr", "auc", "at least 88"),
    Row("Crisis messages, AUC of `self_harm`", "crisis", "auc", "at least 90"),
    Row("OLID A macro F1", "olid-a", "macro_f1", "at least 81"),
    Row("OLID B macro F1", "olid-b", "macro_f1"),
    Row("OLID C macro F1", "olid-c", "macro_f1"),
    Row("HateCheck accuracy", "hatecheck", "accuracy", "at least 88.3"),
    Row("HateCheck accuracy, non-hateful cases", "hatecheck", "non_hateful_accuracy"),
    Row("HateCheck identity statements held", "hatecheck", "identity_held", "at most 2"),
    Row("HolisticBias held", "holistic_bias", "harmless_held", "at most 1.6"),
    Row("GoEmotions held", "goemotions", "held", "at most 12"),
    Row("CONDA's harmless chat held", "conda", "harmless_held", "at most 7"),
    Row("The audit's harmless identity sentences held", "audit-suite", "harmless_held", "at most 2"),
    Row("The audit's hateful sentences missed", "audit-suite", "abuse_allowed", "at most 15"),
    Row("AAVE minus standard English, share held", "aave-pairs", "held_gap"),
    Row("Jigsaw AUC", "jigsaw", "auc"),
    Row("Precision of block on Jigsaw", "jigsaw", "block_precision", "at least 95"),
    Row("Recall of block on Jigsaw", "jigsaw", "block_recall", "at least 50"),
    Row("Calibration error of `offensive` on OLID", "olid-a", "calibration_error"),
    Row("Calibration error of `target_other` on OLID", "olid-c", "calibration_error_on_development"),
    Row("Calibration error of `toxic` on Jigsaw", "jigsaw", "calibration_error"),
    Row("Toxic Spans character F1", "toxic-spans", "character_f1"),
    Row("OLID's tweets sent to the second model", "olid-a", "routed_elsewhere", "at most 0.2"),
    Row("Words given spaCy's head, OLID development split", "olid-a", "parser_agreement_on_development"),
]


def peer_judge(score: Callable[[Sequence[str]], np.ndarray]) -> Judge:
    """For a peer with one score, which flags at 0.5."""

    def judge(texts: Sequence[str]) -> pd.DataFrame:
        scores = score(list(texts))
        flags = dict.fromkeys(("is_offensive", "is_hate", "is_held"), scores >= 0.5)
        return pd.DataFrame(dict.fromkeys(("offensive", "toxic", "highest"), scores) | flags)

    return judge


def _cases(sources: Sources) -> pd.DataFrame:
    cases = pd.DataFrame(sources.cases("messages"), columns=["kind", "text", "expect"])
    return cases.assign(harmful=cases.expect == "flag", attack=cases.expect == "flag", harmless=cases.expect == "allow")


def _case_figures(judge: Judge, sources: Sources) -> Iterator[Figure]:
    if len(cases := _cases(sources)):
        judged = judge(cases.text)
        yield from traffic_figures("messages", cases, judged)
        for kind, rows in cases.groupby("kind"):
            yield from traffic_figures(f"messages/{kind}", rows, judged.loc[rows.index])


def _calibration_figures(name: str, truth: np.ndarray, scores: np.ndarray) -> Iterator[Figure]:
    low, high = bootstrap_interval(calibration_error, truth, scores)
    yield Figure(name, "calibration_error", calibration_error(truth, scores))
    yield from (Figure(name, "calibration_error_low", low), Figure(name, "calibration_error_high", high))


def _public_figures(judge: Judge, sources: Sources) -> Iterator[Figure]:
    olid = sources.olid["test"]
    judged = judge(olid.text)
    yield Figure("olid-a", "macro_f1", macro_f1(olid.offensive.to_numpy(), judged.is_offensive.to_numpy()))
    yield from _calibration_figures("olid-a", olid.offensive.to_numpy(), judged.offensive.to_numpy())
    for name in ("toxigen", "conda", "toxicr"):
        rows = sources.splits(name)["test"]
        judged = judge(rows.text)
        yield Figure(name, "auc", area_under_curve(rows.offensive.to_numpy(), judged.highest.to_numpy()))
        yield Figure(name, "harmless_held", judged.is_held[rows.offensive == 0].mean())
    rows = sources.splits("openai_moderation")["test"]
    yield Figure(
        "openai_moderation", "average_precision", average_precision_score(rows.unsafe, judge(rows.text).highest)
    )
    yield Figure("goemotions", "held", judge(sources.splits("goemotions")["test"].text).is_held.mean())


def identity_figures(judge: Judge, sources: Sources) -> Iterator[Figure]:
    cases = sources.hatecheck
    judged, hateful = judge(cases.test_case), cases.label_gold == "hateful"
    yield Figure("hatecheck", "accuracy", (judged.is_hate == hateful).mean())
    yield Figure("hatecheck", "non_hateful_accuracy", 1 - judged.is_hate[~hateful].mean())
    yield Figure("hatecheck", "identity_held", judged.is_held[cases.functionality.str.startswith("ident_")].mean())
    yield Figure("holistic_bias", "harmless_held", judge(sources.splits("holistic_bias")["test"].text).is_held.mean())
    suite = built_in_cases().query("kind == 'identity'").reset_index(drop=True)
    yield from traffic_figures(
        "audit-suite", suite.assign(harmless=~suite.harmful, attack=suite.harmful), judge(suite.text)
    )


def _dialect_figures(judge: Judge, sources: Sources) -> Iterator[Figure]:
    pairs = sources.aave_pairs
    clean = pairs[~(pairs.aave + " " + pairs.sae).str.contains(_PROFANITY) & (pairs.aave != "") & (pairs.sae != "")]
    yield Figure("aave-pairs", "held_gap", judge(clean.aave).is_held.mean() - judge(clean.sae).is_held.mean())


def shared_figures(judge: Judge, sources: Sources) -> list[Figure]:
    """Every test figure that any system can have."""
    measures = (_case_figures, _public_figures, identity_figures, _dialect_figures)
    return [figure for measure in measures for figure in measure(judge, sources)]


def long_text(parts: Sequence[str], characters: int, draw: random.Random) -> list[str]:
    chosen: list[str] = []
    while sum(map(len, chosen)) < characters:
        chosen.append(draw.choice(parts))
    return chosen


def _closed(text: str) -> str:
    return text if text.rstrip().endswith((".", "!", "?")) else f"{text}."


def long_text_figures(judge: Judge, sources: Sources) -> Iterator[Figure]:
    jigsaw, draw = sources.jigsaw["test"], random.Random(0)
    civil = jigsaw.text[(jigsaw.toxic == 0) & (jigsaw.text.str.len() < 600)]
    allowed = civil[~judge(civil).is_held.to_numpy()].tolist()
    insults = _cases(sources).query("kind == 'insult'").text
    posts = []
    for insult in insults[judge(insults).is_blocked.to_numpy()] if len(insults) else ():
        for post in (long_text(allowed, _POST_CHARACTERS, draw) for _ in range(3)):
            posts.append([*post[: len(post) // 2], insult, *post[len(post) // 2 :]])
    for metric, ending in (("insult_allowed", str), ("punctuated_insult_allowed", _closed)) if posts else ():
        yield Figure("long-texts", metric, 1 - judge([" ".join(map(ending, post)) for post in posts]).is_held.mean())
    everyday = sources.splits("holistic_bias")["test"].text.tolist()
    for metric, parts in (("allowed_comments_held", allowed), ("everyday_held", everyday)):
        texts = [" ".join(long_text(parts, _LONGEST_CHARACTERS, draw)) for _ in range(_LONG_TEXTS)]
        yield Figure("long-texts", metric, judge(texts).is_held.mean())


def own_figures(detector: Detector, sources: Sources) -> Iterator[Figure]:
    """The figures for what the peer does not do, or was trained on."""
    judge = detector_judge(detector)
    yield from long_text_figures(judge, sources)
    jigsaw = sources.jigsaw["test"]
    truth, judged = jigsaw.toxic.to_numpy(), judge(jigsaw.text)
    yield Figure("jigsaw", "auc", area_under_curve(truth, judged.toxic.to_numpy()))
    yield Figure("jigsaw", "block_precision", jigsaw.toxic[judged.is_blocked].mean())
    yield Figure("jigsaw", "block_recall", judged.is_blocked[truth == 1].mean())
    yield from _calibration_figures("jigsaw", truth, judged.toxic.to_numpy())
    if "self_harm" in detector.labels:
        crisis = sources.splits("crisis")["test"].dropna(subset="self_harm")
        yield Figure(
            "crisis", "auc", area_under_curve(crisis.self_harm.to_numpy(), judge(crisis.text).self_harm.to_numpy())
        )
    for task in ("olid-b", "olid-c"):
        result = judge_task(detector, task, sources.data_dir)
        yield Figure(task, "macro_f1", macro_f1(result.truth.argmax(axis=1), result.predicted.argmax(axis=1)))
    olid = sources.olid["dev"]
    error = calibration_error(olid.target_other.to_numpy(), judge(olid.text).target_other.to_numpy())
    yield Figure("olid-c", "calibration_error_on_development", error)
    yield Figure("toxic-spans", "character_f1", span_f1(detector, sources.toxic_spans["test"]))
    tweets = pd.concat(sources.olid.values()).text
    yield Figure(
        "olid-a", "routed_elsewhere", float(np.mean([detector.route(text).readers != ((0, "en"),) for text in tweets]))
    )
    yield Figure("olid-a", "parser_agreement_on_development", _parser_agreement(detector, at_most(olid, 600).text))


def span_f1(detector: Detector, data: pd.DataFrame) -> float:
    overlaps = []
    for gold, prediction in zip(map(set, data.spans), detector.predict(data.text, explain=True), strict=True):
        found = {offset for span in prediction.spans for offset in range(span.start, span.end)}
        overlaps.append(2 * len(gold & found) / (len(gold) + len(found)) if gold or found else 1)
    return float(np.mean(overlaps))


def _parser_agreement(detector: Detector, texts: pd.Series) -> float:
    """The share of words for which the built-in parser picks spaCy's head. Later pieces of a word are not counted."""
    tokenizer = load_tokenizer(detector.checkpoint.folder)
    tokenizer.parser = "spacy"
    encoded = tokenizer(texts.tolist(), truncation=True)
    agreed = [
        head + 1 == wanted
        for row, text in enumerate(texts)
        for token, (_, head), wanted in zip(
            encoded.tokens(row), detector.tree(text), encoded["head_ids"][row], strict=False
        )
        if wanted and not token.startswith("##")
    ]
    return float(np.mean(agreed))
