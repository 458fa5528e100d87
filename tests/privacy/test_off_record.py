import json

import pytest

from akira import Conversation, Message, Quote
from akira.privacy.wordings import off_record_request
from tests.support.privacy import holds, import_lines, next_prompt, said_by

ANA = Conversation(user="ana")
PRIVATE = "não guardes isto: tenho diabetes. Posso comer manga?"


def stays(chat, word="diabet"):
    return holds(chat, word) or word in json.dumps(chat.export_user("ana", hub="default"))


@pytest.mark.parametrize(
    ("text", "request_"),
    [
        (PRIVATE, "this"),
        ("Devo dinheiro ao meu cunhado (não salva isso)", "this"),
        ("Please don't store this, but I was fired", "this"),
        ("off the record: we may close the shop", "this"),
        ("não quero que isto fique registado, mas vou sair da empresa", "this"),
        ("Não guardes isto, por favor", "next"),
        ("don't save what I'm about to say", "next"),
        ("não salva isso", "last"),
        ("Não guardes o leite fora do frigorífico", None),
        ("não guardes isto na gaveta", None),
        ("não me lembro do nome dele", None),
        ("Word doesn't save this file, why?", None),
        ("Guarda isto: o código do portão mudou", None),
    ],
)
def test_wordings(text, request_):
    assert off_record_request(text) == request_


def test_it_is_answered_and_neither_it_nor_the_reply_is_ever_written(chat, parrot, monkeypatch):
    chat.process_message(ANA, "Tenho asma")
    monkeypatch.setattr(chat.engine.main.db, "scrub", None)  # nothing may need wiping afterwards
    message = Message(PRIVATE, id="m1", metadata={"body": PRIVATE})
    assert "diabetes" in chat.process_message(ANA, message).text
    assert "asma" in parrot.prompts[-1]
    assert "diabetes" in "".join(chat.stream_message(ANA, PRIVATE))
    assert chat.process_message(ANA, message).replayed
    chat.process_message(ANA, Message("e então?", quote=Quote(message_id="m1", text=PRIVATE)))
    chat.listen(ANA, Message("hm", quote=Quote(text=PRIVATE)))
    assert "diabet" not in next_prompt(chat, parrot, ANA)
    assert not stays(chat)
    monkeypatch.undo()


def test_your_own_agent_answers_it_in_any_number_of_parts(chat):
    assert "diabetes" in chat.prepare(ANA, PRIVATE).messages[-1].text
    for part in ("Com diabetes, pouca.", "Os diabéticos devem medir a glicemia."):
        assert chat.record_reply(ANA, part).text == part
    assert not stays(chat)
    assert not stays(chat, "glicemia")


def test_listening_importing_and_editing_keep_it_out_too(chat):
    chat.listen(ANA, PRIVATE)
    chat.listen(ANA, Message("olá", id="m1"))
    chat.edit_message(ANA, "m1", PRIVATE)
    lines = [f"Ana: {PRIVATE}", "Bot: Com diabetes, pouca.", "Ana: obrigada", "Bot: de nada"]
    for _ in range(2):
        import_lines(chat, [f"15/02/2026 21:0{n} - {line}" for n, line in enumerate(lines)], bot="Bot")
    group = chat.history(Conversation(user="ana", group="familia"))
    assert [each.text for each in group] == ["[…]", "[…]", "obrigada", "de nada"]
    assert not stays(chat)


def test_a_bare_request_covers_the_next_message_only(chat):
    assert "próxima" in chat.process_message(ANA, "não guardes isto").text
    assert "diabetes" in chat.process_message(ANA, "tenho diabetes").text
    chat.process_message(ANA, "Tenho asma")
    assert said_by(chat, ANA) == ["não guardes isto", "[…]", "Tenho asma"]
    assert not stays(chat)


def test_a_bare_request_can_take_back_the_last_message(chat):
    for text in ("Tenho asma", "tenho diabetes", "não guardes isso"):
        chat.process_message(ANA, text)
    assert said_by(chat, ANA) == ["Tenho asma", "não guardes isso"]
    assert not stays(chat)
