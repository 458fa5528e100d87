from akira import Conversation, Message
from tests.support.privacy import Parrot, fact_texts, holds, next_prompt, said_by

ANA = Conversation(user="ana")
ANA_IN_GROUP = Conversation(user="ana", group="familia")


def test_old_messages_expire_and_their_facts_stay(open_chat, clock):
    parrot = Parrot()
    chat = open_chat(model=parrot, retention_days=30)
    chat.process_message(ANA, "Moro em Benguela")
    chat.process_message(ANA, Message("fala do xilofone", id="m2"))
    clock.advance(days=20)
    chat.process_message(ANA, "Fale sobre a marimba")
    chat.flush()
    assert len(said_by(chat, ANA)) == 3

    clock.advance(days=11)
    chat.flush()
    assert said_by(chat, ANA) == ["Fale sobre a marimba"]
    assert not holds(chat, "xilofon")
    assert fact_texts(chat, ANA) == ["Moro em Benguela"]

    clock.advance(days=20)
    chat.flush()
    assert chat.history(ANA) == []
    assert "xilofon" not in next_prompt(chat, parrot, ANA)


def test_a_period_set_later_reaches_a_silent_group_and_no_other_room(chat, clock):
    chat.listen(ANA_IN_GROUP, "fala do xilofone")
    chat.listen(ANA, "fala da marimba")
    clock.advance(days=8)
    chat.configure(hub="default", group="familia", retention_days=7)
    chat.flush()
    assert not holds(chat, "xilofon")
    assert said_by(chat, ANA) == ["fala da marimba"]


def test_a_period_given_at_a_restart_applies_to_what_is_there(open_chat, clock):
    with open_chat() as chat:
        chat.listen(ANA, "fala do xilofone")
    clock.advance(days=8)
    chat = open_chat(retention_days=7)
    chat.flush()
    assert chat.history(ANA) == []


def test_a_period_that_was_lifted_expires_nothing(chat, clock):
    chat.configure(hub="default", retention_days=7)
    chat.listen(ANA, "fala do xilofone")
    chat.configure(hub="default", retention_days=None)
    clock.advance(days=8)
    chat.flush()
    assert said_by(chat, ANA) == ["fala do xilofone"]
