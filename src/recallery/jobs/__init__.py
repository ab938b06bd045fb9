"""The work that a write leaves behind: vectors, entities and facts."""
