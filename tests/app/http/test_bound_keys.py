"""A key that is bound to one conversation, tried on every route that the app has."""

import re

import pytest
from fastapi.routing import iter_route_contexts

from akira import Conversation, Message
from akira.http.dependencies import Chat, Hub, Who
from akira.storage import keys
from tests.app.http.test_access import NUMBER, REQUESTS, SECRET, THEIRS, all_of
from tests.support.service import client_of, new_key

HUB = THEIRS.hub
BODIES = {
    **REQUESTS,
    "POST /v1/chat/completions": ({}, {"model": "akira", "messages": [{"role": "user", "content": "onde moro?"}]}),
    "POST /mcp": ({}, {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "facts"}}),
}
PUBLIC = re.compile(r"(GET|HEAD) /(health|docs|openapi\.json|inspector.*)")
MUST_OPEN = {"POST /v1/messages", "GET /v1/history", "POST /v1/forget", "POST /v1/chat/completions", "POST /mcp"}
MUST_CLOSE = {"GET /v1/conversations", "GET /v1/user/export", "POST /v1/user/link", "POST /akira", "GET /metrics"}


def routes_of(client):
    found = iter_route_contexts(client.app.routes)
    return sorted(f"{method} {re.sub(r'{.*?}', 'akira', each.path)}" for each in found for method in each.methods)


@pytest.mark.slow
@pytest.mark.parametrize(("user", "group"), [("rui", None), (NUMBER, "g")], ids=["another user", "another room"])
def test_on_no_route_does_a_bound_key_get_or_change_anything_of_another_conversation(chat, model, user, group):
    chat.listen(THEIRS, Message(text=f"moro em {SECRET}", id="m1"))
    chat.record_reply(THEIRS, f"{SECRET} é bonita", id="r1")
    chat.get_or_create_session(THEIRS, persona=f"Vives em {SECRET}.")
    client = client_of(chat, new_key(chat, HUB, user, group), rate_limit=0)
    client.headers["Accept"] = "application/json, text/event-stream"

    def their_memory():
        return chat.history(THEIRS), chat.facts(THEIRS, status="all"), all_of(chat)[1:]

    before, opened = their_memory(), set()
    for route in routes_of(client):
        params, body = BODIES.get(route, ({}, {}))
        own = {name: value for name, value in params.items() if name != "user"}
        at_home = client.request(*route.split(), params=own, json=body)
        naming_them = [
            client.request(*route.split(), params={**own, "user": NUMBER}, json=body),
            client.request(*route.split(), params={**own, "group": "other"}, json=body),
            client.request(*route.split(), params={**own, "hub": "other"}, json=body),
        ]
        assert PUBLIC.fullmatch(route) or not any(each.is_success for each in naming_them), route
        claiming = client.request(*route.split(), params=own, json=body, headers={"X-Akira-User": NUMBER})
        assert SECRET not in "".join([each.text for each in (at_home, claiming, *naming_them)] + model.prompts), route
        assert their_memory() == before, route
        if at_home.is_success:
            opened.add(route)
    assert opened >= MUST_OPEN
    assert set(routes_of(client)) - opened >= MUST_CLOSE
    assert {each.conversation for each in chat.conversations(hub=HUB)} <= {THEIRS, Conversation(user, group, HUB)}


@pytest.mark.parametrize("root", ["/v1", "/inspection", "/elsewhere"])
def test_a_new_route_is_closed_to_a_bound_key_unless_it_takes_only_the_conversation(chat, root):
    client = client_of(chat, new_key(chat, HUB, "rui"))

    @client.app.get(f"{root}/careless")
    def careless(chat: Chat): ...

    @client.app.get(f"{root}/both")
    def both(who: Who, hub: Hub): ...

    @client.app.get(f"{root}/own")
    def own(who: Who): ...

    statuses = [client.get(f"{root}/{name}").status_code for name in ("careless", "both", "own")]
    assert statuses == [403, 403, 403 if root == "/elsewhere" else 200]


def test_a_bound_key_may_name_its_own_conversation(chat):
    client = client_of(chat, new_key(chat, HUB, "+244", "g"))
    assert client.get("/v1/history", params={"user": "+244", "group": "g", "hub": HUB}).status_code == 200
    assert "%2B" in client.get("/v1/history?user=+244&group=g").text


def test_a_bound_key_does_not_use_up_its_hubs_rate(chat):
    client, whole = client_of(chat, new_key(chat, HUB, "rui"), rate_limit=1), {"X-API-Key": new_key(chat, HUB)}
    assert [client.get("/v1/history").status_code for _ in range(2)] == [200, 429]
    assert client.get("/v1/hub", headers={**whole, "Authorization": ""}).status_code == 200


@pytest.mark.parametrize("database_per_hub", [False, True])
def test_erasing_a_person_or_a_group_revokes_the_keys_that_name_them(open_chat, database_per_hub):
    chat = open_chat(database_per_hub=database_per_hub)
    chat.link_user("ana@lid", "ana", hub=HUB)
    for binding in [(HUB,), (HUB, "ana"), (HUB, "ana@lid", "h"), (HUB, "rui"), (HUB, "rui", "g"), ("loja", "ana", "g")]:
        new_key(chat, *binding)
    chat.erase_user("ana", hub=HUB)
    chat.erase_room(hub=HUB, group="g")
    with chat.engine.main.db.read() as tx:
        left = [(key.hub, key.user, key.group) for key in keys.listed(tx)]
    assert left == [(HUB, None, None), (HUB, "rui", None), ("loja", "ana", "g")]
