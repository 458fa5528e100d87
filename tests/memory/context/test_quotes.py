import pytest

from akira import Conversation, InputError, Message, ModelError, Quote

ANA = Conversation(user="ana", group="g")
RUI = Conversation(user="rui", group="g")
OWN = "your own earlier message"


def reply(chat, text, /, **quote):
    return chat.process_message(ANA, Message(text=text, quote=Quote(**quote)))


def section(model):
    return model.prompt.partition("<reply_context>")[2].partition("</reply_context>")[0]


@pytest.mark.parametrize(
    ("text", "quote", "priority"),
    [
        ("qual?", {}, 1),
        ("qual?", {"text": "há dois planos", "author_name": "Rui"}, 2),
        ("gostei do segundo", {"text": "há dois planos", "from_bot": True}, 3),
        ("qual deles é o mais barato?", {"text": "há dois planos", "from_bot": True}, 3),
        ("qual é o mais barato ?", {"text": "há dois planos", "from_bot": True}, 4),
        ("e qual", {"text": "há dois planos", "from_bot": True}, 4),
        ("which one?", {"message_id": "unknown", "from_bot": True}, 4),
    ],
)
def test_priority(chat, model, text, quote, priority):
    answer = reply(chat, text, **quote)
    assert (answer.priority, answer.is_reply) == (priority, priority > 1)
    assert ("Concentrate on the quoted text" in model.prompt) == (priority >= 3 and "text" in quote)
    assert (OWN in model.prompt) == (priority >= 3)
    assert "None" not in model.prompt + repr(answer)


@pytest.mark.parametrize(
    ("quoted", "hint"),
    [
        ("Amanhã vai chover no Huambo", "weather"),
        ("The forecast says 30 degrees", "weather"),
        ("Pesquisei e encontrei três resultados", "search"),
        ("Estou tão triste hoje", "emotion"),
        ("Vens ao jantar?", "short_question"),
        ("Não tenho tempo para o relatório", "general"),
    ],
)
def test_the_hint_classifies_the_quote(chat, quoted, hint):
    assert reply(chat, "como assim", text=quoted).context_hint == hint


def test_an_id_is_looked_up_in_this_room_and_no_other(chat, model):
    chat.listen(Conversation(user="ana"), Message(text="o meu diagnóstico", id="m1"))
    chat.listen(RUI, Message(text="há dois voos para Cabinda", id="m1", name="Rui"))
    assert reply(chat, "qual?", message_id="m1").quoted_author == "Rui"
    assert "há dois voos para Cabinda" in section(model)
    assert "diagnóstico" not in model.prompt


def test_an_unknown_id_falls_back_to_the_topic(chat, model):
    chat.process_message(ANA, "Fala sobre vacinas")
    assert reply(chat, "qual?", message_id="unknown").is_reply
    assert "current topic" in section(model)
    assert "vacinas" in chat.summary(ANA).resolved


def test_a_reply_is_found_by_the_id_that_the_platform_gave_it(chat, model):
    model.script = ["Há o plano Kamba e o plano Soba."]
    sent = chat.process_message(ANA, Message(text="Que planos há?", id="m1"))
    chat.mark_sent(ANA, sent.message_id, "WA-77")
    assert reply(chat, "qual?", message_id="WA-77", from_bot=False).priority == 4
    assert OWN in section(model)
    assert "plano Soba" in section(model)
    with pytest.raises(InputError, match="external_id"):
        chat.mark_sent(ANA, sent.message_id, "m1")


@pytest.mark.parametrize(
    "quoted", ["Há o plano Kamba e o plano Soba, ambos mensais.", "Há o plano Kamba e o plano Soba, am…"]
)
def test_the_bots_own_words_are_recognised_without_a_flag_or_an_id(chat, model, quoted):
    model.script = ["Há o plano Kamba e o plano Soba, ambos mensais."]
    chat.process_message(ANA, "Que planos há?")
    assert reply(chat, "qual?", text=quoted).priority == 4
    assert reply(chat, "qual?", text="Há o").priority == 2


def test_quoting_an_old_message_brings_its_topic_back(chat):
    chat.process_message(ANA, Message(text="Fala sobre a malária", id="m1"))
    for text in ["Como funciona o bitcoin?", *["ok"] * 60]:
        chat.process_message(ANA, text)
    reply(chat, "tem cura?", message_id="m1")
    assert chat.summary(ANA).topic == "malária"


@pytest.mark.parametrize("fails", [False, True])
def test_a_quote_does_not_outlive_its_turn(chat, model, fails):
    model.script = [RuntimeError("down") if fails else "Ok."]
    try:
        reply(chat, "a sério?", text="vou mudar de emprego")
    except ModelError:
        assert fails
    assert section(model)
    chat.graph.invoke({"messages": "bom dia", "user": "ana", "group": "g"})
    assert "The last message is a reply" not in model.prompt
    assert bool(section(model)) == fails  # an unanswered message's quote is shown with that message
