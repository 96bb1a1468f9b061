"""`hf-offensive train`: from the user's file to a finished model, with the figures before and after."""

import logging
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

from datasets.fingerprint import Hasher

from hf_offensive.data.corpus import Corpus
from hf_offensive.errors import InputError
from hf_offensive.evaluation.judging import check_lengths
from hf_offensive.evaluation.label_names import usual_names
from hf_offensive.hub.export import complete_repository
from hf_offensive.hub.onnx_export import add_graph
from hf_offensive.inference.checkpoint import Checkpoint, local_folder
from hf_offensive.inference.detector import Detector
from hf_offensive.tables.labelled import Labelled
from hf_offensive.training.arguments import DataArguments
from hf_offensive.training.comparison import Comparison, compare_models
from hf_offensive.training.corpora import load_unlabelled, own_corpus, read_training_file
from hf_offensive.training.distillation import Teacher, distilled_training_split
from hf_offensive.training.extending import default_recipe, extend
from hf_offensive.training.languages import bundled_reader, check_reads, readable, text_languages
from hf_offensive.training.lessons import Lesson, plan_lesson
from hf_offensive.training.output_folder import OutputFolder
from hf_offensive.training.record import record_comparison, write_extension_record
from hf_offensive.training.replacing_labels import replacing_settings, train_own_labels
from hf_offensive.training.run import is_our_checkpoint, last_checkpoint

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    """The command's flags, under the same names. Those about the file are in `data`."""

    data: DataArguments
    output: Path
    model: str | None = None
    model_type: str | None = None
    label_map: Mapping[str, str] = field(default_factory=dict)
    replace_labels: bool = False
    paper_recipe: bool = False
    teacher: str | None = None
    epochs: int | None = None
    learning_rate: float | None = None
    seed: int = 42


class Tuned(NamedTuple):
    """What a run made. `lesson` is None if the model has the file's labels and no others."""

    start: Checkpoint | None
    lesson: Lesson | None
    comparison: Comparison
    thresholds: dict[str, float]
    languages: list[str] | None


def fine_tune(request: Request) -> Tuned:
    """Train into `request.output`, going on with any run that was stopped there."""
    data = request.data
    named = _named_checkpoint(request)
    # The bundled models have the same labels, so either can say which columns are meant.
    labels = list((named or Checkpoint.open()).description.labels)
    file = read_training_file(data, [*usual_names(labels), *request.label_map])
    check_lengths(file)
    start = _starting_checkpoint(request, named, file)
    file = _readable_part(file, start, data.language) if start else file
    lesson = plan_lesson(file, data, start.description, request.label_map) if start and _keeps(request, start) else None
    corpus = lesson.corpus if lesson else _replacing_corpus(request, file, start)
    before = Detector(start) if start else None
    with OutputFolder(request.output).building(_inputs(request, corpus, start)) as folder:
        if before and lesson:
            after = train_lesson(request, before, lesson, folder)
        else:
            settings = replacing_settings(_given(request), start, corpus, paper_recipe=request.paper_recipe)
            after = train_own_labels(settings, corpus, folder)
        comparison = compare_models(before, after, corpus, data.language)
        record_comparison(folder, comparison, fitted=lesson is None)
        complete_repository(folder, name=request.output.resolve().name)
    return Tuned(start, lesson, comparison, after.thresholds, after.languages)


def train_lesson(request: Request, before: Detector, lesson: Lesson, folder: Path) -> Detector:
    """Extend the model `before`, and save it in `folder`."""
    split, unlabelled = lesson.corpus.splits["train"], load_unlabelled(request.data)
    if request.teacher:
        split = distilled_training_split(lesson.corpus, Teacher(request.teacher), unlabelled)
    elif unlabelled:
        raise InputError("A checkpoint keeps its graph and vocabulary, so --unlabelled needs a --teacher to label it.")
    recipe = default_recipe(before.description.model_type, len(split))
    recipe = recipe._replace(**_without_none({"epochs": request.epochs, "learning_rate": request.learning_rate}))
    given: dict[str, Any] = {"output_dir": str(request.output), "seed": request.seed}
    given["resume_from_checkpoint"] = last_checkpoint(request.output)
    for part in extend(before, lesson, split, recipe, given):
        part.save_pretrained(folder)
    write_extension_record(folder, before.checkpoint, len(split), recipe._asdict() | {"seed": request.seed})
    add_graph(folder)
    return Detector.load(folder)


