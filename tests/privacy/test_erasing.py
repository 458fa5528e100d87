import json
import re
import threading
from typing import Annotated, TypedDict

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph, add_messages

from akira import Conversation, InputError, Message, Quote, StorageError
from tests.support.privacy import HeldParrot, fact_texts, holds, next_prompt, said_by, stored_bytes

PHONE = "244923000111"
ANA = Conversation(user=PHONE)
ANA_IN_GROUP = Conversation(user=PHONE, group="kambas-do-bairro")
RUI = Conversation(user="rui")
RUI_IN_GROUP = Conversation(user="rui", group="kambas-do-bairro")


def talk(chat, parrot):
    chat.process_message(ANA, Message("Sou alérgica a amendoim", name="Nzinga", id=f"{PHONE}-1"))
    chat.process_message(ANA_IN_GROUP, Message("Moro em Benguela", name="Nzinga", id=f"{PHONE}-2"))
    quote = Quote(message_id=f"{PHONE}-2", author_id=PHONE, author_name="Nzinga")
    parrot.script = "A Nzinga mora em Benguela."
    chat.process_message(RUI_IN_GROUP, Message("onde?", quote=quote, metadata={"mentions": [PHONE, int(PHONE)]}))
    parrot.script = None
    chat.listen(RUI, Message("viste isto?", quote=Quote(text="vendo um xilofone", author_id=PHONE)))
    chat.process_message(RUI_IN_GROUP, "Gosto de marimba")
    chat.get_or_create_session(ANA_IN_GROUP)
    chat.end_session(RUI_IN_GROUP)
    chat.flush()


@pytest.mark.parametrize("group_memory", ["shared", "per_member"])
def test_erasing_a_user_leaves_nothing_of_them_and_all_of_the_others(open_chat, parrot, group_memory):
    chat = open_chat(model=parrot, group_memory=group_memory)
    talk(chat, parrot)
    traces = [PHONE, "nzing", "benguel", "amendo", "xilofon"]
    assert all(holds(chat, trace) for trace in traces)

    removed = chat.erase_user(PHONE, hub="default")

    assert (removed.messages, removed.facts, removed.unreached) == (4, 2, ())
    assert [trace for trace in traces if holds(chat, trace)] == []
    assert said_by(chat, RUI_IN_GROUP) == ["onde?", "Gosto de marimba"]
    assert fact_texts(chat, RUI_IN_GROUP) == ["Gosto de marimba"]
    prompt = next_prompt(chat, parrot, RUI_IN_GROUP)
    assert [trace for trace in traces if trace in prompt] == []
    assert not chat.erase_user(PHONE, hub="default")


def test_an_erased_user_can_come_back_but_their_old_messages_cannot(chat, parrot):
    talk(chat, parrot)
    chat.erase_user(PHONE, hub="default")
    chat.process_message(ANA, Message("Sou alérgica a amendoim", id=f"{PHONE}-1"))
    chat.process_message(ANA_IN_GROUP, Message("Moro em Benguela", id=f"{PHONE}-2"))
    chat.process_message(ANA, "Gosto de kizomba")
    assert said_by(chat, ANA) == fact_texts(chat, ANA) == ["Gosto de kizomba"]
    assert not holds(chat, "benguel")


def test_erasing_a_group_takes_its_id_and_settings_and_no_private_chat(chat, parrot):
    talk(chat, parrot)
    chat.configure(hub="default", group="kambas-do-bairro", persona="Fala como um pirata")
    assert chat.erase_room(hub="default", group="kambas-do-bairro").messages == 6
    assert [trace for trace in ("kambas", "pirata", "benguel", "marimb") if holds(chat, trace)] == []
    assert said_by(chat, ANA) == ["Sou alérgica a amendoim"]
    assert "marimb" not in next_prompt(chat, parrot, RUI_IN_GROUP)


def test_erasing_a_private_chat_leaves_the_groups(chat, parrot):
    talk(chat, parrot)
    assert chat.erase_room(hub="default", user=PHONE).facts == 1
    assert not holds(chat, "amendo")
    assert fact_texts(chat, ANA_IN_GROUP) == ["Moro em Benguela"]


