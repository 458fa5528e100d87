"""The model providers: what differs among them, as data, and how `provider:name` becomes a LangChain chat model."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from langchain_core.language_models import BaseChatModel

from akira.state.errors import InputError
from akira.state.settings import variable

NO_MODEL = "none"
LOCAL_REPLY_TOKENS = 256

Arguments = Callable[[float], dict[str, Any]]
"""A client's arguments for a timeout. Retries are ours, so they switch the client's own off."""


class Fitting(NamedTuple):
    has_tools: bool
    context_tokens: int
    max_tokens: int | None


@dataclass(frozen=True, kw_only=True)
class Provider:
    """The defaults are those of a provider that Akira knows nothing about."""

    name: str = ""
    """LangChain's name for it."""
    alias: str = ""
    client: str = ""
    """The name of its client's class or of a base of that, since most providers' packages are not installed."""
    extra: str = ""
    variables: Mapping[str, str] = field(default_factory=dict)
    """The environment variable behind each of the client's arguments."""
    needs_key: bool = False
    """Its client would take a missing key, and fail only at the first call."""
    chat_arguments: Arguments = lambda timeout: {}
    embedding_arguments: Arguments = lambda timeout: {}
    runs_locally: bool = False
    calls_tools: bool = True
    obeys_tool_choice: bool = True
    always_says_why_it_ended: bool = False
    """If so, an answer with no reason was broken off."""
    only_stop_is_whole: bool = False
    """Others have many words for a whole answer, such as "eos" and "end_turn"."""
    schema_options: Mapping[str, Any] | None = None
    """For `with_structured_output`, where the provider can hold an answer to a schema."""
    takes_cache_key: bool = False
    cache_mark: tuple[str, Mapping[str, Any]] | None = None
    """For the models that match a pattern and cache only up to a mark: that mark."""
    output_limit: str = ""
    """The argument that bounds an answer."""
    reasons_within_limit: bool = False
    """A model's hidden reasoning counts against that bound."""
    fit: Callable[[Any, Fitting], dict[str, Any]] = lambda model, fitting: {}
    """The changes that a client needs for one request."""


def _fit_ollama(model: Any, fitting: Fitting) -> dict[str, Any]:
    """Ollama silently drops the start of a prompt that overflows its context, which by default is 4,096 tokens."""
    limit = {"num_predict": fitting.max_tokens} if fitting.max_tokens else {}
    return {"num_ctx": model.num_ctx or fitting.context_tokens, **limit}


def _fit_openai(model: Any, fitting: Fitting) -> dict[str, Any]:
    """It can then call tools, and OpenAI does not keep its prompts. What the operator has set stands."""
    uses_responses = model._use_responses_api({"tools": [{"type": "function"}] * fitting.has_tools})
    changes: dict[str, Any] = {}
    # On the chat completions API these refuse tools unless their reasoning is off.
    if fitting.has_tools and not uses_responses and name_of(model).startswith(("gpt-5.6-luna", "gpt-5.6-terra")):
        uses_responses = model.reasoning_effort not in (None, "none")
        changes = {"use_responses_api": True} if uses_responses else {"reasoning_effort": "none"}
    if uses_responses and model.store is None and not model.use_previous_response_id:
        # The Responses API keeps a prompt for 30 days by default. Without that, thoughts must travel encrypted.
        changes["store"] = False
        if (model.profile or {}).get("reasoning_output", True):
            changes["include"] = sorted({*(model.include or ()), "reasoning.encrypted_content"})
    return changes


def _blank_tokenizer() -> Any:
    """Unless it is given one, Mistral's client downloads a tokenizer, only to size its batches."""
    from tokenizers import Tokenizer
    from tokenizers.models import BPE

    return Tokenizer(BPE({"?": 0}, []))


