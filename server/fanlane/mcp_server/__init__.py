"""`fanlane mcp`: tools with which the user's own agent starts runs and reads them. It never accepts or grants."""
