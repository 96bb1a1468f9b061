import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from hf_offensive.cli.options import (
    AsJson,
    DataDir,
    Device,
    Encoding,
    HeaderLine,
    LabelColumns,
    LabelMap,
    MinusOne,
    Model,
    PadRows,
    Quoting,
    Records,
    Separator,
    Sheet,
    TextColumn,
)
from hf_offensive.cli.terminal import figure, print_table, shortened
from hf_offensive.errors import InputError


def evaluate(
    file: Annotated[Path | None, Argument(help="A table of texts and labels.")] = None,
    task: Annotated[str | None, Option(help="A public task's test set, in place of a file.")] = None,
    data_dir: DataDir = None,
    model: Model = None,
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
    mistakes: Annotated[int, Option(min=0, help="How many of the worst mistakes to show.")] = 10,
    as_json: AsJson = False,
    device: Device = "cpu",
) -> None:
    """Measure a model on labelled texts.

    Example: hf-offensive evaluate labelled.csv --label-map HOF=offensive
    """
    if (file is None) == (task is None):
        raise InputError("Pass either a file or --task.")
    from hf_offensive.evaluation.judging import judge_file, judge_task, parse_label_map
    from hf_offensive.evaluation.summary import summarize
    from hf_offensive.inference.detector import Detector
    from hf_offensive.tables.formats import ReadOptions

    detector, mapping = Detector.load(model, device=device), parse_label_map(label_map)
    if file:
        options = ReadOptions(
            text_column, encoding, sheet, records, separator, quoting, header_line, pad_rows, minus_one
        )
        judged = judge_file(detector, file, options, label_columns, mapping)
    else:
        judged = judge_task(detector, str(task), data_dir, mapping)
    summary = summarize(judged, mistakes=mistakes)
    if as_json:
        print(json.dumps(summary, indent=2))
    else:
        _print(summary)


def _print(summary: dict[str, Any]) -> None:
    statuses = ", ".join(f"{count:,} {status}" for status, count in summary["statuses"].items())
    print(f"{summary['texts']:,} texts ({statuses}). Brackets hold 95% bootstrap intervals.\n")
    names = {"Macro F1": "macro_f1", "Weighted F1": "weighted_f1", "Accuracy": "accuracy"}
    print_table(
        ["Metric", "Value"],
        ([name, figure(summary[key], summary["intervals"].get(key))] for name, key in names.items()),
    )
    rows = summary["per_class"].items()
    print_table(
        ["Label", "Texts", "Precision", "Recall", "F1"],
        ([name, row["support"], *(figure(row[key]) for key in ("precision", "recall", "f1"))] for name, row in rows),
    )
    print_table(
        ["Label", "AUC", "Calibration error"],
        (
            [name, *(figure(row.get(key), row.get(f"{key}_interval")) for key in ("auc", "calibration_error"))]
            for name, row in rows
        ),
    )
    if summary["worst_mistakes"]:
        print_table(
            ["Worst mistakes", "Expected", "Predicted"],
            (
                [shortened(row["text"]), ", ".join(row["expected"]) or "-", ", ".join(row["predicted"]) or "-"]
                for row in summary["worst_mistakes"]
            ),
        )
