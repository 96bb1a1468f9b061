"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

Model = Annotated[str | None, Option(metavar="NAME", help="english (the default), multilingual, a folder or a Hub id.")]
Models = Annotated[
    list[str] | None,
    Option(
        "--model",
        metavar="NAME",
        help="english, multilingual, a folder or a Hub id. Repeat it for a list: a text goes to the first that reads "
        "its language. The default is both bundled models.",
    ),
]
PolicyFile = Annotated[Path | None, Option("--policy", metavar="FILE.toml", help="The community's own rules.")]
Language = Annotated[str | None, Option(metavar="CODE", help="The texts' language, such as de, in place of detection.")]
Device = Annotated[str, Option(help="cpu, or a torch device such as cuda.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
TextColumn = Annotated[str | None, Option(help="The column of text, or a dotted path, if it is not obvious.")]
LabelColumns = Annotated[
    list[str] | None, Option("--label-column", help="The column of classes. Repeat it for several yes/no columns.")
]
LabelMap = Annotated[
    list[str] | None, Option(metavar="FILE_LABEL=MODEL_LABEL", help="What a label of the file is called in the model.")
]
HarmlessLabels = Annotated[list[str] | None, Option("--harmless-label", help="The class that needs no moderation.")]
Encoding = Annotated[str, Option(help="The file's text encoding.")]
Sheet = Annotated[str | None, Option(help="The worksheet of an xlsx file, if several hold text.")]
Records = Annotated[str | None, Option(metavar="PATH", help="The dotted path to a JSON file's list of records.")]
Separator = Annotated[str | None, Option(help="The character between cells, or tab, if the header does not show it.")]
Quoting = Annotated[
    Literal["csv", "none"] | None, Option(help="csv: quotes enclose a cell. none: they are part of the text.")
]
HeaderLine = Annotated[int | None, Option(min=1, help="The header's line, if a title above it is as wide.")]
PadRows = Annotated[bool, Option("--pad-rows", help="A row with too few cells lacks only its last, empty ones.")]
MinusOne = Annotated[
    Literal["class", "unknown"] | None, Option(help="What a label of -1 means, in a column that also has 0 and 1.")
]
DataDir = Annotated[Path | None, Option(help="A folder of public sets. Without it, they come from the Hub.")]
