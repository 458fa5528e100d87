"""Starts `akira mcp` as an MCP client would, and uses its tools. It needs the `mcp` extra."""

import asyncio
import sys

from mcp import Client, StdioServerParameters

SERVER = ["-m", "akira", "mcp", "--user", "belmira", "--database", "mcp-example.db"]


async def main() -> None:
    async with Client(StdioServerParameters(command=sys.executable, args=SERVER)) as client:
        await client.call_tool("remember", {"text": "Sou alérgica a amendoim"})
        found = await client.call_tool("recall", {"query": "amendoim"})
        for item in found.structured_content["result"]:
            print(f"{item['kind']}: {item['text']}")


if __name__ == "__main__":
    asyncio.run(main())
