"""Sending keeps to rate limits, and answering gives way to storing."""

import threading
import time

from akira.channels import bot
from akira.state.concurrency import Buckets, Pace
from tests.channels.platforms import on
from tests.support.service import client_of


def test_a_pace_allows_its_burst_and_then_makes_the_sender_wait():
    pacer, paces = Buckets(), [("chat", Pace(100, burst=2))]
    assert [round(pacer.take(paces), -1) for _ in range(4)] == [0, 0, 100, 100]
    assert pacer.take([("another", Pace(100))]) == 0


@on("telegram")
def test_a_telegram_chat_gets_one_part_a_second(chat, api, model):
    model.answer, answered_at = lambda _: answered_at.append(time.monotonic()) or "Uma frase. " * 400, []
    client_of(chat, channels=[api.channel(burst_seconds=0)]).post(api.path, **api.request(api.message("Olá", 1)))
    assert chat.flush()
    assert len(api.sent) == 2
    assert api.sent[1].at - answered_at[0] >= 1


def test_no_turn_starts_while_an_update_is_being_stored(monkeypatch):
    monkeypatch.setattr(bot, "LONGEST_WAIT", 600)
    order = bot.Priority()
    turn = threading.Thread(target=order.give_way, daemon=True)
    with order.storing():
        turn.start()
        turn.join(0.1)
        assert turn.is_alive()
    turn.join(60)
    assert not turn.is_alive()
