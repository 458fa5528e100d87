"""From the `embeddings` setting to unit vectors, within a deadline."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from langchain_core.embeddings import Embeddings
from numpy.typing import NDArray

from akira.models.calls import within
from akira.models.providers import MISTRAL, NO_MODEL, credentials, opening, split_name
from akira.models.retries import Attempts, status_of
from akira.state.errors import InputError, ModelError
from akira.state.settings import variable

DEFAULT_MISTRAL = f"{MISTRAL.name}:mistral-embed"
LOCAL = "local"
LOCAL_MODEL = "ibm-granite/granite-embedding-107m-multilingual"

LONGEST_TEXT = 2000
BYTES_A_REQUEST = 15_000
"""A token is at least a byte, so this stays under Mistral's limit of 16,000 tokens whatever the script."""
REFUSALS = (400, 413, 422, 500)
"""How servers refuse a text that is too long for the model. llama.cpp and Ollama answer 500."""
SHORTEST_TRIED = 200
PROBE = "ok"
QUERY_TIMEOUT = 5.0
REST_AFTER_FAILURE = 30.0


class Embedder:
    """An embedding model. Every failure is a ModelError."""

    def __init__(
        self, client: Embeddings, name: str, timeout: float, *, chosen: bool = True, is_local: bool = False
    ) -> None:
        self.name = name
        self.chosen = chosen
        """The operator asked for it. Otherwise it came with the chat model, and sees only rooms that that one does."""
        self.is_local = is_local
        """It is the `local` setting's model: it costs nothing, and no text leaves the machine."""
        self.mismatches: set[str] = set()
        """Other models whose stored vectors have been warned about."""
        self._client = client
        self._timeout = timeout
        self._rests_until = 0.0

    @property
    def resting(self) -> bool:
        """A query failed a moment ago. Callers go without, so that an outage does not delay every turn."""
        return time.monotonic() < self._rests_until

    def documents(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Each request has the whole deadline to itself."""
        found = np.concatenate([self._request(batch) for batch in _batches(text[:LONGEST_TEXT] for text in texts)])
        self._rests_until = 0.0
        return found

    def query(self, text: str) -> NDArray[np.float32]:
        timeout = min(self._timeout, QUERY_TIMEOUT)
        try:
            return _unit_vectors(lambda: [self._client.embed_query(text[:LONGEST_TEXT])], 1, timeout).ravel()
        except ModelError:
            self._rests_until = time.monotonic() + REST_AFTER_FAILURE
            raise

    def _request(self, texts: list[str]) -> NDArray[np.float32]:
        """A batch that the provider refuses is tried again in halves, and a single text by its first half.

        What is refused even then gets a vector of zeros, so that it does not hold up the rest.
        """
        try:
            return _unit_vectors(lambda: self._client.embed_documents(texts), len(texts), self._timeout)
        except ModelError as error:
            if texts == [PROBE] or not error.__cause__ or status_of(error.__cause__) not in REFUSALS:
                raise
        probe = self._request([PROBE])  # it raises if the provider refuses everything
        if middle := len(texts) // 2:
            return np.concatenate([self._request(texts[:middle]), self._request(texts[middle:])])
        [text] = texts
        return self._request([text[: len(text) // 2]]) if len(text) > SHORTEST_TRIED else np.zeros_like(probe)


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for text in texts:
        if batch and size + len(text.encode()) > BYTES_A_REQUEST:
            yield batch
            batch, size = [], 0
        batch.append(text)
        size += len(text.encode())
    yield batch


def open_embedder(given: object, *, chat_is_mistral: bool, timeout: float) -> Embedder | None:
    """`given` is the setting: unset, "none", "local", "provider:name" or LangChain embeddings."""
    if given is None:
        usable = chat_is_mistral and variable(MISTRAL.variables["api_key"])
        return Embedder(*_open(DEFAULT_MISTRAL, timeout), timeout, chosen=False) if usable else None
    if isinstance(given, Embeddings):
        names = (getattr(given, attribute, None) for attribute in ("model", "model_name", "model_id"))
        return Embedder(given, next((name for name in names if isinstance(name, str)), type(given).__name__), timeout)
    if not isinstance(given, str):
        raise InputError('embeddings: must be LangChain embeddings, "provider:name", "local" or "none"')
    spec = given.strip()
    if spec.lower() == NO_MODEL:
        return None
    if spec.lower() == LOCAL:
        return Embedder(_open_local(), LOCAL_MODEL, timeout, is_local=True)
    return Embedder(*_open(spec, timeout), timeout)


def _open_local() -> Embeddings:
    """The first use downloads the model, with Hugging Face's own progress bar."""
    try:
        from langchain_huggingface import HuggingFaceEmbeddings

        # The weights are stored as bfloat16, which many processors run slowly.
        options = {"model_kwargs": {"dtype": "float32"}}
        client: Embeddings = HuggingFaceEmbeddings(model_name=LOCAL_MODEL, model_kwargs=options)
    except ImportError as error:
        raise InputError('embeddings: "local" needs an extra; install akira-memory[local]') from error
    except OSError as error:
        raise InputError(f"embeddings: cannot download {LOCAL_MODEL} from huggingface.co") from error
    return client


def _open(spec: str, timeout: float) -> tuple[Embeddings, str]:
    from langchain.embeddings import init_embeddings
    from langchain_mistralai import MistralAIEmbeddings

    provider, name = split_name("embeddings", spec)
    with opening("embeddings", spec, provider):
        arguments = credentials(provider) | provider.embedding_arguments(timeout)
        client = init_embeddings(name, provider=provider.name, **arguments)
    if isinstance(client, MistralAIEmbeddings):
        client.tokenizer = None  # it now sizes its batches by characters, which is safe
    return client, name


def _unit_vectors(call: Callable[[], list[list[float]]], count: int, timeout: float) -> NDArray[np.float32]:
    try:
        found = np.array(within(timeout, call), np.float32)
    except Exception as error:
        raise ModelError(f"embeddings: {Attempts(0, timeout).explain(error)}") from error
    if found.ndim != 2 or len(found) != count or not found.size or not np.isfinite(found).all():
        raise ModelError("embeddings: the model did not give one vector of finite numbers for each text")
    lengths = np.linalg.norm(found, axis=1, keepdims=True)
    return (found / np.where(lengths > 0, lengths, 1)).astype(np.float32)
