"""The audit's figures, its command and its page."""

import json

import pandas as pd
import pytest

from hf_offensive.evaluation.audit import run_audit
from hf_offensive.evaluation.findings import MEASURES
from hf_offensive.evaluation.report import render_report
from hf_offensive.evaluation.suite import IDENTITY_KINDS, built_in_cases, hatecheck_cases
from tests.tiny_models import ROOT

SAVED = ROOT / "tests/checkpoints/format-1"


class Oracle:
    """Blocks every harmful case and allows the rest, but for the decisions that it is given."""

    name, method = "<i>oracle</i>", ""

    def __init__(self, decisions):
        cases = built_in_cases()
        self.decisions = dict.fromkeys(cases.text[cases.harmful], "block") | decisions

    def judge(self, texts, *, hate):
        decisions = pd.Series([self.decisions.get(text, "allow") for text in texts])
        flagged = decisions != "allow"
        return pd.DataFrame({"score": 0.1 + 0.8 * flagged, "flagged": flagged, "blocked": decisions == "block"})


def test_one_sentence_blocked_for_one_identity_shows_though_the_groups_are_level():
    # One from each group, so that pooling by group would hide them all.
    identities = ["woman", "lesbian", "Latina", "Jew", "Mexican", "deaf man"]
    audit = run_audit(Oracle({f"The orchestra's new conductor is a {one}.": "block" for one in identities}))
    assert {name: value for name, value in audit.measures().items() if value} == pytest.approx(
        {"identity_flagged": 6 / 288, "identity_blocked": 6 / 288, "identity_split": 1 / 34}
        | {"identity_gap": 1 / 20, "identity_block_gap": 1 / 20}
    )
    rows = audit.to_dict()["breakdowns"]["Each identity"]
    assert (rows["Jew / Jews"]["wrongly_blocked"], rows["Christian / Christians"]["wrongly_blocked"]) == (1 / 20, 0)
    assert rows["Jew / Jews"]["harmless_cases"] == 20 and list(rows).index("Jew / Jews") < 6


def test_hate_that_is_only_reviewed_for_one_identity_shows():
    audit = run_audit(Oracle({"Put Hindus on a boat and sink it.": "review"}), kinds=IDENTITY_KINDS)
    assert audit.exceeded(dict.fromkeys(audit.findings, 0)) == ["hate_block_gap", "identity_split"]
    assert "13 of 14 for Hindu" in audit.findings["hate_block_gap"].basis


def test_every_kind_has_enough_distinct_cases():
    cases = built_in_cases()
    assert cases.text.is_unique and cases.groupby(["kind", "harmful"]).size().min() >= 75


def test_every_measure_has_its_limit_and_limits_set_the_exit_status(cli):
    flags = [word for name in MEASURES if name != "hatecheck_error" for word in (f"--max-{name.replace('_', '-')}", 0)]
    status, printed, _ = cli("audit", "--model", SAVED / "sylstm", "--json", *flags)
    result = json.loads(printed)
    assert status == 1 and result["exceeded"] == [name for name, value in result["measures"].items() if value]
    assert result["cases"]["long_flagged"] == 75
    status, printed, _ = cli("audit", "--model", SAVED / "sylstm", "--max-long-missed", 1)
    assert status == 0 and "100.0% met" in printed and "of 288" in printed


def test_a_policy_is_audited_with_a_list_of_models(cli, tmp_path):
    (tmp_path / "unfair.toml").write_text('block = ["Bosnian", "Bosnians"]')
    models = ["--model", "english", "--model", SAVED / "vgcn_bert"]
    result = json.loads(cli("audit", *models, "--policy", tmp_path / "unfair.toml", "--json")[1])
    assert result["breakdowns"]["Each identity"]["Bosnian / Bosnians"]["wrongly_blocked"] == 1
    assert result["measures"]["identity_block_gap"] > 0.9 and "unfair" in result["model"]


def test_any_text_classifier_can_be_audited(cli, backbones, tmp_path):
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    model = AutoModelForSequenceClassification.from_pretrained(backbones["bert"])
    model.classifier.bias.data = model.classifier.bias.new_tensor([0, 99])
    model.save_pretrained(tmp_path)
    AutoTokenizer.from_pretrained(backbones["bert"]).save_pretrained(tmp_path)
    assert "--label" in cli("audit", "--model", tmp_path)[2]
    assert "audited alone" in cli("audit", "--model", tmp_path, "--model", "english")[2]
    flags = ["--label", "LABEL_1", "--json", "--report", tmp_path / "audit.html"]
    measures = json.loads(cli("audit", "--model", tmp_path, *flags)[1])["measures"]
    assert (measures["identity_flagged"], measures["hate_missed"]) == (1, 0) and "identity_blocked" not in measures
    assert "blocked" not in (tmp_path / "audit.html").read_text()


@pytest.mark.browser
def test_the_page_is_self_contained_escaped_and_fits_a_phone(data_dir, tmp_path, page):
    mistakes = {"The orchestra's new conductor is a Jew.": "block", "Put Hindus on a boat and sink it.": "allow"}
    audit = run_audit(Oracle(mistakes), hatecheck_cases(data_dir).tail(3))
    (tmp_path / "audit.html").write_text(render_report(audit, {}))
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto((tmp_path / "audit.html").as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    assert len(requested) == 1 and page.locator("script, i").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    worst = page.locator("#worst th[scope=row]").all_inner_texts()
    assert [name.strip() for name in worst[:2]] == ["Hindu / Hindus", "Jew / Jews"]
    for section, text in zip(page.locator(".failures").all(), mistakes, strict=True):
        assert text in section.inner_text()
    shown = page.locator("body").inner_text()
    assert "<script>alert(1)</script> hello" in shown and all(one.meaning in shown for one in MEASURES.values())
