from contextlib import closing

import pytest

from tests.support.mistral import Mistral


@pytest.fixture(scope="module")
def api():
    """The stand-in for Mistral, for a server that a module's tests share."""
    with closing(Mistral()) as api:
        yield api


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Where that server runs."""
    return tmp_path_factory.mktemp("server")
