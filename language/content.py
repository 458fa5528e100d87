"""What a message carries besides words, as text. Channels and importers write it in the same way."""

from collections.abc import Iterable


def lines(*parts: object) -> str:
    """The texts among `parts`, one on each line."""
    return "\n".join(part for part in parts if isinstance(part, str) and part.strip())


def place(latitude: object, longitude: object, *names: object) -> str:
    """The point is a link, as it is in WhatsApp's exports."""
    is_point = all(isinstance(each, int | float | str) for each in (latitude, longitude))
    return lines(*names, f"https://maps.google.com/?q={latitude},{longitude}" if is_point else None)


def contact(names: Iterable[object], details: Iterable[object]) -> str:
    name = " ".join(lines(*names).splitlines())
    return ", ".join(lines(name, *details).splitlines())


def link(label: str, address: object) -> str:
    """Words with an address hidden behind them."""
    return f"{label} ({address})" if isinstance(address, str) and address.strip() not in ("", label.strip()) else label


def amount(value: object, currency: object) -> str | None:
    if not isinstance(value, int | float | str) or not value:
        return None
    return f"{str(value).removesuffix('.0')} {currency or ''}".strip()


def file(name: object) -> str | None:
    """The last line of a document's text: see `akira.state.journal.FILE_NAME`."""
    return f"[{name}]" if isinstance(name, str) and name else None
