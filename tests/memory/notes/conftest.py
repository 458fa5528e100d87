import pytest

from tests.support.notes import Writer


@pytest.fixture
def writer():
    return Writer()


@pytest.fixture
def chat(open_chat, writer):
    return open_chat(summary_model=writer.model, enrich_listened=True, model_retries=0, summary_every=1000)
