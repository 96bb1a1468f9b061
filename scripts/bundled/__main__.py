"""Build the bundled model. A finished stage is skipped, and a stopped one goes on from its last checkpoint."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from hf_offensive.tables.reading import open_table
from scripts.bundled import augment, calibration, features, pool, release, sentences, student, teacher, vocabulary
from scripts.bundled.sources import Sources


class Stage(NamedTuple):
    name: str
    product: Path | None
    """The file that shows it is finished."""
    run: Callable[[], None]


def stages(sources: Sources, work: Path) -> Iterator[Stage]:
    teachers = {name: work / "teachers" / name for name in teacher.TEACHERS}
    scores = {name: folder / "scores.npy" for name, folder in teachers.items()}
    generated, texts, trees, training, encoded = (
        work / f"{name}.parquet" for name in ("generated", "pool", "trees", "training", "encoded")
    )
    words, described, figures = work / "vocabulary.json", work / "token_features.npy", work / "figures.json"
    distilled, model = work / "student", work / "model"
    for name, folder in teachers.items():
        yield Stage(
            f"teach:{name}", folder / "model.safetensors", partial(teacher.train_teacher, sources, name, folder)
        )
        yield Stage(f"report:{name}", folder / "README.md", partial(release.report_teacher, sources, name, folder))
    yield Stage("write", generated, partial(sentences.write_sentences, sources, generated))
    yield Stage("gather", texts, partial(pool.gather_pool, sources, generated, texts))
    for name, folder in teachers.items():
        yield Stage(f"label:{name}", scores[name], partial(pool.label_pool, texts, folder, scores[name]))
    yield Stage("vocabulary", words, partial(vocabulary.choose_vocabulary, sources, words))
    yield Stage("describe", described, partial(vocabulary.describe_tokens, words, teachers, described))
    yield Stage("parse", trees, partial(features.parse_sample, sources, words, trees))
    yield Stage("augment", training, lambda: augment.augment(sources, pool.labelled_pool(texts, scores), training))
    yield Stage("encode", encoded, partial(features.encode_training_set, training, trees, words, encoded))
    distil = partial(student.train_student, sources, encoded, words, described, distilled)
    yield Stage("distil", distilled / "model.safetensors", distil)
    yield Stage("calibrate", None, partial(calibration.calibrate_student, sources, distilled, model))
    yield Stage("develop", None, partial(release.print_development_figures, sources, model))
    yield Stage("evaluate", None, partial(release.measure, sources, model, figures))
    yield Stage("install", None, partial(release.install, model, teachers, figures))


def _names(stage: Stage) -> set[str]:
    """`teach` stands for every teacher's stage, and `teach:roberta` for one."""
    return {stage.name, stage.name.partition(":")[0]}


def main() -> None:
    names = sorted({name for stage in stages(Sources(Path()), Path()) for name in _names(stage)})
    parser = argparse.ArgumentParser(prog="python -m scripts.bundled", description=__doc__)
    parser.add_argument("--data-dir", type=Path, required=True, help="the folder of public sets")
    parser.add_argument("--work-dir", type=Path, required=True, help="where the stages keep their outputs")
    parser.add_argument("--stage", action="append", choices=names, help="run only this stage; may be repeated")
    parser.add_argument("--hold-out", action="append", default=[], help="a table of more texts never to train on")
    arguments = parser.parse_args()
    sources = Sources(arguments.data_dir, [text for path in arguments.hold_out for text in open_table(path).texts()])
    arguments.work_dir.mkdir(parents=True, exist_ok=True)
    for stage in stages(sources, arguments.work_dir):
        if _names(stage) & set(arguments.stage or names) and not (stage.product and stage.product.exists()):
            print(f"Stage: {stage.name}", flush=True)
            stage.run()


if __name__ == "__main__":
    main()
