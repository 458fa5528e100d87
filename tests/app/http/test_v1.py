import json

import pytest

from akira import ChatManager, Conversation
from akira.state.settings import Profile
from tests.support.mistral import BreakOff
from tests.support.models import Scripted
from tests.support.service import client_of, events, new_key

ANA = Conversation(user="ana")
EXPORT = "06/03/2026, 10:00 - Rui: a festa é no sábado\n26/03/2026, 10:01 - Bia: levo o bolo\n"


@pytest.fixture
def client(chat):
    return client_of(chat)


def say(client, text, **fields):
    return client.post("/v1/messages?user=ana", json={"text": text, **fields})


def texts(response):
    return [each["text"] for each in response.json()]


def test_every_method_of_the_manager_has_a_route_but_those_that_are_the_operators(client):
    methods = {name for name in dir(ChatManager) if hasattr(ChatManager, f"a{name}") and not name.startswith("_")}
    paths = client.get("/openapi.json").json()["paths"]
    operations = {operation["operationId"] for path in paths.values() for operation in path.values()}
    assert methods - operations == {"backup", "shutdown"}


def test_a_turn_takes_every_field_of_a_message(client, chat, model):
    quote = {"text": "vai chover", "author_name": "Rui"}
    reply = say(client, "quando?", id="m1", name="Ana", quote=quote, instructions="Responde em verso.").json()
    assert (reply["text"], reply["quoted_author"], reply["replayed"]) == ("Ok.", "Rui", False)
    assert "Responde em verso." in model.prompt
    history = client.get("/v1/history?user=ana").json()
    assert [(each["id"], each["name"]) for each in history] == [("m1", "Ana"), (reply["message_id"], None)]
    assert texts(client.get("/v1/history", params={"user": "ana", "before": reply["message_id"]})) == ["quando?"]


def test_a_stream_gives_the_pieces_and_then_the_reply(client, chat, model):
    model.answer = "Um\n\ndois três"
    response = client.post("/v1/messages/stream?user=ana", json={"text": "conta"})
    *pieces, (last, reply) = events(response)
    assert response.headers["content-type"].startswith("text/event-stream")
    assert pieces == [("piece", {"text": text}) for text in ("Um", "\n\ndois", " três")]
    assert (last, reply["text"], reply["message_id"]) == ("reply", model.answer, chat.history(ANA)[-1].id)


def test_a_stream_that_fails_before_it_starts_has_the_errors_status(open_chat, model):
    model.answer = RuntimeError("down")
    response = client_of(open_chat(model_retries=0)).post("/v1/messages/stream?user=ana", json={"text": "olá"})
    assert (response.status_code, response.json()["error"]) == (502, "model_error")


def test_a_stream_that_breaks_off_ends_in_an_error_and_stores_no_reply(open_chat, mistral):
    chat, mistral.answer = open_chat(model=None, memory_tool=False), BreakOff("Era uma vez")
    name, data = events(client_of(chat).post("/v1/messages/stream?user=ana", json={"text": "conta"}))[-1]
    assert (name, data["error"]) == ("error", "model_error")
    assert [message.role for message in chat.history(ANA)] == ["user"]


def test_a_turn_in_two_halves(client, chat, model):
    prepared = client.post("/v1/prepare?user=ana", json={"text": "olá"}).json()
    assert [(each["role"], each["content"]) for each in prepared["messages"]][1:] == [("user", "olá")]
    reply = client.post("/v1/replies?user=ana", json={"text": "Viva!", "reply_to": prepared["message_id"]}).json()
    sent = client.post("/v1/replies/sent?user=ana", json={"message_id": reply["message_id"], "external_id": "w1"})
    assert (sent.status_code, model.calls) == (204, [])
    assert say(client, "porquê?", quote={"message_id": "w1"}).json()["quoted_author"] == "bot"


def test_memory_can_be_read_and_searched(client):
    assert client.post("/v1/listen?user=ana", json={"text": "moro em Luanda", "id": "m1"}).json()["message_id"] == "m1"
    say(client, "Fale tudo sobre anemia falciforme")
    client.post("/v1/facts?user=ana", json={"text": "prefere chá", "tags": ["bebida"]})
    assert texts(client.get("/v1/facts?user=ana")) == ["moro em Luanda", "prefere chá"]
    found = client.post("/v1/recall?user=ana", json={"query": "Luanda", "kinds": ["message"], "limit": 1})
    assert texts(found) == ["moro em Luanda"]
    assert client.get("/v1/summary?user=ana").json()["topic"] == "anemia falciforme"
    assert len(client.get("/v1/episodes?user=ana").json()) == 1
    assert [each["conversation"] for each in client.get("/v1/conversations").json()] == [ANA.model_dump()]


