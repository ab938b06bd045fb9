"""Memory as text for a model: context packs, ambient snippets, the profile and MEMORY.md."""

from recallery.prompts.excerpts import excerpt
from recallery.prompts.feature import Prompts
from recallery.prompts.statements import one_line

__all__ = ["Prompts", "excerpt", "one_line"]
