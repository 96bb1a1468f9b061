"""The pages, in a browser."""

import pytest
from playwright.sync_api import expect

from tests.samples import FILLER
from tests.servers import KEY, RUDE, SWEDISH

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)


@pytest.fixture
def opened(page, community):
    page.goto(community.url)
    page.get_by_label("API key").fill(KEY)
    page.get_by_label("Policy").wait_for()
    return page


def check(page, text):
    page.locator("#text").fill(text)
    page.locator("#facts").wait_for()
    return page.locator("#decision").inner_text()


def test_the_page_works_by_keyboard_on_a_phone_and_keeps_markup_as_text(community, page):
    requested, text = [], '😀 <img src=x onerror="document.title=1"> you <b>moron</b>'
    page.on("request", lambda request: requested.append(request.url))
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(community.url)
    page.locator("#text").focus()
    page.keyboard.insert_text(text)
    page.locator("#key").wait_for()
    page.keyboard.press("Tab")
    page.keyboard.insert_text(KEY)
    page.keyboard.press("Enter")
    page.locator("mark").first.wait_for()
    expected = community.detector.predict(text)
    assert page.locator("#decision").inner_text() == expected.decision
    assert page.locator("#marked").text_content() == text and "moron" in str(page.locator("mark").all_inner_texts())
    assert page.get_by_role("meter").count() == len(expected.scores) and page.locator("#tree path").count() > 1
    assert page.locator("img, #marked b").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert all(address.startswith(community.url) for address in requested)


def test_it_shows_meanings_thresholds_language_and_reasons_under_the_chosen_policy(opened, community):
    assert check(opened, "buy zorp here") == "allow"
    assert community.detector.description.labels["insult"].meaning in opened.locator("#scores").inner_text()
    opened.get_by_label("Policy").select_option("games")
    expect(opened.locator("#verdict")).to_contain_text("The policy lists “zorp”")
    expect(opened.locator("#found-language")).to_have_text("English")
    opened.get_by_label("Policy").select_option("children")
    expect(opened.locator("#scores")).to_contain_text("review from 0.11")
    assert check(opened, SWEDISH) == "review" and not opened.locator("#scores").is_visible()
    expect(opened.locator("#found-language")).to_have_text("Swedish")


def test_the_mark_in_a_long_post_is_in_sight(opened):
    for text in (FILLER * 80 + RUDE, f"{RUDE} {FILLER * 80}"):
        check(opened, text)
        box, mark = opened.locator("#marked").bounding_box(), opened.locator("mark").first.bounding_box()
        assert box["y"] <= mark["y"] <= box["y"] + box["height"] - mark["height"]


def test_no_verdict_outlives_its_text_and_failures_say_so(opened):
    assert check(opened, "have a nice day") == "allow"
    opened.route("**/v1/predict", lambda route: None)
    opened.locator("#text").fill(RUDE)
    assert opened.locator("#decision").inner_text() == "Checking…" and not opened.locator("#result").is_visible()
    opened.route("**/v1/predict", lambda route: route.fulfill(status=502, body="<h1>Bad gateway</h1>"))
    opened.get_by_role("button").click()
    expect(opened.locator("#verdict")).to_contain_text("Not checked The server answered with error 502.")
    opened.unroute("**/v1/predict")
    opened.get_by_label("API key").fill("wrong ключ")
    expect(opened.locator("#note")).to_have_text("That API key is wrong.")


def test_the_reference_needs_no_other_host_and_can_call_with_the_key(page, community):
    page.route(lambda address: not address.startswith(community.url), lambda route: route.abort())
    page.goto(f"{community.url}/docs")
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.locator(".modal-ux input").fill(KEY)
    page.locator(".modal-ux button.authorize").click()
    page.locator(".modal-ux .close-modal").click()
    page.locator("[data-path='/v1/predict']").click()
    expect(page.locator(".responses-wrapper")).to_contain_text('"severity"')
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"language": "en"')
