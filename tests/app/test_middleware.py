import asyncio
from dataclasses import dataclass

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    ModelRetryMiddleware,
    PIIMiddleware,
    SummarizationMiddleware,
    before_agent,
)
from langchain.agents.structured_output import ToolStrategy
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langchain_core.tools import tool
from langchain_mistralai import ChatMistralAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from akira import AkiraMiddleware, Conversation, InputError
from akira.nodes import own_agent
from tests.support.mistral import CallTool
from tests.support.models import Scripted
from tests.support.privacy import Parrot
from tests.support.prompts import bury

ANA = Conversation(user="ana")
RUI = Conversation(user="rui")
THREAD = {"configurable": {"thread_id": "one"}}
CARD = "4111 1111 1111 1111"


@tool
def weather(city: str) -> str:
    """The weather in a city."""
    return f"31 graus em {city}"


def calls(name="weather", id="c1", **arguments):
    return AIMessage("", tool_calls=[{"name": name, "id": id, "args": arguments}])


def said(text, **fields):
    return {"messages": [HumanMessage(text, **fields)]}


def texts(chat, conversation=ANA):
    return [message.text for message in chat.history(conversation)]


@pytest.fixture
def chat(open_chat):
    return open_chat(model="none")


@pytest.fixture
def make(chat, model):
    def agent(*tools, first=(), then=(), **options):
        return create_agent(model, tools, middleware=[*first, AkiraMiddleware(chat), *then], **options)

    return agent


@pytest.fixture(params=["sync", "async"])
def ask(request):
    """Runs an agent in one of its two ways, and gives its last message."""

    def run(agent, given, context=ANA):
        if request.param == "sync":
            return agent.invoke(given, THREAD, context=context)["messages"][-1]
        return asyncio.run(agent.ainvoke(given, THREAD, context=context))["messages"][-1]

    return run


def test_agent_without_a_checkpointer_remembers_under_its_own_prompt(make, ask, chat, model):
    agent = make(system_prompt="You are the clinic's receptionist.")
    ask(agent, said("sou alérgica a amendoim"))
    for n in range(15):
        chat.listen(ANA, f"nota {n}")
    answer = ask(agent, said("tenho alguma alergia?"))

    system = model.calls[-1][0].text
    assert system.startswith("You are the clinic's receptionist.")
    assert "amendoim" in system
    assert "You are Akira" not in system
    assert answer.response_metadata["akira"]["message_id"] == chat.history(ANA)[-1].id


def test_agent_without_a_prompt_gets_the_persona_and_system_messages_hold_for_one_turn(make, model):
    agent = make(checkpointer=InMemorySaver())
    agent.invoke({"messages": [SystemMessage("Answer in verse."), HumanMessage("olá")]}, THREAD, context=ANA)
    agent.invoke(said("tudo bem?"), THREAD, context=ANA)
    assert all(prompt.startswith("You are Akira") for prompt in model.prompts)
    assert ["Answer in verse." in prompt for prompt in model.prompts] == [True, False]


