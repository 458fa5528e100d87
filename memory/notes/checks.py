"""Keeping only the notes that a stretch of talk bears out, under the name of whoever said it."""

from collections.abc import Sequence
from dataclasses import dataclass

from akira.language import words
from akira.language.reading import read
from akira.memory.notes.grounding import Basis, guessed, is_borne_out, terms_of
from akira.memory.notes.request import Draft, Stretch, Written, is_promise
from akira.state.errors import ModelError
from akira.state.journal import Entry
from akira.state.memories import StoredCardLine, StoredNote

MOST_NOTES = 30
MOST_SOURCES = 12
MOST_WORDS = 10
LONGEST_WORD = 30
PERSONAL = frozenset({"instruction", "address", "limit", "relation", "detail"})
"""Only its author can replace a note of these kinds."""
ASKED = frozenset({"instruction", "address", "promise"})
"""The kinds that a question can give, as "can you call me Bia?" does."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Checked:
    body: StoredNote
    main: Entry
    """The message that says most of it."""
    cited: list[Entry]
    borrowed: set[int]
    """The keys of other messages that its words may have come from."""
    replaces: StoredNote | None


def checked_notes(stretch: Stretch, answer: Written) -> list[Checked]:
    """Raises ModelError if the answer has notes and none of them holds."""
    kept = {each.body.text: each for draft in answer.notes[:MOST_NOTES] if (each := _checked(stretch, draft))}
    if answer.notes and not kept and stretch.reaches is not None:
        raise ModelError("none of the model's notes was borne out by the messages")
    return list(kept.values())


def checked_endings(stretch: Stretch, answer: Written) -> list[tuple[StoredCardLine, Entry]]:
    """Each card line that ends, with the message that ends it. Only its own person's words can.

    A limit, such as an allergy, ends only by a later message about the same thing, and is never judged idle.
    """
    lines, entries, found = dict(enumerate(stretch.card, 1)), dict(enumerate(stretch.entries, 1)), []
    for line, entry in ((lines.get(each.line), entries.get(each.message)) for each in answer.ended):
        if not (line and entry and entry.key in stretch.new and entry.person == line.person):
            continue
        is_later = entry.sent_at > line.said_at and (entry.key in stretch.own or line.by_bot)
        is_on_it = terms_of(line.text, stretch.language) & terms_of(entry.text, stretch.language)
        if (is_later and is_on_it) if line.kind == "limit" else (is_later or entry.key == line.message):
            found.append((line, entry))
    return found


def checked_summary(stretch: Stretch, answer: Written) -> str | None:
    """The account goes with any edit of its own sitting and of no other, so it may hold no word of another's notes."""
    text, language = " ".join(answer.summary.split()), stretch.language
    people = [entry for entry in stretch.sitting if entry.role == "user"]
    unsaid = terms_of(text, language) - terms_of(" ".join(f"{each.speaker} {each.text}" for each in people), language)
    if unsaid & (_guesses(stretch) | terms_of(" ".join(note.text for note in stretch.earlier), language)):
        return None
    return text if is_borne_out(text, [_source(stretch, entry) for entry in people], language) else None


def _checked(stretch: Stretch, draft: Draft) -> Checked | None:
    if not draft.sources or len(draft.sources) > MOST_SOURCES:
        return None
    if not all(1 <= number <= len(stretch.entries) for number in draft.sources):
        return None
    text, language = " ".join(draft.text.split()), stretch.language
    own = terms_of(text, language)
    cited = [stretch.entries[number - 1] for number in sorted(set(draft.sources))]
    evidence = [entry for entry in cited if _is_evidence(stretch, draft, entry, cited)]
    if not evidence or stretch.new.isdisjoint(entry.key for entry in cited):
        return None
    if draft.kind not in ASKED and all(_only_asks(_said(stretch, entry)) for entry in evidence):
        return None
    # A promise is its maker's. Anything else is a person's, also where they took up the bot's suggestion.
    speakers = evidence if draft.kind == "promise" else [entry for entry in evidence if entry.role == "user"]
    main = max(speakers, key=lambda entry: len(own & terms_of(_said(stretch, entry), language)))
    replaced = _replaced(stretch, draft, own, main)
    sources = [_source(stretch, entry) for entry in evidence]
    if not own & terms_of(" ".join(source.text for source in sources), language):
        return None
    if replaced:
        sources.append(Basis(replaced.text, replaced.said_at.astimezone(stretch.zone).date()))
    unsaid = own - terms_of(" ".join(f"{source.speaker} {source.text}" for source in sources), language)
    if unsaid & _guesses(stretch) or not is_borne_out(text, sources, language):
        return None
    if _credits_another(stretch, text, evidence):
        return None
    asked_with = [word for word in dict.fromkeys(words(draft.words)) if word.isalpha() and len(word) <= LONGEST_WORD]
    body = StoredNote(
        member=stretch.episode.member,
        kind=draft.kind,
        text=text,
        words=" ".join(asked_with[:MOST_WORDS]),
        author=main.speaker,
        person=main.person,
        said_at=max(entry.sent_at for entry in evidence),
    )
    return Checked(body=body, main=main, cited=cited, borrowed=_borrowed(stretch, body, cited), replaces=replaced)


