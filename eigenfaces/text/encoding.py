"""Telling which encoding some text is in."""

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")


def encoding_of(data: bytes, legacy: str = "cp1252") -> str | None:
    """A Unicode encoding if the bytes are in one, or else `legacy`. None if they are not text."""
    import chardet

    found = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        include_encodings=(*_UNICODE, legacy),
        no_match_encoding=legacy,
    )["encoding"]
    return "utf-8" if found == "ascii" else found
