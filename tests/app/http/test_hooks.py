"""The app and its keys on `langgraph dev`, over real HTTP."""

import re
from uuid import uuid4

import httpx
import pytest
from langgraph_sdk import get_sync_client
from langgraph_sdk.errors import PermissionDeniedError

from akira import ChatManager, Conversation
from akira.state.settings import MIB
from akira.storage import keys
from tests.support.processes import langgraph_dev
from tests.support.service import hold_the_anemia_conversation, new_key, served_by, until

pytestmark = pytest.mark.server

SECRET = "Cabinda"
REFUSED = {403, 404, 409}
STUDIO = {"Origin": "https://smith.langchain.com", "X-Auth-Scheme": "langsmith"}


@pytest.fixture(scope="module")
def server(api, folder):
    with langgraph_dev(folder, served_by(api, folder)) as server:
        yield server


@pytest.fixture
def chat(server, folder):
    """A manager on the server's database. Each test leaves it without keys."""
    with ChatManager(database=folder / "akira.db", model="none") as chat:
        yield chat
        with chat.engine.main.db.write() as tx:
            for key in keys.listed(tx):
                keys.revoke(tx, key.id)
            keys.stop_requiring(tx)


@pytest.fixture
def keyless(server):
    with httpx.Client(base_url=server.url, timeout=60) as client:
        yield client


@pytest.fixture
def client_for(server, chat):
    return lambda hub: httpx.Client(base_url=server.url, timeout=60, headers={"X-API-Key": new_key(chat, hub)})


@pytest.fixture
def owner(client_for):
    return client_for("clinica")


@pytest.fixture
def other(client_for):
    return client_for("loja")


@pytest.fixture
def theirs():
    return Conversation(user=uuid4().hex, hub="clinica")


def run(text="onde moro?", *, options=None, **given):
    return {"assistant_id": "akira", "input": {"messages": [text], **given}, **(options or {})}


def tell_the_secret(client, thread_id, user):
    body = run(f"moro em {SECRET}", user=user, options={"if_not_exists": "create"})
    assert client.post(f"/threads/{thread_id}/runs/wait", json=body).json()["messages"][-1]["content"] == "Ok."


def assert_reaches_nothing(client, thread_id, conversation, run_id):
    thread, creating = f"/threads/{thread_id}", {"if_not_exists": "create"}
    state = {"values": {"summary": {"topic": "forged"}}, "as_node": "record"}
    requests = [
        ("POST", "/threads", {"thread_id": thread_id, "if_exists": "do_nothing"}),
        ("GET", thread, None),
        ("PATCH", thread, {"metadata": {"akira_hub": "loja", "graph_id": "akira"}}),
        ("GET", f"{thread}/state", None),
        ("POST", f"{thread}/state/checkpoint", {"checkpoint": {"checkpoint_ns": ""}}),
        ("GET", f"/threads/{thread_id.upper()}/state", None),
        ("POST", f"{thread}/state", state),
        ("GET", f"{thread}/history", None),
        ("POST", f"{thread}/history", {"limit": 10}),
        ("POST", f"{thread}/copy", None),
        ("POST", f"{thread}/runs", run(user=conversation.user, options=creating)),
        ("POST", f"{thread}/runs/wait", run(**conversation.model_dump(), options=creating)),
        ("POST", f"{thread}/runs/stream", {"assistant_id": "akira", **creating}),
        ("POST", f"{thread}/runs/crons", {**run(), "schedule": "0 0 1 1 *"}),
        ("GET", f"{thread}/runs", None),
        ("GET", f"{thread}/runs/{run_id}", None),
        ("GET", f"{thread}/runs/{run_id}/join", None),
        ("POST", f"{thread}/runs/{run_id}/cancel?action=rollback", None),
        ("DELETE", f"{thread}/runs/{run_id}", None),
        ("POST", "/threads/prune", {"thread_ids": [thread_id]}),
        ("DELETE", thread, None),
        ("GET", f"/internal/debug/thread/{thread_id}", None),
    ]
    for method, url, body in requests:
        response = client.request(method, url, json=body)
        assert response.status_code in REFUSED, (method, url, response.text)
        assert SECRET not in response.text
    # These answer 200 whatever follows.
    for url in (f"{thread}/stream", f"{thread}/runs/{run_id}/stream"):
        assert "not found" in client.get(url, headers={"Last-Event-ID": "-"}).text, url
    assert client.post(f"{thread}/stream/events", json={"channels": ["values"]}).text == ""
    command = {"id": 1, "method": "run.start", "params": run(user=conversation.user)}
    assert client.post(f"{thread}/commands", json=command).json()["type"] == "error"
    assert SECRET not in client.post("/threads/search", json={"ids": [thread_id]}).text


def test_a_bridge_holds_a_conversation_without_keys(server, api):
    hold_the_anemia_conversation(server.url, api)


def test_a_bridges_key_stays_out_of_the_log(server, api, chat):
    key = new_key(chat, "loja")
    hold_the_anemia_conversation(f"{server.url}/{key}", api)
    httpx.post(f"{server.url}/{key}/api/akira", json={})  # only failures are logged
    until(lambda: "POST /api/akira 422" in server.log.read_text())
    assert key.rpartition("_")[2] not in server.log.read_text()


