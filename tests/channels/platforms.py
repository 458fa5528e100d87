"""The platforms' stand-ins, on loopback, and the people who write on them."""

from tests.channels.stand_ins.base import ANA, BOT, RUI, SECRET, VOICE, StandIn
from tests.channels.stand_ins.cloud import CloudApi
from tests.channels.stand_ins.evolution import EvolutionApi
from tests.channels.stand_ins.telegram import TelegramApi

__all__ = [
    "ANA",
    "BOT",
    "PLATFORMS",
    "RUI",
    "SECRET",
    "VOICE",
    "CloudApi",
    "EvolutionApi",
    "StandIn",
    "TelegramApi",
    "on",
]

PLATFORMS = {"telegram": TelegramApi, "evolution": EvolutionApi, "whatsapp": CloudApi}


def on(*platforms):
    """Run a test on these platforms only."""
    import pytest  # the benchmark uses the stand-ins too

    return pytest.mark.parametrize("api", platforms, indirect=True)
