"""The server on TCP: the HTTP API, MCP and the dashboard."""
