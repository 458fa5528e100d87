"""The encoding of a file that a user hands in: an export, a knowledge file or `.env`."""

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
"""No code page is on offer: a UTF-8 file with one damaged byte would pass for it, and be misread from end to end."""


def encoding_of(content: bytes) -> str:
    """`content` is the file, or its first lines. Control characters get no verdict, and are valid UTF-8."""
    import chardet  # it takes a tenth of a second to load, and most runs read no file

    verdict = chardet.detect(
        content, include_encodings=ENCODINGS, no_match_encoding="utf-8", max_bytes=len(content) + 1
    )
    return verdict["encoding"] or "utf-8"
