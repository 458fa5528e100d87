"""Dates in a prompt, and the order that lets a provider cache it."""

from datetime import UTC, date, datetime
from itertools import pairwise

import pytest

from akira import Conversation, Message
from akira.language.dates import periods, relative_days
from tests.support.prompts import bury, chat_of, sections

ANA = Conversation(user="ana")
FRIDAY = date(2026, 3, 6)


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("Amanhã tenho consulta", date(2026, 3, 7)),
        ("depois de amanhã", date(2026, 3, 8)),
        ("fica para sexta que vem", date(2026, 3, 13)),
        ("na próxima terça-feira", date(2026, 3, 10)),
        ("daqui a duas semanas", date(2026, 3, 20)),
        ("I saw her last Friday", date(2026, 2, 27)),
        ("the day before yesterday", date(2026, 3, 4)),
        ("it ships in 3 days", date(2026, 3, 9)),
    ],
)
def test_a_relative_date_is_counted_from_the_day_it_was_said(text, day):
    assert [each.meant(FRIDAY) for each in relative_days(text)] == [day]


@pytest.mark.parametrize(
    ("text", "first", "after"),
    [
        ("no fim de abril", date(2025, 4, 20), date(2025, 5, 1)),
        ("early last month", date(2026, 2, 1), date(2026, 2, 12)),
        ("em meados de janeiro de 2024", date(2024, 1, 10), date(2024, 1, 22)),
        ("na Páscoa", date(2025, 4, 18), date(2025, 4, 24)),
    ],
)
def test_part_of_a_month_and_a_holiday_are_periods(text, first, after):
    [period] = periods(text, datetime(2026, 3, 6, tzinfo=UTC), UTC)
    assert (period.start.date(), period.end.date()) == (first, after)


def test_an_old_line_has_its_date_and_the_day_that_it_meant(chat, clock):
    chat.listen(ANA, "amanhã levo o carro à oficina")
    clock.advance(days=20)
    bury(chat, ANA)
    memory = chat.preview(ANA, "quando foi a oficina?").notes
    assert '2026-03-06 (sex)\nuser: "amanhã levo o carro à oficina" (amanha = 2026-03-07)' in memory


def test_the_latest_messages_show_where_the_day_changes_and_the_gap_since(chat, model, clock):
    chat.process_message(ANA, "o carro avariou")
    clock.advance(days=21, minutes=5)
    chat.process_message(ANA, "olá")
    assert chat_of(model.calls[-1]) == ["<when>2026-03-06 (sex)</when>\no carro avariou", "Ok.", "olá"]
    assert "3 weeks ago" in sections(model.prompt)["date"]


def test_a_named_period_brings_what_was_said_then(chat):
    for text, month, day in [("pintámos o muro", 4, 3), ("a bomba de água queimou", 4, 27), ("vendi a mota", 6, 9)]:
        chat.listen(ANA, Message(text, sent_at=datetime(2025, month, day, tzinfo=UTC)))
    bury(chat, ANA)
    recalled = chat.preview(ANA, "o que aconteceu no fim de abril?").recalled
    assert next(item.text for item in recalled if item.kind == "message") == "a bomba de água queimou"


def test_most_turns_only_add_to_the_prompt_before(chat, model):
    chat.process_message(ANA, "Me chama de Duda")
    for number in range(32):
        chat.process_message(ANA, f"a encomenda {number} chegou ao armazém")
    before_this_turn = ["\n".join(message.text for message in call[:-1]) for call in model.calls[-17:]]
    kept = [later.startswith(earlier) for earlier, later in pairwise(before_this_turn)]
    assert sum(kept) >= 11
    assert all("<memory>" not in call[0].text and "<date>" not in call[0].text for call in model.calls)


def test_an_older_long_reply_keeps_its_opening_its_figures_and_its_end(chat, model):
    padding = "Há várias maneiras de olhar para isto. " * 20
    model.script = [f"Boa pergunta. {padding}O total é 4500 kwanzas. {padding}Queres avançar?"]
    for text in ["quanto fica?", "ok", "ok"]:
        chat.process_message(ANA, text)
    reply = chat_of(model.calls[-1])[1]
    assert len(reply) < 450
    assert all(part in reply for part in ("Boa pergunta.", "4500 kwanzas", "Queres avançar?"))
