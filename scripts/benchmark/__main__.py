"""Measure speed and memory, print the tables, and write them into the docs. Run it on an idle machine."""

import argparse
from pathlib import Path

import torch

from scripts.benchmark import detector, files, fine_tuning, gpu, policy, releases, server, vocabulary_graph
from scripts.bundled.sources import Sources
from scripts.doc_sections import ROOT, write_section

SECTIONS = {
    "releases": releases.measure,
    "detector": detector.measure,
    "limits": detector.limits,
    "policy": policy.measure,
    "score": files.measure_score,
    "train": fine_tuning.measure,
    "pick": fine_tuning.measure_picking,
    "serve": server.measure,
    "stalls": server.stalls,
    "soak": server.soak,
    "graph": vocabulary_graph.measure,
    "gpu": gpu.measure,
}
_PAGES = {"policy": "policy.md"}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.benchmark", description=__doc__)
    parser.add_argument("--data-dir", type=Path, required=True, help="the folder of public sets")
    parser.add_argument("--section", action="append", choices=SECTIONS, help="run only this one; may be repeated")
    arguments = parser.parse_args()
    sources = Sources(arguments.data_dir)
    if "gpu" in (arguments.section or ()) and not torch.cuda.is_available():
        parser.error("The section gpu needs a CUDA device.")
    for name in arguments.section or [name for name in SECTIONS if name != "gpu" or torch.cuda.is_available()]:
        tables = SECTIONS[name](sources)
        print(tables, end="\n\n", flush=True)
        write_section(ROOT / "docs" / _PAGES.get(name, "speed.md"), name, tables)


if __name__ == "__main__":
    main()
