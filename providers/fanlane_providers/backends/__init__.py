"""The built-in providers. The registry imports each when it is asked for, and nothing else knows them."""
