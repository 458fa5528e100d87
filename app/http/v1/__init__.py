"""ChatManager over HTTP. The conversation is in the query, and whatever a person said is in the body, out of logs."""

from fastapi import APIRouter, Depends

from akira.http.dependencies import refuse_unknown_parameters
from akira.http.v1 import loading, memory, ownership, settings, speaking, turns

router = APIRouter(prefix="/v1", dependencies=[Depends(refuse_unknown_parameters)])
for module in (turns, speaking, memory, ownership, settings, loading):
    router.include_router(module.router)
