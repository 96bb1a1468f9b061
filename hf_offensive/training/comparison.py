"""The figures before and after `hf-offensive train`, on the user's held-out texts and on the built-in check."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hf_offensive.data.corpus import Corpus
from hf_offensive.evaluation.general_check import error_rates, general_cases
from hf_offensive.evaluation.judging import judge_decision, label_flags
from hf_offensive.evaluation.label_names import usual_names
from hf_offensive.evaluation.metrics import Counts, area_under_curve, macro_f1
from hf_offensive.inference.detector import Detector
from hf_offensive.tables.labelled import class_key

NOTICEABLE_RISE = 0.01
"""Any training moves a few of the built-in check's texts across a threshold."""


class Change(NamedTuple):
    """One measure. `before` is None if there was no starting model, or none that had such an output."""

    measure: str
    before: float | None
    after: float


class Comparison(NamedTuple):
    """`own` has scores, where more is better. `general` has error rates."""

    held_out: int
    own: list[Change]
    general: list[Change]

    @property
    def own_worse(self) -> list[Change]:
        return [one for one in self.own if one.before is not None and one.after < one.before]

    @property
    def general_worse(self) -> list[Change]:
        return [one for one in self.general if one.before is not None and one.after > one.before + NOTICEABLE_RISE]


def compare_models(before: Detector | None, after: Detector, corpus: Corpus, language: str | None) -> Comparison:
    def changes(figures: dict[str, float], earlier: dict[str, float]) -> list[Change]:
        return [Change(measure, earlier.get(measure), value) for measure, value in figures.items()]

    own = dict(_own_figures(after, corpus, language))
    own_before = dict(_own_figures(before, corpus, language)) if before else {}
    cases = general_cases(after.description)
    general_before = error_rates(before, cases) if before and before.description.moderates else {}
    general = changes(error_rates(after, cases), general_before)
    return Comparison(len(corpus.splits["eval"]), changes(own, own_before), general)


def _own_figures(detector: Detector, corpus: Corpus, language: str | None) -> Iterator[tuple[str, float]]:
    texts, truth = corpus.splits["eval"]["text"][:], np.array(corpus.splits["eval"]["labels"][:])
    if not corpus.multi_label and not corpus.harmless:
        if set(detector.labels) == set(corpus.labels):
            chosen = [corpus.labels.index(str(one.label)) for one in detector.predict(texts, language=language)]
            yield "Macro F1", macro_f1(truth, np.array(chosen))
        return
    truth = truth if corpus.multi_label else np.eye(len(corpus.labels))[truth]
    yield from (_decision_figures(detector, corpus, language) if detector.description.moderates else ())
    harmful = [label for label in dict.fromkeys(corpus.labels) if label not in corpus.harmless]
    if corpus.multi_label or len(harmful) > 1:
        predictions, known = detector.predict(texts, language=language), usual_names(detector.labels)
        for label in (label for label in harmful if class_key(label) in known):
            column = truth[:, np.array(corpus.labels) == label].max(axis=1, keepdims=True)
            flags = label_flags(predictions, [known[class_key(label)]])
            yield f"F1 of {label}", float(Counts.of_labels(column, flags).f1[0])


def _decision_figures(detector: Detector, corpus: Corpus, language: str | None) -> Iterator[tuple[str, float]]:
    judged = judge_decision(detector, corpus.labelled("eval"), corpus.harmless, language)
    harmful = judged.truth[:, 0]
    yield "Macro F1 of the decision", macro_f1(harmful, judged.predicted[:, 0])
    if 0 < harmful.sum() < len(harmful):
        yield "AUC", area_under_curve(harmful, judged.scores[:, 0])
