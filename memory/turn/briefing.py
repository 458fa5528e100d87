"""Everything that is known for one turn, gathered for whoever answers it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from akira.memory import recall, summary
from akira.memory.core import Core
from akira.memory.language import detect
from akira.memory.turn import window
from akira.memory.turn.outdated import without_outdated
from akira.memory.turn.speech import Speech
from akira.state.graph import ReplyContext
from akira.state.journal import Entry, Scope
from akira.state.lines import Line, from_line
from akira.state.results import Recalled
from akira.state.summary import MentalSummary


@dataclass(frozen=True, slots=True)
class Briefing:
    entry: Entry
    in_group: bool
    verbatim: list[Entry]
    earlier: str
    summary: MentalSummary
    reply_context: ReplyContext
    recalled: list[Recalled]
    speech: Speech
    now: datetime


def remembered(core: Core, scope: Scope, entry: Entry, resolved: str, lines: Sequence[Line]) -> list[Recalled]:
    """What to recall for `entry`, less the message that it quotes and those of `lines` that are shown verbatim."""
    _, verbatim = window.split(lines, entry, core.settings.verbatim_size)
    shown = [entry.key, *([entry.quoted] if entry.quoted else []), *(line["key"] for line in verbatim)]
    return recall.for_prompt(core, scope, resolved or entry.text, shown=shown)


def gather(
    core: Core,
    scope: Scope,
    entry: Entry,
    lines: Sequence[Line],
    mental: MentalSummary,
    reply_context: ReplyContext,
    recalled: list[Recalled],
) -> Briefing:
    older, verbatim = window.split(lines, entry, core.settings.verbatim_size)
    with core.db.read() as tx:
        earlier = summary.earlier(core, tx, scope, older)
        mental = without_outdated(tx, scope, mental)
    return Briefing(
        entry=entry,
        in_group=scope.in_group,
        verbatim=[from_line(line) for line in verbatim],
        earlier=earlier,
        summary=mental,
        reply_context=reply_context,
        recalled=recalled,
        speech=Speech.first_of(scope.profile.zone, mental.language, detect(entry.text), core.settings.language),
        now=core.now(),
    )
