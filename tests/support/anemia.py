"""The anemia example: a follow-up whose topic has left the verbatim window."""

OPENING = ["Fale tudo sobre anemia falciforme", "Eu não falei inglês", "Poxa", *["ok"] * 8]
FOLLOW_UP = "cura? tratamento?"


def assert_resolved(prompt):
    """The prompt ends with the follow-up, and its notes tie that very message to the topic."""
    notes, _, chat = prompt.rpartition("</notes>")
    assert chat.endswith(FOLLOW_UP)
    assert "anemia" not in chat
    assert any(FOLLOW_UP in line and "anemia falciforme" in line for line in notes.splitlines())
