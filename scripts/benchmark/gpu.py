"""Training and scoring on a GPU, beside the same machine's processor."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from joblib import cpu_count

from hf_offensive import Detector
from hf_offensive.training.corpora import load_corpus
from hf_offensive.training.recipes import resolve
from hf_offensive.training.run import run
from scripts.benchmark.measuring import like_sample, seconds, task_texts
from scripts.bundled.sources import Sources
from scripts.doc_sections import markdown_table

_STEPS = 300


def _training_rate(sources: Sources, folder: Path, **flags: str) -> float:
    fixed = {"task_name": "olid-a", "data_dir": str(sources.data_dir), "output_dir": str(folder), "do_train": True}
    settings = resolve(fixed | {"max_steps": _STEPS, "eval_strategy": "no"} | flags)
    return run(settings, load_corpus(settings.data)).results["train_samples_per_second"]


def _scoring(name: str, model: Path | None, texts: list[str], cpu: str, cpu_sample: int) -> list[str]:
    sample = like_sample(texts, cpu_sample)
    rates, scores = [], []
    for device, timed in (("cuda", texts), (cpu, sample)):
        detector = Detector.load(model, device=device)
        detector.predict(["warm up"])
        rates.append(len(timed) / seconds(partial(detector.predict, timed)))
        scores.append(np.array([list(one.scores.values()) for one in detector.predict(sample)]))
    return [f"`Detector`, {name}", *(f"{rate:,.0f}" for rate in rates), f"{np.abs(scores[0] - scores[1]).max():.0e}"]


def measure(sources: Sources) -> str:
    tweets = task_texts("olid-a", sources.data_dir)
    with TemporaryDirectory() as scratch:
        small, large = Path(scratch, "sylstm"), Path(scratch, "vgcn_bert")
        training = {
            "SyLSTM": _training_rate(sources, small, parser="random"),
            "VGCN-BERT on BERT-base": _training_rate(sources, large, model_type="vgcn_bert"),
        }
        rows = [[f"Training {name}, batches of 16", f"{rate:,.0f}", "-", "-"] for name, rate in training.items()]
        rows.append(_scoring("bundled model", None, tweets, "cpu", len(tweets)))
        rows.append(_scoring("that VGCN-BERT, on torch", large, tweets, "cpu:0", 500))
    devices = [torch.cuda.get_device_name(), f"Its host's {cpu_count()} cores"]
    return markdown_table(["OLID tweets a second", *devices, "Largest difference in a score"], rows)
