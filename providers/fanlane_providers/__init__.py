"""Sandbox backends behind one interface. It knows nothing of runs, lanes, agents or keys, and never imports fanlane."""
