"""The settings that both models share."""

from typing import Any

from transformers import PreTrainedConfig

from .checkpoint_format import FORMAT_VERSION, check_format_version


class ClassifierConfig(PreTrainedConfig):
    """Labels, their meaning for moderation, and the window.

    Args:
        max_seq_length: The positions that the model reads at once. A longer text is scored in windows.
        long_text_discount: Past eight windows, a text's log-odds fall by this times ln(windows / 8).
        class_weights: A loss weight for each class or, with several labels, for each label's positive cases.
        label_parents: `{label: the label that it implies}`. The head then predicts a label
            given its parent, and the model returns the unconditional logit, which never exceeds the parent's.
        label_meanings: What each label means, in a phrase.
        harmless_labels: Labels that are never flagged.
        thresholds: The score at which each label is flagged. The default is 0.5, or 1/K for K exclusive classes.
        block_thresholds: The score at which a flagged label blocks a text. Other labels only ask for review.
        conditional_thresholds: For a label with a parent, the threshold on its score divided by the parent's.
        class_offsets: Log-odds added to labels only when one of several must be chosen, as in OLID C.
        language: The ISO 639-1 code of the language that the model can judge, a list of them, or None for no check.
        language_thresholds: `{language: thresholds}`, laid over `thresholds` for a text in that language.
        language_block_thresholds: The same for `block_thresholds`.
        vocabulary_sha256: Marks the vocabulary that the weights were trained with, so that another is refused.
    """

    format_version: int = FORMAT_VERSION
    max_seq_length: int = 128
    long_text_discount: float = 0.0
    class_weights: list[float] | None = None
    label_parents: dict[str, str] | None = None
    label_meanings: dict[str, str] | None = None
    harmless_labels: list[str] | None = None
    thresholds: dict[str, float] | None = None
    block_thresholds: dict[str, float] | None = None
    conditional_thresholds: dict[str, float] | None = None
    class_offsets: dict[str, float] | None = None
    language: str | list[str] | None = "en"
    language_thresholds: dict[str, dict[str, float]] | None = None
    language_block_thresholds: dict[str, dict[str, float]] | None = None
    vocabulary_sha256: str | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        check_format_version(self.format_version)
        # Each version only adds settings, whose defaults are the earlier behaviour.
        self.format_version = FORMAT_VERSION
