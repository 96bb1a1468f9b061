"""A training file's languages, and whether a model can read it."""

from collections import Counter
from collections.abc import Sequence

from hf_offensive.errors import InputError
from hf_offensive.inference.checkpoint import BUNDLED_MODELS, Checkpoint
from hf_offensive.inference.description import Description
from hf_offensive.inference.reading import Router, language_code, language_identifier
from hf_offensive.models.language_weighing import ENGLISH
from hf_offensive.models.language_words import UNKNOWN
from hf_offensive.models.tokenization_cleaning import CleaningTokenizer

_SAMPLE = 500
_LEAST_READ = 0.8
_LEAST_SHARE = 0.05
_MOST_UNKNOWN_TOKENS = 0.3
_ANOTHER_ENCODER = (
    "Train an encoder that does, as with --model-type vgcn_bert --model FacebookAI/xlm-roberta-base. "
    "If the language is named wrongly, pass --language."
)


def _sample(texts: Sequence[str]) -> Sequence[str]:
    return texts[:: -(-len(texts) // _SAMPLE)]


def text_languages(texts: Sequence[str], stated: str | None = None) -> list[str]:
    """Return the codes of the texts' languages, the commonest first. Stray texts in others do not count."""
    if stated:
        return [language_code(stated)]
    identifier = language_identifier()
    found = [(text, identifier.identify(text)) for text in _sample(texts)]
    if sum(languages.main == "en" for _, languages in found) > _LEAST_READ * len(found):
        return ["en"]
    # A text that shows no language is taken for English, which among foreign ones it probably is not.
    counts = Counter(one.main for text, one in found if one != ENGLISH or identifier.shows_english(text))
    if counts.most_common(1)[0][0] == UNKNOWN:
        raise InputError("The language of the training text cannot be told. Pass --language with its ISO 639-1 code.")
    common = [code for code, count in counts.most_common() if count >= _LEAST_SHARE * counts.total()]
    return [code for code in common or counts if code != UNKNOWN]


def readable(description: Description, texts: Sequence[str], stated: str | None = None) -> list[bool]:
    """Return whether the model reads each text."""
    router, code = Router([description]), language_code(stated) if stated else None
    return [bool(router.route(text, code).readers) for text in texts]


def _reads_most(description: Description, texts: Sequence[str], stated: str | None) -> bool:
    read = readable(description, _sample(texts), stated)
    return sum(read) >= _LEAST_READ * len(read)


def bundled_reader(texts: Sequence[str], stated: str | None = None) -> Checkpoint:
    """Return the first bundled model that reads the texts."""
    for checkpoint in (Checkpoint.open(folder) for folder in BUNDLED_MODELS.values() if folder.exists()):
        if _reads_most(checkpoint.description, texts, stated):
            return checkpoint
    languages = ", ".join(text_languages(texts, stated))
    raise InputError(f"The training text is in {languages}, and no bundled model reads it. {_ANOTHER_ENCODER}")


def check_reads(name: str, description: Description, texts: Sequence[str], stated: str | None = None) -> None:
    if not _reads_most(description, texts, stated):
        raise InputError(
            f"The training text is in {', '.join(text_languages(texts, stated))}, but {name} reads "
            f"{', '.join(description.languages or ())}. Start from a checkpoint that reads it. {_ANOTHER_ENCODER}"
        )


def check_vocabulary_covers(tokenizer: CleaningTokenizer, texts: Sequence[str]) -> None:
    """Refuse a vocabulary to which much of the text is one unknown token, whatever language it claims."""
    cleaned = [tokenizer.normalizer.clean(text) for text in _sample(texts)]
    encodings = tokenizer.backend_tokenizer.encode_batch(cleaned, add_special_tokens=False)
    ids = [token for encoding in encodings for token in encoding.ids]
    if (share := ids.count(tokenizer.unk_token_id) / max(len(ids), 1)) > _MOST_UNKNOWN_TOKENS:
        raise InputError(
            f"{share:.0%} of the training text's tokens are unknown to the model, which does not read it. "
            f"{_ANOTHER_ENCODER}"
        )
