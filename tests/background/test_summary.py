import asyncio
import json

import pytest

from akira import Conversation, Message
from akira.memory.summary.following import SUMMARY_INSTRUCTIONS
from akira.state.summary import MentalSummary
from tests.support.models import Gate, Scripted

ANA = Conversation(user="ana")
TURNS = ["O meu filho apanhou sarampo", "é grave?", "tem vacina?", "quanto tempo dura?", "e a febre?"]
NOTES = json.dumps({"topic": "sarampo do filho", "known": ["o sarampo tem vacina"], "emotion": "worried"})


class Notetaker:
    """A background model that counts, and answers, only the summary's requests."""

    def __init__(self, answer=NOTES):
        self.answer, self.requests = answer, []
        self.model = Scripted(answer=self._respond)

    def _respond(self, messages):
        if SUMMARY_INSTRUCTIONS not in messages[0].text:
            return "{}"
        self.requests.append(messages[1].text)
        return self.answer(messages) if callable(self.answer) else self.answer


def talk(chat, texts=TURNS):
    return [chat.process_message(ANA, text).text for text in texts]


def invoke(chat, texts):
    config = {"configurable": {"thread_id": ANA.id}}
    return [chat.graph.invoke({"messages": [("user", text)], "user": "ana"}, config) for text in texts]


def ainvoke(chat, texts):
    config = {"configurable": {"thread_id": ANA.id}}
    return [asyncio.run(chat.graph.ainvoke({"messages": [("user", text)], "user": "ana"}, config)) for text in texts]


def stream(chat, texts):
    config = {"configurable": {"thread_id": ANA.id}}
    inputs = [{"messages": [("user", text)], "user": "ana"} for text in texts]
    return [list(chat.graph.stream(each, config, stream_mode="messages")) for each in inputs]


def atalk(chat, texts):
    return [asyncio.run(chat.aprocess_message(ANA, text)) for text in texts]


@pytest.mark.parametrize("run", [talk, atalk, invoke, ainvoke, stream])
def test_replies_come_while_the_summary_model_is_blocked_and_hold_none_of_its_text(open_chat, run):
    gate = Gate(NOTES)
    chat = open_chat(summary_model=Notetaker(gate).model)
    results = run(chat, TURNS)
    assert gate.reached.wait(30)
    results += run(chat, ["ok"])
    assert chat.summary(ANA).known == []
    gate.release.set()
    chat.flush()
    assert chat.summary(ANA).known == ["o sarampo tem vacina"]
    results += run(chat, ["e depois?"])
    assert repr(results).count("Ok.") >= 7
    assert "o sarampo tem vacina" not in repr(results)
    assert "(sarampo" not in repr(results)


def test_model_refines_the_fields_that_the_rules_go_on_from(open_chat):
    chat = open_chat(summary_model=Notetaker().model)
    talk(chat)
    chat.flush()
    assert chat.summary(ANA).emotion == "worried"
    talk(chat, ["e depois?"])
    assert chat.summary(ANA).resolved == "e depois? (sarampo do filho)"


def test_at_most_one_call_in_five_turns_and_each_from_the_cursor(open_chat):
    notetaker = Notetaker()
    chat = open_chat(summary_model=notetaker.model)
    for number in range(14):
        talk(chat, [f"o sarampo do filho, dia {number}"])
        chat.flush()
    transcripts = [request.partition("Messages:")[2] for request in notetaker.requests]
    assert [transcript.count("sarampo") for transcript in transcripts] == [5, 5]


def test_turns_during_a_call_are_coalesced_and_never_overwritten(open_chat):
    gate = Gate(NOTES)
    notetaker = Notetaker(gate)
    chat = open_chat(summary_model=notetaker.model)
    talk(chat)
    assert gate.reached.wait(30)
    talk(chat, ["Fala do Namibe", "onde fica?"])
    gate.release.set()
    chat.flush()
    summary = chat.summary(ANA)
    assert (summary.topic, summary.emotion, summary.known) == ("Namibe", "neutral", ["o sarampo tem vacina"])
    assert len(notetaker.requests) == 1


BAD = [
    ValueError("down"),
    "",
    "Error 503: service unavailable",
    "{}",
    '{"topic": ["sarampo"]}',
    '{"topic": "sarampo", "emotion": "purple"}',
    '{"topic": "quantum chromodynamics"}',
    json.dumps({"topic": "sarampo " * 50}),
]


@pytest.mark.parametrize("bad", BAD)
def test_bad_answer_changes_nothing_and_is_tried_again_after_a_restart(open_chat, bad):
    failing = Notetaker(bad)
    chat = open_chat(summary_model=failing.model, model_retries=0)
    talk(chat)
    before = chat.summary(ANA)
    chat.flush()
    assert failing.requests
    assert chat.summary(ANA) == before
    chat.shutdown()

    working = Notetaker()
    chat = open_chat(summary_model=working.model)
    chat.flush()
    assert working.requests == failing.requests[:1]
    assert chat.summary(ANA).topic == "sarampo do filho"


def test_notes_that_nobody_said_are_dropped(open_chat):
    notes = json.dumps({"topic": "sarampo", "known": ["a lua é de queijo"], "subtopics": ["febre", "string"]})
    chat = open_chat(summary_model=Notetaker(notes).model)
    talk(chat)
    chat.flush()
    summary = chat.summary(ANA)
    assert summary.known == []
    assert "string" not in summary.subtopics


def test_question_that_only_the_model_noticed_is_open_until_a_reply_takes_it_up(open_chat, model):
    notes = json.dumps({"topic": "sarampo", "open_questions": ["o sarampo é grave?"]})
    chat = open_chat(summary_model=Notetaker(notes).model)
    talk(chat)
    chat.flush()
    assert chat.summary(ANA).open_questions == ["o sarampo é grave?"]
    model.answer = "O sarampo pode ser grave em bebés."
    talk(chat, ["ok"])
    assert chat.summary(ANA).open_questions == []


def test_notes_that_a_deletion_overtook_are_thrown_away(open_chat):
    gate = Gate(NOTES)
    chat = open_chat(summary_model=Notetaker(gate).model)
    talk(chat, [Message(text=TURNS[0], id="gone"), *TURNS[1:]])
    assert gate.reached.wait(30)
    chat.delete_message(ANA, "gone")
    talk(chat, ["ok"])
    gate.release.set()
    chat.flush()
    assert "sarampo" not in chat.summary(ANA).model_dump_json()


def test_listening_calls_no_model(open_chat):
    notetaker = Notetaker()
    chat = open_chat(summary_model=notetaker.model)
    for text in TURNS * 2:
        chat.listen(ANA, text)
    chat.flush()
    assert notetaker.requests == []


@pytest.mark.local_model
def test_nothing_invalid_is_stored_from_a_weak_model(open_chat):
    from langchain_huggingface import ChatHuggingFace, HuggingFacePipeline

    options = {"max_new_tokens": 100, "do_sample": False, "return_full_text": False}
    pipeline = HuggingFacePipeline.from_model_id(
        "HuggingFaceTB/SmolLM2-135M-Instruct", "text-generation", pipeline_kwargs=options
    )
    weak = ChatHuggingFace(llm=pipeline)
    notetaker = Notetaker(lambda messages: weak.invoke(messages).text)
    chat = open_chat(summary_model=notetaker.model, model_retries=0, model_timeout=300)
    talk(chat)
    chat.flush()
    summary = chat.summary(ANA)
    assert notetaker.requests
    assert "sarampo" in summary.topic or summary.topic in " ".join(TURNS)
    assert MentalSummary.model_validate(summary.model_dump()) == summary
