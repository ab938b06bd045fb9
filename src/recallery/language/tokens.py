"""Token counts, in one BPE vocabulary that ships inside its library and is loaded on first use."""

import toktok

VOCABULARY = "cl100k_base"


def count_tokens(text: str) -> int:
    # `truncate` counts the whole text too, without the 40 microseconds that `batch_count` takes to set up.
    return int(toktok.truncate(text, 0, VOCABULARY)[1])


def first_tokens(text: str, limit: int) -> str:
    """The start of a text, cut between characters."""
    return str(toktok.truncate(text, limit, VOCABULARY)[0])
