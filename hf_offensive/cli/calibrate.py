import json
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hf_offensive.cli.options import (
    AsJson,
    Encoding,
    HeaderLine,
    LabelColumns,
    LabelMap,
    Language,
    MinusOne,
    Models,
    PadRows,
    Quoting,
    Records,
    Separator,
    Sheet,
    TextColumn,
)
from hf_offensive.cli.terminal import figure, print_table


def calibrate(
    file: Annotated[Path, Argument(help="A labelled sample of your own traffic, at its natural rate of abuse.")],
    output: Annotated[Path, Option(help="A new folder for the model with its new thresholds.")],
    precision: Annotated[float, Option(help="The share of blocked texts that must deserve it.")] = 0.9,
    model: Models = None,
    language: Language = None,
    label_map: LabelMap = None,
    text_column: TextColumn = None,
    label_columns: LabelColumns = None,
    encoding: Encoding = "utf-8",
    sheet: Sheet = None,
    records: Records = None,
    separator: Separator = None,
    quoting: Quoting = None,
    header_line: HeaderLine = None,
    pad_rows: PadRows = False,
    minus_one: MinusOne = None,
    as_json: AsJson = False,
) -> None:
    """Fit the thresholds for review and block to your own traffic.

    Example: hf-offensive calibrate sample.csv --precision 0.9 --output calibrated --label-map HOF=offensive
    """
    from hf_offensive.evaluation import calibration
    from hf_offensive.evaluation.judging import read_file
    from hf_offensive.evaluation.label_names import parse_label_map
    from hf_offensive.hub.export import export
    from hf_offensive.inference.detector import Detector
    from hf_offensive.tables.formats import ReadOptions

    detector, mapping = Detector.load(model), parse_label_map(label_map)
    options = ReadOptions(text_column, encoding, sheet, records, separator, quoting, header_line, pad_rows, minus_one)
    labelled = read_file(detector, file, options, label_columns, mapping)
    checkpoint, own = calibration.main_reader(detector, labelled, language)
    result = calibration.calibrate(checkpoint, own, precision, mapping, language)
    if others := len(labelled.texts) - len(own.texts):
        result.notes.append(f"Left out {others:,} of the texts, which do not go to {checkpoint.name}.")
    if len(detector.checkpoints) > 1:
        names = (str(output) if one is checkpoint else one.name for one in detector.checkpoints)
        flags = shlex.join(part for name in names for part in ("--model", name))
        result.notes.append(f"Only {checkpoint.name} was calibrated. To keep every language, pass {flags}.")
    export(checkpoint.folder, output, changes=result.settings)
    if as_json:
        print(json.dumps(asdict(result), indent=2))
        return
    print_table(
        ["Label", "Review from", "Block from", "Block precision", "Block recall", "Recall with review"],
        ([label, *map(figure, row.values())] for label, row in result.labels.items()),
    )
    whole = {name: figure(value) for name, value in result.block.items()}
    print("All blocks together have a precision of {precision} and a recall of {recall}.".format(**whole))
    print(
        "Of these texts, {allow:.1%} are allowed, {review:.1%} are left for review and {block:.1%} are blocked.".format(
            **result.shares
        )
    )
    print(*result.notes, f"The calibrated model is in {output}.", sep="\n")
