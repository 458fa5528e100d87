"""Carrying a memory command out, and saying what was done."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from akira.language import lexicon
from akira.memory.quoting import clipped
from akira.memory.services import Services
from akira.privacy.commands.planning import QUESTION_LASTS, Plan, Step, plan
from akira.privacy.forgetting import forget, forget_everything
from akira.privacy.messages import delete
from akira.privacy.sweeping import sweep
from akira.privacy.targets import remembered
from akira.state.card import StoredCardLine
from akira.state.facts import StoredFact
from akira.state.journal import Entry, Scope
from akira.storage import journal, offers
from akira.storage.offers import Offer, OfferKind
from akira.storage.sql import Tx

MOST_LISTED = 100
ITEM_LENGTH = 200
LOOKED_BACK = 6


class Answer(NamedTuple):
    text: str
    """What the user is told."""
    stored: str
    """What the journal keeps of it: no forgotten value."""
    revision: int = 0
    """The room's revision when the command was done."""


def answer(services: Services, scope: Scope, entry: Entry) -> Answer:
    """Carry out the command in `entry`, which is journalled already."""
    with services.db.write(scope.room) as tx:
        revision = journal.head(tx, scope.room).revision
        # What it matched a moment ago may have been removed since.
        language = scope.profile.language if scope.profile.language in lexicon("commands") else "en"
        chosen = plan(services, tx, scope, entry.text) or Plan("cancel", language)
        execution = _Execution(services, tx, scope, entry, chosen)
        given = execution.run()
        given = given._replace(revision=journal.head(tx, scope.room).revision)
        changed = given.revision != revision
    if chosen.step == "forget_everything":  # it takes a transaction for each batch
        removed = forget_everything(services, scope, entry)
        text = execution.say("forgot_everything", messages=removed.messages, facts=removed.facts)
        given, changed = given._replace(text=text, stored=text), True
    if changed:
        sweep(services, [scope.room])
    return given


class _Execution:
    def __init__(self, services: Services, tx: Tx, scope: Scope, entry: Entry, plan: Plan) -> None:
        self._services, self._tx, self._scope, self._entry, self._plan = services, tx, scope, entry, plan
        self._room = "group" if scope.in_group else "private"

    def run(self) -> Answer:
        if self._plan.settles:
            offers.withdraw(self._tx, self._scope)
        if self._plan.step == "forget":
            return self._forget()
        steps: dict[Step, Callable[[], str]] = {
            "list": self._list,
            "ask_which": self._ask_which,
            "ask_everything": self._ask_everything,
            "forget_everything": lambda: "",
            "next": lambda: self._forget_last() if self._entry.quote else self.say("next_off_record"),
            "last": self._forget_last,
            "cancel": lambda: self.say("cancelled"),
            "no_such_number": lambda: self.say("no_such_number"),
        }
        text = steps[self._plan.step]()
        return Answer(text, text)

    def _list(self) -> str:
        current = remembered(self._tx, self._scope).items
        return self.say("listing", items=self._offer("listing", current)) if current else self.say("empty")

    def _ask_which(self) -> str:
        matches = self._plan.target.items
        return self.say("which" if len(matches) > 1 else "this_one", items=self._offer("choice", matches))

    def _ask_everything(self) -> str:
        self._offer("everything", [])
        return self.say(f"confirm_{self._room}")

    def _forget(self) -> Answer:
        target = self._plan.target
        # Even where nothing else holds the words, the command does.
        removed = forget(self._services, self._tx, self._scope, target, self._entry)
        if not target:
            return Answer(self.say("not_found"), self.say("not_found"))
        lines = (
            [self.say("forgot", items="\n".join(f"- {self._shown(fact)}" for fact in target.items))]
            if target.items
            else []
        )
        if removed.messages:
            lines.append(self.say("forgot_messages", count=removed.messages))
        return Answer("\n".join(lines), self.say("forgot_stored"))

    def _forget_last(self) -> str:
        """The message that the command quotes, or else the one that its sender has just sent."""
        tx, scope, entry = self._tx, self._scope, self._entry
        if entry.quote:
            said = journal.by_keys(tx, scope, [entry.quoted] if entry.quoted else [])
        else:
            latest = journal.latest_of_person(tx, scope, LOOKED_BACK)
            said = [each for each in latest if each.is_evidence and entry.sent_at - each.sent_at <= QUESTION_LASTS]
        last = next((each for each in said if each.role == "user" and each.person == scope.person), None)
        if last is None:
            return self.say("not_found")
        reply = journal.answer_to(tx, scope, last.key)
        delete(self._services, tx, scope, [last, *([reply] if reply else [])])
        return self.say("forgot_last")

    def _offer(self, kind: OfferKind, choices: Sequence[StoredFact | StoredCardLine]) -> str:
        """Remember what each number stands for, and return the numbered lines."""
        shown, messages = choices[:MOST_LISTED], [entry.key for entry in self._plan.target.messages]
        keys = [item.key if isinstance(item, StoredFact) else -item.key for item in shown]
        offers.make(
            self._tx,
            self._scope,
            Offer(kind, keys, messages, self._plan.language, self._entry.position, self._services.now()),
        )
        lines = [f"{number}. {self._shown(fact)}" for number, fact in enumerate(shown, 1)]
        if len(choices) > len(shown):
            lines.append(self.say("more", count=len(choices) - len(shown)))
        return "\n".join(lines)

    def _shown(self, item: StoredFact | StoredCardLine) -> str:
        text = clipped(" ".join(item.text.split()), ITEM_LENGTH)
        return self.say("bot_said", text=text) if isinstance(item, StoredCardLine) and item.by_bot else text

    def say(self, phrase: str, **values: object) -> str:
        phrases = lexicon("commands")[self._plan.language]["phrases"]
        return str(phrases[phrase]).format(room=phrases[self._room], **values)
