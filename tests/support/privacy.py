"""For tests of removal: a model that repeats what it is told, and a search of every place where a value could hide."""

import tempfile
import threading
from pathlib import Path

from langchain_core.language_models import SimpleChatModel
from pydantic import Field
from sqlalchemy import MetaData, select


class Parrot(SimpleChatModel):
    """Answers `script` where one is set, and else repeats the end of its prompt."""

    script: str | None = None
    prompts: list[str] = Field(default_factory=list)

    @property
    def _llm_type(self):
        return "parrot"

    def _call(self, messages, *args, **kwargs):
        self.prompts.append("\n".join(message.text for message in messages))
        return self.script or f"Eco: {messages[-1].text.splitlines()[-1]}"


class HeldParrot(Parrot):
    """Stops in the middle of each call until it is released."""

    entered: threading.Event = Field(default_factory=threading.Event)
    released: threading.Event = Field(default_factory=threading.Event)

    def _call(self, messages, *args, **kwargs):
        answer = super()._call(messages)
        self.entered.set()
        assert self.released.wait(30)
        return answer


def stored_bytes(chat, hub="default"):
    """Every byte of the SQLite files, the write-ahead log included; on PostgreSQL, every live row. In lower case."""
    db = chat.engine.services(hub).db
    if path := getattr(db, "path", None):
        return b"".join(file.read_bytes() for file in Path(path).parent.glob(f"{path.name}*") if file.is_file()).lower()
    with db.read() as tx:
        everything = MetaData()
        everything.reflect(tx)
        values = [value for table in everything.tables.values() for row in tx.execute(select(table)) for value in row]
    return b" ".join(value if isinstance(value, bytes) else str(value).encode() for value in values).lower()


def holds(chat, text, hub="default"):
    return text.encode().lower() in stored_bytes(chat, hub)


def next_prompt(chat, parrot, conversation, question="O que achas?"):
    chat.process_message(conversation, question)
    return parrot.prompts[-1].lower()


def fact_texts(chat, conversation, status="active"):
    return [fact.text for fact in chat.facts(conversation, status=status)]


def said_by(chat, conversation, author=None):
    """What users, or one of them, have said in the room."""
    history = chat.history(conversation, limit=1000)
    return [each.text for each in history if each.role == "user" and author in (None, each.author)]


def import_lines(chat, lines, group="familia", **options):
    """A WhatsApp export, kept away from the database's folder. Its senders' ids are their names in lower case."""
    names = {name: name.lower() for name in ("Ana", "Rui", "Eva") if any(f"- {name}:" in line for line in lines)}
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "chat.txt").write_text("\n".join(lines), "utf-8")
        return chat.import_chat(path, group=group, names=names, date_order="dmy", **options)
