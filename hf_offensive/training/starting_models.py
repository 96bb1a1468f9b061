"""The model and tokenizer that training starts from."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedConfig

from hf_offensive.data.cleaning_tables import (
    build_multilingual_normalizer,
    build_sylstm_normalizer,
    build_vgcn_bert_normalizer,
)
from hf_offensive.data.corpus import Corpus, without_copies
from hf_offensive.data.npmi import normalize_adjacency, npmi_matrix
from hf_offensive.data.vocabulary import SPECIAL_TOKENS, word_vocabulary
from hf_offensive.errors import InputError
from hf_offensive.evaluation.label_names import most_general, usual_names
from hf_offensive.inference.checkpoint import Checkpoint
from hf_offensive.inference.description import Description
from hf_offensive.inference.torch_models import load_model, load_tokenizer
from hf_offensive.models.checkpoint_format import vocabulary_hash
from hf_offensive.models.configuration_sylstm import SyLSTMConfig
from hf_offensive.models.configuration_vgcn_bert import VGCNBertConfig
from hf_offensive.models.modeling_classifier import WindowedClassifier
from hf_offensive.models.modeling_sylstm import SyLSTMForSequenceClassification
from hf_offensive.models.modeling_vgcn_bert import VGCNBertForSequenceClassification
from hf_offensive.models.normalization import Normalizer
from hf_offensive.models.tokenization_cleaning import CleaningTokenizer
from hf_offensive.models.tokenization_sylstm import SyLSTMTokenizer
from hf_offensive.models.tokenization_vgcn_bert import VGCNBertTokenizer
from hf_offensive.models.windows import MULTI_LABEL
from hf_offensive.tables.labelled import class_key
from hf_offensive.training.arguments import ModelArguments
from hf_offensive.training.embeddings import load_vectors

Start = tuple[WindowedClassifier, CleaningTokenizer]


def label_settings(corpus: Corpus, class_weights: str = "none") -> dict[str, Any]:
    """Return the config values that describe a corpus's labels."""
    weights = None
    if class_weights == "balanced":
        labels = np.array(corpus.splits["train"]["labels"][:])
        if corpus.multi_label:
            weights = ((labels >= 0) & (labels < 0.5)).sum(0).clip(1) / (labels >= 0.5).sum(0).clip(1)
        else:
            weights = len(labels) / (len(corpus.labels) * np.bincount(labels, minlength=len(corpus.labels)).clip(1))
    return {
        "id2label": dict(enumerate(corpus.labels)),
        "label2id": {label: index for index, label in enumerate(corpus.labels)},
        "problem_type": MULTI_LABEL if corpus.multi_label else "single_label_classification",
        "harmless_labels": corpus.harmless,
        "class_weights": None if weights is None else weights.tolist(),
        "language": corpus.language,
    }


def new_sylstm(arguments: ModelArguments, corpus: Corpus, more_text: Sequence[str] = ()) -> Start:
    """Build a SyLSTM whose vocabulary is the training text's words, unless `tokenizer_name` gives one."""
    try:
        config = SyLSTMConfig(**{"parser": arguments.parser} | _settings(arguments, corpus, SyLSTMConfig))
    except ValueError as error:
        raise InputError(str(error)) from error
    normalizer = _normalizer(arguments.preprocessing or "sylstm")
    special: dict[str, Any] = {}
    if arguments.tokenizer_name is None:
        texts = [*corpus.splits["train"]["text"][:], *without_copies(more_text, corpus.held_out_texts())]
        vocabulary = word_vocabulary(map(normalizer.clean, texts), size=config.vocab_size)
    elif Path(arguments.tokenizer_name).is_file():
        vocabulary = Tokenizer.from_file(arguments.tokenizer_name)
    else:
        source = AutoTokenizer.from_pretrained(arguments.tokenizer_name, trust_remote_code=False)
        vocabulary = source.backend_tokenizer
        special = {name: token for name in ("pad_token", "unk_token") if (token := getattr(source, name))}
    vocabulary.post_processor = None
    vocabulary.no_truncation()
    vocabulary.no_padding()
    tokenizer = SyLSTMTokenizer(
        tokenizer_object=vocabulary,
        normalizer=normalizer,
        parser=config.parser,
        spacy_model=arguments.spacy_model,
        model_max_length=config.max_seq_length,
        **special,
    )
    config.vocab_size, config.pad_token_id = len(tokenizer), tokenizer.pad_token_id
    config.vocabulary_sha256 = vocabulary_hash(tokenizer.get_vocab())
    if arguments.embeddings == "random":
        return SyLSTMForSequenceClassification(config), tokenizer
    ids = {token: index for token, index in sorted(tokenizer.get_vocab().items()) if token not in SPECIAL_TOKENS}
    vectors = load_vectors(arguments.embeddings, list(ids))
    table = torch.from_numpy(np.stack(list(vectors.values())))
    config.embedding_size = table.shape[1]
    model = SyLSTMForSequenceClassification(config)
    # Sources differ a hundredfold in scale, and one learning rate must suit them all.
    table = table - table.mean(dim=0)
    model.sylstm.embed_tokens.weight.data[[ids[token] for token in vectors]] = 0.3 * table / table.std().clamp(min=1e-6)
    return model, tokenizer


