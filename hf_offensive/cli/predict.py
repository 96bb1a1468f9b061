import json
import sys
from collections.abc import Iterator
from typing import Annotated, Any

from typer import Argument, Option

from hf_offensive.cli.options import AsJson, Device, Encoding, Language, Models, PolicyFile
from hf_offensive.cli.terminal import LONGEST_SHOWN, print_table, printable, shortened
from hf_offensive.errors import InputError
from hf_offensive.inference.prediction import Prediction

_STYLES = {"allow": "green", "review": "yellow", "block": "bold red", None: ""}


def predict(
    texts: Annotated[list[str] | None, Argument(help="Without any, each line of standard input is a text.")] = None,
    model: Models = None,
    policy: PolicyFile = None,
    language: Language = None,
    as_json: AsJson = False,
    explain: Annotated[bool, Option("--explain", help="Show the spans that caused the decision.")] = False,
    mask: Annotated[bool, Option("--mask", help="Add the text with its swearing starred.")] = False,
    device: Device = "cpu",
    encoding: Encoding = "utf-8",
) -> None:
    """Classify texts.

    Example: hf-offensive predict "have a nice day" "you are an idiot" --explain
    """
    from hf_offensive.inference.detector import Detector

    detector = Detector.load(model, policy=policy, device=device)
    rows = []
    for batch, predictions in detector.stream_batches(
        texts or _standard_input(encoding), explain=explain, language=language
    ):
        for text, prediction in zip(batch, predictions, strict=True):
            # A text that is too long to judge is too long to mask, and must not pass for a masked one.
            masked = detector.mask(text, language=language) if mask and prediction.status != "too_long" else None
            if as_json:
                print(json.dumps({"text": text} | prediction.to_dict() | ({"masked": masked} if mask else {})))
            else:
                rows.append([*_row(text, prediction)[: 3 + explain], *[shortened(masked or "")] * mask])
        sys.stdout.flush()
    if not as_json:
        print_table(
            ["Text", "Decision", "Scores", *["Because of"] * explain, *["Masked"] * mask], rows, unbroken="Decision"
        )


def _standard_input(encoding: str) -> Iterator[str]:
    try:
        # Not sys.stdin itself, which Python cannot close at exit while a thread still waits on it.
        with open(sys.stdin.fileno(), encoding=encoding, newline="\n", closefd=False) as lines:
            yield from (line.removeprefix("\ufeff").rstrip("\r\n") for line in lines)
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
    if prediction.language not in (None, "en"):
        decision.append(f" ({prediction.language})")
    labels = prediction.flagged or filter(None, [prediction.label])
    scores = ", ".join(f"{label} {prediction.scores[label]:.2f}" for label in labels)
    terms = [
        printable(reason) for reason in prediction.reasons if reason not in (*prediction.scores, prediction.status)
    ]
    scores = ", ".join([*(f'"{term}"' for term in terms), scores])
    return [highlighted, decision, scores, ", ".join(shortened(span.text, 60) for span in prediction.spans)]
