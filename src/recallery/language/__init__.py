"""Pure functions over text: terms, dates, facts, entities and updates."""
