"""The real langgraph-sdk against a real `langgraph dev` process, with the real Mistral client behind it."""

import json
from uuid import uuid4

import pytest
from langgraph_sdk import get_sync_client

from akira import ChatManager, Conversation
from tests.support.anemia import FOLLOW_UP, OPENING, assert_resolved
from tests.support.mistral import CallTool, Mistral
from tests.support.models import Gate
from tests.support.processes import langgraph_dev

pytestmark = [pytest.mark.server, pytest.mark.sqlite_only, pytest.mark.xdist_group("langgraph_dev")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("server")


@pytest.fixture(scope="module")
def api():
    api = Mistral()
    yield api
    api.close()
    assert not api.refused


@pytest.fixture(scope="module")
def server(folder, api):
    settings = {
        "AKIRA_DATABASE": str(folder / "akira.db"),
        "AKIRA_EMBEDDINGS": "none",
        "AKIRA_ALLOWED_MODELS": "mistral:large",
    }
    with langgraph_dev(folder, {**api.environment, **settings, "AKIRA_SUMMARY_MODEL": "mistral:background"}) as server:
        yield server


@pytest.fixture
def client(server, api):
    api.answer = "Ok."
    return get_sync_client(url=server.url, api_key=None)


def wait(client, thread, text, **more):
    given = {"messages": [{"role": "user", "content": text}], **more}
    return client.runs.wait(thread, "akira", input=given, if_not_exists="create")


def last_prompt(api):
    return [prompt for prompt, each in zip(api.prompts, api.requests, strict=True) if each["model"] != "background"][-1]


def test_the_anemia_example_survives_kill_9(client, server, api):
    thread = Conversation(user="belmira").id
    for text in OPENING:
        wait(client, thread, text, user="belmira")
    server.kill()
    server.start()

    result = wait(client, thread, FOLLOW_UP, user="belmira")
    assert_resolved(last_prompt(api))
    assert set(result) == {"messages"}
    assert [message["content"] for message in result["messages"][-4:]] == ["ok", "Ok.", FOLLOW_UP, "Ok."]
    assert client.threads.get_state(thread)["values"]["summary"]["topic"] == "anemia falciforme"

    for stranger in (Conversation(user="rui"), Conversation(user="belmira", group="g")):
        wait(client, stranger.id, FOLLOW_UP, **stranger.model_dump())
        assert "anemia" not in last_prompt(api)


def test_studios_chat_input_streams_and_can_step_back(client, api):
    schemas = client.assistants.get_schemas(client.assistants.search()[0]["assistant_id"])
    assert schemas["input_schema"]["required"] == ["messages"]
    assert "messages" in schemas["state_schema"]["properties"]

    api.answer, thread = "um dois três", client.threads.create()["thread_id"]
    given = {
        "messages": [{"type": "human", "id": str(uuid4()), "content": [{"type": "text", "text": "O que é a malária?"}]}]
    }
    events = list(client.runs.stream(thread, "akira", input=given, stream_mode=["messages-tuple", "updates"]))
    assert [each.data[0]["content"] for each in events if each.event == "messages" and each.data[0]["content"]] == [
        "um",
        " dois",
        " três",
    ]
    updates = {name: update for each in events if each.event == "updates" for name, update in each.data.items()}
    assert updates["summarise"]["summary"]["topic"] == "malária"
    assert ["generate"] in [state["next"] for state in client.threads.get_history(thread)]


def test_a_lookup_stays_out_of_the_messages_stream(client, api):
    api.script, thread = [CallTool("search_memory", {"queries": ["cofre"]}), "Não sei."], client.threads.create()
    events = client.runs.stream(thread["thread_id"], "akira", input={"messages": ["olá"]}, stream_mode="messages-tuple")
    streamed = [each.data[0] for each in events if each.event == "messages"]
    assert "Nothing matches" in str(api.requests)
    assert "".join(each["content"] for each in streamed) == "Não sei."
    assert not any(each.get("tool_calls") or each.get("tool_call_chunks") for each in streamed)


def test_a_refused_input_reaches_neither_journal_nor_prompt(client, api, folder):
    thread = client.threads.create()["thread_id"]
    wait(client, thread, "olá", user="dona")
    refusal = client.runs.stream(thread, "akira", input={"messages": "intrusão", "user": "outro"})
    assert [each.data["error"] for each in refusal if each.event != "metadata"] == ["IsolationError"]

    assert wait(client, thread, "continuo aqui", user="dona")["messages"][-1]["content"] == "Ok."
    assert "intrusão" not in last_prompt(api)
    with ChatManager(database=folder / "akira.db", model="none") as chat:
        assert chat.history(Conversation(user="outro")) == []
        assert len(chat.history(Conversation(user="dona"))) == 4


def test_secrets_stay_out_of_our_database_and_checkpoints(client, api, folder):
    thread = client.threads.create()["thread_id"]
    given = {"messages": "a minha senha é Girassol#88", "user": "sigilo", "quote": {"text": "cpf 390.533.447-05"}}
    client.runs.wait(thread, "akira", input=given, metadata={"note": "senha: Girassol#88"}, durability="sync")
    stored = b"".join(file.read_bytes() for file in folder.glob("akira.db*") if file.is_file())
    assert b"a minha senha" in stored
    for secret in ("Girassol#88", "390.533.447-05"):
        assert secret.encode() not in stored
        assert secret not in last_prompt(api)


def test_replies_return_while_the_summary_model_is_held_and_never_show_it(client, api):
    gate, thread, shown = Gate(json.dumps({"topic": "SEGREDO"})), Conversation(user="paciente").id, []

    def answer(request):
        held = request["model"] == "background" and "cólera" in str(request)
        return gate(request) if held else "Ok."

    api.answer = answer
    for text in ["Fala sobre a cólera", "como se transmite?", "e os sintomas?", "tem cura?", "há vacina?", "onde?"]:
        shown.append(wait(client, thread, text, user="paciente"))
    assert gate.reached.wait(30)
    events = client.runs.stream(
        thread, "akira", input={"messages": "e mais?", "user": "paciente"}, stream_mode="messages"
    )
    shown += [each.data for each in events]
    gate.release.set()
    shown.append(wait(client, thread, "obrigado", user="paciente"))
    assert "SEGREDO" not in str(shown)
    assert "subtopics" not in str(shown)


def test_forgetting_reaches_the_servers_checkpoints(client, folder):
    thread = client.threads.create()["thread_id"]
    wait(client, thread, "Moro em Quibala", user="discreta")
    assert "Quibala" in wait(client, thread, "esquece onde eu moro", user="discreta")["messages"][-1]["content"]
    assert b"quibala" not in b"".join(f.read_bytes() for f in folder.glob("akira.db*") if f.is_file()).lower()
    assert wait(client, thread, "olá", user="discreta")["messages"][-1]["content"] == "Ok."


def test_an_assistants_context_is_a_form_and_is_honoured(client, api):
    context = {"persona": "You are a pirate.", "model": "mistral:large", "timezone": "Asia/Tokyo"}
    assistant = client.assistants.create("akira", context=context)["assistant_id"]
    form = client.assistants.get_schemas(assistant)["context_schema"]["properties"]
    assert list(form) == ["persona", "model", "timezone", "language"]
    assert form["model"]["anyOf"][0]["enum"] == ["mistral:large", "none"]

    given = {"user": "marujo", "group": "navio"}
    client.runs.wait(None, assistant, input={**given, "messages": "o tesouro está na ilha", "listen": True})
    client.runs.wait(None, assistant, input={**given, "messages": "onde está?"})
    [request] = [each for each in api.requests if each["model"] == "large"]
    assert request["messages"][0]["content"].startswith("You are a pirate.")
    assert "tesouro" in str(request)
    with pytest.raises(Exception, match="allowed_models"):
        client.runs.wait(None, "akira", input={**given, "messages": "olá"}, context={"model": "mistral:other"})


def test_branching_is_refused_even_to_the_operator(client):
    thread, given = client.threads.create()["thread_id"], {"user": "ramos"}
    client.runs.wait(thread, "akira", input={**given, "messages": [{"type": "human", "id": "m1", "content": "olá"}]})
    history = client.threads.get_history(thread, limit=20)
    earlier = next(state["checkpoint"] for state in history if state["next"] == ["generate"])
    edited = {**given, "messages": [{"type": "human", "id": "m1", "content": "adeus"}]}
    new = {**given, "messages": "adeus"}
    later = client.runs.create(client.threads.create()["thread_id"], "akira", input=new, after_seconds=3600)
    for reason, attempt in [
        ("cannot be undone", lambda: client.runs.wait(thread, "akira", checkpoint=earlier)),
        (
            "cannot be undone",
            lambda: client.runs.wait(thread, "akira", input=new, checkpoint=history[-1]["checkpoint"]),
        ),
        ("cannot be undone", lambda: client.threads.update_state(thread, new, checkpoint=earlier)),
        ("another text", lambda: client.runs.wait(thread, "akira", input=edited)),
        ("cannot be copied", lambda: client.threads.copy(thread)),
        ("rollback", lambda: client.runs.wait(thread, "akira", input=new, multitask_strategy="rollback")),
        ("rollback", lambda: client.runs.cancel(later["thread_id"], later["run_id"], action="rollback")),
    ]:
        with pytest.raises(Exception, match=reason):
            attempt()
    result = client.runs.wait(thread, "akira", input=new, checkpoint=history[0]["checkpoint"])
    assert [message["content"] for message in result["messages"]] == ["olá", "Ok.", "adeus", "Ok."]


def test_a_reply_arrives_whole_and_is_stored_without_its_secret(client, api, folder):
    api.answer, who = "A tua senha nova é Acacia#4471", Conversation(user="secretive")
    assert wait(client, who.id, "gera uma senha", user=who.user)["messages"][-1]["content"] == api.answer
    assert not any(b"Acacia#4471" in file.read_bytes() for file in folder.glob("akira.db*") if file.is_file())
