"""A `transcribe` hook for any OpenAI-compatible `/audio/transcriptions`, such as Mistral's."""

from contextlib import closing

from akira.channels.client import Client, dig
from akira.channels.settings import Secret, Url, load
from akira.state.errors import InputError
from akira.state.inputs import Id, Input
from akira.state.settings import variable

MISTRAL = "https://api.mistral.ai/v1"
# Endpoints tell a file's format by its name. Voice messages are Ogg on every platform.
_ENDINGS = {"mpeg": "mp3", "mp3": "mp3", "mp4": "m4a", "m4a": "m4a"} | {
    name: name for name in ("aac", "amr", "flac", "wav", "webm")
}


class _Settings(Input):
    model: Id = "voxtral-mini-latest"
    url: Url | None = None
    key: Secret | None = None


class Transcriber:
    """Keywords override `AKIRA_TRANSCRIBE_MODEL`, `_URL` and `_KEY`. With no URL it calls Mistral."""

    def __init__(
        self, model: str | None = None, *, url: str | None = None, key: str | None = None, timeout: float = 60
    ) -> None:
        given: dict[str, object] = {"model": model, "url": url, "key": key}
        settings = load(_Settings, "transcribe", given)
        if settings.url is None:  # Mistral's key is never sent to an address that was not meant for it
            given["key"] = settings.key or variable("MISTRAL_API_KEY")
            settings = load(_Settings, "transcribe", {**given, "url": variable("MISTRAL_BASE_URL") or MISTRAL})
            if settings.key is None:
                raise InputError("to transcribe, set MISTRAL_API_KEY, or AKIRA_TRANSCRIBE_URL for another service")
        self._settings, self._timeout = settings, timeout

    def __call__(self, audio: bytes, media_type: str) -> str:
        model, url, key = self._settings.model, self._settings.url, self._settings.key
        headers = {"Authorization": f"Bearer {key.get_secret_value()}"} if key else {}
        name = f"audio.{_ENDINGS.get(media_type.partition('/')[2].removeprefix('x-'), 'ogg')}"
        with closing(Client("the transcription service", key, headers)) as client:
            answer = client.call(
                "POST",
                f"{url}/audio/transcriptions",
                timeout=self._timeout,
                data={"model": model},
                files={"file": (name, audio, media_type)},
            )
            text = dig(answer.json(), "text")
            if not answer.ok or not isinstance(text, str):
                raise client.refusal(answer)
        return text


def transcriber_from_environment(timeout: float) -> Transcriber | None:
    """Voices are sent to a service only where the operator has named one."""
    named = variable("AKIRA_TRANSCRIBE_MODEL") or variable("AKIRA_TRANSCRIBE_URL")
    return Transcriber(timeout=timeout) if named else None
