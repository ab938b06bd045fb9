"""REST and MCP, as thin adapters over `Memory`. The names and shapes that only the wire needs live here."""

from importlib.metadata import version

VERSION = version("recallery")
