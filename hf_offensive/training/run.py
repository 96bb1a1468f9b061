"""One training run, from settings to a complete checkpoint."""

import csv
import json
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from datasets import Dataset
from transformers import TrainingArguments, set_seed

from hf_offensive.data.corpus import Corpus
from hf_offensive.data.tasks import load_task
from hf_offensive.errors import InputError
from hf_offensive.hub.export import complete_repository
from hf_offensive.hub.publish import publish
from hf_offensive.inference.checkpoint import WEIGHTS_FILE
from hf_offensive.training.corpora import load_corpus, load_unlabelled
from hf_offensive.training.distillation import Teacher, distilled_training_split
from hf_offensive.training.features import encode
from hf_offensive.training.languages import check_vocabulary_covers
from hf_offensive.training.recipes import RECIPES, Settings, read_flags, resolve, saved_model_type
from hf_offensive.training.record import write_record
from hf_offensive.training.starting_models import Start, from_checkpoint, new_sylstm, new_vgcn_bert
from hf_offensive.training.trainer import GraphTrainer


@dataclass
class Outcome:
    results: dict[str, float]
    predictions: dict[str, np.ndarray]
    """For each evaluated split, class indices or rows of 0 and 1."""
    is_main_process: bool


def main(argv: Sequence[str]) -> None:
    """Run the launch script: train, then make the output folder a complete repository and push it if asked."""
    settings = resolve(read_flags(argv))
    training = settings.training
    outcome = run(settings, load_corpus(settings.data))
    if outcome.is_main_process and training.do_train:
        folder = Path(str(training.output_dir))
        complete_repository(folder)
        if training.push_to_hub:
            repo_id = training.hub_model_id or folder.resolve().name
            private = training.hub_private_repo is not False
            print(*publish(folder, repo_id, private=private, token=training.hub_token, revision=training.hub_revision))


def run(settings: Settings, corpus: Corpus, *, save_to: Path | None = None) -> Outcome:
    """Train, evaluate and predict as the settings ask. The results go to `save_to`, or else the output folder."""
    training = settings.training
    folder = Path(str(training.output_dir))
    resume = _resume_point(training, folder)
    _check_request(settings, corpus, folder, resuming=resume is not None)
    set_seed(training.seed)
    wanted = {"train": training.do_train, "eval": training.do_train or training.do_eval}
    wanted |= {"valid2": training.do_eval}
    with training.main_process_first(desc="preparing the data"):
        unlabelled = load_unlabelled(settings.data)
        continued = is_our_checkpoint(settings.model.model_name_or_path)
        model, tokenizer = _starting_point(settings, corpus, unlabelled, continued)
        if training.do_train and settings.data.task_name is None:
            check_vocabulary_covers(tokenizer, corpus.splits["train"]["text"][:])
        splits = {name: split for name, split in corpus.splits.items() if wanted.get(name, training.do_predict)}
        if settings.model.teacher and training.do_train:
            splits["train"] = distilled_training_split(corpus, Teacher(settings.model.teacher), unlabelled)
        # A checkpoint's built-in parser is already trained, so fine-tuning needs no spaCy model.
        teach_parser = getattr(model.config, "parser", None) == "builtin" and not continued
        encoded = {
            name: encode(split, tokenizer, teach_parser=teach_parser and name == "train")
            for name, split in splits.items()
        }
    # Trainer would push its pickled arguments and every checkpoint. `main` pushes the allowed files instead.
    push, training.push_to_hub = training.push_to_hub, False
    trainer = GraphTrainer(
        model=model,
        args=training,
        processing_class=tokenizer,
        train_dataset=encoded.pop("train", None),
        eval_dataset=encoded.get("eval", Dataset.from_dict({})),
        patience=settings.model.early_stopping_patience,
    )
    outcome = Outcome({}, {}, trainer.is_world_process_zero())
    if training.do_train:
        # Trainer would take an earlier run's checkpoints for this one's.
        for stale in folder.glob("checkpoint-[0-9]*") if outcome.is_main_process and not resume else ():
            shutil.rmtree(stale)
        outcome.results |= trainer.train(resume_from_checkpoint=resume).metrics
        trainer.save_state()
    training.push_to_hub = push
    for name, split in encoded.items():
        logits, metrics = trainer.predict_by_length(split, prefix=name)
        outcome.results |= metrics
        outcome.predictions[name] = trainer.predicted_labels(logits)
        trainer.log_metrics(name, metrics)
    if outcome.is_main_process:
        folder = save_to or folder
        folder.mkdir(parents=True, exist_ok=True)
        _save_results(folder, outcome, corpus)
        if training.do_train:
            tokenizer.save_pretrained(folder)
            model.save_pretrained(folder)
            write_record(folder, settings, corpus, outcome.results, continued=continued)
    trainer.accelerator.wait_for_everyone()
    return outcome