def test_system_prompt_in_blocks_keeps_its_cache_mark(make, model):
    block = {"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}
    make(system_prompt=SystemMessage([block])).invoke(said("olá"), context=ANA)
    own, notes = model.calls[0][0].content
    assert own == block
    assert "<rules>" in notes["text"]


def test_tool_rounds_share_one_prepare_and_only_the_answer_is_remembered(make, ask, chat, model, monkeypatch):
    prepare, prepared = own_agent.prepare, []
    monkeypatch.setattr(own_agent, "prepare", lambda *given, **more: prepared.append(given) or prepare(*given, **more))
    model.script = [calls(city="Luanda"), calls(id="c2", city="Lobito"), "Calor nas duas."]
    ask(make(weather), said("como está o tempo?"))

    assert len(prepared) == 1
    assert [message.type for message in model.calls[-1]] == ["system", "human", "ai", "tool", "ai", "tool"]
    assert texts(chat) == ["como está o tempo?", "Calor nas duas."]


def test_memory_commands_are_answered_without_the_model(make, ask, chat, model):
    agent = make(weather, checkpointer=InMemorySaver())
    ask(agent, said("moro em Benguela"))
    assert "Benguela" in ask(agent, said("o que sabes sobre mim?")).text
    ask(agent, said("esquece onde eu moro"))
    assert len(model.calls) == 1

    ask(agent, said("que tempo faz na minha cidade?"))
    assert chat.facts(ANA) == []
    assert "Benguela" not in model.prompt


@pytest.mark.parametrize("saver", [None, InMemorySaver])
def test_redelivery_gets_its_own_first_answer_without_the_model(make, ask, chat, model, saver):
    agent = make(checkpointer=saver and saver())
    model.script = ["Primeira.", "Segunda."]
    first = ask(agent, said("um", id="m1"))
    ask(agent, said("dois", id="m2"))
    again = [ask(agent, said(text, id=id)) for text, id in [("um", "m1"), ("dois", "m2"), ("um", "m1")]]

    assert [answer.text for answer in again] == ["Primeira.", "Segunda.", "Primeira."]
    assert again[0].response_metadata["akira"] == {**first.response_metadata["akira"], "replayed": True}
    assert texts(chat) == ["um", "Primeira.", "dois", "Segunda."]
    assert len(model.calls) == 2


def test_message_is_answered_when_it_comes_again_after_the_model_failed(make, ask, chat, model):
    agent = make(checkpointer=InMemorySaver())
    model.script = [RuntimeError("down"), "Para o Rui.", "Para a Ana."]
    with pytest.raises(RuntimeError):
        ask(agent, said("sou a Ana", id="m1"))
    ask(agent, said("sou o Rui"), RUI)
    assert ask(agent, said("sou a Ana", id="m1")).text == "Para a Ana."

    assert texts(chat) == ["sou a Ana", "Para a Ana."]
    assert "Ana" not in model.prompts[1]
    assert "Rui" not in model.prompts[2]


def test_a_users_secret_is_redacted_and_a_tools_is_passed_on_but_not_stored(make, chat, model):
    @tool
    def account() -> str:
        """The user's account."""
        return f"cartão {CARD}"

    model.script = [calls("account"), f"É o {CARD}."]
    result = make(account).invoke(said(f"o meu cartão é {CARD}"), context=ANA)
    assert CARD not in model.prompts[0] + result["messages"][0].text
    assert result["messages"][-1].text == f"É o {CARD}."
    assert [each.text for each in chat.history(ANA)] == ["o meu cartão é [redacted:card]", "É o [redacted:card]."]


@pytest.mark.parametrize(
    "other", [RUI, Conversation(user="ana", group="familia"), Conversation(user="ana", hub="another")]
)
def test_a_thread_that_two_conversations_share_leaks_nothing(make, model, other):
    agent = make(weather, checkpointer=InMemorySaver())
    model.script = [calls(city="Malanje"), "Está quente em Malanje."]
    agent.invoke(said("moro em Malanje"), THREAD, context=ANA)
    agent.invoke(said("onde moro?"), THREAD, context=other)
    assert "Malanje" not in model.prompt


def test_refused_message_does_not_join_the_next_turn(make, chat):
    agent = make(checkpointer=InMemorySaver())
    with pytest.raises(InputError, match=r"^text"):
        agent.invoke(said("a" * 70_000), THREAD, context=ANA)
    with pytest.raises(InputError, match=r"^context"):
        agent.invoke(said("de ninguém"), THREAD)
    agent.invoke(said("olá"), THREAD, context=ANA)
    assert texts(chat) == ["olá", "Ok."]


def test_only_the_messages_after_the_last_reply_are_input(make, chat):
    history = [("user", "antiga"), ("assistant", "resposta antiga"), ("user", "olha"), ("user", "uma dúvida")]
    make().invoke({"messages": history}, context=ANA)
    assert texts(chat) == ["olha", "uma dúvida", "Ok."]
    with pytest.raises(InputError, match=r"^messages"):
        make().invoke({"messages": []}, context=ANA)


def test_quote_name_and_photo_reach_the_model(make, chat, model):
    group, photo = Conversation(user="ana", group="familia"), {"type": "image", "base64": "AAAA", "mime_type": "a/b"}
    sent = chat.record_reply(group, "Há duas vacinas.")
    quote = {"quote": {"message_id": sent.message_id}}
    given = said([{"type": "text", "text": "qual?"}, photo], name="Ana", additional_kwargs=quote)
    answer = make().invoke(given, context=group)["messages"][-1]

    assert 'Quoted text: "Há duas vacinas."' in model.prompt
    assert model.calls[0][-1].content == [{"type": "text", "text": '"Ana": [image] "qual?"'}, photo]
    assert answer.response_metadata["akira"]["priority"] == 4


def test_interrupted_turn_ends_in_the_conversation_where_it_began(make, ask, chat, model):
    saver = InMemorySaver()
    chat.remember(ANA, "moro no Namibe")
    agent = make(weather, then=[HumanInTheLoopMiddleware({"weather": True})], checkpointer=saver)
    model.script = [calls(city="aqui"), "Calor."]
    ask(agent, said("que tempo faz onde eu moro?"))
    ask(agent, Command(resume={"decisions": [{"type": "approve"}]}), RUI)

    assert texts(chat) == ["que tempo faz onde eu moro?", "Calor."]
    assert texts(chat, RUI) == []
    assert "Namibe" in model.prompt
    assert "31 graus" in model.prompt
    assert "Namibe" not in repr([saver.storage, saver.writes, saver.blobs])


def test_run_that_failed_at_the_model_resumes_there(make, ask, chat, model):
    agent = make(checkpointer=InMemorySaver())
    model.script = [RuntimeError("down")]
    with pytest.raises(RuntimeError):
        ask(agent, said("olá"))
    ask(agent, None)
    assert texts(chat) == ["olá", "Ok."]


def test_answer_of_a_tool_that_returns_directly_is_remembered(make, chat, model):
    model.script = [calls(city="Soyo")]
    make(weather.model_copy(update={"return_direct": True})).invoke(said("tempo no Soyo"), context=ANA)
    assert texts(chat) == ["tempo no Soyo", "31 graus em Soyo"]


def test_middleware_listed_earlier_changes_what_is_remembered(make, chat, model):
    make(first=[PIIMiddleware("email")]).invoke(said("escreve para ana@example.com"), context=ANA)
    assert "ana@example.com" not in model.prompt + texts(chat)[0]


def test_turn_that_an_earlier_guard_ends_is_not_remembered(make, chat):
    @before_agent(can_jump_to=["end"])
    def guard(state, runtime):
        return {"messages": [AIMessage("Não.")], "jump_to": "end"} if state["messages"][-1].text == "spam" else None

    agent = make(first=[guard], checkpointer=InMemorySaver())
    for text in ("olá", "spam", "adeus"):
        agent.invoke(said(text), THREAD, context=ANA)
    assert texts(chat) == ["olá", "Ok.", "adeus", "Ok."]


def test_turn_survives_having_its_message_summarised_away(make, chat, model):
    summariser = SummarizationMiddleware(Scripted(answer="Resumo."), trigger=("messages", 3), keep=("messages", 2))
    model.script = [calls(city="Luanda"), "Calor."]
    make(weather, then=[summariser]).invoke(said("como está o tempo?"), context=ANA)
    assert [message.text for message in model.calls[-1][1:]] == ["como está o tempo?", "", "31 graus em Luanda"]
    assert texts(chat) == ["como está o tempo?", "Calor."]


def test_conversation_may_come_from_the_agents_own_context(chat, model):
    @dataclass
    class Caller:
        phone: str

    memory = AkiraMiddleware(chat, conversation=lambda caller: Conversation(user=caller.phone))
    create_agent(model, middleware=[memory], context_schema=Caller).invoke(said("olá"), context={"phone": "2449"})
    assert texts(chat, Conversation(user="2449")) == ["olá", "Ok."]


def test_streaming_gives_the_answer_once(make, model):
    model.answer = "Bom dia, Ana."
    for _delivery in range(2):
        events = make().stream(said("olá", id="m1"), context=ANA, stream_mode="messages")
        assert "".join(message.text for message, _ in events) == "Bom dia, Ana."


def test_mistral_accepts_a_group_turn_with_a_tool_round(chat, mistral):
    chat.listen(Conversation(user="rui", group="familia"), "vamos à praia")
    mistral.script = [CallTool("weather", {"city": "Luanda"}), "Dá praia."]
    agent = create_agent(ChatMistralAI(), [weather], middleware=[AkiraMiddleware(chat)])
    result = agent.invoke(said("vai estar sol?"), context=Conversation(user="ana", group="familia"))
    assert result["messages"][-1].text == "Dá praia."
    assert "vamos à praia" in mistral.prompts[-1]


@pytest.mark.parametrize("place", ["first", "then"])
def test_the_failure_message_of_a_retry_is_not_remembered(chat, model, make, ask, place):
    model.answer = ConnectionError("key sk-live refused")
    last = ask(make(**{place: [ModelRetryMiddleware(max_retries=0)]}), said("olá"))
    assert "Model call failed" in last.text
    assert texts(chat) == ["olá"]


@pytest.mark.parametrize("receipt", [None, "Captured."])
@pytest.mark.parametrize("words", ["", "Está anotado."])
def test_of_a_structured_response_only_the_words_for_the_user_are_remembered(chat, model, make, words, receipt):
    @dataclass
    class Order:
        item: str

    model.answer = calls("Order", item="gelo").model_copy(update={"content": words})
    result = make(response_format=ToolStrategy(Order, tool_message_content=receipt)).invoke(said("gelo"), context=ANA)
    assert result["structured_response"] == Order("gelo")
    assert texts(chat) == ["gelo", *filter(None, [words])]


def test_thoughts_are_taken_out_and_a_cut_off_answer_is_marked(chat, model, make, ask):
    model.answer = AIMessage("<think>Hum.</think>Ferve a", response_metadata={"finish_reason": "length"})
    last = ask(make(), said("olá"))
    assert (last.text, last.response_metadata["akira"]["finish_reason"]) == ("Ferve a", "length")
    assert texts(chat) == ["olá", "Ferve a"]


@pytest.mark.parametrize("is_async", [False, True])
def test_the_agent_searches_memory_and_its_checkpoints_keep_no_result(chat, is_async):
    chat.remember(ANA, "O cofre fica na despensa")
    chat.listen(RUI, "o cofre fica na garagem")
    model, saver = (
        Scripted(script=[calls("search_memory", queries=["cofre"]), calls(id="c2", city="Huambo")]),
        InMemorySaver(),
    )
    agent = create_agent(model, [weather], middleware=[AkiraMiddleware(chat)], checkpointer=saver)
    run = agent.ainvoke if is_async else agent.invoke
    result = run(said("bom dia"), THREAD, context=ANA)
    assert (asyncio.run(result) if is_async else result)["messages"][-1].text == "Ok."
    assert ["despensa" in prompt for prompt in model.prompts] == [False, True, True]
    assert "garagem" not in model.prompt
    assert "despensa" not in str(list(saver.list(None)))


def test_an_agent_whose_model_calls_no_tools_is_offered_none_and_shown_the_memory(chat):
    chat.listen(ANA, "o cofre fica na despensa")
    bury(chat, ANA)
    model = Parrot()
    create_agent(model, middleware=[AkiraMiddleware(chat)]).invoke(said("onde fica o cofre?"), context=ANA)
    assert ("despensa" in model.prompts[0], "Search before" in model.prompts[0]) == (True, False)
