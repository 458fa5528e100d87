import json
from datetime import timedelta

import pytest

from akira import Conversation, InputError, Message

ANA, RUI = (Conversation(user=name, group="turma") for name in ("ana", "rui"))
ALONE = Conversation(user="ana")


def resolved(chat, conversation, text):
    chat.listen(conversation, text)
    return chat.summary(conversation).resolved


def test_summary_survives_a_restart(open_chat):
    chat = open_chat()
    chat.process_message(ALONE, "O que é o sarampo?")
    chat.shutdown()
    assert resolved(open_chat(), ALONE, "tem cura?") == "tem cura? (sarampo)"


def test_member_with_no_topic_picks_up_the_rooms(chat):
    chat.listen(ANA, "O que é o sarampo?")
    assert resolved(chat, RUI, "tem cura?") == "tem cura? (sarampo)"
    assert resolved(chat, ALONE, "tem cura?") == "tem cura?"


def test_member_keeps_their_own_topic_until_it_is_stale(chat, clock):
    chat.listen(RUI, "Fala do Namibe")
    chat.listen(ANA, "O que é o sarampo?")
    assert resolved(chat, RUI, "onde fica?") == "onde fica? (Namibe)"
    clock.advance(hours=3)
    chat.listen(ANA, "O que é a papeira?")
    assert resolved(chat, RUI, "tem cura?") == "tem cura? (papeira)"


def test_rooms_old_topic_is_not_picked_up(chat, clock):
    chat.listen(ANA, "O que é o sarampo?")
    clock.advance(days=1)
    assert resolved(chat, RUI, "quanto custa?") == "quanto custa?"


def test_per_member_group_lends_no_topic(open_chat):
    chat = open_chat(group_memory="per_member")
    chat.listen(ANA, "O que é o sarampo?")
    assert resolved(chat, RUI, "tem cura?") == "tem cura?"


def test_narrowing_a_group_takes_back_a_borrowed_topic(chat):
    chat.listen(ANA, "O que é o sarampo?")
    chat.listen(RUI, "tem cura?")
    chat.configure(hub="default", group="turma", group_memory="per_member")
    assert "sarampo" not in chat.summary(RUI).model_dump_json()


def test_deleted_message_leaves_every_summary_and_link_and_the_rest_stays_usable(chat):
    chat.process_message(ANA, "Fala do Namibe")
    chat.process_message(ANA, Message(text="O que é o sarampo?", id="gone"))
    chat.process_message(RUI, "tem cura?")
    chat.delete_message(ANA, "gone")
    assert "sarampo" not in f"{chat.summary(ANA)} {chat.summary(RUI)} {chat.history(ANA)}"
    assert chat.history(ANA)[0].topic == "Namibe"
    assert resolved(chat, ANA, "onde fica?") == "onde fica? (Namibe)"


@pytest.mark.parametrize(("days", "topic"), [(-30, "sarampo"), (1, "Namibe")])
def test_import_moves_the_topic_only_if_it_is_newer(chat, clock, tmp_path, days, topic):
    chat.listen(ALONE, "O que é o sarampo?")
    record = {"text": "Fala do Namibe", "author": "ana", "sent_at": (clock.now + timedelta(days=days)).isoformat()}
    (tmp_path / "chat.jsonl").write_text(json.dumps(record))
    clock.advance(days=2)
    chat.import_chat(tmp_path / "chat.jsonl", user="ana")
    assert chat.summary(ALONE).topic == topic


@pytest.mark.parametrize(
    "question", ["quanto paguei pela revisão da mota?", "onde estuda a minha sobrinha?", "o que fizemos a 3 de maio?"]
)
def test_question_about_ones_own_affairs_gets_no_subject(chat, question):
    chat.listen(ALONE, "O que é o sarampo?")
    chat.listen(ALONE, "tem cura?")
    assert resolved(chat, ALONE, question) == question


@pytest.mark.parametrize("ended", [True, False])
@pytest.mark.parametrize(("text", "added"), [("quem limpa o tanque?", ""), ("e os sintomas?", " (sarampo)")])
def test_after_silence_or_a_sessions_end_only_a_clear_follow_up_takes_the_topic(chat, clock, ended, text, added):
    chat.listen(ALONE, "O que é o sarampo?")
    chat.listen(ALONE, "tem cura?")
    if ended:
        chat.end_session(ALONE)
    else:
        clock.advance(days=2)
    assert chat.summary(ALONE).topic == "sarampo"
    assert resolved(chat, ALONE, text) == text + added


def test_the_bots_name_is_no_subject(open_chat):
    chat = open_chat(bot_names=["Zeferino"])
    chat.listen(ANA, "O que é o sarampo?")
    assert resolved(chat, ANA, "Zeferino, tem cura?") == "Zeferino, tem cura? (sarampo)"


def test_a_language_with_no_rules_is_not_taken_for_portuguese(chat):
    chat.configure(hub="default", language="es-MX")
    chat.listen(ALONE, "¿Por qué no está abierta la tienda de comida para gatos?")
    assert chat.summary(ALONE).language is None
    with pytest.raises(InputError, match="language"):
        chat.configure(hub="default", language="Spanish")