def _check_request(settings: Settings, corpus: Corpus, folder: Path, *, resuming: bool) -> None:
    training = settings.training
    if not (training.do_train or training.do_eval or training.do_predict):
        raise InputError("There is nothing to do. Pass --do_train, --do_eval or --do_predict.")
    if not training.do_train and not is_our_checkpoint(settings.model.model_name_or_path):
        raise InputError(
            "There is no trained model to evaluate. Pass --do_train, or a checkpoint as --model_name_or_path."
        )
    if training.do_predict and "test" not in corpus.splits and settings.data.task_name is None:
        raise InputError("--do_predict needs a test split. Pass --test_file.")
    fresh = training.do_train and not (resuming or settings.model.overwrite_output_dir)
    if fresh and ((folder / WEIGHTS_FILE).exists() or any(folder.glob("checkpoint-*/trainer_state.json"))):
        raise InputError(
            f"{folder} already holds a model. Choose another folder, or pass --resume_from_checkpoint last "
            "or --overwrite_output_dir."
        )


def _resume_point(training: TrainingArguments, folder: Path) -> str | None:
    asked = training.resume_from_checkpoint
    if str(asked).lower() in ("last", "true"):
        return last_checkpoint(folder)
    if asked and not Path(asked, "trainer_state.json").is_file():
        raise InputError(f"{asked} is not a training checkpoint. Pass a checkpoint-N folder, or the word last.")
    return asked


def last_checkpoint(folder: Path) -> str | None:
    """Return the latest of Trainer's checkpoints that a kill did not cut off. Its state is written last."""
    for path in sorted(folder.glob("checkpoint-[0-9]*"), key=lambda path: -int(path.name.rpartition("-")[2])):
        with suppress(OSError, ValueError):
            json.loads((path / "trainer_state.json").read_bytes())
            return str(path)
    return None


def is_our_checkpoint(name_or_path: str | None) -> bool:
    return name_or_path is not None and saved_model_type(name_or_path) in RECIPES


def _starting_point(settings: Settings, corpus: Corpus, unlabelled: list[str], continued: bool) -> Start:
    arguments, data = settings.model, settings.data
    if continued:
        if data.graph_tasks or (unlabelled and not arguments.teacher):
            raise InputError("A checkpoint keeps its graph and vocabulary. Give the extra text to the first stage.")
        return from_checkpoint(arguments, corpus, training=settings.training.do_train)
    if arguments.model_type == "sylstm":
        if arguments.model_name_or_path:
            raise InputError(
                f"{arguments.model_name_or_path} is not a SyLSTM checkpoint. Pass --model_type vgcn_bert to build on "
                f"it, or --embeddings transformer:{arguments.model_name_or_path} to take its input table."
            )
        return new_sylstm(arguments, corpus, unlabelled)
    others = [load_task(name, data.data_dir) for name in data.graph_tasks or ()]
    more_text = [*unlabelled, *(text for other in others for text in other.splits["train"]["text"][:])]
    return new_vgcn_bert(arguments, corpus, more_text, [text for other in others for text in other.held_out_texts()])


def _save_results(folder: Path, outcome: Outcome, corpus: Corpus) -> None:
    path = folder / "all_results.json"
    earlier = json.loads(path.read_bytes()) if path.exists() and "train_runtime" not in outcome.results else {}
    path.write_text(json.dumps(earlier | outcome.results, indent=2, sort_keys=True) + "\n", "utf-8")
    if "test" in outcome.predictions:
        with open(folder / "predict_results.tsv", "w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, delimiter="\t", lineterminator="\n")
            writer.writerow(["index", "prediction"])
            for index, predicted in enumerate(outcome.predictions["test"]):
                chosen = np.flatnonzero(predicted) if corpus.multi_label else [predicted]
                writer.writerow([index, " ".join(corpus.labels[label] for label in chosen)])
