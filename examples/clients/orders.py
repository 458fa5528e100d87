"""The bakery's MCP server. It learns who is asking from a header that Akira sets, and the model cannot."""

import sys
from urllib.parse import unquote

from mcp.server.mcpserver import Context, MCPServer

ORDERS = {"244900000001": "Encomenda 81: saiu para entrega. Rastreio KD-4471."}
server = MCPServer("orders", log_level="WARNING")


@server.tool()
def my_order(call: Context) -> str:
    """Where the customer's latest order is."""
    customer = unquote(call.request_context.request.headers["x-akira-user"])
    return ORDERS.get(customer, "Este cliente não tem encomendas.")


if __name__ == "__main__":
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]) if sys.argv[1:] else 9000)
