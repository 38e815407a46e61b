"""The library's messages, with its keywords respelled as flags."""

import re

_KEYWORD = re.compile(r"`([a-z_]+)=([^`]*)`")
_FLAGS_NAMED_OTHERWISE = {"n_components": "components"}
_COMMANDS = {"`analyze_table()`": "`eigenfaces table`"}


def with_flags(message: str) -> str:
    """`size=` as --size, `method='auto'` as --method auto, and `header=False` as --no-header."""
    for call, command in _COMMANDS.items():
        message = message.replace(call, command)
    return _KEYWORD.sub(lambda found: _flag(*found.groups()), message)


def _flag(keyword: str, value: str) -> str:
    name = _FLAGS_NAMED_OTHERWISE.get(keyword, keyword).replace("_", "-")
    if value == "False":
        return f"--no-{name}"
    return f"--{name}" if value in ("", "True") else f"--{name} " + value.strip("'\"")
