"""`results.json`, and the Markdown and the chart that are generated from it."""

import json
import shlex
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader

from hf_offensive.evaluation.charts import new_axes, to_svg
from hf_offensive.files import replacing
from hf_offensive.training.reproduction.plan import SYSTEMS, TABLES, Options, plan
from hf_offensive.training.reproduction.results import CLAIMS


def _percent(value: float) -> str:
    return f"{100 * value:.1f}"


def _spread(scores: dict[str, Any], metric: str) -> str:
    deviation = scores[f"{metric}_std"]
    return _percent(scores[metric]) + ("" if deviation is None else f" ± {_percent(deviation)}")


def _command(options: Options, folder: Path, work_dir: Path | None) -> str:
    words = ["hf-offensive", "reproduce", "--output", folder.resolve().name]
    if work_dir:
        # The page is published, so it shows no absolute path.
        words += ["--work-dir", work_dir.name if work_dir.is_absolute() else work_dir.as_posix()]
    for name, value in (asdict(options) | {"data_dir": options.data_dir and "DATA"}).items():
        if value != getattr(Options, name):
            words += [f"--{name.replace('_', '-')}"] + ([] if value is True else [str(value)])
    return shlex.join(words)


def _chart(rows: list[dict[str, Any]]) -> str:
    tasks = list(dict.fromkeys(row["task"] for row in rows))
    systems = [system for system in SYSTEMS if any(row["system"] == system for row in rows)]
    panels = new_axes(
        2 + 1.4 * len(tasks), 1.2 + 0.28 * len(systems), columns=max(len(tasks), 1), sharey=True, squeeze=False
    )[0]
    for axes, task in zip(panels, tasks, strict=False):
        own = [row for row in rows if row["task"] == task]
        bars = axes.barh(
            [systems.index(row["system"]) for row in own],
            [100 * row["macro_f1"] for row in own],
            xerr=[100 * (row["macro_f1_std"] or 0) for row in own],
        )
        axes.bar_label(bars, fmt="%.0f", padding=2, size=8)
        axes.set(
            title=task, xlim=(0, 100), yticks=range(len(systems)), yticklabels=systems, ylim=(len(systems) - 0.4, -0.6)
        )
    panels[0].figure.supxlabel("Test macro F1, with the standard deviation over seeds", size=10)
    return to_svg(panels[0])


def write_tables(
    folder: Path,
    rows: list[dict[str, Any]],
    options: Options,
    failures: Sequence[str] = (),
    work_dir: Path | None = None,
) -> None:
    done = {(row["task"], row["system"], seed) for row in rows for seed in row["seeds"]}
    waiting = [run for run in plan(options) if (run.task, run.system, run.seed) not in done]
    missing = {task: list(dict.fromkeys(run.system for run in waiting if run.task == task)) for task in TABLES}
    environment = Environment(
        loader=PackageLoader(__package__, "assets"), trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
    )
    environment.filters |= {"percent": _percent, "spread": _spread}
    page = environment.get_template("results.md").render(
        rows=rows,
        claims=CLAIMS,
        paper=json.loads((Path(__file__).parent / "assets/paper_scores.json").read_bytes()),
        options=options,
        command=_command(options, folder, work_dir),
        hardware=" and ".join(sorted({row["hardware"] for row in rows})) or "no hardware yet",
        missing={task: systems for task, systems in missing.items() if systems},
        failures=failures,
    )
    for ending, content in {"json": json.dumps(rows, indent=1) + "\n", "svg": _chart(rows), "md": page}.items():
        with replacing(folder / f"results.{ending}") as unfinished:
            unfinished.write_text(content, "utf-8")
