"""Akira inside an application: a bot that follows a group and answers when it is called.

With MISTRAL_API_KEY set, Mistral writes the replies. Without it they come from memory alone.
"""

from akira import ChatManager, Conversation, Message

CALL = "@akira"


def on_group_message(chat: ChatManager, group: str, sender: str, message: Message) -> None:
    """What your platform's handler does with each message."""
    conversation = Conversation(user=sender, group=group)
    if CALL not in message.text:
        chat.listen(conversation, message)
        return
    reply = chat.process_message(conversation, message)
    if not reply.replayed:  # platforms deliver some messages twice
        print(f"Akira: {reply.text}")


if __name__ == "__main__":
    question = Message("@akira onde é a festa da avó?", id="m3", name="Inês")
    incoming = [
        ("belmira", Message("A festa da avó é no quintal do tio Zeca", id="m1", name="Belmira")),
        ("rui", Message("Eu levo o bolo. Sou alérgico a amendoim", id="m2", name="Rui")),
        ("ines", question),
        ("ines", question),
    ]
    with ChatManager(database="embedded.db") as chat:
        for sender, message in incoming:
            on_group_message(chat, "familia", sender, message)

        # What was said in a room stays in that room.
        print("Rui in the group:", [fact.text for fact in chat.facts(Conversation(user="rui", group="familia"))])
        print("Rui in private:", [fact.text for fact in chat.facts(Conversation(user="rui"))])