def test_an_archived_fact_can_be_restored(client, clock):
    say(client, "moro em Luanda")
    clock.advance(days=600)
    [fact] = client.get("/v1/facts?user=ana&status=archived").json()
    assert client.post("/v1/facts/restore?user=ana", json={"fact_id": fact["id"]}).json()["status"] == "active"


def test_an_edit_reaches_the_facts_and_the_export(client):
    say(client, "moro em Luanda", id="a/b c")
    client.patch("/v1/messages", params={"user": "ana", "id": "a/b c"}, json={"text": "moro no Lobito"})
    assert texts(client.get("/v1/facts?user=ana")) == ["moro no Lobito"]
    assert client.get("/v1/user/export?user=ana").json()["messages"][0]["text"] == "moro no Lobito"


@pytest.mark.parametrize(
    ("method", "url", "body"),
    [
        ("POST", "/v1/forget?user=ana", {"matching": "Luanda"}),
        ("DELETE", "/v1/messages?user=ana&id=m1", None),
        ("DELETE", "/v1/history?user=ana", None),
        ("DELETE", "/v1/user?user=ana", None),
        ("DELETE", "/v1/room?user=ana", None),
        ("DELETE", "/v1/hub?confirm=default", None),
    ],
)
def test_each_removal_takes_the_message_and_says_so(client, method, url, body):
    say(client, "moro em Luanda", id="m1")
    assert client.request(method, url, json=body).json()["messages"] >= 1
    assert "Luanda" not in client.get("/v1/history?user=ana").text


def test_a_hub_is_erased_only_by_its_name(client, chat):
    say(client, "olá")
    assert client.delete("/v1/hub?confirm=yes").status_code == 422
    assert chat.history(ANA)


def test_settings_are_stored_and_null_unsets_one(client, model):
    client.patch("/v1/settings", json={"persona": "És um pirata.", "timezone": "Africa/Luanda"})
    client.patch("/v1/settings?group=g", json={"commands": False})
    assert client.patch("/v1/settings", json={"timezone": None}).json() == {"persona": "És um pirata."}
    assert client.get("/v1/settings?group=g").json() == {"persona": "És um pirata.", "commands": False}
    say(client, "olá")
    assert "És um pirata." in model.prompt


def test_a_session_holds_until_it_is_ended(client, model):
    session = client.post("/v1/session?user=ana", json={"persona": "És um poeta."}).json()
    assert client.post("/v1/session?user=ana").json() == session
    say(client, "olá")
    assert client.delete("/v1/session?user=ana").status_code == 204
    say(client, "olá outra vez")
    assert ["És um poeta." in prompt for prompt in model.prompts] == [True, False]
    assert client.post("/v1/flush").json() == {"done": True}


def test_a_sessions_objects_are_shown_by_name_only(client, chat):
    chat.get_or_create_session(ANA, model=Scripted(answer="a secret"))
    assert client.post("/v1/session?user=ana").json()["overrides"] == {"model": "FakeModel"}


@pytest.mark.parametrize(("method", "url"), [("PATCH", "/v1/settings"), ("POST", "/v1/session?user=ana")])
def test_only_a_model_that_the_operator_lists_can_be_named(chat, mistral, monkeypatch, method, url):
    monkeypatch.setenv("AKIRA_ALLOWED_MODELS", "mistral:small, mistral:tiny")
    client = client_of(chat)
    statuses = [client.request(method, url, json={"model": name}).status_code for name in ("mistral:large", "none")]
    assert statuses == [403, 200]
    assert client.request(method, url, json={"model": "mistral:tiny"}).status_code == 200
    say(client, "olá")
    assert [request["model"] for request in mistral.requests] == ["tiny"]


