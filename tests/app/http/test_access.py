import json
from urllib.parse import parse_qsl

import pytest
from fastapi.testclient import TestClient

from akira import Conversation, Message
from akira.http import create_app
from akira.storage import keys
from tests.support.service import bearing, client_of, new_key

NUMBER = "244900000001"
THEIRS = Conversation(user=NUMBER, hub="clinica")
SECRET = "Cabinda"
FROM_BRIDGE = {"numero": NUMBER, "tipo_conversa": "pv", "mensagem": "onde moro?", "message_id": "m1"}
WHO = {"user": NUMBER}
PUBLIC = {"GET /health", "GET /metrics"}

# Each request names the ids that the other hub uses.
REQUESTS = {
    "POST /v1/messages": (WHO, {"text": "onde moro?", "id": "m1", "quote": {"message_id": "r1"}}),
    "POST /v1/messages/stream": (WHO, {"text": "onde moro?", "id": "m1"}),
    "POST /v1/listen": (WHO, {"text": "moro no Porto"}),
    "POST /v1/prepare": (WHO, {"text": "onde moro? e a Kianda?"}),
    "POST /v1/preview": (WHO, {"text": "onde moro? e a Kianda?"}),
    "GET /v1/card": (WHO, None),
    "POST /v1/card": (WHO, {"text": "cliente antiga"}),
    "GET /inspection/overview": ({}, None),
    "GET /inspection/everywhere": ({"find": "moro Kianda"}, None),
    "GET /inspection/consequences": (WHO, None),
    "PUT /v1/card/{line_id}": (WHO, {"text": "moro no Porto"}),
    "DELETE /v1/card/{line_id}": (WHO, None),
    "POST /v1/replies": (WHO, {"text": "olá", "id": "r1"}),
    "POST /v1/replies/sent": (WHO, {"message_id": "r1", "external_id": "w1"}),
    "GET /v1/conversations": ({}, None),
    "GET /v1/history": (WHO, None),
    "GET /v1/summary": (WHO, None),
    "GET /v1/episodes": (WHO, None),
    "GET /v1/notes": (WHO, None),
    "POST /v1/recall": (WHO, {"query": "moro Kianda"}),
    "GET /v1/facts": ({**WHO, "status": "all"}, None),
    "POST /v1/facts": (WHO, {"text": "moro no Porto"}),
    "POST /v1/facts/restore": (WHO, {"fact_id": "f1"}),
    "POST /v1/forget": (WHO, {"fact_id": "f1"}),
    "PATCH /v1/messages": ({**WHO, "id": "m1"}, {"text": "moro no Porto"}),
    "DELETE /v1/messages": ({**WHO, "id": "m1"}, None),
    "DELETE /v1/history": (WHO, None),
    "GET /v1/user/export": (WHO, None),
    "POST /v1/user/link": ({"user": "rui"}, {"alias": NUMBER}),
    "DELETE /v1/user": (WHO, None),
    "DELETE /v1/room": (WHO, None),
    "DELETE /v1/hub": ({"confirm": "loja"}, None),
    "GET /v1/hub": ({}, None),
    "GET /v1/settings": ({}, None),
    "PATCH /v1/settings": ({}, {"timezone": "Asia/Tokyo"}),
    "POST /v1/session": (WHO, {"model": "none"}),
    "DELETE /v1/session": (WHO, None),
    "POST /v1/flush": ({}, None),
    "POST /v1/import": (WHO, {"text": "moro no Porto", "sent_at": "2026-01-01T10:00:00Z", "author": NUMBER}),
    "POST /v1/knowledge": ({"replace": True}, [{"name": "Kianda", "cidade": "Porto"}]),
    "GET /v1/documents": ({}, None),
    "DELETE /v1/documents": ({"name": "precos.csv"}, None),
    "POST /v1/send": (WHO, {"text": "olá"}),
    "POST /v1/reminders": (WHO, {"text": "pagar", "at": "2026-12-01T09:00"}),
    "GET /v1/reminders": (WHO, None),
    "DELETE /v1/reminders/{id}": (WHO, None),
    "POST /v1/pause": (WHO, None),
    "POST /v1/resume": (WHO, None),
    "GET /v1/waiting": ({}, None),
    "POST /v1/reindex": ({}, None),
    **{f"POST {root}/{name}": ({}, FROM_BRIDGE) for root in ("", "/api") for name in ("akira", "escutar", "reset")},
    "GET /inspection/facts": (WHO, None),
    "GET /inspection/recalled": ({**WHO, "reply": "r1"}, None),
}
NOT_FOUND_AT_HOME = {
    "DELETE /v1/documents",
    "POST /v1/send",
    "POST /v1/reminders",
    "DELETE /v1/reminders/{id}",
    "PUT /v1/card/{line_id}",
    "DELETE /v1/card/{line_id}",
    "POST /v1/replies/sent",
    "POST /v1/facts/restore",
    "GET /inspection/recalled",
}


