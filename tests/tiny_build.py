"""Everything that the bundled models' build reads, at a tiny size."""

import json
import string
from itertools import count

import pandas as pd
import torch
import transformers
from datasets import Dataset
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from hf_offensive.data.corpus import Corpus
from hf_offensive.training.arguments import ModelArguments
from hf_offensive.training.starting_models import new_sylstm
from scripts.bundled.fitting import save
from scripts.bundled.labels import JIGSAW_LABELS, LABEL_PARENTS, LABELS
from scripts.bundled.sources import ENGLISH_SETS, MULTILINGUAL_SETS
from tests.samples import labelled_texts, write_tasks

_MEASURING = {
    "english": ["conda", "toxicr", "toxigen", "crisis", "openai_moderation", "holistic_bias"],
    "multilingual": ["multi_jigsaw_test", "multi_hatecheck", "fr_toxifrench_bench"],
}
_FLAGS = ["offensive", "hate", "sexual", "self_harm", "violence", "unsafe"]
_VOTES = ["obscene", "insult", "homophobia", "racism", "misogyny", "xenophobia"]
_TAGS = ["insult", "threat", "hate", "advance", "despair", "urge,swear"]
_numbers = count()


def _rows(size):
    """No text occurs twice, in any set."""
    texts = [(f"{text} {next(_numbers)}.", int(rude)) for text, rude in labelled_texts(size)]
    return pd.DataFrame(texts, columns=["text", "rude"])


def _splits(size=6):
    return pd.concat([_rows(size).assign(split=split) for split in ("train", "dev", "test")])


def _write(frame, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    frame.to_csv(path, index=False, **options)


def write_data(folder):
    data = write_tasks(folder / "data")
    for group, names in (("english", ENGLISH_SETS), ("multilingual", MULTILINGUAL_SETS)):
        for name in (*names, *_MEASURING[group]):
            rows = _splits()
            rows = rows.assign(**dict.fromkeys(_FLAGS + _VOTES * (name == "pt_toldbr"), rows.rude))
            rows = rows.assign(lang="de", english=rows.text) if group == "multilingual" else rows
            _write(rows, data / group / f"{name}.csv.gz")
    rows = _splits(30).rename(columns={"text": "comment_text"})
    _write(
        rows.assign(**dict.fromkeys([*JIGSAW_LABELS, "identity_hate"], rows.rude)),
        data / "jigsaw/toxic_comments.csv.gz",
    )
    _write(_splits().rename(columns={"rude": "label"}), data / "dynahate/dynahate.csv.gz")
    for name, split in {"train": "train", "validation": "dev", "test": "test"}.items():
        _write(_rows(6).rename(columns={"rude": "label_gold"}).assign(split=split), data / f"hatemoji/build_{name}.csv")
    rows = _rows(6).assign(post_label="normal", in_official_val_or_test=[0, 1] * 3)
    _write(rows.assign(post_tokens=rows.text.str.split()), data / "hatexplain/hatexplain.csv.gz")
    for name in ("tsd_train.csv.gz", "tsd_trial.csv", "tsd_test.csv"):
        _write(_rows(6).drop(columns="rude").assign(spans="[2, 3, 4]"), data / "toxic_spans" / name)
    for name in ("tweets/unlabelled.txt.gz", "aave_pairs/aave_samples.txt", "aave_pairs/sae_samples.txt"):
        _write(_rows(9).text.str.replace(",", ""), data / name, header=False)
    (folder / "cases").mkdir()
    cases = ({"kind": "insult", "text": text, "expect": "flag" if rude else "allow"} for text, rude in _rows(9).values)
    (folder / "cases/messages.jsonl").write_text("\n".join(map(json.dumps, cases)))
    return data


def write_corpus(folder):
    for language in ("en", "de", "pl"):
        for split in ("train", "dev", "test"):
            lines = (
                f"{_TAGS[row // 3 % 6] if rude else 'ok'}\t{text}\n"
                for row, (text, rude) in enumerate(_rows(36).values)
            )
            (folder / language / split).mkdir(parents=True)
            (folder / language / split / "brief.tsv").write_text("".join(["# A brief.\n", *lines]))
    return folder


def write_previous(folder):
    """A SyLSTM of 0.2.0's kind: word pieces, the first eleven labels and a rationale head."""
    letters = [prefix + letter for prefix in ("", "##") for letter in string.printable[:94]]
    vocabulary = Tokenizer(models.WordPiece(dict(zip(["[PAD]", "[UNK]", *letters, "your"], count(), strict=False))))
    vocabulary.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    folder.mkdir()
    vocabulary.save(str(folder / "tokenizer.json"))
    settings = {"embedding_size": 8, "hidden_size": 4, "graph_size": 4, "rationale_head": True}
    arguments = ModelArguments(
        preprocessing="robust",
        parser="builtin",
        tokenizer_name=str(folder / "tokenizer.json"),
        config_overrides=json.dumps(settings | {"label_parents": LABEL_PARENTS}),
    )
    torch.manual_seed(0)
    model, tokenizer = new_sylstm(arguments, Corpus({"train": Dataset.from_dict({})}, LABELS[:11], multi_label=True))
    model.classifier.bias.data -= 4
    save((model, tokenizer), folder)
    return folder


def write_encoder(folder):
    """A classifier with a unigram vocabulary, as the multilingual backbone has. It stands for every pretrained model."""
    special = ["<s>", "<pad>", "</s>", "<unk>"]
    words = {f"▁{word}" for text, _ in labelled_texts(90) for word in text.lower().replace(",", "").split()}
    pieces = [*special, "▁", *string.printable[:94], "▁unusedpiece", *sorted(words)]
    tokenizer = Tokenizer(models.Unigram([(piece, -5.0) for piece in pieces], 3))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()])
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)])
    names = dict(zip(("cls_token", "pad_token", "sep_token", "unk_token"), special, strict=True))
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **names).save_pretrained(folder)
    size = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    torch.manual_seed(0)
    config = transformers.BertConfig(vocab_size=len(pieces), pad_token_id=1, **size)
    transformers.BertForSequenceClassification(config).save_pretrained(folder)
    return folder
