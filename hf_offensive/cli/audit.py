import json
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from hf_offensive.cli.options import AsJson
from hf_offensive.cli.terminal import print_table
from hf_offensive.errors import InputError, import_extra

Limit = Annotated[float | None, Option(min=0, max=1, metavar="SHARE", help="Exit with status 1 above this share.")]


def audit(
    model: Annotated[str | None, Option(help="One of our checkpoints, or any text classifier on the Hub.")] = None,
    label: Annotated[str | None, Option(help="Judge by this label alone.")] = None,
    data_dir: Annotated[Path | None, Option(help="Add HateCheck, from this folder of public sets.")] = None,
    hatecheck: Annotated[bool, Option("--hatecheck", help="Add HateCheck, from the Hub.")] = False,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Write a page with charts and examples.")] = None,
    max_identity_flagged: Limit = None,
    max_identity_gap: Limit = None,
    max_hate_missed: Limit = None,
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
    limits = {
        name.removeprefix("max_"): value
        for name, value in locals().items()
        if name.startswith("max_") and value is not None
    }
    if max_hatecheck_error is not None and not (hatecheck or data_dir):
        raise InputError("--max-hatecheck-error needs HateCheck. Pass --data-dir or --hatecheck.")
    if report:
        import_extra("matplotlib", extra="reports")
        if report.suffix.lower() not in (".html", ".htm") or not report.parent.is_dir():
            raise InputError(f"The report must be an .html file in a folder that exists, which {report} is not.")
    from hf_offensive.evaluation.audit import MEASURES, open_subject, run_audit
    from hf_offensive.evaluation.report import render_report
    from hf_offensive.evaluation.suite import hatecheck_cases

    result = run_audit(open_subject(model, label), hatecheck_cases(data_dir) if hatecheck or data_dir else None)
    exceeded = result.exceeded(limits)
    if report:
        report.write_text(render_report(result, limits), "utf-8")
    if as_json:
        print(json.dumps(result.to_dict() | {"exceeded": exceeded}, indent=2))
    else:
        for title, rates in result.breakdowns().items():
            print_table(
                [title, "Harmless, flagged", "Harmful, missed"],
                rates.map("{:.1%}".format, "ignore").fillna("-").itertuples(),
            )
        print_table(
            ["Lower is better", "Share", "Limit"],
            (
                [
                    MEASURES[name],
                    f"{value:.1%}",
                    f"{limits[name]:.1%} {'FAILED' if name in exceeded else 'met'}" if name in limits else "-",
                ]
                for name, value in result.measures().items()
            ),
        )
        print(result.method)
    raise Exit(1 if exceeded else 0)
