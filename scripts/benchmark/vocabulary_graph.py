"""What VGCN-BERT's graph costs: to build, and in a training step beside the plain backbone."""

import statistics
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import torch
from datasets import Dataset
from transformers import AutoTokenizer

from hf_offensive import VGCNBertTokenizer
from hf_offensive.data.cleaning_tables import build_vgcn_bert_normalizer
from hf_offensive.data.corpus import Corpus
from hf_offensive.data.npmi import normalize_adjacency, npmi_matrix
from hf_offensive.training.arguments import ModelArguments
from hf_offensive.training.recipes import cpu_has_bf16
from hf_offensive.training.starting_models import new_vgcn_bert
from hf_offensive.training.trainer import use_plain_attention
from scripts.benchmark.measuring import like_sample, seconds, task_texts
from scripts.bundled.sources import Sources
from scripts.doc_sections import markdown_table

_ENCODER = "google-bert/bert-base-uncased"
_SHAPES = {
    "Plain encoder, 48 tokens": (0, 48),
    "Plain encoder, 64 tokens": (0, 64),
    "VGCN-BERT, 48 tokens and 16 graph embeddings": (16, 48),
}


def _peak_megabytes() -> float:
    """Linux's own figure for this program, which unlike `ru_maxrss` is not inherited from the parent."""
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) * 1024 / 1e6


def _alone(work: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def _build(texts: list[str]) -> tuple[float, float]:
    backbone = AutoTokenizer.from_pretrained(_ENCODER)
    tokenizer = VGCNBertTokenizer.from_backbone(backbone, normalizer=build_vgcn_bert_normalizer(lowercase=True))
    took = seconds(lambda: normalize_adjacency(npmi_matrix(tokenizer.content_ids(texts), vocab_size=len(tokenizer))))
    return took, _peak_megabytes()


def _stepper(module: torch.nn.Module, loss: Callable[[], torch.Tensor]) -> Callable[[], None]:
    optimizer = torch.optim.AdamW(module.train().parameters(), 1e-6, fused=True)

    def step() -> None:
        with torch.autocast("cpu", torch.bfloat16, enabled=cpu_has_bf16()):
            value = loss()
        value.backward()
        torch.nn.utils.clip_grad_norm_(module.parameters(), 1)
        optimizer.step()
        optimizer.zero_grad()

    return step


def _steps(texts: list[str], embeddings: int, tokens: int) -> list[Callable[[], None]]:
    """Return a training step of the whole model and, if it has one, of its graph module alone."""
    corpus = Corpus({"train": Dataset.from_dict({"text": texts})}, ["NOT", "HOF"])
    model, tokenizer = new_vgcn_bert(ModelArguments("vgcn_bert", _ENCODER, num_graph_embeddings=embeddings), corpus)
    use_plain_attention(model)
    batch = tokenizer(
        sorted(texts, key=len)[-16:], truncation=True, max_length=tokens, padding="max_length", return_tensors="pt"
    )
    steps = [_stepper(model, lambda: model(**batch, labels=torch.arange(16) % 2).loss)]
    if graph := model.vgcn_bert.graph:
        vectors = model.get_input_embeddings()(batch.input_ids).detach().requires_grad_()
        steps.append(_stepper(graph, lambda: graph(batch.input_ids, vectors, batch.attention_mask).float().sum()))
    return steps


def _step_memory(texts: list[str], embeddings: int, tokens: int) -> float:
    seconds(_steps(texts, embeddings, tokens)[0], repeats=3)
    return _peak_megabytes()


def _step_times(texts: list[str]) -> list[float]:
    """The steps take turns in one process, so that drift in the machine's speed favours none."""
    steps = [step for shape in _SHAPES.values() for step in _steps(texts, *shape)]
    rounds = [[seconds(step) for step in steps] for _ in range(8)]
    return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]


def measure(sources: Sources) -> str:
    texts, tweets = task_texts("hasoc-a", sources.data_dir), sources.tweets["train"].text.tolist()
    *times, own = _alone(_step_times, texts)
    peaks = [_alone(_step_memory, texts, *shape) for shape in _SHAPES.values()]
    steps = [
        [name, f"{1000 * took:.0f} ms ({took / times[0]:.2f}×)", f"{peak:,.0f} MB ({peak / peaks[0]:.2f}×)"]
        for name, took, peak in zip(_SHAPES, times, peaks, strict=True)
    ]
    steps.append(["Its graph module alone", f"{1000 * own:.0f} ms ({own / times[0]:.1%} of the first row)", "-"])
    step_table = markdown_table(["A step of 16 texts on BERT-base", "Time", "Peak memory"], steps)
    builds = {count: _alone(_build, like_sample(tweets, count)) for count in (10_000, 100_000)}
    rows = ([f"{count:,}", f"{took:.2f} s", f"{peak:,.0f} MB"] for count, (took, peak) in builds.items())
    return f"{step_table}\n\n{markdown_table(['Tweets', 'Raw text to graph', 'Peak memory of the process'], rows)}"
