import pytest

from tests.support.privacy import Parrot


@pytest.fixture
def parrot():
    return Parrot()


@pytest.fixture
def chat(open_chat, parrot):
    return open_chat(model=parrot)
