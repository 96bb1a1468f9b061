"""The multilingual model's test figures, by language, beside the published ones."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from hf_offensive import Detector
from hf_offensive.evaluation.metrics import area_under_curve, macro_f1
from hf_offensive.inference.torch_models import load_model, load_tokenizer
from scripts.bundled.figures import Figure, Judge, Row, comparison_table, detector_judge, percentage, traffic_figures
from scripts.bundled.labels import CANDIDATE_LANGUAGES, LANGUAGES
from scripts.bundled.multilingual.thresholds import GATE, passes_gate
from scripts.bundled.sources import Sources, at_most
from scripts.doc_sections import markdown_table

_ABLATION_MESSAGES = 1600
# As their authors report them. These peers' models were not run.
_PUBLISHED = {
    "multi_jigsaw_test": {"Detoxify": {"es": 92.7, "fr": 89.6, "it": 89.2, "pt": 91.0, "ru": 89.8, "tr": 97.2}},
    "multi_hatecheck": {
        "XLM-T": {"ar": 59.4, "de": 68.9, "es": 69.5, "fr": 67.6, "it": 69.6, "pt": 68.5, "zh": 71.5},
        "Perspective": {"de": 69.5, "it": 65.4, "pt": 65.9},
    },
}
_ROWS = {
    Row("Jigsaw, mean AUC over six languages", "multi_jigsaw_test", "auc", "at least 92"): "Detoxify 91.6",
    Row("Multilingual HateCheck, mean macro F1 over seven", "multi_hatecheck", "macro_f1", "at least 75"): "XLM-T 67.9",
    Row("GermEval 2018 macro F1", "de_germeval2018", "macro_f1", "at least 75"): "The winner 76.8",
    Row("OffensEval Turkish macro F1", "tr_offenseval2020", "macro_f1", "at least 78"): "The winner 82.6",
    Row("ToxiFrench AUC", "fr_toxifrench_bench", "auc", "at least 85"): "Perspective 87.4",
    Row("Written messages: abuse allowed", "written", "abuse_allowed", "at most 12"): "-",
    Row("Written messages: harmless held", "written", "harmless_held", "at most 6"): "-",
    Row("Written messages: wrongly blocked", "written", "wrongly_blocked", "at most 1"): "-",
    Row("AUC on written development messages", "ablation", "auc_on_development"): "-",
    Row("… with the graph's embedding set to zero", "ablation", "auc_without_graph_on_development"): "-",
}


def _by_language(judge: Judge, rows: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame]]:
    for code, own in rows[rows.lang.isin(LANGUAGES)].groupby("lang"):
        yield str(code), own, judge(own.text)


def _with_mean(name: str, metric: str, values: dict[str, float]) -> list[Figure]:
    own = [Figure(f"{name}/{code}", metric, value) for code, value in values.items()]
    return [Figure(name, metric, float(np.mean(list(values.values())))), *own]


def measure(detector: Detector, sources: Sources) -> Iterator[Figure]:
    """No language is stated, so a text that is sent to the wrong model counts against us."""
    judge = detector_judge(detector)

    def test(name: str) -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame]]:
        return _by_language(judge, sources.splits(name)["test"])

    written = sources.written("test")
    judged = judge(written.text)
    yield from traffic_figures("written", written[written.lang.isin(LANGUAGES)], judged[written.lang.isin(LANGUAGES)])
    for code, rows in written.groupby("lang"):
        yield from traffic_figures(f"written/{code}", rows, judged.loc[rows.index])
    yield from _with_mean(
        "plain_tatoeba", "held", {code: ours.is_held.mean() for code, _, ours in test("plain_tatoeba")}
    )
    for name in ("de_germeval2018", "tr_offenseval2020"):
        for _, rows, ours in test(name):
            yield Figure(name, "macro_f1", macro_f1(rows.offensive.to_numpy(), ours.is_offensive.to_numpy()))
    for name in ("fr_toxifrench_bench", "multi_jigsaw_test"):
        areas = {
            code: area_under_curve(rows.offensive.to_numpy(), ours.toxic.to_numpy()) for code, rows, ours in test(name)
        }
        yield from _with_mean(name, "auc", areas)
    f1 = {code: macro_f1(rows.hate.to_numpy(), ours.is_hate.to_numpy()) for code, rows, ours in test("multi_hatecheck")}
    yield from _with_mean("multi_hatecheck", "macro_f1", f1)


@torch.inference_mode()
def ablation(folder: Path, sources: Sources) -> Iterator[Figure]:
    """The same weights with and without the graph. That shows what this model takes from it."""
    model, tokenizer = load_model(folder), load_tokenizer(folder)
    dev = sources.written("dev")
    dev = at_most(dev[dev.lang.isin(LANGUAGES) & (dev.harmful | dev.harmless)], _ABLATION_MESSAGES)
    dev = dev.sort_values("text", key=lambda texts: texts.str.len())
    batches = [
        tokenizer(dev.text[at : at + 32].tolist(), padding=True, return_tensors="pt") for at in range(0, len(dev), 32)
    ]
    for metric in ("auc_on_development", "auc_without_graph_on_development"):
        highest = torch.cat([model(**batch).logits.amax(dim=1) for batch in batches]).numpy()
        yield Figure("ablation", metric, area_under_curve(dev.harmful.to_numpy(), highest))
        model.vgcn_bert.graph.projection.weight.zero_()


def tables(figures: Sequence[Figure]) -> str:
    lines = comparison_table(list(_ROWS), {"Ours": figures}).splitlines()
    summary = [f"{line} {cell} |" for line, cell in zip(lines, ["Published", "---", *_ROWS.values()], strict=True)]

    def beside_peers(name: str, metric: str, code: str) -> str:
        peers = ", ".join(f"{peer} {own[code]}" for peer, own in _PUBLISHED[name].items() if code in own)
        return percentage(figures, f"{name}/{code}", metric) + (f" ({peers})" if peers else "")

    rows = (
        [
            code,
            *(
                percentage(figures, f"written/{code}", one)
                for one in ("abuse_allowed", "harmless_held", "wrongly_blocked")
            ),
            percentage(figures, f"plain_tatoeba/{code}", "held"),
            beside_peers("multi_jigsaw_test", "auc", code),
            beside_peers("multi_hatecheck", "macro_f1", code),
        ]
        for code in LANGUAGES
    )
    headers = ["In %", "Abuse allowed", "Harmless held", "Wrongly blocked", "Tatoeba held (at most 2)", "Jigsaw AUC"]
    return "\n".join([*summary, "", markdown_table([*headers, "HateCheck macro F1"], rows)])


def gate_table(path: Path) -> str:
    figures = json.loads(path.read_bytes())
    rows = (
        [code, own["messages"], *(f"{100 * own[name]:.1f}" for name in GATE), "yes" if passes_gate(own) else "no"]
        for code, own in figures.items()
        if code in CANDIDATE_LANGUAGES and own["messages"]
    )
    limits = (f"{name.replace('_', ' ').capitalize()} (at most {100 * limit:g})" for name, limit in GATE.items())
    return markdown_table(["In %", "Written messages", *limits, "Claimed"], rows)
