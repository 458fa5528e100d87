"""The context of a run, which a LangGraph server stores as an assistant and Studio shows as a form."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BaseModel, Field

from akira.models.providers import NO_MODEL
from akira.state.errors import InputError, naming_the_field
from akira.state.inputs import Optionally
from akira.state.settings import Profile, Settings

Choice = Annotated[str | None, Optionally]
_PROMPT_EDITOR: dict[str, Any] = {"langgraph_type": "prompt", "langgraph_nodes": ["generate"]}


class Assistant(BaseModel):
    """What is left blank comes from the settings of the group, the hub or the server."""

    persona: Choice = Field(None, description="Who the bot is, and how it talks.", json_schema_extra=_PROMPT_EDITOR)
    model: Choice = Field(None, description="One of the models that the operator allows.")
    timezone: Choice = Field(None, title="Time zone", description="A name such as Africa/Luanda.")
    language: Choice = Field(None, description="A code such as pt or en, for messages whose own language is unclear.")


def form(settings: Settings) -> dict[str, Any]:
    """The context's JSON schema, with the allowed models as a list to pick from."""
    schema = Assistant.model_json_schema()
    schema["properties"]["model"]["anyOf"][0]["enum"] = [*sorted(settings.allowed_models - {NO_MODEL}), NO_MODEL]
    return schema


def profile_changes(settings: Settings, context: Any) -> dict[str, Any]:
    """The settings that `context` changes for one run. Other keys are ignored, as a server adds some of its own."""
    if not context:
        return {}
    with naming_the_field():
        given = Assistant.model_validate(context, from_attributes=not isinstance(context, Mapping))
        changes = Profile(**given.model_dump(exclude_none=True)).model_dump(exclude_unset=True)
    # Opening a model by name may download and run it, or spend any provider's key that the server holds.
    if given.model not in (None, NO_MODEL, *settings.allowed_models):
        raise InputError("model: the operator has not listed it in allowed_models (AKIRA_ALLOWED_MODELS)")
    return changes
