"""An Incus server or cluster, through its REST API. With a certificate pinned, it must never trust another."""
