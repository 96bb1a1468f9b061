"""Small random models, and ways to run programs against them."""

import string
import subprocess
import sys
from pathlib import Path

import torch
import transformers
from datasets import Dataset
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers

from hf_offensive.data.corpus import Corpus
from hf_offensive.training.arguments import ModelArguments
from hf_offensive.training.run import main
from hf_offensive.training.starting_models import new_sylstm, new_vgcn_bert
from tests.samples import labelled_texts

ROOT = Path(__file__).parents[1]
TEXTS = [text for text, _ in labelled_texts(90)]
BACKBONES = ("bert", "roberta", "distilbert", "minilm", "modernbert")


def train(folder, *flags):
    main(
        [
            "--output_dir",
            str(folder),
            "--do_train",
            "--do_eval",
            "--do_predict",
            "--disable_tqdm",
            "true",
            *map(str, flags),
        ]
    )
    return folder


def corpus(*, multi_label=False):
    labels = [[index % 2, -1.0, 1.0] if multi_label else index % 3 for index in range(len(TEXTS))]
    return Corpus(
        {"train": Dataset.from_dict({"text": TEXTS, "labels": labels})},
        ["a", "b", "c"],
        ["a"] * (not multi_label),
        multi_label,
    )


def sylstm(*, multi_label=False, parser="builtin", **arguments):
    torch.manual_seed(0)
    return new_sylstm(ModelArguments(parser=parser, **arguments), corpus(multi_label=multi_label))


def vgcn_bert(backbone, *, multi_label=False, **arguments):
    torch.manual_seed(0)
    return new_vgcn_bert(ModelArguments("vgcn_bert", str(backbone), **arguments), corpus(multi_label=multi_label))


def _tokenizer(*, byte_level):
    special = ["[CLS]", "[PAD]", "[SEP]", "[UNK]"]
    if byte_level:
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(vocab_size=480, special_tokens=special, initial_alphabet=alphabet)
        tokenizer.train_from_iterator(TEXTS, trainer)
    else:
        # Listed, because WordPiece's trainer gives other ids on each run.
        words = sorted({*" ".join(TEXTS).lower().replace(",", "").split(), "zebra", "cricket", "case", "more"})
        letters = [prefix + letter for prefix in ("", "##") for letter in string.ascii_lowercase]
        tokens = dict.fromkeys([*special, *words, *letters, *string.punctuation])
        tokenizer = Tokenizer(models.WordPiece({token: index for index, token in enumerate(tokens)}, unk_token="[UNK]"))
        tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.TemplateProcessing(
        "[CLS] $A [SEP]", special_tokens=[("[CLS]", 0), ("[SEP]", 2)]
    )
    return tokenizer


def write_backbones(folder):
    """Write each family's architecture at a tiny size. MiniLM is a BERT whose tokenizer is saved truncating."""
    ids = {"vocab_size": 512, "pad_token_id": 1, "initializer_range": 0.2}
    size = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 48, **ids}
    frame = {"cls_token_id": 0, "bos_token_id": 0, "sep_token_id": 2, "eos_token_id": 2}
    configs = {
        "bert": transformers.BertConfig(**size),
        "roberta": transformers.RobertaConfig(**size),
        "distilbert": transformers.DistilBertConfig(dim=32, n_layers=2, n_heads=2, hidden_dim=48, **ids),
        "minilm": transformers.BertConfig(**size),
        "modernbert": transformers.ModernBertConfig(**size, **frame),
        "gpt2": transformers.GPT2Config(n_embd=32, n_layer=1, n_head=2, vocab_size=512, bos_token_id=0, eos_token_id=2),
    }
    for name, config in configs.items():
        torch.manual_seed(0)
        transformers.AutoModel.from_config(config).save_pretrained(folder / name)
        tokenizer = _tokenizer(byte_level=name in ("roberta", "modernbert"))
        if name == "minilm":
            tokenizer.enable_truncation(8)
            tokenizer.enable_padding(length=8, pad_id=1)
        tokens = {f"{kind}_token": f"[{kind.upper()}]" for kind in ("cls", "pad", "sep", "unk")}
        transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **tokens).save_pretrained(folder / name)
    return {name: folder / name for name in configs}


def run_python(program, *arguments, without=(), **options):
    """Run a program in a new process in which the modules `without` cannot be imported, and return its output."""
    blocker = f"import sys; sys.modules.update(dict.fromkeys({list(without)!r}))\n"
    done = subprocess.run(
        [sys.executable, "-c", blocker + program, *map(str, arguments)], capture_output=True, text=True, **options
    )
    assert done.returncode == 0, (done.stderr or done.stdout)[-3000:]
    return done.stdout
