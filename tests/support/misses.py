"""Cases that the product is known to get wrong. A test lists them, so that one more, or one fewer, shows."""

from pathlib import Path


def known_misses(test_file, name):
    return Path(test_file).with_name(f"{name}_missed.txt").read_text("utf-8").splitlines()
