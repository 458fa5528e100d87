"""Choosing the few lines to quote to a person.

Recall is generous, because a model passes over what does not fit. A person reads every line as an answer.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import pairwise

from akira.language import lexicon
from akira.language.reading import read
from akira.language.signals import LIKELY
from akira.memory import changes
from akira.memory.context.gathering import TurnContext, recalled_without_prompt
from akira.memory.context.lines import is_passage
from akira.memory.context.queries import MAY_FOLLOW_UP, is_recall_off
from akira.memory.facts import tags
from akira.memory.recall import question, searching
from akira.memory.recall.question import Question
from akira.memory.recall.talk import SILENCE
from akira.memory.services import Services
from akira.state.journal import Entry, Scope
from akira.state.memories import StoredFact
from akira.state.results import Recalled
from akira.storage import excerpts, journal, memories
from akira.storage.excerpts import Excerpt
from akira.storage.sql import Tx

ITEMS_SHOWN = 3
LATER_SHOWN = 2
"""Of the corrections of one line, the latest so many are quoted with it."""
NEAR_THE_BEST = 0.6
"""A line is quoted if it has this share of the question's words that the best line has."""
SEARCHED_ALONE = 20
SURELY_FOLLOWS_UP = 0.5
SURELY_A_CORRECTION = 0.8
WORDS_REPEATED = 2


def best_lines(services: Services, scope: Scope, turn: TurnContext) -> list[Recalled]:
    """The best items, each followed by what corrected it."""
    best = _distinct(_fitting(services, scope, turn, recalled_without_prompt(services, scope, turn)))[:ITEMS_SHOWN]
    with services.db.read() as tx:
        after = {item.id: later(tx, scope, item, turn.entry) for item in best}
    following = {each.text for some in after.values() for each in some}
    return _distinct([each for item in best if item.text not in following for each in (item, *after[item.id])])


def asks(text: str) -> bool:
    """Whether it is a question, or a request such as "tell me about the party"."""
    return read(text).is_question or _requests(text)


def later(tx: Tx, scope: Scope, item: Recalled, asked: Entry) -> list[Recalled]:
    """The messages that corrected this one, and the facts that replaced what it stated, oldest first."""
    key = journal.key_of(tx, scope.room, item.id) if item.kind == "message" else None
    if key is None:
        return []
    said = excerpts.by_keys(tx, scope, changes.corrections(tx, [key]).get(key, set()) - {asked.key}).values()
    score = item.score
    found = [
        Recalled(kind="message", id=each.id, text=each.text, author=each.speaker, at=each.sent_at, score=score)
        for each in sorted(said, key=lambda each: (each.sent_at, each.key))
        if _overlap(each.text, asked.text) or _plainly_corrects(each, item)
    ]
    found += [replace(fact, score=score) for fact in changes.newer_facts(tx, scope.room, [key]).get(key, ())]
    return _distinct(found)[-LATER_SHOWN:]


def follows_up(turn: TurnContext) -> bool:
    """Stricter than the summary, which in doubt keeps its topic."""
    return bool(turn.reply_context["text"]) or read(turn.entry.text).signals["follow_up"] >= SURELY_FOLLOWS_UP


def _fitting(services: Services, scope: Scope, turn: TurnContext, items: Sequence[Recalled]) -> list[Recalled]:
    """The items that the strongest kind of tie binds to the message: its words, its date, or what it follows up."""
    text, has_vectors = turn.entry.text, bool(services.models.embedder)
    asked = question.read(text, services.now(), scope.profile.zone)
    # An episode repeats its messages, and an earlier question answers nothing.
    episodes = [item for item in items if item.kind == "episode"]
    lines = [item for item in items if item.kind != "episode"]
    told = [item for item in lines if not _only_asks(item)]
    if not (asks(text) or asked.asks_memory):
        return _sharing(text, asked.subject, told)
    if asked.periods and asked.signals["catch_up"] >= LIKELY:  # "what did I miss?" is not about missing anything
        lines = told = [item for item in told if item.at and any(each.contains(item.at) for each in asked.periods)]
    if asked.subject and not (is_recall_off(services, scope) or asked.periods or turn.reply_context["text"]):
        # The turn's recall leans on the topic, and misses the answer to a question that has left it.
        known = {turn.entry.id, *(item.id for item in lines)}
        alone = searching.search(services, scope, text, limit=SEARCHED_ALONE, kinds=["message"])
        lines += [item for item in alone if item.id not in known]
    with services.db.read() as tx:
        matches = _sharing(text, asked.subject, lines, _called_for(tx, scope, turn.entry, asked, lines))
        by_words = [each for item in matches for each in _with_answer(tx, scope, item)]
    if by_words:
        return [*by_words, *told[:1]] if has_vectors else by_words  # the best by meaning may share no word
    if asked.periods:
        return episodes or [item for item in told if item.at]
    if follows_up(turn):
        return _sharing(text, read(f"{turn.summary.resolved} {turn.reply_context['text']}").terms, told)
    # Recall also knows misspellings and near words. But where it leant on the turn before, its best may belong there.
    is_alone = read(text).signals["follow_up"] < MAY_FOLLOW_UP and turn.summary.resolved == text
    return (told[:1] if is_alone or has_vectors else []) or (episodes if asked.asks_memory else [])


