"""Tags: which a fact has, and which a question calls for."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from akira.language import lexicon, words
from akira.language.terms import terms
from akira.memory.facts.clauses import Claim

OperatorTags = Mapping[str, Sequence[str]]

LONGEST_PHRASE = 4
MOST_WORDS = 300

# The kinds of slot that each tag covers.
KINDS = {
    "name": "name nickname",
    "age": "age",
    "birthday": "birthday",
    "home": "home address household",
    "origin": "origin nationality",
    "work": "job employer workplace field business",
    "study": "studies school student degree learning",
    "family": "relationship relative relative_name relative_age relative_birthday",
    "pets": "pet pet_name",
    "health": "allergy condition medication smoking measure fear",
    "diet": "diet avoids allergy",
    "likes": "taste favourite team hobby",
    "preferences": "preference",
    "goals": "goal",
    "numbers": "figure measure",
    "contact": "contact",
    "languages": "language",
    "religion": "religion",
    "belongings": "vehicle",
    "notes": "note detail",
}


def kind_of(slot: str) -> str:
    return slot.partition(":")[0]


def tag_terms(tags: Iterable[str]) -> set[str]:
    """The index terms of tags. One that is not built in is found by the words of its name."""
    return {mark for tag in tags for mark in ([f"#{tag}"] if tag in KINDS else map(named_tag, terms(tag)))}


def named_tag(term: str) -> str:
    return f"@{term}"


def tags_of(claim: Claim, operators: OperatorTags) -> tuple[str, ...]:
    """The claim's own tags, those of its kind and those that operators tie to its words."""
    kind, said = kind_of(claim.slot), phrases(claim.text)
    found = [*claim.tags, *(tag for tag, kinds in KINDS.items() if kind in kinds.split())]
    if "notes" in found:  # only its words tell what a note is about
        found += sorted(_called(said, "topics") | _called(said, "personal"))
    return tuple(dict.fromkeys([*found, *operator_tags(claim.text, operators)]))


def operator_tags(text: str, operators: OperatorTags) -> list[str]:
    """The operators' tags of which `text` has the name or one of the words."""
    present = set(terms(text)) if operators else set()
    return [
        tag
        for tag, triggers in operators.items()
        if any(needed and needed <= present for needed in (set(terms(each)) for each in (tag, *triggers)))
    ]


def phrases(text: str) -> set[str]:
    """Every run of a few folded words, also without a final s."""
    found = words(text)[:MOST_WORDS]
    runs = {" ".join(found[at : at + n]) for at in range(len(found)) for n in range(1, LONGEST_PHRASE + 1)}
    return runs | {run.removesuffix("s") for run in runs if len(run) > len("its")}


def called_for(said: set[str], *, personal: bool) -> set[str]:
    """The tags that a question with these phrases calls for. A `personal` one is known to be about a person."""
    if not personal:
        return _called(said, "topics")
    return _called(said, "personal") | _called(said, "topics")


def asks_everything(said: set[str]) -> bool:
    return not said.isdisjoint(_listed("everything"))


def is_about_self(said: set[str]) -> bool:
    return not said.isdisjoint(_listed("self"))


@cache
def generic_terms() -> frozenset[str]:
    return frozenset(term for data in lexicon("tags").values() for term in terms(data["generic"]))


def _called(said: set[str], table: str) -> set[str]:
    return {tag for tag, triggers in _triggers(table).items() if not said.isdisjoint(triggers)}


@cache
def _triggers(table: str) -> dict[str, frozenset[str]]:
    tables = [data[table] for data in lexicon("tags").values()]
    return {tag: _folded(each.get(tag, "") for each in tables) for tag in KINDS}


@cache
def _listed(name: str) -> frozenset[str]:
    return _folded(data[name] for data in lexicon("tags").values())


def _folded(sources: Iterable[str]) -> frozenset[str]:
    return frozenset(" ".join(words(phrase)) for source in sources for phrase in source.split(",") if phrase)