def _is_evidence(stretch: Stretch, draft: Draft, entry: Entry, cited: Sequence[Entry]) -> bool:
    """The bot's words may be a guess or repeat what was recalled. They count as a promise, or once someone agrees."""
    if entry.role == "user":
        return entry.key in stretch.own
    if draft.kind == "promise":
        return is_promise(entry)
    following = stretch.entries[stretch.entries.index(entry) + 1 :][:1]
    agrees = any(each in cited and each.key in stretch.own and not read(each.text).is_question for each in following)
    return draft.kind == "decision" and agrees


def _replaced(stretch: Stretch, draft: Draft, own: set[str], main: Entry) -> StoredNote | None:
    if not 1 <= draft.replaces <= len(stretch.earlier):
        return None
    old = stretch.earlier[draft.replaces - 1]
    subject = terms_of(f"{old.text} {old.words}", stretch.language) - terms_of(old.author or "", stretch.language)
    is_anothers = old.kind in PERSONAL and (old.person != main.person or main.role != "user")
    return old if own & subject and old.said_at <= main.sent_at and not is_anothers else None


def _credits_another(stretch: Stretch, text: str, evidence: Sequence[Entry]) -> bool:
    """Whether the note is about one speaker, while what it tells was said by another, who did not name them."""
    names = {entry.person: set(words(entry.speaker)) for entry in stretch.entries if entry.speaker}
    first = next((word for word in words(text) if any(word in name for name in names.values())), None)
    if first is None:
        return False
    told = terms_of(text, stretch.language) - terms_of(" ".join(map(" ".join, names.values())), stretch.language)
    theirs = others = 0
    for entry in evidence:
        said = _said(stretch, entry)
        shared = len(told & terms_of(said, stretch.language))
        if entry.role == "assistant" or first in names[entry.person] or first in words(said):
            theirs = max(theirs, shared)
        elif not read(said).is_question:
            others = max(others, shared)
    return others > 0 and not theirs


def _borrowed(stretch: Stretch, body: StoredNote, cited: Sequence[Entry]) -> set[int]:
    """The model saw more than it cites. Every word that it could have taken from there is tied to a message."""
    unexplained = terms_of(f"{body.text} {body.words}", stretch.language)
    keys = set()
    for entry in (*cited, *stretch.entries):
        if shared := unexplained & terms_of(f"{entry.speaker or ''} {entry.text}", stretch.language):
            keys.add(entry.key)
            unexplained -= shared
    for note in stretch.earlier:
        if shared := unexplained & terms_of(note.text, stretch.language):
            keys.update(stretch.depended_on[note.key])
            unexplained -= shared
    return keys


def _guesses(stretch: Stretch) -> set[str]:
    return guessed((entry.text for entry in stretch.entries if entry.role == "assistant"), stretch.language)


def _only_asks(text: str) -> bool:
    return all(read(text[start:end]).is_question for start, end in read(text).sentences)


def _said(stretch: Stretch, entry: Entry) -> str:
    return stretch.own.get(entry.key, entry.text)


def _source(stretch: Stretch, entry: Entry) -> Basis:
    """A note on the bot's words may name the person to whom it said them."""
    name = entry.speaker or next((e.speaker for e in stretch.entries if e.person == entry.person and e.speaker), "")
    return Basis(_said(stretch, entry), entry.sent_at.astimezone(stretch.zone).date(), name)
