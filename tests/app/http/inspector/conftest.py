import pytest


@pytest.fixture(scope="module")
def browser():
    from tests.support.browser import CHROMIUM, chromium

    if not CHROMIUM:
        pytest.skip("no Chromium on PATH")
    with chromium() as browser:
        yield browser
