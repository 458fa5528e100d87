"""When the notes pass runs, what one call yields, what it may spend, and how removals reach its notes."""

import pytest

from akira import Conversation, InputError, Message
from tests.support.models import Gate
from tests.support.notes import Writer, note, sitting

ANA = Conversation(user="ana")
IN_GROUP, RUI = (Conversation(user=name, group="family") for name in ("ana", "rui"))
QUOTE, RAISED = "the Harlow quote is 450", "Harlow went up to 500"
FIRST = note("The Harlow quote is 450.", QUOTE, kind="detail")
SECOND = note("The Harlow quote rose from 450 to 500.", RAISED, kind="change", replaces="Harlow")


@pytest.fixture
def writer():
    return Writer(FIRST, SECOND)


@pytest.fixture
def open_writing(open_chat, writer):
    usual = {"summary_model": writer.model, "enrich_listened": True, "model_retries": 0, "summary_every": 1000}
    return lambda **settings: open_chat(**usual | settings)


@pytest.fixture
def chat(open_writing):
    return open_writing()


def texts(chat, conversation=ANA):
    return [each.text for each in chat.notes(conversation)]


def test_one_call_gives_the_notes_the_facts_and_the_account(chat, writer, clock):
    fact = {"text": "keep bees on the roof", "message": 2}
    writer.rest = {"facts": [fact], "summary": "Ana gave the Harlow quote.", "outcome": "decided"}
    sitting(chat, ANA, QUOTE, "at weekends I keep bees on the roof")
    [found], [episode] = chat.notes(ANA), chat.episodes(ANA)
    assert (found.kind, found.author, found.sources, found.said_at.date()) == (
        "detail",
        "Ana",
        (QUOTE,),
        clock.now.date(),
    )
    assert [(each.text, each.origin) for each in chat.facts(ANA)] == [(fact["text"], "model")]
    assert (episode.summary, episode.outcome) == ("Ana gave the Harlow quote.", "decided")
    assert len(writer.model.calls) == 1


def test_an_account_that_invents_leaves_the_sittings_own_sentences(chat, writer):
    writer.rest = {"summary": "Ana gave the Bristol quote."}
    sitting(chat, ANA, QUOTE)
    assert chat.episodes(ANA)[0].summary == QUOTE


def test_small_talk_costs_no_call(chat, writer):
    sitting(chat, ANA, "bom dia", "bot: Bom dia!", "kkk")
    assert writer.requests == []


def test_a_long_sitting_is_read_as_it_goes_and_each_message_is_noted_once(chat, writer, clock):
    for text in [*(f"parcel {n} has arrived at the depot" for n in range(38)), QUOTE, *["ok"] * 21]:
        chat.listen(ANA, text)
    chat.flush()
    assert (texts(chat), chat.episodes(ANA)[0].closed) == ([FIRST["text"]], False)
    chat.listen(ANA, "the last parcel has arrived")
    clock.advance(hours=1)
    chat.flush()
    assert (texts(chat), len(writer.requests)) == ([FIRST["text"]], 2)


def test_listened_talk_goes_to_the_model_only_in_a_group_that_allows_it(open_writing, writer):
    chat = open_writing(enrich_listened=False)
    chat.configure(hub="default", group="family", enrich_listened=True)
    sitting(chat, Conversation(user="ana", group="work"), "the payroll is late")
    sitting(chat, ANA, "the boiler is leaking")
    assert writer.model.calls == []
    sitting(chat, IN_GROUP, QUOTE)
    assert texts(chat, RUI) == [FIRST["text"]]


def test_notes_stay_in_their_room_and_in_a_narrowed_group_with_their_member(open_writing, writer):
    chat = open_writing(group_memory="per_member")
    sitting(chat, IN_GROUP, QUOTE)
    sitting(chat, RUI, "Harlow called about the quote")
    assert texts(chat, IN_GROUP) == [FIRST["text"]]
    assert texts(chat, RUI) == texts(chat, ANA) == texts(chat, IN_GROUP.model_copy(update={"hub": "other"})) == []
    assert "450" not in writer.requests[-1]


def test_a_change_replaces_the_old_note_until_its_message_is_deleted(chat):
    sitting(chat, ANA, QUOTE)
    sitting(chat, ANA, RAISED)
    old, new = chat.notes(ANA)
    assert (old.replaced_by, new.sources) == (new.id, (RAISED,))
    chat.delete_message(ANA, RAISED)
    assert [(each.id, each.replaced_by) for each in chat.notes(ANA)] == [(old.id, None)]


