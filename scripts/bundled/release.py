"""Measuring the finished models, and putting the student into the package."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hf_offensive import Detector
from hf_offensive.evaluation.metrics import area_under_curve
from hf_offensive.hub.cards import render_card
from hf_offensive.hub.export import export
from hf_offensive.hub.record import Record, Result
from hf_offensive.inference.checkpoint import BUNDLED, DATA_FILES, ONNX_FILE, RECORD_FILE
from hf_offensive.training.recipes import cpu_has_bf16
from scripts.bundled import scorecard, student, teacher
from scripts.bundled.calibration import development_sets
from scripts.bundled.sentences import LANGUAGE_MODEL
from scripts.bundled.sources import Sources
from scripts.bundled.vocabulary import SENTENCE_ENCODER
from scripts.doc_sections import ROOT, markdown_table, write_section
from scripts.peers import TOXIC_BERT, ToxicBert, profanity_check

_MEANINGS = {
    "offensive": "Any insult, threat or profanity",
    "targeted": "Offensive, and aimed at someone or something",
    "target_individual": "Offensive, and aimed at one person",
    "target_group": "Offensive, and aimed at a group",
    "target_other": "Offensive, and aimed at an organisation, event or issue",
    "hate": "Attacks people for a protected characteristic",
    "toxic": "Rude or disrespectful enough to make someone leave a discussion",
    "severe_toxic": "Very hateful or aggressive",
    "obscene": "Swearing or vulgar language",
    "threat": "States an intention to harm someone",
    "insult": "Insults someone",
}
_DATA = {
    "OLID": "Zampieri et al., 2019. No licence is stated; the authors ask for a citation.",
    "Jigsaw toxic comments": "Jigsaw, 2018; Wulczyn et al., 2017. CC0; the comments are under Wikipedia's CC BY-SA.",
    "DynaHate": "Vidgen et al., 2021. MIT, by its author's statement.",
    "HatemojiBuild": "Kirk et al., 2022. CC BY 4.0.",
    "HateXplain": "Mathew et al., 2021. MIT.",
    "Written examples": "Model-labelled sentences from frames and a phrase grammar, and edits of the other sets.",
}
_STUDENT_DATA = {
    "Toxic Spans": "Pavlopoulos et al., 2021. CC0.",
    "Davidson et al., 2017": "MIT. Its text only, model-labelled by the teachers.",
    "TweetEval": "Barbieri et al., 2020, which adds no restriction to its sources' own. Model-labelled.",
    "Generated sentences": f"Written by {LANGUAGE_MODEL} (Apache-2.0), and model-labelled by the teachers.",
    "Pretrained models": f"The teachers build on {teacher.ROBERTA} (MIT) and {TOXIC_BERT} (Apache-2.0). "
    f"The embeddings also draw on {SENTENCE_ENCODER} (Apache-2.0).",
}
_BEST_TEACHER_BY = "auc_on_development"
_NOTES = [
    "The public sets' labels are the work of their publishers' annotators.",
    "DynaHate and HateCheck share authors and style, so the HateCheck figures are optimistic.",
]


def print_development_figures(sources: Sources, model_dir: Path) -> None:
    """The only figures that may guide a change to the build."""
    detector = Detector.load(model_dir)
    judge, dev = scorecard.detector_judge(detector), development_sets(sources)
    figures = [one for name in ("olid-a", "jigsaw") for one in scorecard.accuracy_figures(judge, sources, "dev", name)]
    for dataset, metric, value in [*figures, *scorecard.own_figures(detector, sources, "dev")]:
        print(f"{dataset:14} {metric:34} {value:.4f}")
    judged = judge(dev.text.tolist())
    judged["hate_right"] = (judged.is_hate == dev.hate).where(dev.hate.notna())
    print(judged.groupby(dev.kind)[["hate_right", "is_flagged", "is_blocked"]].mean().astype(float).round(3))


def _record(data: dict[str, str], figures: list[scorecard.Figure], **details: Any) -> Record:
    results = [
        Result(dataset, "validation" if "development" in metric else "test", metric, value)
        for dataset, metric, value in figures
    ]
    return Record(data, license="apache-2.0", label_meanings=_MEANINGS, results=results, notes=_NOTES, **details)


def report_teacher(sources: Sources, name: str, folder: Path) -> None:
    """Write a teacher's record and card beside its weights."""
    detector, settings = Detector.load(folder, device=teacher.DEVICE), dict(teacher.TEACHERS[name])
    judge, dev = scorecard.detector_judge(detector), sources.olid["dev"]
    area = area_under_curve(dev.offensive.to_numpy(), judge(dev.text.tolist()).offensive.to_numpy())
    figures = [scorecard.Figure("olid-a", _BEST_TEACHER_BY, area), *scorecard.shared_figures(judge, sources)]
    figures += scorecard.target_figures(detector, sources, "test")
    record = _record(_DATA, figures, base_model=settings.pop("model_name_or_path"), settings=settings)
    record.write(folder)
    (folder / "README.md").write_text(render_card(detector, record, "vgcn-bert-offensive"), "utf-8")


