"""With a model, the digest is a dated log of notes."""

import re

import pytest

from akira import Conversation
from akira.memory.notes import log
from akira.state.memories import CondensedNotes
from akira.storage import memories
from tests.support.notes import note, sitting

ANA = Conversation(user="ana")
FILLER = "which the courier left beside the long green shed, under a folded tarpaulin, behind the stacked pallets"


def earlier(chat, model):
    chat.process_message(ANA, "ok")
    return "".join(re.findall(r"<earlier>(.*)</earlier>", model.prompt, re.DOTALL))


def deliveries(chat, writer, numbers):
    lines = [f"parcel {number} came, {FILLER}" for number in numbers]
    writer.notes += [note(f"The {line}.", line[:12]) for line in lines]
    sitting(chat, ANA, *lines)


def first_parcel(lines):
    number, parcel = next(found.groups() for line in lines if (found := re.match(r"(\d+) .*parcel (\d+)", line)))
    return [{"text": f"The courier left parcel {parcel}.", "sources": [int(number)]}]


@pytest.fixture
def outgrown(chat, writer, clock):
    writer.condense = first_parcel
    writer.notes = [
        note("The quote is 450.", "quote is"),
        note("The quote rose to 500.", "quote rose", kind="change", replaces="quote"),
        note("Ana will return the drill.", "drill", kind="promise"),
    ]
    sitting(chat, ANA, "I will return the drill")
    clock.advance(hours=2)
    sitting(chat, ANA, "the quote is 450")
    sitting(chat, ANA, "the quote rose to 500")
    clock.advance(days=1)
    for start in (100, 120):
        deliveries(chat, writer, range(start, start + 20))


def test_notes_take_the_place_of_the_key_sentences_of_what_the_model_has_read(chat, writer, model, clock):
    writer.notes = [note("Ana sold the van.", "van")]
    sitting(chat, ANA, "at last I sold the van", "the weather was dreadful at the depot")
    clock.advance(days=1)
    for text in ["the boiler is leaking", *["ok"] * 27]:
        chat.listen(ANA, text)
    text = earlier(chat, model)
    assert '2026-03-06: "Ana sold the van."' in text
    assert "dreadful" not in text
    assert "boiler" in text


def test_an_error_sent_as_an_answer_never_reaches_a_prompt_and_the_key_sentences_stay(chat, writer, model):
    writer.instead = "Error: rate limit exceeded"
    sitting(chat, ANA, "the bank raised the rate", "the card limit is exceeded")
    for _ in range(27):
        chat.listen(ANA, "ok")
    for _ in range(3):
        chat.flush()
    assert "the bank raised the rate" in earlier(chat, model)
    assert "Error" not in model.prompt


def test_a_long_log_is_condensed_and_keeps_open_promises_and_current_values(outgrown, chat, writer, model):
    text = earlier(chat, model)
    assert len(writer.logs) == 1
    for kept in ("The courier left parcel 100.", "return the drill", "rose to 500", "parcel 139"):
        assert kept in text
    assert "450" not in text
    assert "parcel 101" not in text
    assert "parcel 101" in chat.recall(ANA, "101", kinds=["note"])[0].text


def test_a_condensed_line_goes_with_the_messages_behind_it(outgrown, chat, model):
    chat.delete_message(ANA, f"parcel 100 came, {FILLER}")
    assert "parcel 100" not in earlier(chat, model)


def test_a_log_that_cannot_be_condensed_stays_bounded_and_takes_no_invention(chat, writer, model):
    writer.condense = lambda lines: [{"text": "The courier left parcel 999.", "sources": [1]}]
    for start in (100, 120):
        deliveries(chat, writer, range(start, start + 20))
    assert len(earlier(chat, model)) < 2600
    for _ in range(4):
        chat.flush()
    assert len(writer.logs) == 3
    assert "999" not in earlier(chat, model)


def test_nothing_is_condensed_from_a_line_that_went_during_the_call(chat, writer):
    deliveries(chat, writer, [7, 8])
    with chat.engine.main.writing(ANA) as (tx, scope):
        lines = log.shown(tx, scope)
        answer = log.Condensed(lines=[{"text": "The courier left parcel 7.", "sources": [1, 2]}])
        merged = log.checked(answer, lines, scope)
        memories.remove(tx, [lines[0].key])
        log.condense(tx, scope, lines, merged)
        assert memories.of_room(tx, scope.room, CondensedNotes) == []
