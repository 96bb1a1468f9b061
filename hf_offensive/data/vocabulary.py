"""The word vocabulary of the SyLSTM paper."""

from collections import Counter
from collections.abc import Iterable

from tokenizers import Tokenizer, models, pre_tokenizers

SPECIAL_TOKENS = ("[PAD]", "[UNK]")


def word_vocabulary(cleaned_texts: Iterable[str], *, size: int) -> Tokenizer:
    """Return a tokenizer of the most frequent words, `size` entries at most."""
    counts = Counter(word for text in cleaned_texts for word in text.split())
    words = [*SPECIAL_TOKENS, *(word for word, _ in counts.most_common(size - len(SPECIAL_TOKENS)))]
    tokenizer = Tokenizer(models.WordLevel({word: index for index, word in enumerate(words)}, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return tokenizer
