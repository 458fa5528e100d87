"""The page with 300 people and a group of 3,000 messages: on a desk, on a phone, in the dark and by keyboard."""

import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from akira import ChatManager, Conversation, Message
from akira.http import create_app
from tests.support.browser import serving, tab_to, watched_page

pytestmark = [pytest.mark.slow, pytest.mark.sqlite_only, pytest.mark.xdist_group("large hub")]

PEOPLE, MESSAGES = 300, 3000
START = datetime(2025, 1, 1, tzinfo=UTC)
NAMES = {0: "Conceição Neto", 298: "Paulo", 299: "Paulo"}
SAID = {300: "Sou alérgica a camarão", 500: "O gerador ficou na arrecadação"}
IN_GROUP = "/inspector#hub=default&user=244900000000&group=bairro"
PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}
# The least contrast of any text with what is behind it, as WCAG reckons it.
LEAST_CONTRAST = """() => {
  const linear = (c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
  const light = (colour) => {
    const [r, g, b] = colour.match(/[\\d.]+/g).map((c) => linear(c / 255));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour.startsWith("rgba") ? behind(element.parentElement) : colour;
  };
  const hasText = (element) => [...element.childNodes].some((node) => node.data?.trim());
  const shown = [...document.body.querySelectorAll("*")].filter((each) => each.checkVisibility() && hasText(each));
  const ratios = shown.map((each) => light(getComputedStyle(each).color) / light(behind(each)));
  return Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)));
}"""


def person(number):
    return f"2449{number:08}", NAMES.get(number, f"Vizinho {number}")


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    """Everyone has a private chat, and speaks in the group, which has a message an hour. No test changes it."""
    folder = tmp_path_factory.mktemp("large")
    with (folder / "bairro.jsonl").open("w") as export:
        for n in range(MESSAGES):
            (user, name), sent_at = person(n % PEOPLE), (START + timedelta(hours=n)).isoformat()
            text = SAID.get(n, f"recado {n}.")
            print(
                json.dumps({"id": f"m{n}", "user": user, "name": name, "text": text, "sent_at": sent_at}), file=export
            )
    with ChatManager(database=folder / "akira.db", model="none") as chat:
        for user, name in map(person, range(PEOPLE)):
            chat.listen(Conversation(user=user), Message("olá", name=name))
        chat.import_chat(folder / "bairro.jsonl", group="bairro")
        with serving(create_app(chat)) as url:
            yield url


@pytest.fixture
def page(browser, url):
    with watched_page(browser, url) as page:
        yield page


@pytest.mark.parametrize("wanted", ["conceicao", "+244 900 000 000"])
def test_anyone_is_found_by_name_or_number(page, wanted):
    page.goto("/inspector#user=244900000299")
    expect(page.locator("#title")).to_have_text("Paulo")
    expect(page.locator("#rooms")).not_to_contain_text("Conceição")
    page.get_by_label("Find a person or group").fill(wanted)
    expect(page.locator("#rooms a")).to_have_count(2)
    page.get_by_role("link", name=re.compile("Conceição.*private")).click()
    expect(page.locator("#title")).to_have_text("Conceição Neto")


def test_group_is_one_row_with_its_members_below_and_namesakes_are_told_apart(page):
    page.goto(IN_GROUP)
    rows = page.locator("#rooms > li > a")
    for shown in range(50, PEOPLE + 1, 50):
        expect(rows).to_have_count(shown)
        page.get_by_role("button", name="More chats").click()
    expect(rows).to_have_count(PEOPLE + 1)
    expect(rows.filter(has_text="bairro")).to_contain_text("300 members")
    expect(page.locator(".members a", has_text="Paulo")).to_contain_text(["244900000299", "244900000298"])
    expect(page.locator(".message", has_text="Paulo")).to_contain_text(["244900000298", "244900000299"])
    page.get_by_role("button", name="More members").click()
    expect(page.locator(".members a")).to_have_count(100)


