"""Splits a plain transcript into turns at `Name:` line prefixes."""

import re
from collections.abc import Iterator

from recallery.records import Message

# One to three words, perhaps in Markdown bold. A space must follow the colon, which rules out URLs and times of day.
_WORD = r"[^\W\d_][\w.'’-]{0,29}"
_PREFIX = re.compile(
    rf"[ \t]{{0,3}}(?:\*\*)?({_WORD}(?: (?:{_WORD}|\d{{1,3}})){{0,2}})(?:\*\*)?(?::(?:\*\*)?(?:\s|$)|：)"
)
_ROLES = {
    **dict.fromkeys(("user", "human", "me", "użytkownik", "usuário", "utilizador"), "user"),
    **dict.fromkeys(("assistant", "ai", "bot", "chatgpt", "claude", "copilot", "gemini"), "assistant"),
    **dict.fromkeys(("agent", "asystent", "assistente"), "assistant"),
    "system": "system",
    "tool": "tool",
}


def split_turns(transcript: str) -> list[Message]:
    """A line without a prefix continues the turn before it. Text with no prefix at all is one turn by the user."""
    lines = list(_prefixed_lines(transcript))
    names = [name.lower() for name, _, _ in lines if name]
    # Between a user and an assistant, "Tip: ..." is part of a turn. Read as a person, it would yield facts about them.
    only_roles = {"user", "assistant"} <= {_ROLES.get(name) for name in names}
    turns: list[tuple[str | None, list[str]]] = [(None, [])]
    for name, rest, line in lines:
        if name and (name.lower() in _ROLES or not only_roles):
            turns.append((name, [rest]))
        else:
            turns[-1][1].append(line)
    return [_message(name, text) for name, said in turns if (text := "\n".join(said).strip())]


def _prefixed_lines(transcript: str) -> Iterator[tuple[str | None, str, str]]:
    """For each line, the name that opens it if any, what follows that name, and the whole line."""
    in_code = False
    for line in transcript.removeprefix("\ufeff").replace("\r\n", "\n").split("\n"):
        prefix = None if in_code else _PREFIX.match(line)
        name, rest = (prefix[1], line[prefix.end() :]) if prefix and _is_name(prefix[1]) else (None, line)
        yield name, rest, line
        in_code ^= rest.lstrip().startswith("```") and rest.count("```") == 1


def _is_name(text: str) -> bool:
    """One word, or several that are capitalised, unlike the start of a sentence."""
    words = text.split()
    return len(words) == 1 or not (words[0][0].islower() or words[-1][0].islower())


def _message(name: str | None, text: str) -> Message:
    role = _ROLES.get((name or "user").lower())
    return {"content": text, "role": role or "user", "speaker": None if role else name}
