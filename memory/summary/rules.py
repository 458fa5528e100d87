"""The rule pass: folds one message into a conversation's mind. No model, no storage."""

from collections.abc import Iterable, Sequence

from akira.memory.quoting import clipped
from akira.memory.summary import persona, topics
from akira.memory.summary.phrases import Part
from akira.memory.summary.reading import Reading, read
from akira.memory.summary.referents import named, referent
from akira.memory.summary.replies import Reply, skim
from akira.memory.summary.signs import evades, signs
from akira.memory.summary.topics import Move, Step
from akira.state.journal import Entry, Links
from akira.state.summary import LONGEST_ITEM, LONGEST_RESOLVED, MOST_IN_PATH, MOST_ITEMS, Mind

RELEVANCE = {Move.NEW: 1.0, Move.RETURN: 1.0, Move.DRIFT: 0.9, Move.STAY: 0.9, Move.FOLLOW_UP: 0.8, Move.CHATTER: 0.1}
REPLY_RELEVANCE = 0.8
SHORTEST_EXPLANATION = 25
"""Characters that a reply needs before the user is taken to have learnt from it."""
REPLY_READ = 300
"""An answer gives its name, or says that it has none, at its start."""


def hear_user(mind: Mind, entry: Entry, reading: Reading, contradictions: Sequence[str] = ()) -> Links:
    summary, before = mind.summary, mind.summary.topic
    shown = set() if entry.forwarded else signs(reading.text, reading.grammar.code)
    step = resolve(mind, entry, reading)
    topic = mind.focus.topic
    if not entry.forwarded and entry.text:
        persona.observe(mind, reading, shown)
    if "withdraws" in shown and mind.waiting:
        mind.waiting.popitem()
    elif step.move is not Move.CHATTER and (reading.asks or reading.requests) and not entry.forwarded:
        _ask(mind, entry.key, item(summary.resolved))
    if "knows" in shown:
        summary.known = extended(summary.known, [summary.resolved])
    retracted = [entry.text] if "retracts" in shown else []
    summary.contradictions = extended(summary.contradictions, contradictions or retracted)
    summary.open_questions = list(mind.waiting.values())
    mind.turns += 1
    parent = entry.quoted or (topic.message if topic else None)
    if step.move is not Move.CHATTER:
        summary.key_message = item(summary.resolved)
        summary.subtopics = extended(summary.subtopics, _sides(mind, reading))
        mind.topic_at = entry.sent_at
        if topic:
            topic.message = entry.key
    changed = summary.topic not in (None, before) and step.move is not Move.DRIFT
    return Links(parent, summary.topic, changed, RELEVANCE[step.move])


def resolve(mind: Mind, entry: Entry, reading: Reading) -> Step:
    """Move the focus, and make the message self-contained."""
    step = topics.advance(mind.focus, reading)
    unsaid = step.unsaid
    if step.move is Move.CHATTER and entry.quote is not None and reading.asks and mind.focus.topic:
        unsaid = [mind.focus.topic.text]
    text = clipped(entry.text, LONGEST_RESOLVED)
    mind.summary.resolved = f"{text} ({', '.join(unsaid)})".lstrip() if unsaid else text
    mind.last_said = entry.key
    show_topic(mind)
    return step


def hear_bot(mind: Mind, entry: Entry, language: str) -> Links:
    summary, topic = mind.summary, mind.focus.topic
    reply = skim(entry.text[:REPLY_READ], language)
    asked = entry.answers or mind.last_said
    only_asks_back = "?" in reply.text and not any(mark in reply.text.replace("...", "") for mark in ".!\n")
    if not evades(reply.text[: REPLY_READ // 3], reply.grammar.code):
        if asked == mind.last_said:
            topics.hear(mind.focus, reply)
            mind.focus.asked_back = entry.text.rstrip().endswith("?") and topic is not None and topic.message == asked
        if not only_asks_back:
            _answer(mind, asked, reply)
    if topic and asked == topic.message:
        topic.message = entry.key
    return Links(entry.answers or mind.last_said, summary.topic, False, REPLY_RELEVANCE)


def recall_quote(mind: Mind, text: str, topic: str | None, from_bot: bool, language: str) -> None:
    """Bring back what a quoted message was about: the topic that it was filed under, or else what its text says."""
    focus, quote = mind.focus, read(text, language)
    if topic:
        topics.turn_to(
            focus, next((each for each in focus.topics if each.text == topic), None) or named(topic, language)
        )
    elif old := next((each for each in focus.topics if each.stems and quote.said.issuperset(each.stems)), None):
        topics.turn_to(focus, old)
    elif phrase := quote.subject or next((each for each in quote.phrases if each.is_specific), None):
        topics.turn_to(focus, referent(quote, phrase))
    if from_bot:
        topics.hear(focus, skim(text[:REPLY_READ], language))


def show_topic(mind: Mind) -> None:
    summary, topic = mind.summary, mind.focus.topic
    text = topic.text if topic else None
    if text != summary.topic:
        summary.topic, summary.subtopics = text, []
        if text:
            summary.path = [*summary.path, text][-MOST_IN_PATH:]


def item(text: str) -> str:
    return clipped(" ".join(clipped(text, LONGEST_RESOLVED).split()), LONGEST_ITEM)


def extended(items: list[str], more: Iterable[str]) -> list[str]:
    """The latest few, each once."""
    latest = {text.casefold(): text for text in reversed([*items, *map(item, more)])}
    return list(latest.values())[:MOST_ITEMS][::-1]


def _ask(mind: Mind, key: int, question: str) -> None:
    others = [pair for pair in mind.waiting.items() if pair[1].casefold() != question.casefold()]
    mind.waiting = dict([*others, (key, question)][-MOST_ITEMS:])


def _answer(mind: Mind, asked: int | None, reply: Reply) -> None:
    """Close the question that was replied to, and any other whose words the reply takes up."""
    for key, question in list(mind.waiting.items()):
        if key == asked or _takes_up(reply, question):
            del mind.waiting[key]
            if len(reply.text) >= SHORTEST_EXPLANATION:
                mind.summary.known = extended(mind.summary.known, [question])
    mind.summary.open_questions = list(mind.waiting.values())


def _takes_up(reply: Reply, question: str) -> bool:
    stems = reply.stems
    if stems.isdisjoint(skim(question, reply.grammar.code).nouns or stems):  # most differ plainly, and parsing is slow
        return False
    reading = read(question, reply.grammar.code)
    wanted = reading.stems(reading.words)
    return bool(wanted) and stems.issuperset(wanted)


def _sides(mind: Mind, reading: Reading) -> list[str]:
    topic = set(mind.focus.topic.stems) if mind.focus.topic else set()
    told = [phrase for phrase in reading.phrases if phrase.aspect or phrase.part is not Part.ASKED]
    parts = [words for phrase in told for words in (phrase.aspect, phrase.words) if words]
    return [reading.spell(words) for words in parts if topic and topic.isdisjoint(reading.stems(words))]
