"""Memory for chat bots in private and group chats.

The public names are listed in `__init__.pyi`. They load on first use, because this file runs before every other module.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