def test_erasing_a_hub_leaves_the_other_hubs(chat, parrot):
    talk(chat, parrot)
    elsewhere = Conversation(user="rui", hub="loja")
    chat.process_message(elsewhere, "Moro no Lubango")
    chat.configure(hub="default", persona="Fala como um pirata")
    chat.load_knowledge({"entities": [{"name": "Sonaxyz", "sector": "petróleo"}]}, hub="default")
    assert chat.erase_hub("default").messages == 9
    traces = [PHONE, "nzing", "kambas", "benguel", "marimb", "pirata", "sonaxyz"]
    assert [trace for trace in traces if holds(chat, trace)] == []
    assert fact_texts(chat, elsewhere) == ["Moro no Lubango"]
    assert "marimb" not in next_prompt(chat, parrot, RUI_IN_GROUP)


@pytest.mark.parametrize("arguments", [{}, {"group": "g", "user": "u"}])
def test_a_room_is_named_in_exactly_one_way(chat, arguments):
    with pytest.raises(InputError, match="exactly one"):
        chat.erase_room(hub="default", **arguments)


def test_a_background_pass_held_in_mid_call_cannot_bring_erased_data_back(open_chat, parrot):
    held = HeldParrot(script="A conversa é sobre Benguela.")
    chat = open_chat(model=parrot, summary_model=held, summary_every=1, digest_every=2, verbatim_size=2)
    for text in ["Moro em Benguela", "Fale sobre Benguela", "e as praias de Benguela?"]:
        chat.process_message(ANA, text)
    assert held.entered.wait(30)
    assert "Benguela" in held.prompts[0]

    chat.erase_user(PHONE, hub="default")
    held.released.set()
    chat.flush()

    assert not holds(chat, "benguel")
    assert "benguel" not in next_prompt(chat, parrot, ANA)


def test_a_turn_held_in_mid_call_cannot_bring_erased_data_back(open_chat):
    held = HeldParrot(script="Ela mora em Benguela.")
    chat = open_chat(model=held)
    chat.listen(ANA_IN_GROUP, "Moro em Benguela")
    turn = threading.Thread(target=chat.process_message, args=(RUI_IN_GROUP, "onde mora ela?"))
    turn.start()
    assert held.entered.wait(30)
    chat.erase_user(PHONE, hub="default")
    held.released.set()
    turn.join()
    assert not holds(chat, "benguel")


def test_a_thread_that_a_parent_graph_holds_is_named(chat):
    class State(TypedDict):
        messages: Annotated[list, add_messages]
        user: str

    parent = StateGraph(State).add_node("akira", chat.graph).add_edge(START, "akira").compile(InMemorySaver())
    parent.invoke({"messages": ["Moro em Benguela"], "user": PHONE}, {"configurable": {"thread_id": "theirs"}})
    assert chat.erase_user(PHONE, hub="default").unreached == ("theirs",)


def test_a_removal_cut_short_after_its_commit_is_finished_by_the_worker(chat, clock, monkeypatch):
    chat.process_message(ANA, "Moro em Benguela")
    with monkeypatch.context() as patch:
        patch.setattr(chat.engine.services("default").db.checkpointer, "delete_thread", fail)
        with pytest.raises(StorageError):
            chat.forget(ANA, matching="Benguela")
    assert holds(chat, "benguel")
    clock.advance(minutes=2)
    chat.flush()
    assert not holds(chat, "benguel")


def fail(*args):
    raise StorageError("the disk failed")


@pytest.mark.slow
@pytest.mark.sqlite_only
def test_rebalanced_pages_keep_no_copy_of_an_erased_word(chat, tmp_path_factory):
    """Zeroing deleted rows is not enough for this: it fails without the scrub's rewrite."""
    words = [f"{number * 7919 % 10007}qz{number}" for number in range(6000)]
    lines = [
        json.dumps({"author": PHONE if number % 3 else "rui", "text": word + "xk" * bool(number % 3), "sent_at": when})
        for number, word in enumerate(words)
        for when in [f"2026-01-{1 + number // 300:02}T10:{number % 300 // 5:02}:00Z"]
    ]
    export = tmp_path_factory.mktemp("exports") / "chat.jsonl"
    export.write_text("\n".join(lines))
    chat.import_chat(export, group="kambas-do-bairro")
    assert chat.erase_user(PHONE, hub="default").messages == 4000
    chat.flush()
    assert not re.search(rb"qz\d+xk", stored_bytes(chat))
    assert words[3000] in chat.recall(RUI_IN_GROUP, words[3000])[0].text
