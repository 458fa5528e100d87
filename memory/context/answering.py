"""Choosing the few lines to quote to a person.

Recall is generous, because a model passes over what does not fit. A person reads every line as an answer.
"""

from collections.abc import Collection, Sequence

from akira.language.reading import read
from akira.memory.context import corrections
from akira.memory.context.gathering import TurnContext, recalled_without_prompt
from akira.memory.context.queries import MAY_FOLLOW_UP
from akira.memory.recall import question
from akira.memory.recall.talk import SILENCE
from akira.memory.services import Services
from akira.state.journal import Entry, Scope
from akira.state.results import Recalled
from akira.storage import excerpts, fact_sources, facts, journal
from akira.storage.excerpts import Excerpt
from akira.storage.sql import Tx

ITEMS_SHOWN = 3
LATER_SHOWN = 2
"""Of the corrections of one line, the latest so many are quoted with it."""
NEAR_THE_BEST = 0.6
"""A line is quoted if it has this share of the question's words that the best line has."""
SURELY_A_CORRECTION = 0.8
WORDS_REPEATED = 2


def best_lines(services: Services, scope: Scope, turn: TurnContext) -> list[Recalled]:
    """The best items, each followed by what corrected it."""
    best = _distinct(_fitting(services, scope, turn, recalled_without_prompt(services, scope, turn)))[:ITEMS_SHOWN]
    with services.db.read() as tx:
        after = {item.id: later(tx, scope, item, turn.entry) for item in best}
    following = {each.text for some in after.values() for each in some}
    return _distinct([each for item in best if item.text not in following for each in (item, *after[item.id])])


def later(tx: Tx, scope: Scope, item: Recalled, asked: Entry) -> list[Recalled]:
    """The messages that corrected this one, and the facts that replaced what it stated, oldest first."""
    key = journal.key_of(tx, scope.room, item.id) if item.kind == "message" else None
    if key is None:
        return []
    said = excerpts.by_keys(tx, scope, corrections.of(tx, scope, [key]).get(key, set()) - {asked.key}).values()
    newer = facts.by_keys(tx, scope.room, fact_sources.replacing(tx, scope.room, [key]).get(key, ()))
    names, score = facts.speakers(tx, scope.room, {fact.person for fact in newer}), item.score
    found = [
        Recalled(kind="message", id=each.id, text=each.text, author=each.speaker, at=each.sent_at, score=score)
        for each in sorted(said, key=lambda each: (each.sent_at, each.key))
        if _overlap(each.text, asked.text) or _plainly_corrects(each, item)
    ]
    found += [
        Recalled(kind="fact", id=fact.id, text=fact.text, author=names.get(fact.person), at=fact.said_at, score=score)
        for fact in newer
    ]
    return _distinct(found)[-LATER_SHOWN:]


def _fitting(services: Services, scope: Scope, turn: TurnContext, items: Sequence[Recalled]) -> list[Recalled]:
    """The items that the strongest kind of tie binds to the message."""
    text, zone = turn.entry.text, scope.profile.zone
    asked = question.read(text, services.now(), zone)
    # An episode repeats its messages, and an earlier question answers nothing.
    episodes = [item for item in items if item.kind == "episode"]
    told = [item for item in items if item.kind != "episode" and not _only_asks(item)]
    by_words = _with_answers(_sharing(asked.words, [item for item in items if item.kind != "episode"]), told)
    if by_words:
        return [*told[:1], *by_words] if services.models.embedder else by_words  # the best may share no word
    if asked.periods:
        return episodes or told
    if not (read(text).is_question or asked.asks_memory):
        return []
    about = read(f"{turn.summary.resolved} {turn.reply_context['text']}").terms
    # Recall also knows misspellings and near words. But for a follow-up, its best may belong to the turn before.
    is_alone = read(text).signals["follow_up"] < MAY_FOLLOW_UP and turn.summary.resolved == text
    guess = told[:1] if is_alone or services.models.embedder else []
    return [item for item in told if item.kind != "message"] or _sharing(about, told) or guess or episodes


def _sharing(terms: Collection[str], items: Sequence[Recalled]) -> list[Recalled]:
    """Those that have the most of these terms, in their text or as their author's name."""
    shared = {
        item.id: len({*read(item.text).terms, *read(item.author or "").terms}.intersection(terms)) for item in items
    }
    least = max(NEAR_THE_BEST * max(shared.values(), default=0), 1)
    return sorted((item for item in items if shared[item.id] >= least), key=lambda item: -shared[item.id])


def _with_answers(matches: Sequence[Recalled], told: Sequence[Recalled]) -> list[Recalled]:
    """A message that ends in a question is followed by its answer, which recall gives the same score."""
    found = []
    for item in matches:
        found += [] if _only_asks(item) else [item]
        if item.kind == "message" and item.text.rstrip().endswith("?"):
            found += [each for each in told if each.score == item.score and each.at and item.at and each.at > item.at][
                :1
            ]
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


def _only_asks(item: Recalled) -> bool:
    text = item.text.rstrip()
    return item.kind == "message" and text.endswith("?") and not any(stop in text for stop in (". ", "! "))
