"""The systems that read a frozen BERT's states: the two-channel BiLSTM, and the convolution over BERT."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel, AutoTokenizer, set_seed
from transformers.modeling_outputs import SequenceClassifierOutput

from hf_offensive.data.collator import GraphDataCollator
from hf_offensive.data.corpus import Corpus
from hf_offensive.models.layers_sequence import BiLSTM, MaskedBatchNorm
from hf_offensive.models.layers_tree import TreeConvolution
from hf_offensive.training.features import encode
from hf_offensive.training.recipes import Settings, cpu_has_bf16
from hf_offensive.training.starting_models import new_sylstm
from hf_offensive.training.trainer import GraphTrainer

_LONGEST_PIECE = 510


class FrozenEncoder:
    """An encoder's last states for each text, computed once and kept for every seed."""

    def __init__(self, name: str) -> None:
        device = "cuda" if torch.cuda.is_available() else "cpu"
        dtype = torch.bfloat16 if device == "cuda" or cpu_has_bf16() else torch.float32
        self._model = AutoModel.from_pretrained(name, dtype=dtype, trust_remote_code=False, use_safetensors=True).to(
            device
        )
        self._tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        self._states: dict[tuple[int, ...], Tensor] = {}
        self.width = self._model.config.hidden_size

    @staticmethod
    def _pieces(ids: Sequence[int]) -> list[tuple[int, ...]]:
        return [tuple(ids[start : start + _LONGEST_PIECE]) for start in range(0, len(ids), _LONGEST_PIECE)]

    @torch.no_grad()
    def add(self, texts: Sequence[Sequence[int]]) -> None:
        new = sorted({piece for ids in texts for piece in self._pieces(ids)} - self._states.keys(), key=len)
        for _, group in groupby(new, len):
            pieces = list(group)
            framed = torch.tensor(
                [[self._tokenizer.cls_token_id, *piece, self._tokenizer.sep_token_id] for piece in pieces]
            )
            states = [self._model(batch.to(self._model.device))[0][:, 1:-1].cpu() for batch in framed.split(64)]
            self._states.update(zip(pieces, torch.cat(states), strict=True))

    def states(self, ids: Sequence[int]) -> Tensor:
        return torch.cat([self._states[piece] for piece in self._pieces(ids)]).float()


class _Baseline(nn.Module):
    def __init__(self, config: Any) -> None:
        super().__init__()
        self.config = config

    def logits(self, input_ids: Tensor, states: Tensor, mask: Tensor, head_ids: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(
        self, input_ids: Tensor, states: Tensor, attention_mask: Tensor, labels: Tensor, head_ids: Tensor | None = None
    ) -> SequenceClassifierOutput:
        logits = self.logits(input_ids, states, attention_mask.bool(), 0 * input_ids if head_ids is None else head_ids)
        return SequenceClassifierOutput(loss=nn.functional.cross_entropy(logits, labels), logits=logits)


class TwoChannelBiLSTM(_Baseline):
    """One BiLSTM over learned embeddings and one over BERT's, whose final states go through an MLP."""

    def __init__(self, config: Any, width: int) -> None:
        super().__init__(config)
        self.embeddings = nn.Embedding(config.vocab_size, config.embedding_size)
        nn.init.normal_(self.embeddings.weight, std=0.02)
        self.channels = nn.ModuleList(
            BiLSTM(input_size=size, hidden_size=config.hidden_size, num_layers=2, dropout=config.lstm_dropout)
            for size in (config.embedding_size, width)
        )
        hidden = 2 * config.hidden_size
        self.head = nn.Sequential(nn.Linear(2 * hidden, hidden), nn.ReLU(), nn.Linear(hidden, config.num_labels))

    def logits(self, input_ids: Tensor, states: Tensor, mask: Tensor, head_ids: Tensor) -> Tensor:
        inputs = zip(self.channels, (self.embeddings(input_ids), states), strict=True)
        return self.head(torch.cat([channel(values, mask)[1] for channel, values in inputs], dim=-1))


class ConvolutionOverBert(_Baseline):
    """SyLSTM with BERT in the place of its BiLSTM. Without trees it is its own control."""

    def __init__(self, config: Any, width: int) -> None:
        super().__init__(config)
        self.convolution = TreeConvolution(
            input_size=width, output_size=config.graph_size, edge_weight=config.edge_weight
        )
        self.norm = MaskedBatchNorm(config.graph_size, momentum=config.batch_norm_momentum)
        self.feed_forward = nn.Sequential(
            nn.Dropout(config.graph_dropout), nn.Linear(config.graph_size, config.graph_size), nn.ReLU()
        )
        self.head = nn.Linear(width + config.graph_size, config.num_labels)

    def logits(self, input_ids: Tensor, states: Tensor, mask: Tensor, head_ids: Tensor) -> Tensor:
        heads = torch.where(head_ids > 0, head_ids - 1, torch.arange(mask.shape[1], device=mask.device))
        graph = self.feed_forward(self.norm(self.convolution(states, heads).relu(), mask))
        shares = (mask / mask.sum(dim=1, keepdim=True))[:, None]
        return self.head(torch.cat([shares @ states, shares @ graph], dim=-1)[:, 0])


def train_on_frozen_states(
    system: str, settings: Settings, corpus: Corpus, encoder: FrozenEncoder
) -> dict[str, np.ndarray]:
    """Train with SyLSTM's recipe, and return class indices for every split but `train`."""
    set_seed(settings.training.seed)
    template, tokenizer = new_sylstm(settings.model, corpus)
    model = (TwoChannelBiLSTM if system == "bilstm" else ConvolutionOverBert)(template.config, encoder.width)
    splits = {name: encode(split, tokenizer) for name, split in corpus.splits.items()}
    encoder.add([ids for split in splits.values() for ids in split["input_ids"][:]])
    pad = GraphDataCollator(tokenizer)

    def collate(features: Sequence[Mapping[str, Any]]) -> dict[str, Tensor]:
        states = [encoder.states(feature["input_ids"]) for feature in features]
        return pad(features) | {"states": pad_sequence(states, batch_first=True)}

    trainer = GraphTrainer(
        model=model,
        args=settings.training,
        processing_class=tokenizer,
        data_collator=collate,
        train_dataset=splits.pop("train"),
        eval_dataset=splits["eval"],
    )
    trainer.train()
    return {name: trainer.predict_by_length(split, prefix=name)[0].argmax(axis=1) for name, split in splits.items()}
