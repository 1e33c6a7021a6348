"""From a request to a run that has started: agents, keys, providers and the snapshot."""
