"""The later training stages: a VGCN-BERT on the cut vocabulary learns the written messages, then from its errors."""

import re
from collections import Counter
from pathlib import Path

import pandas as pd
import torch
from transformers import set_seed

from hf_offensive import VGCNBertConfig, VGCNBertForSequenceClassification
from hf_offensive.data.cleaning_tables import build_multilingual_normalizer
from hf_offensive.hub.onnx_rewrites import round_weights
from hf_offensive.inference.masking import read_word_list
from hf_offensive.inference.torch_models import load_model, load_tokenizer
from hf_offensive.models.checkpoint_format import vocabulary_hash
from hf_offensive.training.starting_models import Start
from scripts.bundled.fitting import encoded, fit, save
from scripts.bundled.labels import LANGUAGES
from scripts.bundled.multilingual.adaptation import WINDOW
from scripts.bundled.multilingual.mixture import correcting_mixture, final_mixture
from scripts.bundled.multilingual.vocabulary import compact_graph, trimmed
from scripts.bundled.sources import MULTILINGUAL_SETS, Sources

# Each costs a position, and a message has about twenty.
_GRAPH = {"num_graph_embeddings": 1, "graph_hidden_size": 16}
TRAINING = {"per_device_train_batch_size": 48, "learning_rate": 1e-4, "warmup_steps": 0.03, "num_train_epochs": 1}


def _known_words(sources: Sources) -> list[str]:
    """The words, beyond each language's common ones, whose disguises the cleaning should undo."""
    counts = Counter(word for text in sources.written("train").text for word in re.findall(r"[^\W\d_]+", text.lower()))
    listed = (term for code in ("en", *LANGUAGES) for term, _ in read_word_list(code))
    return [*listed, *(word for word, count in counts.items() if count > 2)]


@torch.no_grad()
def _with_graph(sources: Sources, adapted: Path, mixture: pd.DataFrame) -> Start:
    plain = load_model(adapted)
    texts = [*mixture.text.unique(), *(text for name in MULTILINGUAL_SETS for text in sources.train(name).text[:6000])]
    tokenizer, kept = trimmed(load_tokenizer(adapted), build_multilingual_normalizer(_known_words(sources)), texts)
    tokenizer.model_max_length = WINDOW - _GRAPH["num_graph_embeddings"]
    settings = plain.config.to_dict() | _GRAPH | {"int8_embeddings": True, "language": [*LANGUAGES, "en"]}
    settings["encoder_config"]["vocab_size"] = len(kept)
    settings["vocabulary_sha256"] = vocabulary_hash(tokenizer.get_vocab())
    model = VGCNBertForSequenceClassification(VGCNBertConfig.from_dict(settings))
    model.load_state_dict(plain.state_dict(), strict=False)
    model.get_input_embeddings().store(plain.get_input_embeddings().weight[kept])
    model.vgcn_bert.set_graph(compact_graph(tokenizer.content_ids(texts), tokenizer))
    # At the usual scale the graph's embedding would start as nothing beside the position's, and stay so.
    assert model.vgcn_bert.graph is not None
    torch.nn.init.normal_(model.vgcn_bert.graph.projection.weight, std=0.25)
    return model, tokenizer


def train_final(sources: Sources, adapted: Path, english: Path, output: Path, scratch: Path) -> None:
    set_seed(0)
    mixture = final_mixture(sources, english)
    model, tokenizer = _with_graph(sources, adapted, mixture)
    data = encoded(mixture, tokenizer)
    fit((model, tokenizer), data, scratch, save_steps=400, logging_steps=100, **TRAINING)
    save((model, tokenizer), output)


def correct(sources: Sources, trained: Path, output: Path, scratch: Path) -> None:
    """Veiled abuse in the written messages makes any odd sentence look like it, which everyday ones put right."""
    set_seed(0)
    model, tokenizer = load_model(trained), load_tokenizer(trained)
    data = encoded(correcting_mixture(sources, trained), tokenizer)
    fit((model, tokenizer), data, scratch, save_steps=400, logging_steps=100, **TRAINING | {"learning_rate": 5e-5})
    round_weights(model)
    save((model, tokenizer), output)
