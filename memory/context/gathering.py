"""Everything that is known for one turn, gathered for whoever answers it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from akira.language import detect
from akira.language.wording import Wording
from akira.memory import recall, summary
from akira.memory.context import window
from akira.memory.context.outdated import without_outdated
from akira.memory.services import Services
from akira.state.graph import ReplyContext
from akira.state.journal import Entry, Scope
from akira.state.lines import Line, from_line
from akira.state.results import Recalled
from akira.state.summary import MentalSummary


@dataclass(frozen=True, slots=True)
class TurnContext:
    entry: Entry
    in_group: bool
    verbatim: list[Entry]
    earlier: str
    summary: MentalSummary
    reply_context: ReplyContext
    recalled: list[Recalled]
    wording: Wording
    now: datetime


def remembered(services: Services, scope: Scope, entry: Entry, resolved: str, lines: Sequence[Line]) -> list[Recalled]:
    """What to recall for `entry`, less the message that it quotes and those of `lines` that are shown verbatim."""
    _, verbatim = window.split(lines, entry, services.settings.verbatim_size)
    shown = [entry.key, *([entry.quoted] if entry.quoted else []), *(line["key"] for line in verbatim)]
    return recall.for_prompt(services, scope, resolved or entry.text, shown=shown)


def gather(
    services: Services,
    scope: Scope,
    entry: Entry,
    lines: Sequence[Line],
    mental: MentalSummary,
    reply_context: ReplyContext,
    recalled: list[Recalled],
) -> TurnContext:
    older, verbatim = window.split(lines, entry, services.settings.verbatim_size)
    with services.db.read() as tx:
        earlier = summary.earlier(services, tx, scope, older)
        mental = without_outdated(tx, scope, mental)
    return TurnContext(
        entry=entry,
        in_group=scope.in_group,
        verbatim=[from_line(line) for line in verbatim],
        earlier=earlier,
        summary=mental,
        reply_context=reply_context,
        recalled=recalled,
        wording=Wording.first_of(scope.profile.zone, mental.language, detect(entry.text), scope.profile.language),
        now=services.now(),
    )
