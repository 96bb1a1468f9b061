"""What is built from what."""

from dataclasses import dataclass
from pathlib import Path

from hf_offensive.inference.masking import WORD_LISTS
from scripts import backbones
from scripts.backbones import Backbone
from scripts.bundled import release
from scripts.bundled.english import features, lessons, pool, student, teacher, vocabulary
from scripts.bundled.english.thresholds import calibrate_student
from scripts.bundled.language_table import write_language_table
from scripts.bundled.multilingual.adaptation import adapt
from scripts.bundled.multilingual.final import correct, train_final
from scripts.bundled.multilingual.thresholds import calibrate_multilingual
from scripts.bundled.sources import Sources
from scripts.bundled.stages import Stage


@dataclass(frozen=True)
class Pretrained:
    """The models that the build starts from, or measures itself against."""

    readers: tuple[Backbone, ...] = (backbones.MINILM,)
    tables: tuple[Backbone, ...] = (backbones.ROBERTA, backbones.TOXIC_BERT)
    multilingual: Backbone = backbones.MULTILINGUAL_MINILM
    peer: Backbone = backbones.TOXIC_BERT
    teacher: Backbone = backbones.ROBERTA_BASE


def plan(sources: Sources, previous: Path, last: Path, pretrained: Pretrained) -> dict[str, Stage]:
    """Return the stages by name. The English model goes on from `last`, and `previous` labels the public text."""
    stages: dict[str, Stage] = {}
    text = (*sources.files(), WORD_LISTS, *Path(student.__file__).parent.glob("*.txt"))

    def stage(name: str, make: object, **inputs: object) -> Stage:
        files = (*text, *(one for one in inputs.values() if isinstance(one, Path)))
        return stages.setdefault(name, Stage(name, make, {"sources": sources} | inputs, files))  # type: ignore[arg-type]

    stage("languages", write_language_table)
    labelled = stage("pool", pool.label_pool, previous=previous)
    tutor = stage("teacher", teacher.train_teacher, pool=labelled, backbone=pretrained.teacher)
    taught = stage("lessons", lessons.write_lessons, pool=labelled, teacher=tutor)
    views = {"readers": pretrained.readers, "tables": pretrained.tables}
    start = stage("start", vocabulary.prepare_student, last=last, teacher=tutor, **views)
    trees = stage("trees", features.parse_sample, start=start)
    trained = stage("student", student.train_student, start=start, pool=labelled, lessons=taught, trees=trees)
    english = stage("english", calibrate_student, student=trained)
    adapted = stage("adapted", adapt, backbone=pretrained.multilingual)
    finished = stage("final", train_final, adapted=adapted, english=english)
    corrected = stage("corrected", correct, trained=finished)
    multilingual = stage("multilingual", calibrate_multilingual, trained=corrected)
    stage("english-figures", release.measure_english, model=english, beside=multilingual)
    stage("previous-figures", release.measure_english, model=previous, beside=None)
    stage("peer-figures", release.measure_peer, peer=pretrained.peer)
    stage("multilingual-figures", release.measure_multilingual, model=multilingual, beside=english)
    return stages
