"""The real `mcp` client against `akira mcp` and against `/mcp` on loopback."""

import asyncio
import os
import sys
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from akira import Conversation
from tests.support.service import bearing, client_of, listening, new_key

pytestmark = pytest.mark.slow

ANA, RUI = Conversation(user="ana"), Conversation(user="rui")


@asynccontextmanager
async def over_http(url, key=None, mode="auto"):
    async with (
        httpx2.AsyncClient(headers=bearing(key), timeout=60) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):
        yield client


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content.get("result", result.structured_content)


async def use_every_tool(connection):
    async with connection as client:
        for _ in range(2):  # a client repeats a call whose stream broke
            fact = await call(client, "remember", text="Sou alérgica a amendoim")
        assert [each["id"] for each in await call(client, "facts")] == [fact["id"]]
        assert "Kintal" in str(await call(client, "recall", query="jantar"))
        context = await call(client, "context", message="onde é o jantar? Posso comer amendoim?")
        assert ("Kintal" in str(context["messages"]), "alérgica" in context["notes"]) == (True, True)
        assert (await call(client, "forget", fact_id=fact["id"], dry_run=True))["facts"] == 1
        assert (await call(client, "forget", matching="amendoim"))["facts"] == 1
        assert await call(client, "facts") == []

        for tool, arguments in [("recall", {"query": "moro"}), ("context", {"message": "onde moro?"}), ("facts", {})]:
            assert "Cabinda" not in str(await client.call_tool(tool, {**arguments, "user": "rui"}))
        assert (await call(client, "forget", matching="Cabinda", user="rui"))["messages"] == 0
        refused = await client.call_tool("forget", {})
        assert (refused.is_error, "exactly one" in refused.content[0].text) == (True, True)


@pytest.mark.parametrize("way", ["stdio", "query", "bound key", "key in the path", "older protocol"])
def test_every_tool_works_and_keeps_to_the_connections_conversation(chat, database, way):
    chat.listen(ANA, "o jantar é no Kintal")
    chat.listen(RUI, "moro em Cabinda")
    before = chat.history(ANA), chat.history(RUI)
    command = ["-m", "akira", "mcp", "--user", "ana", "--database", database]
    with listening(chat) as url:
        connect = {
            "stdio": lambda: Client(StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ))),
            "query": lambda: over_http(f"{url}/mcp?user=ana"),
            "bound key": lambda: over_http(f"{url}/mcp", new_key(chat, "default", "ana")),
            "key in the path": lambda: over_http(f"{url}/{new_key(chat, 'default', 'ana')}/mcp"),
            "older protocol": lambda: over_http(f"{url}/mcp?user=ana", new_key(chat, "default"), "legacy"),
        }[way]
        asyncio.run(use_every_tool(connect()))
    assert (chat.history(ANA), chat.history(RUI)) == before


def test_the_annotations_are_true_and_no_argument_names_a_conversation(chat):
    async def listed(url):
        async with over_http(f"{url}/mcp?user=ana") as client:
            return (await client.list_tools()).tools

    with listening(chat) as url:
        tools = asyncio.run(listed(url))
    assert {tool.name for tool in tools if tool.annotations.read_only_hint} == {"recall", "context", "facts"}
    assert {tool.name for tool in tools if tool.annotations.destructive_hint} == {"forget"}
    assert {tool.annotations.open_world_hint for tool in tools} == {False}
    arguments = {name for tool in tools for name in tool.input_schema["properties"]}
    assert arguments == {
        "query",
        "limit",
        "message",
        "text",
        "at",
        "fact_id",
        "matching",
        "dry_run",
        "speaker",
        "since",
        "until",
    }


def test_clients_at_once_each_keep_their_own_conversation_and_secrets_are_redacted(chat):
    async def remember(url, user):
        async with over_http(f"{url}/mcp?user={user}") as client:
            await call(client, "remember", text=f"Chamo-me {user} e a minha senha é Girassol#88")

    async def together(url):
        await asyncio.gather(*(remember(url, f"u{n}") for n in range(8)))

    with listening(chat) as url:
        asyncio.run(together(url))
    for n in range(8):
        [fact] = chat.facts(Conversation(user=f"u{n}"))
        assert (f"u{n}" in fact.text, "Girassol" in fact.text) == (True, False)


def test_a_connection_must_name_its_conversation_and_a_bound_key_no_other(chat):
    listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    assert "user: is required" in client_of(chat).post("/mcp", json=listing).text
    assert (
        client_of(chat).post("/mcp?user=ana", json=listing, headers={"Origin": "https://a.example"}).status_code == 403
    )
    assert client_of(chat, new_key(chat, "default", "ana")).post("/mcp?user=rui", json=listing).status_code == 403


def test_without_the_extra_the_route_says_how_to_get_it(chat, monkeypatch):
    monkeypatch.delitem(sys.modules, "akira.mcp_server", raising=False)
    monkeypatch.setitem(sys.modules, "mcp.server.mcpserver", None)
    refusal = client_of(chat).post("/mcp?user=ana", json={})
    assert (refusal.status_code, "akira-memory[mcp]" in refusal.text) == (501, True)


def test_recall_takes_filters_and_its_size_is_bounded(chat, clock):
    for number in range(30):
        chat.listen(ANA, f"Ata {number}. " + "A reunião tratou das obras do telhado. " * 100)
        clock.advance(days=1)

    async def found(url, **arguments):
        async with over_http(f"{url}/mcp?user=ana") as client:
            return [each["text"] for each in await call(client, "recall", query="telhado", limit=100, **arguments)]

    with listening(chat) as url:
        assert 5000 < sum(map(len, asyncio.run(found(url)))) <= 12_000
        of_a_day = asyncio.run(found(url, since="2026-03-07", until="2026-03-07"))
    assert {text[:6] for text in of_a_day if text.startswith("Ata")} == {"Ata 1."}
