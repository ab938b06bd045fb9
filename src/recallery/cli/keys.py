"""Commands that manage API keys."""

from typing import Literal

from cyclopts import App

from recallery.cli.options import DEFAULT, AsJson, Flag, Location
from recallery.cli.output import note, say, say_json, say_table

app = App(name="keys", help="Create, list and revoke API keys.\n\nExample: `recallery keys create owner --role admin`")


@app.command
def create(
    name: str,
    /,
    *,
    role: Literal["admin", "writer", "reader"] = "writer",
    user: str | None = None,
    stream: list[str] | None = None,
    no_review: Flag = False,
    as_json: AsJson = False,
    location: Location = DEFAULT,
) -> None:
    """Make a key and show its secret, once. The first key ends keyless access, so it must be an admin's.

    Example: `recallery keys create helpdesk-bot --stream support --no-review`

    Args:
        name: What the key is for.
        role: A reader cannot write, and only an admin reaches every stream.
        user: The user whose agent streams the key reaches.
        stream: A stream that the key reaches; the first is its default. Without any it gets a private one.
        no_review: Keep the key from approving and rejecting memories.
    """
    with location.open() as memory:
        key = memory.keys.create(name, role=role, user_id=user, streams=stream, can_review=not no_review)
    if as_json:
        return say_json(key)
    say_table([("Key id:", key.id), ("Secret:", key.secret), ("Streams:", ", ".join(key.streams))])
    return note("Keep the secret now: it cannot be shown again.")


@app.command
def list_(*, as_json: AsJson = False, location: Location = DEFAULT) -> None:
    """Show the keys that have not been revoked.

    Example: `recallery keys list`
    """
    with location.open() as memory:
        keys = memory.keys.list()
    if as_json:
        return say_json(keys)
    rows = [(key.id, key.name, key.role, key.user_id, ", ".join(key.streams)) for key in keys]
    return say_table([("ID", "NAME", "ROLE", "USER", "STREAMS"), *rows]) if keys else note("No keys.")


@app.command
def revoke(key_id: str, /, *, as_json: AsJson = False, location: Location = DEFAULT) -> None:
    """End a key and its OAuth grants, from its next request.

    Example: `recallery keys revoke key_5f3a9c1e7b2d4068`

    Args:
        key_id: The key's id, as `recallery keys list` shows it.
    """
    with location.open() as memory:
        memory.keys.revoke(key_id)
    return say_json({"revoked": key_id}) if as_json else say(f"Revoked: {key_id}")
