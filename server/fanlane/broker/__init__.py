"""The lanes' one way out: it allows hosts, adds keys, and meters what is spent.

It must never know of runs, agents or sandboxes. Only `child`, which is a process of its own, loads mitmproxy.
"""

from fanlane.broker.access import TRUST_TARGET, LaneAccess
from fanlane.broker.broker import Broker
from fanlane.broker.log import read_log

__all__ = ["TRUST_TARGET", "Broker", "LaneAccess", "read_log"]