def test_an_export_is_imported_from_the_body(client, chat):
    report = client.post("/v1/import", params={"group": "g", "name": "Rui=rui"}, content=EXPORT).json()
    assert (report["messages"], report["senders"]["Rui"]) == (2, "rui")
    assert texts(client.get("/v1/history?user=rui&group=g")) == ["a festa é no sábado", "levo o bolo"]
    assert client.post("/v1/reindex").json()["messages"] == 2


def test_knowledge_is_loaded_from_the_body(client):
    assert client.post("/v1/knowledge", json=[{"name": "Kianda", "cidade": "Luanda"}]).json()["added"] == 1
    assert client.post("/v1/recall?user=ana", json={"query": "Kianda"}).json()[0]["kind"] == "knowledge"


def test_no_route_reads_or_names_a_file_of_the_servers(client, tmp_path):
    path = tmp_path / "knowledge.json"
    path.write_text(json.dumps([{"name": "Kianda"}]))
    assert client.post("/v1/knowledge", json=str(path)).status_code == 422
    assert client.post("/v1/import?group=g", content=str(path)).status_code == 422
    assert "akira-import" not in client.post("/v1/import?group=g", content=b"PK\x03\x04 broken").text


@pytest.mark.parametrize(
    ("url", "body", "status", "detail"),
    [
        ("/v1/messages", '{"text": "olá"}', 422, "user: "),
        ("/v1/messages?user=ana&group_id=g", '{"text": "olá"}', 422, "group_id: "),
        ("/v1/messages?user=ana", '{"text": "olá", "group": "g"}', 422, "group: "),
        ("/v1/messages?user=ana", '{"text": "olá", "quote": {"from_bot": "olá"}}', 422, "quote.from_bot: "),
        ("/v1/messages?user=ana", '{"text": "olá", "\\ud800": 1}', 422, ""),
        ("/v1/messages?user=ana", '{"text": "olá", "metadata": {"a": NaN}}', 422, "metadata"),
        ("/v1/messages?user=ana", '{"text": "olá"', 400, "the body is not valid JSON"),
        ("/v1/messages?user=ana", "[" * 100_000, 400, ""),
        ("/v1/messages?user=ana", '{"text": " "}', 422, "text: "),
        ("/v1/messages?user=ana", '["olá"]', 422, "body: "),
        ("/v1/nothing", "{}", 404, "Not Found"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_request_gets_json_that_names_the_field_and_quotes_nothing(client, chat, url, body, status, detail):
    response = client.post(url, content=body, headers={"Content-Type": "application/json"})
    assert (response.status_code, set(response.json())) == (status, {"error", "detail"})
    assert response.json()["detail"].startswith(detail)
    assert "olá" not in response.json()["detail"]
    assert not chat.conversations(hub="default")


def test_an_unexpected_error_shows_its_text_to_neither_client_nor_log(client, chat, monkeypatch, caplog):
    monkeypatch.setattr(chat, "recall", lambda conversation, query, **options: {}[query])
    response = client.post("/v1/recall?user=ana", json={"query": "segredo"})
    assert (response.status_code, response.json()["error"]) == (500, "internal_error")
    assert "KeyError" in caplog.text
    assert "segredo" not in response.text + caplog.text


def test_health_fails_with_the_database(client, chat):
    assert client.get("/health").json() == {"status": "ok"}
    chat.shutdown()
    assert client.get("/health").status_code == 503


def test_every_setting_of_a_hub_can_be_changed_over_http(chat):
    described = client_of(chat).get("/openapi.json").json()["components"]["schemas"]["Changes"]["properties"]
    assert set(described) == set(Profile.model_fields)


def test_the_card_is_listed_previewed_and_edited_but_not_by_a_bound_key(chat):
    client = client_of(chat, new_key(chat, "default"))
    client.post("/v1/messages?user=ana", json={"text": "De agora em diante responde sempre sem emojis"})
    [line] = client.get("/v1/card?user=ana").json()
    url, edit = f"/v1/card/{line['id']}?user=ana", {"text": "Responde em verso"}
    assert client_of(chat, new_key(chat, "default", "ana")).put(url, json=edit).status_code == 403
    assert client.put(url, json=edit).status_code == 204
    assert "em verso" in client.post("/v1/preview?user=ana", json={"text": "olá"}).json()["notes"]
    assert client.delete(url).status_code == 204
    assert client.get("/v1/card?user=ana").json() == []
    assert len(client.get("/v1/history?user=ana").json()) == 2
