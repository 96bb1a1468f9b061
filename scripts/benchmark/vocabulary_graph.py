"""What VGCN-BERT's graph costs: to build, and in a training step beside the plain backbone."""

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
from scripts.benchmark.measuring import like_sample, seconds, task_texts
from scripts.bundled.sources import Sources
from scripts.doc_sections import markdown_table

_ENCODER = "google-bert/bert-base-uncased"
_TOKENS = 48
_EMBEDDINGS = 16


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


def _step(texts: list[str], embeddings: int, tokens: int) -> tuple[float, float, float]:
    """Return the seconds of a training step, the seconds of the graph module's part in it, and the peak memory."""
    corpus = Corpus({"train": Dataset.from_dict({"text": texts})}, ["NOT", "HOF"])
    model, tokenizer = new_vgcn_bert(ModelArguments("vgcn_bert", _ENCODER, num_graph_embeddings=embeddings), corpus)
    batch = tokenizer(
        sorted(texts, key=len)[-16:], truncation=True, max_length=tokens, padding="max_length", return_tensors="pt"
    )

    def timed(module: torch.nn.Module, loss: Callable[[], torch.Tensor]) -> float:
        optimizer = torch.optim.AdamW(module.train().parameters(), 1e-6, fused=True)

        def step() -> None:
            with torch.autocast("cpu", torch.bfloat16, enabled=cpu_has_bf16()):
                value = loss()
            value.backward()
            torch.nn.utils.clip_grad_norm_(module.parameters(), 1)
            optimizer.step()
            optimizer.zero_grad()

        step()
        return seconds(step, repeats=5)

    whole = timed(model, lambda: model(**batch, labels=torch.arange(16) % 2).loss)
    peak, graph = _peak_megabytes(), model.vgcn_bert.graph
    vectors = model.vgcn_bert.get_input_embeddings()(batch.input_ids).detach().requires_grad_()
    own = timed(graph, lambda: graph(batch.input_ids, vectors, batch.attention_mask).float().sum()) if graph else 0
    return whole, own, peak


def measure(sources: Sources) -> str:
    texts, tweets = task_texts("hasoc-a", sources.data_dir), sources.tweets["train"].text.tolist()
    steps = {
        f"Plain encoder, {_TOKENS} tokens": _alone(_step, texts, 0, _TOKENS),
        f"Plain encoder, {_TOKENS + _EMBEDDINGS} tokens": _alone(_step, texts, 0, _TOKENS + _EMBEDDINGS),
        f"VGCN-BERT, {_TOKENS} tokens and {_EMBEDDINGS} graph embeddings": _alone(_step, texts, _EMBEDDINGS, _TOKENS),
    }
    plain, _, plain_peak = next(iter(steps.values()))
    step_table = markdown_table(
        ["A step of 16 texts on BERT-base", "Time", "The graph module's own work", "Peak memory"],
        (
            [
                name,
                f"{1000 * whole:.0f} ms ({whole / plain:.2f}×)",
                f"{1000 * own:.0f} ms ({own / plain:.1%} of the first row)" if own else "-",
                f"{peak:,.0f} MB ({peak / plain_peak:.2f}×)",
            ]
            for name, (whole, own, peak) in steps.items()
        ),
    )
    builds = {count: _alone(_build, like_sample(tweets, count)) for count in (10_000, 100_000)}
    rows = ([f"{count:,}", f"{took:.2f} s", f"{peak:,.0f} MB"] for count, (took, peak) in builds.items())
    return f"{step_table}\n\n{markdown_table(['Tweets', 'Raw text to graph', 'Peak memory of the process'], rows)}"
