"""A user who has paid for some runs before."""

from fanlane.model.run import LaneStats
from fanlane.store.paths import Paths
from fanlane.store.store import Store

PAID = 'credentials = ["anthropic"]\n'


def with_a_past(user, config=""):
    """In five discarded runs, the agent `keen` cost $1 to $5 and was kept, and `idle` was not. `new` has never run."""
    user.configure("".join(f'[agents.{name}]\n{PAID}command = "true"\n' for name in ("keen", "idle", "new")) + config)
    home = Paths(user.state, user.home / ".cache/fanlane")
    home.make()
    store = Store(home)
    for number in range(1, 6):
        store.add_lane_stats(LaneStats("keen", None, 1, 1, 60, number, str(1000 + number)))
        store.add_lane_stats(LaneStats("idle", None, 1, 0, 60, 1, str(1000 + number)))
