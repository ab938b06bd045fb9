"""How one statement bears on another. `recallery.language.updates` is the way in."""
