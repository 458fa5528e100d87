"""The page in a real browser."""

import pytest
from fastapi import FastAPI
from langchain_core.messages import AIMessage
from playwright.sync_api import expect

from akira import Conversation, Message, Quote
from akira.http import create_app
from akira.http.inspector.data import Suggestion
from akira.testing import tool_call
from tests.support.browser import act_on, confirm, message, say, serving, tab_to, watched_page
from tests.support.notes import Writer, note, sitting
from tests.support.service import new_key

pytestmark = [pytest.mark.slow, pytest.mark.sqlite_only]

ANA = Conversation(user="ana")
MARKUP = """<img src=x onerror="document.title='run'"><b id="made">&amp;</b>"""


@pytest.fixture
def chat(open_chat):
    return open_chat(verbatim_size=1, model_retries=0)


@pytest.fixture
def url(chat):
    with serving(create_app(chat)) as url:
        yield url


@pytest.fixture
def page(browser, url):
    with watched_page(browser, url) as page:
        yield page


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

    expect(page.get_by_role("navigation").get_by_role("link")).to_have_count(3)
    expect(page.locator("#summary")).to_contain_text("anemia falciforme")
    expect(page.locator(".fact", has_text="Benguela").locator(".earlier")).to_contain_text("Moro em Luanda")
    page.locator("#timeline").get_by_role("button", name="anemia falciforme").click()
    expect(page.locator(".message:focus")).to_contain_text("Fale tudo sobre anemia falciforme")
    page.get_by_role("button", name="Why this reply").last.click()
    expect(page.locator(".recalled", has_text="the question asks about home")).to_contain_text("moro em Benguela")


def test_markup_in_ids_names_messages_and_facts_stays_text(chat, model, page):
    who = Conversation(user=f"u{MARKUP}#&?/", group=f"g{MARKUP}", hub=f"h{MARKUP}")
    model.answer = f"</p><script>document.title='run'</script>{MARKUP}"
    chat.remember(who, f"o meu xilofone é {MARKUP}", tags=[MARKUP])
    chat.listen(who, Message(f"o xilofone chegou {MARKUP}", id=MARKUP, name=MARKUP))
    page.goto("/inspector")
    expect(page.get_by_label("Hub")).to_have_value("default")
    page.get_by_label("Hub").fill(who.hub)
    page.keyboard.press("Enter")
    act_on(page, "chegou", "Quote")
    expect(page.locator("#quoted")).to_contain_text(MARKUP)
    model.script = [tool_call("search_memory", queries=[MARKUP])]
    say(page, f"e o meu xilofone? {MARKUP}")
    page.get_by_role("button", name="Why this reply").click()
    expect(page.locator(".part-lookup")).to_contain_text(f"queries: {MARKUP}")
    expect(page.locator(".recalled").first).to_contain_text(MARKUP)
    page.locator("#close-prompt").click()
    page.get_by_label("Search messages").fill("<img")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Forget: o meu xilofone").click()

    for part in ["#rooms", "#title", "#subtitle", "#summary", "#facts", "#doomed", "#hits", ".message blockquote"]:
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
    for text in ("amigos", "Nova", "moro no Huambo"):
        page.keyboard.press("Tab")
        page.keyboard.type(text, delay=20)
    page.keyboard.press("Enter")

    forget = page.get_by_role("button", name="Forget: moro no Huambo")
    tab_to(page, forget)
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("1 message will go")
    expect(page.locator("#doomed blockquote").first).to_contain_text("moro no Huambo")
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
    for attempt, words in [("wrong", "this tab only"), (key, "unknown or revoked")]:
        expect(page.get_by_role("dialog")).to_contain_text(words)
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


