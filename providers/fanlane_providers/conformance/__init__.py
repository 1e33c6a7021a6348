"""One suite that proves what a provider does. It knows the interface alone, and nothing of any backend.

Inside a sandbox it needs sh, coreutils and curl, and socat or perl to listen. Every probe aims at files and loopback
servers that the suite made, is bounded, and has a control.
"""

from fanlane_providers.conformance.results import Result, remembered
from fanlane_providers.conformance.suite import CHECKS, verify

__all__ = ["CHECKS", "Result", "remembered", "verify"]
