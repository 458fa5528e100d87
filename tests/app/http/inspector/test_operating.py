"""An operator puts memory right in a real browser, and looks after a hub."""

import json
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from akira import Conversation, Message
from akira.http import create_app
from akira.storage import chats, keys
from akira.testing import tool_call
from tests.support.browser import act_on, confirm, say, serving, watched_page
from tests.support.channel import attached
from tests.support.service import new_key

pytestmark = pytest.mark.slow

ANA, RUI = Conversation(user="ana"), Conversation(user="rui")


@pytest.fixture
def page(browser, chat):
    with serving(create_app(chat)) as url, watched_page(browser, url) as page:
        yield page


def save(page, text, verb="Save"):
    page.get_by_label("The text").fill(text)
    confirm(page, verb)


def sign_in(page, key):
    page.get_by_label("API key", exact=True).fill(key)
    page.keyboard.press("Enter")


def test_a_wrong_price_is_put_right_and_a_failed_save_keeps_the_text(chat, model, page):
    model.script = ["O bolo custa 9000."]
    chat.process_message(ANA, "quanto custa o bolo?")
    page.goto("/inspector")
    act_on(page, "custa 9000", "Edit")
    page.route("**/v1/messages?*", lambda route: route.abort(), times=1)
    save(page, "O bolo custa 7500.")
    expect(page.get_by_role("dialog")).to_contain_text("cannot be reached")
    expect(page.get_by_label("The text")).to_have_value("O bolo custa 7500.")
    confirm(page, "Save")
    expect(page.locator(".assistant")).to_contain_text("custa 7500")
    for button, text, part in [
        ("Add a line", "Tem desconto de 10%", "#card"),
        ("Add a fact", "Prefere coco", "#facts"),
    ]:
        page.get_by_role("button", name=button).click()
        save(page, text)
        expect(page.locator(part)).to_contain_text(text)
    chat.process_message(ANA, "e o preço?")
    assert ("7500" in model.prompt, "9000" in model.prompt) == (True, False)
    assert 'note to you: "Tem desconto de 10%"' in model.prompt.partition("</card>")[0]


def test_a_deletion_shows_what_goes_changes_stays_and_returns(chat, model, page):
    model.script = ["Certo.", "Boa mudança!", "Moras em Benguela."]
    for text in ("moro em Luanda", "agora moro em Benguela", "onde moro?"):
        chat.process_message(ANA, text)
    page.goto("/inspector")
    act_on(page, "agora moro", "Delete")
    expected = {"going": "agora moro", "changing": "em […]", "returning": "Luanda", "staying": "Boa mudança"}
    for part, text in expected.items():
        expect(page.locator(f"#doomed .{part}")).to_contain_text(text)
    confirm(page, "Keep")
    assert [fact.text for fact in chat.facts(ANA)] == ["agora moro em Benguela"]
    assert chat.history(ANA)[-1].text == "Moras em Benguela."


def test_an_erasure_lists_each_room_shows_progress_and_opens_nobody_else(chat, page):
    chat.listen(RUI, "bom dia")
    chat.listen(Conversation(user="ana", group="casa"), "levo o funge")
    chat.listen(ANA, Message("moro no Huambo", name="Ana Paula"))
    page.goto("/inspector")
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    assert "moro no Huambo" in str(json.loads(download.value.path().read_text(encoding="utf-8")))
    page.get_by_role("button", name="Erase").click()
    expect(page.locator("#doomed .going")).to_contain_text(["levo o funge", "moro no Huambo"][::-1])
    held = []
    page.route("**/v1/user?*", lambda route: held.append(route))
    confirm(page, "Erase")
    expect(page.get_by_role("progressbar")).to_be_visible()
    while not held:
        page.wait_for_timeout(10)
    held[0].continue_()
    expect(page.get_by_role("dialog")).to_contain_text("Removed 2 messages and 1 fact")
    confirm(page, "Close")
    expect(page.locator("#title")).to_have_text("No conversation")
    expect(page.get_by_role("button", name="Erase")).to_have_count(0)
    expect(page.locator("body")).not_to_contain_text("Ana Paula")
    assert chat.history(ANA) == []


@pytest.mark.parametrize("button", ["Export", "Erase"])
def test_an_id_that_nobody_has_is_said_to_be_so(page, button):
    page.goto("/inspector#user=ninguem")
    page.get_by_role("button", name=button).click()
    expect(page.get_by_role("alert")).to_have_text("Nobody has this id.")


def test_a_bound_key_is_asked_for_again_and_a_revoked_one_clears_the_page(chat, page):
    for hub in ("ours", "theirs"):
        chat.listen(Conversation(user=f"of-{hub}", hub=hub), "olá")
    bound, ours, theirs = new_key(chat, "ours", "of-ours"), new_key(chat, "ours"), new_key(chat, "theirs")
    page.goto("/inspector")
    sign_in(page, bound)
    expect(page.get_by_role("dialog")).to_contain_text("only one conversation")
    sign_in(page, ours)
    expect(page.locator("#title")).to_have_text("of-ours")
    with chat.engine.main.db.write() as tx:
        keys.revoke_hub(tx, "ours")
    page.get_by_role("button", name="Export").click()
    expect(page.get_by_role("dialog")).to_contain_text("revoked")
    expect(page.locator("body")).not_to_contain_text("of-ours")
    sign_in(page, theirs)
    expect(page.locator("#title")).to_have_text("of-theirs")


