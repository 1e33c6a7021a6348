"""Who acts in a browser lane."""

from typing import Literal

type Control = Literal["agent", "paused", "user"]
"""`user` is paused too, and the user's keys and pointer reach its desktop."""
