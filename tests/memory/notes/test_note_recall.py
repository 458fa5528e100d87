"""Notes in recall, in the prompt and on the card."""

import re

import pytest
from langchain_core.embeddings import Embeddings

from akira import Conversation
from tests.support.notes import note, sitting

ANA = Conversation(user="ana")
IN_GROUP, RUI = (Conversation(user=name, group="family") for name in ("ana", "rui"))
CLUTCH = "Mehmet did the clutch in a day"
MECHANIC = note("Mehmet did Ana's clutch.", CLUTCH, words="mechanic garage car")


@pytest.fixture
def chat(open_chat, writer):
    return open_chat(
        summary_model=writer.model, enrich_listened=True, summary_every=1000, verbatim_size=2, window_size=4
    )


@pytest.fixture
def asked(chat, model, clock):
    """The recalled part of the prompt for a question, once other talk has gone by."""

    def ask(question):
        clock.advance(days=3)
        sitting(chat, ANA, *(f"shelf {letter} of the pantry wants sorting" for letter in "bcdfgh"))
        chat.process_message(ANA, question)
        return "".join(re.findall(r"<memory>(.*)</memory>", model.prompt, re.DOTALL))

    return ask


def test_recall_gives_notes_only_to_a_caller_who_names_them(chat, writer):
    writer.notes = [MECHANIC]
    sitting(chat, ANA, CLUTCH, "ok", "ok")
    assert [(each.kind, each.text) for each in chat.recall(ANA, "mechanic", kinds=["note"])] == [
        ("note", MECHANIC["text"])
    ]
    assert [(each.kind, each.text) for each in chat.recall(ANA, "mechanic")] == [("message", CLUTCH)]
    prepared = chat.prepare(ANA, "who is my mechanic?")
    assert "noted from" in prepared.notes
    assert "note" not in {each.kind for each in prepared.recalled}


def test_a_note_brings_its_source_to_a_question_in_other_words(chat, writer, asked):
    writer.notes = [MECHANIC]
    sitting(chat, ANA, CLUTCH)
    memory = asked("who is the mechanic?")
    assert MECHANIC["text"] in memory
    assert CLUTCH in memory


def test_a_note_is_found_by_meaning(open_chat, writer):
    class Subjects(Embeddings):
        def embed_query(self, text):
            return [float(bool(re.search(subject, text))) for subject in ("clutch|vehicle", "rent", "van", "")]

        def embed_documents(self, texts):
            return list(map(self.embed_query, texts))

    writer.notes = [MECHANIC, note("Ana paid the rent.", "rent"), note("Ana sold the van.", "van")]
    chat = open_chat(summary_model=writer.model, enrich_listened=True, embeddings=Subjects())
    sitting(chat, ANA, CLUTCH, "I paid the rent", "I sold the van")
    assert [each.text for each in chat.recall(ANA, "vehicle", kinds=["note"])] == [MECHANIC["text"]]


def test_a_count_gets_every_note_of_its_subject(chat, writer, asked, clock):
    for day, text in enumerate(["lost the morning to a migraine", "dark room from six", "zigzags at the shoot"]):
        writer.notes.append(note(f"Ana had this: {text}.", text, words="headache attack" if day else "headache"))
        sitting(chat, ANA, text)
        clock.advance(days=20)
    assert asked("how many times have I had a migraine?").count("Ana had this") == 3


def test_an_old_value_is_never_shown_without_the_one_that_replaced_it(chat, writer, asked, clock):
    writer.notes = [
        note("The Harlow quote for the marquee is 450.", "450"),
        note("Harlow now want 500.", "500", kind="change", replaces="Harlow"),
    ]
    sitting(chat, ANA, "the Harlow quote for the marquee is 450")
    clock.advance(days=9)
    sitting(chat, ANA, "Harlow want 500")
    memory = asked("how much is the marquee?")
    assert "Harlow want 500" in memory
    assert "The Harlow quote" not in memory
    assert [each.text[-4:] for each in chat.recall(ANA, "marquee", kinds=["note"])] == ["500.", "450."]


def test_notes_are_found_after_the_rooms_language_changes(chat, writer):
    writer.notes = [note("The deliveries came.", "deliveries")]
    sitting(chat, ANA, "the deliveries came")
    chat.configure(hub="default", language="de")
    chat.reindex()
    assert chat.recall(ANA, "deliveries", kinds=["note"])


def test_the_card_gains_a_persons_own_words_which_only_they_can_replace(chat, writer):
    sick, cured = "threw up the whole ferry crossing, both ways", "the ferry was fine with those wristbands"
    writer.notes = [
        note("Ana is sick on a ferry crossing.", sick, kind="limit"),
        note("The ferry is fine.", "ferry is fine", kind="change", replaces="ferry"),
        note("Ana was fine on the ferry.", cured, kind="change", replaces="sick"),
    ]
    sitting(chat, IN_GROUP, sick)
    sitting(chat, RUI, "nah the ferry is fine")
    assert [(line.kind, line.text, line.origin) for line in chat.card(IN_GROUP)] == [("limit", sick, "model")]
    assert chat.card(RUI) == []
    sitting(chat, IN_GROUP, cured)
    assert chat.card(IN_GROUP) == []
