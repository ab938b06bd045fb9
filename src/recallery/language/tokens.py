"""Token counts, in one BPE vocabulary that ships inside its library and is loaded on first use."""

import toktok

VOCABULARY = "cl100k_base"


def count_tokens(text: str) -> int:
    return int(toktok.batch_count((text,), VOCABULARY, threads=1)[0])


def first_tokens(text: str, limit: int) -> str:
    """The start of a text, cut between characters."""
    return str(toktok.truncate(text, limit, VOCABULARY)[0])
