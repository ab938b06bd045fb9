"""OAuth for remote MCP clients: this server is both the resource and its authorization server."""

from recallery.server.oauth.routes import oauth_routes

__all__ = ["oauth_routes"]
