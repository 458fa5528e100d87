"""From `provider:name` to a LangChain chat model."""

from typing import Any

from langchain_core.language_models import BaseChatModel

from akira.state.environment import variable
from akira.state.errors import InputError

NO_MODEL = "none"
MISTRAL, GEMINI, OLLAMA, OPENAI, HUGGING_FACE = "mistralai", "google_genai", "ollama", "openai", "huggingface"
ANTHROPIC = "anthropic"
ALWAYS_GIVE_A_REASON = (MISTRAL, GEMINI, OLLAMA)
"""An answer of these providers that does not say why it ended was broken off."""
RUN_LOCALLY = (OLLAMA, HUGGING_FACE)
DEFAULT_MISTRAL = f"{MISTRAL}:mistral-small-latest"
LOCAL_REPLY_TOKENS = 256

_CLIENTS = {
    "ChatAnthropic": ANTHROPIC,
    "ChatMistralAI": MISTRAL,
    "ChatGoogleGenerativeAI": GEMINI,
    "ChatOllama": OLLAMA,
    "BaseChatOpenAI": OPENAI,
    "ChatHuggingFace": HUGGING_FACE,
}
_ALIASES = {"mistral": MISTRAL, "gemini": GEMINI}
_EXTRAS = {"google_genai": "gemini", "huggingface": "huggingface", "ollama": "ollama", "openai": "openai"}
_VARIABLES = {
    MISTRAL: {"api_key": "MISTRAL_API_KEY", "endpoint": "MISTRAL_BASE_URL"},
    "google_genai": {"api_key": "GOOGLE_API_KEY"},
    "ollama": {"base_url": "OLLAMA_HOST"},
    "openai": {"api_key": "OPENAI_API_KEY", "base_url": "OPENAI_BASE_URL"},
}


def split_name(setting: str, spec: str) -> tuple[str, str]:
    """LangChain's name of the provider, and the model's."""
    provider, _, name = spec.strip().partition(":")
    if not provider or not name:
        raise InputError(f'{setting}: must be "provider:name", such as "mistral:mistral-small-latest", or "none"')
    return _ALIASES.get(provider.lower(), provider.lower()), name


def credentials(provider: str) -> dict[str, Any]:
    """The client's arguments for the provider's key and address, from the environment or `.env`."""
    found = {argument: variable(name) for argument, name in _VARIABLES.get(provider, {}).items()}
    return {argument: value for argument, value in found.items() if value}


def missing_extra(provider: str) -> InputError:
    package = f"akira-memory[{_EXTRAS[provider]}]" if provider in _EXTRAS else f"langchain-{provider}"
    return InputError(f"the provider {provider} is not installed; install {package.replace('_', '-')}")


def default_model() -> str:
    return DEFAULT_MISTRAL if variable("MISTRAL_API_KEY") else NO_MODEL


def provider_of(model: BaseChatModel | None) -> str | None:
    """Goes by the names of the classes, because most of their packages may not be installed."""
    return next((_CLIENTS[kind.__name__] for kind in type(model).__mro__ if kind.__name__ in _CLIENTS), None)


def is_mistral(model: BaseChatModel | None) -> bool:
    return provider_of(model) == MISTRAL


def name_of(model: BaseChatModel) -> str:
    """The name that the model was opened under, or else its class's."""
    names = (getattr(model, field, None) for field in ("model_name", "model", "model_id"))
    return next((name for name in names if name and isinstance(name, str)), type(model).__name__)


def open_chat_model(setting: str, given: object, timeout: float) -> BaseChatModel | None:
    if isinstance(given, BaseChatModel):
        return given
    if not isinstance(given, str):
        raise InputError(f'{setting}: must be a LangChain chat model, "provider:name" or "none"')
    if given.strip().lower() == NO_MODEL:
        return None
    from langchain.chat_models import init_chat_model

    provider, name = split_name(setting, given)
    try:
        model: BaseChatModel = init_chat_model(name, model_provider=provider, **_arguments(provider, timeout))
    except ImportError as error:
        raise missing_extra(provider) from error
    except InputError:
        raise
    except Exception as error:  # each provider has errors of its own for a missing key or an unknown model
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"{setting}: cannot open {given}: {reason}") from error
    return model


def _arguments(provider: str, timeout: float) -> dict[str, Any]:
    """Retries are ours, so the client's own are switched off."""
    arguments = credentials(provider)
    match provider:
        case "mistralai" if "api_key" not in arguments:
            raise InputError("MISTRAL_API_KEY: must be set to use a Mistral model")
        case "mistralai" | "google_genai":
            return {**arguments, "max_retries": 1, "timeout": int(timeout) + 1}
        case "openai":
            return {**arguments, "max_retries": 0, "timeout": timeout + 1}
        case "ollama":
            return {**arguments, "client_kwargs": {"timeout": timeout + 1}}
        case "huggingface":
            return {"pipeline_kwargs": {"max_new_tokens": LOCAL_REPLY_TOKENS, "return_full_text": False}}
    return arguments
