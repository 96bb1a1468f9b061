"""The pretrained models that the build and the benchmarks use, each at a fixed revision."""

from typing import NamedTuple

from huggingface_hub import snapshot_download


class Backbone(NamedTuple):
    name: str
    """A Hub id or, without a revision, a folder."""
    revision: str | None = None

    def folder(self) -> str:
        if self.revision is None:
            return self.name
        files = ["config.json", "model.safetensors", "tokenizer*.json", "special_tokens_map.json", "vocab.*"]
        return snapshot_download(self.name, revision=self.revision, allow_patterns=[*files, "merges.txt"])


MULTILINGUAL_MINILM = Backbone(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
)
MINILM = Backbone("sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41")
TOXIC_BERT = Backbone("unitary/toxic-bert", "4d6c22e74ba2fdd26bc4f7238f50766b045a0d94")
ROBERTA = Backbone("FacebookAI/roberta-large", "722cf37b1afa9454edce342e7895e588b6ff1d59")
XLM_ROBERTA = Backbone("FacebookAI/xlm-roberta-base", "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089")
ROBERTA_BASE = Backbone("FacebookAI/roberta-base", "e2da8e2f811d1448a5b465c236feacd80ffbac7b")
