"""The rule pass: folds one message into a conversation's state. No model, no storage."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from akira.language.grammar import DETERMINERS
from akira.language.reading import read
from akira.language.signals import LIKELY
from akira.memory.quoting import clipped
from akira.memory.summary import persona, topics
from akira.memory.summary.persona import evades, signs
from akira.memory.summary.phrases import Part
from akira.memory.summary.reading import Gap, Parse, parse
from akira.memory.summary.referents import Reply, named, referent, skim
from akira.memory.summary.topics import Move, Step
from akira.state.journal import Entry, Links
from akira.state.summary import LONGEST_ITEM, LONGEST_RESOLVED, MOST_IN_PATH, MOST_ITEMS, SummaryState

RELEVANCE = {Move.NEW: 1.0, Move.RETURN: 1.0, Move.DRIFT: 0.9, Move.STAY: 0.9, Move.FOLLOW_UP: 0.8, Move.CHATTER: 0.1}
REPLY_RELEVANCE = 0.8
SHORTEST_EXPLANATION = 25
"""Characters that a reply needs before the user is taken to have learnt from it."""
SHORTEST_ACCOUNT = 50
SIDES_TOLD = 3
"""A first answer of that many characters gives a topic up to this many subtopics."""
REPLY_READ = 300
"""An answer gives its name, or says that it has none, at its start."""
HEADINGS_READ = 3000

_HEADING = re.compile(r"(?:\*\*|^#{1,4} )(\w[\w -]{2,40}):?(?:\*\*|$)", re.MULTILINE)


def hear_user(
    state: SummaryState, entry: Entry, parsed: Parse, contradictions: Sequence[str] = (), gap: Gap = Gap.NONE
) -> Links:
    summary, before = state.summary, state.summary.topic
    shown = set() if entry.forwarded else signs(parsed.text, parsed.grammar.code)
    step = resolve(state, entry, parsed, gap)
    if gap is Gap.SILENCE and step.move is not Move.CHATTER:
        state.waiting, summary.known, summary.contradictions = {}, [], []  # they were of that sitting
    topic = state.focus.topic
    if not entry.forwarded and entry.text:
        persona.observe(state, parsed, shown)
    if "withdraws" in shown and state.waiting:
        state.waiting.popitem()
    elif step.move is not Move.CHATTER and _wants_an_answer(parsed) and not entry.forwarded:
        _ask(state, entry.key, item(summary.resolved))
    if "knows" in shown:
        summary.known = extended(summary.known, [summary.resolved])
    corrects = not entry.forwarded and _opens_by_correcting(parsed.text)
    summary.contradictions = extended(summary.contradictions, contradictions or ([entry.text] if corrects else []))
    summary.open_questions = list(state.waiting.values())
    state.turns += 1
    parent = entry.quoted or (topic.message if topic else None)
    if step.move is not Move.CHATTER:
        summary.key_message = item(summary.resolved)
        summary.subtopics = extended(summary.subtopics, _sides(state, parsed))
        state.topic_at = entry.sent_at
        if topic:
            topic.message = entry.key
    changed = summary.topic not in (None, before) and step.move is not Move.DRIFT
    return Links(parent, summary.topic, changed, RELEVANCE[step.move])


def resolve(state: SummaryState, entry: Entry, parsed: Parse, gap: Gap = Gap.NONE) -> Step:
    """Move the focus, and make the message self-contained."""
    step = topics.advance(state.focus, parsed, gap)
    unsaid = step.unsaid
    if step.move is Move.CHATTER and entry.quote is not None and parsed.asks and state.focus.topic:
        unsaid = [state.focus.topic.text]
    text = clipped(entry.text, LONGEST_RESOLVED)
    state.summary.resolved = f"{text} ({', '.join(unsaid)})".lstrip() if unsaid else text
    state.last_said = entry.key
    show_topic(state)
    return step


def hear_bot(state: SummaryState, entry: Entry, language: str) -> Links:
    summary, topic = state.summary, state.focus.topic
    reply = skim(entry.text[:REPLY_READ], language)
    asked = entry.answers or state.last_said
    sentences = [read(reply.text[start:end]) for start, end in read(reply.text).sentences]
    only_asks_back = bool(sentences) and all(each.is_question for each in sentences)
    if not evades(reply.text[: REPLY_READ // 3], reply.grammar.code):
        if asked == state.last_said:
            topics.hear(state.focus, reply)
            state.focus.asked_back = entry.text.rstrip().endswith("?") and topic is not None and topic.message == asked
        if not only_asks_back:
            _answer(state, asked, reply)
    if topic and asked == topic.message:
        if topic.introduced and not summary.subtopics and len(entry.text) >= SHORTEST_ACCOUNT:
            summary.subtopics = extended([], _sides_told(state, entry.text, language))
        topic.message = entry.key
    return Links(entry.answers or state.last_said, summary.topic, False, REPLY_RELEVANCE)


def recall_quote(state: SummaryState, text: str, topic: str | None, from_bot: bool, language: str) -> None:
    """Bring back what a quoted message was about: the topic that it was filed under, or else what its text says."""
    focus, quote = state.focus, parse(text, language)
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


def show_topic(state: SummaryState) -> None:
    summary, topic = state.summary, state.focus.topic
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


def _opens_by_correcting(text: str) -> bool:
    first = (read(text[start:end]).signals for start, end in read(text).sentences[:1])
    return any(max(signals["correction"], signals["retraction"]) >= LIKELY for signals in first)


def _wants_an_answer(parsed: Parse) -> bool:
    """A question, and not a greeting or an instruction that is put as one."""
    shared = read(parsed.text)
    return shared.is_question and max(shared.signals["small_talk"], shared.signals["instruction"]) < LIKELY


def _ask(state: SummaryState, key: int, question: str) -> None:
    others = [pair for pair in state.waiting.items() if pair[1].casefold() != question.casefold()]
    state.waiting = dict([*others, (key, question)][-MOST_ITEMS:])


def _answer(state: SummaryState, asked: int | None, reply: Reply) -> None:
    """Close the question that was replied to, and any other whose words the reply takes up."""
    for key, question in list(state.waiting.items()):
        if key == asked or _takes_up(reply, question):
            del state.waiting[key]
            if len(reply.text) >= SHORTEST_EXPLANATION:
                state.summary.known = extended(state.summary.known, [question])
    state.summary.open_questions = list(state.waiting.values())


def _takes_up(reply: Reply, question: str) -> bool:
    stems = reply.stems
    if stems.isdisjoint(skim(question, reply.grammar.code).nouns or stems):  # most differ plainly, and parsing is slow
        return False
    parsed = parse(question, reply.grammar.code)
    wanted = parsed.stems(parsed.words)
    return bool(wanted) and stems.issuperset(wanted)


def _sides_told(state: SummaryState, text: str, language: str) -> list[str]:
    """What the bot's account of the topic speaks of: its headings, or else the things that its opening names."""
    topic = (state.summary.topic or "").casefold()
    if headings := [each.strip() for each in _HEADING.findall(text[:HEADINGS_READ]) if each.casefold() not in topic]:
        return headings[:SIDES_TOLD]
    answer = parse(text[:REPLY_READ], language)
    # An unlisted verb passes for a noun, but only a verb has an article straight after it.
    verbs = {word.start for word, after in pairwise(answer.words) if after.tag in DETERMINERS}
    answer.phrases = [
        each
        for each in answer.phrases
        if each.aspect or len(each.words) > 1 or (each.is_specific and each.words[0].start not in verbs)
    ]
    return list(dict.fromkeys(_sides(state, answer)))[:SIDES_TOLD]


def _sides(state: SummaryState, parsed: Parse) -> list[str]:
    topic = set(state.focus.topic.stems) if state.focus.topic else set()
    told = [phrase for phrase in parsed.phrases if phrase.aspect or phrase.part is not Part.ASKED]
    parts = [words for phrase in told for words in (phrase.aspect, phrase.words) if words]
    return [parsed.spell(words) for words in parts if topic and topic.isdisjoint(parsed.stems(words))]
