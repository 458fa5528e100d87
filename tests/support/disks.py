"""Faults of the disk. Each changes the whole process, so it is for a process from `load.processes`."""

import ctypes
import os
import resource
from contextlib import contextmanager
from pathlib import Path

from akira import StorageError
from tests.support.load import TALKERS, numbered, open_bot

ANA = TALKERS[0]
_CAPABILITIES_V3 = 0x20080522


@contextmanager
def no_file_beyond(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def obey_file_modes():
    """Root writes to a read-only file, unless it gives up its capabilities."""
    if os.geteuid() == 0:
        assert ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(_CAPABILITIES_V3, 0), (ctypes.c_uint32 * 6)()) == 0


def failure_of(chat, word):
    try:
        chat.process_message(ANA, numbered(word))
    except StorageError as error:
        return str(error)
    return None


def fill_up_and_recover(database, rounds):
    """Each round runs out of room at another point of a turn. Gives the errors, and how many turns were sent."""
    errors, sent = [], 0
    with open_bot(database) as chat:
        for round_ in range(rounds):
            chat.engine.services("default").db.scrub()
            with no_file_beyond(200_000 + 30_000 * round_):
                while not (error := failure_of(chat, f"n{sent}")):
                    sent += 1
            errors.append(error)
            chat.process_message(ANA, numbered(f"n{sent}"))
            sent += 1
        assert chat.flush(60)
    return errors, sent


def turn_read_only_and_recover(database):
    """Gives the error of a turn that needs a new connection while the file is read-only."""
    obey_file_modes()
    with open_bot(database) as chat:
        Path(database).chmod(0o400)
        chat.engine.services("default").db.engine.dispose()
        error = failure_of(chat, "n1")
        Path(database).chmod(0o600)
        chat.process_message(ANA, numbered("n1"))
    return error


def open_read_only(database, path):
    obey_file_modes()
    mode = path.stat().st_mode
    path.chmod(mode & 0o500)
    try:
        open_bot(database).shutdown()
    finally:
        path.chmod(mode)
