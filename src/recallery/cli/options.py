"""The options that many commands share."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter

from recallery.errors import InvalidValue

if TYPE_CHECKING:
    from recallery.memory import Memory
    from recallery.settings import Settings

Stream = Annotated[str | None, Parameter(help="The stream to use instead of the default one.")]
User = Annotated[str | None, Parameter(help="The user, within the stream, whose memories are meant.")]
AsJson = Annotated[bool, Parameter(name="--json", help="Print JSON.", show_default=False)]
Flag = Annotated[bool, Parameter(show_default=False)]


@Parameter(name="*", group=Group("Where the memories are", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class Location:
    data_dir: Path | None = None
    """The data folder. Defaults to your user data folder."""
    database_url: str | None = None
    """A PostgreSQL database to use instead of the one in the data folder."""
    config: Path | None = None
    """The settings file. Defaults to config.toml in the data folder."""

    def settings(self, **tables: dict[str, Any]) -> Settings:
        from recallery.settings import load_settings

        return load_settings(self.data_dir, config=self.config, storage={"database_url": self.database_url}, **tables)

    def open(self) -> Memory:
        """The store itself. A server that is using it too sees each change at once."""
        from recallery.memory import Memory

        return Memory(settings=self.settings())


DEFAULT = Location()


def json_option(text: str | None, option: str) -> Any:
    try:
        return None if text is None else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidValue(f'{option} must be JSON, such as \'{{"topic": "car"}}\': {error}') from None
