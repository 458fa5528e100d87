"""The one way in which a pass calls the background model: within the hub's limit, counted, and not for ever."""

import logging
from collections.abc import Callable
from dataclasses import asdict
from typing import TypeVar

from pydantic import BaseModel

from akira.memory import spending
from akira.memory.services import Services
from akira.models.calls import Usage
from akira.state.errors import ModelError
from akira.state.journal import Scope
from akira.storage import jobs, usage
from akira.storage.jobs import Job

MOST_BAD_ANSWERS = 3

Answer = TypeVar("Answer", bound=BaseModel)
Kept = TypeVar("Kept")
log = logging.getLogger(__name__)


def may_ask(services: Services, scope: Scope, job: Job) -> bool:
    """Whether there is a model and the hub may still spend today. Past its limit, the job waits for the next day."""
    if services.models.background is None:
        return False
    with services.db.read() as tx:
        resumes_at = spending.paused_until(services, tx, scope.hub)
    if resumes_at:
        with services.db.write() as tx:
            jobs.schedule(tx, job, resumes_at)
    return resumes_at is None


def ask(
    services: Services,
    scope: Scope,
    job: Job,
    schema: type[Answer],
    instructions: str,
    data: str,
    check: Callable[[Answer], Kept],
) -> Kept | None:
    """The model's answer as `check` leaves it, or None if the pass should give up on this input.

    Raises ModelError while another try is in order. A model that does not answer costs nothing, so it is tried until it
    does. An answer that cannot be used is paid for, so the third in a row is the last.
    """
    answers: list[Usage] = []
    kept = failure = None
    try:
        kept = check(services.models.extract(schema, instructions, data, on_usage=answers.append))
    except ModelError as error:
        if not answers:
            raise
        failure = error
    # The tokens are spent even if a removal has made the answer useless meanwhile.
    with services.db.unguarded().write() as tx:
        for answer in answers:
            spending.count(services, tx, scope, spending.BACKGROUND, answer.model, asdict(answer))
        tries_again = failure is not None and usage.count_bad_answer(tx, job) < MOST_BAD_ANSWERS
        if not tries_again:
            usage.clear_bad_answers(tx, job)
    if failure and tries_again:
        raise failure
    if failure:
        log.warning("the %s pass of room %d gives up on these messages: %s", job.kind, job.room, failure)
    return kept
