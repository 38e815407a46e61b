"""The encoding of some text."""

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")


def encoding_of(data: bytes, legacy: str = "cp1252") -> str | None:
    """A Unicode encoding if the bytes are in one, or else `legacy`. None if they are not text."""
    import chardet

    # Left to choose among all encodings, it takes a few accents among digits for other scripts.
    found = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        include_encodings=(*_UNICODE, legacy),
        no_match_encoding=legacy,
    )["encoding"]
    # The bytes may be only the start of a file.
    return "utf-8" if found == "ascii" else found