MISTRAL = Provider(
    name="mistralai",
    alias="mistral",
    client="ChatMistralAI",
    variables={"api_key": "MISTRAL_API_KEY", "endpoint": "MISTRAL_BASE_URL"},
    needs_key=True,
    chat_arguments=lambda timeout: {"max_retries": 1, "timeout": int(timeout) + 1},
    embedding_arguments=lambda timeout: {
        "max_retries": None,
        "timeout": int(timeout) + 1,
        "tokenizer": _blank_tokenizer(),
    },
    always_says_why_it_ended=True,
    schema_options={},
    takes_cache_key=True,
    output_limit="max_tokens",
)
PROVIDERS = (
    MISTRAL,
    Provider(
        name="anthropic",
        client="ChatAnthropic",
        extra="anthropic",
        variables={"api_key": "ANTHROPIC_API_KEY", "base_url": "ANTHROPIC_BASE_URL"},
        needs_key=True,
        chat_arguments=lambda timeout: {"max_retries": 0, "timeout": timeout + 1},
        schema_options={},
        cache_mark=("", {"cache_control": {"type": "ephemeral"}}),
        output_limit="max_tokens",
        reasons_within_limit=True,
    ),
    Provider(
        name="google_genai",
        alias="gemini",
        client="ChatGoogleGenerativeAI",
        extra="gemini",
        variables={"api_key": "GOOGLE_API_KEY"},
        chat_arguments=lambda timeout: {"max_retries": 1, "timeout": int(timeout) + 1},
        always_says_why_it_ended=True,
        only_stop_is_whole=True,
        schema_options={},
        output_limit="max_output_tokens",
        reasons_within_limit=True,
    ),
    Provider(
        name="huggingface",
        client="ChatHuggingFace",
        extra="huggingface",
        chat_arguments=lambda _: {"pipeline_kwargs": {"max_new_tokens": LOCAL_REPLY_TOKENS, "return_full_text": False}},
        runs_locally=True,
        calls_tools=False,  # its pipelines take tools, and then ignore them
    ),
    Provider(
        name="ollama",
        client="ChatOllama",
        extra="ollama",
        variables={"base_url": "OLLAMA_HOST"},
        chat_arguments=lambda timeout: {"client_kwargs": {"timeout": timeout + 1}},
        runs_locally=True,
        obeys_tool_choice=False,
        always_says_why_it_ended=True,
        schema_options={},
        fit=_fit_ollama,
    ),
    Provider(
        name="openai",
        client="BaseChatOpenAI",
        extra="openai",
        variables={"api_key": "OPENAI_API_KEY", "base_url": "OPENAI_BASE_URL"},
        chat_arguments=lambda timeout: {"max_retries": 0, "timeout": timeout + 1},
        # Otherwise the client sends tiktoken ids, which only OpenAI's own servers understand.
        embedding_arguments=lambda timeout: {
            "max_retries": 0,
            "timeout": timeout + 1,
            "check_embedding_ctx_length": False,
        },
        schema_options={"strict": True},
        takes_cache_key=True,
        cache_mark=(r"gpt-(?:5\.[6-9]|[6-9])", {"prompt_cache_breakpoint": {"mode": "explicit"}}),
        output_limit="max_tokens",
        reasons_within_limit=True,
        fit=_fit_openai,
    ),
)
DEFAULT_MISTRAL = f"{MISTRAL.name}:mistral-small-latest"


def split_name(setting: str, spec: str) -> tuple[Provider, str]:
    """The provider, and the model's name."""
    provider, _, name = spec.strip().partition(":")
    if not provider or not name:
        raise InputError(f'{setting}: must be "provider:name", such as "mistral:mistral-small-latest", or "none"')
    known = (each for each in PROVIDERS if provider.lower() in (each.name, each.alias))
    return next(known, Provider(name=provider.lower())), name


def credentials(provider: Provider) -> dict[str, Any]:
    """The client's arguments for the provider's key and address, from the environment or `.env`."""
    found = {argument: value for argument, name in provider.variables.items() if (value := variable(name))}
    if provider.needs_key and "api_key" not in found:
        raise InputError(
            f"{provider.variables['api_key']}: must be set to use a model of {provider.alias or provider.name}"
        )
    return found


@contextmanager
def opening(setting: str, spec: str, provider: Provider) -> Iterator[None]:
    """Turns what a provider raises for a missing package, a missing key or an unknown model into an InputError."""
    try:
        yield
    except ImportError as error:
        package = f"akira-memory[{provider.extra}]" if provider.extra else f"langchain-{provider.name}"
        raise InputError(
            f"the provider {provider.name} is not installed; install {package.replace('_', '-')}"
        ) from error
    except InputError:
        raise
    except Exception as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"{setting}: cannot open {spec}: {reason}") from error


def default_model() -> str:
    return DEFAULT_MISTRAL if variable("MISTRAL_API_KEY") else NO_MODEL


def provider_of(model: BaseChatModel | None) -> Provider:
    classes = {kind.__name__ for kind in type(model).__mro__}
    return next((each for each in PROVIDERS if each.client in classes), Provider())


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
    with opening(setting, given, provider):
        arguments = credentials(provider) | provider.chat_arguments(timeout)
        model: BaseChatModel = init_chat_model(name, model_provider=provider.name, **arguments)
    return model
