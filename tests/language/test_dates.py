from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from akira.language.dates import periods

NOW = datetime(2025, 6, 18, 12, tzinfo=UTC)  # a Wednesday


def days(text):
    return [f"{each.start:%F}..{each.end - timedelta(1):%F}" for each in periods(text, NOW, UTC)]


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("De que falámos ontem?", "2025-06-17", "2025-06-17"),
        ("antes de ontem", "2025-06-16", "2025-06-16"),
        ("the day before yesterday", "2025-06-16", "2025-06-16"),
        ("na semana passada", "2025-06-09", "2025-06-15"),
        ("no fim de semana passado", "2025-06-14", "2025-06-15"),
        ("last month", "2025-05-01", "2025-05-31"),
        ("há três dias", "2025-06-15", "2025-06-15"),
        ("2 years ago", "2023-01-01", "2023-12-31"),
        ("nos últimos 5 dias", "2025-06-13", "2025-06-18"),
        ("na quarta-feira", "2025-06-11", "2025-06-11"),
        ("on Monday", "2025-06-16", "2025-06-16"),
        ("em março", "2025-03-01", "2025-03-31"),
        ("em dezembro", "2024-12-01", "2024-12-31"),
        ("in Febuary 2024", "2024-02-01", "2024-02-29"),
        ("no dia 9 de abril de 2022", "2022-04-09", "2022-04-09"),
        ("on April 9th, 2022", "2022-04-09", "2022-04-09"),
        ("no dia 25", "2025-05-25", "2025-05-25"),
        ("on 25.01.2024?", "2024-01-25", "2024-01-25"),
        ("03.04.24", "2024-04-03", "2024-04-03"),
        ("1/25/2024", "2024-01-25", "2024-01-25"),
        ("2024-01-25", "2024-01-25", "2024-01-25"),
        ("entre 28 de dezembro e 3 de janeiro de 2024", "2023-12-28", "2024-01-03"),
    ],
)
def test_a_mention_gives_its_days(text, first, last):
    assert days(text) == [f"{first}..{last}"]


def test_an_ambiguous_date_gives_both_readings_day_first():
    assert days("03/04/2024") == ["2024-04-03..2024-04-03", "2024-03-04..2024-03-04"]


@pytest.mark.parametrize(
    "text",
    ["moro no Rio de Janeiro", "o Marco ligou", "I may come", "1/2 kg", "31/02/2024", "na segunda vez", "10.0.0.12"],
)
def test_look_alikes_are_no_dates(text):
    assert days(text) == []


def test_a_month_without_a_year_is_that_of_any_year():
    (march,) = periods("em março", NOW, UTC)
    assert march.contains(datetime(2019, 3, 31, tzinfo=UTC))
    assert not march.contains(datetime(2025, 4, 1, tzinfo=UTC))


def test_days_begin_in_the_given_zone():
    (yesterday,) = periods("ontem", datetime(2025, 6, 18, 1, tzinfo=UTC), ZoneInfo("America/Sao_Paulo"))
    assert yesterday.start == datetime(2025, 6, 16, 3, tzinfo=UTC)


PIECES = "0 00 1 29 31 99 1900 2099 / . - de em há last ago fevereiro may dia anos weekend a e".split()  # noqa: SIM905


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.lists(st.sampled_from([*PIECES, *(f" {piece} " for piece in PIECES)]), max_size=12))
def test_any_jumble_of_date_words_gives_only_real_periods(pieces):
    assert all(each.contains(each.start) for each in periods("".join(pieces), NOW, UTC))