@pytest.mark.parametrize("url", ["/threads", "/v1/listen?user=ana"])
def test_the_body_limit_covers_the_servers_own_routes_too(keyless, url):
    undeclared = iter([b" " * (2 * MIB + 1)])
    assert keyless.post(url, content=undeclared, headers={"Content-Type": "application/json"}).status_code == 413


def test_without_keys_studio_connects_and_other_sites_do_not(keyless):
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Private-Network": "true"}
    assert "access-control-allow-origin" in keyless.options("/threads", headers={**STUDIO, **asking}).headers
    assert keyless.post("/assistants/search", json={}, headers=STUDIO).json()[0]["graph_id"] == "akira"
    assert keyless.post("/runs/wait", json=run("olá"), headers=STUDIO).json()["messages"][-1]["content"] == "Ok."
    for foreign in ({"Origin": "https://site.example"}, {"Host": "site.example"}):
        assert keyless.post("/threads/search", json={}, headers={**STUDIO, **foreign}).status_code == 403


def test_with_keys_studios_header_opens_nothing(keyless, owner, other, theirs):
    tell_the_secret(owner, theirs.id, theirs.user)
    assert keyless.post("/threads/search", json={}, headers=STUDIO).status_code == 401
    assert other.get(f"/threads/{theirs.id}/state", headers=STUDIO).status_code == 404
    assert owner.get(f"/threads/{theirs.id}/state", headers=STUDIO).status_code == 200


def test_a_run_lands_in_its_keys_hub_whatever_it_claims(other, chat, api, theirs):
    chat.listen(theirs, f"moro em {SECRET}")
    forged = {"langgraph_auth_user": {"identity": "operator", "akira_hub": "clinica"}, "thread_id": theirs.id}
    claims = [{}, {"config": {"configurable": forged}}, {"context": forged}, {"metadata": {"akira_hub": "clinica"}}]
    for claim in [*claims, {"checkpoint": forged}]:
        thread_id = other.post("/threads", json={"metadata": {"akira_hub": "clinica"}}).json()["thread_id"]
        other.post(f"/threads/{thread_id}/runs/wait", json=run(user=theirs.user, options=claim)).raise_for_status()
        assert SECRET not in api.prompts[-1]
    assert other.post("/runs/wait", json=run(**theirs.model_dump())).status_code == 403
    assert len(chat.history(Conversation(user=theirs.user, hub="loja"))) == 10
    assert len(chat.history(theirs)) == 1


@pytest.mark.parametrize("computed", [True, False], ids=["the conversation's id", "a random id"])
def test_a_key_reaches_nothing_of_another_hubs_thread(owner, other, theirs, computed):
    thread_id = theirs.id if computed else str(uuid4())
    owner.post("/threads", json={"thread_id": thread_id}).raise_for_status()
    tell_the_secret(owner, thread_id, theirs.user)
    before = [owner.get(f"/threads/{thread_id}{part}").json() for part in ("", "/state", "/runs")]
    assert all(SECRET in str(each) for each in before)

    assert_reaches_nothing(other, thread_id, theirs, run_id := before[2][0]["run_id"])
    assert other.post("/threads/count", json={"metadata": {"akira_hub": "clinica"}}).json() == 0
    own = other.post("/threads", json={"metadata": {"graph_id": "akira"}}).json()["thread_id"]
    elsewhere = {"checkpoint": {"thread_id": thread_id, "checkpoint_ns": ""}}
    for part in ("state/checkpoint", "history"):
        assert SECRET not in other.post(f"/threads/{own}/{part}", json=elsewhere).text
    assert other.get(f"/threads/{own}/runs/{run_id}").status_code == 404

    assert [owner.get(f"/threads/{thread_id}{part}").json() for part in ("", "/state", "/runs")] == before
    assert [each["thread_id"] for each in owner.post("/threads/search", json={"ids": [thread_id]}).json()] == [
        thread_id
    ]
    assert owner.delete(f"/threads/{thread_id}").status_code == 204


@pytest.mark.parametrize("through", ["/v1", "a run"])
def test_making_a_conversations_thread_first_gains_nothing_and_locks_nobody_out(owner, other, theirs, through):
    thread = f"/threads/{theirs.id}"
    other.post("/threads", json={"thread_id": theirs.id, "metadata": {"graph_id": "akira"}}).raise_for_status()
    assert other.get(f"{thread}/state").status_code == 404
    assert other.post(f"{thread}/state", json={"values": {"window": []}, "as_node": "record"}).status_code == 403
    assert other.post(f"{thread}/runs/wait", json=run(user=theirs.user)).status_code == 403

    if through == "/v1":
        owner.post("/v1/messages", params={"user": theirs.user}, json={"text": f"moro em {SECRET}"}).raise_for_status()
    else:
        tell_the_secret(owner, theirs.id, theirs.user)
    assert_reaches_nothing(other, theirs.id, theirs, uuid4())

    owner.post("/threads", json={"thread_id": theirs.id, "if_exists": "do_nothing"}).raise_for_status()
    tell_the_secret(owner, theirs.id, theirs.user)
    assert len(owner.get(f"{thread}/state").json()["values"]["window"]) == 4
    assert other.post("/threads/search", json={"ids": [theirs.id]}).json() == []