def _called_for(tx: Tx, scope: Scope, entry: Entry, asked: Question, items: Sequence[Recalled]) -> set[str]:
    """The ids of the facts of the kind that is asked for, as "what is my job?" asks for "I am a nurse"."""
    said = tags.phrases(entry.text)
    wanted = tags.called_for(said, personal=True)
    authors = {item.id: item.author or "" for item in items if item.kind == "fact"}
    return {
        fact.id
        for fact in memories.by_ids(tx, scope.room, StoredFact, authors)
        if (asked.about_asker and fact.person == entry.person) or _overlap(authors[fact.id], entry.text)
        if tags.asks_everything(said) or wanted.intersection(fact.tags)
    }


def _sharing(
    text: str, terms: Collection[str], items: Sequence[Recalled], called: Collection[str] = ()
) -> list[Recalled]:
    """Those with the most of these terms, in their text or as their author's name. Being `called` counts as one more.

    Among equals, one that is worded as `text` is comes first.
    """
    shared = {
        item.id: len(set(read(f"{item.author or ''} {item.text}").terms).intersection(terms)) + (item.id in called)
        for item in items
    }
    least, pairs = max(NEAR_THE_BEST * max(shared.values(), default=0), 1), set(pairwise(read(text).words))
    return sorted(
        (item for item in items if shared[item.id] >= least),
        key=lambda item: (
            -shared[item.id],
            not is_passage(item),
            -len(pairs.intersection(pairwise(read(item.text).words))),
        ),
    )


def _with_answer(tx: Tx, scope: Scope, item: Recalled) -> list[Recalled]:
    """A message that ends in a question gives way to, or is followed by, what someone else said right after it."""
    found = [] if _only_asks(item) else [item]
    asked = journal.by_id(tx, scope, item.id) if item.kind == "message" and item.text.rstrip().endswith("?") else None
    if asked is None:
        return found
    for reply in journal.after(tx, scope, asked.position, 1):
        is_soon = 0 <= (reply.sent_at - asked.sent_at).total_seconds() <= SILENCE
        is_another = (reply.role, reply.person) != (asked.role, asked.person)
        answer = replace(item, id=reply.id, text=reply.text, author=reply.speaker, at=reply.sent_at)
        if is_soon and is_another and reply.is_evidence and not _only_asks(answer):
            found.append(answer)
    return found


def _distinct(items: Sequence[Recalled]) -> list[Recalled]:
    """A fact is a piece of its message, so only the first of the two is kept."""
    kept: list[Recalled] = []
    for item in items:
        same_source = (each for each in kept if (each.author, each.at) == (item.author, item.at))
        if not any(item.text in each.text or each.text in item.text for each in same_source):
            kept.append(item)
    return kept


def _plainly_corrects(message: Excerpt, item: Recalled) -> bool:
    """Memory links a correction even in doubt. Here it must be sure, and follow soon or repeat some of the words."""
    signals = read(message.text).signals
    is_soon = item.at is not None and (message.sent_at - item.at).total_seconds() <= SILENCE
    is_sure = max(signals["correction"], signals["retraction"]) >= SURELY_A_CORRECTION
    return is_sure and (is_soon or _overlap(message.text, item.text) >= WORDS_REPEATED)


def _overlap(one: str, other: str) -> int:
    return len(set(read(one).terms).intersection(read(other).terms))


def _requests(text: str) -> bool:
    openings = tuple(f"{each}_" for data in lexicon("replies").values() for each in data.get("requests", "").split())
    return f"{'_'.join(read(text).words[:3])}_".startswith(openings)


def _only_asks(item: Recalled) -> bool:
    text = item.text.rstrip()
    is_asking = text.endswith("?") or _requests(text)
    return item.kind == "message" and is_asking and not any(stop in text for stop in (". ", "! "))
