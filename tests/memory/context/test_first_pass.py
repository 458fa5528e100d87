"""What a prompt recalls, by what its message needs and by what the model and its server can do."""

import pytest

from akira import Conversation, Message, Quote, Specialist
from akira.memory.recall import messages
from tests.support.mistral import CallTool, Failure
from tests.support.models import Scripted
from tests.support.prompts import bury, sections, shown

ANA, RUI = Conversation(user="ana", group="g"), Conversation(user="rui", group="g")
ASKED = "quanto pagámos pela farinha?"
SEARCH = CallTool("search_memory", {"queries": ["farinha"]})


def with_history(chat, clock):
    for number in range(80):
        chat.listen(ANA, Message(f"A encomenda {number} de farinha custou {number + 40} euros ao clube", name="Ana"))
        clock.advance(days=1)
    bury(chat, ANA)
    return chat


def memory_size(prompt):
    return len(sections(prompt).get("memory", "").encode())


def test_a_question_on_the_past_gets_a_small_first_pass_and_must_be_searched(open_chat, mistral, clock):
    mistral.script = [SEARCH]
    with_history(open_chat(model=None), clock).process_message(RUI, ASKED)
    first, second = mistral.requests
    assert 1000 < memory_size(mistral.prompts[0]) <= 2400
    assert (first["tool_choice"]["function"]["name"], second.get("tool_choice")) == ("search_memory", None)


def test_a_set_memory_tokens_rules(open_chat, mistral, clock):
    mistral.script = [SEARCH]
    with_history(open_chat(model=None, memory_tokens=1500), clock).process_message(RUI, ASKED)
    assert 4000 < memory_size(mistral.prompts[0]) <= 4500


def test_a_general_question_gets_no_memory_and_no_ranking(open_chat, mistral, clock, monkeypatch):
    chat = with_history(open_chat(model=None), clock)
    monkeypatch.delattr(messages, "rank")
    chat.process_message(RUI, "como se diz farinha em alemão?")
    [request] = mistral.requests
    assert (memory_size(mistral.prompts[0]), len(request["tools"]), request.get("tool_choice")) == (0, 3, None)


def test_no_search_is_required_where_the_prompt_shows_the_whole_chat(open_chat, mistral):
    chat = open_chat(model=None)
    chat.listen(ANA, "a farinha custou 40 euros")
    chat.process_message(RUI, ASKED)
    assert [request.get("tool_choice") for request in mistral.requests] == [None]


def test_a_model_that_cannot_be_made_to_search_is_shown_more(chat, model, clock):
    with_history(chat, clock).process_message(RUI, ASKED)
    assert (memory_size(model.prompt) > 5000, model.bound) == (
        True,
        [["search_memory", "read_memory", "propose_forgetting"]],
    )


def test_a_server_that_ignores_the_requirement_is_shown_more_from_then_on(open_chat, mistral, clock):
    chat = with_history(open_chat(model=None), clock)
    mistral.script = ["Não sei.", "40 euros."]
    reply = chat.process_message(RUI, ASKED)
    assert (reply.text, reply.usage["total_tokens"]) == ("40 euros.", 2 * 37)
    chat.process_message(RUI, "quantas encomendas fizemos?")
    assert [memory_size(prompt) > 5000 for prompt in mistral.prompts] == [False, True, True]


def test_a_server_that_refuses_tools_gets_the_full_prompt_without_them(open_chat, mistral, clock):
    chat = with_history(open_chat(model=None), clock)
    mistral.answer = lambda request: Failure(400) if "tools" in request else "40 euros."
    assert chat.process_message(RUI, ASKED).text == "40 euros."
    assert (memory_size(mistral.prompts[-1]) > 5000, "Search before" in mistral.prompts[-1]) == (True, False)
    asked = len(mistral.requests)
    chat.process_message(RUI, "quantas encomendas fizemos?")
    assert len(mistral.requests) == asked + 1


def test_a_fallback_without_tools_is_shown_what_it_cannot_search(open_chat, mistral, clock):
    fallback = Scripted(profile={"tool_calling": False})
    chat = with_history(open_chat(model=None, fallback_model=fallback, model_retries=0), clock)
    mistral.script = [SEARCH, Failure(503)]
    chat.process_message(RUI, ASKED)
    assert (memory_size(fallback.prompt) > 5000, fallback.bound, fallback.calls[0][-1].type) == (True, [], "human")


def test_a_specialist_is_shown_what_it_cannot_search(open_chat, mistral, clock):
    buyer = Specialist(name="buyer", description="Purchases.", prompt="You buy.")
    mistral.script = [SEARCH, CallTool("buyer", {"task": "soma"})]
    with_history(open_chat(model=None, specialists=[buyer]), clock).process_message(RUI, ASKED)
    assert (memory_size(mistral.prompts[2]) > 5000, "Search before" in mistral.prompts[2]) == (True, False)


@pytest.mark.parametrize("asked", ["o que perdi esta semana?", "o que é que eu perdi?"])
def test_a_catch_up_keeps_to_its_period(chat, clock, asked):
    with_history(chat, clock)
    clock.advance(days=(7 - clock.now.weekday()) % 7 + 6)
    chat.listen(RUI, Message("até logo", name="Rui"))
    clock.advance(days=1)
    chat.listen(ANA, Message("O ensaio passou para as 16h", name="Ana"))
    bury(chat, ANA)
    clock.advance(days=2)
    memory = shown(chat, RUI, asked)["memory"]
    assert ("16h" in memory, "farinha" in memory) == (True, False)


def test_a_catch_up_puts_first_what_was_said_to_the_asker(open_chat, clock):
    chat = open_chat(memory_tokens=200)
    chat.listen(RUI, Message("vou de férias", name="Rui Neto", id="r"))
    clock.advance(days=1)
    chat.listen(ANA, Message("Rui, trazes tu as bolas?", name="Ana"))
    clock.advance(hours=2)
    chat.listen(ANA, Message("e deixas a chave?", name="Ana", quote=Quote(message_id="r")))
    with_history(chat, clock)
    memory = shown(chat, RUI, "o que é que eu perdi?")["memory"]
    assert ("bolas" in memory, "chave" in memory) == (True, True)


def test_the_summarys_guesses_stay_out_of_the_prompt(chat, model):
    ana = Conversation(user="ana")
    for text in ["kkkk que piada, adorei", "háblame de Valencia", "estou muito triste hoje", "¿dónde es la fiesta?"]:
        chat.process_message(ana, text)
    parts = sections(model.prompt)
    assert "notes" not in parts
    assert not any(guess in parts.get("style", "") for guess in ("playful", "Portuguese"))