def test_a_key_cancels_no_run_of_another_hubs(owner, other, theirs):
    later = run(user=theirs.user, options={"if_not_exists": "create", "after_seconds": 3600})
    run_id = owner.post(f"/threads/{theirs.id}/runs", json=later).json()["run_id"]
    own = other.post("/threads", json={}).json()["thread_id"]
    for thread in ({}, {"thread_id": own}, {"thread_id": theirs.id}):
        for which in ({"status": "all"}, {"run_ids": [run_id]}):
            other.post("/runs/cancel", json={**thread, **which})
    assert owner.get(f"/threads/{theirs.id}/runs/{run_id}").json()["status"] == "pending"
    owner.post(f"/threads/{theirs.id}/runs/{run_id}/cancel").raise_for_status()


def test_after_an_erasure_the_hub_can_delete_the_servers_record(owner, other, theirs):
    tell_the_secret(owner, theirs.id, theirs.user)
    owner.delete("/v1/user", params={"user": theirs.user}).raise_for_status()
    assert_reaches_nothing(other, theirs.id, theirs, uuid4())
    assert owner.delete(f"/threads/{theirs.id}").status_code == 204


def test_a_bound_key_gets_nothing_from_any_route_of_the_server_itself(server, keyless, chat, theirs):
    paths = keyless.get("/openapi.json").json()["paths"]
    key = new_key(chat, theirs.hub, "rui")
    with httpx.Client(base_url=server.url, timeout=60, headers={"X-API-Key": new_key(chat, theirs.hub)}) as owner:
        tell_the_secret(owner, theirs.id, theirs.user)
    routes = [(method, path) for path in paths for method in paths[path] if not path.startswith("/v1/")]
    assert len(routes) > 50
    for method, path in routes:
        url = server.url + re.sub(r"\{\w+\}", theirs.id, path)
        response = httpx.request(method, url, json=run(user=theirs.user), headers={"X-API-Key": key, **STUDIO})
        assert response.status_code == 403 or path in ("/ok", "/info", "/docs", "/health"), (method, path)
        assert SECRET not in response.text
    with pytest.raises(PermissionDeniedError, match="bound to one conversation"):
        get_sync_client(url=server.url, api_key=key).threads.get_state(theirs.id)

    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "facts"}}
    for user, knows in [("rui", False), (theirs.user, True)]:
        headers = {"X-API-Key": new_key(chat, theirs.hub, user), "Accept": "application/json, text/event-stream"}
        assert (SECRET in keyless.post("/mcp", json=call, headers=headers).raise_for_status().text) == knows
    asking = {"model": "akira", "messages": [{"role": "user", "content": "olá"}]}
    assert keyless.post("/v1/chat/completions", json=asking, headers=headers).json()["object"] == "chat.completion"


def test_what_is_not_a_thread_is_closed_to_keys(keyless, client_for):
    item = {"namespace": ["notes"], "key": "k", "value": {"place": SECRET}}
    keyless.put("/store/items", json=item).raise_for_status()
    private = keyless.post("/assistants", json={"graph_id": "akira", "name": SECRET}).json()["assistant_id"]
    cron = keyless.post("/runs/crons", json={**run(SECRET), "schedule": "0 0 1 1 *", "enabled": False}).json()[
        "cron_id"
    ]
    client = client_for("loja")
    [shared] = [each["assistant_id"] for each in client.post("/assistants/search", json={}).json()]
    assert client.get(f"/assistants/{shared}/schemas").status_code == 200
    requests = [
        ("PUT", "/store/items", item),
        ("GET", "/store/items?namespace=notes&key=k", None),
        ("DELETE", "/store/items", {"namespace": ["notes"], "key": "k"}),
        ("POST", "/store/items/search", {"namespace_prefix": []}),
        ("POST", "/store/namespaces", {}),
        ("POST", "/assistants", {"graph_id": "akira"}),
        ("GET", f"/assistants/{private}", None),
        ("PATCH", f"/assistants/{shared}", {"name": "mine"}),
        ("DELETE", f"/assistants/{shared}", None),
        ("POST", "/runs/wait", {**run(), "assistant_id": private}),
        ("POST", "/runs/crons", {**run(), "schedule": "0 0 1 1 *"}),
        ("POST", "/runs/crons/search", {}),
        ("GET", f"/runs/crons/{cron}", None),
        ("PATCH", f"/runs/crons/{cron}", {"enabled": False}),
        ("DELETE", f"/runs/crons/{cron}", None),
        ("POST", f"/a2a/{shared}", {}),
        ("POST", "/internal/truncate", None),
        ("GET", "/deploy", None),
        ("GET", "/metrics", None),
        ("GET", "/metrics/akira", None),
    ]
    for method, url, body in requests:
        response = client.request(method, url, json=body)
        assert response.status_code in REFUSED, (method, url, response.text)