def new_vgcn_bert(
    arguments: ModelArguments, corpus: Corpus, more_text: Sequence[str] = (), held_out: Sequence[str] = ()
) -> Start:
    """Wrap a pretrained encoder. The graph covers the training text and `more_text`, less copies of held-out text."""
    name = str(arguments.model_name_or_path)
    try:
        backbone = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        encoder_config = AutoConfig.from_pretrained(name, trust_remote_code=False, dtype=torch.float32)
        config = VGCNBertConfig(encoder_config=encoder_config, **_settings(arguments, corpus, VGCNBertConfig))
        lowercase = backbone.tokenize("Case") == backbone.tokenize("case")
        tokenizer = VGCNBertTokenizer.from_backbone(
            backbone,
            normalizer=_normalizer(arguments.preprocessing or "vgcn_bert", lowercase=lowercase),
            model_max_length=config.max_seq_length - config.num_graph_embeddings,
        )
        config.vocabulary_sha256 = vocabulary_hash(tokenizer.get_vocab())
        model = VGCNBertForSequenceClassification(config)
    except ValueError as error:
        raise InputError(str(error)) from error
    pretrained = AutoModel.from_pretrained(name, trust_remote_code=False, use_safetensors=True, dtype=torch.float32)
    model.vgcn_bert.encoder.load_state_dict(pretrained.state_dict())
    if config.num_graph_embeddings:
        texts = without_copies([*corpus.splits["train"]["text"][:], *more_text], [*corpus.held_out_texts(), *held_out])
        edges = npmi_matrix(
            tokenizer.content_ids(texts if arguments.graph == "npmi" else []),
            vocab_size=encoder_config.vocab_size,
            window=arguments.npmi_window,
            threshold=arguments.npmi_threshold,
        )
        model.vgcn_bert.set_graph(normalize_adjacency(edges, left_out=tokenizer.all_special_ids))
    return model, tokenizer


def from_checkpoint(arguments: ModelArguments, corpus: Corpus, *, training: bool) -> Start:
    """Open one of our checkpoints with its vocabulary and graph. It gets a new head if the labels differ."""
    source = str(arguments.model_name_or_path)
    saved, tokenizer = load_model(source), load_tokenizer(source)
    settings = _settings(arguments, corpus, type(saved.config))
    saved_labels = list(saved.config.id2label.values())
    same_labels = saved_labels == corpus.labels and saved.config.problem_type == settings["problem_type"]
    if not training:
        if not same_labels:
            raise InputError(f"{source} predicts {saved_labels}, but the data has {corpus.labels}. Add --do_train.")
        return saved, tokenizer
    # Thresholds were fitted to the old weights.
    settings |= {"thresholds": None, "block_thresholds": None, "conditional_thresholds": None}
    settings |= {"language_thresholds": None, "language_block_thresholds": None, "class_offsets": None}
    if not same_labels:
        settings |= {"label_parents": None, "label_meanings": None}
        settings |= {"rationale_head": False} if saved.config.model_type == "sylstm" else {}
    model = type(saved)(type(saved.config).from_dict(saved.config.to_dict() | settings))
    weights = {name: value for name, value in saved.state_dict().items() if same_labels or "classifier" not in name}
    try:
        model.load_state_dict(weights, strict=False)
    except RuntimeError as error:
        raise InputError(f"The flags change the shape of {source}, so its weights no longer fit: {error}") from error
    if not same_labels and saved.config.problem_type == MULTI_LABEL and (corpus.harmless or corpus.multi_label):
        _start_head_from_harm(model, saved, Checkpoint.open(source).description)
    return model, tokenizer


@torch.no_grad()
def _start_head_from_harm(model: WindowedClassifier, saved: WindowedClassifier, old: Description) -> None:
    """Start each harmful label from the old label of the same name, or else from the most general one.

    A label with a parent was predicted given that parent, so only its topmost ancestor can stand alone.
    """
    known = usual_names(list(old.labels))
    for row, label in model.config.id2label.items():
        name = known.get(class_key(label)) or most_general(old)
        source = list(old.labels).index([name, *old.ancestors(name)][-1])
        harmful = label not in model.config.harmless_labels
        model.classifier.weight[row] = saved.classifier.weight[source] * harmful
        model.classifier.bias[row] = saved.classifier.bias[source] * harmful


def _normalizer(kind: str, *, lowercase: bool = True) -> Normalizer:
    if kind == "vgcn_bert":
        return build_vgcn_bert_normalizer(lowercase=lowercase)
    if kind == "multilingual":
        return build_multilingual_normalizer()
    return build_sylstm_normalizer(undo_disguises=kind == "robust")


def _settings(arguments: ModelArguments, corpus: Corpus, config_class: type[PreTrainedConfig]) -> dict[str, Any]:
    given = {name: getattr(arguments, name) for name in ("max_seq_length", "num_graph_embeddings")}
    overrides = {name: value for name, value in given.items() if value is not None}
    try:
        overrides |= _read_overrides(arguments.config_overrides or "{}")
    except json.JSONDecodeError as error:
        raise InputError('--config_overrides takes JSON, or pairs such as "hidden_size=64,pooling=max".') from error
    if unknown := [name for name in overrides if not hasattr(config_class, name)]:
        raise InputError(f"A {config_class.model_type} model has no setting {unknown[0]}.")
    return label_settings(corpus, arguments.class_weights) | overrides


def _read_overrides(text: str) -> dict[str, Any]:
    if text.lstrip().startswith("{"):
        return json.loads(text)
    pairs = (pair.strip().partition("=") for pair in text.split(","))
    return {
        name: value if value.isalpha() and value not in ("true", "false") else json.loads(value)
        for name, _, value in pairs
    }
