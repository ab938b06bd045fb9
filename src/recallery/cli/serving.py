"""Commands that serve memories to other programs."""

from recallery.cli.options import DEFAULT, Location


def serve(*, host: str | None = None, port: int | None = None, workers: int = 1, location: Location = DEFAULT) -> None:
    """Serve the dashboard, the REST API and MCP over HTTP.

    Example: `recallery serve --port 3030`

    Args:
        host: The address to listen on. Defaults to 127.0.0.1; any other needs RECALLERY_AUTH_TOKEN or a key.
        port: The port to listen on. Defaults to 3030.
        workers: How many processes answer requests.
    """
    from recallery.server import run

    run.serve(location.settings(server={"host": host, "port": port}), workers)


def mcp(*, stream: str | None = None, location: Location = DEFAULT) -> None:
    """Serve MCP over standard input and output, for a client that starts this command.

    Example: `recallery mcp --stream my-project`

    Args:
        stream: A project's stream. New memories go there, and searches cover it and the default stream.
    """
    from recallery.server.stdio import serve_stdio

    serve_stdio(location.settings(), stream)
