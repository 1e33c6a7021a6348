"""Frozen values, ids and legal state changes. It does no I/O and knows no other part of fanlane."""
