"""Chat models for tests."""

import threading

from akira.testing import FakeModel

Scripted = FakeModel


class Gate:
    """An answer that holds the model's call until `release` is set."""

    def __init__(self, answer="Ok."):
        self.answer = answer
        self.reached = threading.Event()
        self.release = threading.Event()

    def __call__(self, messages):
        self.reached.set()
        assert self.release.wait(60), "the gate was never released"
        return self.answer
