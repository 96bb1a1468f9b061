"""What `train` gains on three communities' text, what it keeps, and what `pick` adds."""

from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import numpy as np
import openai
import pandas as pd
from googleapiclient import discovery

from hf_offensive import Detector
from hf_offensive.data.corpus import text_key
from hf_offensive.data.tasks import load_task
from hf_offensive.evaluation.judging import judge_task
from hf_offensive.evaluation.metrics import macro_f1
from hf_offensive.evaluation.picking import pick_rows
from hf_offensive.tables.labelled import Labelled
from hf_offensive.training.arguments import DataArguments
from hf_offensive.training.fine_tuning import Request, train_lesson
from hf_offensive.training.lessons import plan_lesson
from scripts.benchmark.measuring import COMMAND, run_process
from scripts.benchmark.server import _serving
from scripts.bundled.sources import Sources
from scripts.doc_sections import markdown_table

_SETS = {"conda": "CONDA", "toxicr": "ToxiCR", "hasoc-a": "HASOC A"}
_ROWS, _PICKED, _SEEDS, _POOL_SHARE = 1000, 300, 5, 0.8
_PICKED_FROM = "conda"
_ATTRIBUTES = ("TOXICITY", "SEVERE_TOXICITY", "IDENTITY_ATTACK", "INSULT", "PROFANITY", "THREAT")
_RUDE = "You are a worthless idiot."


def _splits(sources: Sources, name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the rows that may train, and the test set. Each has `text`, and `label` as HOF or NOT."""
    if name == "hasoc-a":
        task = load_task(name, sources.data_dir)
        frames = [task.splits[split].to_pandas().rename(columns={"labels": "offensive"}) for split in ("train", "test")]
    else:
        frames = [sources.splits(name)[split] for split in ("dev", "test")]
    frames = [frame[frame.text.fillna("").str.strip() != ""] for frame in frames]
    pool, test = (pd.DataFrame({"text": one.text, "label": np.where(one.offensive, "HOF", "NOT")}) for one in frames)
    return pool, test


def _decision_f1(detector: Detector, test: pd.DataFrame) -> float:
    held = np.array([prediction.held for prediction in detector.predict(test.text, language="en")])
    return 100 * macro_f1((test.label == "HOF").to_numpy(), held)


def _kept(detector: Detector, sources: Sources) -> list[float]:
    """Return OLID A by the label and by the decision, and the share of HateCheck's identity statements held."""
    judged = judge_task(detector, "olid-a", sources.data_dir)
    offensive, held = judged.truth[:, 0], np.array([prediction.held for prediction in judged.predictions])
    statements = sources.hatecheck[sources.hatecheck.functionality.str.startswith("ident_")].test_case
    identities = mean(prediction.held for prediction in detector.predict(statements))
    return [100 * macro_f1(offensive, judged.predicted[:, 0]), 100 * macro_f1(offensive, held), 100 * identities]


def _client_scores(model: Path) -> str:
    with _serving([*COMMAND, "serve", "--model", str(model), "--port"]) as server:
        url = f"http://127.0.0.1:{server.port}"
        address = f"{url}/$discovery/rest?version=v1alpha1"
        google = discovery.build(
            "commentanalyzer", "v1alpha1", developerKey="none", discoveryServiceUrl=address, static_discovery=False
        )
        request = {"comment": {"text": _RUDE}, "requestedAttributes": {name: {} for name in _ATTRIBUTES}}
        attributes = google.comments().analyze(body=request).execute()["attributeScores"]
        [result] = openai.OpenAI(base_url=f"{url}/v1", api_key="none").moderations.create(input=_RUDE).results
    return (
        f'For "{_RUDE}", the tuned model gives Google\'s client {len(attributes)} of {len(_ATTRIBUTES)} attributes, '
        f"with `TOXICITY` at {attributes['TOXICITY']['summaryScore']['value']:.2f}, and OpenAI's `harassment` at "
        f"{result.category_scores.harassment:.2f}."
    )


def measure(sources: Sources) -> str:
    start, rows = Detector.load("english"), []
    kept_before = _kept(start, sources)
    with TemporaryDirectory() as scratch:
        for name, title in _SETS.items():
            (pool, test), file, model = _splits(sources, name), Path(scratch, f"{name}.csv"), Path(scratch, name)
            sample = pool.sample(_ROWS, random_state=0)
            sample.to_csv(file, index=False)
            took = run_process([*COMMAND, "train", file, "--output", model]).seconds
            unseen = test[~test.text.map(text_key).isin(set(sample.text.map(text_key)))]
            tuned = Detector.load(model)
            before = [_decision_f1(start, test), _decision_f1(start, unseen), *kept_before]
            after = [_decision_f1(tuned, test), _decision_f1(tuned, unseen), *_kept(tuned, sources)]
            changes = (f"{old:.1f} → {new:.1f}" for old, new in zip(before, after, strict=True))
            rows.append([title, f"{took:.0f}", *changes])
        clients = _client_scores(model)
    headers = [
        f"{_ROWS:,} rows of",
        "Seconds",
        "Its test, macro F1 of the decision",
        "Without copies of training texts",
    ]
    headers += ["OLID A by `offensive`", "OLID A by the decision", "Identity statements held, %"]
    return f"{markdown_table(headers, rows)}\n\n{clients}"


def _trained_f1(start: Detector, rows: pd.DataFrame, test: pd.DataFrame, seed: int) -> float:
    """Train as the command does, but without its start-up, comparison and card."""
    file = Labelled("rows", rows.text.tolist(), ["label"], [[label] for label in rows.label])
    lesson = plan_lesson(file, DataArguments(), start.description, {})
    with TemporaryDirectory() as scratch:
        request = Request(DataArguments(), Path(scratch), seed=seed)
        return _decision_f1(train_lesson(request, start, lesson, Path(scratch, "model")), test)


def measure_picking(sources: Sources) -> str:
    start, (pool, test) = Detector.load("english"), _splits(sources, _PICKED_FROM)
    scores: dict[str, list[float]] = {"At random": [], "By `pick`": []}
    for seed in range(_SEEDS):
        rows = pool.sample(frac=_POOL_SHARE, random_state=seed)
        picked = pick_rows(start, rows.text.tolist, _PICKED)
        for results, chosen in zip(scores.values(), (rows[:_PICKED], rows.iloc[picked]), strict=True):
            results.append(_trained_f1(start, chosen, test, seed))
    return markdown_table(
        [f"{_PICKED} rows of {_SETS[_PICKED_FROM]}", "Test macro F1 of the decision", "By seed"],
        ([name, f"{mean(each):.1f}", ", ".join(f"{one:.1f}" for one in each)] for name, each in scores.items()),
    )
