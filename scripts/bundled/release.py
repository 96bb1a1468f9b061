"""Measuring the finished models, and putting them into the package with their cards and figures."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from huggingface_hub import cached_assets_path

from hf_offensive import Detector
from hf_offensive.files import replacing
from hf_offensive.hub.export import export
from hf_offensive.hub.record import Record, Result
from hf_offensive.inference.checkpoint import DATA_FILES, ONNX_FILE, RECORD_FILE
from scripts import backbones
from scripts.backbones import Backbone
from scripts.bundled import credits
from scripts.bundled.english import scorecard as english_scorecard
from scripts.bundled.english import student
from scripts.bundled.figures import Figure, comparison_table, detector_judge, percentage
from scripts.bundled.multilingual import final
from scripts.bundled.multilingual import scorecard as multilingual_scorecard
from scripts.bundled.multilingual.thresholds import GATE_FILE
from scripts.bundled.sources import Sources
from scripts.doc_sections import markdown_table, write_section
from scripts.peers import Transformer

_FIGURES_FILE = "figures.json"
_CARDS = {"english": "sylstm-offensive", "multilingual": "vgcn-bert-offensive"}
_ERRORS = ("abuse_allowed", "harmless_held", "wrongly_blocked")


def _write_figures(output: Path, systems: dict[str, Iterable[Figure]]) -> None:
    known = {name: [one for one in figures if not np.isnan(one.value)] for name, figures in systems.items()}
    (output / _FIGURES_FILE).write_text(json.dumps(known, default=float), "utf-8")


def _read_figures(folder: Path) -> dict[str, list[Figure]]:
    systems = json.loads((folder / _FIGURES_FILE).read_bytes())
    return {name: [Figure(*row) for row in rows] for name, rows in systems.items()}


def measure_peer(sources: Sources, peer: Backbone, output: Path) -> None:
    """The peer is slow and never changes, so its scores are kept by a hash of the texts."""
    model, cache = Transformer(peer, "int8"), cached_assets_path("hf_offensive", "peer-scores")

    def scores(texts: Sequence[str]) -> np.ndarray:
        path = cache / f"{hashlib.sha256(repr([peer, texts]).encode()).hexdigest()}.npy"
        if not path.exists():
            with replacing(path) as unfinished:
                np.save(unfinished, model.scores(texts))
        return np.load(path)

    toxic, hate = (english_scorecard.peer_judge(lambda texts, at=at: scores(texts)[:, at]) for at in (0, -1))  # type: ignore[misc]
    systems = {"toxic-bert": english_scorecard.shared_figures(toxic, sources)}
    _write_figures(output, systems | {"its `identity_hate`": english_scorecard.identity_figures(hate, sources)})


def measure_english(sources: Sources, model: Path, beside: Path | None, output: Path) -> None:
    """`beside` is the model that takes the other languages, as the bundled one does by default."""
    detector = Detector.load([model, beside] if beside else model)
    shared = english_scorecard.shared_figures(detector_judge(detector), sources)
    _write_figures(output, {"Ours": [*shared, *english_scorecard.own_figures(detector, sources)]})


def measure_multilingual(sources: Sources, model: Path, beside: Path, output: Path) -> None:
    figures = multilingual_scorecard.measure(Detector.load([beside, model]), sources)
    _write_figures(output, {"Ours": [*figures, *multilingual_scorecard.ablation(model, sources)]})


def install_english(model: Path, figures: Path, previous_figures: Path, peer_figures: Path, root: Path) -> None:
    own = _read_figures(figures)["Ours"]
    summary = [one for one in own if "/" not in one.dataset]
    _install("english", model, root, _record(credits.ENGLISH, summary, settings=student.TRAINING))
    systems = {"Ours": own, "0.2.0": _read_figures(previous_figures)["Ours"]} | _read_figures(peer_figures)
    write_section(root / "docs/accuracy.md", "english", comparison_table(english_scorecard.ROWS, systems))
    kinds = dict.fromkeys(one.dataset for one in own if one.dataset.startswith("messages/"))
    rows = ([kind.partition("/")[2], *(percentage(own, kind, error) for error in _ERRORS)] for kind in kinds)
    headers = ["Kind, in %", "Abuse allowed (at most 20)", "Harmless held (16)", "Wrongly blocked (1)"]
    write_section(root / "docs/accuracy.md", "kinds", markdown_table(headers, rows))


def install_multilingual(model: Path, figures: Path, root: Path) -> None:
    own = _read_figures(figures)["Ours"]
    base = backbones.MULTILINGUAL_MINILM.name
    _install("multilingual", model, root, _record(credits.MULTILINGUAL, own, settings=final.TRAINING, base_model=base))
    write_section(root / "docs/languages.md", "figures", multilingual_scorecard.tables(own))
    write_section(root / "docs/languages.md", "gate", multilingual_scorecard.gate_table(model / GATE_FILE))


def _record(data: dict[str, str], figures: list[Figure], **details: object) -> Record:
    results = [
        Result(dataset, "validation" if "development" in metric else "test", metric, round(value, 4))
        for dataset, metric, value in figures
    ]
    return Record(data, license="apache-2.0", results=results, notes=list(credits.NOTES), **details)  # type: ignore[arg-type]


def _install(name: str, model: Path, root: Path, record: Record) -> None:
    """Replace one of the package's checkpoints, and its card."""
    package, cards = root / "hf_offensive/pretrained" / name, root / "model_cards"
    with TemporaryDirectory() as scratch:
        recorded, repository = shutil.copytree(model, Path(scratch, "model")), Path(scratch, "repository")
        record.write(recorded)
        export(recorded, repository, name=_CARDS[name])
        places = {file: package / file for file in (*DATA_FILES, ONNX_FILE, RECORD_FILE)}
        for file, place in (places | {"README.md": cards / f"{_CARDS[name]}.md"}).items():
            place.parent.mkdir(parents=True, exist_ok=True)
            with replacing(place) as unfinished:
                shutil.copyfile(repository / file, unfinished)