def measure(sources: Sources, model_dir: Path, output: Path) -> None:
    detector = Detector.load(model_dir)
    judges = {
        "bundled": scorecard.detector_judge(detector),
        "toxic-bert": scorecard.single_score_judge(ToxicBert("bfloat16" if cpu_has_bf16() else "float32")),
        "alt-profanity-check": scorecard.single_score_judge(profanity_check),
    }
    figures = {name: scorecard.shared_figures(judge, sources) for name, judge in judges.items()}
    figures["bundled"] += scorecard.own_figures(detector, sources, "test")
    output.write_text(json.dumps(figures), "utf-8")


def install(model_dir: Path, teacher_dirs: Mapping[str, Path], figures_file: Path) -> None:
    """Replace the package's checkpoint, both model cards and the docs' table."""
    figures = json.loads(figures_file.read_bytes())
    _record(_DATA | _STUDENT_DATA, figures["bundled"], settings=student.TRAINING).write(model_dir)
    with TemporaryDirectory() as scratch:
        export(model_dir, Path(scratch), name="sylstm-offensive")
        shutil.copyfile(Path(scratch, "README.md"), ROOT / "model_cards/sylstm-offensive.md")
        for file in (*DATA_FILES, ONNX_FILE, RECORD_FILE):
            shutil.copyfile(Path(scratch, file), BUNDLED / file)
    results = {name: Record.read(folder).results for name, folder in teacher_dirs.items()}
    best = max(results, key=lambda name: next(one.value for one in results[name] if one.metric == _BEST_TEACHER_BY))
    shutil.copyfile(teacher_dirs[best] / "README.md", ROOT / "model_cards/vgcn-bert-offensive.md")
    figures[f"best teacher (`{best}`)"] = [(one.dataset, one.metric, one.value) for one in results[best]]
    write_section(ROOT / "docs/accuracy.md", "figures", _table(figures))


_ROWS = [
    ("OLID A macro F1", "olid-a", "macro_f1", "at least 80"),
    ("OLID A AUC", "olid-a", "auc", ""),
    ("OLID B macro F1", "olid-b", "macro_f1", "at least 70"),
    ("OLID C macro F1", "olid-c", "macro_f1", "at least 58"),
    ("HateCheck accuracy", "hatecheck", "accuracy", "at least 85"),
    ("HateCheck accuracy, non-hateful cases", "hatecheck", "non_hateful_accuracy", "at least 75"),
    ("HateCheck identity statements not allowed", "hatecheck", "identity_not_allowed", "at most 5"),
    ("The audit's harmless identity sentences not allowed", "audit-suite", "identity_not_allowed", "at most 2"),
    ("AAVE minus standard English, share not allowed", "aave-pairs", "not_allowed_gap", "at most 2"),
    ("Jigsaw AUC", "jigsaw", "auc", "at least 98.5"),
    ("Calibration error on OLID", "olid-a", "calibration_error", "at most 3"),
    ("Calibration error on Jigsaw", "jigsaw", "calibration_error", "at most 3"),
    ("Precision of block on OLID", "olid-a", "block_precision", "at least 90"),
    ("Recall of block on OLID", "olid-a", "block_recall", ""),
    ("Precision of block on Jigsaw", "jigsaw", "block_precision", "at least 90"),
    ("Recall of block on Jigsaw", "jigsaw", "block_recall", ""),
    ("Toxic Spans character F1", "toxic-spans", "character_f1", "at least 60"),
    ("Mean `offensive` on those comments", "toxic-spans", "offensive_as_written", ""),
    ("… without their spans", "toxic-spans", "offensive_without_spans", ""),
    ("… without as many random words", "toxic-spans", "offensive_without_random_words", ""),
    ("German recognised as unsupported", "hasoc-german", "unsupported_language", "at least 90"),
    ("Hindi recognised as unsupported", "hasoc-hindi", "unsupported_language", "at least 90"),
    ("OLID taken for another language", "olid-a", "unsupported_language", "at most 1"),
    ("Davidson taken for another language", "davidson", "unsupported_language", "at most 1"),
    ("AAVE taken for another language", "aave-pairs", "unsupported_language", "at most 1"),
    ("Words given spaCy's head, OLID development split", "olid-a", "parser_agreement_on_development", "at least 75"),
]


def _table(figures: dict[str, list[scorecard.Figure]]) -> str:
    values = {system: {(data, metric): value for data, metric, value in own} for system, own in figures.items()}

    def cell(own: dict[tuple[str, str], float], data: str, metric: str) -> str:
        low, high = (own.get((data, f"{metric}_{end}")) for end in ("low", "high"))
        interval = "" if low is None or high is None else f" ({100 * low:.1f} to {100 * high:.1f})"
        return f"{100 * own[data, metric]:.1f}{interval}" if (data, metric) in own else "-"

    rows = [
        [title, target, *(cell(own, data, metric) for own in values.values())] for title, data, metric, target in _ROWS
    ]
    return markdown_table(["Measure, in %", "Target", *values], rows)
