import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from hf_offensive.cli.options import (
    Encoding,
    HarmlessLabels,
    HeaderLine,
    LabelColumns,
    LabelMap,
    Language,
    MinusOne,
    PadRows,
    Quoting,
    Records,
    Separator,
    Sheet,
    TextColumn,
)
from hf_offensive.cli.terminal import figure, print_table, printable

if TYPE_CHECKING:
    from hf_offensive.training.comparison import Change, Comparison
    from hf_offensive.training.fine_tuning import Tuned


def train(
    file: Annotated[Path, Argument(help="A table of texts and labels.")],
    output: Annotated[Path, Option(help="A new folder for the checkpoint.")],
    model: Annotated[
        str | None,
        Option(
            help="The checkpoint to start from or, for vgcn_bert, any encoder. The default is the bundled model that "
            "reads the file's language."
        ),
    ] = None,
    model_type: Annotated[
        Literal["sylstm", "vgcn_bert"] | None, Option(help="vgcn_bert is slower and stronger.")
    ] = None,
    replace_labels: Annotated[
        bool, Option("--replace-labels", help="Give the model the file's labels in place of its own.")
    ] = False,
    paper_recipe: Annotated[bool, Option("--paper-recipe", help="Train from scratch, as the paper does.")] = False,
    teacher: Annotated[str | None, Option(help="A checkpoint with the same labels, to distil.")] = None,
    unlabelled: Annotated[
        list[Path] | None, Option(help="More text, for the teacher to label or the graph to cover.")
    ] = None,
    text_column: TextColumn = None,
    label_columns: LabelColumns = None,
    label_map: LabelMap = None,
    harmless_label: HarmlessLabels = None,
    no_harmless_label: Annotated[bool, Option("--no-harmless-label", help="The classes only sort texts.")] = False,
    language: Language = None,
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
    """Teach a model your own labelled file. It keeps what it knows.

    Example: hf-offensive train labelled.csv --output my-model --harmless-label ok
    """
    from hf_offensive.training.output_folder import OutputFolder

    folder = OutputFolder(output)
    folder.check(resume=resume)
    if folder.finished:
        folder.tidy()
        print(f"{output} already holds a finished model, so nothing was trained.")
        return
    from hf_offensive.evaluation.label_names import parse_label_map
    from hf_offensive.training.arguments import DataArguments
    from hf_offensive.training.fine_tuning import Request, fine_tune

    data = DataArguments(
        train_file=str(file),
        unlabelled_files=[str(path) for path in unlabelled or ()],
        text_column=text_column,
        label_columns=label_columns,
        harmless_labels=harmless_label,
        no_harmless_label=no_harmless_label,
        language=language,
        encoding=encoding,
        sheet=sheet,
        records=records,
        separator=separator,
        quoting=quoting,
        header_line=header_line,
        pad_rows=pad_rows,
        minus_one=minus_one,
    )
    request = Request(
        data,
        output,
        model=model,
        model_type=model_type,
        label_map=parse_label_map(label_map),
        replace_labels=replace_labels,
        paper_recipe=paper_recipe,
        teacher=teacher,
        epochs=epochs,
        learning_rate=learning_rate,
        seed=seed,
    )
    tuned = fine_tune(request)
    _print_comparison(tuned.comparison, fitted=tuned.lesson is None)
    _print_model(tuned, output)


def _print_comparison(comparison: "Comparison", *, fitted: bool) -> None:
    def print_changes(title: str, changes: "list[Change]", worse: "list[Change]", subject: str) -> None:
        print_table([title, "Before", "After"], ([name, figure(old), figure(new)] for name, old, new in changes))
        if worse:
            print(printable(f"It got WORSE on {subject}: {', '.join(change.measure for change in worse)}."), end="\n\n")
        elif any(change.before is not None for change in changes):
            print(f"It did not get worse on {subject}.\n")

    steered = ", which also chose the epoch and the thresholds" if fitted else ""
    print(f"\nOn {comparison.held_out:,} held-out texts{steered}:\n")
    print_changes("Your data", comparison.own, comparison.own_worse, "your data")
    if comparison.general:
        print_changes("Built-in check", comparison.general, comparison.general_worse, "the built-in check")


def _print_model(tuned: "Tuned", output: Path) -> None:
    if tuned.start and tuned.lesson:
        new = tuned.lesson.new_labels
        print_table(
            ["Label taught", "Kind", "Threshold"],
            (
                [name, "new" if name in new else "kept", figure(tuned.thresholds.get(name))]
                for name in tuned.lesson.taught
            ),
        )
        print(f"It keeps every label and threshold of {tuned.start.name}.")
        if new:
            print("A new label only asks for review until you run hf-offensive calibrate.")
    else:
        if tuned.thresholds:
            print_table(["Label", "Threshold"], ([label, figure(value)] for label, value in tuned.thresholds.items()))
        print("It has only the file's labels, and blocks nothing until you run hf-offensive calibrate.")
    print(f"The model and its card are in {output}. It reads {', '.join(tuned.languages or ['any language'])}.")
    own = f"--model {shlex.quote(str(output))}"
    if tuned.start and tuned.start.name == "multilingual" and tuned.lesson:
        print(f"Pass {own} to use it for all of them, or --model english {own} to keep the faster model for English.")
    elif tuned.languages:
        print(f"Alone, it holds other languages for review. To judge them too, pass {own} --model multilingual.")
