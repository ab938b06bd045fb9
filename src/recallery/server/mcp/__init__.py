"""The MCP tools, and their binding to the official SDK."""
