"""For tests of recall: invented chats, and an embedder that knows a few meanings."""

import json
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

from langchain_core.embeddings import Embeddings

from akira import Conversation, Message
from akira.language import words

LONG_AGO = datetime(2025, 1, 6, 9, tzinfo=UTC)
ASKER = Conversation(user="asker", group="g")

_FILLER = "chuva trânsito novela almoço fila sol vizinho mercado energia jogo praia reunião barulho sono"


def say(chat, *lines, at=LONG_AGO, apart=timedelta(hours=5), group="g"):
    """Lines are "Name: text". Each gets its text as its id."""
    for number, line in enumerate(lines):
        name, text = line.split(": ", 1)
        message = Message(text=text, id=text[:100], name=name, sent_at=at + number * apart)
        chat.listen(Conversation(user=name.lower(), group=group), message)


def fill(chat, count, *, user="zeca", group="g", at=LONG_AGO + timedelta(days=90)):
    """Import everyday talk, a message every ten minutes."""
    chance = random.Random(count)
    records = (
        {
            "text": " ".join(chance.sample(_FILLER.split(), 3)),
            "sent_at": (at + timedelta(minutes=10 * number)).isoformat(),
            "author": user,
        }
        for number in range(count)
    )
    path = Path("filler.jsonl")
    path.write_text("\n".join(map(json.dumps, records)), "utf-8")
    chat.import_chat(path, **({"group": group} if group else {"user": user}))


def found(chat, query, conversation=ASKER, **options):
    return [item.text for item in chat.recall(conversation, query, kinds=["message"], **options)]


class Meanings(Embeddings):
    """Words of one meaning share a direction. As with real models, even unrelated texts are fairly near."""

    MEANINGS = ("enxaqueca cefaleia migraine", "bicicleta pedalar", "hipoteca mortgage", "apicultura abelhas")

    def __init__(self, model="meanings", padding=0):
        self.model = model
        self.padding = padding
        self.seen = []
        self.before = lambda: None

    def embed_documents(self, texts):
        self.seen += texts
        self.before()
        return [self._vector(set(words(text))) for text in texts]

    def embed_query(self, text):
        return self.embed_documents([text])[0]

    def _vector(self, said):
        meant = [float(not said.isdisjoint(meaning.split())) for meaning in self.MEANINGS]
        return [1.5, float(not any(meant)), *meant, *[0.0] * self.padding]
