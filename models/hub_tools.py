"""The tools of each hub: Python's, and those of the MCP servers that its description names."""

import asyncio
import logging
import pkgutil
import sys
import threading
import time
from collections.abc import Coroutine
from typing import Any, TypeVar
from urllib.parse import quote

from langchain_core._api import suppress_langchain_beta_warning
from langchain_core.tools import BaseTool, StructuredTool, ToolException

from akira.state.errors import InputError
from akira.state.inputs import Conversation
from akira.state.settings import McpServer, Settings, as_tools, variable

LISTING_TIMEOUT = 10.0
FIRST_WAIT = 5.0
"""Seconds for which a turn waits for a server that has not been asked yet. No later turn waits."""
LISTED_AGAIN, TRIED_AGAIN = 300.0, 15.0

T = TypeVar("T")
log = logging.getLogger(__name__)


class HubTools:
    """A hub that is described has only its own tools. The manager's go to every other."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._own = {
            name: self._imported(name, hub.tools) for name, hub in settings.hubs.items() if not settings.config
        }
        self.servers = {
            hub: [Server(hub, name, each, own.tool_timeout) for name, each in own.mcp.items()]
            for hub, own in settings.hubs.items()
        }

    def in_python(self, hub: str) -> list[BaseTool]:
        """Those that the file names are imported at their first use, so that `akira erase` needs none of them."""
        if hub in self._settings.hubs and hub not in self._own:
            self._own[hub] = self._imported(hub, self._settings.hubs[hub].tools)
        return self._own.get(hub, self._settings.tools)

    def refresh(self, hub: str) -> None:
        """It may wait for a server, so call it outside a transaction and off the event loop."""
        deadline = time.monotonic() + FIRST_WAIT
        for server in self.servers.get(hub, ()):
            server.refresh()
        for server in self.servers.get(hub, ()):
            server.asked_once.wait(deadline - time.monotonic())
            server.asked_once.set()

    def remote(self, conversation: Conversation) -> list[BaseTool]:
        return [tool for server in self.servers.get(conversation.hub, ()) for tool in server.tools_for(conversation)]

    def _imported(self, hub: str, given: list[Any]) -> list[BaseTool]:
        if self._settings.config and any(isinstance(each, str) for each in given):
            folder = str(self._settings.config.parent)
            sys.path += [folder] * (folder not in sys.path)
        try:
            return as_tools([pkgutil.resolve_name(each) if isinstance(each, str) else each for each in given])
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(f"the tools of the hub {hub!r}: {error}") from None


class Server:
    """One MCP server. Each call has a connection of its own, which says who is asking."""

    def __init__(self, hub: str, name: str, described: McpServer, timeout: float) -> None:
        self.hub, self.name, self._described, self._timeout = hub, name, described, timeout
        self.asked_once = threading.Event()
        self._listed: list[tuple[Any, BaseTool]] = []
        self._due_at, self._asking = 0.0, threading.Lock()

    def refresh(self) -> None:
        if time.monotonic() >= self._due_at and self._asking.acquire(blocking=False):
            threading.Thread(target=self._refresh, name="akira-mcp", daemon=True).start()

    def list_now(self) -> list[str]:
        """The names of its tools. Raises InputError with the cause."""

        async def listed() -> list[tuple[Any, BaseTool]]:
            async with self._client({}) as client:
                wanted = self._described.tools
                tools = [each for each in await client.list_tools() if wanted is None or each.name in wanted]
                return [(each, await _adapted(each, client)) for each in tools]

        try:
            self._listed = _run(listed(), LISTING_TIMEOUT)
        except ImportError:
            raise InputError('it needs an extra: pip install "akira-memory[mcp]"') from None
        except InputError:
            raise
        except Exception as error:  # its message may hold the address, and a token in that
            raise InputError(f"it does not answer ({type(error.__cause__ or error).__name__})") from None
        return [tool.name for _, tool in self._listed]

    def tools_for(self, asker: Conversation) -> list[BaseTool]:
        return [self._for(asker, *each) for each in self._listed]

    def _refresh(self) -> None:
        """A server that is down keeps its tools, so that the model can say that they failed."""
        try:
            self.list_now()
            self._due_at = time.monotonic() + LISTED_AGAIN
        except InputError as error:
            log.warning("the MCP server %r of the hub %r: %s", self.name, self.hub, error)
            self._due_at = time.monotonic() + TRIED_AGAIN
        finally:
            self._asking.release()
            self.asked_once.set()

    def _for(self, asker: Conversation, listed: Any, like: BaseTool) -> BaseTool:
        """The asker is in the closure, where no argument of the model's can reach."""
        identity = {"Hub": asker.hub, "User": asker.user, **({"Group": asker.group} if asker.group else {})}

        async def call(arguments: dict[str, Any]) -> str:
            tool = await _adapted(listed, self._client(identity))
            result = await tool.ainvoke({"type": "tool_call", "id": "call", "name": tool.name, "args": arguments})
            if result.status == "error":
                raise ToolException(result.text)
            return str(result.text)

        def run(**arguments: Any) -> str:
            return _run(call(arguments), self._timeout)

        return StructuredTool(
            name=like.name, description=like.description, args_schema=like.args_schema or {}, func=run
        )

    def _client(self, identity: dict[str, str]) -> Any:
        from fastmcp.client import Client
        from fastmcp.client.transports import StdioTransport, StreamableHttpTransport

        url, command, name = self._described.url, self._described.command, self._described.token_env
        if name and not variable(name):
            raise InputError(f"{name} is not set")
        if command:
            secret = {name: variable(name) or ""} if name else {}
            variables = {f"AKIRA_{part.upper()}": value for part, value in identity.items()}
            return Client(StdioTransport(command[0], command[1:], env=secret | variables, keep_alive=False))
        headers = {f"X-Akira-{part}": quote(value, safe="") for part, value in identity.items()}
        headers |= {"Authorization": f"Bearer {variable(name)}"} if name else {}
        return Client(StreamableHttpTransport(str(url), headers=headers))


async def _adapted(listed: Any, client: Any) -> BaseTool:
    with suppress_langchain_beta_warning():
        from langchain.mcp import as_langchain_tool

    return await as_langchain_tool(listed, client)


def _run(work: Coroutine[Any, Any, T], timeout: float) -> T:
    return asyncio.run(asyncio.wait_for(work, timeout))
