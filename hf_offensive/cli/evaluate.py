import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from hf_offensive.cli.options import (
    AsJson,
    DataDir,
    Device,
    Encoding,
    HarmlessLabels,
    HeaderLine,
    LabelColumns,
    LabelMap,
    Language,
    MinusOne,
    Models,
    PadRows,
    PolicyFile,
    Quoting,
    Records,
    Separator,
    Sheet,
    TextColumn,
)
from hf_offensive.cli.terminal import figure, print_table, shortened
from hf_offensive.errors import InputError

_METRICS = {"macro_f1": "Macro F1", "weighted_f1": "Weighted F1", "accuracy": "Accuracy"}


def evaluate(
    file: Annotated[Path | None, Argument(help="A table of texts and labels.")] = None,
    task: Annotated[str | None, Option(help="A public task's test set, in place of a file.")] = None,
    data_dir: DataDir = None,
    model: Models = None,
    compare: Annotated[
        list[str] | None, Option(metavar="OTHER", help="A model to compare with. Repeat it for a list, as --model.")
    ] = None,
    policy: PolicyFile = None,
    language: Language = None,
    decision: Annotated[
        bool, Option("--decision", help="Measure whether harmful texts are held and harmless ones allowed.")
    ] = False,
    harmless_label: HarmlessLabels = None,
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
    decision = decision or bool(harmless_label)
    if decision and label_map:
        raise InputError("The decision needs no --label-map: every label that is not harmless should be held.")
    from hf_offensive.evaluation import judging
    from hf_offensive.evaluation import summary as summaries
    from hf_offensive.evaluation.label_names import harmless_names, parse_label_map
    from hf_offensive.inference.detector import Detector
    from hf_offensive.tables.formats import ReadOptions

    detector, mapping = Detector.load(model, policy=policy, device=device), parse_label_map(label_map)
    other = Detector.load(compare, policy=policy, device=device) if compare else None
    if file:
        options = ReadOptions(
            text_column, encoding, sheet, records, separator, quoting, header_line, pad_rows, minus_one
        )
        labelled, harmless = judging.read_file(detector, file, options, label_columns, mapping), harmless_label
    else:
        labelled, harmless = judging.read_task(str(task), data_dir)

    def judged_by(one: Detector) -> judging.Judged:
        if decision:
            return judging.judge_decision(one, labelled, harmless_names(labelled, harmless_label or harmless), language)
        return judging.judge(one, labelled, mapping or (judging.task_label_map(one, task) if task else {}), language)

    judged = judged_by(detector)
    summary = summaries.summarize(judged, mistakes=mistakes)
    if other:
        summary["comparison"] = summaries.compare(judged, judged_by(other))
    if as_json:
        print(json.dumps(summary, indent=2))
    else:
        _print(summary)


def _print(summary: dict[str, Any]) -> None:
    statuses = ", ".join(f"{count:,} {status}" for status, count in summary["statuses"].items())
    print(f"{summary['texts']:,} texts ({statuses}). Brackets hold 95% bootstrap intervals.\n")
    print_table(
        ["Metric", "Value"],
        ([name, figure(summary[key], summary["intervals"].get(key))] for key, name in _METRICS.items()),
    )
    if "comparison" in summary:
        _print_comparison(summary)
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


def _print_comparison(summary: dict[str, Any]) -> None:
    print_table(
        ["Metric", "This model", "The other", "Difference, paired"],
        (
            [_METRICS[key], figure(summary[key]), figure(row["other"]), figure(row["difference"], row["interval"])]
            for key, row in summary["comparison"].items()
        ),
    )
    low, high = summary["comparison"]["macro_f1"]["interval"]
    verdict = (
        "this model is better" if low > 0 else "the other is better" if high < 0 else "neither is shown to be better"
    )
    print(f"By macro F1 on these texts, {verdict}.\n")
