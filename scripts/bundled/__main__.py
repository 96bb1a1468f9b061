"""Build the bundled model. A finished stage is skipped, and a stopped one goes on from its last checkpoint."""

import argparse
from collections.abc import Callable
from pathlib import Path

from hf_offensive.data.tables import open_table
from scripts.bundled import augment, calibration, pool, release, student, teacher
from scripts.bundled.sources import Sources


def stages(sources: Sources, work: Path) -> dict[str, tuple[Path | None, Callable[[], None]]]:
    """Return each stage, in order, with the file that shows it is finished."""
    teacher_dir, vocabulary, student_dir, model = (
        work / name for name in ("teacher", "vocabulary", "student", "model")
    )
    labelled, training, figures = work / "pool.parquet", work / "training.parquet", work / "figures.json"
    return {
        "teacher": (teacher_dir / "model.safetensors", lambda: teacher.train_teacher(sources, teacher_dir)),
        "label": (labelled, lambda: pool.label_pool(sources, teacher_dir, labelled)),
        "augment": (training, lambda: augment.augment(sources, labelled, training)),
        "vocabulary": (
            vocabulary / "features.npy",
            lambda: student.prepare_vocabulary(labelled, teacher_dir, vocabulary),
        ),
        "distil": (
            student_dir / "model.safetensors",
            lambda: student.train_student(sources, training, vocabulary, student_dir),
        ),
        "calibrate": (None, lambda: calibration.calibrate_student(sources, student_dir, model)),
        "develop": (None, lambda: release.print_development_figures(sources, model)),
        "evaluate": (None, lambda: release.measure(sources, model, teacher_dir, figures)),
        "install": (None, lambda: release.install(model, teacher_dir, figures)),
    }


def main() -> None:
    names = list(stages(Sources(Path()), Path()))
    parser = argparse.ArgumentParser(prog="python -m scripts.bundled", description=__doc__)
    parser.add_argument("--data-dir", type=Path, required=True, help="the folder of public sets")
    parser.add_argument("--work-dir", type=Path, required=True, help="where the stages keep their outputs")
    parser.add_argument("--stage", action="append", choices=names, help="run only this stage; may be repeated")
    parser.add_argument("--hold-out", action="append", default=[], help="a table of more texts never to train on")
    arguments = parser.parse_args()
    sources = Sources(arguments.data_dir, [text for path in arguments.hold_out for text in open_table(path).texts()])
    arguments.work_dir.mkdir(parents=True, exist_ok=True)
    for name, (product, run) in stages(sources, arguments.work_dir).items():
        if name in (arguments.stage or names) and not (product and product.exists()):
            print(f"Stage: {name}", flush=True)
            run()


if __name__ == "__main__":
    main()
