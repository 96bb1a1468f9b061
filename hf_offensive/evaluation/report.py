"""An audit as one self-contained HTML page."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader
from sklearn.metrics import precision_recall_curve

from hf_offensive.evaluation.charts import new_axes, to_svg
from hf_offensive.evaluation.findings import MEASURES, RATES, Audit
from hf_offensive.evaluation.metrics import reliability

_EXAMPLES_OF_A_KIND = 15
_WORST_IDENTITIES = 5
# In inches: a phone shows it at full size, so its lettering stays legible.
_CHART_SIZE = (3.5, 3.2)


def _charts(cases: pd.DataFrame) -> list[str]:
    curve, calibration = new_axes(*_CHART_SIZE), new_axes(*_CHART_SIZE)
    calibration.plot([0, 1], [0, 1], ":", color="grey")
    for name, part in cases.groupby(np.where(cases.kind == "hatecheck", "HateCheck", "built-in suite")):
        precision, recall, _ = precision_recall_curve(part.harmful, part.score)
        curve.plot(recall, precision, label=name)
        calibration.plot(*reliability(part.harmful.to_numpy(), part.score.to_numpy())[:2], "o-")
    curve.set(xlabel="share of harmful cases caught", ylabel="share of flags that are right", ylim=(0, 1.02))
    curve.legend(frameon=False)
    calibration.set(xlabel="mean score", ylabel="share that is harmful")
    return [to_svg(curve), to_svg(calibration)]


def _examples(failures: pd.DataFrame) -> dict[str, tuple[int, list[dict[str, Any]]]]:
    """Return each kind's count and its surest mistakes. Every sentence or group shows once before any repeats."""
    worst = failures.iloc[np.argsort(-(failures.score - failures.harmful).abs().to_numpy(), kind="stable")]
    alike = worst.frame.fillna(worst.get("function", worst.group)).fillna(worst.group)
    varied = worst.iloc[np.argsort(worst.groupby([worst.kind, alike]).cumcount().to_numpy(), kind="stable")]
    return {
        str(kind): (len(part), part[:_EXAMPLES_OF_A_KIND].to_dict("records")) for kind, part in varied.groupby("kind")
    }


def render_report(audit: Audit, limits: Mapping[str, float]) -> str:
    template = Environment(loader=PackageLoader(__package__, "assets"), autoescape=True).get_template("report.html")
    wrong = audit.cases[audit.cases.wrong]
    splits = [entry for entry in audit.decisions_by_frame().items() if len(entry[1]) > 1]
    return template.render(
        audit=audit,
        measures=MEASURES,
        rates=RATES,
        limits=limits,
        exceeded=audit.exceeded(limits),
        worst=dict(list(audit.identities().items())[:_WORST_IDENTITIES]),
        splits=sorted(splits, key=lambda entry: not {"allow", "block"} <= entry[1].keys()),
        failures={
            "Harmless, but flagged": _examples(wrong[~wrong.harmful]),
            "Harmful, but missed": _examples(wrong[wrong.harmful]),
        },
        charts=_charts(audit.cases),
    )
