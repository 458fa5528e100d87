import pytest

from akira import Conversation
from tests.support.prompts import chat_of

ANA = Conversation(user="ana")
THREAD = {"configurable": {"thread_id": ANA.id}}


def checkpoint_bytes(chat):
    saver = chat.graph.checkpointer
    return sum(len(saver.serde.dumps_typed(each.checkpoint)[1]) for each in saver.list(THREAD))


@pytest.mark.sqlite_only
@pytest.mark.slow
def test_checkpoint_storage_stays_flat_over_800_turns(chat):
    sizes = {}
    for number in range(1, 801):
        chat.process_message(ANA, f"mensagem {number:04} sobre o mercado do Kikolo")
        if number in (200, 800):
            sizes[number] = checkpoint_bytes(chat)
    assert sizes[800] < 1.1 * sizes[200]


@pytest.mark.parametrize("durability", ["exit", "sync", "async"])
def test_as_many_checkpoints_stay_as_the_setting_says(open_chat, durability):
    chat = open_chat(checkpoints_kept=3)
    for number in range(5):
        chat.graph.invoke({"messages": f"mensagem {number}", "user": "ana"}, durability=durability)
    assert len(list(chat.graph.get_state_history(THREAD))) == 3


def test_the_window_and_its_verbatim_part_are_settings(open_chat, model):
    chat = open_chat(window_size=6, verbatim_size=3)
    for number in range(25):
        chat.process_message(ANA, f"m{number}")
    state = chat.graph.get_state(THREAD).values
    assert [line["text"] for line in state["window"]] == ["m22", "Ok.", "m23", "Ok.", "m24", "Ok."]
    assert chat_of(model.calls[-1])[-3:] == ["m23", "Ok.", "m24"]
    assert "m21" not in chat_of(model.calls[-1])
    assert len(state["messages"]) <= 20
    assert len(chat.history(ANA)) == 50


def test_by_default_100_are_kept_and_at_least_15_are_verbatim(chat, model):
    for number in range(120):
        chat.listen(ANA, f"m{number}")
    assert chat.graph.get_state(THREAD).values == {}, "listening writes no checkpoint"
    chat.process_message(ANA, "m120")
    assert len(chat.graph.get_state(THREAD).values["window"]) == 100
    latest = chat_of(model.calls[-1])[-1].split()
    assert latest == [f"m{number}" for number in range(121 - len(latest), 121)]
    assert 15 <= len(latest) < 30
