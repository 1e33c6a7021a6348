"""Pictures of the base's app and of each lane's: asking for them, reading them, and their local page."""
