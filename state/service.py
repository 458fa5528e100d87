"""The HTTP service's own settings. docs/http.md says what each one does."""

from typing import Annotated, Any

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, SecretStr

from akira.state.environment import variable
from akira.state.inputs import Input
from akira.state.settings import ModelNames

MIB = 1024 * 1024
UNVERIFIED = "unverified:"
"""How the id of a sender begins who is known only by a display name. Such a sender has no memory commands."""


class ServiceSettings(Input):
    rate_limit: NonNegativeInt = 1200
    listen_rate_limit: NonNegativeInt = 12_000
    max_requests: Annotated[int, Field(ge=2)] = 512
    max_body: PositiveInt = 2 * MIB
    max_upload: PositiveInt = 32 * MIB
    drain_seconds: NonNegativeInt = 20
    allowed_models: ModelNames = frozenset()
    metrics_token: SecretStr | None = None
    bridge_max_age: NonNegativeFloat = 3600
    bridge_bare_reset: bool = False


def load_service_settings(**given: Any) -> ServiceSettings:
    """Keywords override `AKIRA_*` variables, which override `.env`."""
    found = {name: variable(f"AKIRA_{name.upper()}") for name in ServiceSettings.model_fields}
    chosen = {name: value for source in (found, given) for name, value in source.items() if value is not None}
    return ServiceSettings(**chosen)
