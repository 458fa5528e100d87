"""Carrying a memory command out, and saying what was done."""

from typing import NamedTuple

from akira.memory import facts
from akira.memory.services import Services
from akira.privacy.commands.planning import Plan, plan
from akira.privacy.commands.questions import Phrases, language_of, make_offer, question
from akira.privacy.forgetting import forget, forget_everything
from akira.privacy.messages import delete
from akira.privacy.removal import delete_and_rewrite
from akira.privacy.sweeping import sweep
from akira.privacy.targets import remembered
from akira.state.journal import Entry, Scope
from akira.storage import journal, offers, summaries
from akira.storage.offers import OfferKind
from akira.storage.sql import Tx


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
        chosen = plan(services, tx, scope, entry) or Plan("not_found", language_of(scope, entry.text))
        execution = _Execution(services, tx, scope, entry, chosen)
        given = execution.run()
        given = given._replace(revision=journal.head(tx, scope.room).revision)
        changed = given.revision != revision
    if chosen.step == "forget_everything":  # it takes a transaction for each batch
        removed = forget_everything(services, scope, entry)
        text = execution.phrases.say("forgot_everything", messages=removed.messages, facts=removed.facts)
        given, changed = given._replace(text=text, stored=text), True
    if changed:
        sweep(services, [scope.room])
    return given


class _Execution:
    def __init__(self, services: Services, tx: Tx, scope: Scope, entry: Entry, plan: Plan) -> None:
        self._services, self._tx, self._scope, self._entry, self._plan = services, tx, scope, entry, plan
        self.phrases = Phrases(scope, plan.language)

    def run(self) -> Answer:
        if self._plan.settles:
            offers.withdraw(self._tx, self._scope)
        match self._plan.step:
            case "forget":
                return self._forget()
            case "list":
                text = self._list()
            case "ask":
                text = self._ask("choice")
            case "ask_everything":
                text = self._ask("everything")
            case "forget_last":
                delete(self._services, self._tx, self._scope, self._plan.target.messages)
                text = self.phrases.say("forgot_last")
            case "fresh_start":
                summaries.drop(self._tx, self._scope.room, [self._scope.person])
                text = self.phrases.say("fresh_start")
            case "forget_everything":
                text = ""
            case phrase:
                text = self.phrases.say(phrase)
        return Answer(text, text)

    def _list(self) -> str:
        current = remembered(self._tx, self._scope)
        if not current:
            return self.phrases.say("empty")
        make_offer(self._services, self._tx, self._scope, self._entry, "listing", self._plan.language, current)
        return self.phrases.say("listing", items="\n".join(self.phrases.numbered(current.items)))

    def _ask(self, kind: OfferKind) -> str:
        tx, scope, chosen = self._tx, self._scope, self._plan
        return question(
            tx, scope, make_offer(self._services, tx, scope, self._entry, kind, chosen.language, chosen.target)
        )

    def _forget(self) -> Answer:
        services, tx, scope, target, say = self._services, self._tx, self._scope, self._plan.target, self.phrases.say
        if self._plan.settles:  # the request and the question both name what goes
            facts.unlearn(tx, scope.room, [each.key for each in self._plan.settles])
            delete_and_rewrite(services, tx, scope, self._plan.settles)
        # Even where nothing else holds the words, the command does.
        removed = forget(services, tx, scope, target, self._entry)
        if not target:
            return Answer(say("not_found"), say("not_found"))
        items = "\n".join(f"- {self.phrases.item(each)}" for each in target.items)
        lines = [say("forgot", items=items)] * bool(items)
        lines += [say("forgot_messages", count=removed.messages)] * bool(removed.messages)
        return Answer("\n".join(lines), say("forgot_stored"))
