"""The exported Gradio Space."""

import json
import os
import sys

import pytest

from hf_offensive import Detector
from hf_offensive.hub.space import DETECTOR_REQUIREMENTS
from tests.servers import free_port, running
from tests.tiny_models import ROOT

HOSTILE = "<img src=x id=made> ${1+1} you are a complete idiot"
_RUN_ALONE = """
import runpy, sys
sys.modules.update(dict.fromkeys(["torch", "transformers", "onnx", "datasets", "spacy"]))
import hf_offensive
assert "space" in hf_offensive.__file__
runpy.run_path("app.py", run_name="__main__")
"""


def test_the_space_asks_for_the_packages_own_versions_and_no_torch(exported):
    assert (exported / "space/requirements.txt").read_text().split() == list(DETECTOR_REQUIREMENTS)
    assert [line for line in DETECTOR_REQUIREMENTS if f'"{line}"' not in (ROOT / "setup.py").read_text()] == []


@pytest.mark.browser
def test_the_space_gives_detectors_verdict_and_keeps_nothing(exported, page):
    from playwright.sync_api import expect

    port, detector, outside = free_port(), Detector.load(exported), []
    environment = os.environ | {"GRADIO_SERVER_PORT": str(port), "PYTHONDONTWRITEBYTECODE": "1"}
    with running([sys.executable, "-c", _RUN_ALONE], port, cwd=exported / "space", env=environment) as space:
        page.route(lambda url: not url.startswith(space.url), lambda route: (outside.append(route), route.abort()))
        page.set_viewport_size({"width": 375, "height": 740})
        page.goto(space.url, timeout=90_000)
        page.get_by_role("button", name="Thanks, that fixed it!").click(timeout=90_000)
        expect(page.locator("[role=status] h2")).to_have_text("Allow", timeout=60_000)
        for text in ("Αυτή είναι μια πολύ όμορφη μέρα για όλους μας.", "", HOSTILE):
            page.get_by_label("Text", exact=True).fill(text)
            page.get_by_role("button", name="Check").click()
            expected = detector.predict(text, explain=True)
            expect(page.locator("[role=status] h2")).to_have_text(expected.decision.title(), timeout=60_000)
        expect(page.locator("#marked .highlighted")).to_contain_text([span.text for span in expected.spans][:1])
        expect(page.locator("#marked")).to_contain_text("<img src=x id=made> ${1+1}")
        expect(page.locator("#scores")).to_contain_text(f"{expected.scores['insult']:.0%}")
        table = page.locator("#scores table").bounding_box()
        assert table["x"] + table["width"] <= 375
        assert page.locator("#made").count() == 0 and outside == []
        assert "idiot" not in json.dumps([page.context.storage_state(indexed_db=True), page.evaluate("sessionStorage")])