def test_a_note_goes_with_the_message_that_its_old_value_came_from_and_is_written_anew(chat, writer):
    sitting(chat, ANA, QUOTE)
    sitting(chat, ANA, RAISED)
    writer.notes = [note("Harlow went up to 500.", RAISED)]
    chat.delete_message(ANA, QUOTE)
    assert "450" not in str(texts(chat))
    chat.flush()
    assert texts(chat) == ["Harlow went up to 500."]


def test_a_note_goes_with_a_message_that_it_took_a_word_from_without_citing_it(chat, writer):
    writer.notes = [note("The Harlow quote for the divorce is 450.", QUOTE)]
    sitting(chat, ANA, "I am getting a divorce", QUOTE)
    assert texts(chat)
    writer.notes = []
    chat.delete_message(ANA, "I am getting a divorce")
    assert texts(chat) == []


def test_an_edited_message_is_read_again_and_its_neighbours_keep_their_notes(chat, writer):
    writer.notes += [note("The van is sold.", "van is sold"), note("The Harlow quote is 470.", "470")]
    sitting(chat, ANA, QUOTE, "the van is sold")
    chat.edit_message(ANA, QUOTE, "the Harlow quote is 470")
    chat.flush()
    assert texts(chat) == ["The Harlow quote is 470.", "The van is sold."]


def test_a_message_deleted_during_the_call_leaves_no_note(chat, writer):
    writer.instead = gate = Gate(writer.written(f"1 {QUOTE}"))
    chat.listen(ANA, Message(QUOTE, id="m"))
    chat.end_session(ANA)
    assert gate.reached.wait(30)
    chat.delete_message(ANA, "m")
    gate.release.set()
    chat.flush()
    assert texts(chat) == []


@pytest.mark.parametrize(
    "bad", ["Error: rate limit exceeded", '{"notes": [{"kind": "event", "text": "Rui won", "sources": [1]}]}']
)
def test_bad_output_stores_nothing_and_is_paid_for_three_times_at_most(chat, writer, bad):
    writer.instead = bad
    sitting(chat, ANA, QUOTE)
    for _ in range(5):
        chat.flush()
    assert (texts(chat), len(writer.requests)) == ([], 3)
    writer.instead, writer.notes = None, [note("The van is sold.", "van")]
    sitting(chat, ANA, "the van is sold")
    assert texts(chat) == ["The van is sold."]


def test_a_model_that_is_down_is_tried_until_it_answers(chat, writer):
    writer.instead = ConnectionError("down")
    sitting(chat, ANA, QUOTE)
    for _ in range(5):
        chat.flush()
    writer.instead = None
    chat.flush()
    assert texts(chat) == [FIRST["text"]]


def test_past_its_daily_limit_a_hub_goes_on_without_the_model_until_the_next_day(open_writing, writer, clock):
    chat = open_writing(summary_every=2)
    chat.configure(hub="default", background_tokens_per_day=100)
    sitting(chat, ANA, QUOTE)
    sitting(chat, ANA, RAISED, "I live in Leeds", "the van is sold")
    assert len(writer.model.calls) == 1
    assert [each.text for each in chat.facts(ANA)] == ["I live in Leeds"]
    elsewhere = Conversation(user="ana", hub="other")
    sitting(chat, elsewhere, QUOTE)
    assert texts(chat, elsewhere) == [FIRST["text"]]
    chat.configure(hub="default", background_tokens_per_day=200)
    clock.advance(days=1)
    chat.flush()
    assert texts(chat) == [FIRST["text"], SECOND["text"]]


def test_an_export_has_the_notes_on_a_members_own_words_and_no_others(chat, writer):
    writer.notes = [FIRST, note("Rui says that the Harlow van is sold.", "van", QUOTE)]
    sitting(chat, IN_GROUP, QUOTE, (RUI, "the van is sold"))
    assert len(texts(chat, RUI)) == 2
    assert [each["text"] for each in chat.export_user("ana", hub="default")["notes"]] == [FIRST["text"]]


def test_a_group_cannot_have_a_limit_of_its_own(chat):
    with pytest.raises(InputError, match="whole hub"):
        chat.configure(hub="default", group="family", background_tokens_per_day=5)
