"""What users ask to be removed, or never kept, whatever state the channel is in."""

import pytest

from akira import Conversation
from tests.channels.platforms import ANA, RUI, on
from tests.support.privacy import holds

SECRET, COMMAND = "Moro em Benguela", "esquece onde eu moro"


def test_a_command_in_a_backlog_is_carried_out_and_answered(bot, api):
    bot.say(api.message(SECRET, 1, ago=9000), api.message(COMMAND, 2, ago=8000))
    assert (holds(bot.chat, "benguel"), len(api.sent)) == (False, 1)


@on("evolution")
@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_command_is_carried_out_in_the_owners_pause(bot, api, order):
    bot.say(api.message(SECRET, 1))
    events = api.owner("Aqui é a dona", 2), api.message(COMMAND, 3)
    bot.say(*(events[at] for at in order))
    assert not holds(bot.chat, "benguel")


@pytest.mark.parametrize("limit", ["turns_per_hour", "turns_per_day"])
def test_a_command_is_carried_out_past_a_limit(open_bot, api, limit):
    bot = open_bot(**{limit: 1})
    for number, text in enumerate([SECRET, "olá", "olá?", COMMAND], 1):
        bot.say(api.message(text, number))
    assert not holds(bot.chat, "benguel")


def test_in_a_burst_it_takes_what_came_before_it(bot, api):
    bot.say(*(api.message(text, number) for number, text in enumerate([SECRET, "não guardes isso", "há pão?"], 1)))
    assert (holds(bot.chat, "benguel"), "há pão?" in bot.texts()) == (False, True)


@pytest.mark.parametrize("is_interrupted", [False, True])
def test_in_a_group_a_bare_yes_counts_only_right_after_the_question(bot, api, is_interrupted):
    bot.say(api.message(SECRET, 1, group=api.group), api.message("Akira, esquece tudo", 2, group=api.group))
    if is_interrupted:
        bot.say(api.message("vens jantar?", 3, user=RUI, group=api.group))
    bot.say(api.message("sim", 4, group=api.group))
    assert holds(bot.chat, "benguel") == is_interrupted


def test_a_covered_message_and_its_answer_never_reach_the_disk(bot, api, model):
    bot.say(api.message("não guardes o que vou dizer", 1))
    model.answer = "Procura uma ginecologista."
    bot.say(api.message("Tenho endometriose", 2))
    assert api.texts[-1] == model.answer
    assert not any(holds(bot.chat, word) for word in ("endometri", "ginecolog"))


def test_a_caption_that_is_edited_away_goes_and_the_description_stays(open_bot, api):
    bot = open_bot(describe=lambda data, kind: "um papel")
    update = api.picture("exame de endometriose", 1)
    bot.say(update)
    bot.say(api.without_caption(1))
    assert (bot.texts()[0], holds(bot.chat, "endometri")) == ("[um papel]", False)


@on("evolution")
@pytest.mark.parametrize("is_wrapped", [False, True])
def test_view_once_media_is_answered_and_not_kept(open_bot, api, model, is_wrapped):
    bot = open_bot(describe=lambda data, kind: "um papel")
    picture = {"imageMessage": {"caption": "exame de endometriose", "viewOnce": not is_wrapped}}
    bot.say(api.message("", 1, content={"viewOnceMessageV2": {"message": picture}} if is_wrapped else picture))
    assert ("endometriose" in model.prompt, len(api.sent), api.downloads) == (True, 1, [])
    assert not holds(bot.chat, "endometri")


@on("evolution")
def test_view_once_media_without_a_caption_gets_an_answer(bot, api, model):
    bot.say(api.message("", 1, content={"imageMessage": {"viewOnce": True}}))
    assert api.texts == [model.answer]
    assert bot.chat.history(Conversation(user=ANA))[0].kind == "off_record"
