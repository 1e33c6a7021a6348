"""An Incus server or cluster, through its REST API. It must never trust a certificate but the pinned one."""
