"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Model = Annotated[str | None, Option(metavar="FOLDER_OR_HUB_ID", help="The model. The default is the bundled one.")]
Device = Annotated[str, Option(help="cpu, or a torch device such as cuda.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
TextColumn = Annotated[str | None, Option(help="The column of text, if it is not obvious.")]
LabelColumns = Annotated[
    list[str] | None, Option("--label-column", help="The column of classes. Repeat it for several yes/no columns.")
]
LabelMap = Annotated[
    list[str] | None, Option(metavar="FILE_LABEL=MODEL_LABEL", help="What a label of the file is called in the model.")
]
Encoding = Annotated[str, Option(help="The file's text encoding.")]
Sheet = Annotated[str | None, Option(help="The worksheet of an xlsx file, if several hold text.")]
DataDir = Annotated[Path | None, Option(help="A folder of public sets. Without it, they come from the Hub.")]
