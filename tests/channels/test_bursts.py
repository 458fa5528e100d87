"""A burst is one turn, whatever happens to it while the model writes. Each thread has its own."""

from akira import Conversation
from akira.testing import tool_call
from tests.channels.platforms import on
from tests.channels.stand_ins.base import ANA
from tests.support.models import Scripted


def interrupted(open_bot, open_chat, *interruptions, answer=lambda messages: messages[-1].text[-40:], **settings):
    """A bot whose model has one of these done to the chat during each of its first answers."""
    waiting = list(interruptions)

    def write(messages):
        reply = answer(messages)
        if waiting and isinstance(reply, str):
            waiting.pop(0)(bot)
        return reply

    bot = open_bot(open_chat(model=Scripted(answer=write), summary_model="none", **settings), burst_seconds=0)
    return bot


def test_a_correction_during_the_answer_gets_one_reply_that_has_seen_it(open_bot, open_chat, api):
    bot = interrupted(open_bot, open_chat, lambda bot: bot.post(api.message("afinal é quarta", 2)))
    bot.say(api.message("marca para terça", 1))
    bot.settle()
    assert [text.splitlines()[-2:] for text in api.texts] == [["marca para terça", "afinal é quarta"]]
    assert [each.role for each in bot.history()] == ["user", "user", "assistant"]


def test_an_edit_during_the_answer_is_seen_too(open_bot, open_chat, api):
    bot = interrupted(open_bot, open_chat, lambda bot: bot.post(api.edit("marca para quarta", 1)))
    bot.say(api.message("marca para terça", 1))
    bot.settle()
    assert [text.splitlines()[-1] for text in api.texts] == ["marca para quarta"]


def test_whoever_keeps_writing_is_still_answered(open_bot, open_chat, api):
    more = [lambda bot, n=n: bot.post(api.message(f"e mais {n}", n)) for n in range(2, 6)]
    bot = interrupted(open_bot, open_chat, *more)
    bot.say(api.message("um bolo", 1))
    for _ in more:
        bot.settle()
    assert [text[-8:] for text in api.texts] == ["e mais 3", "e mais 5"]


def test_a_tool_that_has_acted_is_not_run_again_for_the_new_answer(open_bot, open_chat, api):
    orders, prompts = [], []

    def order(cake: str) -> str:
        """Order a cake."""
        orders.append(cake)
        return "order 81"

    def answer(messages):
        prompts.append(messages[-1].text)
        return messages[-1].text if messages[-1].type == "tool" else tool_call("order", cake="coco")

    bot = interrupted(
        open_bot, open_chat, lambda bot: bot.post(api.message("obrigada", 2)), answer=answer, tools=[order]
    )
    bot.say(api.message("um bolo de coco", 1))
    bot.settle()
    assert (orders, api.texts) == (["coco"], ["order 81"])
    assert "order 81" in prompts[2]
    bot.say(api.message("outro igual", 3))
    assert orders == ["coco", "coco"]


@on("evolution", "whatsapp")
def test_deleting_the_last_message_leaves_the_others_answered(open_bot, api, model):
    bot = open_bot()
    model.answer = lambda messages: (len(model.prompts) == 1 and bot.post(api.delete(2))) or "500 Kz"
    bot.say(api.message("quanto custa o bolo?", 1), api.message("kk", 2))
    bot.settle()
    assert api.texts == ["500 Kz"]
    assert bot.texts() == ["quanto custa o bolo?", "500 Kz"]


@on("telegram", "evolution")
def test_every_quote_of_a_burst_reaches_the_model(bot, api, model):
    first, second = api.message("este", 1, quotes=(90, "Sofá azul")), api.message("e este", 2, quotes=(91, "Mesa oval"))
    bot.say(first, second, api.message("ainda têm?", 3))
    assert "Sofá azul" in model.prompt
    assert "Mesa oval" in model.prompt


@on("telegram")
def test_a_selected_excerpt_outranks_the_message(bot, api, model):
    model.answer = lambda messages: "1. Hotel **Baía**, caro\n2. Pensão **Coral**, barata"
    bot.say(api.message("onde fico?", 1))
    bot.say(api.message("esta", 2, quotes=api.sent[0], quote={"text": "Pensão Coral, barata", "position": 23}))
    assert 'Quoted text: "Pensão **Coral**, barata"' in model.prompt


@on("telegram")
def test_each_forum_topic_has_its_own_burst_subject_and_latest_messages(bot, api, model):
    def in_topic(topic, text, id, mention=True):
        return api.message(text, id, group=api.group, mention=mention, message_thread_id=topic, is_topic_message=True)

    bot.say(in_topic(7, "fala-me da malária", 1), in_topic(8, "fala-me da ferrugem", 2))
    assert sorted(each.fields["message_thread_id"] for each in api.sent) == [7, 8]
    bot.say(in_topic(7, "e o tratamento?", 3), in_topic(8, "bom almoço", 4, mention=False))
    assert [each.fields["message_thread_id"] for each in api.sent[2:]] == [7]
    assert "tratamento? (malária)" in model.prompt
    assert "bom almoço" not in model.prompt
    assert bot.chat.recall(Conversation(user=ANA, group=api.group), "ferrugem")


def test_start_greets_and_new_starts_afresh_without_deleting(bot, api, model):
    bot.say(api.message("/start", 1))
    assert "just opened this chat" in model.prompt
    bot.say(api.message("fala-me da malária", 2))
    bot.say(api.message("/new", 3))
    assert "começar de novo" in api.texts[-1]
    bot.say(api.message("e o tratamento?", 4))
    assert "malária" not in model.prompt
    bot.say(api.message("o que te perguntei sobre malária?", 5))
    assert "fala-me da malária" in model.prompt
