"""Scoring a folder of files, here or on a Ray cluster that shares its file system."""

import json
from collections import Counter
from dataclasses import replace
from typing import Any

from hf_offensive.errors import USER_ERRORS, InputError, import_extra
from hf_offensive.inference.detector import Detector
from hf_offensive.tables.file_scoring import ScoringJob, score_file
from hf_offensive.tables.formats import READERS
from hf_offensive.tables.reading import format_of


def _file_jobs(job: ScoringJob) -> list[ScoringJob]:
    """Return a job for each file, to the same relative path under the output. Plain lines come out as CSV."""
    source, output = job.source.resolve(), job.output.resolve()
    if not source.is_dir():
        return [replace(job, source=source, output=output)]
    if output.is_relative_to(source) or source.is_relative_to(output) or output.is_file():
        raise InputError(f"The output of a folder must be another folder, neither inside {job.source} nor around it.")
    names = sorted(path.relative_to(source) for path in source.rglob("*") if path.is_file())
    # Hidden files and markers such as _SUCCESS hold no records.
    names = [name for name in names if not any(part.startswith((".", "_")) for part in name.parts)]
    if unknown := [name for name in names if format_of(name) not in READERS]:
        raise InputError(f"{job.source} holds {unknown[0]}, which is in no known format. Move it out.")
    if not names:
        raise InputError(f"{job.source} holds no files.")
    jobs = [
        replace(
            job, source=source / name, output=output / (f"{name}.csv" if format_of(name) in (".txt", ".tab") else name)
        )
        for name in names
    ]
    return [one for one in jobs if not (job.resume and one.output.exists() and not one.journal.exists())]


class _FileScorer:
    """Scores one file for each call. A bad file is reported, and costs no other its result."""

    def __init__(self, detector: Detector, jobs: list[ScoringJob], progress: bool = False) -> None:
        self._detector, self._jobs, self._progress = detector, jobs, progress

    def __call__(self, row: dict[str, Any]) -> dict[str, str]:
        try:
            counts = score_file(self._detector, self._jobs[row["id"]], progress=self._progress)
        except USER_ERRORS as error:
            return {"counts": "{}", "error": str(error)}
        return {"counts": json.dumps(counts), "error": ""}


def score_folder(
    detector: Detector, job: ScoringJob, *, ray_address: str | None = None, progress: bool = False
) -> Counter[str]:
    """Score every file under `job.source`. With `job.resume`, finished files are left as they are."""
    jobs = _file_jobs(job)
    if ray_address is None or not jobs:
        scorer = _FileScorer(detector, jobs, progress)
        outcomes = [scorer({"id": index}) for index in range(len(jobs))]
    else:
        outcomes = _on_ray(detector, jobs, ray_address)
    if errors := [outcome["error"] for outcome in outcomes if outcome["error"]]:
        raise InputError(
            f"{len(errors)} of {len(jobs)} files failed. Mend them and pass --resume.\n" + "\n".join(errors)
        )
    return sum((Counter(json.loads(outcome["counts"])) for outcome in outcomes), Counter())


def _on_ray(detector: Detector, jobs: list[ScoringJob], address: str) -> list[dict[str, str]]:
    ray = import_extra("ray", extra="ray")
    with ray.init(address=address):
        workers = max(min(len(jobs), int(ray.cluster_resources().get("CPU", 1))), 1)
        files = ray.data.from_items([{"id": index} for index in range(len(jobs))], override_num_blocks=len(jobs))
        return files.map(
            _FileScorer,
            fn_constructor_args=(detector, jobs),
            compute=ray.data.ActorPoolStrategy(size=workers, max_tasks_in_flight_per_actor=1),
            num_cpus=1,
        ).take_all()
