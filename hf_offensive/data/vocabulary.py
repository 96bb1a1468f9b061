"""The word vocabulary of the SyLSTM paper."""

from collections.abc import Iterable

from tokenizers import Tokenizer, models, pre_tokenizers, trainers

SPECIAL_TOKENS = ("[PAD]", "[UNK]")


def word_vocabulary(cleaned_texts: Iterable[str], *, size: int) -> Tokenizer:
    """Return a tokenizer of the most frequent words, `size` entries at most."""
    tokenizer = Tokenizer(models.WordLevel(unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    trainer = trainers.WordLevelTrainer(vocab_size=size, special_tokens=list(SPECIAL_TOKENS), show_progress=False)
    tokenizer.train_from_iterator(cleaned_texts, trainer)
    return tokenizer