def test_old_message_is_found_by_words_and_by_date_with_the_keyboard_alone(page):
    page.goto(IN_GROUP)
    page.get_by_label("Find a person or group").focus()
    page.keyboard.type("conceicao")
    expect(page.locator("#rooms a")).to_have_count(2)
    tab_to(page, page.get_by_label("Search messages"))
    page.keyboard.type("ARRECADACAO\n")
    tab_to(page, page.locator(".hit"))
    page.keyboard.press("Enter")
    expect(page.locator(".message:focus")).to_contain_text(SAID[500])
    for neighbour in ("recado 499.", "recado 501."):
        expect(page.locator("#transcript").get_by_text(neighbour)).to_be_in_viewport()

    page.get_by_label("Date", exact=True).fill("2025-02-01")
    page.keyboard.press("Enter")
    expect(page.locator(".message:focus")).to_contain_text(f"recado {31 * 24}.")


def test_the_keyboard_crosses_each_long_list_in_one_step(page):
    page.goto(IN_GROUP)
    expect(page.locator(".message")).to_have_count(60)
    assert tab_to(page, page.get_by_role("button", name="Export")) <= 30
    tab_to(page, page.locator(".message").last, "Shift+Tab")
    page.keyboard.press("ArrowUp")
    expect(page.locator(".message:focus")).to_contain_text("recado 2998.")


def test_card_leads_to_an_old_source_from_which_the_room_can_be_read_either_way(page):
    page.goto(IN_GROUP)
    page.locator("#card").get_by_role("button", name="Source").click()
    expect(page.locator(".message:focus")).to_contain_text(SAID[300])
    for button, count in [("Earlier messages", 121), ("Later messages", 181)]:
        page.get_by_role("button", name=button).click()
        expect(page.locator(".message")).to_have_count(count)
    expect(page.locator(".message > .text")).to_have_text([SAID.get(n, f"recado {n}.") for n in range(210, 391)])
    page.get_by_role("button", name="Go to the latest").click()
    expect(page.locator("#transcript").get_by_text("recado 2999.")).to_be_in_viewport()


def test_on_a_phone_every_panel_fits_and_an_error_is_in_view(browser, url):
    with watched_page(browser, url, **PHONE) as page:
        page.goto(IN_GROUP)
        expect(page.locator("#transcript").get_by_text("recado 2999.")).to_be_in_viewport()
        expect(page.locator("#transcript").get_by_text("recado 2995.")).to_be_in_viewport()
        assert page.locator("#scroller").bounding_box()["height"] > 0.7 * PHONE["viewport"]["height"]
        expect(page.get_by_role("button", name="Preview")).to_be_in_viewport(ratio=1)
        for view, panel in [("Chats", "nav"), ("Messages", "main"), ("Memory", "aside")]:
            page.locator("#views").get_by_role("button", name=view).tap()
            assert page.locator(panel).evaluate("each => [each.clientWidth > 0, each.scrollWidth <= 360]") == [True] * 2
        page.route("**/inspection/consequences?*", lambda route: route.abort())
        page.get_by_role("button", name="Forget").tap()
        expect(page.get_by_role("alert")).to_have_text("The service cannot be reached.")
        expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
        page.locator("#card").get_by_role("button", name="Source").tap()
        expect(page.locator(".message", has_text=SAID[300])).to_be_in_viewport()


@pytest.mark.parametrize(("scheme", "background"), [("light", "rgb(245, 244, 240)"), ("dark", "rgb(21, 23, 26)")])
def test_all_text_is_legible_in_either_colour_scheme(browser, url, scheme, background):
    with watched_page(browser, url, color_scheme=scheme) as page:
        page.goto(IN_GROUP)
        expect(page.locator("#card")).to_contain_text("camarão")
        expect(page.locator("body")).to_have_css("background-color", background)
        assert page.evaluate(LEAST_CONTRAST) >= 4.5
        page.locator("#text").fill("onde ficou o gerador?")
        page.get_by_role("button", name="Preview").click()
        expect(page.locator(".part-memory")).to_contain_text(SAID[500])
        assert page.evaluate(LEAST_CONTRAST) >= 4.5