def all_of(chat):
    export = {**chat.export_user(NUMBER, hub=THEIRS.hub), "exported_at": None}
    session = chat.get_or_create_session(THEIRS)
    return export, session, chat.configure(hub=THEIRS.hub), chat.recall(THEIRS, "Kianda", kinds=["knowledge"])


def test_the_table_of_requests_covers_every_route(chat):
    paths = client_of(chat).get("/openapi.json").json()["paths"]
    assert {f"{method.upper()} {path}" for path in paths for method in paths[path]} - PUBLIC <= set(REQUESTS)


@pytest.mark.parametrize("database_per_hub", [False, True])
@pytest.mark.slow
def test_on_no_route_does_a_key_get_or_change_anything_of_another_hubs(open_chat, model, database_per_hub):
    chat = open_chat(database_per_hub=database_per_hub)
    chat.listen(THEIRS, Message(text=f"moro em {SECRET}", id="m1", name=SECRET))
    chat.record_reply(THEIRS, f"{SECRET} é bonita", id="r1")
    chat.configure(hub=THEIRS.hub, persona=f"És de {SECRET}.")
    chat.get_or_create_session(THEIRS, persona=f"Vives em {SECRET}.")
    chat.load_knowledge([{"name": "Kianda", "cidade": SECRET}], hub=THEIRS.hub)
    before, client, their_key = all_of(chat), client_of(chat), new_key(chat, THEIRS.hub)

    for route, (params, body) in REQUESTS.items():
        key = new_key(chat, "loja")

        def send(key, route=route, params=params, body=body, **more):
            return client.request(*route.split(), params={**params, **more}, json=body, headers=bearing(key))

        assert (send(None).status_code, send(key, hub=THEIRS.hub).status_code) == (401, 403), route
        at_home = send(key)
        assert at_home.is_success or route in NOT_FOUND_AT_HOME, (route, at_home.text)
        assert SECRET not in at_home.text + "".join(model.prompts), route
        assert all_of(chat) == before, route
        chat.erase_room(hub="loja", user=NUMBER)
    assert SECRET in client.get("/v1/history", params=WHO, headers=bearing(their_key)).text


@pytest.mark.parametrize("query", ["user=+5511900000001", "user=ana&group=+5511900000001"])
def test_a_plus_that_became_a_space_is_refused_unless_that_id_exists(chat, query):
    client = client_of(chat)
    for route in ("POST /v1/listen", "GET /v1/history", "DELETE /v1/room", "POST /mcp"):
        refusal = client.request(*f"{route}?{query}".split(), json={"text": "olá"})
        assert (refusal.status_code, "%2B" in refusal.text) == (422, True), route
    assert chat.conversations(hub="default") == []
    assert client.post(f"/v1/listen?{query.replace('+', '%2B')}", json={"text": "olá"}).is_success

    chat.listen(Conversation(**dict(parse_qsl(query))), "stored before")
    assert client.get(f"/v1/history?{query}").json()[0]["text"] == "stored before"