def _named_checkpoint(request: Request) -> Checkpoint | None:
    """Return what --model names, unless that is a bare encoder."""
    if request.model is None:
        return None
    builds_on_encoder = request.model_type == "vgcn_bert" or request.paper_recipe
    if builds_on_encoder and not is_our_checkpoint(str(local_folder(request.model) or request.model)):
        return None
    return Checkpoint.open(request.model)


def _starting_checkpoint(request: Request, named: Checkpoint | None, file: Labelled) -> Checkpoint | None:
    """Return None where training starts from an encoder, or from nothing."""
    language = request.data.language
    if named:
        check_reads(str(request.model), named.description, file.texts, language)
    elif request.model or request.paper_recipe or _starts_from_bert(request, file):
        return None
    start = named or bundled_reader(file.texts, language)
    if request.model_type not in (None, start.description.model_type):
        raise InputError(
            f"Training starts from {start.name}, which is a {start.description.model_type}. Leave out --model-type."
        )
    return start


def _starts_from_bert(request: Request, file: Labelled) -> bool:
    return request.model_type == "vgcn_bert" and text_languages(file.texts, request.data.language) == ["en"]


def _keeps(request: Request, start: Checkpoint) -> bool:
    replaces = request.replace_labels or request.paper_recipe or request.data.no_harmless_label
    return start.description.multi_label and not replaces


def _readable_part(file: Labelled, start: Checkpoint, language: str | None) -> Labelled:
    read = readable(start.description, file.texts, language)
    if not all(read):
        logger.warning(
            "Left out %d of the texts in %s: %s does not read their language.", read.count(False), file.name, start.name
        )
    return replace(file, texts=list(compress(file.texts, read)), cells=list(compress(file.cells, read)))


def _replacing_corpus(request: Request, file: Labelled, start: Checkpoint | None) -> Corpus:
    if request.label_map:
        raise InputError("This model will have the file's own labels, so there is nothing for --label-map to name.")
    corpus = own_corpus(file, request.data)
    asked = request.replace_labels or request.paper_recipe or request.data.no_harmless_label
    if start and not asked and set(corpus.labels) != set(start.description.labels):
        raise InputError(
            f"{start.name} chooses one of {', '.join(start.description.labels)}, so no label can be added to it. "
            "Pass --replace-labels to give it the file's labels in place of those."
        )
    return corpus


def _without_none(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _given(request: Request) -> dict[str, Any]:
    """Return the request as the launch script's flags."""
    flags = {
        "output_dir": str(request.output),
        "model_name_or_path": request.model,
        "model_type": request.model_type,
        "teacher": request.teacher,
        "num_train_epochs": request.epochs,
        "learning_rate": request.learning_rate,
        "seed": request.seed,
        "resume_from_checkpoint": last_checkpoint(request.output),
        # A kill can leave part of an earlier try there.
        "overwrite_output_dir": True,
    }
    return _without_none(asdict(request.data) | flags)


def _inputs(request: Request, corpus: Corpus, start: Checkpoint | None) -> dict[str, Any]:
    """Return all that decides the weights, under the names that a refusal to resume gives."""
    flags = ("model_type", "replace_labels", "paper_recipe", "teacher", "epochs", "learning_rate", "seed")
    return {
        "training file": Hasher.hash(repr([corpus.splits["train"][:], load_unlabelled(request.data)])),
        "choice of labels": [corpus.labels, corpus.harmless],
        "--model": start.fingerprint() if start else request.model,
        **{f"--{name.replace('_', '-')}": getattr(request, name) for name in flags},
    }
