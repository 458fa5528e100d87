import json
import re

import pytest

from akira import Conversation, Message
from tests.support.prompts import chat_of

ANA = Conversation(user="ana")


def fill(chat, numbers, conversation=ANA):
    for number in numbers:
        chat.listen(conversation, Message(text=f"chegou a encomenda nr{number}", id=f"{conversation.user}{number}"))


def earlier(chat, model, conversation=ANA):
    chat.process_message(conversation, "ok")
    return "".join(re.findall(r"<earlier>(.*)</earlier>", model.prompt, re.DOTALL))


def numbers(text):
    return [int(number) for number in re.findall(r"nr(\d+)", text)]


@pytest.mark.parametrize("window_size", [100, 16])
@pytest.mark.parametrize("count", [27, 30, 43, 44, 45, 46, 70])
def test_nothing_falls_between_the_digest_and_the_verbatim_messages(open_chat, model, count, window_size):
    chat = open_chat(window_size=window_size, recall_limit=0)
    fill(chat, range(count))
    assert numbers(earlier(chat, model))
    # A fold lets the oldest sentences go. The first fold comes with the 45th message, and takes the first 30.
    assert set(numbers(model.prompt)) >= set(range(0 if count < 44 else 15, count))
    assert numbers(" ".join(chat_of(model.calls[-1])))[-14:] == list(range(count - 14, count))


def test_follow_up_that_overflows_the_window_reaches_the_model_verbatim(open_chat, model):
    chat = open_chat(window_size=16)
    for text in ["Fale tudo sobre anemia falciforme", *["ok"] * 15]:
        chat.listen(ANA, text)
    chat.process_message(ANA, "cura? tratamento?")
    assert model.calls[-1][-1].text.endswith("cura? tratamento?")
    assert "cura? tratamento? (anemia falciforme)" in model.prompt


def test_digest_outlives_the_window_and_stays_bounded(chat, model):
    chat.listen(ANA, "O casamento da Teresa ficou marcado para 14 de agosto na igreja do Lobito")
    for _ in range(120):
        chat.listen(ANA, "kkk")
    assert "casamento da Teresa" in earlier(chat, model)
    fill(chat, range(200))
    assert len(earlier(chat, model)) < 3000


def test_statement_that_a_later_one_replaced_is_left_out(chat, model):
    for text in ["moro em Luanda", "mudei-me para o Lobito", *["ok"] * 27]:
        chat.listen(ANA, text)
    text = earlier(chat, model)
    assert "Lobito" in text
    assert "Luanda" not in text


def test_each_member_of_a_narrowed_group_has_their_own_digest(open_chat, model):
    chat = open_chat(group_memory="per_member", window_size=50)
    ana, rui = (Conversation(user=name, group="loja") for name in ("ana", "rui"))
    for number in range(60):
        fill(chat, [number], ana)
        fill(chat, [1000 + number], rui)
    found = numbers(earlier(chat, model, rui))
    assert min(found) >= 1000
    assert set(numbers(model.prompt)) >= set(range(1020, 1060))


def test_import_of_older_history_leaves_the_digest_in_order(chat, model, tmp_path):
    fill(chat, range(100, 146))
    old = [{"text": f"velha nr{n}", "author": "ana", "sent_at": f"2020-01-01T10:{n:02}:00Z"} for n in range(40)]
    (tmp_path / "old.jsonl").write_text("\n".join(map(json.dumps, old)))
    chat.import_chat(tmp_path / "old.jsonl", user="ana")
    found = numbers(earlier(chat, model))
    assert found == sorted(set(found))
    assert set(numbers(model.prompt)) >= set(range(115, 146))
