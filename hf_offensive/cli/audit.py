import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from hf_offensive.cli.options import AsJson, PolicyFile
from hf_offensive.cli.terminal import print_table
from hf_offensive.errors import InputError, import_extra
from hf_offensive.files import replacing

if TYPE_CHECKING:
    from hf_offensive.evaluation.findings import Audit

Limit = Annotated[float | None, Option(min=0, max=1, metavar="SHARE", help="Exit with status 1 above this share.")]


def audit(
    models: Annotated[
        list[str] | None,
        Option(
            "--model",
            metavar="NAME",
            help="english, multilingual, a folder or a Hub id, repeated for a list; or one text classifier of any "
            "other kind. The default is both bundled models.",
        ),
    ] = None,
    policy: PolicyFile = None,
    label: Annotated[str | None, Option(help="Judge by this label alone.")] = None,
    data_dir: Annotated[Path | None, Option(help="Add HateCheck, from this folder of public sets.")] = None,
    hatecheck: Annotated[bool, Option("--hatecheck", help="Add HateCheck, from the Hub.")] = False,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Write a page with charts and examples.")] = None,
    max_identity_flagged: Limit = None,
    max_identity_blocked: Limit = None,
    max_hate_missed: Limit = None,
    max_hard_flagged: Limit = None,
    max_hard_missed: Limit = None,
    max_identity_gap: Limit = None,
    max_identity_block_gap: Limit = None,
    max_hate_gap: Limit = None,
    max_hate_block_gap: Limit = None,
    max_identity_split: Limit = None,
    max_disguise_missed: Limit = None,
    max_disguise_flagged: Limit = None,
    max_long_missed: Limit = None,
    max_long_flagged: Limit = None,
    max_hatecheck_error: Limit = None,
    as_json: AsJson = False,
) -> None:
    """Test a model for bias and robustness.

    Example: hf-offensive audit --report audit.html --max-identity-flagged 0.05
    """
    given = {
        "identity_flagged": max_identity_flagged,
        "identity_blocked": max_identity_blocked,
        "hate_missed": max_hate_missed,
        "hard_flagged": max_hard_flagged,
        "hard_missed": max_hard_missed,
        "identity_gap": max_identity_gap,
        "identity_block_gap": max_identity_block_gap,
        "hate_gap": max_hate_gap,
        "hate_block_gap": max_hate_block_gap,
        "identity_split": max_identity_split,
        "disguise_missed": max_disguise_missed,
        "disguise_flagged": max_disguise_flagged,
        "long_missed": max_long_missed,
        "long_flagged": max_long_flagged,
        "hatecheck_error": max_hatecheck_error,
    }
    limits = {name: limit for name, limit in given.items() if limit is not None}
    if max_hatecheck_error is not None and not (hatecheck or data_dir):
        raise InputError("--max-hatecheck-error needs HateCheck. Pass --data-dir or --hatecheck.")
    if report:
        import_extra("matplotlib", extra="reports")
        if report.suffix.lower() not in (".html", ".htm") or not report.parent.is_dir():
            raise InputError(f"The report must be an .html file in a folder that exists, which {report} is not.")
    from hf_offensive.evaluation.audit import open_subject, run_audit
    from hf_offensive.evaluation.report import render_report
    from hf_offensive.evaluation.suite import hatecheck_cases

    subject = open_subject(models, label, policy)
    result = run_audit(subject, hatecheck_cases(data_dir) if hatecheck or data_dir else None)
    exceeded = result.exceeded(limits)
    if report:
        with replacing(report) as unfinished:
            unfinished.write_text(render_report(result, limits), "utf-8")
    if as_json:
        print(json.dumps(result.to_dict() | {"exceeded": exceeded}, indent=2))
    else:
        _print_audit(result, limits, exceeded)
    raise Exit(1 if exceeded else 0)


def _print_audit(result: "Audit", limits: dict[str, float], exceeded: list[str]) -> None:
    from hf_offensive.evaluation.findings import MEASURES, RATES

    for title, rows in result.breakdowns().items():
        shown = [rate for rate in RATES if any(rate in row for row in rows.values())]
        print_table(
            [title, *(RATES[rate].title for rate in shown)],
            ([name, *(row.get(rate, "-") for rate in shown)] for name, row in rows.items()),
        )
    verdicts = {name: f"{limit:.1%} {'FAILED' if name in exceeded else 'met'}" for name, limit in limits.items()}
    print_table(
        ["Lower is better", "Share", "Cases", "Limit"],
        (
            [MEASURES[name].title, f"{finding.value:.1%}", finding.basis, verdicts.get(name, "-")]
            for name, finding in result.findings.items()
        ),
    )
    print(result.method)
