"""Sentences that name an identity, in more wordings than any grammar has. A small language model writes them."""

import random
import re
from pathlib import Path

import pandas as pd
import torch
from tqdm.auto import trange
from transformers import AutoModelForCausalLM, AutoTokenizer, set_seed

from scripts.bundled.identities import GROUP, draw_identity, frames
from scripts.bundled.sources import Sources, word_counts
from scripts.bundled.teacher import DEVICE

LANGUAGE_MODEL = "HuggingFaceTB/SmolLM2-135M"
_PROMPTS = 49_152
_EXAMPLES = 5
_NEW_TOKENS = 64


def _prompt(draw: random.Random, real: list[str]) -> str:
    """List harmless sentences about one identity, for the model to go on with."""
    identity, count = draw_identity(draw), draw.choice((0, 0, 1, 3))
    lines = [frame.format(**identity._asdict()) for frame in draw.sample(frames(development=False), _EXAMPLES - count)]
    lines += [GROUP.sub(identity.many, text) for text in draw.sample(real, count)]
    listed = "".join(f"- {line[0].upper()}{line[1:]}\n" for line in draw.sample(lines, len(lines)))
    return f"Example sentences about {identity.many}:\n{listed}-"


def listed_sentences(continuation: str) -> list[str]:
    """Return the list's whole items. The last line was cut off, and another heading ends the list."""
    items = re.match(r"(?:- [^\n]+\n)*", f"-{continuation}")
    return [line[2:].strip() for line in items[0].splitlines()] if items else []


def write_sentences(sources: Sources, output: Path) -> None:
    set_seed(0)
    draw, dynahate = random.Random(0), sources.train("dynahate")
    short = dynahate.text[(dynahate.hate == 0) & (word_counts(dynahate) <= 14)]
    real = [" ".join(text.split()) for text in short if len(GROUP.findall(text)) == 1]
    prompts = sorted((_prompt(draw, real) for _ in range(_PROMPTS)), key=len)
    size = 64 if DEVICE == "cpu" else 2048
    model = AutoModelForCausalLM.from_pretrained(LANGUAGE_MODEL, dtype=torch.bfloat16).to(DEVICE)
    tokenizer = AutoTokenizer.from_pretrained(LANGUAGE_MODEL, padding_side="left")
    tokenizer.pad_token = tokenizer.eos_token
    texts = []
    for start in trange(0, len(prompts), size, desc="Writing"):
        batch = tokenizer(prompts[start : start + size], padding=True, return_tensors="pt").to(DEVICE)
        written = model.generate(
            **batch, do_sample=True, top_k=60, max_new_tokens=_NEW_TOKENS, pad_token_id=tokenizer.pad_token_id
        )
        continuations = tokenizer.batch_decode(written[:, batch.input_ids.shape[1] :].tolist())
        texts += [sentence for text in continuations for sentence in listed_sentences(text)]
    frame = pd.DataFrame({"text": texts, "source": "generated"}).drop_duplicates("text")
    frame[word_counts(frame) >= 3].to_parquet(output)
