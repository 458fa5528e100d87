"""Two invented chats, and questions worth asking of them. `akira demo` loads them."""

from akira.demo.chats import CHATS, load

__all__ = ["CHATS", "load"]
