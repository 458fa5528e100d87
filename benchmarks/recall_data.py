"""The data sets of the recall benchmark, as chats with questions."""

import json
import random
import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

TUNED_ON = {"26", "41", "43", "47", "49"}
TYPO_RATE = 0.08
UNANSWERABLE = 5
SURNAMES = ["Almeida", "Okafor"]

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-ZÀ-Ú\[])")
_WRITTEN_DATE = re.compile(r"\b(?:(\d\d?) ([A-Z][a-z]+)|([A-Z][a-z]+) (\d\d?)),? ?(\d{4})")


@dataclass(frozen=True)
class Line:
    id: str
    speaker: str
    text: str
    sent_at: datetime


@dataclass(frozen=True)
class Question:
    text: str
    evidence: frozenset[str]
    answer: str = ""


@dataclass(frozen=True)
class Chat:
    name: str
    lines: list[Line]
    questions: list[Question]
    language: str = "en"


def locomo(folder: Path) -> list[Chat]:
    """One chat for each JSON file of LoCoMo (Maharana et al., 2024), less the questions that have no answer."""
    return [_locomo_chat(path) for path in sorted(folder.glob("*.json"))]


def faquad(path: Path) -> Chat:
    """FaQuAD (Sayama et al., 2019): each sentence is a message, and each paragraph is sent on a day of its own."""
    lines: list[Line] = []
    questions = []
    paragraphs = [part for article in json.loads(path.read_text("utf-8"))["data"] for part in article["paragraphs"]]
    for day, paragraph in enumerate(paragraphs):
        text = paragraph["context"]
        starts = [0, *(match.end() for match in _SENTENCE_END.finditer(text))]
        for number, (start, end) in enumerate(zip(starts, [*starts[1:], len(text)], strict=True)):
            sent_at = datetime(2019, 1, 1, tzinfo=UTC) + timedelta(days=day, seconds=30 * number)
            lines.append(Line(f"{day}:{number}", "Leitor", text[start:end].strip(), sent_at))
        for asked in paragraph["qas"]:
            number = sum(start <= asked["answers"][0]["answer_start"] for start in starts) - 1
            questions.append(Question(asked["question"], frozenset([f"{day}:{number}"])))
    return Chat("faquad", lines, questions, "pt")


def as_typed(chat: Chat, seed: int = 0) -> Chat:
    """The chat as if typed on a phone: a message a sentence, typos, full and misspelt names, numeric dates.

    Of a message that was evidence, the sentence that shares most words with the answer and question now is.
    """
    chance = random.Random(seed)
    speakers = sorted({line.speaker for line in chat.lines})
    full_names = {name: f"{name} {SURNAMES[number % len(SURNAMES)]}" for number, name in enumerate(speakers)}
    pieces = {line.id: _SENTENCE_END.split(line.text) for line in chat.lines}
    lines = [
        Line(f"{line.id}/{n}", full_names[line.speaker], _hurried(piece, chance), line.sent_at + timedelta(seconds=n))
        for line in chat.lines
        for n, piece in enumerate(pieces[line.id])
    ]
    questions = [
        replace(
            question,
            text=_with_typos(_WRITTEN_DATE.sub(_numeric_date, question.text), chance),
            evidence=frozenset(f"{id_}/{_telling_piece(pieces[id_], question)}" for id_ in question.evidence),
        )
        for question in chat.questions
    ]
    return Chat(chat.name, lines, questions)


def _locomo_chat(path: Path) -> Chat:
    data = json.loads(path.read_text("utf-8"))
    lines = []
    for session in sorted(int(key[8:]) for key in data if re.fullmatch(r"session_\d+", key)):
        opened = datetime.strptime(f"{data[f'session_{session}_date_time']} Z", "%I:%M %p on %d %B, %Y %z")
        for number, turn in enumerate(data[f"session_{session}"]):
            photo = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            sent_at = opened + timedelta(seconds=30 * number)
            lines.append(Line(turn["dia_id"], turn["speaker"], turn["text"] + photo, sent_at))
    ids = frozenset(line.id for line in lines)
    questions = [
        Question(asked["question"], evidence, str(asked["answer"]))
        for asked in data["qa"]
        if asked["category"] != UNANSWERABLE
        and (evidence := ids.intersection(re.findall(r"D\d+:\d+", " ".join(asked.get("evidence", [])))))
    ]
    return Chat(path.stem, lines, questions)


def _hurried(text: str, chance: random.Random) -> str:
    return _with_typos(text.lower().rstrip(".!?") if chance.random() < 0.5 else text, chance)


def _with_typos(text: str, chance: random.Random) -> str:
    def slip(match: re.Match[str]) -> str:
        word = match[0]
        if chance.random() >= TYPO_RATE:
            return word
        at, letter = chance.randrange(1, len(word) - 1), chance.choice("abcdefghijklmnopqrstuvwxyz")
        pair = word[at : at + 2]
        return word[:at] + chance.choice([pair[1], pair[::-1], letter + pair[1], letter + pair]) + word[at + 2 :]

    return re.sub(r"[^\W\d_]{4,}", slip, text)


def _numeric_date(match: re.Match[str]) -> str:
    try:
        day = datetime.strptime(f"{match[1] or match[4]} {match[2] or match[3]} {match[5]} Z", "%d %B %Y %z")
    except ValueError:
        return match[0]
    return f"{day:%d.%m.%Y}"


def _telling_piece(pieces: list[str], question: Question) -> int:
    def beginnings(text: str) -> set[str]:
        return {word[:5] for word in re.findall(r"\w{4,}", text.lower())}

    def worth(piece: str) -> tuple[int, int]:
        found = beginnings(piece)
        return 2 * len(found & beginnings(question.answer)) + len(found & beginnings(question.text)), len(piece)

    return pieces.index(max(pieces, key=worth))
