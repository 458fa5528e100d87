"""Other memory systems, set up to run on this machine with no chat model and no telemetry.

They need the `peers` dependency group and spaCy's `en_core_web_sm`.
"""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

E5 = "intfloat/e5-small-v2"
DIMENSIONS = 384


class Mem0:
    """Mem0 with `infer=False`: it stores each message as it is, and searches by vector, BM25 and entities."""

    def __init__(self, memory: Any) -> None:
        self.memory = memory

    def add(self, text: str, *, user: str, message_id: str = "") -> None:
        message = {"role": "user", "content": text}
        self.memory.add([message], user_id=user, metadata={"message": message_id}, infer=False)

    def search(self, query: str, *, user: str, limit: int = 12) -> list[str]:
        """The `message_id` of each hit, best first."""
        found = self.memory.search(query, filters={"user_id": user}, top_k=limit)
        return [hit["metadata"]["message"] for hit in found["results"]]


@contextmanager
def open_mem0(folder: Path | None = None, *, language: str = "en") -> Iterator[Mem0]:
    """An empty Mem0 on its default store, a local Qdrant, in `folder` or a temporary one. `language` is en or pt."""
    with tempfile.TemporaryDirectory() as scratch:
        home = folder or Path(scratch)
        # Mem0 reads these as it is imported.
        os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=scratch, HF_HUB_DISABLE_TELEMETRY="1")
        import spacy
        from mem0 import Memory

        if not spacy.util.is_package("en_core_web_sm"):
            raise SystemExit("Mem0's spaCy parts need a model: python -m spacy download en_core_web_sm")
        store = {"path": str(home / "qdrant"), "embedding_model_dims": DIMENSIONS, "on_disk": True}
        memory = Memory.from_config(
            {
                "embedder": {"provider": "huggingface", "config": {"model": E5}},
                "vector_store": {"provider": "qdrant", "config": store},
                # Mem0 builds a client whether or not it infers. This one is never called.
                "llm": {"provider": "openai", "config": {"api_key": "unused", "openai_base_url": "http://127.0.0.1"}},
                "history_db_path": str(home / "history.db"),
            }
        )
        memory.vector_store._bm25_encoder = _bm25_encoder(language, scratch)
        try:
            yield Mem0(memory)
        finally:
            memory.vector_store.client.close()


def _bm25_encoder(language: str, empty_folder: str) -> Any:
    """Mem0's own encoder, with spaCy's stop words in place of the list that it would download.

    Where that download fails, Mem0 goes on without BM25, and the comparison would be unfair to it.
    """
    import spacy
    from fastembed import SparseTextEmbedding

    return SparseTextEmbedding(
        "Qdrant/bm25",
        specific_model_path=empty_folder,
        language={"en": "english", "pt": "portuguese"}[language],
        stopwords=spacy.blank(language).Defaults.stop_words,
    )


def langgraph_store() -> Any:
    """An empty LangGraph store that searches by e5-small-v2 vectors, as LangMem's memory tools do."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from langchain_huggingface import HuggingFaceEmbeddings
    from langgraph.store.memory import InMemoryStore

    # E5 was trained with these prefixes.
    embeddings = HuggingFaceEmbeddings(
        model_name=E5, encode_kwargs={"prompt": "passage: "}, query_encode_kwargs={"prompt": "query: "}
    )
    return InMemoryStore(index={"embed": embeddings, "dims": DIMENSIONS, "fields": ["text"]})
