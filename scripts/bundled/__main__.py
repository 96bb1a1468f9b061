"""Build both bundled models. A stage whose inputs and code are unchanged is skipped, and a stopped one goes on."""

import argparse
import shutil
from pathlib import Path

from hf_offensive.models.language import LANGUAGES_FILE
from hf_offensive.tables.reading import open_table
from scripts.bundled import release
from scripts.bundled.plan import Pretrained, plan
from scripts.bundled.sources import Sources
from scripts.bundled.stages import Build, Stage
from scripts.doc_sections import ROOT
from scripts.peers import released_package


def build_and_install(build: Build, stages: dict[str, Stage], root: Path) -> None:
    """Make every product, and put the models, their cards and their figures into the checkout at `root`."""
    package = root / "hf_offensive/pretrained"
    package.mkdir(parents=True, exist_ok=True)
    # First, because the figures are measured through the package's own table.
    shutil.copyfile(build.product(stages["languages"]) / LANGUAGES_FILE, package / LANGUAGES_FILE)
    made = {name: build.product(stage) for name, stage in stages.items()}
    own, previous, peer = (made[f"{name}-figures"] for name in ("english", "previous", "peer"))
    release.install_english(made["english"], own, previous, peer, root=root)
    release.install_multilingual(made["multilingual"], made["multilingual-figures"], root=root)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.bundled", description=__doc__)
    parser.add_argument("--data-dir", type=Path, required=True, help="the folder of public sets")
    parser.add_argument("--work-dir", type=Path, required=True, help="where the stages keep their products")
    parser.add_argument("--stage", action="append", help="make only this stage and what it needs, and install nothing")
    parser.add_argument("--reuse", action="append", default=[], metavar="STAGE=FOLDER", help="take a product as it is")
    parser.add_argument("--hold-out", action="append", default=[], help="a table of more texts never to train on")
    arguments = parser.parse_args()
    sources = Sources(arguments.data_dir, [text for path in arguments.hold_out for text in open_table(path).texts()])
    previous, last = (released_package(version) / "hf_offensive/pretrained" for version in ("0.2.0", "0.3.0"))
    stages = plan(sources, previous, last / "english", Pretrained())
    reused = {name: Path(folder) for name, _, folder in (pair.partition("=") for pair in arguments.reuse)}
    if unknown := {*reused, *(arguments.stage or ())} - stages.keys():
        parser.error(f"There is no stage {min(unknown)}. The stages are {', '.join(stages)}.")
    if missing := [folder for folder in reused.values() if not folder.is_dir()]:
        parser.error(f"{missing[0]} is not a folder.")
    build = Build(arguments.work_dir, reused)
    for name in arguments.stage or ():
        print(build.product(stages[name]))
    if not arguments.stage:
        build_and_install(build, stages, ROOT)


if __name__ == "__main__":
    main()
