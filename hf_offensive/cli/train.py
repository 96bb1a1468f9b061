from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from hf_offensive.cli.options import (
    Encoding,
    HeaderLine,
    LabelColumns,
    MinusOne,
    PadRows,
    Quoting,
    Records,
    Separator,
    Sheet,
    TextColumn,
)
from hf_offensive.cli.terminal import figure, print_table
from hf_offensive.errors import InputError


def train(
    file: Annotated[Path, Argument(help="A table of texts and labels.")],
    output: Annotated[Path, Option(help="A new folder for the checkpoint.")],
    model: Annotated[
        str | None, Option(help="The checkpoint to start from or, for vgcn_bert, any encoder. The default is bundled.")
    ] = None,
    model_type: Annotated[
        Literal["sylstm", "vgcn_bert"] | None, Option(help="vgcn_bert is slower and stronger.")
    ] = None,
    paper_recipe: Annotated[bool, Option("--paper-recipe", help="Train from scratch, as the paper does.")] = False,
    teacher: Annotated[str | None, Option(help="A checkpoint with the same labels, to distil.")] = None,
    unlabelled: Annotated[
        list[Path] | None, Option(help="More text, for the teacher to label or the graph to cover.")
    ] = None,
    text_column: TextColumn = None,
    label_columns: LabelColumns = None,
    harmless_label: Annotated[list[str] | None, Option(help="The class that needs no moderation.")] = None,
    no_harmless_label: Annotated[bool, Option("--no-harmless-label", help="The classes only sort texts.")] = False,
    encoding: Encoding = "utf-8",
    sheet: Sheet = None,
    records: Records = None,
    separator: Separator = None,
    quoting: Quoting = None,
    header_line: HeaderLine = None,
    pad_rows: PadRows = False,
    minus_one: MinusOne = None,
    epochs: Annotated[int | None, Option(min=1, help="The default is the recipe's.")] = None,
    learning_rate: Annotated[float | None, Option(min=0, help="The default is the recipe's.")] = None,
    seed: int = 42,
    resume: Annotated[bool, Option("--resume", help="Go on with a run that was stopped.")] = False,
) -> None:
    """Fine-tune a model on your own labelled file.

    Example: hf-offensive train labelled.csv --output my-model --harmless-label ok
    """
    stopped = any(output.glob("checkpoint-*"))
    if output.exists() and not (resume and stopped) and (output.is_file() or any(output.iterdir())):
        raise InputError(f"{output} is not empty. Choose another folder{', or pass --resume' * stopped}.")
    from hf_offensive.training.fine_tuning import fine_tune

    given = {
        "train_file": str(file),
        "output_dir": str(output),
        "model_name_or_path": model,
        "model_type": model_type,
        "teacher": teacher,
        "unlabelled_files": [str(path) for path in unlabelled or ()],
        "text_column": text_column,
        "label_columns": label_columns,
        "harmless_labels": harmless_label,
        "no_harmless_label": no_harmless_label,
        "encoding": encoding,
        "sheet": sheet,
        "records": records,
        "separator": separator,
        "quoting": quoting,
        "header_line": header_line,
        "pad_rows": pad_rows,
        "minus_one": minus_one,
        "num_train_epochs": epochs,
        "learning_rate": learning_rate,
        "seed": seed,
        "resume_from_checkpoint": "last" if resume else None,
    }
    outcome = fine_tune({name: value for name, value in given.items() if value is not None}, from_scratch=paper_recipe)
    before, after = outcome["before"] or {}, outcome["after"]
    print(f"\nOn {after['texts']:,} held-out texts, which also chose the epoch and the thresholds:\n")
    metrics = {"Macro F1": "macro_f1", "Weighted F1": "weighted_f1", "AUC": "auc"}
    print_table(
        ["", "Before", "After"], ([name, figure(before.get(key)), figure(after[key])] for name, key in metrics.items())
    )
    if outcome["thresholds"]:
        print_table(["Label", "Threshold"], ([label, figure(value)] for label, value in outcome["thresholds"].items()))
    print(f"The model and its card are in {output}. It blocks nothing until you run hf-offensive calibrate.")
