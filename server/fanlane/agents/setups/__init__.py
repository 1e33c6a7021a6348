"""What each built-in agent needs in a lane: its files, its variables and its own sandbox. One module an agent."""