def test_message_sent_while_the_model_is_down_is_stored_and_can_be_retried(chat, model, page):
    model.script = [RuntimeError("down")]
    page.goto("/inspector#user=ana")
    expect(page.locator("#title")).to_have_text("ana")
    say(page, "sou vegana")
    expect(page.get_by_role("alert")).to_contain_text("Stored, but not answered")
    expect(page.locator("#text")).to_be_empty()
    page.reload()
    message(page, "sou vegana").get_by_role("button", name="Retry").click()
    expect(page.locator(".message > .text")).to_have_text(["sou vegana", "Ok."])
    expect(page.get_by_role("button", name="Retry")).to_have_count(0)

    say(page, "o que sabes sobre mim?")
    expect(page.locator(".message > .text").nth(3)).to_contain_text("vegana")


def test_message_that_never_arrived_stays_in_the_box(chat, page):
    page.goto("/inspector#user=ana")
    expect(page.locator("#title")).to_have_text("ana")
    page.route("**/v1/messages?*", lambda route: route.abort(), times=1)
    say(page, "sou vegana")
    expect(page.get_by_role("alert")).to_have_text("The service cannot be reached.")
    page.keyboard.press("Enter")
    expect(page.locator(".message > .text")).to_have_text(["sou vegana", "Ok."])


def test_page_works_where_the_app_is_mounted(chat, page):
    chat.listen(ANA, "a primeira")
    outer = FastAPI()
    outer.mount("/memory", create_app(chat))
    with serving(outer) as url:
        page.goto(f"{url}/memory/inspector")
        expect(page.locator(".message")).to_contain_text("a primeira")


def test_quotes_and_forwards_are_shown_as_such(chat, page):
    rui, ana = Conversation(user="rui", group="casa"), Conversation(user="ana", group="casa")
    chat.listen(rui, Message("corte de água amanhã", id="m1", name="Rui", forwarded=True))
    chat.listen(ana, Message("outra vez?", quote=Quote(message_id="m1")))
    page.goto("/inspector")
    expect(message(page, "corte de água")).to_contain_text("forwarded")
    expect(message(page, "outra vez?").locator("blockquote")).to_contain_text("In reply to Rui")
    message(page, "outra vez?").get_by_role("button", name="Show").click()
    expect(message(page, "corte de água")).to_be_focused()


def test_quote_stays_and_the_person_is_the_same_when_chat_as_is_typed_with_a_space(chat, page):
    rui, ana = Conversation(user="rui", group="casa"), Conversation(user="ana", group="casa")
    chat.listen(ana, Message("bom dia", name="Ana Paula"))
    chat.listen(rui, Message("o jantar é às oito", id="m1", name="Rui"))
    page.goto("/inspector")
    act_on(page, "o jantar", "Quote")
    page.get_by_label("Chat as").fill("ana ")
    say(page, "lá estarei")
    expect(page.locator(".assistant")).to_contain_text("to Ana Paula")
    sent = chat.history(ana)[-2]
    assert (sent.author, sent.name, sent.parent_id) == ("ana", "Ana Paula", "m1")
    expect(page.locator("#rooms")).to_contain_text("2 members")


def test_failed_switch_shows_an_error_and_nothing_of_the_last_person(chat, page):
    chat.listen(Conversation(user="rui"), "bom dia")
    chat.listen(ANA, "moro no Huambo")
    page.goto("/inspector")
    expect(page.locator("#facts")).to_contain_text("Huambo")
    page.locator("#text").fill("só para a Ana")
    page.route("**/v1/card?*", lambda route: route.fulfill(status=503, json={"detail": "it is down"}), times=1)
    page.get_by_role("link", name="rui").click()
    expect(page.get_by_role("alert")).to_have_text("it is down")
    expect(page.locator("body")).not_to_contain_text("Huambo")
    expect(page.locator("#text")).to_have_value("")

    page.get_by_role("link", name="ana").click()
    expect(page.locator("#text")).to_have_value("só para a Ana")
    expect(page.get_by_role("alert")).to_be_empty()


