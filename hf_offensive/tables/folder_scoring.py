"""Scoring a folder of files, here or on a Ray cluster that shares its file system."""

import json
import logging
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from hf_offensive.errors import USER_ERRORS, InputError, import_extra
from hf_offensive.tables.file_scoring import ScoringJob, score_file
from hf_offensive.tables.formats import NoTextError, format_of
from hf_offensive.tables.reading import READERS
from hf_offensive.tables.scorer import Scorer
from hf_offensive.tables.writers import FORMATS

logger = logging.getLogger(__name__)

RECEIPTS = ".scored"
_BOOKKEEPING = {"_temporary", "_delta_log", "_spark_metadata"}
_SLACK_LISTS = ("channels.json", "groups.json", "dms.json", "mpims.json")
_MOST_NAMED = 20


def _holds_no_records(source: Path, name: Path) -> bool:
    """Hidden files, markers such as _SUCCESS, and links to folders, which could lead anywhere."""
    marker = name.name.startswith("_") and format_of(name) not in READERS
    return marker or (source / name).is_dir() or any(part[0] == "." or part in _BOOKKEEPING for part in name.parts)


def _may_be_slack_metadata(path: Path) -> bool:
    """A Slack export keeps its messages in CHANNEL/DATE.json."""
    exports = (folder for folder in path.parents[:2] if any((folder / name).exists() for name in _SLACK_LISTS))
    return path.suffix == ".json" and not re.fullmatch(r"\d{4}-\d\d-\d\d", path.stem) and any(exports)


def _warn(message: str, names: Sequence[object]) -> None:
    if names:
        more = f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
        logger.warning("%s: %s%s.", message, ", ".join(map(str, names[:_MOST_NAMED])), more)


def _file_jobs(job: ScoringJob) -> list[ScoringJob]:
    """Return a job for each file, to the same relative path under the output. Plain lines come out as CSV."""
    source, output = job.source.resolve(), job.output.resolve()
    if not source.is_dir():
        return [replace(job, source=source, output=output, receipt=output.with_name(f".{output.name}{RECEIPTS}"))]
    if output.is_relative_to(source) or source.is_relative_to(output) or output.is_file():
        raise InputError(f"The output of a folder must be another folder, neither inside {job.source} nor around it.")
    found = sorted(path.relative_to(source) for path in source.rglob("*") if path.is_symlink() or not path.is_dir())
    passed_over = {name for name in found if _holds_no_records(source, name)}
    _warn("Passed over hidden files, markers and links to folders", sorted(passed_over))
    names = [name for name in found if name not in passed_over]
    if unknown := [name for name in names if format_of(name) not in READERS]:
        raise InputError(f"{job.source} holds {unknown[0]}, which is in no known format. Move it out.")
    if not names:
        raise InputError(f"{job.source} holds no files.")
    targets = [name if format_of(name) in FORMATS else Path(f"{name}.csv") for name in names]
    if shared := [target for target, uses in Counter(targets).items() if uses > 1]:
        raise InputError(f"Two files in {job.source} would both be written to {shared[0]}. Rename one.")
    noted = {path.relative_to(output / RECEIPTS).with_suffix("") for path in (output / RECEIPTS).rglob("*.receipt")}
    _warn("These outputs' inputs are gone", sorted(name for name in noted - {*targets} if (output / name).exists()))
    return [
        replace(job, source=source / name, output=output / target, receipt=output / RECEIPTS / f"{target}.receipt")
        for name, target in zip(names, targets, strict=True)
    ]


class FileTask:
    """Scores one file for each call, and may be called for it again. A bad file costs no other its result."""

    def __init__(self, scorer: Scorer, jobs: list[ScoringJob], progress: bool = False) -> None:
        self._scorer, self._jobs, self._progress = scorer, jobs, progress

    def __call__(self, row: dict[str, Any]) -> dict[str, str]:
        job, outcome = self._jobs[row["id"]], {"counts": "{}", "error": "", "metadata": ""}
        try:
            return outcome | {"counts": json.dumps(score_file(self._scorer, job, progress=self._progress))}
        except USER_ERRORS as error:
            if isinstance(error, NoTextError) and _may_be_slack_metadata(job.source):
                return outcome | {"metadata": job.source.name}
            return outcome | {"error": str(error)}


def score_folder(
    scorer: Scorer, job: ScoringJob, *, ray_address: str | None = None, progress: bool = False
) -> Counter[str]:
    """Score every file under `job.source`. With `job.resume`, outputs that would come out the same are kept."""
    jobs = _file_jobs(job)
    # A cluster's head looks up its cloud provider even with statistics turned off, so none is ever started here.
    if not ray_address or "local" in (ray_address, ray_address == "auto" and os.environ.get("RAY_ADDRESS")):
        task = FileTask(scorer, jobs, progress)
        outcomes = [task({"id": index}) for index in range(len(jobs))]
    else:
        outcomes = _on_ray(replace(scorer, workers=1), jobs, ray_address)
    if not job.source.is_dir() and jobs[0].receipt:
        jobs[0].receipt.unlink(missing_ok=True)
    _warn("Passed over Slack's metadata", sorted(outcome["metadata"] for outcome in outcomes if outcome["metadata"]))
    if errors := [outcome["error"] for outcome in outcomes if outcome["error"]]:
        raise InputError(
            f"{len(errors)} of {len(jobs)} files failed. Mend them and pass --resume.\n" + "\n".join(errors)
        )
    return sum((Counter(json.loads(outcome["counts"])) for outcome in outcomes), Counter())


def _on_ray(scorer: Scorer, jobs: list[ScoringJob], address: str) -> list[dict[str, str]]:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray = import_extra("ray", extra="ray")
    with ray.init(address=address):
        workers = max(min(len(jobs), int(ray.cluster_resources().get("CPU", 1))), 1)
        files = ray.data.from_items([{"id": index} for index in range(len(jobs))], override_num_blocks=len(jobs))
        return files.map(
            FileTask,
            fn_constructor_args=(scorer, jobs),
            compute=ray.data.ActorPoolStrategy(size=workers, max_tasks_in_flight_per_actor=1),
            num_cpus=1,
        ).take_all()