def test_a_key_is_taken_from_either_header(chat):
    key, client = new_key(chat, "loja"), client_of(chat)
    for headers in (bearing(key), {"X-API-Key": key}):
        assert client.get("/v1/hub", headers=headers).json() == {"hub": "loja", "keyed": True}
    wrong = client.get("/v1/hub", headers=bearing(key[:-1]))
    assert (wrong.status_code, wrong.headers["WWW-Authenticate"]) == (401, "Bearer")


@pytest.mark.sqlite_only
def test_a_key_is_stored_only_as_its_hash(chat, tmp_path):
    secret = new_key(chat, "loja").rpartition("_")[2]
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("akira.db*") if path.is_file())
    assert b"loja" in stored
    assert secret.encode() not in stored
    assert bytes.fromhex(secret) not in stored


def test_revoking_the_last_key_opens_nothing(chat):
    key, client = new_key(chat, "loja"), client_of(chat)
    with chat.engine.main.db.write() as tx:
        keys.revoke(tx, key)
    assert [client.get("/v1/hub", headers=bearing(each)).status_code for each in (key, None)] == [401, 401]


@pytest.mark.parametrize("database_per_hub", [False, True])
def test_erasing_a_hub_revokes_its_keys_and_opens_nothing(open_chat, database_per_hub):
    chat = open_chat(database_per_hub=database_per_hub)
    key, client = new_key(chat, "loja"), client_of(chat)
    assert client.delete("/v1/hub?confirm=loja", headers=bearing(key)).status_code == 200
    assert [client.get("/v1/hub", headers=bearing(each)).status_code for each in (key, None)] == [401, 401]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"X-API-Key": "a LangSmith key that an SDK sends unasked"}, 200),
        ({"X-API-Key": "akira_00000000_of_another_database"}, 401),
        ({"Host": "site.example"}, 403),
        ({"Host": "127.0.0.1.site.example"}, 403),
        ({"Host": "site.example@localhost"}, 403),
        ({"Origin": "https://site.example"}, 403),
        ({"Origin": "http://localhost.site.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"X-Forwarded-For": "127.0.0.1"}, 403),
    ],
    ids=json.dumps,
)
def test_without_keys_only_requests_from_this_machine_are_served(chat, headers, status):
    assert client_of(chat).get("/v1/hub", headers=headers).status_code == status


def test_a_remote_client_is_served_only_with_a_key(chat):
    remote = TestClient(create_app(chat), "http://127.0.0.1", client=("192.0.2.7", 1))  # in this process
    assert remote.get("/v1/hub").status_code == 403
    assert remote.get("/v1/hub", headers={**bearing(new_key(chat, "loja")), "Host": "bot.example"}).status_code == 200


def test_health_and_the_docs_need_no_key(chat):
    new_key(chat, "loja")
    client = client_of(chat)
    assert {client.get(path).status_code for path in ("/health", "/docs", "/openapi.json", "/inspector")} == {200}


def test_metrics_are_the_operators_and_hold_no_id(chat):
    client = client_of(chat, metrics_token="token")
    client.post("/v1/messages?user=belmira&hub=loja", json={"text": "olá"})
    assert 'akira_turns_total{outcome="model"} 1.0' in client.get("/metrics").text
    key = new_key(chat, "loja")
    assert [client.get("/metrics", headers=bearing(each)).status_code for each in (None, key)] == [403, 403]
    assert client.get("/metrics%0A", headers=bearing(key)).status_code == 404
    assert client_of(chat).get("/metrics", headers={"Authorization": "Bearer "}).status_code == 403
    text = client.get("/metrics", headers=bearing("token")).text
    assert 'akira_http_responses_total{status="403"} 2.0' in text
    assert "belmira" not in text
    assert "loja" not in text
    assert client.get("/v1/hub", headers=bearing("token")).status_code == 401
