import itertools
import json

import pytest

from akira import Conversation


@pytest.fixture
def chat(open_chat, model):
    """With a background model, so that a call to it would show."""
    return open_chat(summary_model=model)


@pytest.fixture
def file(tmp_path):
    """Writes lines of text, JSON records or bytes to a new file."""
    numbers = itertools.count()

    def write(*lines, encoding="utf-8", newline="\n"):
        path = tmp_path / f"export-{next(numbers)}"
        if lines and isinstance(lines[0], bytes):
            path.write_bytes(b"".join(lines))
        else:
            texts = [line if isinstance(line, str) else json.dumps(line) for line in lines]
            path.write_text("".join(f"{text}\n" for text in texts), encoding, newline=newline)
        return path

    return write


@pytest.fixture
def room(chat):
    """The messages of the group "g"."""
    return lambda: chat.history(Conversation(user="reader", group="g"), limit=10_000)


@pytest.fixture
def read(chat, file, room):
    """Imports lines into the group "g", and gives its messages."""

    def imported(*lines, **options):
        chat.import_chat(file(*lines), group="g", **options)
        return room()

    return imported
