"""The answers benchmark, through the real Mistral client against a stand-in."""

import json
from datetime import UTC, datetime

import pytest

from benchmarks import answers, baselines, conversations, lookups
from benchmarks.conversations import Question
from tests.support.mistral import CallTool, Failure

COMMAND = ["--model", "mistral:small", "--everyday", "chat.jsonl", "--set", "embeddings=none"]
NO_NOTES = ["--set", "summary_model=none", "--set", "model_retries=0"]


@pytest.fixture(autouse=True)
def chat_file(own_folder, tmp_path):
    def asked(text, answer):
        common = {"type": "question", "kind": "detail", "user": "u", "asked_at": "2026-04-01T09:00:00"}
        return {**common, "text": text, "standalone": True, "need": [[answer]], "answer": [answer], "searches": [text]}

    texts = ["the boiler engineer is Pritchard", "the gate is painted turquoise", *(f"line {n}" for n in range(20))]
    records = [{"type": "meta", "group": None, "tz": "UTC", "language": "en", "persona": "You help."}]
    for n, text in enumerate(texts):
        said = {"id": f"m{n}", "user": "u", "name": "Jo", "sent_at": f"2026-03-01T09:{n:02}:00", "text": text}
        records.append({"type": "message", **said, "reply": "Noted." if n % 4 == 0 else None})
    records += [asked("who is the boiler engineer?", "Pritchard"), asked("how is the gate painted?", "turquoise")]
    records.append({"type": "unanswerable", "user": "u", "text": "what is the alarm code?"})
    (tmp_path / "chat.jsonl").write_text("\n".join(map(json.dumps, records)))
    return tmp_path / "chat.jsonl"


def parrot(request):
    """It searches once where it can, and says what it was shown on the subject."""
    asked = next(each["content"] for each in reversed(request["messages"]) if each["role"] == "user").splitlines()[-1]
    if "tools" in request and request["messages"][-1]["role"] == "user":
        return CallTool("search_memory", {"queries": [asked]})
    known = {"boiler": "Pritchard", "gate": "turquoise"}
    shown = [word for subject, word in known.items() if subject in asked and word in json.dumps(request["messages"])]
    return " ".join(shown) or "UNKNOWN"


def test_a_system_is_right_only_where_its_prompt_held_the_answer(mistral, capsys):
    mistral.answer = parrot
    answers.main([*COMMAND, *NO_NOTES])
    table = capsys.readouterr().out
    assert "| akira | 2 of 2 | 0 | 0 | 1 of 1 | 2.0 | 60 | 14 | 0 | 0 |" in table
    assert "| bm25 | 2 of 2 | 0 | 0 | 1 of 1 | 1.0 | 30 | 7 | 0 | 0 |" in table
    assert "| latest | 0 of 2 | 0 | 2 | 1 of 1 |" in table


def test_a_stopped_run_goes_on_without_paying_for_an_answer_twice(mistral, capsys):
    command = [*COMMAND, *NO_NOTES, "--systems", "akira", "--set", "memory_tool=false"]
    mistral.script, mistral.answer = [parrot, Failure(401)], parrot
    with pytest.raises(SystemExit, match="goes on from here"):
        answers.main(command)
    answers.main(command)
    assert len(mistral.requests) == 4
    assert "| akira | 2 of 2 |" in capsys.readouterr().out


def test_a_judge_decides_in_place_of_the_expected_words(mistral, capsys):
    mistral.script = ["Some Welshman", "RIGHT", "turquoise", "Wrong.", "1234", "WRONG"]
    answers.main([*COMMAND, "--systems", "latest", "--judge", "mistral:large"])
    assert [request["model"] for request in mistral.requests] == ["small", "large"] * 3
    assert "| latest | 1 of 2 | 1 | 0 | 0 of 1 |" in capsys.readouterr().out


def test_what_memory_spends_is_reported_apart(mistral, capsys):
    answers.main([*COMMAND, "--systems", "akira", "--set", "memory_tool=false"])
    calls = len(mistral.requests) - 3
    assert calls > 0
    assert f"| 30 | 7 | {calls} | {calls * 37} |" in capsys.readouterr().out


def test_the_lookups_benchmark_counts_a_search(capsys):
    lookups.main(["--everyday", "chat.jsonl"])
    assert "| eager | 2 | 1.00 | 2.0 |" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("expected", "answer", "right"),
    [
        ("7 May 2023", "It was on May 7, 2023.", True),
        ("7 May 2023", "On 17 May 2023.", False),
        ("6500", "£6,500", True),
        ("painting", "She paints.", True),
        ("four", "fourteen", False),
    ],
)
def test_expected_words_count_in_any_order_and_only_whole(expected, answer, right):
    question = Question(text="?", kind="any", asked_at=datetime.now(UTC), answers=(expected,))
    assert answers.holds_expected(question, answer) is right


def test_a_baseline_stays_within_its_budget_and_shows_the_best_hit_first(chat_file):
    [chat] = conversations.everyday(chat_file)
    shown = baselines.context(chat.lines, ["m1", "m0"], 140)
    assert len(shown) <= 140
    assert "turquoise" in shown
    assert "Pritchard" not in shown