def test_enter_in_chat_as_opens_that_chat_and_sends_nothing(chat, page):
    chat.listen(RUI, "bom dia")
    page.goto("/inspector#user=ana")
    expect(page.locator("#title")).to_have_text("ana")
    page.locator("#text").fill("um rascunho")
    page.get_by_label("Chat as").fill("rui")
    page.keyboard.press("Enter")
    expect(page.locator(".message > .text")).to_have_text(["bom dia"])
    expect(page.locator("#text")).to_have_value("um rascunho")
    assert len(chat.history(RUI)) == 1


def test_the_panel_explains_a_command_follows_a_reply_and_marks_what_has_changed(chat, page):
    chat.listen(ANA, "sou alérgica a camarão")
    page.goto("/inspector")
    expect(page.locator("#title")).to_have_text("ana")
    page.locator("#text").fill("esquece o que eu disse sobre camarão")
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("#parts")).to_contain_text("It would ask the user to confirm")
    expect(page.locator("#parts")).to_contain_text("sou alérgica")
    say(page, "o que posso comer?")
    expect(page.locator("#prompt-title")).to_have_text("What the model saw")
    expect(page.locator("#parts")).not_to_contain_text("Changed since")
    chat.edit_card(ANA, chat.card(ANA)[0].id, "alérgica a marisco")
    page.get_by_role("button", name="Why this reply").click()
    expect(page.locator(".part-card")).to_contain_text("Changed since")


@pytest.mark.parametrize(
    ("typed", "match"),
    [("00244 923…", "923"), ("923000111", "923"), ("cisterna?", "cisterna"), ("“cisterna”", "cisterna")],
)
def test_a_search_takes_what_people_type_and_shows_the_match(chat, page, typed, match):
    chat.listen(ANA, f"{'Foi uma semana longa. ' * 20}Liga para +244 923 000 111 por causa da cisterna")
    page.goto("/inspector")
    page.get_by_label("Search messages").fill(typed)
    page.keyboard.press("Enter")
    expect(page.locator(".hit mark")).to_contain_text(match)
    expect(page.locator(".hit mark")).to_be_in_viewport(ratio=1)


def test_all_chats_of_the_hub_and_no_others_are_searched_by_a_question(chat, clock, page):
    chat.listen(Conversation(user="eva"), Message("Do you make red velvet?", sent_at=clock.now - timedelta(days=20)))
    chat.listen(Conversation(user="zeca", hub="other"), "Red velvet for two")
    chat.listen(Conversation(user="rui", group="casa"), Message("Is there any red velvet left?", name="Rui"))
    chat.listen(ANA, "A red apron, please")
    page.goto("/inspector")
    page.get_by_role("button", name="Overview").click()
    page.get_by_label("Search all chats").fill("who asked about red velvet this week?")
    page.keyboard.press("Enter")
    expect(page.locator("#found .hit")).to_contain_text(["Rui"])
    expect(page.locator("#found .hit")).to_have_count(1)
    page.locator("#found .hit").click()
    expect(page.locator(".message:focus")).to_contain_text("Is there any red velvet left?")


def test_the_overview_shows_what_needs_the_operator_who_answers_and_resumes(chat, model, clock, page, tmp_path):
    chat.configure(hub="default", owner="dona", background_tokens_per_day=5000)
    (prices := tmp_path / "prices.csv").write_text("Item,Price\nBolo,7500\n")
    chat.load_knowledge(prices)
    on_channel = attached(chat, sent := [])
    model.script = [tool_call("hand_over", reason="Quer trocar o bolo")]
    on_channel(ANA, "quero uma pessoa")
    chat.remind(ANA, "levantar o bolo", at=clock.now + timedelta(1))
    with chat.engine.main.writing(ANA) as (tx, scope):
        chats.note_failure(tx, scope, "telegram", "the bot was blocked", clock.now)
    page.goto("/inspector#user=ana")
    page.get_by_role("button", name="Write as the bot").click()
    save(page, "Trocamos, sim.", "Send")
    expect(page.locator("#transcript")).to_contain_text("Trocamos, sim.")
    page.get_by_role("button", name="Overview 1 waiting").click()
    shown = {"waiting": "Quer trocar", "failures": "was blocked", "next-reminders": "levantar", "tokens": "0 of 5,000"}
    for part, text in (shown | {"documents": "prices.csv"}).items():
        expect(page.locator(f"#{part}")).to_contain_text(text)
    page.get_by_role("button", name="Resume: ana").click()
    expect(page.locator("#waiting")).to_have_text("Nobody.")
    page.locator("#close-hub").click()
    page.get_by_role("button", name="Cancel: levantar").click()
    confirm(page, "Cancel it")
    expect(page.locator("#reminders")).to_have_text("None.")
    assert on_channel.flush(60)
    assert (sent[-1][1], chat.waiting(), chat.reminders(ANA)) == ("Trocamos, sim.", [], [])
