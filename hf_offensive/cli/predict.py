import json
import sys
from collections.abc import Iterator
from itertools import tee
from typing import Annotated, Any

from typer import Argument, Option

from hf_offensive.cli.options import AsJson, Device, Encoding, Model
from hf_offensive.cli.terminal import LONGEST_SHOWN, print_table, printable, shortened
from hf_offensive.errors import InputError
from hf_offensive.inference.prediction import Prediction

_STYLES = {"allow": "green", "review": "yellow", "block": "bold red", None: ""}


def predict(
    texts: Annotated[list[str] | None, Argument(help="Without any, each line of standard input is a text.")] = None,
    model: Model = None,
    as_json: AsJson = False,
    explain: Annotated[bool, Option("--explain", help="Show the spans that caused the score.")] = False,
    device: Device = "cpu",
    encoding: Encoding = "utf-8",
) -> None:
    """Classify texts.

    Example: hf-offensive predict "have a nice day" "you are an idiot" --explain
    """
    from hf_offensive.inference.detector import Detector

    detector = Detector.load(model, device=device)
    shown, scored = tee(texts or _standard_input(encoding))
    pairs = zip(shown, detector.stream(scored, explain=explain), strict=True)
    if as_json:
        sys.stdout.writelines(f"{json.dumps({'text': text} | prediction.to_dict())}\n" for text, prediction in pairs)
    else:
        headers = ["Text", "Decision", "Scores", "Because of"][: 3 + explain]
        print_table(headers, (_row(*pair)[: len(headers)] for pair in pairs), unbroken="Decision")


def _standard_input(encoding: str) -> Iterator[str]:
    try:
        sys.stdin.reconfigure(encoding=encoding, errors="strict")  # type: ignore[union-attr]
        yield from (line.removeprefix("\ufeff").rstrip("\r\n") for line in sys.stdin)
    except (UnicodeError, LookupError) as error:
        raise InputError(f"Standard input does not decode: {error}. Pass --encoding with its encoding.") from error


def _row(text: str, prediction: Prediction) -> list[Any]:
    from rich.text import Text

    highlighted = Text(shortened(printable(text)))
    for span in prediction.spans:
        highlighted.stylize("reverse red", span.start, min(span.end, LONGEST_SHOWN))
    decision = Text(prediction.decision or "-", _STYLES[prediction.decision])
    if prediction.status != "ok":
        decision.append(f"\n{prediction.status}")
    labels = prediction.flagged or filter(None, [prediction.label])
    scores = ", ".join(f"{label} {prediction.scores[label]:.2f}" for label in labels)
    return [highlighted, decision, scores, ", ".join(shortened(span.text, 60) for span in prediction.spans)]
