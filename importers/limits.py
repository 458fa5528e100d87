"""How much an import takes. A file past any of these is refused before anything is stored."""

MIB = 1024 * 1024

MAX_BYTES = 512 * MIB
"""The chat's text, as a file or unpacked."""
MAX_ARCHIVE_BYTES = 32 * 1024 * MIB
MAX_ARCHIVE_LISTING = 16 * MIB
"""A zip's list of files is read whole. This holds about 150,000 names."""
MAX_PACKING = 200
"""Real chats pack about five to one. Text under PACKING_CHECKED_FROM bytes may pack as it likes."""
PACKING_CHECKED_FROM = 16 * MIB
MAX_LINE = 1_000_000
"""Characters in a line, or in one message of a JSON document."""
MAX_NESTING = 32
MAX_MESSAGES = 2_000_000
MAX_SENDERS = 50_000
MAX_CHATS = 50_000
