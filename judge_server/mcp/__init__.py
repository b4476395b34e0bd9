"""A hub's boards as MCP tools: one set of tools, served by the hub itself or over stdio."""