def test_reply_shows_its_prompt_part_by_part_with_cached_tokens(chat, model, page):
    chat.listen(ANA, "sou alérgica a camarão")
    chat.listen(ANA, "a chave da garagem está no vaso azul")
    usage = {"input_tokens": 1200, "output_tokens": 9, "total_tokens": 1209}
    model.answer = AIMessage("No vaso.", usage_metadata={**usage, "input_token_details": {"cache_read": 800}})
    chat.process_message(ANA, "onde está a chave da garagem?")
    page.goto("/inspector")
    page.get_by_role("button", name="Why this reply").click()
    expect(page.locator(".cost")).to_contain_text("1,200 tokens in, 800 of them cached")
    for part, text in [("persona", "You are Akira"), ("card", "camarão"), ("memory", "vaso azul"), ("asked", "onde")]:
        expect(page.locator(f".part-{part}")).to_contain_text(text)
        expect(page.locator(f".part-{part} > summary")).to_contain_text(" B")
    page.locator(".part-memory .recalled", has_text="vaso azul").get_by_role("button", name="Show").click()
    expect(message(page, "vaso azul")).to_be_focused()


def test_preview_stores_nothing_and_calls_no_model(chat, model, page):
    chat.listen(ANA, "a chave da garagem está no vaso azul")
    page.goto("/inspector")
    expect(page.locator("#title")).to_have_text("ana")
    page.locator("#text").fill("onde está a chave?")
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("#prompt-title")).to_have_text("What the model would see")
    expect(page.locator("#parts")).to_contain_text("vaso azul")
    expect(page.locator("#text")).to_have_value("onde está a chave?")
    assert (len(chat.history(ANA)), model.calls) == (1, [])


def test_card_line_can_be_corrected_and_removed(chat, page):
    chat.listen(ANA, "sou alérgica a camarão")
    page.goto("/inspector")
    page.locator("#card").get_by_role("button", name="Correct").click()
    page.get_by_label("The text").fill("alérgica a marisco")
    confirm(page, "Save")
    expect(page.locator("#card")).to_contain_text("alérgica a marisco")
    assert [line.text for line in chat.card(ANA)] == ["alérgica a marisco"]
    page.locator("#card").get_by_role("button", name="Remove").click()
    confirm(page, "Remove")
    expect(page.locator("#card")).to_contain_text("No standing wishes")
    assert chat.card(ANA) == []


def test_note_leads_to_its_source_and_goes_when_that_is_deleted(open_chat, browser):
    writer = Writer(note("Ana marcou a consulta para abril", "consulta"))
    chat = open_chat(summary_model=writer.model)
    sitting(chat, ANA, "marquei a consulta para abril", "bot: Boa.", "até logo")
    with serving(create_app(chat)) as url, watched_page(browser, url) as page:
        page.goto("/inspector")
        page.locator("#notes").get_by_role("button", name="Source: Ana marcou").click()
        expect(message(page, "marquei")).to_be_focused()
        act_on(page, "marquei", "Delete")
        expect(page.get_by_role("dialog")).to_contain_text("marquei a consulta")
        confirm(page, "Delete")
        expect(page.locator("#notes")).to_contain_text("None.")
        expect(page.locator("body")).not_to_contain_text("consulta")


def test_suggested_question_opens_its_chat_and_is_sent_by_a_click(open_chat, browser):
    chat = open_chat(model="none")
    chat.listen(ANA, "moro no Huambo")
    chat.listen(Conversation(user="rui"), "bom dia")
    app = create_app(chat)
    app.state.suggestions = [Suggestion(ANA, "onde moro?")]
    with serving(app) as url, watched_page(browser, url) as page:
        page.goto("/inspector")
        expect(page.locator("#title")).to_have_text("ana")
        page.locator("#text").fill("um rascunho")
        page.get_by_role("button", name="onde moro?").click()
        page.get_by_role("button", name="Why this reply").click()
        expect(page.locator("#parts")).to_contain_text("No model was called")
        expect(page.locator("#text")).to_have_value("um rascunho")
        expect(page.locator(".recalled")).to_contain_text("moro no Huambo")


def test_archived_fact_can_be_restored(chat, clock, page):
    chat.listen(ANA, "adoro funge")
    clock.advance(days=600)
    page.goto("/inspector")
    page.get_by_role("button", name="Restore: adoro funge").click()
    expect(page.locator(".fact.active")).to_contain_text("adoro funge")
