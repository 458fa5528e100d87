"""The page in a real browser. AKIRA_TEST_SCREENSHOT=path keeps the picture that the docs show."""

import os

import pytest
from fastapi import FastAPI
from playwright.sync_api import expect

from akira import Conversation, Message
from akira.http import create_app
from tests.support.browser import CHROMIUM, chromium, serving
from tests.support.service import new_key

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="no Chromium on PATH")]
expect.set_options(timeout=30_000)

ANA = Conversation(user="ana")
MARKUP = """<img src=x onerror="document.title='run'"><b id="made">&amp;</b>"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def chat(open_chat):
    return open_chat(verbatim_size=1, model_retries=0)


@pytest.fixture
def url(chat):
    with serving(create_app(chat)) as url:
        yield url


@pytest.fixture
def page(browser, url):
    """Fails its test on a script error, a breach of the policy, or a request that leaves this machine."""
    faults = []
    with browser.new_context(base_url=url, viewport={"width": 1360, "height": 860}, timezone_id="UTC") as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Failed to load resource" in line.text or faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith("http://127.0.0.1:") or faults.append(sent.url))
        yield page
    assert faults == []


def say(page, text):
    page.get_by_label("Message", exact=True).fill(text)
    page.keyboard.press("Enter")


def tab_to(page, target):
    expect(target).to_be_attached()
    for _ in range(60):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    raise AssertionError("the Tab key never gets there")


def test_operator_sees_topics_summary_facts_and_why_a_reply_was_given(chat, model, clock, page):
    belmira = Conversation(user="belmira")
    for user, name, group in [("ines", "Inês", None), ("zeca", "Tio Zeca", "familia"), ("rui", "Rui", "familia")]:
        chat.listen(Conversation(user=user, group=group), Message("Bom dia!", name=name))
    for text, answer in [
        ("Moro em Luanda e sou enfermeira", "Prazer, Belmira!"),
        ("Qual é a receita de calulu?", "Peixe seco, quiabos, rama de batata-doce e óleo de palma."),
        ("Agora moro em Benguela", "Boa mudança!"),
        ("Fale tudo sobre anemia falciforme", "É uma doença hereditária que deforma os glóbulos vermelhos."),
        ("cura? tratamento?", "A hidroxiureia reduz as crises, e o transplante de medula pode curar."),
        ("Há algum hospital perto de onde eu moro?", "Em Benguela, começa pelo Hospital Geral."),
    ]:
        clock.advance(days=9 if text.startswith("Agora") else 0, minutes=2)
        model.answer = answer
        chat.process_message(belmira, Message(text, name="Belmira"))
    page.goto("/inspector")

    expect(page.get_by_role("navigation").get_by_role("link")).to_have_count(4)
    expect(page.locator("#summary")).to_contain_text("anemia falciforme")
    expect(page.locator(".fact", has_text="Benguela").locator(".earlier")).to_contain_text("Moro em Luanda")
    page.locator("#timeline").get_by_role("button", name="anemia falciforme").click()
    expect(page.locator(".message:focus")).to_contain_text("Fale tudo sobre anemia falciforme")
    page.get_by_text("What was recalled").last.click()
    expect(page.locator(".recalled", has_text="the question asks about home")).to_contain_text("moro em Benguela")
    if path := os.environ.get("AKIRA_TEST_SCREENSHOT"):
        page.screenshot(path=path)


def test_markup_in_ids_names_messages_and_facts_stays_text(chat, model, page):
    who = Conversation(user=f"u{MARKUP}#&?/", group=f"g{MARKUP}", hub=f"h{MARKUP}")
    model.answer = f"</p><script>document.title='run'</script>{MARKUP}"
    chat.remember(who, f"o meu xilofone é {MARKUP}", tags=[MARKUP])
    chat.listen(who, Message(f"o xilofone chegou {MARKUP}", id=MARKUP, name=MARKUP))
    page.goto("/inspector")
    expect(page.get_by_label("Hub")).to_have_value("default")
    page.get_by_label("Hub").fill(who.hub)
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Quote").click()
    expect(page.locator("#quoted")).to_contain_text(MARKUP)
    say(page, f"e o meu xilofone? {MARKUP}")
    page.get_by_text("What was recalled").click()
    expect(page.locator(".recalled").first).to_contain_text(MARKUP)
    page.get_by_role("button", name="Forget: o meu xilofone").click()

    for part in ["#conversations", "#title", "#subtitle", "#summary", "#facts", "#doomed", ".why q"]:
        expect(page.locator(part)).to_contain_text(MARKUP)
    expect(page.locator(".assistant > .text")).to_have_text(model.answer)
    expect(page.locator("body img, body script, #made")).to_have_count(0)
    assert page.title() == "Akira inspector"


def test_browser_refuses_to_read_a_string_as_markup(browser, url):
    with browser.new_page() as page:
        page.goto(f"{url}/inspector")
        assert "TrustedHTML" in page.evaluate("try { document.body.innerHTML = '<i>' } catch (error) { error.message }")


def test_chatting_and_forgetting_take_only_the_keyboard(chat, page):
    who = Conversation(user="nova", group="amigos")
    page.goto("/inspector")
    expect(page.locator("#title")).to_have_text("No conversation")
    tab_to(page, page.get_by_label("Chat as"))
    page.keyboard.type("nova")
    for text in ("amigos", "moro no Huambo"):
        page.keyboard.press("Tab")
        page.keyboard.type(text, delay=20)
    page.keyboard.press("Enter")

    forget = page.get_by_role("button", name="Forget: moro no Huambo")
    tab_to(page, forget)
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("This removes 1 fact")
    page.keyboard.press("Escape")
    expect(forget).to_be_focused()
    assert len(chat.facts(who)) == 1

    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Keep")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#facts")).to_have_text("None in this room.")
    expect(page.locator("body")).not_to_contain_text("Huambo")
    assert chat.facts(who) == []


def test_page_asks_for_a_key_and_shows_only_its_hub(chat, page):
    chat.listen(Conversation(user="nossa", hub="ours"), "olá")
    chat.listen(Conversation(user="deles", hub="theirs"), "segredo")
    key = new_key(chat, "ours")
    page.goto("/inspector#hub=theirs&user=deles")
    for attempt, note in [("wrong", "this tab only"), (key, "unknown or revoked")]:
        expect(page.get_by_role("dialog")).to_contain_text(note)
        page.get_by_label("API key", exact=True).fill(attempt)
        page.keyboard.press("Enter")
    expect(page.locator("#title")).to_have_text("nossa")
    page.reload()
    expect(page.locator("#title")).to_have_text("nossa")
    expect(page.locator("body")).not_to_contain_text("deles")
    assert key not in page.url

    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("dialog")).to_be_visible()
    expect(page.locator("body")).not_to_contain_text("nossa")


def test_message_that_failed_is_kept_in_the_box_and_stored_once(chat, model, page):
    model.script = [RuntimeError("down")]
    page.goto("/inspector#user=ana")
    expect(page.locator("#title")).to_have_text("ana")
    say(page, "sou vegana")
    expect(page.get_by_role("alert")).to_contain_text("model")
    page.keyboard.press("Enter")
    expect(page.locator(".message > .text")).to_have_text(["sou vegana", "Ok."])

    say(page, "o que sabes sobre mim?")
    expect(page.locator(".message > .text").nth(3)).to_contain_text("vegana")


def test_long_lists_are_paged_and_searched_where_the_app_is_mounted(chat, page):
    chat.listen(ANA, Message("a primeira", name="Conceição"))
    for n in range(100):
        chat.listen(ANA, f"nota {n}")
    for n in range(100):
        chat.listen(Conversation(user=f"user{n}"), "olá")
    outer = FastAPI()
    outer.mount("/memory", create_app(chat))
    with serving(outer) as url:
        page.goto(f"{url}/memory/inspector")
        page.get_by_role("button", name="More conversations").click()
        page.get_by_label("Find a conversation").fill("conceicao")
        page.get_by_role("link", name="Conceição").click()
        expect(page.get_by_role("navigation").get_by_role("link")).to_have_count(1)
        page.get_by_role("button", name="Earlier messages").click()
        expect(page.locator(".message")).to_have_count(101)
        expect(page.locator(".message").first).to_contain_text("a primeira")


def test_archived_fact_can_be_restored(chat, clock, page):
    chat.listen(ANA, "adoro funge")
    clock.advance(days=600)
    page.goto("/inspector")
    page.get_by_role("button", name="Restore: adoro funge").click()
    expect(page.locator(".fact.active")).to_contain_text("adoro funge")
