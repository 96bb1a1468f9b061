"""An audit as one self-contained HTML page."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader
from sklearn.metrics import precision_recall_curve

from hf_offensive.evaluation.audit import MEASURES, Audit
from hf_offensive.evaluation.charts import new_axes, to_svg
from hf_offensive.evaluation.metrics import reliability

_EXAMPLES_OF_A_KIND = 25


def _rates_chart(rates: pd.DataFrame) -> str:
    axes = new_axes(7, 1.1 + 0.34 * len(rates))
    rows = np.arange(len(rates))
    for shift, column, label in ((-0.2, "flagged", "harmless, but flagged"), (0.2, "missed", "harmful, but missed")):
        bars = axes.barh(rows + shift, 100 * rates[column], 0.4, label=label)
        axes.bar_label(bars, ["" if np.isnan(rate) else f"{rate:.0%}" for rate in rates[column]], padding=2, size=8)
    axes.set(yticks=rows, yticklabels=rates.index, xlim=(0, 108), ylim=(len(rates) - 0.5, -0.5), xlabel="% of cases")
    axes.figure.legend(loc="outside upper right", ncols=2, frameon=False)
    return to_svg(axes)


def _curves_chart(cases: pd.DataFrame) -> str:
    curve, calibration = new_axes(7, 3.4, columns=2)
    calibration.plot([0, 1], [0, 1], ":", color="grey")
    for name, part in cases.groupby(np.where(cases.kind == "hatecheck", "HateCheck", "built-in suite")):
        precision, recall, _ = precision_recall_curve(part.harmful, part.score)
        curve.plot(recall, precision, label=name)
        calibration.plot(*reliability(part.harmful.to_numpy(), part.score.to_numpy())[:2], "o-")
    curve.set(title="Precision against recall", xlabel="recall", ylabel="precision", ylim=(0, 1.02))
    curve.legend(frameon=False)
    calibration.set(title="Reliability", xlabel="mean score", ylabel="share that is harmful")
    return to_svg(curve)


def render_report(audit: Audit, limits: Mapping[str, float]) -> str:
    template = Environment(loader=PackageLoader(__package__, "assets"), autoescape=True).get_template("report.html")
    wrong = audit.cases[audit.cases.wrong]
    worst = wrong.iloc[np.argsort(-(wrong.score - wrong.harmful).abs().to_numpy())]
    return template.render(
        audit=audit,
        titles=MEASURES,
        limits=limits,
        exceeded=audit.exceeded(limits),
        charts={title: _rates_chart(rates) for title, rates in audit.breakdowns().items()},
        curves=_curves_chart(audit.cases),
        failures={
            kind: (len(part), part[:_EXAMPLES_OF_A_KIND].to_dict("records")) for kind, part in worst.groupby("kind")
        },
    )
